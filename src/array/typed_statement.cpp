#include "array/typed_statement.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include <kiln/detail/moves.hpp>

#include "array/current.hpp"
#include "array/flatten.hpp"
#include "array/graph_lock.hpp"
#include "array/preserve.hpp"
#include "array/shifted_reads.hpp"
#include "array/threads.hpp"
#include "array/tree.hpp"
#include "array/view_state.hpp"
#include "ir/shape.hpp"
#include "schedule/pending_list.hpp"
#include "support/recycler.hpp"

namespace kiln::detail {

namespace {

using form = operand_ref::form;

/// An update adds its destination and its operation to a tree.
constexpr std::size_t most_terms = longest_tree + 2;

/// The structure of a value that is one `Code` alone, for each element type.
template <op Code>
constexpr auto lone_structures = [] {
    std::array<structure, std::tuple_size_v<element_types>> all{};
    for (std::size_t i = 0; i < all.size(); ++i) {
        all[i] = make_structure(Code, static_cast<dtype>(i), static_cast<dtype>(i), {}, 0);
    }
    return all;
}();

/// What a statement's type cannot tell of a term: its kind, and the first term that is the same.
enum class term_kind : std::uint8_t { empty = 0, operation = 64, load = 128, param = 192 };

/// One statement's terms, borrowed from its expression.
struct bound_terms {
    const structure* whole = nullptr;
    dtype destination = dtype::boolean;
    std::size_t count = 0;
    std::size_t node_count = 0;
    std::size_t load_count = 0;

    std::array<tree_term, most_terms> terms;
    std::array<const view_data*, most_terms> data; ///< Of a load. One of a view has an empty term.
    std::array<std::uint8_t, most_terms> signature;
    std::array<const node*, most_terms> nodes;  ///< Those of the loads.
    std::array<std::uint8_t, most_terms> loads; ///< Their places.

    void add(const tree_term& next, term_kind kind, std::size_t first) noexcept {
        terms[count] = next;
        signature[count++] = static_cast<std::uint8_t>(static_cast<std::size_t>(kind) + first);
    }

    void add_empty(std::size_t many) noexcept {
        for (; many > 0; --many) {
            add({}, term_kind::empty, 0);
        }
    }

    [[gnu::always_inline]] void add_load(const view_data& elements,
                                         const tree_term& next = {}) noexcept {
        std::size_t first = count;
        for (std::size_t i = load_count; i-- > 0;) {
            first = data[loads[i]]->token == elements.token ? loads[i] : first;
        }
        data[count] = &elements;
        loads[load_count++] = static_cast<std::uint8_t>(count);
        add(next, term_kind::load, first);
    }

    [[gnu::always_inline]] void add_term(const tree_term& next, bool may_be_copy) noexcept {
        if (next.word % 2 != 0 && !may_be_copy) {
            add(next, term_kind::operation, count);
            return;
        }
        if (const view_state* const viewed = view_in(next)) {
            add_load(viewed->data, next);
            return;
        }
        const node* const held = node_in(next);
        if (held != nullptr && held->code == op::load) {
            nodes[node_count++] = held;
            add_load(held->data, next);
            return;
        }
        const bool is_param = held != nullptr && held->code == op::scalar;
        std::size_t first = next.word > plain_scalar && (may_be_copy || is_param) ? 0 : count;
        while (first < count && terms[first].word != next.word) {
            ++first;
        }
        add(next,
            next.word == 0 ? term_kind::empty
            : is_param     ? term_kind::param
                           : term_kind::operation,
            first);
    }

    [[nodiscard]] std::span<const std::uint8_t> key() const noexcept {
        return {signature.data(), count};
    }
};

/// A flattened statement, and the term that each of its operands and scalars comes from.
struct known_statement {
    struct scalar_source {
        std::size_t term;
        scalar_rule rule;
        dtype given;
    };

    const structure* whole;
    std::uint64_t key; ///< An unloaded library's structure may have had the same address.
    dtype destination;
    std::vector<std::uint8_t> signature;

