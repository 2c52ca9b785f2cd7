#include <iostream>

#include <kiln/kiln.hpp>

#include "batch/parts.hpp"

namespace perf {

namespace {

struct arrays {
    kiln::array<float> u;
    kiln::array<float> v;
};

struct job {
    const char* name;
    int trips;
    void (*step)(arrays&);
};

void update(arrays& x) { x.u = x.u * 0.5F + x.v; }

void stencil(arrays& x) {
    x.v["1:-1"] = (x.u[":-2"] + x.u["2:"]) * 0.5F;
    x.u["1:-1"] = (x.v[":-2"] + x.v["2:"]) * 0.5F;
}

void wave(arrays& x) {
    x.v["1:-1"] += (x.u["2:"] - x.u[":-2"]) * 0.01F;
    x.u["1:-1"] += (x.v["2:"] - x.v[":-2"]) * 0.01F;
}

void in_place(arrays& x) { x.u["1:"] = kiln::sin(x.u[":-1"]) + x.v["1:"]; }

void normalise(arrays& x) { x.u = x.u / kiln::max(x.u) + x.v; }

} // namespace

void measure_choices(bench& setting) {
    if (!setting.wants("choices")) {
        return;
    }
    std::cout << "\nMicroseconds for a loop: in a batch / without one, by the number of floats.\n";
    const std::vector<std::size_t> counts{256, 4096, 16384, 65536, 1 << 20};
    std::vector<table::column> columns{{"choices", 22}};
    for (const std::size_t count : counts) {
        columns.push_back({std::to_string(count), 15});
    }
    columns.push_back({"result", 6});
    const table times{columns};
    for (const job& one :
         {job{"1 x update", 1, update}, job{"2 x update", 2, update},
          job{"1 x two stencils", 1, stencil}, job{"1 x normalise", 1, normalise},
          job{"50 x two stencils", 50, stencil}, job{"50 x two wave steps", 50, wave},
          job{"50 x shift in place", 50, in_place}, job{"50 x normalise", 50, normalise}}) {
        std::vector<std::string> cells{one.name};
        bool is_right = true;
        for (const std::size_t count : counts) {
            arrays batched{kiln::asarray(random_floats(count, 6)),
                           kiln::asarray(random_floats(count, 7))};
            arrays plain = batched;
            const auto loop = [&](arrays& x) {
                for (int trip = 0; trip < one.trips; ++trip) {
                    one.step(x);
                }
            };
            const auto in_batch = [&] { kiln::batch([&] { loop(batched); }); };
            in_batch();
            loop(plain);
            is_right = is_right && kiln::array_equal(batched.u, plain.u);
            const std::vector<double> seconds =
                setting.time({kiln_contender(in_batch), kiln_contender([&] { loop(plain); })});
            cells.push_back(fixed(seconds[0] * 1e6, 1) + " / " + fixed(seconds[1] * 1e6, 1));
        }
        cells.push_back(setting.verdict(is_right));
        times.print(cells);
    }
}

} // namespace perf
