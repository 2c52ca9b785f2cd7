# NumPy's answers are compiled in, so that the test runs from any folder and needs no Python.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS expected.txt)
file(READ expected.txt answers)
file(CONFIGURE OUTPUT expected.inc CONTENT "R\"(@answers@)\"\n" @ONLY)

add_executable(numpy_test expected.cpp untyped.cpp any_integer_test.cpp creation_test.cpp
                          remainder_test.cpp types_test.cpp values_test.cpp)
target_link_libraries(numpy_test PRIVATE kiln_test_main)
target_include_directories(numpy_test PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_BINARY_DIR})
kiln_compile_as_test(numpy_test)

# The spellings of the operations differ between the kernel forms.
set(in_both_forms bools_and_unsigned signed_integers floats complex_numbers)
foreach(suite IN LISTS in_both_forms)
    kiln_register_test(numpy.${suite}.cpu_form COMMAND numpy_test --run_test=${suite}
                       ENVIRONMENT KILN_KERNEL_FORM=cpu)
    kiln_register_test(numpy.${suite}.gpu_form COMMAND numpy_test --run_test=${suite}
                       ENVIRONMENT KILN_KERNEL_FORM=gpu POCL_WORK_GROUP_SPECIALIZATION=0)
endforeach()

foreach(suite mixed_types weak_scalars any_integer remainders creation result_types)
    kiln_register_test(numpy.${suite} COMMAND numpy_test --run_test=${suite})
endforeach()
