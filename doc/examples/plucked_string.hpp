// A string of 1024 nodes, driven at one point and heard at another, one step for each sample.
#pragma once

#include <kiln/kiln.hpp>

class plucked_string {
public:
    static constexpr int nodes = 1024;
    static constexpr int block = 1024; ///< Samples.
    static constexpr int finger = 130;
    static constexpr int pickup = 70;

    /// One step for each sample of `input`. After an even number, the arrays are back in place.
    void play_block() {
        const kiln::view<float> now = u_["..."];
        const kiln::view<float> before = u_before_["..."];
        for (int t = 0; t < block; t += 2) {
            step(now, before, t);
            step(before, now, t + 1);
        }
    }

    kiln::array<float> input = kiln::zeros<float>({block});
    kiln::array<float> output = kiln::zeros<float>({block});
    kiln::param<float> tension{0.99F}; ///< The square of the Courant number, so at most 1.
    kiln::param<float> sustain{0.99997F};

private:
    /// The next state overwrites the one before `u`.
    void step(const kiln::view<float>& u, const kiln::view<float>& other, int t) {
        const auto middle = u["1:-1"];
        other["1:-1"] = middle + sustain * (middle - other["1:-1"]) +
                        tension * (u["2:"] - 2 * middle + u[":-2"]);
        other(finger) += input(t);
        output(t) = other(pickup);
    }

    kiln::array<float> u_ = kiln::zeros<float>({nodes});
    kiln::array<float> u_before_ = kiln::zeros<float>({nodes});
};
