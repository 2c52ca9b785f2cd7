kiln_add_test(manipulation_types)
kiln_add_test(manipulation_mistakes)
kiln_add_test(manipulation)
kiln_add_test(numpy_results)
target_compile_definitions(numpy_results_test
    PRIVATE KILN_NUMPY_CASES="${CMAKE_CURRENT_SOURCE_DIR}/numpy_cases.txt")

# Only the tables of tile, repeat and pad add kernel text, so only they need the other form.
foreach(name IN ITEMS manipulation numpy_results)
    kiln_register_test(${name}.gpu_form COMMAND ${name}_test --run_test=*tables_*
                       ENVIRONMENT KILN_KERNEL_FORM=gpu POCL_WORK_GROUP_SPECIALIZATION=0)
endforeach()
kiln_simulate(numpy_results tables_* gpu)
