find_path(KILN_VALGRIND_INCLUDE_DIR valgrind/callgrind.h DOC "Valgrind's headers")
if(NOT KILN_VALGRIND_INCLUDE_DIR)
    return()
endif()

add_executable(counted_statements main.cpp ../statement/allocations.cpp)
target_include_directories(counted_statements PRIVATE ..)
target_link_libraries(counted_statements PRIVATE kiln::kiln)
kiln_add_perf_script(instructions count.py counted_statements)
