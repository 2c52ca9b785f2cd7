kiln_add_test(contexts BOTH_FORMS)
kiln_add_test(no_platform)
kiln_add_test(resources BOTH_FORMS)
target_link_libraries(no_platform_test PRIVATE kiln_opencl_spy)
target_link_libraries(resources_test PRIVATE kiln_opencl_spy)

# The same code at exit, once in the program and once in a shared library.
add_library(queued_work OBJECT queued_work.cpp)
set_target_properties(queued_work PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(queued_work PUBLIC kiln::kiln)
kiln_set_warnings(queued_work)
add_library(queued_work_shared SHARED)
target_link_libraries(queued_work_shared PRIVATE queued_work)

add_executable(exit_from_program exit_with_work_queued.cpp)
target_link_libraries(exit_from_program PRIVATE queued_work)
add_executable(exit_from_library exit_with_work_queued.cpp)
target_link_libraries(exit_from_library PRIVATE queued_work_shared)

# Without its cache, PoCL is still compiling on its own threads when the program ends.
kiln_register_test(exit.return COMMAND exit_from_program ENVIRONMENT POCL_KERNEL_CACHE=0)
kiln_register_test(exit.call COMMAND exit_from_program call ENVIRONMENT POCL_KERNEL_CACHE=0)
kiln_register_test(exit.shared_library COMMAND exit_from_library ENVIRONMENT POCL_KERNEL_CACHE=0)

# A plug-in, which a program that knows nothing of kiln loads at run time.
add_library(queued_work_module MODULE)
target_link_libraries(queued_work_module PRIVATE queued_work)
add_executable(exit_after_dlopen exit_after_dlopen.cpp)
target_compile_features(exit_after_dlopen PRIVATE cxx_std_20)
target_link_libraries(exit_after_dlopen PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
kiln_set_warnings(exit_after_dlopen)
add_dependencies(exit_after_dlopen queued_work_module)
foreach(way IN ITEMS main thread close)
    kiln_register_test(exit.dlopen.${way} ENVIRONMENT POCL_KERNEL_CACHE=0
                       COMMAND exit_after_dlopen $<TARGET_FILE:queued_work_module> ${way})
endforeach()

add_executable(exit_and_fork exit_and_fork.cpp)
target_link_libraries(exit_and_fork PRIVATE kiln::kiln)
kiln_compile_as_test(exit_and_fork)

# The program must print something that matches `output`, and then end with status 0.
function(kiln_add_exit_test way output)
    kiln_register_test(exit.${way} ENVIRONMENT POCL_KERNEL_CACHE=0
        COMMAND sh -c "\"$0\" ${way} && echo ended" $<TARGET_FILE:exit_and_fork>)
    set_tests_properties(exit.${way} PROPERTIES PASS_REGULAR_EXPRESSION "${output}.*ended")
endfunction()

kiln_add_exit_test(static_destructor "total 29")
kiln_add_exit_test(worker "total 29")
kiln_add_exit_test(callbacks "result .15 30 45.*no room for the result.*exited before the callback")
kiln_add_exit_test(errors "the client left.*7 in an index array")
kiln_add_exit_test(fork "refused 1111111.parent .2 3 4")
