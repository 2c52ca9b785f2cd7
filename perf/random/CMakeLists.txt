kiln_add_perf(random main.cpp)
