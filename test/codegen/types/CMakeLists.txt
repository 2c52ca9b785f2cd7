kiln_add_test(data_types)
kiln_add_test(half_and_complex INTERNAL)

# PoCL is slow to compile the GPU form, so it gets the cases whose kernels differ for these types.
kiln_register_test(half_and_complex.gpu_form
    COMMAND half_and_complex_test --run_test=any_layout*:sums*complex*:indices*half*
    ENVIRONMENT KILN_KERNEL_FORM=gpu POCL_WORK_GROUP_SPECIALIZATION=0)

kiln_simulate(half_and_complex simulated cpu)
kiln_simulate(half_and_complex simulated gpu)
