// Reading what statements would run, and finding the lines that compile.
#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "support/checks.hpp"

#include <kiln/testing.hpp>

namespace {

using floats = kiln::array<float>;
using kiln_test::holds;

bool mentions(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

/// What the driver gets for `body`, when it really runs.
template <class Body>
std::string sources_run_by(const Body& body) {
    const kiln::compile_counter counter;
    body();
    std::string all;
    for (const std::string& source : counter.sources()) {
        all += (all.empty() ? "" : "\n") + source;
    }
    return all;
}

} // namespace

BOOST_AUTO_TEST_CASE(a_compound_assignment_is_short_and_opens_with_its_arguments) {
    floats v{1, 2, 3};
    const auto add = [&] { v += kiln::tag<"gain">(0.5); };
    std::string text;
    BOOST_TEST(kiln::check_launches(0, [&] {
        const kiln::forbid_compiles guard;
        text = kiln::source(add);
    }));
    BOOST_TEST(holds(v, {1, 2, 3}));
    BOOST_TEST(text.starts_with("// out0 = x0 + gain\n"
                                "//   x0          float32     array, read\n"
                                "//   gain        float32     scalar\n"
                                "//   out0        float32     array, written\n"),
               text);
    BOOST_TEST(std::ranges::count(text, '\n') <= 100);
    BOOST_TEST(text == sources_run_by(add));
    BOOST_TEST(mentions(kiln::explain(add), "0.5"));
}

BOOST_AUTO_TEST_CASE(a_callable_shows_statements_batches_and_library_operations) {
    floats u{4, 1, 3, 2};
    floats v{1, 1, 1, 1};
    floats fresh;
    floats longer{7};
    const auto doubled = v * 2;
    const auto body = [&] {
        u += doubled;
        u = u["::-1"] - kiln::sum(u);
        kiln::batch([&] {
            u *= 3;
            u -= 1;
        });
        u = kiln::sort(u);
        fresh = u + 1;
        longer = u - 1;
    };
    const kiln::compile_counter counter; // Reading a library operation compiles its program.
    const std::string text = kiln::source(body);
    const std::string words = kiln::explain(body);
    BOOST_TEST(holds(u, {4, 1, 3, 2}));
    BOOST_TEST(holds(longer, {7}));
    BOOST_TEST(fresh.size() == 0);
    for (const char* part :
         {"part 1, one statement", "out0 = x0 + (x1 * s0)", "fused: 2 statements", "sort"}) {
        BOOST_TEST(mentions(words, part), words << " lacks " << part);
    }
    body();
    const std::vector<std::string> really = counter.sources();
    for (const char* kind : {"x0 + (x1 * s0)", "sum(", "void rolled(", "// sort"}) {
        const auto found =
            std::ranges::find_if(really, [&](const auto& one) { return mentions(one, kind); });
        BOOST_TEST((found != really.end() && mentions(text, *found)), kind);
    }
    BOOST_TEST(kiln::explain([] {}) == "no statements\n");
    BOOST_CHECK_THROW(static_cast<void>(kiln::source([&] { return u(0).item(); })),
                      kiln::value_error);
}

#ifdef KILN_HAS_BACKTRACE
BOOST_AUTO_TEST_CASE(messages_about_compiles_name_the_users_line) {
    const auto place = [](int line) { return "reading_test.cpp:" + std::to_string(line); };
    floats v{1, 2};
    int line = 0;
    const auto statement = [&] { line = __LINE__, v -= kiln::floor(v) * v; };
    try {
        const kiln::forbid_compiles guard;
        statement();
        BOOST_ERROR("it compiled");
    } catch (const kiln::unexpected_compile& refusal) {
        BOOST_TEST(mentions(refusal.what(), place(line)), refusal.what());
    }
    const kiln::profiler profile;
    statement();
    BOOST_TEST(profile.rows().at(0).place.ends_with(place(line)));
    BOOST_TEST(mentions(profile.table(), place(line)));
    const std::string message = kiln::check_shapes(0, statement).message;
    BOOST_TEST(mentions(message, place(line)), message);
}
#endif

BOOST_AUTO_TEST_CASE(swaps_and_moves_that_are_only_read_change_no_array) {
    kiln::array<float> v{1, 2, 3};
    kiln::array<float> z{4, 5, 6};
    static_cast<void>(kiln::explain([&] {
        std::swap(v, z);
        const kiln::array<float> taken = std::move(z);
        v += taken;
    }));
    BOOST_TEST(holds(v, {1, 2, 3}));
    BOOST_TEST(holds(z, {4, 5, 6})); // NOLINT(bugprone-use-after-move): the move never ran.
}

BOOST_AUTO_TEST_CASE(later_statements_see_a_new_shape_that_no_array_keeps) {
    const kiln::array<float> a{1, 2, 3};
    kiln::array<float> fresh;
    kiln::array<float> other{7};
    const auto of_other = other[":"];
    const std::string words = kiln::explain([&] {
        fresh = a * 8;
        fresh += a;
        other = a(kiln::slice(2)) + 1;
        other = fresh + other(0);
        other -= a;
        other = kiln::sort(a(kiln::slice(2)));
        other *= a(kiln::slice(2));
        other = a(kiln::slice(0)) + 1;
    });
    BOOST_TEST(mentions(words, "out0 = x0 - x1"), words);
    BOOST_TEST(fresh.shape() == kiln::shape{0});
    BOOST_TEST(kiln::to_vector(fresh + 1).empty());
    other += 1;
    BOOST_TEST(holds(of_other, {8}));
    fresh = a + a;
    BOOST_TEST(holds(fresh, {2, 4, 6}));
}
