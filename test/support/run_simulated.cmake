# Runs the cases CASES of the test PROGRAM under OCLGRIND, which exits 0 whatever it finds: only
# RESULTS.log tells. It lists the kernels that ran in RESULTS.kernels.
file(REMOVE ${RESULTS}.log ${RESULTS}.kernels)
set(ENV{KILN_DEVICE} oclgrind)
# On one compute unit, the CPU form would never cut a small scan into chunks.
execute_process(
    COMMAND ${OCLGRIND} --data-races --check-api --inst-counts --compute-units 2
            --log ${RESULTS}.log ${PROGRAM} --run_test=${CASES}
    OUTPUT_VARIABLE printed RESULT_VARIABLE status)

# Each launch prints its kernel's name, and then a table of instructions.
set(heading "Instructions executed for kernel '([^']*)':\n")
string(REGEX MATCHALL "${heading}" kernels "${printed}")
list(REMOVE_DUPLICATES kernels)
list(TRANSFORM kernels REPLACE "${heading}" "\\1")
if(NOT status EQUAL 0)
    string(REGEX REPLACE "${heading}( +[0-9][^\n]*\n)*\n" "" printed "${printed}")
    message(FATAL_ERROR "${PROGRAM} ended with ${status}:\n${printed}")
endif()

file(READ ${RESULTS}.log findings LIMIT 4000)
if(NOT findings STREQUAL "")
    message(FATAL_ERROR "Oclgrind found:\n${findings}")
endif()
file(WRITE ${RESULTS}.kernels "${kernels}")
