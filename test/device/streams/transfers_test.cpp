// Uploads and downloads that do not wait; pinned, staged and mapped memory.
#include <algorithm>
#include <array>
#include <ctime>
#include <functional>
#include <numeric>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "array/current.hpp"
#include "support/checks.hpp"
#include "support/staging_context.hpp"

using namespace kiln_test;
using ints = kiln::array<int>;

namespace {

std::vector<int> counting_from(int first, std::size_t count) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

template <class Target, class Host>
constexpr bool can_upload =
    requires { kiln::upload(std::declval<Target>(), std::declval<Host>()); };
template <class Host>
constexpr bool can_download = requires(ints x) { kiln::download(std::declval<Host>(), x); };

static_assert(can_upload<ints&, const std::vector<int>&> &&
              can_upload<kiln::view<int>, std::span<int, 3>>);
static_assert(!can_upload<ints&, std::vector<int>> && !can_upload<ints&, std::vector<float>&> &&
              !can_upload<const ints&, std::span<int>>);
static_assert(can_download<std::array<int, 3>&> && !can_download<std::span<const int>> &&
              !can_download<std::vector<int>>);

} // namespace

BOOST_AUTO_TEST_CASE(contiguous_transfers_use_the_storage_that_is_there_and_no_program) {
    ints a = kiln::zeros<int>({3, 4});
    const kiln::view<int> last_row = a(2);
    const std::vector<int> values = counting_from(1, 12);
    std::array<int, 4> row{};
    const kiln::compile_counter counter;
    kiln::upload(a, values);
    kiln::upload(a(1), std::span{values}.first(4));
    kiln::download(row, last_row).wait();
    BOOST_TEST((row == std::array{9, 10, 11, 12}));
    BOOST_TEST(holds(a, {1, 2, 3, 4, 1, 2, 3, 4, 9, 10, 11, 12}));
    BOOST_TEST(counter.shapes() == 0);
}

BOOST_AUTO_TEST_CASE(strided_views_of_any_layout_share_one_program) {
    const kiln::compile_counter counter;
    for (int rows = 3; rows < 40; rows += 9) {
        const int columns = rows + 2;
        const int step = rows % 2 + 2;
        ints a = kiln::zeros<int>({rows, columns});
        const auto part =
            kiln::transpose(a(kiln::slice(kiln::_, kiln::_, -step), kiln::slice(1, -1)));
        const std::vector<int> values = counting_from(1, part.size());
        std::vector<int> expected(a.size());
        for (int i = 0; i < part.size(); ++i) {
            const auto height = static_cast<int>(part.shape()[1]);
            expected[(rows - 1 - i % height * step) * columns + 1 + i / height] = values[i];
        }
        std::vector<int> back(values.size());
        kiln::upload(part, values);
        kiln::download(back, part).wait();
        BOOST_TEST(back == values);
        BOOST_TEST(holds(a, expected));
    }
    BOOST_TEST(counter.shapes() == 1);
}

BOOST_AUTO_TEST_CASE(mistakes_are_refused_and_change_nothing) {
    ints a{{1, 2}, {3, 4}};
    std::vector<int> host(3);
    BOOST_TEST(throws<kiln::shape_error>(
        [&] { kiln::upload(a, host); },
        "upload: shape (2, 2) has 4 elements, and the host memory has 3"));
    BOOST_TEST(
        throws<kiln::shape_error>([&] { kiln::download(host, a); }, "download: shape (2, 2)"));
    host.resize(4);
    BOOST_TEST(throws<kiln::value_error>(
        [&] { kiln::upload(kiln::reshape(kiln::transpose(a), {4}), host); }, "would be lost"));
    {
        const kiln::forbid_compiles guard;
        auto shorts = kiln::zeros<std::int16_t>({8});
        const std::vector<std::int16_t> values(4);
        BOOST_TEST(throws<kiln::unexpected_compile>([&] { kiln::upload(shorts["::2"], values); },
                                                    "int16"));
    }
    BOOST_TEST(holds(a, {1, 2, 3, 4}));
    BOOST_TEST(throws<kiln::value_error>([] { kiln::pinned_buffer<int>{-1}; }, "the count is -1"));
    BOOST_TEST(throws<kiln::out_of_memory>([] { kiln::pinned_buffer<int>{std::int64_t{1} << 62}; },
                                           "largest allocation"));
}

