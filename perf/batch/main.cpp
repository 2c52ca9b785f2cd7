// What batches and graphs save. cuda_graph.py times the same loops as CUDA graphs.
#include "batch/parts.hpp"

int main(int argc, char** argv) {
    return perf::run(argc, argv, [](perf::bench& setting) {
        perf::measure_launches(setting);
        perf::measure_choices(setting);
    });
}
