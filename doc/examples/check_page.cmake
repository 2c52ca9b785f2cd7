# Keeps a page of the manual true. Each ```cpp block of PAGE must be a part of SOURCE, and each
# ```text block a part of what PROGRAM prints. White space does not count.
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND ${PROGRAM} OUTPUT_VARIABLE printed COMMAND_ERROR_IS_FATAL ANY)
file(READ ${SOURCE} code)
file(READ ${PAGE} page)

function(require_blocks_in language whole whole_name)
    string(REGEX REPLACE "[ \n]+" " " whole " ${whole} ")
    set(rest "${page}")
    set(found FALSE)
    while(rest MATCHES "```${language}(\n[^`]*)```(.*)")
        set(block "${CMAKE_MATCH_1}")
        set(rest "${CMAKE_MATCH_2}")
        set(found TRUE)
        string(REGEX REPLACE "[ \n]+" " " squeezed "${block}")
        string(FIND "${whole}" "${squeezed}" position)
        if(position EQUAL -1)
            message(SEND_ERROR "This block of ${PAGE} is not in ${whole_name}:${block}")
        endif()
    endwhile()
    if(NOT found)
        message(SEND_ERROR "${PAGE} has no ${language} block")
    endif()
endfunction()

require_blocks_in(cpp "${code}" "${SOURCE}")
require_blocks_in(text "${printed}" "the output of ${PROGRAM}")
