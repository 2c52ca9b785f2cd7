// `source` and `explain`: plans a statement as the runner would, with no compile and no launch.
#include <kiln/inspect.hpp>

#include <algorithm>
#include <cstring>
#include <deque>
#include <numeric>

#include "array/apply.hpp"
#include "array/current.hpp"
#include "array/flatten.hpp"
#include "array/graph.hpp"
#include "array/graph_lock.hpp"
#include "cache/difference.hpp"
#include "inspect/explain_graph.hpp"
#include "ir/layout.hpp"
#include "plan/planner.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// An argument that the plan fixes: null, an integer, or a vector of them.
std::string constant_text(const codegen::parameter& parameter, const runtime::argument& value) {
    if (parameter.what == codegen::parameter::role::faults ||
        parameter.what == codegen::parameter::role::check) {
        return "for the log of indices out of range";
    }
    std::array<std::int32_t, 4> narrow{};
    std::array<std::int64_t, 2> wide{};
    std::memcpy(narrow.data(), value.bytes.data(), sizeof narrow);
    std::memcpy(wide.data(), value.bytes.data(), sizeof wide);
    const char last = parameter.type.back();
    const std::size_t count = last == '2' ? 2 : last == '3' ? 3 : 1;
    const std::string numbers = parameter.type.starts_with("long")
                                    ? join(std::span{wide}.first(count), ", ")
                                    : join(std::span{narrow}.first(count), ", ");
    return value.size == 0 ? "null" : count > 1 ? concat('(', numbers, ')') : numbers;
}

void add_new(std::vector<std::string>& sources, const std::string& next) {
    if (std::ranges::count(sources, next) == 0) {
        sources.push_back(next);
    }
}

class explanation final : private plan::plan_user {
public:
    explanation(const ir::statement& work, const ir::target& device)
        : work_{work}, device_{device} {
        plan::planner{}.plan(work, {&device, this, &steps_});
        take_early(steps_);
    }

    void add_sources(std::vector<std::string>& sources) const {
        for (const kernel& one : kernels_) {
            add_new(sources, one.text.source);
        }
    }

    [[nodiscard]] std::string text() const {
        const auto is_used = [](std::int64_t bytes) { return bytes > 0; };
        // The first temporaries hold only the scratch memory and the table of a launch.
        const std::span values = std::span{most_bytes_}.subspan(plan::binder::launch_temporaries);
        std::string all = concat("kernels: ", kernels_.size(),
                                 "\ntemporaries: ", std::ranges::count_if(values, is_used), '\n');
        if (std::ranges::any_of(values, is_used)) {
            all += concat("temporary bytes at most: ",
                          std::accumulate(values.begin(), values.end(), std::int64_t{0}), '\n');
        }
        for (int number = 0; const kernel& one : kernels_) {
            all += concat("kernel ", ++number, ": ", one.text.description, '\n',
                          one.lines.empty() ? "  no elements, so no launch\n" : one.lines,
                          one.launches > most_shown
                              ? concat("  and ", one.launches - most_shown, " more launches\n")
                              : "");
        }
        return all;
    }

private:
    static constexpr int most_shown = 6;

    struct kernel {
        codegen::program_text text;
        std::string lines{};
        std::int64_t launches = 0;
    };

    plan::planned_program program_for(const ir::formula& code) override {
        take_early(steps_); // A call belongs to the kernel before this one.
        steps_.clear();
        return {&kernels_.emplace_back(codegen::generate(code, device_)).text, nullptr};
    }

    void take_early(plan::statement_plan& steps) override {
        for (const plan::plan_step& next : steps.steps) {
            if (const auto* const launch = std::get_if<plan::launch_step>(&next)) {
                describe(*launch);
            } else if (const auto* const call = std::get_if<plan::call_step>(&next)) {
                kernels_.back().lines += concat("  ", call->description, '\n');
            } else if (const auto* const reserved = std::get_if<plan::reserve_step>(&next)) {
                const auto number = static_cast<std::size_t>(reserved->temporary);
                most_bytes_.resize(std::max(most_bytes_.size(), number + 1));
                bytes_.resize(most_bytes_.size());
                bytes_[number] = reserved->bytes;
                most_bytes_[number] = std::max(most_bytes_[number], reserved->bytes);
            }
        }
    }

