kiln_add_test(checks)
# The expected messages are those without a file and line, which the test `reading` covers.
target_compile_options(checks_test PRIVATE -g0)
kiln_add_test(profiler)
target_link_libraries(profiler_test PRIVATE kiln_order_spy kiln_opencl_spy)

kiln_add_test(reading BOTH_FORMS)
target_compile_options(reading_test PRIVATE -g1)
if(kiln_has_backtrace)
    set_source_files_properties(reading_test.cpp PROPERTIES
        COMPILE_DEFINITIONS KILN_HAS_BACKTRACE SKIP_PRECOMPILE_HEADERS ON)
endif()

add_executable(slow_compiles slow_compiles.cpp)
target_link_libraries(slow_compiles PRIVATE kiln::kiln OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_definitions(slow_compiles PRIVATE CL_TARGET_OPENCL_VERSION=120)
kiln_compile_as_test(slow_compiles)
if(KILN_PYTHON)
    kiln_register_test(progress ENVIRONMENT TERM=xterm
        COMMAND ${KILN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/progress.py $<TARGET_FILE:slow_compiles>)
endif()
