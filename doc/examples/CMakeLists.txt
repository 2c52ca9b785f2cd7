# Builds the program `name` as the target kiln_<name>; without the tests, only on request.
function(kiln_add_example name)
    add_executable(kiln_${name} ${name}.cpp)
    target_link_libraries(kiln_${name} PRIVATE kiln::kiln)
    set_target_properties(kiln_${name} PROPERTIES
        OUTPUT_NAME ${name} EXCLUDE_FROM_ALL $<NOT:$<BOOL:${BUILD_TESTING}>>)
    kiln_set_warnings(kiln_${name})
endfunction()

kiln_add_example(demo)
if(BUILD_TESTING)
    kiln_register_test(example.demo COMMAND kiln_demo)
endif()
