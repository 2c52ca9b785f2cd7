#include "jobs.hpp"

#include <cstdint>
#include <map>
#include <memory>

#include "black_scholes.hpp"
#include "conjugate_gradient.hpp"
#include "k_means.hpp"
#include "lattice_boltzmann.hpp"
#include "n_body.hpp"

namespace peers {

namespace {

using floats = kiln::array<float>;
using arrays = std::vector<floats>;
using input = const floats&;
using file_names = std::vector<std::string>;

template <class View>
auto laplacian(const View& u) {
    return u["2:, 1:-1"] + u[":-2, 1:-1"] + u["1:-1, 2:"] + u["1:-1, :-2"] - 4 * u["1:-1, 1:-1"];
}

auto softmax(input x) {
    const auto e = kiln::exp(x - kiln::max(x, -1, kiln::keepdims));
    return e / kiln::sum(e, -1, kiln::keepdims);
}

using statement = void (*)(floats& out, input a, input b);

// clang-format off
const std::map<std::string, statement> statements{
    {"triad", [](floats& out, input a, input b) { out = a + 2 * b; }},
    {"offsets", [](floats& out, input a, input b) { out = a["1:-2"] + 2 * b["3:"]; }},
    {"reversed", [](floats& out, input a, input b) { out = a + 2 * b["::-1"]; }},
    {"row", [](floats& out, input a, input b) { out = a + b(0); }},
    {"transposed", [](floats& out, input a, input b) { out = a + kiln::transpose(b); }},
    {"short_rows", [](floats& out, input a, input b) { out = a + b; }},
    {"stencil", [](floats& out, input a, input) { out = a["1:-1, 1:-1"] + 0.1 * laplacian(a); }},
    {"functions", [](floats& out, input a, input b) { out = exp(-a * a) * sin(b) + log(a); }},
    {"sum", [](floats& out, input a, input) { out = kiln::sum(a); }},
    {"distance", [](floats& out, input a, input b) { out = kiln::sum(kiln::square(a - b)); }},
    {"column_sums", [](floats& out, input a, input) { out = kiln::sum(a, 0); }},
    {"row_sums", [](floats& out, input a, input) { out = kiln::sum(a, 1); }},
    {"softmax", [](floats& out, input a, input) { out = softmax(a); }},
    {"cumsum", [](floats& out, input a, input) { out = kiln::cumsum(a); }},
};
// clang-format on

/// A program changes the arrays that it was given, and may add some.
using program = void (*)(arrays& state, int steps);

void black_scholes(arrays& state, int /*steps*/) {
    state.resize(5);
    examples::black_scholes(state[3], state[4], state[0], state[1], state[2], {0.02F, 0.3F});
}

void add_scalars(arrays& state, int steps) {
    for (int i = 0; i < steps; ++i) {
        state[0] += 0.5 * i;
    }
}

void add_and_smooth(arrays& state, int steps) {
    floats& a = state[0];
    for (int i = 0; i < steps; ++i) {
        const floats c = 0.5 * a + state[1];
        a["1:-1"] = 0.25 * (2 * c["1:-1"] + c[":-2"] + c["2:"]);
    }
}

void heat(arrays& state, int steps) {
    for (int t = 0; t < steps; ++t) {
        input u = state[t % 2];
        state[1 - t % 2]["1:-1, 1:-1"] = u["1:-1, 1:-1"] + 0.1 * laplacian(u);
    }
}

void k_means(arrays& state, int steps) {
    for (int i = 0; i < steps; ++i) {
        examples::k_means_round(state[1], state[0]);
    }
}

void conjugate_gradient(arrays& state, int steps) {
    state.resize(3);
    examples::conjugate_gradient solver{state[0], state[1]};
    for (int i = 0; i < steps; ++i) {
        solver.iterate();
    }
    state[2] = solver.x;
}

void n_body(arrays& state, int steps) {
    for (int i = 0; i < steps; ++i) {
        examples::n_body_step(state[0], state[1], state[2], 1e-3F);
    }
}

void string(arrays& state, int steps) {
    for (int t = 0; t < steps; ++t) {
        input u = state[t % 2];
        floats& other = state[1 - t % 2];
        const auto middle = u["1:-1"];
        other["1:-1"] =
            middle + 0.99997 * (middle - other["1:-1"]) + 0.99 * (u["2:"] - 2 * middle + u[":-2"]);
        other(130) += state[3](t);
        state[2](t) = other(70);
    }
}

struct program_entry {
    program run;
    std::vector<int> results;
};

const std::map<std::string, program_entry> programs{
    {"black_scholes", {black_scholes, {3, 4}}},
    {"add_scalars", {add_scalars, {0}}},
    {"add_and_smooth", {add_and_smooth, {0}}},
    {"heat", {heat, {0}}},
    {"k_means", {k_means, {0}}},
    {"conjugate_gradient", {conjugate_gradient, {2}}},
    {"n_body", {n_body, {0, 1}}},
    {"string", {string, {0, 2}}},
};

job saturating_add(const file_names& files) {
    using bytes = kiln::array<std::uint8_t>;
    const auto state = std::make_shared<std::vector<bytes>>(3);
    (*state)[0] = kiln::load<std::uint8_t>(files[0]);
    (*state)[1] = kiln::load<std::uint8_t>(files[1]);
    return {[state] { (*state)[2] = kiln::add_sat((*state)[0], (*state)[1]); },
            [state] { return arrays{floats{kiln::astype<float>((*state)[2])}}; }};
}

} // namespace

job load_job(const std::string& name, const file_names& files, int steps) {
    if (std::optional<job> everyday = load_everyday_job(name, files)) {
        return *std::move(everyday);
    }
    if (name == "add_sat") {
        return saturating_add(files);
    }
    const auto state = std::make_shared<arrays>();
    for (const std::string& file : files) {
        state->push_back(kiln::load<float>(file));
    }
    const auto results_at = [state](const std::vector<int>& places) {
        return [state, places] {
            arrays found;
            for (const int place : places) {
                found.push_back(state->at(place));
            }
            return found;
        };
    };
    if (name == "lattice_boltzmann") {
        const auto run = [state, steps, fluid = lattice_boltzmann{}] {
            for (int i = 0; i < steps; ++i) {
                fluid.step((*state)[0], 1.2F);
            }
        };
        return {run, results_at({0})};
    }
    if (const auto found = programs.find(name); found != programs.end()) {
        return {[state, steps, run = found->second.run] { run(*state, steps); },
                results_at(found->second.results)};
    }
    state->resize(3);
    return {[state, run = statements.at(name)] { run((*state)[2], (*state)[0], (*state)[1]); },
            results_at({2})};
}

} // namespace peers
