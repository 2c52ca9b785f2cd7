// Launching hand-written kernels.
#include <kiln/kernel.hpp>

#include <algorithm>
#include <bit>
#include <vector>

#include <kiln/error.hpp>

#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/preserve.hpp"
#include "array/staging.hpp"
#include "array/threads.hpp"
#include "cache/tally.hpp"
#include "codegen/meta_kernel.hpp"
#include "ir/shape.hpp"
#include "ops/indexing/axis_tables.hpp"
#include "ops/user_code/user_kernel.hpp"
#include "plan/binder.hpp"
#include "support/on_exit.hpp"
#include "support/recycler.hpp"
#include "support/text.hpp"
#include "support/user_lines.hpp"

namespace kiln::detail {

namespace {

using codegen::user_kernel;
using codegen::user_parameter;
using runtime::argument;
using parameter_kind = user_parameter::kind;

class kernel_writer final : public cache::program_writer {
public:
    explicit kernel_writer(const user_kernel& code) noexcept : code_{code} {}

    [[nodiscard]] std::string_view key() const override { return code_.key; }
    [[nodiscard]] codegen::program_text write(const ir::target& /*device*/) const override {
        return codegen::generate(code_);
    }

private:
    const user_kernel& code_;
};

cache::compiled_ptr program_for(context_state& context, const user_kernel& code) {
    try {
        return context.programs().get(kernel_writer{code});
    } catch (const build_error& failure) {
        // The message quotes the user's line as it was written, and not as kiln edited it.
        const std::string_view written = std::string_view{code.key}.substr(code.title.size() + 1);
        const std::string_view rest = std::string_view{failure.what()}.substr(
            point_at_user_line(failure.source(), failure.log()).size());
        const std::string source =
            without_user_lines(failure.source()) + user_lines(code.title, written);
        throw build_error{concat(point_at_user_line(source, failure.log()), rest), failure.source(),
                          failure.log()};
    }
}

/// The type of a scalar parameter.
dtype type_of_scalar(const user_parameter& parameter) {
    auto type = dtype::uint8;
    while (codegen::type_name(type) != parameter.element) {
        type = static_cast<dtype>(static_cast<int>(type) + 1);
    }
    return parameter.lanes == 2 ? complex_type(type) : type;
}

bool points_to(const user_parameter& parameter, dtype type) {
    const std::string_view element = parameter.element;
    return element.empty() || element == codegen::type_name(real_type(type)) ||
           (type == dtype::boolean && (element == "bool" || element == "char")) ||
           (type == dtype::float16 && element == "half");
}

/// Where a view starts, counted in real numbers.
std::int64_t first_part(const layout& where, dtype type) {
    return where.offset * (is_complex(type) ? 2 : 1);
}

/// Describes `given` for an error if `parameter` cannot take it. Otherwise the text is empty.
std::string misfit(const user_parameter& parameter, const kernel_argument& given) {
    const auto [type, is_scalar] = given.value.type;
    if (given.local_element_bytes != 0) {
        return parameter.what == parameter_kind::local ? "" : "local memory";
    }
    if (is_scalar) {
        const bool fits =
            parameter.what == parameter_kind::scalar &&
            kind_of(type) <= std::max(kind_of(type_of_scalar(parameter)), kind::signed_integer);
        return fits ? "" : concat("the ", type, " scalar ", ir::to_text(given.value.value));
    }
    if (parameter.what == parameter_kind::scalar || parameter.what == parameter_kind::local ||
        !points_to(parameter, type)) {
        return concat("an array of ", type);
    }
    return parameter.what == parameter_kind::output && !given.writable
               ? "a const array, a read-only view or an expression; if the kernel only reads it, "
                 "point to const"
               : "";
}

/// Checks each argument against its parameter, and fills in the `value` of the writable ones.
/// Returns the context of the arrays, or null if there are none.
context_state* check_arguments(const user_kernel& code, std::span<kernel_argument> given) {
    const char* const name = code.title.c_str();
    if (given.size() != code.parameters.size()) {
        fail<value_error>(name, ": it has ", code.parameters.size(), " parameters, and was given ",
                          given.size(), " arguments");
    }
    context_state* found = nullptr;
    for (std::size_t i = 0; i < given.size(); ++i) {
        const user_parameter& parameter = code.parameters[i];
        if (const std::optional<operand_ref> place = given[i].writable) {
            given[i].value = parameter.what == parameter_kind::output
                                 ? operand_of(writable_data(name, *place), place->type)
                                 : to_operand(*place);
        }
        if (const std::string wrong = misfit(parameter, given[i]); !wrong.empty()) {
            fail<value_error>(name, ": parameter ", i + 1, ", `", parameter.declaration,
                              "`, cannot take ", wrong);
        }
        found = common_context(name, found, context_of(given[i].value));
    }
    return found;
}

void check_range(const user_kernel& code, const shape& counts, const shape* group_size) {
    const char* const name = code.title.c_str();
    if (counts.empty() || counts.size() > 3 || ir::checked_count(name, counts) < 0) {
        fail<shape_error>(name, ": ", counts,
                          " is not a range of one to three dimensions that a "
                          "device can count");
    }
    if (group_size == nullptr && !code.group_feature.empty()) {
        fail<value_error>(name, ": it uses ", code.group_feature,
                          ", so its work-groups matter; use launch_groups");
    }
    if (group_size != nullptr &&
        (group_size->size() != counts.size() || ir::checked_count(name, *group_size) <= 0)) {
        fail<shape_error>(name, ": ", counts, " groups cannot have the size ", *group_size);
    }
}

/// PoCL compiles again for each group size, so a CPU has one for each number of dimensions.
shape group_size_for(const shape& items, const runtime::device& device, int limit) {
    const bool is_fixed = !device.info.is_gpu;
    const std::int64_t wanted = is_fixed ? 1024 : 256;
    auto room = static_cast<std::int64_t>(
        std::bit_floor(static_cast<std::uint64_t>(std::min<std::int64_t>(wanted, limit))));
    shape size;
    for (int axis = 0; axis < ndim_of(items); ++axis) {
        const std::int64_t most = axis == ndim_of(items) - 1 ? room : axis == 0 ? 64 : 16;
        const auto needed = static_cast<std::int64_t>(
            is_fixed ? most : std::bit_ceil(static_cast<std::uint64_t>(items[axis])));
        size.push_back(std::bit_floor(static_cast<std::uint64_t>(
            std::min({room, most, needed, std::int64_t{device.target.max_group_extents[axis]}}))));
        room /= size[axis];
    }
    return size;
}

/// Covers at least `counts` work-items, or exactly so many groups of a given size.
runtime::work_range range_for(const char* name, const shape& counts, const shape* given_size,
                              const runtime::device& device, const runtime::kernel& entry) {
    const shape size =
        given_size != nullptr ? *given_size : group_size_for(counts, device, entry.group_limit());
    runtime::work_range range{static_cast<unsigned>(counts.size()), {1, 1, 1}, {1, 1, 1}};
    for (std::size_t axis = 0; axis < std::min(counts.size(), range.local.size()); ++axis) {
        const int most = std::min(device.target.max_group_extents[axis], entry.group_limit());
        if (size[axis] > most || element_count(size) > entry.group_limit()) {
            fail<value_error>(name, ": groups of size ", size, " are too large for ",
                              device.info.name, ", where it can have ", entry.group_limit(),
                              " work-items, and ", most, " in dimension ", axis);
        }
        const std::int64_t groups =
            given_size != nullptr ? counts[axis] : divide_up(counts[axis], size[axis]);
        if (groups > INT32_MAX) {
            fail<value_error>(name, ": ", groups, " groups in dimension ", axis, " are too many");
        }
        range.local[axis] = static_cast<std::size_t>(size[axis]);
        range.global[axis] = static_cast<std::size_t>(groups * size[axis]);
    }
    return range;
}

/// Keeps its working memory from one launch to the next.
class kernel_launcher {
public:
    void launch(const user_kernel& code, const shape& counts, const shape* group_size,
                std::span<kernel_argument> given) {
        const on_exit let_go{[this] { temporaries_.clear(); }};
        check_range(code, counts, group_size);
        name_ = code.title.c_str();
        context_ = &context_or_current(check_arguments(code, given));
        const cache::compiled_ptr program = program_for(*context_, code);
        mover_ = program->kernels[1];
        runtime::kernel& entry = *program->kernels[0];
        const runtime::work_range range =
            range_for(name_, counts, group_size, context_->device(), entry);
        bind_values(code, given);
        if (element_count(counts) == 0) {
            return;
        }
        const runtime::storage_lock whole{[&](runtime::storage_lock::use_list& uses) {
            for (std::size_t i = 0; i < given.size(); ++i) {
                const operand& value = given[i].value;
                if (value.expression != nullptr) {
                    list_reads({&value.expression, 1}, uses);
                } else if (value.data != nullptr) {
                    uses.push_back(code.parameters[i].what == parameter_kind::output
                                       ? argument::buffer(value.data->memory.get())
                                       : argument::input(value.data->memory.get()));
                }
            }
        }};
        for (std::size_t i = 0; i < given.size(); ++i) {
            const parameter_kind what = code.parameters[i].what;
            if (what == parameter_kind::input || what == parameter_kind::output) {
                bind_array(i, code.parameters[i], given[i].value);
            }
        }
        preserve_outputs(code, given);
        bind_items(range, group_size == nullptr ? counts : shape{});
        context_->stream().launch(entry, arguments_, range);
        cache::count_launch();
        for (const temporary& one : temporaries_) {
            if (one.target != nullptr) {
                move(*one.target, one.packed, true);
            }
        }
    }

