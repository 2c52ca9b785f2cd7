# Stops PROGRAM in gdb. Each comment `// name = text` of SOURCE must be a line of its locals.
cmake_minimum_required(VERSION 3.22)

execute_process(
    COMMAND ${GDB} -nx -batch -iex "set auto-solib-add off" -x ${PRINTERS} -ex "break stop_here"
            -ex run -ex up -ex "info locals" ${PROGRAM}
    OUTPUT_VARIABLE printed ERROR_VARIABLE printed COMMAND_ERROR_IS_FATAL ANY)
file(STRINGS ${SOURCE} comments REGEX "^ +// [a-z_]+ = ")
if(NOT comments)
    message(FATAL_ERROR "${SOURCE} expects nothing")
endif()
foreach(comment IN LISTS comments)
    string(REGEX REPLACE "^ +// " "" expected "${comment}")
    string(FIND "${printed}" "\n${expected}\n" position)
    if(position EQUAL -1)
        message(FATAL_ERROR "gdb did not print\n  ${expected}\nbut\n${printed}")
    endif()
endforeach()
