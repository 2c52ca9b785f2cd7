// Runs programs about names through kiln's public classes. named_oracle.py gives their meaning.
#include <cstring>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "differential/interpreter.hpp"
#include "differential/machine.hpp"
#include "differential/named_value.hpp"

namespace kiln_test {

namespace names {

namespace {

constexpr dtype number_type = kiln::detail::dtype_of<number>;

/// One work-item does it all, so that no driver compiles it again for another size.
constexpr std::string_view kernel_source = R"(
    kernel void stir(global long* x, long count, long addend) {
        for (long i = 0; i < count; ++i) {
            x[i] = (ulong)x[i] * 3 + addend;
        }
    })";

void add_through_view(const view& target, number addend) { target += addend; }
void add_through_array(array& target, number addend) { target += addend; }

template <numbers X>
object_ptr indexed(X&& x, const term& text) {
    const term& first = text[1];
    if (text.arguments.size() == 2) {
        return first.word == "..." ? make_object(std::forward<X>(x)["..."])
               : is_integer(first) ? make_object(std::forward<X>(x)[integer_in(first)])
                                   : make_object(std::forward<X>(x)[slice_in(first)]);
    }
    const term& second = text[2];
    if (!is_integer(first)) {
        return is_integer(second)
                   ? make_object(std::forward<X>(x)(slice_in(first), integer_in(second)))
                   : make_object(std::forward<X>(x)(slice_in(first), slice_in(second)));
    }
    return is_integer(second)
               ? make_object(std::forward<X>(x)(integer_in(first), integer_in(second)))
               : make_object(std::forward<X>(x)(integer_in(first), kiln::ellipsis));
}

/// Null for an unknown function.
template <numbers X>
object_ptr function_of(X&& x, const term& text) {
    const std::string& name = text.word;
    if (name == "scale") {
        return make_object(std::forward<X>(x) * integer_in(text[1]));
    }
    if (name == "greater") {
        return make_object(mask{std::forward<X>(x) > integer_in(text[1])});
    }
    if (name == "remainder") {
        return make_object(expr{std::forward<X>(x) % integer_in(text[1])});
    }
    if (name == "sum") {
        return make_object(text[1].is_none() ? kiln::sum(std::forward<X>(x))
                                             : kiln::sum(std::forward<X>(x), integer_in(text[1])));
    }
    if (name == "max") {
        return make_object(text[1].is_none() ? kiln::max(std::forward<X>(x))
                                             : kiln::max(std::forward<X>(x), integer_in(text[1])));
    }
    if (name == "roll") {
        return make_object(kiln::roll(std::forward<X>(x), integer_in(text[1]), -1));
    }
    if (name == "transpose") {
        return make_object(kiln::transpose(std::forward<X>(x)));
    }
    if (name == "sort") {
        return make_object(kiln::sort(std::forward<X>(x)));
    }
    if (name == "cumsum") {
        return make_object(kiln::cumsum(std::forward<X>(x), -1));
    }
    if (name == "eval") {
        return make_object(kiln::eval(std::forward<X>(x)));
    }
    return name == "expr" ? make_object(expr(std::forward<X>(x))) : nullptr;
}

template <class X>
concept index_kind = is<X, array> || is<X, expr> || is<X, mask>;

class named_machine : public machine {
public:
    using machine::machine;

private:
    void define(const std::string& name, const term& content) override {
        object_ptr made = evaluate(content);
        if (made->is_named) {
            with(*made, [&, source = made](const auto& x) { made = make_object(x); });
        }
        made->is_named = true;
        variables_[name] = std::move(made);
        end_statement();
    }

    void forget(const std::string& name) override { variables_.erase(name); }

    void perform(const term& call) override {
        if (call.word == "refused") {
            expect_refusal(call[0]);
        } else if (call.word == "check") {
            with(*evaluate(call[0]), [&]<numbers X>(const X& x) {
                const std::vector<number> elements = kiln::to_vector(x);
                std::ranges::copy(std::as_bytes(std::span{elements}),
                                  next_result(number_type, x.shape()));
            });
        } else if (call.word == "assign" || call.word == "add_to") {
            const object_ptr value = evaluate(call[1]);
            (call.word == "assign" ? assign : add_to)(*evaluate(call[0]), *value);
        } else if (call.word == "swap") {
            swap_objects(*evaluate(call[0]), *evaluate(call[1]));
        } else {
            with(*evaluate(call[0]), [&]<writable X>(X&& x) { write(std::forward<X>(x), call); });
        }
        end_statement();
    }

    void expect_refusal(const term& call) {
        try {
            perform(call);
        } catch (const kiln::value_error& refusal) {
            if (std::string_view{refusal.what()}.find("a(i, ellipsis)") != std::string_view::npos) {
                return;
            }
            throw;
        }
        throw std::runtime_error{"a write to a named element was not refused"};
    }

