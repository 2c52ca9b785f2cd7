// Views, broadcasting and the halos that they need.
#include <algorithm>
#include <random>

#include "mpi/ranks.hpp"

namespace mpi = kiln::mpi;
using namespace kiln_test;
using kiln::_, kiln::newaxis, kiln::slice;

namespace {

/// A plain array and a sharded one with the same values.
struct twins {
    explicit twins(const kiln::shape& extents, std::uint32_t seed = 1)
        : plain{scrambled<int>(extents, seed)}, sharded{mpi::scatter(plain)} {}

    kiln::array<int> plain;
    mpi::array<int> sharded;
};

/// Draws the same statements on every rank.
class statement_maker {
public:
    explicit statement_maker(unsigned seed) : engine_{seed} {}

    int between(int low, int high) { return std::uniform_int_distribution{low, high}(engine_); }

    /// Shared out at random, so that ranks in any position may have no rows.
    twins array(int rows) {
        twins made{{rows, columns}, static_cast<std::uint32_t>(engine_())};
        std::vector<int> bounds{0, rows};
        for (int i = 1; i < ranks(); ++i) {
            bounds.push_back(between(0, rows));
        }
        std::ranges::sort(bounds);
        made.sharded = mpi::from_local(made.plain(slice(bounds[rank()], bounds[rank() + 1])));
        return made;
    }

    /// `count` of `extent` elements, with any step that fits.
    slice some(int count, int extent) {
        const int step = count > 1 ? between(1, (extent - 1) / (count - 1)) : 1;
        const int span = count > 0 ? (count - 1) * step + 1 : 0;
        const int low = between(0, extent - span);
        if (count == 0 || between(0, 3) > 0) {
            return {low, low + span, step};
        }
        return {low + span - 1, low - 1 - extent, -step};
    }

    static constexpr int columns = 4;

private:
    std::mt19937 engine_;
};

} // namespace

BOOST_AUTO_TEST_CASE(random_statements_match_one_device_and_share_one_program) {
    statement_maker draw{2024};
    for (int round = 0; round < 12; ++round) {
        const int rows = draw.between(1, 14);
        std::array arrays{draw.array(rows), draw.array(rows + draw.between(0, 9))};
        for (int statement = 0; statement < 15; ++statement) {
            const int count = draw.between(0, rows);
            const int width = draw.between(1, statement_maker::columns);
            const auto pick = [&](int height) {
                twins& from = arrays[draw.between(0, 1)];
                const slice down = draw.some(height, static_cast<int>(from.plain.shape()[0]));
                const slice across = draw.some(width, statement_maker::columns);
                return std::pair{from.plain(down, across), from.sharded(down, across)};
            };
            const auto target = pick(count);
            const auto first = pick(count);
            const auto second = pick(draw.between(0, 3) > 0 ? count : 1);
            // A roll of a slice of a roll, of an expression with a local operand in it.
            const int longer = draw.between(count, rows);
            const auto third = pick(longer);
            const kiln::array<int> local = scrambled<int>({longer, 1}, statement);
            const slice part = draw.some(count, longer);
            const int inner = draw.between(-30, 30);
            const int outer = draw.between(-30, 30);

            const kiln::compile_counter counter;
            target.second += first.second * 3 - second.second +
                             roll(roll(third.second ^ local, inner, 0)(part), outer, 0);
            BOOST_TEST((counter.shapes() == 1U));

            const kiln::array<int> once = roll(kiln::eval(third.first ^ local), inner, 0);
            const kiln::array<int> twice = roll(once(part), outer, 0);
            target.first += first.first * 3 - second.first + twice;
        }
        BOOST_TEST(matches(arrays[0].sharded, arrays[0].plain));
        BOOST_TEST(matches(arrays[1].sharded, arrays[1].plain));
    }
}

