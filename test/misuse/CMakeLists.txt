# What must not compile. Most of it is asserted in type_rules.cpp, as a part of the build. The
# scripts cover what a concept cannot see, and what the compiler says.
add_library(kiln_misuse OBJECT type_rules.cpp mistakes.cpp)
target_link_libraries(kiln_misuse PRIVATE kiln::kiln)
kiln_compile_as_test(kiln_misuse)

set(script_settings -DCOMPILER=${CMAKE_CXX_COMPILER} -DINCLUDE_DIR=${PROJECT_SOURCE_DIR}/include)

# `statement` must be rejected in fewer than 40 lines, which match `reason`.
function(kiln_must_not_compile name statement reason)
    kiln_register_test(misuse.${name} COMMAND ${CMAKE_COMMAND} ${script_settings}
        "-DSTATEMENT=${statement}" "-DREASON=${reason}"
        -P ${CMAKE_CURRENT_SOURCE_DIR}/must_not_compile.cmake)
endfunction()

kiln_must_not_compile(array_times_string "a = a * text" "operator\\*|deleted operator")
kiln_must_not_compile(float_into_int_array "counts += 0.5" "\\+=")
kiln_must_not_compile(unknown_kind_of_type "a = kiln::isdtype<int>(\"whole\")" "unknown_name")
kiln_must_not_compile(view_into_named_view "row = other" "deleted")
kiln_must_not_compile(index_literal_without_comma "a[\"1 2\"] = 0" "expected a comma")
kiln_must_not_compile(index_literal_with_a_name "a[\"i, :\"] = 0" "expected an integer")
kiln_must_not_compile(index_literal_with_zero_step "a[\"::0\"] = 0" "step cannot be zero")

kiln_register_test(headers.reach_no_opencl_or_boost COMMAND ${CMAKE_COMMAND} ${script_settings}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/header_reach.cmake)
