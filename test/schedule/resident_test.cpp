// Resident runs: independent strands, destinations of different shapes, and their tables.
#include <array>
#include <cstdint>
#include <vector>

#include "support/checks.hpp"

namespace {

using ints = kiln::array<int>;
using kiln_test::holds;

ints numbers(std::int64_t count, int seed) {
    std::vector<int> values(static_cast<std::size_t>(count));
    for (std::size_t i = 0; i < values.size(); ++i) {
        values[i] = static_cast<int>((i + 3) * (7 + seed) % 23) - 9;
    }
    return kiln::asarray(values);
}

/// Arrays of different lengths. All read the first; the last two also meet each other.
struct independent_work {
    explicit independent_work(std::int64_t length) {
        for (std::size_t i = 0; i < rows.size(); ++i) {
            rows[i] = numbers(length + 3 * static_cast<int>(i), static_cast<int>(i));
        }
    }

    void step() {
        for (std::size_t i = 1; i < rows.size(); ++i) {
            rows[i]["1:"] = rows[i][":-1"] - kiln::max(rows[i]) + rows[0](i) * gain;
        }
        rows[4](0) = rows[5](1);
    }

    void check_against(const independent_work& plain) const {
        for (std::size_t i = 0; i < rows.size(); ++i) {
            BOOST_TEST(holds(rows[i], kiln::to_vector(plain.rows[i])), "array " << i);
        }
    }

    std::array<ints, 6> rows;
    kiln::param<int> gain{2};
};

void check_strands(std::int64_t length) {
    independent_work plain{length};
    independent_work batched{length};
    independent_work replayed{length};
    const kiln::graph recorded = kiln::record([&] { replayed.step(); });
    for (const int trips : {1, 3, 2}) {
        plain.gain = batched.gain = replayed.gain = trips;
        for (int trip = 0; trip < trips; ++trip) {
            plain.step();
        }
        const kiln::compile_counter counter;
        kiln::batch([&] {
            for (int trip = 0; trip < trips; ++trip) {
                batched.step();
            }
        });
        recorded.run(trips);
        BOOST_TEST(counter.launches() == 2U);
        batched.check_against(plain);
        replayed.check_against(plain);
    }
}

} // namespace

BOOST_AUTO_TEST_CASE(independent_strands_share_one_launch_at_any_size) {
    check_strands(9);
    const kiln::forbid_compiles guard;
    check_strands(270);
}

BOOST_AUTO_TEST_CASE(destinations_that_broadcast_together_stay_resident) {
    const auto advance = [](ints& p, ints& column, ints& total) {
        for (int trip = 0; trip < 5; ++trip) {
            kiln::assign(std::tie(total, p, column), total + kiln::max(p), p - total + column,
                         column + total);
        }
    };
    for (const std::int64_t width : {1, 37}) {
        std::array<ints, 3> plain{kiln::reshape(numbers(5 * width, 0), {5, width}),
                                  kiln::reshape(numbers(5, 1), {5, 1}), kiln::full<int>({}, 3)};
        std::array<ints, 3> batched = plain;
        advance(plain[0], plain[1], plain[2]);
        const kiln::compile_counter counter;
        kiln::batch([&] { advance(batched[0], batched[1], batched[2]); });
        BOOST_TEST(counter.launches() == 1U);
        for (std::size_t i = 0; i < plain.size(); ++i) {
            BOOST_TEST(holds(batched[i], kiln::to_vector(plain[i])));
        }
    }
}

BOOST_AUTO_TEST_CASE(runs_that_differ_in_a_scalar_or_an_array_do_not_share_a_result) {
    std::array<ints, 2> rows{numbers(8, 0), numbers(8, 1)};
    std::array<ints, 2> plain = rows;
    const auto loop = [](std::array<ints, 2>& own) {
        for (int trip = 0; trip < 24; ++trip) {
            ints& row = own[trip % 2];
            row["1:"] = row[":-1"] + trip % 11;
            row["..."] = kiln::sort(row); // Ends the run.
        }
    };
    loop(plain);
    kiln::batch([&] { loop(rows); });
    BOOST_TEST(holds(rows[0], kiln::to_vector(plain[0])));
    BOOST_TEST(holds(rows[1], kiln::to_vector(plain[1])));
}

BOOST_AUTO_TEST_CASE(add_at_in_a_batch_compiles_once) {
    ints counts = kiln::zeros<int>({3});
    const ints labels{2, 0, 2};
    const auto count = [&] { kiln::batch([&] { kiln::add_at(counts, labels, 1); }); };
    count();
    const kiln::forbid_compiles guard;
    count();
    BOOST_TEST(holds(counts, {2, 0, 4}));
}

BOOST_AUTO_TEST_CASE(more_than_three_axes_that_do_not_merge_compile_nothing) {
    const auto check = [](const kiln::shape& extents) {
        const auto turn = [](ints& x) {
            x["..."] = kiln::transpose(x) - kiln::max(kiln::transpose(x) * x, 0);
            x["..."] = kiln::transpose(x) - kiln::max(kiln::transpose(x) * x, -1);
        };
        ints plain = kiln::reshape(numbers(kiln::detail::element_count(extents), 2), extents);
        ints batched = plain;
        turn(plain);
        kiln::batch([&] { turn(batched); });
        BOOST_TEST(holds(batched, kiln::to_vector(plain)));
    };
    check({3, 3});
    const kiln::forbid_compiles guard;
    check({3, 3, 3, 3});
    check({2, 2, 2, 2, 2});
}