    ir::statement work;
    std::vector<std::size_t> load_terms;
    std::vector<scalar_source> scalar_terms;
    plan::plan_cache plans;
    std::unique_ptr<known_statement> next;
};

/// Builds the statement's graph, so that it has the formula of its erased twin.
void learn(known_statement& made, const bound_terms& bound) {
    const graph_lock lock;
    std::vector<tree_term> terms(bound.terms.begin(),
                                 bound.terms.begin() + static_cast<std::ptrdiff_t>(bound.count));
    std::vector<node_ptr> loads;
    for (const std::size_t place : std::span{bound.loads}.first(bound.load_count)) {
        if (view_in(terms[place]) != nullptr) {
            loads.push_back(load_for(terms[place]));
            terms[place].word = reinterpret_cast<std::uintptr_t>(loads.back().get());
        } else if (terms[place].word == 0) {
            // Only a destination or a whole value is a view, so the two have the types at the ends.
            const dtype type = bound.count == 1 || bound.whole->code == op::load
                                   ? bound.whole->result
                               : place == 0 ? bound.destination
                                            : bound.whole->inputs[1]->result;
            loads.push_back(make_load(type, *bound.data[place]));
            terms[place].word = reinterpret_cast<std::uintptr_t>(loads.back().get());
        }
    }
    const node_ptr value = graph_of(*bound.whole, terms.data(), terms.back());
    const node_ptr root =
        convert("assign", {.type = {value->type}, .expression = value.get()}, bound.destination);
    flattener flat;
    const int position = flat.add(*root);
    for (const node* one : flat.nodes()) {
        if (one->code == op::load) {
            made.load_terms.push_back(
                static_cast<std::size_t>(std::ranges::find(terms, one, node_in) - terms.begin()));
        } else if (one->code == op::scalar) {
            const dtype given = one->rule.adjust != nullptr ? one->rule.type : one->type;
            made.scalar_terms.push_back({static_cast<std::size_t>(one->term), one->rule, given});
        }
    }
    made.work = flat.statement();
    made.work.formula_number = new_token();
    made.work.add_operand({nullptr, nullptr, bound.destination, op::store}, position);
    for (ir::typed_value& one : made.work.scalars) {
        one.live = nullptr;
    }
}

/// A thread's statements, by the hash that the compiler made of their types.
class statement_table {
public:
    [[gnu::always_inline]] known_statement& find(const bound_terms& bound) {
        std::unique_ptr<known_statement>& first = buckets_[bound.whole->key % buckets_.size()];
        for (known_statement* one = first.get(); one != nullptr; one = one->next.get()) {
            if (one->whole == bound.whole && one->key == bound.whole->key &&
                one->destination == bound.destination &&
                std::memcmp(one->signature.data(), bound.signature.data(), bound.count) == 0) {
                return *one;
            }
        }
        return add(first, bound);
    }

    bound_terms current;
    statement_table* next_spare = nullptr;

private:
    /// Puts a new statement at the front of the bucket `first`.
    known_statement& add(std::unique_ptr<known_statement>& first, const bound_terms& bound) {
        constexpr std::size_t most_kept = 4096;
        if (++count_ > most_kept) {
            buckets_ = {};
            count_ = 1;
        }
        auto made = std::make_unique<known_statement>();
        made->whole = bound.whole;
        made->key = bound.whole->key;
        made->destination = bound.destination;
        made->signature.assign(bound.key().begin(), bound.key().end());
        learn(*made, bound);
        made->next = std::move(first);
        first = std::move(made);
        return *first;
    }

    std::array<std::unique_ptr<known_statement>, 256> buckets_;
    std::size_t count_ = 0;
};

[[gnu::always_inline]] inline void bind(known_statement& known, const bound_terms& bound) {
    ir::statement& work = known.work;
    work.may_fuse = true;
    for (std::size_t i = 0; i < known.load_terms.size(); ++i) {
        const view_data& data = *bound.data[known.load_terms[i]];
        ir::strided_operand& operand = work.operands[i];
        operand.memory = data.memory.get();
        operand.where = &data.layout;
        operand.token = static_cast<std::uint32_t>(data.token);
    }
    for (std::size_t i = 0; i < known.scalar_terms.size(); ++i) {
        const auto& [place, rule, given] = known.scalar_terms[i];
        const tree_term& source = bound.terms[place];
        ir::typed_value& value = work.scalars[i];
        if (const node* const param = node_in(source)) {
            value.bytes = ir::encode("param", param->given, value.type);
            continue;
        }
        std::memcpy(value.bytes.data(), &source.bits, sizeof source.bits);
        if (rule.adjust != nullptr) {
            value.bytes = ir::encode(info_of(rule.code).name,
                                     adjusted(ir::decode(value.bytes, given), rule), value.type);
        }
    }
}

/// One statement on its way from its terms to the runner.
class typed_statement {
public:
    /// `target` is null for a new array.
    typed_statement(const structure* whole, dtype destination, const view_data* target,
                    const operand_ref& value)
        : bound_{table_->current},
          whole_{[&](runtime::storage_lock::use_list& uses) { list_uses(target, value, uses); }} {
        if (target != nullptr) {
            make_loads(value.kind == form::tree && value.is_temporary ? value.terms : nullptr);
        }
        bound_.whole = whole;
        bound_.destination = destination;
        bound_.count = bound_.node_count = bound_.load_count = 0;
    }

