kiln_add_test(gather BOTH_FORMS)
kiln_add_test(scatter BOTH_FORMS)
# The rounding of a sum depends on the number of work-groups, and so on that of compute units.
kiln_register_test(scatter.many_units.gpu_form COMMAND scatter_test --run_test=float_sums_*
    ENVIRONMENT KILN_KERNEL_FORM=gpu POCL_MAX_PTHREAD_COUNT=132 POCL_WORK_GROUP_SPECIALIZATION=0)
kiln_simulate(scatter small_inputs_* cpu)
kiln_simulate(scatter small_inputs_* gpu)
kiln_add_test(numpy_rules BOTH_FORMS)
target_compile_definitions(numpy_rules_test
    PRIVATE KILN_NUMPY_CASES="${CMAKE_CURRENT_SOURCE_DIR}/numpy_cases.txt")
kiln_add_test(with_reductions BOTH_FORMS)
kiln_add_test(histogram BOTH_FORMS)
kiln_add_test(lattice_boltzmann BOTH_FORMS)
target_include_directories(lattice_boltzmann_test PRIVATE ${PROJECT_SOURCE_DIR}/doc/examples)
target_compile_definitions(lattice_boltzmann_test
    PRIVATE KILN_NUMPY_RESULTS="${CMAKE_CURRENT_SOURCE_DIR}/lattice_boltzmann.txt")
target_include_directories(scatter_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
