// Copying between the host and the device.
#include <cstring>
#include <functional>
#include <type_traits>
#include <vector>

#include <kiln/detail/host_vector.hpp>
#include <kiln/error.hpp>

#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/reuse.hpp"
#include "array/staging.hpp"
#include "device/scheduler.hpp"
#include "device/shortage.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

/// Appends the numbers of `list`, which stands at `depth` and must agree with `extents`.
void gather(const nested_list& list, const shape& extents, int depth, dtype type,
            std::vector<std::byte>& bytes) {
    const bool expects_value = depth == ndim_of(extents);
    if (list.is_value != expects_value ||
        (!expects_value && static_cast<std::int64_t>(list.count) != extents[depth])) {
        fail<shape_error>(
            "array: the braced list is ragged: it starts as shape ", extents, ", but has ",
            list.is_value ? "a number" : concat("a list of ", list.count), " at depth ", depth);
    }
    if (list.is_value) {
        const ir::element_bytes element = ir::encode("array", list.value, type);
        bytes.insert(bytes.end(), element.begin(), element.begin() + size_of(type));
    }
    for (const nested_list& item : std::span{list.items, list.count}) {
        gather(item, extents, depth + 1, type, bytes);
    }
}

/// Rounds doubles on the host, so that a narrower array needs no float64 from the device.
template <class Narrow, class Wide>
view_data upload_narrowed(const shape& extents, const host_elements& wide) {
    std::vector<Narrow> narrow =
        host_vector<Narrow>("asarray", {.type = {dtype_of<Narrow>}}, wide.count);
    for (const Wide value : std::span{static_cast<const Wide*>(wide.first), wide.count}) {
        using part = type_of<real_type(dtype_of<Narrow>)>;
        narrow.emplace_back(
            static_cast<std::conditional_t<complex_number<Wide>, Narrow, part>>(value));
    }
    return upload(dtype_of<Narrow>, extents, {dtype_of<Narrow>, narrow.data(), wide.count});
}

} // namespace

void reserve_on_host(const char* operation, const operand& like, std::size_t count,
                     std::size_t element_bytes, void* elements,
                     void (*reserve)(void* elements, std::size_t count)) {
    if (count == 0) {
        return;
    }
    context_state& context = context_or_current(context_of(like));
    runtime::check_fits_one_buffer(context.device().info, operation, count, like.type.type);
    const auto attempt = [&] { reserve(elements, count); };
    runtime::retry_if_short(context, operation, count * element_bytes, std::cref(attempt));
}

view_data upload(dtype type, const shape& extents, const host_elements& elements) {
    const shape fitted = ir::fit_shape("asarray", shape{elements.count}, extents);
    if (elements.type == dtype::float64 && type == dtype::float32) {
        return upload_narrowed<float, double>(fitted, elements);
    }
    if (elements.type == dtype::float64 && type == dtype::float16) {
        return upload_narrowed<half, double>(fitted, elements);
    }
    if (elements.type == dtype::float64 && type == dtype::complex64) {
        return upload_narrowed<std::complex<float>, double>(fitted, elements);
    }
    if (elements.type == dtype::complex128 && type == dtype::complex64) {
        return upload_narrowed<std::complex<float>, std::complex<double>>(fitted, elements);
    }
    context_state& context = context_or_current();
    view_data data = allocate_array("asarray", context, elements.type, fitted);
    context.stream().write(*data.memory,
                           {static_cast<const std::byte*>(elements.first),
                            elements.count * static_cast<std::size_t>(size_of(elements.type))});
    return elements.type == type ? data : evaluate({.type = {elements.type}, .data = &data}, type);
}

view_data upload(dtype type, const nested_list& list) {
    shape extents;
    for (const nested_list* level = &list; level != nullptr && !level->is_value;
         level = level->count > 0 ? level->items : nullptr) {
        extents.push_back(level->count);
    }
    std::vector<std::byte> bytes;
    gather(list, extents, 0, type, bytes);
    return upload(type, extents,
                  {type, bytes.data(), static_cast<std::size_t>(element_count(extents))});
}

void download(const operand& value, void* elements) {
    const std::int64_t count = element_count(shape_of(value));
    if (count == 0) {
        prepare_to_read(value);
        return;
    }
    const dtype type = value.type.type;
    const readable stored{value};
    const view_data source = stored.is_contiguous() ? *value.data : evaluate(value, type);
    source.memory->owner->stream().read(
        *source.memory, static_cast<std::uint64_t>(source.layout.offset * size_of(type)),
        {static_cast<std::byte*>(elements), static_cast<std::size_t>(count * size_of(type))});
    source.memory->owner->after_wait(false);
    if (value.data == nullptr && value.expression != nullptr) {
        keep_result(*value.expression, source);
    }
}

void download_item(const char* operation, const operand& value, void* element) {
    if (const std::int64_t count = element_count(shape_of(value)); count != 1) {
        fail<value_error>(operation, ": needs exactly one element, and shape ", shape_of(value),
                          " has ", count);
    }
    if (value.data == nullptr) {
        download(value, element);
        return;
    }
    const readable stored{value};
    const storage& memory = *value.data->memory;
    const auto size = static_cast<std::uint64_t>(size_of(value.type.type));
    runtime::context& owner = *memory.owner;
    owner.scheduler().read_element(owner.stream(), memory, value.data->layout.offset * size,
                                   {static_cast<std::byte*>(element), size});
    owner.after_wait(false);
}

} // namespace kiln::detail