BOOST_AUTO_TEST_CASE(a_transposed_view_of_many_axes_may_overlap_itself) {
    // In the order of memory, the two outer axes are short. In the view's own order they are long.
    const auto mirror = [](ints& all) {
        const kiln::view<int> turned = kiln::transpose(all[":, :2, :2, :7, :7"]);
        turned["..."] += turned["::-1"];
    };
    ints plain = kiln::reshape(numbers(2 * 3 * 3 * 8 * 8, 1), {2, 3, 3, 8, 8});
    ints batched = plain;
    mirror(plain);
    kiln::batch([&] { mirror(batched); });
    BOOST_TEST(holds(batched, kiln::to_vector(plain)));
}

BOOST_AUTO_TEST_CASE(columns_of_a_matrix_larger_than_the_first_cache_are_summed_in_blocks) {
    const auto check = [](std::int64_t rows, std::int64_t columns) {
        const ints a = kiln::reshape(numbers(rows * columns, 1), {rows, columns});
        const ints x = numbers(3 * rows, 2);
        const ints y = numbers(2 * columns, 3);
        const auto column_sums = [&] {
            return kiln::sum(a * x["::3, None"] + y["::2"] * kiln::arange<int>(rows)[":, None"], 0);
        };
        kiln::array<std::int64_t> batched;
        kiln::batch([&] { batched = column_sums(); });
        BOOST_TEST(holds(batched, kiln::to_vector(column_sums())), rows << " by " << columns);
    };
    check(5, 20);
    check(9, 1100);
    check(16, 700);
    check(301, 37);
}

BOOST_AUTO_TEST_CASE(an_array_may_be_rewritten_from_its_own_row_and_column) {
    const auto shortest_paths = [](ints& path) {
        for (std::int64_t k = 0; k < path.shape()[0]; ++k) {
            path = kiln::minimum(path, path(kiln::_, k, kiln::newaxis) + path(k));
        }
    };
    const auto check = [&](std::int64_t side) {
        ints plain = kiln::reshape(numbers(side * side, 4), {side, side}) + 10;
        ints batched = plain;
        const kiln::view<int> last_row = batched(-1);
        shortest_paths(plain);
        kiln::batch([&] { shortest_paths(batched); });
        BOOST_TEST(holds(batched, kiln::to_vector(plain)));
        BOOST_TEST(holds(last_row, kiln::to_vector(plain(-1))));
    };
    check(5);
    const kiln::forbid_compiles guard;
    check(2);
    check(33);
}

BOOST_AUTO_TEST_CASE(an_array_that_moves_takes_the_program_of_one_that_stays) {
    const auto check = [](int trips, std::int64_t length) {
        const auto work = [&](ints& x, ints& y) {
            for (int t = 0; t < trips; ++t) {
                x(kiln::slice(length)) = y(kiln::slice(length)) + x(t);
                y += 1;
            }
        };
        ints x = numbers(40, 1);
        ints y = numbers(40, 2);
        std::vector<int> expected = kiln::to_vector(x);
        const std::vector<int> addends = kiln::to_vector(y);
        for (int t = 0; t < trips; ++t) {
            std::transform(addends.begin(), addends.begin() + length, expected.begin(),
                           [shift = expected[t] + t](int one) { return one + shift; });
        }
        kiln::batch([&] { work(x, y); });
        BOOST_TEST(holds(x, expected), trips << " trips over " << length);
    };
    check(4, 39);
    const kiln::forbid_compiles guard;
    check(4, 40);
    check(1, 40);
    check(1, 39);
}

BOOST_AUTO_TEST_CASE(runs_with_the_same_kinds_of_step_share_a_program) {
    ints a{1, 5, 3};
    ints b{0, 0, 0};
    kiln::batch([&] { a["1:"] = a[":-1"] * 2; });
    const kiln::forbid_compiles guard;
    // The program already has the step that moves values out of scratch memory, which is a copy.
    kiln::batch([&] {
        b["..."] = a;
        a["1:"] = a[":-1"] * 2;
    });
    BOOST_TEST(holds(a, {1, 2, 4}));
    BOOST_TEST(holds(b, {1, 2, 10}));
}

BOOST_AUTO_TEST_CASE(a_loop_may_have_more_extents_than_a_batch_remembers) {
    for (const int length : {5000, 3000}) {
        auto counts = kiln::zeros<int>({length});
        kiln::batch([&] {
            for (int n = length; n > 0; --n) {
                counts(kiln::slice(n)) += counts(kiln::slice(1, 2)) * 0 + 1;
            }
        });
        BOOST_TEST(holds(counts, kiln::to_vector(length - kiln::arange<int>(length))));
    }
}

// Where a grid shares the steps, each launch must find its queue's counters as the last left them.
BOOST_AUTO_TEST_CASE(wide_runs_of_several_sizes_take_turns_on_two_streams) {
    const auto shift = [](ints& row) {
        for (int trip = 0; trip < 3; ++trip) {
            row["1:"] = row[":-1"] + 1;
            row[":-1"] ^= row["1:"];
        }
    };
    std::array<ints, 3> rows{numbers(20000, 0), numbers(300000, 1), numbers(70001, 2)};
    std::array<ints, 3> plain = rows;
    const std::array<kiln::stream, 2> streams;
    for (std::size_t turn = 0; turn < 24; ++turn) {
        shift(plain[turn % 3]);
        const kiln::scope on{streams[turn % 2]};
        kiln::batch([&] { shift(rows[turn % 3]); });
    }
    ints picked = kiln::empty<int>({1});
    kiln::batch([&] {
        shift(rows[1]);
        picked["..."] = rows[0][ints{20000}];
    });
    BOOST_CHECK_THROW(kiln::to_vector(picked), kiln::index_error);
    shift(plain[1]);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        BOOST_TEST(holds(rows[i], kiln::to_vector(plain[i])));
    }
}