    kernel_launcher* next_spare = nullptr;

private:
    struct temporary {
        view_data packed;
        const operand* target; ///< Where its elements go afterwards, or null.
    };

    /// The inputs that were expressions have been evaluated, and need no preserving.
    static void preserve_outputs(const user_kernel& code, std::span<kernel_argument> given) {
        for (kernel_argument& one : given) {
            one.value.owner = {};
        }
        for (std::size_t i = 0; i < given.size(); ++i) {
            if (code.parameters[i].what == parameter_kind::output) {
                preserve(*given[i].value.data, given[i].value.type.type);
            }
        }
    }

    /// Binds the scalars and the local memory. These can be refused, so they come before any
    /// launch.
    void bind_values(const user_kernel& code, std::span<const kernel_argument> given) {
        arguments_.assign(given.size(), {});
        scalars_.clear();
        wide_int local_bytes = 0;
        for (std::size_t i = 0; i < given.size(); ++i) {
            if (code.parameters[i].what == parameter_kind::scalar) {
                const dtype type = type_of_scalar(code.parameters[i]);
                node& value = *scalars_.emplace_back(make_scalar(name_, given[i].value, type));
                arguments_[i] = plan::argument_for(
                    ir::typed_value{value.bytes, type, value.source ? &value : nullptr});
            } else if (code.parameters[i].what == parameter_kind::local) {
                const wide_int bytes =
                    wide_int{given[i].local_count} * given[i].local_element_bytes;
                local_bytes += bytes;
                if (bytes < 0 || local_bytes > context_->device().local_memory_bytes) {
                    fail<value_error>(name_, ": no room for ", given[i].local_count,
                                      " elements of `", code.parameters[i].declaration, "` in the ",
                                      context_->device().local_memory_bytes,
                                      " bytes of local memory of ", context_->device().info.name);
                }
                arguments_[i] = argument::local(std::max(static_cast<std::uint32_t>(bytes), 1U));
            }
        }
    }

