kiln_add_perf(indexing main.cpp)
