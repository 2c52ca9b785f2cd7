# Builds the program `name` as the target kiln_<name>; without the tests, only on request.
function(kiln_add_example name)
    add_executable(kiln_${name} ${name}.cpp)
    target_link_libraries(kiln_${name} PRIVATE kiln::kiln)
    set_target_properties(kiln_${name} PROPERTIES
        OUTPUT_NAME ${name} EXCLUDE_FROM_ALL $<NOT:$<BOOL:${BUILD_TESTING}>>)
    kiln_set_warnings(kiln_${name})
endfunction()

# Builds the program `name`, and tests that `page` quotes its output truly.
function(kiln_add_page name page)
    kiln_add_example(${name})
    if(BUILD_TESTING)
        kiln_compile_as_test(kiln_${name})
        kiln_register_test(example.${name} COMMAND ${CMAKE_COMMAND}
            -DPAGE=${PROJECT_SOURCE_DIR}/${page}
            -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/${name}.cpp
            -DPROGRAM=$<TARGET_FILE:kiln_${name}>
            -P ${CMAKE_CURRENT_SOURCE_DIR}/check_page.cmake)
    endif()
endfunction()

kiln_add_example(demo)
kiln_add_example(plucked_string)
if(BUILD_TESTING)
    kiln_register_test(example.demo COMMAND kiln_demo heat.png)
    kiln_register_test(example.plucked_string COMMAND kiln_plucked_string string.wav 4)
endif()

kiln_add_example(video)
if(BUILD_TESTING)
    kiln_register_test(example.video COMMAND kiln_video)
endif()

kiln_add_page(readme README.md)
kiln_add_page(start doc/start.md)
kiln_add_page(values doc/values.md)
kiln_add_page(streams doc/batches.md)
kiln_add_page(types doc/numpy.md)
kiln_add_page(kernels doc/kernels.md)
kiln_add_page(cache doc/cache.md)
kiln_add_page(testing doc/cache.md)
# The page quotes their messages without the file and line that debug information adds.
foreach(example IN ITEMS kiln_cache kiln_testing)
    target_compile_options(${example} PRIVATE -g0)
endforeach()
include(test_frameworks.cmake)
kiln_add_page(batches doc/batches.md)
kiln_add_page(errors doc/errors.md)
kiln_add_page(numpy doc/numpy.md)
kiln_add_page(linear_algebra doc/numerics.md)
kiln_add_page(odeint doc/user-code.md)
target_include_directories(kiln_odeint SYSTEM PRIVATE ${KILN_BOOST_INCLUDE_DIR})
if(kiln_has_vkfft)
    kiln_add_page(fft doc/numerics.md)
endif()
kiln_add_example(equaliser)
kiln_add_page(signals doc/numerics.md)
kiln_add_page(random doc/numerics.md)
if(kiln_has_libzip AND kiln_has_libpng)
    kiln_add_page(files doc/numerics.md)
endif()
kiln_add_page(sparse doc/numerics.md)
# Tests in test/io and test/ops/sparse give these their files, and check what they write.
foreach(example IN ITEMS csv_statistics edges poisson)
    kiln_add_example(${example})
    if(BUILD_TESTING)
        kiln_compile_as_test(kiln_${example})
    endif()
endforeach()
kiln_add_page(user_code doc/user-code.md)
kiln_add_page(from_boost_compute doc/from-boost-compute.md)
target_include_directories(kiln_from_boost_compute SYSTEM PRIVATE ${KILN_BOOST_INCLUDE_DIR})
target_compile_definitions(kiln_from_boost_compute PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(kiln_from_boost_compute PRIVATE OpenCL::OpenCL)
if(kiln_has_dlpack)
    kiln_add_page(dlpack doc/user-code.md)
endif()

if(TARGET kiln::mpi AND MPIEXEC_EXECUTABLE AND BUILD_TESTING)
    add_executable(kiln_mpi_page mpi.cpp)
    target_link_libraries(kiln_mpi_page PRIVATE kiln::mpi)
    kiln_compile_as_test(kiln_mpi_page)
    kiln_mpi_launcher(launcher 3)
    list(JOIN launcher "$<SEMICOLON>" launcher)
    kiln_register_test(example.mpi COMMAND ${CMAKE_COMMAND}
        -DPAGE=${PROJECT_SOURCE_DIR}/doc/mpi.md -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/mpi.cpp
        -DPROGRAM=${launcher}$<SEMICOLON>$<TARGET_FILE:kiln_mpi_page>
        -P ${CMAKE_CURRENT_SOURCE_DIR}/check_page.cmake
        ENVIRONMENT MPIEXEC_TIMEOUT=120)
endif()
