kiln_add_test(devices)
target_link_libraries(devices_test PRIVATE kiln_opencl_spy)

add_library(strict_driver MODULE strict_driver.cpp)
target_compile_features(strict_driver PRIVATE cxx_std_20)
target_compile_definitions(strict_driver PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(strict_driver PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
kiln_set_warnings(strict_driver)

# The other tests run `kiln check`.
set(check $<TARGET_FILE:kiln_command> check)

kiln_register_test(drivers.groups_of_128 COMMAND ${check}
    ENVIRONMENT KILN_KERNEL_FORM=gpu POCL_WORK_GROUP_SPECIALIZATION=0 LD_PRELOAD=$<TARGET_FILE:strict_driver>)

foreach(form IN ITEMS cpu gpu)
    kiln_register_test(drivers.intel.${form}_form ENVIRONMENT KILN_KERNEL_FORM=${form}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on_intel.sh ${PROJECT_SOURCE_DIR}/build/intel-opencl ${check})
endforeach()

if(NOT KILN_OCLGRIND)
    return()
endif()

# The arguments after `form` are Oclgrind's options.
function(kiln_check_in_simulator name form)
    kiln_register_test(drivers.${name} COMMAND ${KILN_OCLGRIND} ${ARGN} ${check}
                       ENVIRONMENT KILN_KERNEL_FORM=${form} KILN_DEVICE=oclgrind)
    # Oclgrind prints what it finds, and exits with the program's status.
    set_tests_properties(drivers.${name} PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel: |FATAL")
endfunction()

kiln_check_in_simulator(groups_of_12 gpu --max-wgsize 12)
kiln_check_in_simulator(local_16_kib.cpu_form cpu --local-mem-size 16384)
kiln_check_in_simulator(local_16_kib.gpu_form gpu --local-mem-size 16384)

# The simulator is the quickest way to a dump of every family's source.
kiln_register_test(drivers.amd_gfx900 ENVIRONMENT KILN_KERNEL_FORM=gpu KILN_DEVICE=oclgrind
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/link_for_amd.sh ${KILN_OCLGRIND} ${check})
