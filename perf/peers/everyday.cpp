// The programs of everyday.py, line by line.
#include <complex>
#include <cstdint>
#include <map>
#include <memory>

#include "jobs.hpp"

namespace peers {

namespace {

using kiln::_;
using kiln::newaxis;
using kiln::slice;
using doubles = kiln::array<double>;
using state = std::vector<doubles>;
using index = std::int64_t;

template <class... Results>
state results(Results&&... each) {
    state all;
    (all.emplace_back(std::forward<Results>(each)), ...);
    return all;
}

state scaled_product(const state& in) {
    return results(kiln::matmul(1.5 * in[0], in[1]) + 1.2 * in[2]);
}

state matrix_vector(const state& in) {
    const doubles& a = in[0];
    const doubles& x = in[1];
    return results(kiln::matmul(kiln::matmul(a, x), a) + kiln::matmul(1.5 * a, x));
}

state covariance(const state& in) {
    const index n = in[0].shape()[0];
    const index m = in[0].shape()[1];
    const doubles data = in[0] - kiln::mean(in[0], 0);
    auto cov = kiln::zeros<double>({m, m});
    for (index i = 0; i < m; ++i) {
        cov(i, slice(i, _)) = kiln::matmul(data(_, i), data(_, slice(i, _))) / (n - 1);
        cov(slice(i, _), i) = cov(i, slice(i, _));
    }
    return results(std::move(cov));
}

state mandelbrot(const state& in) {
    const kiln::array<std::complex<double>> c =
        (3 * in[0] - 3.7) + std::complex<double>{0, 1} * (2.5 * in[1](_, newaxis) - 2.5);
    auto z = kiln::zeros_like(c);
    auto count = kiln::zeros<double>(c.shape());
    for (int n = 0; n < 30; ++n) {
        const auto m = kiln::abs(z) < 2;
        count[m] = n;
        z[m] = z[m] * z[m] + c[m];
    }
    return results(std::move(count));
}

state cholesky(const state& in) {
    doubles a = in[0];
    for (index i = 0; i < a.shape()[0]; ++i) {
        for (index j = 0; j < i; ++j) {
            a(i, j) -= kiln::dot(a(i, slice(j)), a(j, slice(j)));
            a(i, j) /= a(j, j);
        }
        a(i, i) = kiln::sqrt(a(i, i) - kiln::dot(a(i, slice(i)), a(i, slice(i))));
    }
    return results(std::move(a));
}

state substitution(const state& in) {
    const doubles& lower = in[0];
    auto x = kiln::zeros_like(in[1]);
    for (index i = 0; i < x.size(); ++i) {
        x(i) = (in[1](i) - kiln::matmul(lower(i, slice(i)), x(slice(i)))) / lower(i, i);
    }
    return results(std::move(x));
}

state few_bodies(const state& in) {
    const doubles& mass = in[1];
    doubles position = in[0];
    auto velocity = kiln::zeros_like(position);
    for (int t = 0; t < 100; ++t) {
        const auto x = position[":, 0:1"];
        const auto y = position[":, 1:2"];
        const auto z = position[":, 2:3"];
        const auto dx = kiln::transpose(x) - x;
        const auto dy = kiln::transpose(y) - y;
        const auto dz = kiln::transpose(z) - z;
        auto pull = dx * dx + dy * dy + dz * dz + 0.01;
        const auto near = pull > 0;
        pull[near] = kiln::pow(pull[near], -1.5);
        velocity +=
            1e-3 * kiln::stack({kiln::matmul(dx * pull, mass), kiln::matmul(dy * pull, mass),
                                kiln::matmul(dz * pull, mass)},
                               1);
        position += 1e-3 * velocity;
    }
    return results(std::move(position));
}

state sparse_rows(const state& in) {
    const doubles& values = in[0];
    const doubles& x = in[1];
    const kiln::array<index> columns = kiln::astype<index>((values - 0.5) * x.size()) % x.size();
    const auto ends = kiln::cumsum(kiln::astype<index>(10 * in[2]));
    auto y = kiln::zeros<double>({ends.size() - 1});
    for (index i = 0; i < y.size(); ++i) {
        const slice row{ends(i), ends(i + 1)};
        y(i) = kiln::matmul(values(row), x[columns(row)]);
    }
    return results(std::move(y));
}

state pressure(const state& in) {
    doubles p = in[0];
    for (int t = 0; t < 50; ++t) {
        const auto around = p["1:-1, 2:"] + p["1:-1, :-2"] + p["2:, 1:-1"] + p[":-2, 1:-1"];
        p["1:-1, 1:-1"] = 0.25 * (around - 0.01 * in[1]["1:-1, 1:-1"]);
        p[":, -1"] = p[":, -2"];
        p["0, :"] = p["1, :"];
        p[":, 0"] = p[":, 1"];
        p["-1, :"] = 0;
    }
    return results(std::move(p));
}

state floyd_warshall(const state& in) {
    doubles path = kiln::square(in[0] - 0.5);
    for (index k = 0; k < path.shape()[0]; ++k) {
        path = kiln::minimum(path, path(_, k, newaxis) + path(k));
    }
    return results(std::move(path));
}

doubles softmax(const doubles& x) {
    const auto e = kiln::exp(x - kiln::max(x, 1, kiln::keepdims));
    return e / kiln::sum(e, 1, kiln::keepdims);
}

state network(const state& in) {
    doubles w1 = in[0];
    doubles w2 = in[1];
    doubles b1 = in[2];
    const doubles& x = in[3];
    const doubles wanted = softmax(in[4]);
    for (int t = 0; t < 20; ++t) {
        const auto hidden = kiln::clip(kiln::matmul(x, w1) + b1, 0, _);
        const auto error = (softmax(kiln::matmul(hidden, w2)) - wanted) / x.shape()[0];
        const auto back = kiln::where(hidden > 0, kiln::matmul(error, kiln::transpose(w2)), 0);
        w1 = w1 - 0.1 * kiln::matmul(kiln::transpose(x), back);
        w2 = w2 - 0.1 * kiln::matmul(kiln::transpose(hidden), error);
        b1 = b1 - 0.1 * kiln::sum(back, 0);
    }
    return results(std::move(w1), std::move(w2), std::move(b1));
}

state image(const state& in) {
    const doubles& rgb = in[0];
    const auto grey = 0.299 * rgb["..., 0"] + 0.587 * rgb["..., 1"] + 0.114 * rgb["..., 2"];
    const auto rows = (grey[":-2"] + 2 * grey["1:-1"] + grey["2:"]) / 4;
    const auto soft = (rows[":, :-2"] + 2 * rows[":, 1:-1"] + rows[":, 2:"]) / 4;
    const auto across = soft["1:-1, 2:"] - soft["1:-1, :-2"];
    const auto down = soft["2:, 1:-1"] - soft[":-2, 1:-1"];
    const auto edges = kiln::sqrt(across * across + down * down);
    return results(kiln::where(edges > kiln::mean(edges), edges / kiln::max(edges), 0));
}

state groups(const state& in) {
    const doubles& values = in[1];
    const auto labels = kiln::astype<index>((in[0] - 0.5) * (in[2].size() - 1));
    const auto sums_of = [&](const auto& addends) {
        auto sums = kiln::zeros_like(in[2]);
        kiln::add_at(sums, labels, addends);
        return sums;
    };
    const auto counts = sums_of(kiln::ones_like(values)) + 1e-9;
    const auto means = sums_of(values) / counts;
    const auto gaps = values - means[labels];
    const auto spreads = kiln::sqrt(sums_of(gaps * gaps) / counts);
    return results(means, gaps / spreads[labels]);
}

state maxwell(const state& in) {
    doubles ex = in[0];
    doubles ey = in[1];
    doubles hz = in[2];
    for (int t = 0; t < 40; ++t) {
        ey["1:"] = ey["1:"] - 0.5 * (hz["1:"] - hz[":-1"]);
        ex[":, 1:"] = ex[":, 1:"] - 0.5 * (hz[":, 1:"] - hz[":, :-1"]);
        const auto curl = ex[":-1, 1:"] - ex[":-1, :-1"] + ey["1:, :-1"] - ey[":-1, :-1"];
        hz[":-1, :-1"] = hz[":-1, :-1"] - 0.7 * curl;
    }
    return results(std::move(ex), std::move(ey), std::move(hz));
}

state gram_schmidt(const state& in) {
    doubles q = in[0];
    for (index k = 0; k < q.shape()[1]; ++k) {
        const slice later{k + 1, _};
        q(_, k) /= kiln::sqrt(kiln::dot(q(_, k), q(_, k)));
        q(_, later) -= q(_, k, newaxis) * kiln::matmul(q(_, k), q(_, later));
    }
    return results(std::move(q));
}

state binomial_tree(const state& in) {
    doubles price = in[0];
    auto value = kiln::maximum(1 - price, 0);
    for (index n = price.size() - 1; n > 0; --n) {
        price(slice(n)) *= 1.0001;
        value(slice(n)) =
            kiln::maximum(0.4999 * (value(slice(n)) + value(slice(1, n + 1))), 1 - price(slice(n)));
    }
    return results(value);
}

state life(const state& in) {
    doubles cells = kiln::floor(in[0]);
    for (int t = 0; t < 20; ++t) {
        const auto rows = cells + kiln::roll(cells, 1, 0) + kiln::roll(cells, -1, 0);
        const auto around = rows + kiln::roll(rows, 1, 1) + kiln::roll(rows, -1, 1) - cells;
        cells = kiln::where(around == 2, cells, 0) + (around == 3);
    }
    return results(std::move(cells));
}

const std::map<std::string, state (*)(const state&)> programs{
    {"scaled_product", scaled_product},
    {"matrix_vector", matrix_vector},
    {"covariance", covariance},
    {"mandelbrot", mandelbrot},
    {"cholesky", cholesky},
    {"substitution", substitution},
    {"few_bodies", few_bodies},
    {"sparse_rows", sparse_rows},
    {"pressure", pressure},
    {"floyd_warshall", floyd_warshall},
    {"network", network},
    {"image", image},
    {"groups", groups},
    {"maxwell", maxwell},
    {"gram_schmidt", gram_schmidt},
    {"binomial_tree", binomial_tree},
    {"life", life},
};

} // namespace

std::optional<job> load_everyday_job(const std::string& name,
                                     const std::vector<std::string>& files) {
    const auto found = programs.find(name);
    if (found == programs.end()) {
        return std::nullopt;
    }
    const auto inputs = std::make_shared<state>();
    const auto outputs = std::make_shared<state>();
    for (const std::string& file : files) {
        inputs->push_back(kiln::load<double>(file));
    }
    return job{
        [inputs, outputs, run = found->second] { *outputs = run(*inputs); },
        [outputs] { return std::vector<kiln::array<float>>(outputs->begin(), outputs->end()); }};
}

} // namespace peers
