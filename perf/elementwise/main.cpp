// Elementwise statements on large arrays: against the copy bandwidth on a GPU, and against
// hand-vectorised kernels and other libraries on a CPU.
#include <array>
#include <iostream>
#include <optional>

#include <kiln/counters.hpp>

#include "elementwise/libraries.hpp"

namespace perf {

namespace {

struct row {
    const char* name;
    job work;
};

constexpr std::array rows{
    row{"a + s*b, contiguous", job::contiguous},
    row{"a + s*b, odd offsets", job::odd_offsets},
    row{"a + s*b, reversed", job::reversed},
    row{"a + s*b, broadcast row", job::row},
    row{"a + s*b, broadcast column", job::column},
    row{"a + b.T", job::transposed},
    row{"N x 3 + row", job::narrow_rows},
    row{"uint8 add_sat", job::saturate},
    row{"exp(-a*a)*sin(b) + log(a)", job::transcendental},
    row{"5-point stencil", job::stencil},
    row{"heat step in place", job::heat_in_place},
    row{"uint8 add_sat, odd offsets", job::saturate_odd},
    row{"4-axis permute", job::permute},
};

struct entrant {
    const char* name;
    std::unique_ptr<library> code;
};

/// The hand-vectorised kernels come first.
std::vector<entrant> cpu_baselines(const raw_arrays& arrays) {
    std::vector<entrant> all;
    all.push_back({"by hand", by_hand(arrays)});
#ifdef KILN_PERF_EIGEN
    all.push_back({"Eigen", with_eigen(arrays.data)});
#endif
#ifdef KILN_PERF_BOOST_COMPUTE
    all.push_back({"Boost.Compute", with_boost_compute(arrays)});
#endif
#ifdef KILN_PERF_VIENNACL
    all.push_back({"ViennaCL", with_viennacl(arrays)});
#endif
    return all;
}

struct outcome {
    bool is_right = true;
    std::vector<std::optional<double>> seconds; ///< For each entrant that can do the job.
    double copy_seconds = 0;
};

outcome measure(const bench& setting, job work, const std::vector<entrant>& entrants,
                const std::optional<contender>& copy) {
    outcome result;
    std::vector<contender> contenders;
    std::vector<std::size_t> taking_part;
    for (std::size_t i = 0; i < entrants.size(); ++i) {
        library& code = *entrants[i].code;
        if (const std::function<void()> start = code.starter(work)) {
            code.reset(work);
            start();
            if (!code.has_right_result(work)) {
                std::cerr << "The result of " << entrants[i].name << " is wrong:\n";
                result.is_right = false;
            }
            contenders.push_back({start, [&code] { code.wait(); }});
            taking_part.push_back(i);
        }
    }
    if (copy) {
        contenders.push_back(*copy);
    }
    const std::vector<double> seconds = setting.time(contenders);
    result.seconds.resize(entrants.size());
    for (std::size_t i = 0; i < taking_part.size(); ++i) {
        result.seconds[taking_part[i]] = seconds[i];
    }
    result.copy_seconds = copy ? seconds.back() : 0;
    return result;
}

void measure_all(bench& setting) {
    const inputs data{setting.log2_size()};
    const std::size_t array_bytes = data.pixels.size();
    std::cout << "Arrays of " << data.side << " x " << data.side
              << " floats, or as many bytes. Speeds are in GB/s.\n";

    std::optional<raw_arrays> arrays;
    std::optional<contender> copy;
    std::vector<entrant> entrants;
    if (setting.device().is_cpu) {
        entrants = cpu_baselines(arrays.emplace(setting.raw(), data));
    } else {
        copy = setting.copy(array_bytes);
    }
    entrants.insert(entrants.begin(), entrant{"kiln", with_kiln(data)});

    std::vector<table::column> columns{{"work", 26}};
    for (const entrant& one : entrants) {
        columns.push_back({one.name, 6});
    }
    if (copy) {
        columns.push_back({"copy", 6});
    }
    columns.insert(columns.end(),
                   {{copy ? "of copy" : "of kernels by hand"}, {"compiles", 8}, {"result", 6}});
    const table results{columns};

    for (const row& one : rows) {
        if (!setting.wants(one.name)) {
            continue;
        }
        const kiln::compile_counter counter;
        const outcome result = measure(setting, one.work, entrants, copy);
        const std::size_t bytes = bytes_moved(one.work, data);
        std::vector<std::string> cells{one.name};
        for (const std::optional<double>& seconds : result.seconds) {
            cells.push_back(seconds ? rate(bytes, *seconds) : "-");
        }
        if (copy) {
            cells.push_back(rate(2 * array_bytes, result.copy_seconds));
        }
        const double copies = static_cast<double>(bytes) / static_cast<double>(2 * array_bytes);
        const double baseline = copy ? copies * result.copy_seconds : result.seconds[1].value_or(0);
        const double share = baseline / result.seconds[0].value_or(0);
        cells.insert(cells.end(),
                     {baseline > 0 ? percent(share) : "-", std::to_string(counter.compiles()),
                      setting.verdict(result.is_right)});
        results.print(cells);
    }
}

} // namespace

} // namespace perf

int main(int argc, char** argv) { return perf::run(argc, argv, perf::measure_all); }
