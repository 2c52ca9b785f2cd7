// `source` and `explain`: plans a statement as the runner would, with no compile and no launch.
#include <kiln/inspect.hpp>

#include <algorithm>
#include <cstring>
#include <deque>
#include <numeric>

#include "array/apply.hpp"
#include "array/current.hpp"
#include "array/flatten.hpp"
#include "array/graph_lock.hpp"
#include "ir/layout.hpp"
#include "plan/planner.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

std::string padded(std::string text, std::size_t width) {
    text.resize(std::max(text.size() + 1, width), ' ');
    return text;
}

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

class explanation final : private plan::plan_user {
public:
    /// Plans the statement that would evaluate `value` into a new array.
    explanation(const char* operation, const operand& value) {
        const node_ptr root = convert(operation, value, value.type.type);
        const layout order = ir::contiguous_layout(shape_of(*root));
        device_ = &context_or_current(root->context).device();
        graph_lock lock;
        const int position = flat_.add(*root);
        const reading pinned{flat_.nodes()};
        lock.unlock();
        storage result;
        flat_.statement().add_operand({&result, &order, root->type, op::store}, position);
        plan::planner{}.plan(flat_.statement(), {&device_->target, this, &steps_});
        take_early(steps_);
    }

    [[nodiscard]] std::string source() const {
        std::vector<std::string> sources;
        for (const kernel& one : kernels_) {
            if (std::ranges::count(sources, one.text.source) == 0) {
                sources.push_back(one.text.source);
            }
        }
        return join(sources, "\n");
    }

    [[nodiscard]] std::string text() const {
        const auto is_used = [](std::int64_t bytes) { return bytes > 0; };
        // The first temporaries hold only the scratch memory and the table of a launch.
        const std::span values = std::span{most_bytes_}.subspan(plan::binder::launch_temporaries);
        std::string all = concat("device: ", device_->info.name, "\nkernels: ", kernels_.size(),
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
        return {&kernels_.emplace_back(codegen::generate(code, device_->target)).text, nullptr};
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
        const ir::statement& work = flat_.statement();
        switch (one.what) {
        case plan::patch::kind::memory:
            return concat(work.operands[one.source].type, ' ',
                          work.operands[one.source].where->shape);
        case plan::patch::kind::offset:
            return concat(work.operands[one.source].where->offset + one.shift);
        case plan::patch::kind::buffer:
            return concat(work.buffers[one.source].type, ", ",
                          ir::layout_of(work.buffers[one.source].reach).shape[0], " elements");
        case plan::patch::kind::buffer_offset:
            return concat(work.buffers[one.source].reach.first);
        case plan::patch::kind::scalar:
            return ir::to_text(
                ir::decode(work.scalars[one.source].bytes, work.scalars[one.source].type));
        case plan::patch::kind::temporary:
            break;
        }
        return concat("a temporary of ", bytes_[one.source], " bytes");
    }

    const runtime::device* device_ = nullptr;
    flattener flat_;
    plan::statement_plan steps_;
    std::deque<kernel> kernels_;
    std::vector<std::int64_t> bytes_; ///< Of each temporary, as it is now and at its largest.
    std::vector<std::int64_t> most_bytes_ =
        std::vector<std::int64_t>(plan::binder::launch_temporaries);
};

} // namespace

std::string source(const operand& value) { return explanation{"source", value}.source(); }

std::string explain(const operand& value) { return explanation{"explain", value}.text(); }

} // namespace kiln::detail
