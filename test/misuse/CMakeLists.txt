# What must not compile. Most of it is asserted in type_rules.cpp, as a part of the build. The
# scripts cover what a concept cannot see, and what the compiler says.
add_library(kiln_misuse OBJECT type_rules.cpp mistakes.cpp)
target_link_libraries(kiln_misuse PRIVATE kiln::kiln)
kiln_compile_as_test(kiln_misuse)
add_dependencies(kiln_quick_tests kiln_misuse)

set(script_settings -DCOMPILER=${CMAKE_CXX_COMPILER} -DINCLUDE_DIR=${PROJECT_SOURCE_DIR}/include)

# Each mistake is also tried with clang, where that is installed and is not the compiler already.
set(compilers ${CMAKE_CXX_COMPILER})
find_program(KILN_OTHER_COMPILER NAMES clang++-16 clang++-17 clang++-18 clang++-19 clang++-20)
if(KILN_OTHER_COMPILER AND NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    list(APPEND compilers ${KILN_OTHER_COMPILER})
endif()

function(kiln_must_not_compile name statement reason)
    foreach(compiler IN LISTS compilers)
        kiln_register_test(misuse.${name} COMMAND ${CMAKE_COMMAND} ${script_settings}
            -DCOMPILER=${compiler} -DSOURCE=${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp
            "-DSTATEMENT=${statement}" "-DREASON=${reason}" ${ARGN}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/must_not_compile.cmake)
        string(APPEND name .clang)
    endforeach()
endfunction()

# A wrong type takes under 15 lines, and the first error gives the cure.
function(kiln_must_say name statement cure)
    kiln_must_not_compile(${name} "${statement}" "${cure}" -DMOST_LINES=15)
endfunction()

kiln_must_say(array_times_string "a = a * text" "write asarray")
kiln_must_say(bits_of_floats "a = a & 1" "write astype")
kiln_must_say(float_into_int_array "counts += 0.5" "write x = astype")
kiln_must_say(float_into_int_result "sums = sums * 0.5" "write x = astype")
kiln_must_say(complex_into_real "a = z * 2" "write real.z.")
kiln_must_say(view_into_named_view "row = other" "write row.ellipsis. = other")
kiln_must_say(named_selection "picked += 1" "write a.indices. = x")
kiln_must_say(slice_for_array_reference "takes_array(a(0))" "take view<T>")
kiln_must_say(expression_for_array_reference "takes_array(a + a)" "name eval.x.")
kiln_must_say(const_array_for_view "takes_view(fixed)" "take view<const T>")
kiln_must_say(number_without_item "bool done = sum(a) < 1" "write x.item")
kiln_must_say(floating_index "a(0.5) = 0" "write astype<int>")
kiln_must_say(max_of_two "a = max(a, fixed)" "write maximum")
kiln_must_say(mixed_braces "a = kiln::concat({a, counts})" "write std::tie")

# The compiler quotes these reasons from the constant expression that fails.
function(kiln_must_quote name statement reason)
    kiln_must_not_compile(${name} "${statement}" "${reason}" -DMOST_LINES=40 -DANYWHERE=ON)
endfunction()

kiln_must_quote(unknown_kind_of_type "a = kiln::isdtype<int>(\"whole\")" "unknown_name")
kiln_must_quote(index_literal_without_comma "a[\"1 2\"] = 0" "expected a comma")
kiln_must_quote(index_literal_with_a_name "a[\"i, :\"] = 0" "expected an integer")
kiln_must_quote(index_literal_with_zero_step "a[\"::0\"] = 0" "step cannot be zero")
kiln_must_quote(einsum_with_too_few_terms "a = kiln::einsum(\"ij->ji\", a, a)" "one term for each")
kiln_must_quote(einsum_with_a_digit "a = kiln::einsum(\"i1\", a)" "only letters")
kiln_must_quote(einsum_with_a_new_label "a = kiln::einsum(\"ij->k\", a)" "in no operand")
kiln_must_quote(einsum_with_a_label_twice "a = kiln::einsum(\"i->ii\", a)" "a label twice")

kiln_register_test(headers.reach_no_opencl_or_boost COMMAND ${CMAKE_COMMAND} ${script_settings}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/header_reach.cmake)
