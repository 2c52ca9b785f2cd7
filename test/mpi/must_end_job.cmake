# Runs a job in which one rank goes wrong. It must end by itself, fail, and print REASON.
cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/command_line.cmake)

set(ENV{MPIEXEC_TIMEOUT} 120)
execute_process(COMMAND ${command} TIMEOUT 150
                RESULT_VARIABLE status OUTPUT_VARIABLE printed ERROR_VARIABLE printed)
if(status EQUAL 0 OR printed MATCHES "went on to the end")
    message(FATAL_ERROR "The job ran to its end:\n${printed}")
elseif(status MATCHES "timeout" OR printed MATCHES "time limit")
    message(FATAL_ERROR "The job hung:\n${printed}")
elseif(NOT printed MATCHES "${REASON}")
    message(FATAL_ERROR "What the job printed does not match `${REASON}`:\n${printed}")
endif()
message(STATUS "${printed}")
