#include <kiln/kiln.hpp>

#include "elementwise/libraries.hpp"

namespace perf {

namespace {

using kiln::_, kiln::slice;

auto heat_step(const kiln::array<float>& u) {
    const auto centre = u["1:-1, 1:-1"];
    return centre + diffusion * (u["2:, 1:-1"] + u[":-2, 1:-1"] + u["1:-1, 2:"] + u["1:-1, :-2"] -
                                 4 * centre);
}

template <class Matrix>
auto flat(Matrix& matrix) {
    return kiln::reshape(matrix, {-1});
}

auto in_threes(kiln::array<float>& matrix) {
    return kiln::reshape(flat(matrix)(slice(_, matrix.size() / 3 * 3)), {-1, 3});
}

class kiln_library final : public library {
public:
    explicit kiln_library(const inputs& data)
        : data_{data}, a_{kiln::asarray(data.a, {data.side, data.side})},
          b_{kiln::asarray(data.b, a_.shape())}, c_{kiln::empty_like(a_)},
          pixels_{kiln::asarray(data.pixels)}, bright_{kiln::empty_like(pixels_)} {}

    std::function<void()> starter(job which) override {
        return [this, which] { start(which); };
    }

    void wait() override { kiln::finish(); }

    void reset(job which) override {
        // An upload needs no program, so each row's count of compiles is its own.
        if (is_on_bytes(which)) {
            bright_ = kiln::asarray(data_.pixels);
        } else {
            c_ = kiln::asarray(data_.a, a_.shape());
        }
    }

    bool has_right_result(job which) override {
        const auto check = [&](const auto& values) {
            return is_right(which, data_, std::as_bytes(std::span{values}));
        };
        return is_on_bytes(which) ? check(kiln::to_vector(bright_)) : check(kiln::to_vector(c_));
    }

private:
    void start(job which) {
        switch (which) {
        case job::contiguous:
            c_ = a_ + scale * b_;
            break;
        case job::odd_offsets:
            flat(c_)["1:-2"] = flat(a_)["2:-1"] + scale * flat(b_)["3:"];
            break;
        case job::reversed:
            c_ = a_ + scale * b_["::-1, ::-1"];
            break;
        case job::row:
            c_ = a_ + scale * b_[0];
            break;
        case job::column:
            c_ = a_ + scale * b_(0, _, kiln::newaxis);
            break;
        case job::transposed:
            c_ = a_ + kiln::transpose(b_);
            break;
        case job::narrow_rows:
            in_threes(c_) = in_threes(a_) + b_["0, :3"];
            break;
        case job::saturate:
            bright_ = kiln::add_sat(pixels_, brightening);
            break;
        case job::transcendental:
            c_ = kiln::exp(-a_ * a_) * kiln::sin(b_) + kiln::log(a_);
            break;
        case job::stencil:
            c_["1:-1, 1:-1"] = heat_step(a_);
            break;
        case job::heat_in_place:
            c_["1:-1, 1:-1"] = heat_step(c_);
            break;
        case job::saturate_odd:
            bright_["1:-1"] = kiln::add_sat(pixels_["2:"], brightening);
            break;
        case job::permute: {
            const kiln::shape axes{data_.permuted_side, -1, data_.permuted_side,
                                   data_.permuted_side};
            kiln::reshape(c_, axes) = kiln::transpose(kiln::reshape(a_, axes), {3, 1, 0, 2});
            break;
        }
        }
    }

    const inputs& data_;
    kiln::array<float> a_;
    kiln::array<float> b_;
    kiln::array<float> c_;
    kiln::array<std::uint8_t> pixels_;
    kiln::array<std::uint8_t> bright_;
};

} // namespace

std::unique_ptr<library> with_kiln(const inputs& data) {
    return std::make_unique<kiln_library>(data);
}

} // namespace perf
