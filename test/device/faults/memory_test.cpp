// Running out of memory for real, under the limit that `ulimit -v` sets.
#include <algorithm>
#include <cstdint>
#include <fstream>
#include <list>
#include <ranges>
#include <string>
#include <vector>

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/checks.hpp"
#include "support/scratch_folder.hpp"
#include "support/staging_context.hpp"

using namespace kiln_test;
using bytes = kiln::array<std::uint8_t>;
using kiln::out_of_memory;

namespace {

constexpr std::int64_t mib = 1 << 20;
/// Too large for malloc to find in the address space that it has reserved for threads.
constexpr std::int64_t large = 72 * mib;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool is_sanitized = true;
#elif defined(__has_feature)
constexpr bool is_sanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
constexpr bool is_sanitized = false;
#endif

boost::test_tools::assertion_result the_limit_applies(boost::unit_test::test_unit_id /*test*/) {
    boost::test_tools::assertion_result result{!is_sanitized &&
                                               kiln::current_context().device().is_cpu};
    result.message() << (is_sanitized ? "a sanitizer's own allocator needs address space"
                                      : "the device's memory is not the process's");
    return result;
}

/// By default malloc keeps freed blocks of a few MiB, where kiln's threads cannot always reach
/// them.
// NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has started.
[[maybe_unused]] const int frees_at_once = mallopt(M_MMAP_THRESHOLD, mib);

/// While it lives, the process's address space can grow by only `room` bytes.
class address_limit {
public:
    explicit address_limit(std::int64_t room) {
        std::int64_t pages = 0;
        std::ifstream{"/proc/self/statm"} >> pages;
        BOOST_TEST_REQUIRE((pages > 0 && getrlimit(RLIMIT_AS, &before_) == 0));
        const rlimit lowered{static_cast<rlim_t>(pages * sysconf(_SC_PAGESIZE) + room),
                             before_.rlim_max};
        BOOST_TEST_REQUIRE(setrlimit(RLIMIT_AS, &lowered) == 0);
    }
    address_limit(const address_limit&) = delete;
    address_limit& operator=(const address_limit&) = delete;
    ~address_limit() { setrlimit(RLIMIT_AS, &before_); }

private:
    rlimit before_{};
};

/// Leaves more than `large` bytes in the pool, in a buffer that suits no test.
void fill_the_pool(const kiln::context& owner = kiln::current_context()) {
    const kiln::scope on{owner};
    const bytes spare = kiln::empty<std::uint8_t>({2 * large});
}

template <class Range>
bool is_all(const Range& values, int wanted) {
    const auto* const first = std::ranges::data(values);
    const std::size_t count = std::ranges::size(values);
    return count > 0 && first[0] == wanted && std::equal(first + 1, first + count, first);
}

/// Checks at the end that an earlier array is intact, and that statements still run.
struct earlier_work {
    /// A driver's compiler may abort when it has no room, so all programs are compiled here.
    earlier_work() {
        BOOST_TEST(holds(bytes(earlier), {1, 2, 3}));
        BOOST_TEST(holds(earlier + 1, {2, 3, 4}));
        kiln::current_context().release_unused_memory();
    }

    void check() const {
        BOOST_TEST(holds(earlier, {1, 2, 3}));
        BOOST_TEST(holds(earlier + 1, {2, 3, 4}));
        BOOST_CHECK_NO_THROW(kiln::finish());
    }

