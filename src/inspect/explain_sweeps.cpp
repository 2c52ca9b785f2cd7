// Runs the scheduler of reductions with no device, and writes down what it asks for.
#include <algorithm>

#include "inspect/explain_parts.hpp"
#include "plan/launch.hpp"
#include "plan/sweeper.hpp"
#include "ops/matmul/product.hpp"
#include "support/text.hpp"

namespace kiln::detail::plan {

namespace {

class narrator final : public plan::reduction_backend {
public:
    narrator(const ir::statement& work, const codegen::program_text& text)
        : work_{work}, text_{text} {}

    storage* reserve(int purpose, std::int64_t bytes) override {
        bytes_[purpose] = std::max(bytes_[purpose], bytes);
        return nullptr;
    }

    void protect(ir::statement& /*work*/, bool /*one_kernel*/) override {}

    void launch(const plan::reduction_launch& next) override {
        if (++launches_ > most_shown) {
            return;
        }
        const codegen::entry_point& entry = text_.entries[text_.find(next.geometry.kernel)];
        report_ += launch_line(entry, std::span{next.geometry.global}.first(2),
                               std::span{next.geometry.local}.first(2));
        for (const codegen::parameter& parameter : entry.parameters) {
            report_ += argument_line(parameter, value_text(parameter, next));
        }
    }

    void multiply(const plan::matrix_product& product) override {
        report_ += concat("  the kernels of matmul, for ", product.batches.volume(), " times (",
                          product.rows.extent, ", ", product.depth.extent, ") by (",
                          product.depth.extent, ", ", product.columns.extent, ")\n");
    }

    explanation result() {
        if (launches_ > most_shown) {
            report_ += concat("  and ", launches_ - most_shown, " more launches\n");
        }
        explanation all{report_};
        for (const std::int64_t bytes : bytes_) {
            all.temporaries += bytes > 0 ? 1 : 0;
            all.temporary_bytes += bytes;
        }
        return all;
    }

private:
    static constexpr int most_shown = 6;

    [[nodiscard]] std::string value_text(const codegen::parameter& parameter,
                                         const plan::reduction_launch& next) const {
        if (const auto value = reduction_value(parameter, next)) {
            return parameter.type == "long2" ? concat('(', join(*value, ", "), ')')
                                             : concat((*value)[0]);
        }
        switch (parameter.what) {
        case role::table:
            return next.geometry.tabled.empty() ? "null" : "extents and strides";
        case role::scratch:
            return concat(next.geometry.scratch_bytes, " bytes");
        case role::partials:
            return concat(next.geometry.settings.partial_bytes, " bytes for each reduction");
        default:
            return statement_value_text(parameter, work_);
        }
    }

    const ir::statement& work_;
    const codegen::program_text& text_;
    std::array<std::int64_t, purposes> bytes_{};
    std::int64_t launches_ = 0;
    std::string report_;
};

} // namespace

explanation explain_sweeps(const ir::statement& work, const codegen::program_text& text,
                           const ir::target& device) {
    // The scheduler compares the operands' memory, and the new result has none yet.
    storage result;
    ir::statement scheduled = work;
    scheduled.operands.back().memory = &result;
    narrator listener{work, text};
    plan::reduction_planner{}.run(scheduled, {&device, &text.sizes, device.max_group_size, &listener});
    return listener.result();
}

} // namespace kiln::detail::plan
