// The result types of the public functions and operators, and the calls that they refuse.
#include <algorithm>
#include <sstream>
#include <utility>

#include <boost/test/unit_test.hpp>

#include <kiln/kiln.hpp>

#include "codegen/expected.hpp"
#include "support/checks.hpp"

namespace {

using namespace kiln_test;
namespace detail = kiln::detail;

using kiln::array;

/// The compiler tries every call on these. The rules that it runs are checked for all the kinds.
using array_samples = std::tuple<array<bool>, array<std::uint8_t>, array<std::uint64_t>,
                                 array<std::int8_t>, array<std::int32_t>, array<kiln::half>,
                                 array<float>, array<double>, array<std::complex<float>>>;
using kinds = decltype(std::tuple_cat(
    array_samples{}, std::tuple<bool, int, kiln::half, float, double, std::complex<double>>{}));
constexpr std::size_t kind_count = std::tuple_size_v<kinds>;
constexpr std::size_t array_count = std::tuple_size_v<array_samples>;

template <std::size_t Kind>
using kind = std::tuple_element_t<Kind, kinds>;

detail::operand_type type_of_kind(std::size_t position) {
    constexpr std::array scalars{dtype::boolean, dtype::int32,     dtype::float16,   dtype::float32,
                                 dtype::float64, dtype::complex64, dtype::complex128};
    return position < array_kinds ? detail::operand_type{static_cast<dtype>(position)}
                                  : detail::operand_type{scalars.at(position - array_kinds), true};
}

/// Where one of `kinds` is in `kind_names`.
std::size_t position_of(std::size_t sample) {
    constexpr auto types = []<class... Kinds>(std::type_identity<std::tuple<Kinds...>> /*all*/) {
        return std::array{detail::operand_type_of<Kinds>()...};
    }(std::type_identity<kinds>{});
    std::size_t position = types[sample].weak ? array_kinds : 0;
    while (type_of_kind(position).type != types[sample].type) {
        ++position;
    }
    return position;
}

constexpr int refused = -1;

/// Results as positions in `kind_names`, for each kind of last operand.
using result_row = std::array<int, kind_count>;

template <class Call, class... Operands>
inline constexpr int result_of = refused;

template <class Call, class... Operands>
    requires kiln::expression<decltype(Call::on(std::declval<Operands&>()...))>
inline constexpr int result_of<Call, Operands...> = static_cast<int>(
    detail::dtype_of<detail::value_of<decltype(Call::on(std::declval<Operands&>()...))>>);

template <class Call, class Last, class... Leading>
inline constexpr result_row row_of{};

template <class Call, class... Last, class... Leading>
inline constexpr result_row row_of<Call, std::tuple<Last...>, Leading...>{
    result_of<Call, Leading..., Last>...};

// clang-tidy would spend minutes on the 20,000 calls of the full tables, and one row of each shows
// it the same code.
#ifdef __clang_analyzer__
using row_kinds = std::tuple<array<int>>;
#else
using row_kinds = kinds;
#endif

/// A row for each kind of first operand.
template <class Call, class First = row_kinds, class... Leading>
inline constexpr std::array<result_row, kind_count> rows_of{};

template <class Call, class... First, class... Leading>
inline constexpr std::array<result_row, kind_count> rows_of<Call, std::tuple<First...>, Leading...>{
    row_of<Call, kinds, Leading..., First>...};

void check_row(const std::string& call, const result_row& results) {
    const auto found = numpy().types.find(call);
    BOOST_REQUIRE_MESSAGE(found != numpy().types.end(), "make_expected.py lacks " << call);
    for (std::size_t last = 0; last < kind_count; ++last) {
        const char* const actual = results[last] == refused ? "-" : kind_names[results[last]];
        const std::string& wanted = found->second[position_of(last)];
        BOOST_TEST(actual == wanted, call << ' ' << kind_names[position_of(last)] << " gives "
                                          << actual << ", expected " << wanted);
    }
}

void check_rows(const std::string& call, const std::array<result_row, kind_count>& rows,
                std::size_t count = kind_count) {
    for (std::size_t first = 0; first < count; ++first) {
        check_row(call + ' ' + kind_names[position_of(first)], rows[first]);
    }
}

// Each call is found by argument-dependent lookup, so the internal rows need no function.
#define KILN_TEST_FUNCTION(name, ...)                                                              \
    struct call_##name {                                                                           \
        template <class... Operands>                                                               \
        static auto on(Operands&... operands) -> decltype(name(operands...));                      \
    };
