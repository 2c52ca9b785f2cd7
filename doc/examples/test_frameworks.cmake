# The examples of doc/cache.md, for each test framework that is installed.
if(NOT BUILD_TESTING)
    return()
endif()

find_package(GTest QUIET)
find_package(Catch2 QUIET)

function(kiln_add_framework_example name runner)
    if(TARGET ${runner})
        kiln_add_example(${name})
        target_link_libraries(kiln_${name} PRIVATE ${runner})
        kiln_compile_as_test(kiln_${name})
        kiln_register_test(example.${name} COMMAND kiln_${name})
    else()
        string(REGEX REPLACE "::.*" "" package ${runner})
        kiln_skip_tests_needing(${package})
    endif()
endfunction()

kiln_add_framework_example(testing_boost kiln_test_main)
kiln_add_framework_example(testing_gtest GTest::gtest_main)
kiln_add_framework_example(testing_catch2 Catch2::Catch2WithMain)