BOOST_AUTO_TEST_CASE(roll_takes_several_axes_and_a_flat_vector) {
    const twins u{{5, 3}};
    BOOST_TEST(matches(kiln::roll(u.sharded, {1, -1, 7}, {0, 1, -2}),
                       kiln::roll(u.plain, {1, -1, 7}, {0, 1, -2})));
    BOOST_TEST(matches(kiln::roll(u.sharded(_, 1), -2), kiln::roll(u.plain(_, 1), -2, 0)));
}

BOOST_AUTO_TEST_CASE(single_rows_and_elements_are_read_and_written_wherever_they_lie) {
    twins u{{7, 5}};
    const auto edit = [](auto& a) {
        a(0) = a(-1);
        a(-1) = 9;
        a(3, 2) = a(6, 0);
        a["2:6"] = a(1);
        a["5:"] = a[":1, ::-1"];
        a(_, 0) = a["::-1, 1"];
    };
    edit(u.plain);
    edit(u.sharded);
    BOOST_TEST(matches(u.sharded, u.plain));
    BOOST_TEST(matches(u.sharded(4), u.plain(4)));

    const kiln::forbid_compiles guard;
    for (int row = 0; row < 7; ++row) {
        BOOST_TEST(u.sharded(row, row % 5).item() == u.plain(row, row % 5).item());
    }
}

BOOST_AUTO_TEST_CASE(local_arrays_and_scalars_broadcast_without_messages) {
    twins u{{6, 3}};
    for (const kiln::shape& extents : {kiln::shape{3}, {6, 1}, {6, 3}, {1, 3}, kiln::shape{}}) {
        const kiln::array<int> local = scrambled<int>(extents, 5);
        const kiln::compile_counter counter;
        const mpi::traffic sent = traffic_of([&] { u.sharded = local * u.sharded % 7 + local; });
        u.plain = local * u.plain % 7 + local;
        BOOST_TEST(counter.shapes() == 1U);
        BOOST_TEST(sent.messages + sent.collectives == 0U);
        BOOST_TEST(matches(u.sharded, u.plain));
    }
    const kiln::array<int> padded = scrambled<int>({1, 1, 6, 3});
    u.sharded["..."] = padded;
    BOOST_TEST(matches(u.sharded, padded(0, 0)));
}

BOOST_AUTO_TEST_CASE(functions_tags_and_shared_operands_give_the_program_of_one_device) {
    twins u{{9, 2, 3}};
    const auto formula = [](const auto& a) {
        const auto shifted = kiln::tag<"east">(kiln::astype<float>(a["1:"]));
        const auto wave = kiln::floor(kiln::sqrt(kiln::absolute(shifted)) * kiln::tag<"gain">(3));
        const auto mixed = kiln::where(!(a[":-1"] < 50), wave * wave, kiln::clip(-wave, -20));
        return kiln::transpose(mixed + shifted, {0, 2, 1})(slice(_, _, -2), newaxis);
    };
    const kiln::compile_counter counter;
    BOOST_TEST(matches(formula(u.sharded), formula(u.plain)));
    BOOST_TEST(counter.shapes() == 1U);
}

BOOST_AUTO_TEST_CASE(several_destinations_read_before_any_is_written) {
    twins p{{8, 2}, 1};
    twins q{{8, 2}, 2};
    const auto exchange = [](auto& a, auto& b) {
        kiln::assign(std::tie(a, b), b["::-1"], a["::-1"]);
        kiln::assign(std::forward_as_tuple(a["1:"], b[":3"], a(0)), b[":-1"], a["5:"], a(-1));
    };
    exchange(p.plain, q.plain);
    exchange(p.sharded, q.sharded);
    BOOST_TEST(matches(p.sharded, p.plain));
    BOOST_TEST(matches(q.sharded, q.plain));
}

BOOST_AUTO_TEST_CASE(map_rows_runs_plain_code_on_shifted_rows) {
    twins u{{7, 4}};
    const kiln::function<int(int, int)> mix{"mix2", "return 2 * x0 - x1;"};
    BOOST_TEST(matches(mpi::map_rows(mix, u.sharded["1:"], u.sharded[":-1"]),
                       mix(u.plain["1:"], u.plain[":-1"])));
    const auto flat = [](const auto& rows) { return kiln::reshape(rows, {-1}); };
    BOOST_TEST(throws<kiln::shape_error>([&] { return mpi::map_rows(flat, u.sharded); },
                                         "must keep the first axis"));
}

