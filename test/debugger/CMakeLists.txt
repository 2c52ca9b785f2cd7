find_program(KILN_GDB gdb)
if(NOT KILN_GDB)
    kiln_skip_tests_needing(gdb)
    return()
endif()

add_executable(debugged debugged.cpp)
target_link_libraries(debugged PRIVATE kiln::kiln)
target_compile_options(debugged PRIVATE -O0 -g)
kiln_set_warnings(debugged)
kiln_register_test(gdb COMMAND ${CMAKE_COMMAND} -DGDB=${KILN_GDB}
    -DPRINTERS=${PROJECT_SOURCE_DIR}/src/tool/kiln_gdb.py -DPROGRAM=$<TARGET_FILE:debugged>
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/debugged.cpp
    -P ${CMAKE_CURRENT_SOURCE_DIR}/print_locals.cmake)
