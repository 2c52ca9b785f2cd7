kiln_add_perf(batch main.cpp launches.cpp choices.cpp)
