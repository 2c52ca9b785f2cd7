// Types are chosen at run time, so this calls the untyped functions behind kiln's templates.
#include "differential/interpreter.hpp"

#include <cstdlib>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "differential/any_value.hpp"
#include "differential/machine.hpp"

namespace kiln_test {

namespace {

namespace detail = kiln::detail;
using form = any_value::form;

any_value array_of(dtype type, detail::view_data data) {
    return stored(type, form::array, detail::hold(std::move(data)));
}

std::optional<dtype> type_named(const std::string& name) {
    for (int number = 0; number <= static_cast<int>(dtype::complex128); ++number) {
        if (name == detail::name_of(static_cast<dtype>(number))) {
            return static_cast<dtype>(number);
        }
    }
    return std::nullopt;
}

std::optional<detail::reduction> reduction_named(const std::string& name) {
    using enum detail::reduction;
    static const std::map<std::string, detail::reduction> known{
        {"sum", sum},   {"prod", prod},     {"min", min},       {"max", max},
        {"mean", mean}, {"var", var},       {"std", std},       {"any", any},
        {"all", all},   {"argmin", argmin}, {"argmax", argmax}, {"count_nonzero", count_nonzero}};
    const auto found = known.find(name);
    return found != known.end() ? std::optional{found->second} : std::nullopt;
}

std::optional<std::int64_t> axis_in(const term& text) {
    return text.is_none() ? std::nullopt : std::optional{integer_in(text)};
}

scalar scalar_in(const term& text, dtype type) {
    // Unlike `stod`, this takes subnormals.
    const auto real = [](const term& part) { return std::strtod(part.word.c_str(), nullptr); };
    scalar made = is_inexact(type) ? scalar{real(text[0])} : scalar{std::stoull(text[0].word)};
    made.type = type;
    made.imaginary = is_complex(type) ? real(text[1]) : 0;
    return made;
}

std::optional<detail::subscript> subscript_in(const term& text) {
    if (text.word == ":") {
        return slice_in(text);
    }
    if (text.word == "...") {
        return kiln::ellipsis;
    }
    if (text.is_none()) {
        return kiln::newaxis;
    }
    if (is_integer(text)) {
        return integer_in(text);
    }
    return std::nullopt;
}

struct index_list {
    std::vector<any_value> arrays; ///< The entries borrow from these.
    std::vector<detail::index_entry> entries;
    std::vector<detail::subscript> basic;
    bool has_only_integers = true;
};

class untyped_machine : public machine {
public:
    using machine::machine;

private:
    void define(const std::string& name, const term& content) override {
        any_value made = evaluate(content);
        made.is_named = true;
        (content.word == "shared" ? shared_ : variables_)[name] = std::move(made);
    }

    void forget(const std::string& name) override {
        variables_.erase(name);
        shared_.erase(name);
    }

    void perform(const term& call) override {
        if (call.word == "assign") {
            assign(call);
        } else if (call.word == "update") {
            any_value target = evaluate(call[1]);
            any_value source = evaluate(call[2]);
            shared_.clear();
            update(op_named(call[0].word), target, source);
        } else if (call.word == "add_at") {
            any_value target = evaluate(call[0][0]);
            index_list index = index_in(call[0]);
            any_value addends = evaluate(call[1]);
            shared_.clear();
            detail::add_at(target.ref(), index.entries, addends.resolved());
        } else if (call.word == "set") {
            any_value& param = variable(call[0]);
            param.number = evaluate(call[1]).number;
            detail::set_param(*param.param, param.number);
        } else if (!transfer(call)) {
            evaluate(call);
        }
    }

