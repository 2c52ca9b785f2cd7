// The values of every operation, against NumPy's.
//
// Each operation runs on each type that it computes in, and each conversion on each pair of types.
// A call on other types is then right if its kernel is, to the letter, those conversions followed
// by that operation. Only the calls where it is not need a compile of their own.
#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include <boost/test/unit_test.hpp>

#include <kiln/context.hpp>
#include <kiln/error.hpp>
#include <kiln/inspect.hpp>

#include "array/flatten.hpp"
#include "codegen/expected.hpp"

namespace {

using namespace kiln_test;
namespace detail = kiln::detail;

/// Vector built-ins choose their path for all lanes at once. So each element comes in a vector of
/// its own, and then among changing neighbours.
std::vector<std::size_t> lane_mixing_order(std::size_t count) {
    constexpr std::size_t widest_vector = 16;
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < count; ++i) {
        order.insert(order.end(), widest_vector, i);
    }
    std::vector<std::size_t> shuffled(count);
    std::iota(shuffled.begin(), shuffled.end(), 0);
    std::mt19937 random{2};
    for (int round = 0; round < 8; ++round) {
        order.insert(order.end(), shuffled.begin(), shuffled.end());
        std::shuffle(shuffled.begin(), shuffled.end(), random);
    }
    return order;
}

/// What a kernel's text follows from.
detail::ir::formula formula_of(const lazy_value& value) {
    detail::flattener flat;
    flat.add(*value.root);
    return flat.statement().code;
}

/// Builds the expressions of cases, on inputs whose elements are in one order.
class case_builder {
public:
    explicit case_builder(std::vector<std::size_t> order = {0}) : order_{std::move(order)} {}

    lazy_value build(const numpy_case& wanted) {
        const std::vector<operand> operands = operands_of(wanted);
        if (wanted.operation == "astype" && wanted.result) {
            return converted(operands[0], wanted.result->type);
        }
        return call(op_named(wanted.operation), operands);
    }

    /// Whether the kernel is that of explicit conversions to NumPy's loop type.
    bool converts_as_numpy_does(const numpy_case& wanted) {
        if (!wanted.loop) {
            return false;
        }
        std::vector<lazy_value> inputs;
        for (const operand& one : operands_of(wanted)) {
            const bool is_condition = wanted.operation == "where" && inputs.empty();
            inputs.push_back(converted(one, is_condition ? dtype::boolean : *wanted.loop));
        }
        return formula_of(build(wanted)) ==
               formula_of(call(op_named(wanted.operation), {inputs.begin(), inputs.end()}));
    }

private:
    std::vector<operand> operands_of(const numpy_case& wanted) {
        std::vector<operand> operands;
        for (const case_operand& one : wanted.operands) {
            if (one.array != nullptr && !inputs_.contains(one.array)) {
                inputs_.emplace(one.array, to_device(one.array->gathered(order_)));
            }
            operands.push_back(one.array != nullptr ? inputs_.at(one.array) : weak(one.value));
        }
        return operands;
    }

    std::vector<std::size_t> order_;
    std::map<const host_array*, device_array> inputs_;
};

using case_list = std::vector<const numpy_case*>;

case_list cases_of(const case_group& group) {
    case_list cases;
    for (const numpy_case& one : group.cases) {
        cases.push_back(&one);
    }
    return cases;
}

void check_on_device(const case_list& cases) {
    BOOST_TEST_INFO_SCOPE("on " << kiln::current_context().device().name);
    std::size_t longest = 0;
    for (const numpy_case* one : cases) {
        longest = std::max(longest, one->result ? one->result->size() : 0);
    }
    BOOST_REQUIRE(longest > 0);
    const std::vector<std::size_t> order = lane_mixing_order(longest);
    case_builder builder{order};
    std::vector<lazy_value> values;
    for (const numpy_case* one : cases) {
        values.push_back(builder.build(*one));
    }
    const std::vector<host_array> results = evaluate_together(values);
    for (std::size_t i = 0; i < cases.size(); ++i) {
        BOOST_TEST(agrees(*cases[i], results[i], order));
    }
}

/// For the types from `first` to `last`, in the order of `dtype`.
void check_unconverted(dtype first, dtype last) {
    for (const case_group* group : groups_named("unconverted")) {
        if (first <= group->types[0] && group->types[0] <= last) {
            check_on_device(cases_of(*group));
        }
    }
}

/// Whether the kernel has a number such as 0.5, which is a double for want of an f.
bool has_double_literal(const std::string& source) {
    const char* const digits = "0123456789";
    for (std::size_t dot = source.find('.'); dot != std::string::npos;
         dot = source.find('.', dot + 1)) {
        const std::size_t end = source.find_first_not_of(digits, dot + 1);
        if (end > dot + 1 && source[end] != 'f') {
            return true;
        }
    }
    return false;
}

} // namespace