    void add_target(const view_data& target) noexcept { bound_.add_load(target); }

    /// `input` is the structure that the statement has for `value`, or null for the value's own.
    bool add_value(const operand_ref& value, const structure* input) {
        if (is_recording || is_outdated_) {
            return false;
        }
        if (value.kind == form::number || value.kind == form::other) {
            return add_scalar(value, input);
        }
        const view_state* state = value.kind != form::tree ? noted(value.state->get()) : nullptr;
        if (!is_plain(state)) {
            lock_.lock();
            state = value.kind == form::tree ? noted(value.terms->name->get()) : state;
        }
        if (state == nullptr) {
            return value.kind == form::tree && add_tree(value, input);
        }
        if (is_plain(state)) {
            return add_lone_load(state->data, {}, input);
        }
        is_temporary_ = value.is_temporary && state->references == 1 && !state->is_lazy;
        return add_lone_node(*state->value, input);
    }

    void add_operation() noexcept { bound_.add({2 * new_token() + 1, 0}, term_kind::operation, 0); }

    [[nodiscard]] const shape* extents() const noexcept { return extents_; }

    /// The one context of the operands, or null if they have none or several.
    [[nodiscard]] context_state* context() const noexcept {
        const runtime::context* found = nullptr;
        for (const std::size_t place : std::span{bound_.loads}.first(bound_.load_count)) {
            const storage* const memory = bound_.data[place]->memory.get();
            if (memory == nullptr || bound_.data[place]->token == 0 ||
                (found != nullptr && memory->owner.get() != found)) {
                return nullptr;
            }
            found = memory->owner.get();
        }
        return found != nullptr ? owner_of(bound_.data[bound_.loads[0]]->memory.get()) : nullptr;
    }

    bool write(const destination& target) {
        const view_data& data = *target.data;
        context_state& owner = *owner_of(data.memory.get());
        const bool fits =
            extents_ == nullptr || extents_ == &data.layout.shape ||
            *extents_ == data.layout.shape ||
            (target.resizable == nullptr && ir::broadcasts_to(*extents_, data.layout.shape));
        if (!fits || (bound_.load_count > 0 && context() != &owner) ||
            has_other_readers(*data.memory)) {
            return false;
        }
        array_move move;
        run(owner, [&](ir::statement& work) {
            if (bound_.load_count > 0 && target.state != nullptr) {
                move_if_shifted(move, work, *target.state, target.type, true);
            }
            return std::pair{data.memory.get(), &data.layout};
        });
        move.finish();
        return true;
    }

    /// `place` gives the memory and the layout to write to.
    template <class Place>
    void run(context_state& context, const Place& place) {
        known_statement& known = table_->find(bound_);
        bind(known, bound_);
        const reading pinned{std::span{bound_.nodes}.first(bound_.node_count)};
        lock_.unlock();
        ir::strided_operand& store = known.work.operands.back();
        std::tie(store.memory, store.where) = place(known.work);
        schedule::submit(context, known.work, &known.plans);
    }

private:
    void list_uses(const view_data* target, const operand_ref& value,
                   runtime::storage_lock::use_list& uses) {
        uses.push_back(
            runtime::argument::buffer(target != nullptr ? target->memory.get() : nullptr));
        if (value.kind == form::number || value.kind == form::other) {
            return;
        }
        make_loads();
        const graph_lock lock;
        std::array<node*, most_terms> roots{};
        std::size_t count = 0;
        const auto add = [&](node* one) { count += (roots[count] = one) != nullptr ? 1 : 0; };
        if (const view_state* const state =
                (value.kind == form::tree ? value.terms->name : value.state)->get()) {
            uses.push_back(runtime::argument::input(state->data.memory.get()));
            add(state->value.get());
        } else if (value.kind == form::tree && value.terms->root.word != 0) {
            const bool is_whole = (value.terms->root.bits & is_graph) != 0;
            for (const tree_term& one :
                 std::span{value.terms->below, is_whole ? 0 : value.terms->form->size - 1}) {
                add(node_in(one));
            }
            add(node_in(value.terms->root));
        }
        is_outdated_ = list_reads(std::span{roots}.first(count), uses);
    }

