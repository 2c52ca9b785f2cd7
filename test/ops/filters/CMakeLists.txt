kiln_add_library_test(filters)

add_executable(call_by_name call_by_name.cpp)
target_link_libraries(call_by_name PRIVATE kiln::kiln)
kiln_compile_as_test(call_by_name)
if(KILN_PYTHON)
    set(compare ${KILN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/with_scipy.py $<TARGET_FILE:call_by_name>)
    # These are composed of other operations, whose own tests cover both forms.
    kiln_register_test(with_scipy.composed COMMAND ${compare} numerics statistics)
    set(groups convolutions recursive_filters image_filters)
    kiln_register_test(with_scipy.cpu_form COMMAND ${compare} ${groups}
                       ENVIRONMENT KILN_KERNEL_FORM=cpu)
    kiln_register_test(with_scipy.gpu_form COMMAND ${compare} ${groups}
                       ENVIRONMENT KILN_KERNEL_FORM=gpu POCL_WORK_GROUP_SPECIALIZATION=0)
    kiln_register_test(example.equaliser
        COMMAND ${KILN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/run_equaliser.py $<TARGET_FILE:kiln_equaliser>)
endif()
