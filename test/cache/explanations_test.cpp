// Why a shape compiled, the dumps, and the bound on memory.
#include <tuple>

#include "../support/environment.hpp"
#include "cache/processes.hpp"
#include "plan/context_state.hpp"
#include "support/captured_output.hpp"
#include "support/checks.hpp"

namespace {

namespace detail = kiln::detail;
using namespace kiln_test;
using floats = kiln::array<float>;
using ints = kiln::array<int>;

template <class Action>
boost::test_tools::predicate_result is_refused(const Action& action, std::string_view reason) {
    const kiln::forbid_compiles guard;
    return throws<kiln::unexpected_compile>(action, reason);
}

kiln::context context_with(const char* variable, const std::string& value) {
    const with_variable set{variable, value.c_str()};
    return kiln::context{};
}

class numbered_program final : public detail::cache::program_writer {
public:
    explicit numbered_program(const std::string& value) : key_{"numbered " + value} {}

    [[nodiscard]] std::string_view key() const override { return key_; }
    [[nodiscard]] detail::codegen::program_text
    write(const detail::ir::target& /*device*/) const override {
        return {"kernel void put(global int* x) {\n    *x = " + key_.substr(9) + ";\n}\n",
                key_,
                {},
                {{{}, "put", {}}}};
    }

private:
    std::string key_;
};

/// A cache with room for two programs.
struct small_cache {
    ints cell{0};
    detail::storage* memory = detail::data_of(detail::ref_of(cell)).memory.get();
    detail::cache::program_cache programs{*memory->owner, 2};

    detail::cache::compiled_ptr get(const char* value) {
        return programs.get(numbered_program{value});
    }

    [[nodiscard]] int result_of(const detail::cache::compiled& program) const {
        memory->owner->stream().launch(*program.kernels[0],
                                       std::array{detail::runtime::argument::buffer(memory)},
                                       {1, {1, 1, 1}, {1, 1, 1}});
        return cell.item();
    }
};

} // namespace

BOOST_AUTO_TEST_CASE(a_refused_compile_names_the_nearest_shape_and_the_difference) {
    const kiln::scope on{kiln::context{}};
    const floats a{1, 2};
    const floats b{3, 4};
    const ints n{5, 6};
    BOOST_TEST(is_refused([&] { return floats{a * b}; }, "nearest: none"));
    std::ignore = kiln::eval(a * b + 1);
    std::ignore = kiln::eval(kiln::sqrt(a / a));
    const auto differs = [](const auto& e, const std::string& how) {
        return is_refused([&] { return kiln::eval(e); }, "]\n  differs in " + how);
    };
    BOOST_TEST(is_refused([&] { return kiln::eval(a * b - 1); },
                          "this shape is new: out0 = (x0 * x1) - s0 [x0: float32, x1: float32, s0: "
                          "float32, out0: float32]\n  nearest: out0 = (x0 * x1) + s0 ["));
    BOOST_TEST(differs(a * b - 1, "an operation: subtract in place of add"));
    BOOST_TEST(
        differs(n * n["::-1"] + 1, "an element type: x0, x1, s0, out0 are int32, not float32"));
    BOOST_TEST(
        differs(a * kiln::astype<float>(n) + 1, "an element type: x1 is int32, not float32"));
    BOOST_TEST(differs(a * a + 1, "a shared operand: x0 stands for both x0 and x1 of the nearest"));
    BOOST_TEST(differs(kiln::sqrt(a / b),
                       "a shared operand: x0 and x1 are two, where the nearest has x0 twice"));
    BOOST_TEST(differs(a * b + kiln::tag<"bias">(1), "a tag: bias in place of s0"));
    BOOST_TEST(differs(a * 2 + 1, "an operand: the scalar s0 in place of the array x1"));
    BOOST_TEST(differs(kiln::exp(a * b) + 1, "an operation: exp is added"));
    BOOST_TEST(differs(a / a, "an operation: sqrt is left out"));
    BOOST_TEST(differs(kiln::sum(a * b + 1), "an operation: sum is added"));
    floats p = kiln::empty_like(a);
    floats q = kiln::empty_like(a);
    BOOST_TEST(is_refused([&] { kiln::assign(std::tie(p, q), a * b + 1, a); },
                          "differs in the destinations: 2 in place of 1"));
}