// NOLINTNEXTLINE(performance-type-promotion-in-math-fn): a plain scalar finds the C library's.
KILN_DETAIL_OPS(KILN_TEST_FUNCTION)

template <op Op, class Call>
void check_function() {
    constexpr detail::op_info info = info_of(Op);
    if constexpr (info.rule == detail::type_rule::internal) {
        return;
    } else if constexpr (info.arity == 1) {
        check_row(info.name, row_of<Call, kinds>);
    } else if constexpr (info.arity == 2) {
        check_rows(info.name, rows_of<Call>);
    } else if constexpr (info.rule == detail::type_rule::select) {
        check_rows("where b1", rows_of<Call, row_kinds, array<bool>>);
        check_rows("where f8", rows_of<Call, row_kinds, array<double>>);
    } else {
        [&]<std::size_t... First>(std::index_sequence<First...> /*arrays*/) {
            (check_rows(std::string{info.name} + ' ' + kind_names[position_of(First)],
                        rows_of<Call, row_kinds, kind<First>>),
             ...);
        }(std::make_index_sequence<array_count>{});
    }
}

// clang-format off
#define KILN_TEST_UNARY_OPERATORS(X) \
    X(positive, +) X(negative, -) X(bitwise_invert, ~) X(logical_not, !)
#define KILN_TEST_COMPOUND_OPERATORS(X) \
    X(add, +) X(subtract, -) X(multiply, *) X(divide, /) X(remainder, %) X(bitwise_and, &) \
    X(bitwise_or, |) X(bitwise_xor, ^) X(bitwise_left_shift, <<) X(bitwise_right_shift, >>)
#define KILN_TEST_BINARY_OPERATORS(X) \
    KILN_TEST_COMPOUND_OPERATORS(X) X(equal, ==) X(not_equal, !=) X(less, <) X(less_equal, <=) \
    X(greater, >) X(greater_equal, >=) X(logical_and, &&) X(logical_or, ||)
// clang-format on

#define KILN_TEST_UNARY(name, symbol)                                                              \
    struct operator_##name {                                                                       \
        template <kiln::expression X>                                                              \
        static auto on(X& x) -> decltype(symbol x);                                                \
    };
#define KILN_TEST_BINARY(name, symbol)                                                             \
    struct operator_##name {                                                                       \
        template <class X, class Y>                                                                \
            requires(std::is_class_v<X> || std::is_class_v<Y>)                                     \
        static auto on(X& x, Y& y) -> decltype(x symbol y);                                        \
    };
#define KILN_TEST_COMPOUND(name, symbol)                                                           \
    struct compound_##name {                                                                       \
        template <kiln::expression X, class Y>                                                     \
        static auto on(X& x, Y& y) -> decltype(x symbol## = y);                                    \
    };
KILN_TEST_UNARY_OPERATORS(KILN_TEST_UNARY)
KILN_TEST_BINARY_OPERATORS(KILN_TEST_BINARY)
KILN_TEST_COMPOUND_OPERATORS(KILN_TEST_COMPOUND)

} // namespace

BOOST_AUTO_TEST_SUITE(result_types)

