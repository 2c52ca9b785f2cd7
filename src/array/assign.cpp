// Statements: checks the destinations, flattens the values and hands them to the runner.
#include "array/assign.hpp"

#include <kiln/detail/moves.hpp>
#include <kiln/error.hpp>

#include "array/apply.hpp"
#include "array/current.hpp"
#include "array/flatten.hpp"
#include "array/graph_lock.hpp"
#include "array/preserve.hpp"
#include "array/replacement.hpp"
#include "array/reuse.hpp"
#include "array/shifted_reads.hpp"
#include "array/threads.hpp"
#include "array/view_state.hpp"
#include "ir/shape.hpp"
#include "plan/overlap.hpp"
#include "plan/split.hpp"
#include "schedule/pending_list.hpp"
#include "support/recycler.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

struct output {
    node_ptr value;
    const view_data* target;
    view_state* state = nullptr; ///< Set if the target is the user's, and so may have readers.
    array_move move{};
    int position = 0;
};

/// Keeps its working memory from one statement to the next.
class workspace {
public:
    std::vector<output> outputs;
    std::vector<node*> own; ///< An entry for each reference that dies with the statement.
    std::vector<view_data> replacements;
    workspace* next_spare = nullptr;

    void clear() noexcept {
        outputs.clear();
        own.clear();
        replacements.clear();
    }

    void run(context_state& context) {
        written_.clear();
        for (const output& one : outputs) {
            written_.push_back(runtime::argument::buffer(one.target->memory.get()));
        }
        const runtime::storage_lock whole = lock_storage();
        const auto try_to_move = [&](output& one) {
            return one.move.start(*one.state, one.value->type,
                                  context.allocate("assign", one.target->memory->size));
        };
        const auto may_move = [](const output& one) {
            return one.state != nullptr && one.move.memory() == nullptr &&
                   can_move(*one.target, one.value->type);
        };
        catch_up_with_other_threads();
        for (output& one : outputs) {
            if (one.state != nullptr &&
                preserve(*one.target, one.value->type, own, may_move(one)) && !try_to_move(one)) {
                preserve(*one.target, one.value->type, own);
            }
        }
        with_statement(context, [&](ir::statement& work) {
            for (output& one : outputs) {
                if (one.state != nullptr && one.move.memory() == nullptr) {
                    move_if_shifted(one.move, work, *one.state, one.value->type,
                                    outputs.size() == 1);
                }
            }
            for (const output& one : outputs) {
                storage* const moved = one.move.memory();
                work.add_operand({moved != nullptr ? moved : one.target->memory.get(),
                                  &one.target->layout, one.value->type, op::store},
                                 one.position);
            }
            schedule::submit(context, work);
        });
        for (output& one : outputs) {
            one.move.finish();
        }
    }

    bool try_scatter(context_state& context, const view_data& target, dtype type) {
        written_.assign(1, runtime::argument::buffer(target.memory.get()));
        const runtime::storage_lock whole = lock_storage();
        catch_up_with_other_threads();
        preserve(target, type, own);
        bool fits = false;
        with_statement(context, [&](ir::statement& work) {
            fits = plan::fits_one_kernel(work, context.device().target);
            if (fits) {
                schedule::submit(context, work);
            }
        });
        return fits;
    }

private:
    runtime::storage_lock lock_storage() {
        return runtime::storage_lock{[this](runtime::storage_lock::use_list& uses) {
            uses = written_;
            is_outdated_ = list_reads(own, uses);
        }};
    }

    void catch_up_with_other_threads() {
        if (std::exchange(is_outdated_, false)) {
            catch_up(own, written_);
        }
    }

    /// Flattens the outputs' values, and keeps their nodes as they are while `use` runs.
    template <class Use>
    void with_statement(context_state& context, const Use& use) {
        if (is_recording && !is_inspecting) {
            freeze_older_loads(own);
        }
        graph_lock lock;
        flat_.clear();
        for (output& one : outputs) {
            one.position = flat_.add(*one.value);
        }
        const reading pinned{flat_.nodes()};
        lock.unlock();
        // A graph of random numbers has no context, but a part that was evaluated has one.
        for (const node* one : flat_.nodes()) {
            const node& holder = one->is_stored_result() ? *one->inputs[0] : *one;
            if (holder.is_evaluated) {
                common_context("assign", &context, owner_of(holder.data.memory.get()));
            }
        }
        use(flat_.statement());
    }

    flattener flat_;
    std::vector<runtime::argument> written_;
    bool is_outdated_ = false;
};

/// A workspace that is emptied when it goes back.
class borrowed_workspace {
public:
    borrowed_workspace() = default;
    borrowed_workspace(const borrowed_workspace&) = delete;
    borrowed_workspace& operator=(const borrowed_workspace&) = delete;
    ~borrowed_workspace() { space_->clear(); }

    workspace* operator->() const noexcept { return space_.get(); }

private:
    recycler<workspace, 4>::lease space_ = recycler<workspace, 4>::borrow();
};