    const bytes earlier{1, 2, 3};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(under_a_limit, earlier_work,
                         *boost::unit_test::precondition(the_limit_applies))

// It comes first, because kiln keeps its threads and the C library keeps their stacks.
BOOST_AUTO_TEST_CASE(threads_that_cannot_start_lose_nothing) {
    const kiln::scope on{staging_context()};
    const std::vector<std::uint8_t> sevens(4 * mib, 7);
    std::vector<std::uint8_t> back(sevens.size());
    bytes x = kiln::zeros<std::uint8_t>({4 * mib});
    BOOST_TEST(is_all(kiln::to_vector(x), 0));
    bool was_called = false;
    const auto call_back = [&] { kiln::event{}.then([&] { was_called = true; }).wait(); };
    {
        const address_limit tight{mib};
        kiln::upload(x, sevens);
        kiln::download(back, x).wait();
        BOOST_TEST(is_all(back, 7));
        BOOST_TEST(throws<out_of_memory>(call_back, "then: cannot start a thread"));
        check();
    }
    BOOST_TEST(!was_called);
    call_back();
    BOOST_TEST(was_called);
}

BOOST_AUTO_TEST_CASE(an_array_takes_the_room_of_any_contexts_pool) {
    const kiln::context other;
    for (const kiln::context& owner : {kiln::current_context(), other}) {
        kiln::current_context().release_unused_memory();
        fill_the_pool(owner);
        const address_limit limit{16 * mib};
        const bytes x = kiln::full<std::uint8_t>({large}, 7);
        BOOST_TEST(is_all(kiln::map_to_host(x), 7));
    }
}

BOOST_AUTO_TEST_CASE(then_it_throws_and_work_goes_on) {
    const address_limit limit{2 * large + 16 * mib};
    for (int round = 0; round < 2; ++round) {
        std::list<bytes> kept;
        const auto take_all = [&] {
            for (std::uint8_t i = 0; i < 10; ++i) {
                kept.push_back(kiln::full<std::uint8_t>({large}, i));
            }
        };
        BOOST_TEST(throws<out_of_memory>(take_all, "full: no room for 75497472 bytes"));
        BOOST_TEST_REQUIRE(kept.size() == 2U);
        bytes target = earlier;
        BOOST_TEST(throws<out_of_memory>([&] { target = kept.back() + 1; }, "no room"));
        BOOST_TEST(holds(target, {1, 2, 3}));
        BOOST_TEST(is_all(kiln::map_to_host(kept.front()), 0));
        BOOST_TEST(is_all(kiln::map_to_host(kept.back()), 1));
        check();
    }
}

BOOST_AUTO_TEST_CASE(the_hosts_copies_of_arrays_do_the_same) {
    const scratch_folder folder;
    const std::string path = folder.path() / "large.npy";
    const bytes x = kiln::full<std::uint8_t>({large}, 7);
    kiln::save(path, x);
    const auto check_both_ways = [&](const auto& action, const char* message) {
        kiln::current_context().release_unused_memory();
        {
            const address_limit limit{16 * mib};
            BOOST_TEST(throws<out_of_memory>(action, message));
            check();
        }
        fill_the_pool();
        const address_limit limit{16 * mib};
        action();
    };
    check_both_ways([&] { BOOST_TEST(is_all(kiln::to_vector(x), 7)); },
                    "to_vector: the host has no room for 75497472 bytes");
    check_both_ways([&] { BOOST_TEST(kiln::load<std::uint8_t>(path)(-1).item() == 7); },
                    "load: no room for 75497472 bytes");
    check_both_ways([&] { BOOST_TEST(is_all(kiln::pinned_buffer<std::uint8_t>(large), 0)); },
                    "pinning host memory: no room for 75497472 bytes");

    kiln::current_context().release_unused_memory();
    const address_limit limit{16 * mib};
    BOOST_TEST(throws<out_of_memory>([] { return kiln::asarray(std::views::iota(0, 18 << 20)); },
                                     "asarray: the host has no room for 75497472 bytes"));
}

BOOST_AUTO_TEST_CASE(so_does_the_copy_that_a_held_stream_keeps) {
    const std::vector<std::uint8_t> sevens(large, 7);
    const kiln::user_event go;
    kiln::current_stream().wait(go);
    const address_limit limit{large + 16 * mib};
    BOOST_TEST(throws<out_of_memory>([&] { return kiln::asarray(sevens); },
                                     "upload: the host has no room for 75497472 bytes"));
    go.set();
    check();
}

BOOST_AUTO_TEST_CASE(so_does_staging) {
    const kiln::context context = staging_context();
    const kiln::scope on{context};
    const bytes x = kiln::full<std::uint8_t>({4 * mib}, 7);
    std::vector<std::uint8_t> back(x.size());
    // Whatever malloc has in reserve is used up first.
    const auto take_the_rest = [] {
        std::list<kiln::pinned_buffer<std::uint8_t>> taken;
        const auto take = [&] {
            while (true) {
                taken.emplace_back(4 * mib);
            }
        };
        BOOST_TEST(throws<out_of_memory>(take, "pinning host memory"));
        return taken;
    };
    context.finish();
    const address_limit limit{16 * mib};
    {
        const auto rest = take_the_rest();
        BOOST_TEST(throws<out_of_memory>([&] { kiln::download(back, x).wait(); }, "pinning"));
    }
    context.finish();
    kiln::download(back, x).wait();
    BOOST_TEST(is_all(back, 7));
    check();
}

BOOST_AUTO_TEST_SUITE_END()
