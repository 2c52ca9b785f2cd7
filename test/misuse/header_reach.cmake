# Lists every header that kiln.hpp includes, however indirectly.
execute_process(
    COMMAND ${COMPILER} -std=c++20 -M -I${INCLUDE_DIR} -x c++ ${INCLUDE_DIR}/kiln/kiln.hpp
    OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "${INCLUDE_DIR}" "" headers "${headers}")

if(NOT headers MATCHES "/kiln/detail/core.hpp")
    message(FATAL_ERROR "The compiler did not list indirect includes:\n${headers}")
elseif(headers MATCHES "[^ ]*/(boost|CL|OpenCL)/[^ ]*")
    message(FATAL_ERROR "kiln.hpp reaches ${CMAKE_MATCH_0}")
endif()
