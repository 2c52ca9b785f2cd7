// Boost.Compute's own algorithms, with kiln's arguments and under kiln's counters.
#include <algorithm>
#include <cmath>
#include <list>
#include <numeric>
#include <vector>

#include <boost/compute/algorithm/accumulate.hpp>
#include <boost/compute/algorithm/count_if.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/closure.hpp>
#include <boost/compute/functional/bind.hpp>
#include <boost/compute/lambda.hpp>

#include <kiln/boost_test.hpp>
#include <kiln/compute.hpp>
#include <kiln/count_builds.hpp>

#include "support/checks.hpp"

namespace bc = boost::compute;
using bc::lambda::_1;
using bc::lambda::_2;
using kiln::_;
using kiln::argument;
using kiln::argument_range;
using kiln::slice;
using kiln_test::holds;
using kiln_test::throws;

namespace {

constexpr int turns = 1000;

/// The numbers from 0 on, with the same ones on the host.
struct numbers {
    /// A view, and the places of its elements. Each turn has another offset and stride, also a
    /// negative one.
    [[nodiscard]] auto line(int turn, int count = 40) {
        const int stride = (turn % 2 == 0 ? 1 : -1) * (1 + turn / 2 % 50);
        const int start = 2000 + turn;
        std::vector<int> places(count);
        std::ranges::generate(places, [&, i = 0]() mutable { return start + i++ * stride; });
        return std::pair{device(slice(start, start + count * stride, stride)), places};
    }

    /// `work` runs for every turn, and builds no more than it does for the first.
    template <class Work>
    void builds_once(const Work& work) {
        const kiln::compile_counter counter;
        work(0);
        BOOST_TEST(counter.shapes() > 0U);
        KILN_CHECK(kiln::check_compiles(counter, 0, [&] {
            const kiln::forbid_compiles guard;
            for (int turn = 1; turn < turns; ++turn) {
                work(turn);
            }
        }));
        BOOST_TEST(holds(device, host));
    }

    std::vector<int> host = [] {
        std::vector<int> ramp(6000);
        std::iota(ramp.begin(), ramp.end(), 0);
        return ramp;
    }();
    kiln::array<int> device = kiln::asarray(host);
    bc::command_queue queue = kiln::queue_of(device);
};

// A lambda promotes as it would with the plain value.
static_assert(std::is_same_v<bc::result_of<decltype(_1 * argument(0.5F))(int)>::type, float>);

} // namespace

BOOST_FIXTURE_TEST_SUITE(arguments, numbers)

BOOST_AUTO_TEST_CASE(transform_takes_bind_lambdas_and_closures) {
    builds_once([&](int turn) {
        const auto [view, places] = line(turn);
        const auto [first, last] = argument_range(view);
        bc::transform(first, last, first,
                      bc::bind(bc::plus<int>{}, bc::placeholders::_1, argument(turn)), queue);
        // The tag is also a variable of Boost.Compute's kernel, and has two values.
        bc::transform(first, last, first,
                      (_1 + argument<"count">(turn % 7)) % argument<"count">(turn + 9), queue);
        const auto shift = argument(3 * turn);
        const auto is_on = argument(turn % 3 == 0);
        BOOST_COMPUTE_CLOSURE(int, shifted, (int x), (shift, is_on),
                              { return is_on ? x + shift : x; });
        bc::transform(first, last, first, shifted, queue);
        for (const int i : places) {
            host[i] = (host[i] + turn + turn % 7) % (turn + 9) + (turn % 3 == 0 ? 3 * turn : 0);
        }
    });
}

BOOST_AUTO_TEST_CASE(reduce_accumulate_and_count_if_take_them) {
    builds_once([&](int turn) {
        const auto [view, places] = line(turn);
        const auto [first, last] = argument_range(view);
        const int sum = std::accumulate(places.begin(), places.end(), 0);
        int total = 0;
        bc::reduce(first, last, &total, queue);
        BOOST_REQUIRE_EQUAL(total, sum);
        bc::reduce(first, last, &total, _1 + _2 + argument(turn), queue);
        BOOST_REQUIRE_EQUAL(total, sum + 39 * turn);
        total = bc::accumulate(first, last, argument(turn), _1 + _2 * argument(turn % 5), queue);
        BOOST_REQUIRE_EQUAL(total, turn + sum * (turn % 5));
        const int bound = places[turn % 40];
        BOOST_REQUIRE_EQUAL(bc::count_if(first, last, _1 < argument(bound), queue),
                            std::ranges::count_if(places, [&](int x) { return x < bound; }));
    });
}

BOOST_AUTO_TEST_CASE(copy_and_fill_take_them) {
    builds_once([&](int turn) {
        const auto [view, places] = line(turn);
        const auto [first, last] = argument_range(view);
        bc::copy(first, last, argument_range(device(slice(turn % 9, 40 + turn % 9))).first, queue);
        std::vector<int> read(40);
        std::list<long> widened(40);
        bc::copy(first, last, read.begin(), queue);
        bc::copy(first, last, widened.begin(), queue);
        for (int i = 0; i < 40; ++i) {
            host[turn % 9 + i] = host[places[i]];
            BOOST_REQUIRE_EQUAL(read[i], host[places[i]]);
            host[places[i]] = i < 10 ? turn : i < 20 ? -turn : places[i - 20];
        }
        BOOST_REQUIRE(std::ranges::equal(read, widened));
        bc::fill(first, first + 10, turn, queue);
        bc::fill(first + 10, first + 20, argument(-turn), queue);
        bc::copy(places.begin(), places.begin() + 20, first + 20, queue);
        BOOST_REQUIRE_EQUAL(first.read(queue), turn);
    });
}

