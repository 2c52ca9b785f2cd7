kiln_add_perf(types main.cpp)
