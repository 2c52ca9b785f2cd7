// Transfers that do not wait, and pinned and mapped memory.
#include <kiln/transfer.hpp>

#include <algorithm>
#include <array>
#include <exception>

#include "array/assign.hpp"
#include "array/current.hpp"
#include "array/preserve.hpp"
#include "array/staging.hpp"
#include "array/stream_access.hpp"
#include "device/background.hpp"
#include "device/deferral.hpp"
#include "device/host_memory.hpp"
#include "device/scheduler.hpp"
#include "device/shortage.hpp"
#include "device/storage_lock.hpp"
#include "device/transfers.hpp"
#include "ir/layout.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

void check_count(const char* operation, const shape& extents, std::size_t count) {
    if (static_cast<std::size_t>(element_count(extents)) != count) {
        fail<shape_error>(operation, ": shape ", extents, " has ", element_count(extents),
                          " elements, and the host memory has ", count);
    }
}

/// `data` must be contiguous, and not empty.
event copy(dtype type, const view_data& data, void* first, bool is_upload) {
    const std::shared_ptr<runtime::context>& owner = data.memory->owner;
    runtime::check_ptr checks;
    runtime::event_ptr done = runtime::transfer(
        owner->stream(),
        {data.memory.get(), static_cast<std::uint64_t>(data.layout.offset * size_of(type)),
         static_cast<std::byte*>(first),
         static_cast<std::size_t>(element_count(data.layout.shape) * size_of(type)), is_upload},
        checks);
    return checks ? stream_access::make_event(
                        std::move(done), [owner, checks] { owner->scheduler().verify(checks); })
                  : stream_access::make_event(std::move(done));
}

void spread_out(dtype type, const view_data& target, const view_data& packed) {
    assign(std::array{destination{type, &target, nullptr}},
           std::array{operand{.type = {type}, .data = &packed}});
    runtime::settle_deferred("upload");
}

/// With nothing to copy, a transfer still takes its place in the stream.
event mark_stream(context_state* owner) {
    if (owner == nullptr) {
        return {};
    }
    return stream_access::make_event(owner->scheduler().mark(owner->stream().queues()));
}

} // namespace

event start_upload(dtype type, const view_data& target, const void* first, std::size_t count) {
    check_count("upload", target.layout.shape, count);
    runtime::settle_deferred("upload");
    context_state* const owner = owner_of(target.memory.get());
    if (count == 0) {
        return mark_stream(owner);
    }
    const runtime::storage_lock whole{runtime::argument::buffer(target.memory.get())};
    preserve(target, type);
    runtime::settle_deferred("upload");
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): an upload only reads it.
    void* const source = const_cast<void*>(first);
    if (ir::is_contiguous(target.layout)) {
        return copy(type, target, source, true);
    }
    // Only a contiguous transfer is quick. So the elements are uploaded to a packed array, and a
    // kernel spreads them out, which takes far less time than the transfer.
    const view_data packed = allocate_array("upload", *owner, type, target.layout.shape);
    // A caller that gets an exception may free its memory, so whatever can fail is tried before the
    // transfer starts. Spreading out no elements compiles the kernel.
    const layout none = ir::contiguous_layout({0});
    spread_out(type, {target.memory, none}, {packed.memory, none});
    owner->scheduler().check_unmapped(*target.memory);
    const runtime::event_ptr copied = stream_access::state_of(copy(type, packed, source, true));
    try {
        spread_out(type, target, packed);
        return stream_access::make_event(
            owner->scheduler().mark(owner->stream().queues(), *target.memory));
    } catch (...) {
        // The transfer is under way, so this must not throw. The event reports the error, and so
        // does any read of the target.
        const runtime::failure_ptr lost = runtime::make_failure(std::current_exception());
        owner->scheduler().note_lost_write(*target.memory, lost);
        const auto done = std::make_shared<runtime::event_state>(owner->handle());
        runtime::completion_of(copied)->when_resolved([done, lost] { done->resolve({lost}); });
        return stream_access::make_event(done);
    }
}

event start_download(const operand& value, void* first, std::size_t count) {
    check_count("download", shape_of(value), count);
    runtime::settle_deferred("download");
    if (count == 0) {
        prepare_to_read(value);
        return mark_stream(context_of(value));
    }
    const dtype type = value.type.type;
    const readable stored{value};
    const view_data source = stored.is_contiguous() ? *value.data : evaluate(value, type);
    runtime::settle_deferred("download");
    return copy(type, source, first, false);
}

std::shared_ptr<void> pin(const context& owner, dtype type, any_integer count) {
    struct pinned {
        context owner;
        std::shared_ptr<runtime::pinned_block> block;
    };
    if (count.value < 0) {
        fail<value_error>("pinned_buffer: the count is ", count.value,
                          ", and must not be negative");
    }
    runtime::check_fits_one_buffer(owner.device(), "pinned_buffer",
                                   static_cast<std::uint64_t>(count.value), type);
    if (count.value == 0) {
        return nullptr;
    }
    const auto made = std::make_shared<pinned>(
        pinned{owner, context_access::state_of(owner).host_memory().pin(
                          static_cast<std::uint64_t>(count.value * size_of(type)))});
    std::ranges::fill(made->block->bytes(), std::byte{});
    return {made, made->block->bytes().data()};
}

std::shared_ptr<void> map_elements(dtype type, const view_data& data, bool for_writing) {
    const std::int64_t count = element_count(data.layout.shape);
    if (count > 0 && !ir::is_contiguous(data.layout)) {
        fail<value_error>("map_to_host: this view of shape ", data.layout.shape,
                          " is not contiguous; map the whole array, or use download");
    }
    runtime::settle_deferred("map_to_host");
    if (for_writing) {
        preserve(data, type);
        runtime::settle_deferred("map_to_host");
    }
    if (count == 0) {
        return nullptr;
    }
    struct mapping {
        mapping(const storage_ptr& memory, std::int64_t first, std::int64_t bytes, bool is_written)
            : pinned{memory}, region{memory, static_cast<std::uint64_t>(first),
                                     static_cast<std::size_t>(bytes), is_written} {}

        pinned_storage pinned;
        runtime::mapped_region region;
    };
    const auto made = std::make_shared<mapping>(data.memory, data.layout.offset * size_of(type),
                                                count * size_of(type), for_writing);
    return {made, made->region.data()};
}

} // namespace kiln::detail