BOOST_AUTO_TEST_CASE(empty_transfers_complete) {
    ints none;
    ints flat = kiln::zeros<int>({0, 3});
    kiln::pinned_buffer<int> host(0);
    kiln::upload(none, host).wait();
    kiln::upload(flat, host).wait();
    kiln::download(host, flat + 1).wait();
    BOOST_TEST(kiln::map_to_host(none).empty());
}

BOOST_AUTO_TEST_CASE(a_pinned_buffer_starts_as_zeros_and_moves) {
    kiln::pinned_buffer<int> first(5);
    BOOST_TEST(std::ranges::equal(first, std::vector<int>(5)));
    first[4] = 3;
    const kiln::pinned_buffer<int> second = std::exchange(first, {});
    BOOST_TEST(first.empty());
    BOOST_TEST(holds(kiln::asarray(second), {0, 0, 0, 0, 3}));
}

BOOST_AUTO_TEST_CASE(transfers_of_the_same_host_memory_keep_their_order_across_streams) {
    const ints a{1, 2, 3};
    ints b{0, 0, 0};
    std::vector<int> host(3);
    const kiln::stream held;
    const kiln::user_event go;
    held.wait(go);
    {
        const kiln::scope on{held};
        kiln::download(host, a);
    }
    const kiln::event sent = kiln::upload(b, host);
    BOOST_TEST(!sent.ready());
    go.set();
    BOOST_TEST(holds(b, {1, 2, 3}));
}

BOOST_AUTO_TEST_CASE(a_download_reports_a_bad_index_once) {
    const ints a{1, 2, 3};
    std::vector<int> host(3);
    const kiln::event done = kiln::download(host, kiln::take(a, a));
    BOOST_TEST(throws<kiln::index_error>([&] { done.wait(); }, "3 in an index array"));
    kiln::download(host, kiln::take(a, ints{2, 1, 0})).wait();
    BOOST_TEST(host == (std::vector{3, 2, 1}));
    kiln::finish();
    kiln::download(host, kiln::take(a, a));
    BOOST_TEST(throws<kiln::index_error>([] { kiln::finish(); }, "3 in an index array"));
}

BOOST_AUTO_TEST_CASE(large_pageable_transfers_keep_every_element_and_their_place_in_the_order) {
    const kiln::scope inside{staging_context()};
    const kiln::stream other;
    for (const std::size_t size : {std::size_t{1} << 20, (std::size_t{3} << 20) + 77}) {
        ints a = kiln::asarray(counting_from(0, size + 5));
        BOOST_TEST((kiln::to_vector(a) == counting_from(0, size + 5)));

        std::vector<int> values(size);
        std::vector<int> back(size);
        const kiln::user_event filled;
        other.wait(filled);
        {
            const kiln::scope on{other};
            kiln::upload(a["5:"], values);
        }
        a += 1;
        const kiln::event done = kiln::download(back, a["5:"]);
        a += 1;
        std::iota(values.begin(), values.end(), 100);
        filled.set();
        done.wait();
        BOOST_TEST((back == counting_from(101, size)));
        BOOST_TEST(holds(a[":6"], {2, 3, 4, 5, 6, 102}));

        other.wait(kiln::user_event{});
        const kiln::scope on{other};
        BOOST_TEST(
            throws<kiln::event_error>([&] { kiln::upload(a["5:"], back).wait(); }, "destroyed"));
        kiln::current_context().finish();
        BOOST_TEST(throws<kiln::event_error>([&] { return a(5).item(); }, "destroyed"));
    }
}

BOOST_AUTO_TEST_CASE(any_wait_that_follows_a_download_finds_it_in_ordinary_memory) {
    constexpr int size = 20000;
    const kiln::scope inside{staging_context()};
    ints a = kiln::asarray(counting_from(0, size));
    std::vector<int> host(size);
    const std::vector<std::function<void(const kiln::event&)>> waits{
        [](const kiln::event& done) { done.wait(); },
        [](const kiln::event& done) { done.then([] {}).wait(); },
        [](const kiln::event& done) {
            while (!done.ready()) {
                std::this_thread::yield();
            }
        },
        [](const kiln::event& /*done*/) { kiln::current_stream().mark().wait(); },
        [](const kiln::event& /*done*/) { kiln::current_context().finish(); },
        [&](const kiln::event& /*done*/) { BOOST_TEST(a(1).item() > 0); },
    };
    const int turns = kiln::current_context().device().is_gpu ? 3000 : 60;
    for (int i = 0; i < turns; ++i) {
        waits[i % waits.size()](kiln::download(host, a));
        BOOST_TEST_REQUIRE((host == counting_from(i, size)));
        a += 1;
    }
}

