// NumPy's answers, from expected.txt, which make_expected.py writes and the build embeds.
//
//   ulps OP BOUND :                      how far OP's floats may be off; other operations are exact
//   ulps complex_OP BOUND :              the same; a negative BOUND is in units of the larger part
//   types OP KIND... : RESULT...         a result for each kind of last operand; "-" is refused
//   array NAME TYPE : VALUE...           an input; VALUE*N stands for N of them; RE,IM is complex
//   group NAME TYPE... :                 starts a group of cases
//   OP LOOP RESULT OPERAND... : VALUE... a case; an operand is an array's name or TYPE=VALUE
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/test/tools/assertion_result.hpp>

#include "codegen/untyped.hpp"

namespace kiln_test {

inline constexpr std::size_t array_kinds = 14;

/// Arrays in the order of `dtype`, and then C++ scalars.
inline constexpr std::array kind_names{
    "b1", "u1", "u2",  "u4",   "u8",  "i1",   "i2",    "i4",     "i8",     "f2",     "f4",
    "f8", "c8", "c16", "bool", "int", "half", "float", "double", "cfloat", "cdouble"};

/// An array, or else a scalar.
struct case_operand {
    const host_array* array = nullptr;
    scalar value;
};

struct numpy_case {
    std::string title;
    std::string operation;
    std::optional<dtype> loop; ///< What NumPy converts the operands to, or is asked to create.
    std::vector<case_operand> operands;
    std::optional<host_array> result; ///< None where NumPy rejects the values.
};

struct case_group {
    std::string name;
    std::vector<dtype> types;
    std::vector<numpy_case> cases;
};

struct numpy_answers {
    std::map<std::string, int> ulps;
    std::map<std::string, std::vector<std::string>> types; ///< By "OP KIND...".
    std::map<std::string, host_array, std::less<>> arrays;
    std::vector<case_group> groups;
};

const numpy_answers& numpy();

/// The groups of this name. Throws if there are none.
std::vector<const case_group*> groups_named(std::string_view name);

/// Passes if element `i` of `actual` is NumPy's element `order[i]`, counted round and round. A NaN
/// matches any NaN; infinities and signs must be right even where some ULPs are allowed. Only the
/// sign of a NaN's partner in a complex number is free, as it is in C.
boost::test_tools::predicate_result agrees(const numpy_case& wanted, const host_array& actual,
                                           const std::vector<std::size_t>& order);

} // namespace kiln_test
