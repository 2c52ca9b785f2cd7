#include "codegen/widen.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "support/c_text.hpp"
#include "support/text.hpp"

namespace kiln::detail::codegen {

namespace {

constexpr std::string_view guarded_built_ins = " sin cos tan pow ";
constexpr std::string_view other_built_ins =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil clamp copysign cosh erf erfc exp exp10 exp2"
    " expm1 fabs floor fma fmax fmin hypot log log10 log1p log2 mix rint round rsqrt sinh sqrt tanh"
    " trunc ";

/// Whether `word` is a decimal integer, or a literal or a constant of exactly `type`.
bool is_number_for(std::string_view word, dtype type) {
    const bool is_single = type == dtype::float32;
    if (word.starts_with("M_")) {
        return word.ends_with("_F") == is_single;
    }
    if (word.find_first_not_of("0123456789") == std::string_view::npos) {
        return true;
    }
    const std::string_view digits = word.substr(0, word.size() - (is_single ? 1 : 0));
    return word.ends_with('f') == is_single && digits.find_first_of("0123456789") < 2 &&
           !word.starts_with('e') &&
           digits.find_first_not_of("0123456789.e+-") == std::string_view::npos;
}

class widener {
public:
    widener(const ir::function_definition& function, meta_kernel& writer)
        : type_{function.result}, wide_{type_name(type_, writer.width())}, writer_{writer} {
        for (std::size_t i = 0; i < function.parameters.size(); ++i) {
            variables_.insert(concat('x', i));
        }
    }

    /// The text of `word` for vectors. It is empty if `word` may mean something else on them.
    std::string widen(std::string_view before, std::string_view word) {
        if (word == type_name(type_)) {
            return wide_;
        }
        if (before == type_name(type_) && word != ")") {
            return word.size() > 1 || !is_among(word, " * ( ") ? *variables_.emplace(word).first
                                                               : "";
        }
        if (is_among(word, " ( , ) ")) {
            return punctuate(is_built_in(before), word.front());
        }
        if (is_built_in(word)) {
            return is_among(word, guarded_built_ins)
                       ? writer_.expand(concat('@', word), {type_, {}})
                       : std::string{word};
        }
        const bool is_operator = is_among(word, " + - * / = ") && word != before;
        const bool is_kept = is_operator || is_among(word, " ; const return ") ||
                             variables_.contains(word) || is_number_for(word, type_);
        return is_kept ? std::string{word} : "";
    }

private:
    [[nodiscard]] bool is_built_in(std::string_view word) const {
        return !variables_.contains(word) &&
               (is_among(word, guarded_built_ins) || is_among(word, other_built_ins));
    }

    /// Each argument of a call becomes a vector, so that one overload fits.
    std::string punctuate(bool follows_built_in, char mark) {
        if (mark == '(') {
            are_calls_.push_back(follows_built_in);
            return follows_built_in ? concat("((", wide_, ")(") : "(";
        }
        if (are_calls_.empty()) {
            return "";
        }
        const bool is_call = are_calls_.back();
        if (mark == ',') {
            return is_call ? concat("), (", wide_, ")(") : "";
        }
        are_calls_.pop_back();
        return is_call ? "))" : ")";
    }

    dtype type_;
    std::string wide_;
    meta_kernel& writer_;
    std::set<std::string, std::less<>> variables_;
    std::vector<bool> are_calls_; ///< For each open bracket.
};

} // namespace

std::string widened_body(const ir::function_definition& function, meta_kernel& writer) {
    const auto is_alike = [&](dtype type) { return type == function.result; };
    if (!is_floating(function.result) || working_type(function.result) != function.result ||
        !std::ranges::all_of(function.parameters, is_alike) || !function.preamble.empty()) {
        return {};
    }
    widener words{function, writer};
    std::string text = "    ";
    std::string_view before;
    for (const c_token& one : tokens_of(function.body)) {
        const std::string wide = words.widen(before, one.text);
        if (wide.empty()) {
            return {};
        }
        const bool is_apart = !before.empty() && before.data() + before.size() != one.text.data();
        text += concat(before == ";" ? "\n    " : is_apart ? " " : "", wide);
        before = one.text;
    }
    return text;
}

} // namespace kiln::detail::codegen