    void describe(const plan::launch_step& launch) {
        kernel& owner = *std::ranges::find_if(kernels_, [&](const kernel& one) {
            return std::ranges::any_of(one.text.entries,
                                       [&](const auto& entry) { return &entry == launch.entry; });
        });
        if (++owner.launches > most_shown) {
            return;
        }
        const runtime::work_range& range = launch.range;
        owner.lines += concat("  launch `", launch.entry->name, "` on ",
                              join(std::span{range.global}.first(range.dimensions), " x "),
                              " work-items, in groups of ",
                              join(std::span{range.local}.first(range.dimensions), " x "), '\n');
        const std::span patches = launch.patches.of(steps_.patches);
        for (int position = 0; const codegen::parameter& one : launch.entry->parameters) {
            const auto patch = std::ranges::find(patches, position, &plan::patch::position);
            owner.lines +=
                concat("    ", padded(one.name, 14), padded(one.type, 22),
                       patch != patches.end()
                           ? value_text(*patch)
                           : constant_text(one, launch.arguments.of(steps_.arguments)[position]),
                       '\n');
            ++position;
        }
    }

    std::string value_text(const plan::patch& one) {
        switch (one.what) {
        case plan::patch::kind::memory:
            return concat(work_.operands[one.source].type, ' ',
                          work_.operands[one.source].where->shape);
        case plan::patch::kind::offset:
            return concat(work_.operands[one.source].where->offset + one.shift);
        case plan::patch::kind::buffer:
            return concat(work_.buffers[one.source].type, ", ",
                          ir::layout_of(work_.buffers[one.source].reach).shape[0], " elements");
        case plan::patch::kind::buffer_offset:
            return concat(work_.buffers[one.source].reach.first);
        case plan::patch::kind::scalar:
            return ir::to_text(
                ir::decode(work_.scalars[one.source].bytes, work_.scalars[one.source].type));
        case plan::patch::kind::temporary:
            break;
        }
        return concat("a temporary of ", bytes_[one.source], " bytes");
    }

    const ir::statement& work_;
    const ir::target& device_;
    plan::statement_plan steps_;
    std::deque<kernel> kernels_;
    std::vector<std::int64_t> bytes_; ///< Of each temporary, as it is now and at its largest.
    std::vector<std::int64_t> most_bytes_ =
        std::vector<std::int64_t>(plan::binder::launch_temporaries);
};

/// What some work would run, both as source and in words.
struct findings {
    std::vector<std::string> sources;
    std::string text;

    void add(const ir::statement& work, const ir::target& device) {
        const explanation planned{work, device};
        planned.add_sources(sources);
        text += planned.text();
    }
};

/// The statement that would evaluate `value` into a new array.
findings inspect(const char* operation, const operand& value) {
    const node_ptr root = convert(operation, value, value.type.type);
    const layout order = ir::contiguous_layout(shape_of(*root));
    const runtime::device& device = context_or_current(root->context).device();
    flattener flat;
    graph_lock lock;
    const int position = flat.add(*root);
    const reading pinned{flat.nodes()};
    lock.unlock();
    storage result;
    flat.statement().add_operand({&result, &order, root->type, op::store}, position);
    findings found{{}, concat("device: ", device.info.name, '\n')};
    found.add(flat.statement(), device.target);
    return found;
}

findings inspect(block body) {
    constexpr std::size_t most_parts = 100;
    const graph_state graph{body, true};
    const std::span parts = graph.recorded().entries().first(graph.own_entries());
    if (parts.empty()) {
        return {{}, "no statements\n"};
    }
    context_state& context = *graph.recorded().context();
    const ir::target& device = context.device().target;
    findings found{{}, concat("device: ", context.device().info.name, '\n')};
    ir::statement work;
    std::vector<layout> layouts;
    std::size_t shown = std::string::npos;
    for (std::size_t number = 0; const auto& part : parts) {
        shown = number == most_parts ? found.text.size() : shown;
        found.text += concat("part ", ++number, ", ");
        const schedule::run& run = part->statements;
        if (part->command) {
            const std::string name = schedule::name_of(context, part->command->get());
            found.text += name + '\n';
            for (const cache::record_ptr& program : graph.programs()) {
                if (name.ends_with(" of " + program->text->description)) {
                    add_new(found.sources, program->text->source);
                }
            }
        } else if (run.method() == schedule::method::plain) {
            found.text += "one statement\n";
            run.all.restore(run.all.statements.front(), work, layouts);
            found.add(work, device);
        } else {
            found.text += schedule::describe(run);
            add_new(found.sources, schedule::issuer{true}.text_for(run, device).source);
        }
    }
    if (parts.size() > most_parts) {
        found.text =
            concat(found.text.substr(0, shown), "and ", parts.size() - most_parts, " more\n");
    }
    return found;
}

} // namespace

std::string source(const operand& value) { return join(inspect("source", value).sources, "\n"); }
std::string explain(const operand& value) { return inspect("explain", value).text; }
std::string source(block body) { return join(inspect(body).sources, "\n"); }
std::string explain(block body) { return inspect(body).text; }

} // namespace kiln::detail
