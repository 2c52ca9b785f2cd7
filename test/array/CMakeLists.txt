kiln_add_test(basic_views BOTH_FORMS)
kiln_add_test(huge_arrays BOTH_FORMS)
kiln_add_test(mistakes)
kiln_add_test(overlap BOTH_FORMS)
kiln_add_test(ownership BOTH_FORMS)
kiln_add_test(promise BOTH_FORMS)
kiln_add_test(sharing BOTH_FORMS)
kiln_add_test(splitting BOTH_FORMS)
target_link_libraries(overlap_test PRIVATE kiln_opencl_spy)
target_link_libraries(promise_test PRIVATE kiln_opencl_spy)

foreach(form cpu gpu)
    # A Raspberry Pi's GPU has this limit, which is no power of two.
    kiln_register_test(promise.groups_of_12.${form}_form
        COMMAND promise_test --run_test=thousands_*
        ENVIRONMENT KILN_KERNEL_FORM=${form} POCL_MAX_WORK_GROUP_SIZE=12
                    POCL_WORK_GROUP_SPECIALIZATION=0)
    kiln_simulate(promise small_layouts_* ${form})
    kiln_simulate(overlap shifts_*,a_column_*,a_stencil_*,several_* ${form})
endforeach()
