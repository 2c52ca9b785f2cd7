#include <Eigen/Core>

#include "elementwise/libraries.hpp"

namespace perf {

namespace {

template <int Columns>
using rows_of = Eigen::Array<float, Eigen::Dynamic, Columns, Eigen::RowMajor>;
using matrix = rows_of<Eigen::Dynamic>;

/// Eigen runs elementwise expressions on one thread. Its arrays have two axes and no saturation.
class eigen_library final : public library {
public:
    explicit eigen_library(const inputs& data) : data_{data}, c_(data.count) {}

    std::function<void()> starter(job which) override {
        if (is_on_bytes(which) || which == job::permute) {
            return {};
        }
        return [this, which] { compute(which); };
    }

    void wait() override {}
    void reset(job /*which*/) override { c_ = data_.a; }

    bool has_right_result(job which) override {
        return is_right(which, data_, std::as_bytes(std::span{c_}));
    }

private:
    void compute(job which) {
        const auto side = static_cast<Eigen::Index>(data_.side);
        const Eigen::Index count = side * side;
        const Eigen::Map<const Eigen::ArrayXf> a{data_.a.data(), count};
        const Eigen::Map<const Eigen::ArrayXf> b{data_.b.data(), count};
        Eigen::Map<Eigen::ArrayXf> c{c_.data(), count};
        const Eigen::Map<const matrix> square_a{a.data(), side, side};
        const Eigen::Map<const matrix> square_b{b.data(), side, side};
        Eigen::Map<matrix> square_c{c.data(), side, side};
        switch (which) {
        case job::contiguous:
            c = a + scale * b;
            break;
        case job::odd_offsets:
            c.segment(1, count - 3) = a.segment(2, count - 3) + scale * b.tail(count - 3);
            break;
        case job::reversed:
            c = a + scale * b.reverse();
            break;
        case job::row:
            square_c = square_a.rowwise() + scale * square_b.row(0);
            break;
        case job::column:
            square_c = square_a.colwise() + scale * b.head(side);
            break;
        case job::transposed:
            square_c = square_a + square_b.transpose();
            break;
        case job::narrow_rows:
            rows_of<3>::Map(c.data(), count / 3, 3) =
                rows_of<3>::Map(a.data(), count / 3, 3).rowwise() + b.head<3>().transpose();
            break;
        case job::transcendental:
            c = (-a * a).exp() * b.sin() + a.log();
            break;
        case job::stencil:
            stencil(square_a.data());
            break;
        case job::heat_in_place:
            spare_ = c_;
            stencil(spare_.data());
            break;
        default:
            break;
        }
    }

    void stencil(const float* source) {
        const auto side = static_cast<Eigen::Index>(data_.side);
        const Eigen::Map<const matrix> u{source, side, side};
        const auto at = [&](int top, int left) { return u.block(top, left, side - 2, side - 2); };
        matrix::Map(c_.data(), side, side).block(1, 1, side - 2, side - 2) =
            at(1, 1) + diffusion * (at(2, 1) + at(0, 1) + at(1, 2) + at(1, 0) - 4 * at(1, 1));
    }

    const inputs& data_;
    std::vector<float> c_;
    std::vector<float> spare_;
};

} // namespace

std::unique_ptr<library> with_eigen(const inputs& data) {
    return std::make_unique<eigen_library>(data);
}

} // namespace perf
