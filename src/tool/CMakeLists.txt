add_executable(kiln_command main.cpp cache_commands.cpp check.cpp)
target_include_directories(kiln_command PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(kiln_command PRIVATE kiln::kiln)
set_target_properties(kiln_command PROPERTIES
    OUTPUT_NAME kiln RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
kiln_set_warnings(kiln_command)
kiln_unite_by_folder(kiln_command)
