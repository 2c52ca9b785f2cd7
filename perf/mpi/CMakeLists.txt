if(NOT TARGET kiln::mpi)
    return()
endif()

kiln_add_perf(mpi main.cpp)
target_link_libraries(perf_mpi PRIVATE kiln::mpi)
target_include_directories(perf_mpi PRIVATE ${PROJECT_SOURCE_DIR}/doc)
set_target_properties(perf_mpi PROPERTIES OUTPUT_NAME mpi_ranks)

# perf_mpi itself is a script that starts the program on one rank, and then on two.
kiln_mpi_launcher(one_rank 1)
kiln_mpi_launcher(two_ranks 2)
list(JOIN one_rank "' '" one_rank)
list(JOIN two_ranks "' '" two_ranks)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/perf/perf_mpi
     CONTENT "#!/bin/sh
set -e
export KILN_CACHE=\${KILN_CACHE:-off}
'${one_rank}' '$<TARGET_FILE:perf_mpi>' \"$@\"
KILN_DEVICE=cpu POCL_MAX_PTHREAD_COUNT=1 POCL_CPU_MAX_CU_COUNT=1 \\
    '${two_ranks}' '$<TARGET_FILE:perf_mpi>' \"$@\"
"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                      WORLD_READ WORLD_EXECUTE)
