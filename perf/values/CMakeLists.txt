kiln_add_perf(values main.cpp)