    bool transfer(const term& call) {
        if (call.word != "upload" && call.word != "check" && call.word != "download") {
            return false;
        }
        any_value x = evaluate(call[0]);
        const kiln::shape extents = x.shape();
        const std::int64_t count = detail::element_count(extents);
        if (call.word == "upload") {
            const detail::host_elements from = next_input(x.type.type, count);
            detail::start_upload(from.type, detail::writable_data("upload", x.ref()), from.first,
                                 from.count);
            return true;
        }
        x.is_named = true; // The functions that read take a reference to const.
        std::byte* const first = next_result(x.type.type, extents);
        if (call.word == "check") {
            detail::download(x.resolved(), first);
        } else {
            detail::start_download(x.resolved(), first, static_cast<std::size_t>(count));
        }
        return true;
    }

    /// The arguments are a destination, its value, another destination, and so on.
    void assign(const term& call) {
        std::vector<any_value> given = evaluate_all(call);
        shared_.clear();
        if (given[0].chosen) {
            detail::assign(*given[0].chosen, given[1].resolved());
        } else if (given.size() == 2) {
            detail::assign(given[0].ref(), given[1].ref());
        } else {
            std::vector<detail::operand_ref> targets;
            std::vector<operand> sources;
            for (std::size_t i = 0; i < given.size(); i += 2) {
                targets.push_back(given[i].ref());
                sources.push_back(given[i + 1].resolved());
            }
            detail::assign(targets, sources);
        }
    }

    std::vector<any_value> evaluate_all(const term& call) {
        std::vector<any_value> values;
        values.reserve(call.arguments.size());
        for (const term& argument : call.arguments) {
            values.push_back(evaluate(argument));
        }
        return values;
    }

    any_value evaluate(const term& text) {
        if (!text.is_call) {
            const auto found = shared_.find(text.word);
            return found == shared_.end() ? variable(text)
                   : found->second.state  ? found->second
                                          : as_expression(found->second);
        }
        if (const std::optional<dtype> type = type_named(text.word)) {
            return {.type = {*type, true}, .number = scalar_in(text, *type)};
        }
        if (text.word == "data") {
            const dtype type = type_named(text[0].word).value();
            return array_of(type,
                            detail::upload(type, {-1}, next_input(type, integer_in(text[1]))));
        }
        any_value x = evaluate(text[0]);
        if (text.word == "shared" || text.word == "expr") {
            const bool is_live = x.state && (x.kind != form::indexed || !x.shape().empty());
            return is_live && text.word == "shared" ? x : as_expression(x);
        }
        if (text.word == "param") {
            x.param = detail::make_param(x.number);
            return x;
        }
        if (const std::optional<detail::reduction> what = reduction_named(text.word)) {
            return reduced(*what, x, text);
        }
        if (const std::optional<any_value> made = rearranged(x, text)) {
            return *made;
        }
        if (const std::optional<any_value> made = computed_at_once(x, text)) {
            return *made;
        }
        return elementwise(x, text);
    }

    any_value elementwise(any_value& x, const term& text) {
        if (text.word == "astype") {
            return converted_to(type_named(text[1].word).value(), x);
        }
        std::vector<any_value> inputs{x};
        for (std::size_t i = 1; i < text.arguments.size(); ++i) {
            inputs.push_back(evaluate(text[i]));
        }
        return applied(op_named(text.word), inputs);
    }

    static any_value reduced(detail::reduction what, any_value& x, const term& text) {
        const auto chosen = list_in<kiln::axes>(text[1]);
        detail::reduce_options options{text[1].is_none() ? nullptr : &chosen,
                                       text[2].word == "True"};
        if (text.arguments.size() > 3) {
            options.set(kiln::correction{static_cast<double>(integer_in(text[3]))});
        }
        const dtype type = detail::reduced_type(what, x.type.type);
        return lazy(type, detail::reduce(what, x.resolved(), type, options));
    }

