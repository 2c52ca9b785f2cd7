if(NOT TARGET kiln::mpi OR NOT MPIEXEC_EXECUTABLE)
    kiln_skip_tests_needing(mpi)
    return()
endif()

add_executable(mpi_test ranks.cpp programs_test.cpp halos_test.cpp reductions_test.cpp
               distribution_test.cpp files_test.cpp values_test.cpp)
target_link_libraries(mpi_test PRIVATE kiln_test_main kiln_opencl_spy kiln::mpi)
target_include_directories(mpi_test PRIVATE ${PROJECT_SOURCE_DIR}/doc)
kiln_compile_as_test(mpi_test)

foreach(ranks RANGE 1 4)
    kiln_mpi_launcher(launcher ${ranks})
    kiln_register_test(mpi.ranks_${ranks} COMMAND ${launcher} $<TARGET_FILE:mpi_test>
                       ENVIRONMENT MPIEXEC_TIMEOUT=600)
    if(ranks GREATER 1)
        # One rank fills the driver's cache, or each would compile the same programs.
        set_tests_properties(mpi.ranks_${ranks} PROPERTIES DEPENDS mpi.ranks_1)
    endif()
endforeach()

add_executable(mpi_jobs jobs.cpp)
target_link_libraries(mpi_jobs PRIVATE kiln::mpi)
target_include_directories(mpi_jobs PRIVATE ${PROJECT_SOURCE_DIR}/test)
kiln_compile_as_test(mpi_jobs)
kiln_mpi_launcher(launcher 3)

foreach(job IN ITEMS own_mpi other_thread all_ranks_throw shared_cache)
    kiln_register_test(mpi.${job} COMMAND ${launcher} $<TARGET_FILE:mpi_jobs> ${job}
                       ENVIRONMENT MPIEXEC_TIMEOUT=120)
endforeach()
kiln_register_test(mpi.devices_in_turn COMMAND ${launcher} $<TARGET_FILE:mpi_jobs> devices_in_turn
                   ENVIRONMENT MPIEXEC_TIMEOUT=120 KILN_DEVICE=cpu "POCL_DEVICES=pthread pthread")
if(KILN_FAIL_SKIPPED_TESTS)
    set_tests_properties(mpi.devices_in_turn PROPERTIES FAIL_REGULAR_EXPRESSION "skipped:")
else()
    set_tests_properties(mpi.devices_in_turn PROPERTIES SKIP_REGULAR_EXPRESSION "skipped:")
endif()

# The job must fail by itself, in good time, and print something that matches `reason`.
function(kiln_must_end_job job reason)
    kiln_register_test(mpi.ends_job.${job} COMMAND ${CMAKE_COMMAND} "-DREASON=${reason}"
        -P ${CMAKE_CURRENT_SOURCE_DIR}/must_end_job.cmake -- ${launcher} $<TARGET_FILE:mpi_jobs> ${job})
    set_tests_properties(mpi.ends_job.${job} PROPERTIES DEPENDS mpi.ranks_1)
endfunction()

kiln_must_end_job(other_global_shape "rank 2 is at step 2, zeros of float32 with shape .10, 4.")
kiln_must_end_job(other_local_shape "rank 2 did not catch .* add: shapes .9, 4. and .5,.")
kiln_must_end_job(error_is_caught "rank 2 is at .* it threw: add: shapes .9, 4. and .5,.")
kiln_must_end_job(error_then_own_barrier "rank 2 is at .* it threw: add: shapes")
kiln_must_end_job(allocation_fails "rank 2 is at .* it threw: empty: .* bytes")
kiln_must_end_job(own_exception "rank 2 did not catch an exception: the mesh is tangled")
kiln_must_end_job(own_exception_in_main "the mesh is tangled.*rank 2 is at .* the end of its program")
kiln_must_end_job(returns_early "rank 2 is at step 2, the end of its program")
kiln_must_end_job(first_rank_exits "rank 0 is at step 2, the end of its program")
kiln_must_end_job(other_shift "gone different ways.*assign of float32 with shape .9, 4.")
foreach(job other_scalar other_param other_fill)
    kiln_must_end_job(${job} "Their scalars have differed")
endforeach()
kiln_must_end_job(other_reduction "rank 2 is at step 2, max of float32")
kiln_must_end_job(extra_step_far_in "gone different ways")

add_library(kiln_mpi_misuse OBJECT mistakes.cpp)
target_link_libraries(kiln_mpi_misuse PRIVATE kiln::mpi)
kiln_compile_as_test(kiln_mpi_misuse)
list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_includes)
kiln_register_test(mpi.refusals_give_advice COMMAND ${CMAKE_COMMAND}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/must_give_advice.cmake --
    ${CMAKE_CXX_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/include ${mpi_includes})

if(KILN_INSTALL)
    kiln_mpi_launcher(launcher 2)
    kiln_register_test(mpi.installed COMMAND ${CMAKE_COMMAND}
        -DKILN_BINARY_DIR=${PROJECT_BINARY_DIR} -DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/installed
        -DCONFIG=$<CONFIG> -DLIBDIR=${CMAKE_INSTALL_LIBDIR} -DCOMPILER=${CMAKE_CXX_COMPILER}
        -DFLAGS=${CMAKE_CXX_FLAGS} -DNM=${CMAKE_NM} -DPLAIN_LIBRARY=$<TARGET_FILE:kiln>
        -P ${CMAKE_CURRENT_SOURCE_DIR}/installed.cmake -- ${launcher}
        ENVIRONMENT MPIEXEC_TIMEOUT=120)
endif()
# Not built by default: it gives that project's program a compile command, for editors and linters.
add_library(kiln_mpi_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(kiln_mpi_consumer PRIVATE kiln::mpi)
