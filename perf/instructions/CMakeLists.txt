find_path(KILN_VALGRIND_INCLUDE_DIR valgrind/callgrind.h DOC "Valgrind's headers")
if(NOT KILN_VALGRIND_INCLUDE_DIR)
    return()
endif()

add_executable(counted_statements main.cpp ../statement/allocations.cpp)
target_include_directories(counted_statements PRIVATE ..)
target_link_libraries(counted_statements PRIVATE kiln::kiln)
kiln_set_warnings(counted_statements)

# The benchmark is count.py, so perf_instructions only tells it where the statements are.
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/perf/perf_instructions
     CONTENT "#!/bin/sh
exec python3 '${CMAKE_CURRENT_SOURCE_DIR}/count.py' '$<TARGET_FILE:counted_statements>'\n"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
add_custom_target(perf_instructions DEPENDS counted_statements)
add_dependencies(kiln_perf perf_instructions)
