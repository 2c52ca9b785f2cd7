# Runs the cases CASES of the test PROGRAM under OCLGRIND, which exits 0 whatever it finds: only
# its log tells.
file(REMOVE ${LOG})
set(ENV{KILN_DEVICE} oclgrind)
# Oclgrind cannot run what the compiler leaves of a `restrict` parameter once it is inlined.
execute_process(
    COMMAND ${OCLGRIND} --data-races --check-api --build-options -Drestrict= --log ${LOG}
            ${PROGRAM} --run_test=${CASES}
    COMMAND_ERROR_IS_FATAL ANY)
file(READ ${LOG} findings LIMIT 4000)
if(NOT findings STREQUAL "")
    message(FATAL_ERROR "Oclgrind found:\n${findings}")
endif()
