# Joins OpenCL C files into string literals for src/codegen/snippets.cpp.
# Usage: cmake -DINPUT_DIR=... -DOUTPUT=... -P embed_snippets.cmake
file(GLOB_RECURSE inputs "${INPUT_DIR}/*.cl")
set(literals "")
foreach(input IN LISTS inputs)
    file(READ "${input}" text)
    # The marker ends the previous file's last snippet.
    string(APPEND literals "R\"opencl(\n//@ -\n${text})opencl\"\n")
endforeach()
file(WRITE "${OUTPUT}" "${literals}")
