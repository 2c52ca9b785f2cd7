kiln_add_perf(manipulation main.cpp)