    static void swap_objects(object& first, object& second) {
        with(first, [&]<writable X>(X&& x) {
            with(second, [&]<writable Y>(Y&& y) {
                if constexpr (kiln::detail::any_view<X> == kiln::detail::any_view<Y> &&
                              requires { swap(std::forward<X>(x), std::forward<Y>(y)); }) {
                    swap(std::forward<X>(x), std::forward<Y>(y));
                } else {
                    throw std::runtime_error{"these two cannot be swapped"};
                }
            });
        });
    }

    template <class X>
    void write(X&& x, const term& call) {
        if (call.word == "assign_both") {
            const view other = view_of(call[2]);
            kiln::assign(std::forward_as_tuple(std::forward<X>(x), other), expr_of(call[1]),
                         expr_of(call[3]));
        } else if (call.word == "add_at") {
            kiln::add_at(std::forward<X>(x), expr_of(call[1]), expr_of(call[2]));
        } else if (call.word == "upload") {
            const std::vector<number>& elements = uploads_.emplace_back(input(x.size()));
            kiln::upload(std::forward<X>(x), elements);
        } else if (call.word == "add_on_host") {
            for (number& element : kiln::map_to_host(std::forward<X>(x))) {
                element = static_cast<number>(static_cast<std::uint64_t>(element) +
                                              static_cast<std::uint64_t>(integer_in(call[1])));
            }
        } else if (call.word == "stir") {
            static const kiln::kernel stir{"stir", kernel_source};
            const number count = x.size();
            stir.launch({1}, std::forward<X>(x), count, integer_in(call[1]));
        } else if (call.word == "add_through_view") {
            add_through_view(std::forward<X>(x), integer_in(call[1]));
        } else if constexpr (std::is_reference_v<X> && !kiln::detail::any_view<X>) {
            require(call.word == "add_through_array", call);
            add_through_array(x, integer_in(call[1]));
        } else {
            require(false, call);
        }
    }

    static void require(bool is_known, const term& call) {
        if (!is_known) {
            throw std::runtime_error{"cannot run " + call.word};
        }
    }

    view view_of(const term& text) {
        std::optional<view> made;
        with(*evaluate(text), [&]<writable X>(X&& x) { made.emplace(std::forward<X>(x)); });
        return *made;
    }

    expr expr_of(const term& text) {
        expr made;
        with(*evaluate(text), [&]<numbers_or_scalar X>(X&& x) { made = expr(std::forward<X>(x)); });
        return made;
    }

    /// As in C++, an object without a name lives until the end of its statement.
    object_ptr evaluate(const term& text) {
        if (!text.is_call && !is_integer(text)) {
            return variables_.at(text.word);
        }
        return temporaries_.emplace_back(text.is_call ? result_of(text)
                                                      : make_object(integer_in(text)));
    }

    void end_statement() {
        while (!temporaries_.empty()) {
            temporaries_.pop_back();
        }
    }

    object_ptr result_of(const term& text) {
        if (text.word == "data" || text.word == "permutation") {
            const auto extents = list_in<kiln::shape>(text[0]);
            return make_object(kiln::asarray(input(kiln::detail::element_count(extents)), extents));
        }
        const object_ptr first = evaluate(text[0]);
        if (text.word == "add" || text.word == "subtract") {
            return (text.word == "add" ? add : subtract)(*first, *evaluate(text[1]));
        }
        object_ptr made;
        if (text.word == "move") {
            with(*first, [&](auto& x) { made = make_object(std::move(x)); });
            return made;
        }
        with(*first, [&]<numbers X>(X&& x) {
            if (text.word != "[]") {
                made = function_of(std::forward<X>(x), text);
            } else if (is_integer(text[1]) || text[1].word == ":" || text[1].word == "...") {
                made = indexed(std::forward<X>(x), text);
            } else {
                with(*evaluate(text[1]), [&]<index_kind Index>(Index&& index) {
                    made = make_object(std::forward<X>(x)[std::forward<Index>(index)]);
                });
            }
        });
        require(made != nullptr, text);
        return made;
    }

    std::vector<number> input(std::int64_t count) {
        const kiln::detail::host_elements given = next_input(number_type, count);
        std::vector<number> elements(given.count);
        std::memcpy(elements.data(), given.first, given.count * sizeof(number));
        return elements;
    }

    std::deque<std::vector<number>> uploads_;
    std::map<std::string, object_ptr> variables_;
    std::vector<object_ptr> temporaries_;
};

} // namespace

} // namespace names

std::deque<checked_array> interpret_names(std::string_view text, std::string_view inputs) {
    return names::named_machine{inputs}.interpret(text);
}

} // namespace kiln_test
