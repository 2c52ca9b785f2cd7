kiln_add_test(random)
# In the GPU's form, PoCL is slow to sort and to draw by the hundred million.
kiln_register_test(random.gpu_form
    COMMAND random_test --run_test=!*permutation*:!*_compile_nothing:!*_never_rounds_up_*
    ENVIRONMENT KILN_KERNEL_FORM=gpu POCL_WORK_GROUP_SPECIALIZATION=0)
kiln_register_test(random.cpu_form COMMAND random_test --run_test=*_never_change
    ENVIRONMENT KILN_KERNEL_FORM=cpu)
kiln_simulate(random the_values_never_change gpu)

find_path(KILN_RANDOM123_INCLUDE_DIR Random123/philox.h DOC "Random123's headers")
if(KILN_RANDOM123_INCLUDE_DIR)
    kiln_add_test(philox)
    target_include_directories(philox_test SYSTEM PRIVATE ${KILN_RANDOM123_INCLUDE_DIR})
else()
    kiln_skip_tests_needing(random123)
endif()

kiln_add_test(distributions)
kiln_simulate(distributions small_inputs_* gpu)
