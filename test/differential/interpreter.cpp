// Types are chosen at run time, so this calls the untyped functions behind kiln's templates.
#include "differential/interpreter.hpp"

#include <array>
#include <cstdlib>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <kiln/kiln.hpp>

#include "differential/script.hpp"

namespace kiln_test {

namespace {

namespace detail = kiln::detail;

/// An array, a view, an expression, a selection, a scalar or a param.
struct value {
    detail::operand_type type;
    std::optional<detail::view_data> data{};
    detail::node_ptr root{};
    detail::handle<detail::selector> chosen{};
    scalar number{};
    bool is_array = false;

    operator operand() const {
        return {.type = type,
                .data = data ? &*data : nullptr,
                .expression = chosen ? &detail::values_of(*chosen) : root.get(),
                .value = number};
    }

    [[nodiscard]] kiln::shape shape() const {
        return data ? data->layout.shape
                    : detail::shape_of(*static_cast<operand>(*this).expression);
    }
};

value view_of(dtype type, detail::view_data data) { return {{type}, std::move(data)}; }
value lazy(dtype type, detail::node_ptr root) { return {.type = {type}, .root = std::move(root)}; }

value array_of(dtype type, detail::view_data data) {
    return {.type = {type}, .data = std::move(data), .is_array = true};
}

value mapped(const value& x, const detail::axis_map& map) {
    return x.data ? view_of(x.type.type, detail::mapped(*x.data, map))
                  : lazy(x.type.type, detail::mapped(x, map));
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

std::int64_t integer_in(const term& text) { return std::stoll(text.word); }

std::optional<std::int64_t> axis_in(const term& text) {
    return text.is_none() ? std::nullopt : std::optional{integer_in(text)};
}

template <class List>
List list_in(const term& text) {
    List items;
    for (const term& item : text.arguments) {
        items.push_back(integer_in(item));
    }
    return items;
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
    const auto bound = [](const term& one) {
        return one.is_none() ? detail::slice_bound{} : detail::slice_bound{integer_in(one)};
    };
    if (text.word == ":") {
        return kiln::slice{bound(text[0]), bound(text[1]), bound(text[2])};
    }
    if (text.word == "...") {
        return kiln::ellipsis;
    }
    if (text.is_none()) {
        return kiln::newaxis;
    }
    if (text.word.find_first_not_of("-0123456789") == std::string::npos) {
        return integer_in(text);
    }
    return std::nullopt;
}

struct index_list {
    std::deque<value> arrays; ///< The entries borrow from these.
    std::vector<detail::index_entry> entries;
    std::vector<detail::subscript> basic;
};

class machine {
public:
    explicit machine(std::string_view inputs) : inputs_{inputs} {}

    void run(const std::vector<script_line>& lines) {
        for (const script_line& line : lines) {
            line_number = line.number;
            run(line);
        }
    }

    int line_number = 0;
    std::deque<checked_array> results;

private:
    void run(const script_line& line) {
        const term& content = line.content;
        const auto body = [&] { run(line.body); };
        if (line.keyword == "del") {
            variables_.erase(content.word);
        } else if (line.keyword == "def") {
            graphs_[content.word] = kiln::record(body);
        } else if (content.word == "batch") {
            kiln::batch(body);
        } else if (content.word == "stream") {
            const kiln::stream_options options{static_cast<int>(integer_in(content[1]))};
            const std::string& name = content[0].word;
            const kiln::scope on{streams_.try_emplace(name, name, options).first->second};
            body();
        } else if (!line.name.empty()) {
            variables_[line.name] = evaluate(content);
        } else if (!transfer(content)) {
            perform(content);
        }
    }

    bool transfer(const term& call) {
        if (call.word == "upload") {
            const value target = evaluate(call[0]);
            const std::int64_t count = detail::element_count(target.shape());
            const detail::host_elements from = next_input(target.type.type, count);
            detail::start_upload(from.type, *target.data, from.first, from.count);
            return true;
        }
        if (call.word != "check" && call.word != "download") {
            return false;
        }
        const value x = evaluate(call[0]);
        const auto count = static_cast<std::size_t>(detail::element_count(x.shape()));
        results.push_back(
            {x.shape(), {x.type.type, std::vector<std::byte>(count * size_of(x.type.type))}});
        std::byte* const first = results.back().elements.bytes.data();
        if (call.word == "check") {
            detail::download(x, first);
        } else {
            detail::start_download(x, first, count);
        }
        return true;
    }

    void perform(const term& call) {
        if (call.word == "assign") {
            assign(call);
        } else if (call.word == "update") {
            update(op_named(call[0].word), evaluate(call[1]), evaluate(call[2]));
        } else if (call.word == "add_at") {
            const value target = evaluate(call[0][0]);
            detail::add_at(target, index_in(call[0]).entries, evaluate(call[1]));
        } else if (call.word == "set") {
            value& param = variable(call[0]);
            param.number = evaluate(call[1]).number;
            detail::set_param(*param.root, param.number);
        } else if (call.word == "run") {
            graphs_.at(call[0].word).run(integer_in(call[1]));
        } else {
            evaluate(call);
        }
    }

    /// The arguments are a destination, its value, another destination, and so on.
    void assign(const term& call) {
        std::deque<value> held;
        std::vector<detail::destination> targets;
        std::vector<operand> sources;
        for (std::size_t i = 0; i < call.arguments.size(); i += 2) {
            value& target =
                call[i].is_call ? held.emplace_back(evaluate(call[i])) : variable(call[i]);
            sources.push_back(held.emplace_back(evaluate(call[i + 1])));
            if (target.chosen) {
                detail::assign(*target.chosen, sources.back());
                return;
            }
            detail::view_data* const data = &target.data.value();
            targets.push_back({target.type.type, data, target.is_array ? data : nullptr});
        }
        detail::assign(targets, sources);
    }

    static void update(op code, const value& target, const value& source) {
        if (target.chosen) {
            detail::update(code, *target.chosen, source);
        } else {
            detail::update(code, target, source,
                           detail::resolve(code, std::array{target.type, source.type}));
        }
    }

    value evaluate(const term& text) {
        if (!text.is_call) {
            return variable(text);
        }
        if (const std::optional<dtype> type = type_named(text.word)) {
            return {.type = {*type, true}, .number = scalar_in(text, *type)};
        }
        if (text.word == "data") {
            const dtype type = type_named(text[0].word).value();
            return array_of(type,
                            detail::upload(type, {-1}, next_input(type, integer_in(text[1]))));
        }
        value x = evaluate(text[0]);
        if (text.word == "param") {
            x.root = detail::make_param(x.number);
            return x;
        }
        if (const std::optional<detail::reduction> what = reduction_named(text.word)) {
            return reduced(*what, x, text);
        }
        if (const std::optional<value> made = rearranged(x, text)) {
            return *made;
        }
        if (const std::optional<value> made = computed_at_once(x, text)) {
            return *made;
        }
        return elementwise(x, text);
    }

    value elementwise(const value& x, const term& text) {
        if (text.word == "astype") {
            const dtype type = type_named(text[1].word).value();
            return lazy(type, converted(x, type).root);
        }
        std::vector<value> inputs{x};
        for (std::size_t i = 1; i < text.arguments.size(); ++i) {
            inputs.push_back(evaluate(text[i]));
        }
        const lazy_value made = call(op_named(text.word), {inputs.begin(), inputs.end()});
        return lazy(made.type, made.root);
    }

    static value reduced(detail::reduction what, const value& x, const term& text) {
        const auto chosen = list_in<kiln::axes>(text[1]);
        detail::reduce_options options{text[1].is_none() ? nullptr : &chosen,
                                       text[2].word == "True"};
        if (text.arguments.size() > 3) {
            options.set(kiln::correction{static_cast<double>(integer_in(text[3]))});
        }
        const dtype type = detail::reduced_type(what, x.type.type);
        return lazy(type, detail::reduce(what, x, type, options));
    }

    std::optional<value> rearranged(const value& x, const term& text) {
        const dtype type = x.type.type;
        if (text.word == "[]") {
            return indexed(x, index_in(text));
        }
        if (text.word == "transpose") {
            return mapped(
                x, detail::permuted_axes_map("transpose", x.shape(), list_in<kiln::axes>(text[1])));
        }
        if (text.word == "broadcast_to") {
            return mapped(x, detail::broadcast_map(x.shape(), list_in<kiln::shape>(text[1])));
        }
        if (text.word == "reshape") {
            return view_of(type, detail::reshaped(x, list_in<kiln::shape>(text[1])));
        }
        if (text.word == "take") {
            return lazy(type, detail::take(x, evaluate(text[1]), std::nullopt));
        }
        if (text.word == "take_along_axis") {
            return lazy(type, detail::take_along_axis(x, evaluate(text[1]), integer_in(text[2])));
        }
        if (text.word == "roll") {
            return lazy(type, text[2].is_none() ? detail::roll(x, integer_in(text[1]), std::nullopt)
                                                : detail::roll(x, list_in<kiln::shifts>(text[1]),
                                                               list_in<kiln::axes>(text[2])));
        }
        if (text.word == "tile") {
            return lazy(type, detail::tiled(x, list_in<kiln::shape>(text[1])));
        }
        return std::nullopt;
    }

    static value indexed(const value& x, const index_list& index) {
        if (index.arrays.empty()) {
            return x.data ? view_of(x.type.type, detail::indexed(*x.data, index.basic))
                          : mapped(x, detail::index_map(x.shape(), index.basic));
        }
        return x.data ? value{.type = x.type, .chosen = detail::selected(x, index.entries)}
                      : lazy(x.type.type, detail::gathered(x, index.entries));
    }

    static std::optional<value> computed_at_once(const value& x, const term& text) {
        const dtype type = x.type.type;
        if (text.word == "copy") {
            return array_of(type, detail::evaluate(x, type));
        }
        if (text.word == "cumsum" || text.word == "cumprod") {
            const bool is_sum = text.word == "cumsum";
            return array_of(
                detail::scan_type(type),
                detail::scanned(is_sum ? "cumsum" : "cumprod",
                                is_sum ? detail::scan_kind::sum : detail::scan_kind::product, x,
                                axis_in(text[1]), kiln::exclude_initial));
        }
        if (text.word == "sort") {
            return array_of(type, detail::sorted_values(x, integer_in(text[1]), kiln::ascending));
        }
        if (text.word == "argsort") {
            return array_of(dtype::int64,
                            detail::sorted_indices(x, integer_in(text[1]), kiln::ascending));
        }
        return std::nullopt;
    }

    index_list index_in(const term& text) {
        index_list index;
        for (std::size_t i = 1; i < text.arguments.size(); ++i) {
            detail::index_entry& entry = index.entries.emplace_back();
            if (const std::optional<detail::subscript> basic = subscript_in(text[i])) {
                entry.basic = index.basic.emplace_back(*basic);
            } else {
                entry.values = index.arrays.emplace_back(evaluate(text[i]));
                entry.is_array = true;
            }
        }
        return index;
    }

    value& variable(const term& name) {
        const auto found = variables_.find(name.word);
        if (found == variables_.end()) {
            throw std::runtime_error{"nothing is called " + name.word};
        }
        return found->second;
    }

    detail::host_elements next_input(dtype type, std::int64_t count) {
        const auto bytes = static_cast<std::size_t>(count * size_of(type));
        const char* const first = std::exchange(inputs_, inputs_.substr(bytes)).data();
        return {type, first, static_cast<std::size_t>(count)};
    }

    std::string_view inputs_;
    std::map<std::string, kiln::stream> streams_;
    std::map<std::string, value> variables_;
    std::map<std::string, kiln::graph> graphs_;
};

} // namespace

std::deque<checked_array> interpret(std::string_view text, std::string_view inputs) {
    machine running{inputs};
    try {
        running.run(parse_script(text));
    } catch (const std::exception& failure) {
        kiln::finish(); // Transfers may still be using the results.
        throw std::runtime_error{"line " + std::to_string(running.line_number) + ": " +
                                 failure.what()};
    }
    kiln::finish();
    return std::move(running.results);
}

} // namespace kiln_test
