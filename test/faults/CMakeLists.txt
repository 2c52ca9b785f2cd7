kiln_add_test(injection INTERNAL)
target_sources(injection_test PRIVATE failing_driver.cpp walk.cpp imports.inc)
target_include_directories(injection_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(injection_test PRIVATE kiln_opencl_spy)
target_compile_definitions(injection_test PRIVATE KILN_HAS_VKFFT=$<BOOL:${kiln_has_vkfft}>)
add_custom_command(
    OUTPUT imports.inc
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:kiln> -DOUTPUT=imports.inc
            -P ${CMAKE_CURRENT_SOURCE_DIR}/list_imports.cmake
    DEPENDS kiln list_imports.cmake
    VERBATIM)

kiln_add_test(memory INTERNAL)
kiln_add_test(limits)