    std::optional<any_value> rearranged(any_value& x, const term& text) {
        const dtype type = x.type.type;
        if (text.word == "[]") {
            return indexed(x, index_in(text));
        }
        if (text.word == "transpose") {
            return part_of(
                x, detail::permuted_axes_map("transpose", x.shape(), list_in<kiln::axes>(text[1])));
        }
        if (text.word == "broadcast_to") {
            const detail::axis_map map =
                detail::broadcast_map(x.shape(), list_in<kiln::shape>(text[1]));
            return x.state ? part_of(x, map) : lazy(type, detail::sliced(x.resolved(), map));
        }
        if (text.word == "reshape") {
            return stored(type, x.is_viewable() ? form::view : form::array,
                          detail::reshaped(x.ref(), list_in<kiln::shape>(text[1]), true));
        }
        if (text.word == "take" || text.word == "take_along_axis") {
            any_value indices = evaluate(text[1]);
            return lazy(type, text.word == "take"
                                  ? detail::take(x.resolved(), indices.resolved(), std::nullopt)
                                  : detail::take_along_axis(x.resolved(), indices.resolved(),
                                                            integer_in(text[2])));
        }
        if (text.word == "roll") {
            return lazy(type, text[2].is_none()
                                  ? detail::roll(x.resolved(), integer_in(text[1]), std::nullopt)
                                  : detail::roll(x.resolved(), list_in<kiln::shifts>(text[1]),
                                                 list_in<kiln::axes>(text[2])));
        }
        if (text.word == "tile") {
            return lazy(type, detail::tiled(x.resolved(), list_in<kiln::shape>(text[1])));
        }
        return std::nullopt;
    }

    static any_value indexed(any_value& x, const index_list& index) {
        const dtype type = x.type.type;
        if (!index.arrays.empty()) {
            return x.is_viewable() ? any_value{.type = x.type,
                                               .chosen = detail::selected(x.ref(), index.entries)}
                                   : lazy(type, detail::gathered(x.resolved(), index.entries));
        }
        return x.is_viewable() ? stored(type, index.has_only_integers ? form::indexed : form::view,
                                        detail::indexed(x.ref(), index.basic, false))
                               : part_of(x, detail::index_map(x.shape(), index.basic));
    }

    static std::optional<any_value> computed_at_once(any_value& x, const term& text) {
        const dtype type = x.type.type;
        if (text.word == "copy") {
            return stored(type, form::array, detail::new_array(x.ref(), type));
        }
        if (text.word == "cumsum" || text.word == "cumprod") {
            const bool is_sum = text.word == "cumsum";
            return array_of(
                detail::scan_type(type),
                detail::scanned(is_sum ? "cumsum" : "cumprod",
                                is_sum ? detail::scan_kind::sum : detail::scan_kind::product,
                                x.resolved(), axis_in(text[1]), kiln::exclude_initial));
        }
        if (text.word == "sort") {
            return array_of(
                type, detail::sorted_values(x.resolved(), integer_in(text[1]), kiln::ascending));
        }
        if (text.word == "argsort") {
            return array_of(dtype::int64, detail::sorted_indices(x.resolved(), integer_in(text[1]),
                                                                 kiln::ascending));
        }
        return std::nullopt;
    }

    index_list index_in(const term& text) {
        index_list index;
        for (std::size_t i = 1; i < text.arguments.size(); ++i) {
            detail::index_entry& entry = index.entries.emplace_back();
            index.has_only_integers = index.has_only_integers && is_integer(text[i]);
            if (const std::optional<detail::subscript> basic = subscript_in(text[i])) {
                entry.basic = index.basic.emplace_back(*basic);
            } else {
                entry.values = index.arrays.emplace_back(evaluate(text[i])).resolved();
                entry.is_array = true;
            }
        }
        return index;
    }

    any_value& variable(const term& name) {
        const auto found = variables_.find(name.word);
        if (found == variables_.end()) {
            throw std::runtime_error{"nothing is called " + name.word};
        }
        return found->second;
    }

    std::map<std::string, any_value> variables_;
    /// The parts that a statement uses twice. They die before it writes, as the locals of a
    /// function that returns its value would, so it need not preserve them.
    std::map<std::string, any_value> shared_;
};

} // namespace

std::deque<checked_array> interpret(std::string_view text, std::string_view inputs) {
    return untyped_machine{inputs}.interpret(text);
}

} // namespace kiln_test