    void bind_array(std::size_t position, const user_parameter& parameter, const operand& value) {
        const bool is_written = parameter.what == parameter_kind::output;
        const view_data* data = value.data;
        if (data != nullptr && value.expression != nullptr) {
            // `data` lives in the expression, which `preserve_outputs` releases before the launch.
            data = &temporaries_.emplace_back(temporary{*data, nullptr}).packed;
        }
        if (data == nullptr) {
            const node_ptr root = convert(name_, value, value.type.type);
            temporaries_.push_back({evaluate_in(name_, *context_, *root), nullptr});
            data = &temporaries_.back().packed;
        } else if (!can_point_into(parameter, data->layout, value.type.type)) {
            temporaries_.push_back(
                {allocate_array(name_, *context_, value.type.type, data->layout.shape),
                 is_written ? &value : nullptr});
            data = &temporaries_.back().packed;
            move(value, *data, false);
        }
        const bool is_empty = element_count(data->layout.shape) == 0;
        const storage* const memory = is_empty ? nullptr : data->memory.get();
        arguments_[position] = is_written ? argument::buffer(memory) : argument::input(memory);
        if (parameter.has_offset()) {
            arguments_.push_back(argument::value(std::int64_t{
                is_empty ? 0 : first_part(data->layout, value.type.type) / parameter.lanes}));
        }
    }

