add_executable(cache_user cache_user.cpp)
target_compile_definitions(cache_user PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(cache_user PRIVATE kiln::kiln OpenCL::OpenCL ${CMAKE_DL_LIBS})
kiln_compile_as_test(cache_user)

kiln_add_test(disk_cache INTERNAL)
kiln_add_test(explanations INTERNAL)
# The expected messages are those without a file and line, which the test `reading` covers.
target_compile_options(explanations_test PRIVATE -g0)

target_compile_definitions(disk_cache_test PRIVATE
    KILN_HAS_VKFFT=$<BOOL:${kiln_has_vkfft}>
    CACHE_USER="$<TARGET_FILE:cache_user>"
    EXIT_FROM_LIBRARY="$<TARGET_FILE:exit_from_library>")
add_dependencies(disk_cache_test cache_user exit_from_library)

kiln_add_test(command INTERNAL)
target_compile_definitions(command_test PRIVATE
    KILN_COMMAND="$<TARGET_FILE:kiln_command>" KILN_COMMAND_VERSION="${PROJECT_VERSION}")
add_dependencies(command_test kiln_command)