BOOST_AUTO_TEST_CASE(arrays_are_values_and_expressions_are_lazy) {
    twins u{{5, 2}};
    mpi::array<int> copy = u.sharded;
    const mpi::view<const int> old = copy;
    const auto lazy = copy["1:"];
    copy = 4;
    BOOST_TEST(matches(u.sharded, u.plain));
    BOOST_TEST(matches(lazy, kiln::full<int>({4, 2}, 4)));
    copy = u.sharded["::2"];
    BOOST_TEST(matches(copy, u.plain["::2"]));
    BOOST_TEST(matches(old, kiln::full<int>({5, 2}, 4)));

    const mpi::array<int> moved = std::move(copy);
    mpi::array<int> nothing;
    nothing += 1;
    BOOST_TEST(matches(nothing, kiln::array<int>{}));
    BOOST_TEST(matches(moved(slice(0)), u.plain(slice(0))));
}

BOOST_AUTO_TEST_CASE(a_very_deep_expression_is_destroyed_without_recursion) {
    const mpi::array<int> u = mpi::zeros<int>({4});
    mpi::expr<int> total = u;
    for (int i = 0; i < 30000; ++i) {
        total += u;
    }
    BOOST_TEST(total.shape() == kiln::shape{4});
}

BOOST_AUTO_TEST_CASE(mistakes_throw_on_every_rank_and_lose_nothing) {
    twins square{{6, 6}};
    mpi::array<int>& u = square.sharded;
    const mpi::array<int> v = mpi::zeros<int>({6});
    using kiln::index_error, kiln::shape_error, kiln::value_error;
    BOOST_TEST(throws<shape_error>([&] { u += u["1:"]; }, "add: shapes (6, 6) and (5, 6)"));
    BOOST_TEST(throws<shape_error>([&] { u(0) += u; }, "destination's shape (6,)"));
    BOOST_TEST(throws<shape_error>([&] { u["2:"] = u; }, "a view of shape (4, 6)"));
    BOOST_TEST(throws<index_error>([&] { return u(6); }, "6 is out of range for axis 0"));
    BOOST_TEST(throws<value_error>([&] { u += std::int64_t{1} << 40; }, "int32"));
    BOOST_TEST(throws<value_error>([&] { return u.item(); }, "shape (6, 6) has 36"));
    BOOST_TEST(throws<value_error>([&] { u += v; }, "use kiln::mpi::gather(x)"));
    BOOST_TEST(throws<value_error>([&] { u(0) = v; }, "use kiln::mpi::gather(x)"));
    BOOST_TEST(throws<value_error>([&] { return kiln::transpose(u); }, "must stay first"));
    BOOST_TEST(throws<value_error>([&] { return (u + 1)(newaxis); }, "must stay first"));
    BOOST_TEST(throws<value_error>([&] { return kiln::roll(u, 1); }, "name the axis"));
    BOOST_TEST(throws<value_error>([&] { return kiln::dot(u, u); }, "all of the second"));
    BOOST_TEST(throws<value_error>([&] { return mpi::gather(u, ranks()); }, "the root is"));
    BOOST_TEST(throws<value_error>(
        [&] { kiln::assign(std::forward_as_tuple(u[":2"], u(1)), 0, 0); }, "overlap"));
    BOOST_TEST(throws<shape_error>([] { return mpi::zeros({-1, 2}); }, "(-1, 2)"));
    BOOST_TEST(throws<kiln::out_of_memory>([] { return mpi::empty({1 << 20, 1 << 30}); }, "bytes"));
    BOOST_TEST(throws<kiln::unexpected_compile>(
        [&] {
            const kiln::forbid_compiles guard;
            u["4:"] = ~(u[":2"] | u["1:3"]);
        },
        ""));
    BOOST_TEST(matches(u, square.plain));
}