BOOST_AUTO_TEST_CASE(sort_takes_them) {
    builds_once([&](int turn) {
        const auto [view, places] = line(turn);
        const auto [first, last] = argument_range(view);
        const int key = turn * 37;
        bc::sort(first, first + 20, (_1 ^ argument(key)) < (_2 ^ argument(key)), queue);
        bc::sort(first + 20, last, queue);
        std::vector<int> sorted(40);
        std::ranges::transform(places, sorted.begin(), [&](int i) { return host[i]; });
        std::sort(sorted.begin(), sorted.begin() + 20,
                  [&](int x, int y) { return (x ^ key) < (y ^ key); });
        std::sort(sorted.begin() + 20, sorted.end());
        for (int i = 0; i < 40; ++i) {
            host[places[i]] = sorted[i];
        }
    });
}

BOOST_AUTO_TEST_CASE(long_ranges_take_other_kernels) {
    constexpr int size = 150000;
    std::vector<int> values(2 * size);
    std::ranges::generate(values, [i = 0]() mutable { return i++ % 1009; });
    const kiln::array<int> pairs = kiln::asarray(values, {size, 2});
    const auto [first, last] = argument_range(pairs["::-1, 1"]);
    std::vector<int> expected(size);
    std::ranges::generate(expected, [&, i = 0]() mutable { return values[2 * i++ + 1]; });
    BOOST_TEST(bc::accumulate(first, last, 0, queue) ==
               std::accumulate(expected.begin(), expected.end(), 0));
    BOOST_TEST(bc::count_if(first, last, _1 < argument(0), queue) == 0U);
    bc::sort(first, last, queue);
    std::ranges::sort(expected, std::greater{});
    for (int i = 0; i < size; ++i) {
        values[2 * i + 1] = expected[i];
    }
    BOOST_TEST(holds(pairs, values));
}

BOOST_AUTO_TEST_CASE(a_range_is_any_evenly_spaced_elements) {
    const auto sum = [&](const auto& range) {
        return bc::accumulate(range.first, range.second, 0, queue);
    };
    const auto m = kiln::reshape(device[":12"], {3, 4});
    BOOST_TEST(sum(argument_range(m(_, 1))) == 15);
    BOOST_TEST(sum(argument_range(m[":, ::2"])) == 30);
    BOOST_TEST(sum(argument_range(kiln::broadcast_to(m["1, 3:"], {5}))) == 35);
    const kiln::array<int> none;
    const auto [first, last] = argument_range(none);
    bc::sort(first, last, queue);
    BOOST_TEST((bc::copy(first, last, host.begin(), queue) == host.begin()));
    BOOST_TEST(throws<kiln::value_error>([&] { return argument_range(m[":, :3"]); },
                                         "(3, 3) are not evenly spaced"));

    const auto [begin, end] = kiln::iterators_of(device[":12"]);
    BOOST_TEST(sum(argument_range(begin + 9, end)) == 30);
    BOOST_TEST(sum(argument_range(bc::make_strided_iterator(begin + 1, 5),
                                  bc::make_strided_iterator_end(begin + 1, end, 5))) == 18);
    queue.finish();
    BOOST_TEST(static_cast<int>(*argument_range(m(_, 2)).first) == 2);
}

BOOST_AUTO_TEST_CASE(an_argument_keeps_its_digits_and_its_name) {
    kiln::array<float> x{1};
    const auto [first, last] = argument_range(x);
    const float next = std::nextafter(1.0F, 2.0F);
    const kiln::compile_counter counter;
    bc::transform(first, last, first, _1 * argument<"gain">(next), queue);
    BOOST_TEST(holds(x, {next}));
    BOOST_TEST(counter.sources().at(0).find("const float arg_gain") != std::string::npos);
    BOOST_TEST(throws<kiln::value_error>(
        [] { const bc::function<float(float)> text = _1 * argument(2.0F); }, "use a closure"));
}

BOOST_AUTO_TEST_CASE(the_counters_see_plain_scalars_build) {
    const auto [first, last] = kiln::iterators_of(device);
    const auto add = [&, first = first, last = last](int step) {
        bc::transform(first, last, first, _1 + step, queue);
    };
    const kiln::compile_counter counter;
    const kiln::check_result pinned = kiln::check_shapes(1, [&] {
        add(111);
        add(222);
        add(111);
    });
    BOOST_TEST(!pinned.passed);
    BOOST_TEST(pinned.message.find("shape 2: Boost.Compute's copy") != std::string::npos);
    BOOST_TEST(pinned.message.find("222") != std::string::npos, pinned.message);
    BOOST_TEST(counter.compiles() == 2U);
    BOOST_TEST(counter.source_builds() == 2U);

    KILN_CHECK(kiln::check_shapes(1, [&] { add(222); }));
    device -= 666; // kiln's own build is counted once.
    BOOST_TEST(counter.compiles() == 3U);
    BOOST_TEST(counter.shapes() == 3U);
    const kiln::forbid_compiles guard;
    BOOST_TEST(throws<kiln::unexpected_compile>([&] { add(333); }, "Boost.Compute's copy"));
    BOOST_TEST(holds(device, host));
}

BOOST_AUTO_TEST_SUITE_END()
