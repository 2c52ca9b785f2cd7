kiln_add_test(reduction_values BOTH_FORMS INTERNAL)
kiln_add_test(reduction_layouts BOTH_FORMS)
kiln_add_test(reduction_fusion BOTH_FORMS)

# Between them, these two run every kernel.
set(cases a_fused_sum_*,a_row_wise_pattern_*)
kiln_register_test(reduction_layouts.groups_of_12.gpu_form
    COMMAND reduction_layouts_test --run_test=${cases}
    ENVIRONMENT KILN_KERNEL_FORM=gpu POCL_MAX_WORK_GROUP_SIZE=12 POCL_WORK_GROUP_SPECIALIZATION=0)
kiln_simulate(reduction_layouts ${cases} cpu)
kiln_simulate(reduction_layouts ${cases} gpu)

kiln_add_test(products BOTH_FORMS)
kiln_simulate(products small_inputs_* cpu)

kiln_add_test(nested BOTH_FORMS)
kiln_simulate(nested small_inputs_* gpu)