    const structure& chosen(const structure* input, const structure& own) noexcept {
        if (input == nullptr) {
            bound_.whole = &own;
        }
        return input != nullptr ? *input : own;
    }

    bool add_scalar(const operand_ref& value, const structure* input) {
        if (value.kind == form::other && !value.resolved->type.weak) {
            return false;
        }
        const structure& own = chosen(
            input, lone_structures<op::scalar>[static_cast<std::size_t>(bound_.destination)]);
        const tree_term made = scalar_term(*bound_.whole, own.result, value);
        bound_.add_term(made, false);
        return made.word != 0;
    }

    bool add_lone_load(const view_data& data, const tree_term& held, const structure* input) {
        bound_.add_empty(input != nullptr ? input->size - 1 : 0);
        bound_.add_load(data, held);
        extents_ = &data.layout.shape;
        return true;
    }

    bool add_lone_node(const node& load, const structure* input) {
        if (load.code != op::load) {
            return false;
        }
        bound_.nodes[bound_.node_count++] = &load;
        return add_lone_load(load.data, {reinterpret_cast<std::uintptr_t>(&load), 0}, input);
    }

    bool add_tree(const operand_ref& value, const structure* input) {
        const tree& given = *value.terms;
        is_temporary_ = value.is_temporary;
        if (given.root.word == 0 || (given.root.bits & is_graph) != 0) {
            return given.root.word != 0 && add_lone_node(*node_in(given.root), input);
        }
        if (&chosen(input, *given.form) != given.form) {
            return false;
        }
        const bool may_have_copies = (given.root.bits & has_copies) != 0;
        for (const tree_term& one : std::span{given.below, given.form->size - 1}) {
            bound_.add_term(one, may_have_copies);
        }
        bound_.add_term(given.root, false);
        extents_ = &given.sized->layout.shape;
        return true;
    }

    /// Whether an expression that outlives the statement reads `memory`.
    [[nodiscard]] bool has_other_readers(const storage& memory) const noexcept {
        int others = memory.reader_count.load(std::memory_order_relaxed);
        for (std::size_t i = 0; others > 0 && is_temporary_ && i < bound_.node_count; ++i) {
            const node& load = *bound_.nodes[i];
            const bool is_own = load.link != nullptr && load.data.memory.get() == &memory &&
                                load.references.load(std::memory_order_relaxed) == 1;
            others -= is_own ? 1 : 0;
        }
        return others > 0;
    }

    recycler<statement_table, 1>::lease table_ = recycler<statement_table, 1>::borrow();
    bound_terms& bound_;
    bool is_outdated_ = false;
    runtime::storage_lock whole_;
    graph_lock lock_{std::defer_lock};
    const shape* extents_ = nullptr; ///< Null for a scalar.
    bool is_temporary_ = false;
};

const structure* lone_load(dtype type) noexcept {
    return &lone_structures<op::load>[static_cast<std::size_t>(type)];
}

} // namespace

bool try_typed_assign(const destination& target, const operand_ref& value) {
    typed_statement statement{lone_load(value.type), target.type, target.data, value};
    return statement.add_value(value, nullptr) && statement.write(target);
}

bool try_typed_update(const structure& whole, const destination& target, const operand_ref& value) {
    typed_statement statement{&whole, target.type, target.data, value};
    statement.add_target(*target.data);
    if (!statement.add_value(value, whole.inputs[1])) {
        return false;
    }
    statement.add_operation();
    return statement.write(target);
}

bool try_typed_evaluate(const operand_ref& value, dtype type, view_data& result) {
    typed_statement statement{lone_load(value.type), type, nullptr, value};
    context_state* const context =
        statement.add_value(value, nullptr) ? statement.context() : nullptr;
    if (context != nullptr) {
        statement.run(*context, [&](const ir::statement& /*work*/) {
            result = allocate_array("eval", *context, type, *statement.extents());
            return std::pair{result.memory.get(), &result.layout};
        });
    }
    return context != nullptr;
}

} // namespace kiln::detail
