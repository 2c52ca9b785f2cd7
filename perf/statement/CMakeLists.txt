kiln_add_perf(statement main.cpp allocations.cpp)
