// Seeded sequences of statements, full of aliasing, give the same bits however they are run.
#include <array>
#include <cstdint>
#include <random>
#include <tuple>
#include <vector>

#include "support/checks.hpp"
#include "support/environment.hpp"

namespace {

using kiln::slice, kiln::_;
using matrix = kiln::array<float>;
using view = kiln::view<float>;

struct dice {
    std::mt19937 engine;

    int below(int limit) { return static_cast<int>(engine() % static_cast<unsigned>(limit)); }
    float fraction() { return static_cast<float>(below(199) - 99) / 173.0F; }
};

struct state {
    state(unsigned seed, int side_length) : side{side_length} {
        dice roll{std::mt19937{seed}};
        for (matrix& one : arrays) {
            std::vector<float> values(static_cast<std::size_t>(side * side));
            for (float& value : values) {
                value = roll.fraction();
            }
            one = kiln::asarray(values, {side, side});
        }
    }

    int side;
    std::array<matrix, 3> arrays;
};

/// Any block of this shape in `source`: strided, reversed or transposed.
view block_of(matrix& source, int height, int width, dice& roll) {
    const int side = static_cast<int>(source.shape()[0]);
    const auto range = [&](int count) {
        const int step = count * 2 <= side && roll.below(3) == 0 ? 2 : 1;
        const int first = roll.below(side - (count - 1) * step);
        return slice(first, first + (count - 1) * step + 1, step);
    };
    const view whole = roll.below(4) == 0 ? kiln::transpose(source) : source(_);
    const slice rows = range(height);
    const view block = whole(rows, range(width));
    return roll.below(4) == 0 ? block(_, slice(_, _, -1)) : block;
}

/// Every kind of statement on blocks that overlap freely. Each kind comes at least once, so that
/// all seeds share their programs.
void dependent_statements(state& on, unsigned seed, int count, bool swaps) {
    dice roll{std::mt19937{seed}};
    constexpr int kinds = 9;
    for (int i = 0; i < count; ++i) {
        const int height = 1 + roll.below(std::min(on.side, 6));
        const int width = 1 + roll.below(std::min(on.side, 260));
        const int target = roll.below(3);
        const auto any = [&] { return block_of(on.arrays[roll.below(3)], height, width, roll); };
        const view d = block_of(on.arrays[target], height, width, roll);
        const view x = any();
        const view y = any();
        const float s = roll.fraction();
        switch (i < kinds ? i : roll.below(kinds + (swaps ? 1 : 0))) {
        case 0:
            d["..."] = x * s + y;
            break;
        case 1:
            d -= x(0) * s;
            break;
        case 2: {
            const view e = block_of(on.arrays[(target + 1) % 3], height, width, roll);
            kiln::assign(std::tie(d, e), y * s, x * s - y);
            break;
        }
        case 3:
            d["..."] = x * s - kiln::max(y, roll.below(2), kiln::keepdims);
            break;
        case 4:
            d(0, 0) = kiln::astype<float>(kiln::argmin(kiln::floor(x * 4))) * s;
            break;
        case 5: // A sum of integers does not depend on its order.
            d["..."] =
                x + kiln::astype<float>(kiln::sum(y > s, roll.below(2), kiln::keepdims) % 3) * s;
            break;
        case 6:
            d["..."] = kiln::roll(x, 1 + roll.below(3), 1);
            break;
        case 7: {
            const matrix temporary = x * s + y;
            d -= temporary(0) * s;
            break;
        }
        case 8:
            d(roll.below(height), roll.below(width)) = x(0, 0);
            break;
        default:
            std::swap(on.arrays[target], on.arrays[(target + 1) % 3]);
        }
    }
}

/// A loop of a few statements on whole rows, or whole columns, which are picked anew on each trip.
void own_element_statements(state& on, unsigned seed, int trips) {
    dice roll{std::mt19937{seed}};
    const bool takes_columns = seed % 3 == 1;
    const int length = takes_columns ? on.side : 1 + roll.below(on.side);
    std::vector<std::array<int, 4>> period(static_cast<std::size_t>(1 + roll.below(4)));
    for (auto& statement : period) {
        statement = {roll.below(4), roll.below(3), roll.below(3), roll.below(3)};
    }
    for (int trip = 0; trip < trips; ++trip) {
        for (const auto& [kind, target, first, second] : period) {
            const auto line = [&](int which) {
                const int number = roll.below(3) == 0 ? roll.below(on.side) : roll.below(2);
                return takes_columns ? on.arrays[which](_, number)
                                     : on.arrays[which](number, slice(_, length));
            };
            const view d = line(target);
            const view x = line(first);
            const view y = line(second);
            const float s = roll.fraction();
            if (roll.below(8) == 0) {
                continue;
            }
            if (kind == 0) {
                d["..."] = x * s + y;
            } else if (kind == 1) {
                d -= x * s;
            } else if (kind == 2) {
                const matrix temporary = x * s + y;
                d -= temporary * s;
            } else {
                d["..."] = s;
            }
        }
    }
}

/// Stencils on nearly whole arrays, with their boundaries, and a few statements that need all that
/// came before. They are wide enough for slabs, or for a grid.
void wide_statements(state& on, unsigned seed, int count, bool swaps) {
    dice roll{std::mt19937{seed}};
    constexpr int kinds = 7;
    for (int i = 0; i < count; ++i) {
        const int height = on.side - 4 - (roll.below(6) == 0 ? roll.below(on.side / 3) : 0);
        const int width = roll.below(3) == 0 ? on.side : on.side - 4;
        const auto block = [&](int which) -> view {
            const int top = roll.below(8) == 0 ? on.side - height : roll.below(5);
            const int left = roll.below(on.side - width + 1);
            return on.arrays[which](slice(top, top + height), slice(left, left + width));
        };
        const int target = roll.below(3);
        const view d = block(target);
        const view x = block(roll.below(3));
        const view y = block(roll.below(3));
        const float s = roll.fraction();
        switch (i < kinds ? i : roll.below(5 * kinds)) {
        case 0:
            d -= x(roll.below(height)) * s;
            break;
        case 1:
            d(0, 0) = kiln::max(x(roll.below(height)));
            break;
        case 2:
        case kinds:
            d(-roll.below(2)) = x(roll.below(2));
            break;
        case 3:
        case kinds + 1:
            d(_, 0) = x(_, 1);
            break;
        case 4:
            d["..."] = x["::-1"];
            break;
        case 5:
            on.arrays[target] = on.arrays[(target + 1) % 3] * s + on.arrays[target];
            break;
        case kinds + 2:
            if (swaps) {
                std::swap(on.arrays[target], on.arrays[(target + 1) % 3]);
            }
            break;
        default:
            d["..."] = x * s + y;
        }
    }
}

void check_same(const state& actual, const state& expected) {
    for (std::size_t i = 0; i < actual.arrays.size(); ++i) {
        BOOST_TEST(kiln_test::holds(actual.arrays[i], kiln::to_vector(expected.arrays[i])));
    }
}

/// Runs `statements` one by one, as a batch and as a graph. Returns the batch's launches.
template <class Statements>
std::size_t compare(unsigned seed, int side, const Statements& statements) {
    BOOST_TEST_CONTEXT("seed " << seed << ", side " << side) {
        state plain{seed, side};
        state batched{seed, side};
        statements(plain, true);
        const kiln::compile_counter counter;
        kiln::batch([&] { statements(batched, true); });
        const std::size_t launches = counter.launches();
        check_same(batched, plain);

        const kiln::graph recorded = kiln::record([&] { statements(batched, false); });
        recorded.run();
        recorded.run(2);
        for (int replay = 0; replay < 3; ++replay) {
            statements(plain, false);
        }
        check_same(batched, plain);
        return launches;
    }
    return 0;
}

std::size_t compare_dependent(unsigned seed, int side, int count) {
    return compare(seed, side,
                   [&](state& on, bool swaps) { dependent_statements(on, seed, count, swaps); });
}

std::size_t compare_own_element(unsigned seed, int side, int trips) {
    return compare(seed, side,
                   [&](state& on, bool /*swaps*/) { own_element_statements(on, seed, trips); });
}

unsigned seeds(unsigned quick, unsigned slow) {
    return kiln_test::wants_huge_tests() ? slow : quick;
}

} // namespace