void check_disjoint(std::span<const destination> targets) {
    for (std::size_t second = 1; second < targets.size(); ++second) {
        for (std::size_t first = 0; first < second; ++first) {
            const view_data& one = *targets[first].data;
            const view_data& other = *targets[second].data;
            if ((&one == &other && &one != &no_data()) ||
                (targets[first].resizable != nullptr &&
                 targets[first].resizable == targets[second].resizable) ||
                (one.memory.get() == other.memory.get() &&
                 plan::may_overlap(one.layout, targets[first].type, other.layout,
                                   targets[second].type))) {
                fail<value_error>("assign: destinations ", first, " and ", second, " overlap");
            }
        }
    }
}

} // namespace

void check_writable(const char* operation, const view_data& target) {
    if (target.is_copy) {
        fail<value_error>(operation, ": this view of shape ", target.layout.shape,
                          " is a copy that reshape had to make, so the write would be lost; assign "
                          "to the original instead");
    }
}

void check_fits(const char* operation, const shape& value, const shape& target, const char* kind) {
    if (value == target) {
        return;
    }
    shape trimmed;
    for (int axis = 0; axis < ndim_of(value); ++axis) {
        if (!trimmed.empty() || value[axis] != 1) {
            trimmed.push_back(value[axis]);
        }
    }
    if (!ir::broadcasts_to(trimmed, target)) {
        fail<shape_error>(operation, ": a value of shape ", value, " does not broadcast to ", kind,
                          " of shape ", target);
    }
}

void assign(std::span<const destination> targets, std::span<const operand> values) {
    if (targets.empty()) {
        return;
    }
    const borrowed_workspace space;
    check_disjoint(targets);
    context_state* found = nullptr;
    for (std::size_t i = 0; i < targets.size(); ++i) {
        const view_data& target = *targets[i].data;
        space->outputs.push_back(
            {convert("assign", values[i], targets[i].type), &target, targets[i].state});
        node& value = *space->outputs.back().value;
        space->own.push_back(&value);
        if (values[i].owner) {
            space->own.push_back(values[i].owner.get());
        }
        found =
            common_context("assign", common_context("assign", found, owner_of(target.memory.get())),
                           value.context);
        if (targets[i].resizable == nullptr) {
            check_writable("assign", target);
            check_fits("assign", shape_of(value), target.layout.shape, "a view");
        }
    }

    // An array takes its new storage only once nothing more can fail.
    context_state& context = context_or_current(found);
    space->replacements.reserve(targets.size());
    for (std::size_t i = 0; i < targets.size(); ++i) {
        output& one = space->outputs[i];
        const shape& extents = shape_of(*one.value);
        if (targets[i].resizable != nullptr && !values[i].type.weak &&
            extents != one.target->layout.shape) {
            check_replaceable(one.state, extents);
            one.target = &space->replacements.emplace_back(
                allocate_array("assign", context, one.value->type, extents));
            one.state = nullptr;
        }
    }
    evaluate_repeats(space->own);
    space->run(context);
    auto replacement = space->replacements.begin();
    for (std::size_t i = 0; i < targets.size(); ++i) {
        if (space->outputs[i].target == targets[i].data) {
            continue;
        }
        view_ref made = hold(std::move(*replacement++));
        note_replacement(targets[i].state, made);
        *targets[i].resizable = std::move(made);
    }
}

bool try_scatter(context_state& context, node& root, const view_data& target) {
    const borrowed_workspace space;
    // With the values first, the origin becomes the last operand, which gives the shape.
    for (node* const value : {root.inputs[2], &root}) {
        space->outputs.push_back({node_ptr::share(value), nullptr});
        space->own.push_back(value);
    }
    space->own.push_back(&root);
    evaluate_repeats(space->own);
    return space->try_scatter(context, target, root.type);
}

void compute(context_state& context, node& root, const view_data& result,
             std::span<node* const> own) {
    const borrowed_workspace space;
    space->outputs.push_back({node_ptr::share(&root), &result});
    space->own.assign(own.begin(), own.end());
    space->own.push_back(&root);
    space->run(context);
}

view_data evaluate_in(const char* operation, context_state& context, node& root,
                      std::span<node* const> own) {
    view_data result = allocate_array(operation, context, root.type, shape_of(root));
    const std::array only_root{&root};
    evaluate_repeats(own.empty() ? only_root : own);
    compute(context, root, result, own);
    return result;
}

void prepare_to_read(const operand& empty) {
    const auto is_computed = [&] {
        const graph_lock lock;
        return empty.expression->code != op::load;
    };
    if (empty.expression != nullptr && is_computed()) {
        evaluate(empty, empty.type.type);
    }
}

view_data evaluate(const operand& value, dtype type) {
    if (value.data != nullptr && !value.data->memory && value.data->layout.shape == shape{0}) {
        return {}; // Copying a default array must not start a context.
    }
    const node_ptr root = convert("eval", value, type);
    const std::array held{root.get(), value.owner.get()};
    return evaluate_in("eval", context_or_current(root->context), *root,
                       std::span{held}.first(value.owner ? 2 : 1));
}

} // namespace kiln::detail