BOOST_AUTO_TEST_CASE(a_changed_function_or_kernel_is_named) {
    const kiln::scope on{kiln::context{}};
    ints x{1, 2};
    x = kiln::function<int(int)>{"step", "return x0 + 1;"}(x);
    BOOST_TEST(is_refused(
        [&] {
            x = kiln::function<int(int)>{"step", "return x0 + 2;"}(x);
        },
        "the function step has other text or types than the function step"));
    kiln::kernel{"put", "kernel void put(global int* x) {\n  x[0] = 7;\n}"}.launch({1}, x);
    const kiln::kernel changed{"put", "kernel void put(global int* x) {\n  x[0] = 8;\n}"};
    BOOST_TEST(is_refused([&] { changed.launch({1}, x); }, "`x[0] = 8;` in place of `x[0] = 7;`"));
}

BOOST_AUTO_TEST_CASE(a_square_squared_many_times_is_explained_at_once) {
    const kiln::scope on{kiln::context{}};
    const auto squared = [](kiln::expr<int> e) {
        for (int i = 0; i < 60; ++i) {
            e = e * e;
        }
        return e;
    };
    const ints x{1, -1};
    BOOST_TEST(holds(squared(x), {1, 1}));
    BOOST_TEST(is_refused([&] { return kiln::eval(squared(-x)); }, "negative is added"));
}

BOOST_AUTO_TEST_CASE(the_log_has_one_note_for_each_compile_and_none_for_new_values) {
    const kiln::scope on{context_with("KILN_LOG", "compiles")};
    ints x{1, 2, 3, 4};
    const std::string log = log_of([&] {
        x += 1;
        x["::2"] += 5;
        x *= 2;
    });
    BOOST_TEST(occurrences(log, "kiln: ") == 2);
    BOOST_TEST(
        log.ends_with(" ms\n  new shape: out0 = x0 * s0 [x0: int32, s0: int32, out0: int32]\n"
                      "  nearest: out0 = x0 + s0 [x0: int32, s0: int32, out0: int32]\n"
                      "  differs in an operation: multiply in place of add\n"),
        log);
}

BOOST_AUTO_TEST_CASE(every_program_is_dumped_even_one_that_fails_to_build) {
    const scratch_folder scratch;
    const std::filesystem::path dumps = scratch.path() / "new" / "dumps";
    const kiln::scope on{context_with("KILN_DUMP_DIR", dumps)};
    ints x{1, 2};
    x += 1;
    x += 2;
    BOOST_TEST_REQUIRE(files_in(dumps, ".cl").size() == 1U);
    const std::filesystem::path file = files_in(dumps, ".cl")[0];
    BOOST_TEST(file.filename().string().starts_with("out0-x0-s0-"), file);
    BOOST_TEST(contents_of(file).starts_with(kiln::source(x + 1)));
    const kiln::kernel broken{"broken", "kernel void broken(global int* x) { *x = unknown; }"};
    log_of([&] { BOOST_CHECK_THROW(broken.launch({1}, x), kiln::build_error); });
    BOOST_TEST(files_in(dumps, ".cl").size() == 2U);
}

BOOST_FIXTURE_TEST_CASE(the_least_recently_used_program_goes_and_stays_one_shape, small_cache) {
    const kiln::compile_counter counter;
    get("1");
    const auto held = get("2");
    get("1");
    get("3");
    get("1");
    BOOST_TEST(counter.compiles() == 3U);
    BOOST_TEST(result_of(*held) == 2);
    BOOST_TEST(is_refused([&] { get("2"); }, "it keeps only 2 programs"));
    BOOST_TEST(result_of(*get("2")) == 2);
    BOOST_TEST(counter.compiles() == 4U);
    BOOST_TEST(counter.shapes() == 3U);
    const std::weak_ptr<detail::runtime::program> released = get("1")->binary;
    get("2");
    get("3");
    BOOST_TEST(released.expired());
    BOOST_TEST(counter.shapes() == 3U);
}

BOOST_FIXTURE_TEST_CASE(a_program_that_fails_takes_no_room, small_cache) {
    get("1");
    get("2");
    log_of([&] { BOOST_CHECK_THROW(get("unknown"), kiln::build_error); });
    const kiln::forbid_compiles guard;
    BOOST_TEST(result_of(*get("1")) == 1);
    BOOST_TEST(result_of(*get("2")) == 2);
}