BOOST_AUTO_TEST_CASE(dependent_statements_share_one_launch) {
    for (unsigned seed = 0; seed < seeds(25, 300); ++seed) {
        // Few enough temporaries for one kernel's arguments.
        BOOST_TEST(compare_dependent(seed, 7 + static_cast<int>(seed * 5 % 40), 60) == 1U);
    }
}

BOOST_AUTO_TEST_CASE(own_element_statements_share_one_launch) {
    for (unsigned seed = 0; seed < seeds(6, 60); ++seed) {
        BOOST_TEST(compare_own_element(seed, 3 + static_cast<int>(seed * 37 % 90), 40) == 1U);
    }
}

BOOST_AUTO_TEST_CASE(wide_statements_share_few_launches) {
    const bool shares = kiln::current_context().device().is_gpu ||
                        kiln::source(kiln::ones<float>({1}) * 2).find("tiled") != std::string::npos;
    for (unsigned seed = 0; shares && seed < seeds(12, 100); ++seed) {
        const std::size_t launches =
            compare(seed, 330 + static_cast<int>(seed * 97 % 500),
                    [&](state& on, bool swaps) { wide_statements(on, seed, 100, swaps); });
        BOOST_TEST(launches < 100U);
    }
}

BOOST_AUTO_TEST_CASE(large_and_small_statements_mix) {
    for (unsigned seed = 0; seed < seeds(1, 12); ++seed) {
        const int side = 2100;
        const std::size_t launches = compare(seed, side, [&](state& on, bool swaps) {
            auto& [a, b, c] = on.arrays;
            for (unsigned round = 0; round < 3; ++round) {
                dependent_statements(on, seed + round, 12, swaps);
                a["1:, :"] -= a[":-1, :"] * 0.25F;
                b -= c * 0.5F;
                c -= a * 0.125F;
            }
        });
        BOOST_TEST(launches == 9U);
    }
}

BOOST_AUTO_TEST_CASE(a_few_statements_for_the_simulator) {
    compare_dependent(1, 9, 25);
    compare_own_element(2, 11, 6);
    compare_own_element(4, 37, 4);
}
