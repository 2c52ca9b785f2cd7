kiln_add_test(injection INTERNAL)
target_sources(injection_test PRIVATE failing_driver.cpp walk.cpp imports.txt)
target_link_libraries(injection_test PRIVATE kiln_opencl_spy)
target_compile_definitions(injection_test PRIVATE KILN_HAS_VKFFT=$<BOOL:${kiln_has_vkfft}>
    KILN_HAS_LAPACK=$<BOOL:${kiln_has_lapack}> KILN_IMPORTS="${CMAKE_CURRENT_BINARY_DIR}/imports.txt")
add_custom_command(
    OUTPUT imports.txt
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:kiln> -DOUTPUT=imports.txt
            -P ${CMAKE_CURRENT_SOURCE_DIR}/list_imports.cmake
    DEPENDS kiln list_imports.cmake
    VERBATIM)

kiln_add_test(memory INTERNAL)
kiln_add_test(limits)
kiln_add_test(spoiled_arrays BOTH_FORMS)