BOOST_AUTO_TEST_SUITE(bools_and_unsigned)
BOOST_AUTO_TEST_CASE(every_operation_and_conversion_agrees) {
    check_unconverted(dtype::boolean, dtype::uint64);
}
BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(signed_integers)
BOOST_AUTO_TEST_CASE(every_operation_and_conversion_agrees) {
    check_unconverted(dtype::int8, dtype::int64);
}
BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(floats)

BOOST_AUTO_TEST_CASE(every_operation_and_conversion_agrees) {
    check_unconverted(dtype::float32, dtype::float64);
}

BOOST_AUTO_TEST_CASE(halves_agree_too) { check_unconverted(dtype::float16, dtype::float16); }

BOOST_AUTO_TEST_CASE(code_holds_double_only_where_numpy_computes_in_it) {
    case_builder builder;
    for (const case_group& group : numpy().groups) {
        if (group.types.size() != 1 || !is_inexact(group.types[0]) ||
            needs_double(group.types[0])) {
            continue;
        }
        for (const numpy_case& one : group.cases) {
            const bool is_double = one.result && needs_double(one.result->type);
            const std::string text = detail::source(builder.build(one));
            BOOST_TEST_INFO(one.title);
            BOOST_TEST((text.find("double") != std::string::npos) == is_double);
            BOOST_TEST(!has_double_literal(text), one.title << " has a literal without an f");
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(complex_numbers)
BOOST_AUTO_TEST_CASE(every_operation_and_conversion_agrees_on_floats) {
    check_unconverted(dtype::complex64, dtype::complex64);
}
BOOST_AUTO_TEST_CASE(every_operation_and_conversion_agrees_on_doubles) {
    check_unconverted(dtype::complex128, dtype::complex128);
}
BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(mixed_types)

BOOST_AUTO_TEST_CASE(every_row_of_the_table_has_values_for_every_pair_that_it_takes) {
    std::set<std::pair<std::string, std::vector<dtype>>> covered;
    for (const case_group& group : numpy().groups) {
        for (const numpy_case& one : group.cases) {
            if (group.name == "unconverted" || group.name == "converted") {
                covered.insert({one.operation, {group.types.front(), group.types.back()}});
            }
        }
    }
    for (const detail::op_info& row : detail::op_table) {
        for (std::size_t pair = 0; pair < array_kinds * array_kinds; ++pair) {
            const auto first = static_cast<dtype>(pair / array_kinds);
            const auto second = row.arity == 1 ? first : static_cast<dtype>(pair % array_kinds);
            const std::array<detail::operand_type, 3> types{{{first}, {second}, {first}}};
            if (row.rule != detail::type_rule::internal &&
                resolve(op_named(row.name), std::span{types}.first(row.arity)).valid) {
                BOOST_TEST(covered.contains({row.name, {first, second}}),
                           "make_expected.py lacks " << row.name << " on " << name_of(first)
                                                     << " and " << name_of(second));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(every_pair_converts_as_numpy_does_or_gives_its_values) {
    case_builder builder;
    case_list others;
    for (const case_group* group : groups_named("converted")) {
        for (const numpy_case& one : group->cases) {
            if (!builder.converts_as_numpy_does(one)) {
                others.push_back(&one);
            }
        }
    }
    check_on_device(others);
}

BOOST_AUTO_TEST_SUITE_END()

// Over a hundred programs, so it runs only when named: --run_test=every_pair_on_the_device.
BOOST_AUTO_TEST_CASE(every_pair_on_the_device, *boost::unit_test::disabled()) {
    for (const case_group* group : groups_named("converted")) {
        if (!group->cases.empty()) {
            check_on_device(cases_of(*group));
        }
    }
}

BOOST_AUTO_TEST_SUITE(weak_scalars)

BOOST_AUTO_TEST_CASE(give_numpys_values_on_either_side) {
    for (const case_group* group : groups_named("scalars")) {
        check_on_device(cases_of(*group));
    }
}

BOOST_AUTO_TEST_CASE(are_out_of_range_exactly_where_numpy_says_so) {
    case_builder builder;
    for (const numpy_case& one : groups_named("ranges")[0]->cases) {
        BOOST_TEST_INFO_SCOPE(one.title);
        try {
            const lazy_value built = builder.build(one);
            BOOST_TEST((one.result && built.type == one.result->type));
        } catch (const kiln::value_error& failure) {
            BOOST_TEST(!one.result, failure.what());
            BOOST_TEST(std::string_view{failure.what()}.starts_with(one.operation + ": "));
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()