    static bool can_point_into(const user_parameter& parameter, const layout& where, dtype type) {
        const bool is_aligned = parameter.has_offset()
                                    ? first_part(where, type) % parameter.lanes == 0
                                    : where.offset == 0;
        return element_count(where.shape) == 0 || (is_aligned && ir::is_contiguous(where));
    }

    /// Binds the numbers of work-items that were asked for, and whether `range` has more. `wanted`
    /// is empty for a launch of whole groups.
    void bind_items(const runtime::work_range& range, const shape& wanted) {
        bool is_rounded = false;
        for (int axis = 0; axis < 3; ++axis) {
            const std::uint64_t items = axis < ndim_of(wanted) ? wanted[axis] : range.global[axis];
            is_rounded = is_rounded || items != range.global[axis];
            arguments_.push_back(argument::value(items));
        }
        arguments_.push_back(argument::value(std::int32_t{is_rounded ? 1 : 0}));
    }

    /// Copies the elements of a view to `packed`, or back.
    void move(const operand& view, const view_data& packed, bool back) {
        const dtype type = view.type.type;
        const layout& where = view.data->layout;
        axis_table axes;
        for (int axis = ndim_of(where.shape) - 1; axis >= 0; --axis) {
            axes.add(where.shape[axis], where.strides[axis]);
        }
        const view_data table = axes.upload(name_, *context_);
        const storage* const spread = view.data->memory.get();
        const std::int64_t count = element_count(packed.layout.shape);
        const std::array arguments{argument::buffer(back ? spread : packed.memory.get()),
                                   argument::input(back ? packed.memory.get() : spread),
                                   argument::value(std::int32_t{back ? 1 : 0}),
                                   argument::value(std::int32_t{size_of(type)}),
                                   argument::value(where.offset),
                                   argument::input(table.memory.get()),
                                   argument::value(count)};
        context_->stream().launch(*mover_, arguments,
                                  range_for(name_, {count}, nullptr, context_->device(), *mover_));
        cache::count_launch();
    }

    const char* name_ = nullptr;
    context_state* context_ = nullptr;
    runtime::kernel* mover_ = nullptr;
    std::vector<argument> arguments_;
    std::vector<node_ptr> scalars_; ///< The arguments borrow from these.
    std::vector<temporary> temporaries_;
};

} // namespace

std::shared_ptr<const user_kernel> define_kernel(std::string_view name, std::string_view source) {
    return std::make_shared<const user_kernel>(codegen::read_kernel(name, source));
}

void launch_kernel(const user_kernel& code, const shape& counts, const shape* group_size,
                   std::span<kernel_argument> arguments) {
    recycler<kernel_launcher, 2>::borrow()->launch(code, counts, group_size, arguments);
}

} // namespace kiln::detail