BOOST_AUTO_TEST_CASE(the_rules_give_numpys_types_for_every_kind_of_operand) {
    for (const auto& [call, results] : numpy().types) {
        std::istringstream words{call};
        std::string name;
        words >> name;
        const bool in_place = name.ends_with('=');
        const op code = op_named(name.substr(0, name.find('=')));
        std::vector<detail::operand_type> types;
        for (std::string word; words >> word;) {
            types.push_back(type_of_kind(std::ranges::find(kind_names, word) - kind_names.begin()));
        }
        types.emplace_back();
        for (std::size_t last = 0; last < kind_names.size(); ++last) {
            types.back() = type_of_kind(last);
            const detail::typing typed = resolve(code, types);
            const bool is_taken = typed.valid &&
                                  !std::ranges::all_of(types, &detail::operand_type::weak) &&
                                  (!in_place || kind_of(typed.result) <= kind_of(types[0].type));
            const char* const actual =
                is_taken ? kind_names[static_cast<int>(in_place ? types[0].type : typed.result)]
                         : "-";
            BOOST_TEST(actual == results[last], call << ' ' << kind_names[last] << " gives "
                                                     << actual << ", expected " << results[last]);
        }
    }
}

BOOST_AUTO_TEST_CASE(every_function_takes_and_gives_numpys_types) {
#define KILN_TEST_ROW(name, ...) check_function<op::name, call_##name>();
    KILN_DETAIL_OPS(KILN_TEST_ROW)
}

BOOST_AUTO_TEST_CASE(every_operator_takes_and_gives_numpys_types) {
#define KILN_TEST_UNARY_TYPES(name, symbol) check_row(#name, row_of<operator_##name, kinds>);
#define KILN_TEST_BINARY_TYPES(name, symbol) check_rows(#name, rows_of<operator_##name>);
    KILN_TEST_UNARY_OPERATORS(KILN_TEST_UNARY_TYPES)
    KILN_TEST_BINARY_OPERATORS(KILN_TEST_BINARY_TYPES)
}

BOOST_AUTO_TEST_CASE(compound_assignment_compiles_where_numpy_can_cast_the_result_back) {
#define KILN_TEST_COMPOUND_TYPES(name, symbol)                                                     \
    check_rows(#name "=", rows_of<compound_##name>, array_count);
    KILN_TEST_COMPOUND_OPERATORS(KILN_TEST_COMPOUND_TYPES)
}

BOOST_AUTO_TEST_CASE(every_operator_is_the_function_of_its_name) {
    const array<int> x{1, 2};
    const array<int> y{3, 4};
#define KILN_TEST_UNARY_KERNEL(name, symbol) BOOST_TEST(source(symbol x) == source(kiln::name(x)));
#define KILN_TEST_BINARY_KERNEL(name, symbol)                                                      \
    BOOST_TEST(source(x symbol y) == source(kiln::name(x, y)));
#define KILN_TEST_COMPOUND_KERNEL(name, symbol)                                                    \
    {                                                                                              \
        kiln::expr<kiln::detail::value_of<decltype(x symbol y)>> grown = x;                        \
        const auto wanted = kiln::name(grown, y);                                                  \
        grown symbol## = y;                                                                        \
        BOOST_TEST(source(grown) == source(wanted));                                               \
    }
    KILN_TEST_UNARY_OPERATORS(KILN_TEST_UNARY_KERNEL)
    KILN_TEST_BINARY_OPERATORS(KILN_TEST_BINARY_KERNEL)
    KILN_TEST_COMPOUND_OPERATORS(KILN_TEST_COMPOUND_KERNEL)
}

BOOST_AUTO_TEST_CASE(compound_assignment_computes_in_the_promoted_type_and_then_converts) {
    // Rounded to float first, the addend would be exactly half a step, and the sum would stay 1.
    array<float> real{1, -1};
    real += array<double>{0x1p-24 + 0x1p-50, 1};
    BOOST_TEST(holds(real, {1 + 0x1p-23F, 0}));

    array<std::int8_t> narrow{100, -100, -1};
    narrow %= array<std::int64_t>{259, 300, 0};
    BOOST_TEST(holds(narrow, {100, -56, 0}));
}

BOOST_AUTO_TEST_CASE(compound_assignment_of_a_scalar_out_of_range_changes_nothing) {
    array<std::uint8_t> pixels{1, 2};
    BOOST_TEST(
        throws<kiln::value_error>([&] { pixels += 300; }, "add: 300 is out of range for uint8"));
    BOOST_TEST(holds(pixels, {1, 2}));
}

BOOST_AUTO_TEST_SUITE_END()
