foreach(name IN ITEMS scan searching sorting)
    kiln_add_test(${name} BOTH_FORMS)
    kiln_register_test(${name}.groups_of_12.gpu_form
        COMMAND ${name}_test --run_test=small_inputs_*,*_one_warm_call
        ENVIRONMENT KILN_KERNEL_FORM=gpu POCL_MAX_WORK_GROUP_SIZE=12
                    POCL_WORK_GROUP_SPECIALIZATION=0)
    kiln_simulate(${name} small_inputs_* cpu)
    kiln_simulate(${name} small_inputs_* gpu)
endforeach()