BOOST_AUTO_TEST_CASE(transfers_to_and_fro_need_no_wait_between_them) {
    const kiln::scope inside{staging_context()};
    const std::array<kiln::stream, 2> streams;
    for (const std::size_t size : {3, 20000, 1 << 20}) {
        std::vector<int> host = counting_from(0, size);
        ints a = kiln::empty<int>({size});
        for (int i = 0; i < 10; ++i) {
            const kiln::scope on{streams[i % 2]};
            kiln::upload(a, host);
            kiln::download(host, a * 0);
            a += 1;
            kiln::download(host, a);
        }
        kiln::current_context().finish();
        BOOST_TEST((host == counting_from(10, size)));
    }
}

BOOST_AUTO_TEST_CASE(a_mapping_sees_earlier_work_and_later_work_sees_it) {
    ints a{{1, 2}, {3, 4}};
    {
        const kiln::scope on{kiln::stream{}};
        a += 1;
    }
    {
        auto row = kiln::map_to_host(a(1));
        BOOST_TEST(std::ranges::equal(row, std::array{4, 5}));
        row[0] = 40;
    }
    a += 1;
    BOOST_TEST(holds(a, {3, 4, 41, 6}));
}

BOOST_AUTO_TEST_CASE(a_mapping_refuses_what_would_race_with_it) {
    ints a{{1, 2}, {3, 4}};
    {
        const auto readable = kiln::map_to_host(std::as_const(a));
        static_assert(std::is_same_v<decltype(readable), const kiln::host_mapping<const int>>);
        BOOST_TEST(holds(a + 1, {2, 3, 4, 5}));
        BOOST_TEST(throws<kiln::value_error>([&] { a += 1; }, "while it is mapped"));
    }
    {
        const auto writable = kiln::map_to_host(a);
        BOOST_TEST(
            throws<kiln::value_error>([&] { return kiln::to_vector(a); }, "mapped for writing"));
    }
    BOOST_TEST(throws<kiln::value_error>([&] { return kiln::map_to_host(a[":, 0"]).size(); },
                                         "not contiguous"));
    BOOST_TEST(holds(a, {1, 2, 3, 4}));
}

BOOST_AUTO_TEST_CASE(where_memory_is_shared_a_mapping_is_the_arrays_own) {
    const ints a{1, 2, 3};
    const auto whole = kiln::map_to_host(a);
    const auto tail = kiln::map_to_host(a["1:"]);
    BOOST_TEST(tail[0] == 2);
    BOOST_TEST((tail.data() == &whole[1] || !kiln::current_context().device().shares_host_memory));
}

BOOST_AUTO_TEST_CASE(a_held_transfer_costs_the_same_however_many_are_held) {
    constexpr int round = 1000;
    constexpr int rounds = 20;
    const ints x{7};
    std::vector<int> host(round * rounds);
    ints all = kiln::zeros<int>({host.size() - 1});
    const ints pair{8, 9};
    const kiln::user_event go;
    kiln::current_stream().wait(go);
    std::vector<std::clock_t> costs;
    for (int first = 0; first < round * rounds; first += round) {
        const std::clock_t begin = std::clock();
        for (int i = first; i < first + round; ++i) {
            kiln::download(std::span{host}.subspan(i, 1), x);
        }
        costs.push_back(std::clock() - begin);
    }
    const auto last_few = std::span{costs}.last(5);
    BOOST_TEST(std::ranges::min(last_few) < 5 * costs[0]);

    // Transfers of other sizes and on another stream still find the ones that they overlap.
    const kiln::scope on{kiln::stream{}};
    kiln::upload(all, std::span{host}.subspan(1));
    const kiln::scope on_third{kiln::stream{}};
    const kiln::event overwritten = kiln::download(std::span{host}.last(2), pair);
    BOOST_TEST(!overwritten.ready());
    go.set();
    overwritten.wait();
    BOOST_TEST(holds(all, std::vector<int>(host.size() - 1, 7)));
    BOOST_TEST(host.back() == 9);
}
