#include <kiln/context.hpp>

#include <exception>

#include <kiln/error.hpp>
#include <kiln/stream.hpp>

#include "array/current.hpp"
#include "array/node.hpp"
#include "array/stream_access.hpp"
#include "device/deferral.hpp"
#include "device/host_memory.hpp"
#include "device/lifetime.hpp"
#include "device/scheduler.hpp"
#include "ir/layout.hpp"
#include "ir/shape.hpp"
#include "support/on_exit.hpp"
#include "support/text.hpp"

namespace kiln {

namespace {

constinit thread_local scope* innermost_scope = nullptr;

std::shared_ptr<detail::context_state> start(detail::runtime::device chosen,
                                             _cl_command_queue* theirs = nullptr) {
    return std::static_pointer_cast<detail::context_state>(detail::runtime::enlist(
        std::make_unique<detail::context_state>(std::move(chosen), theirs)));
}

/// Scopes on the heap need not die in order.
template <class Link>
void unlink(Link*& innermost, const Link* dead, Link* Link::*outer) noexcept {
    for (Link** link = &innermost; *link != nullptr; link = &((*link)->*outer)) {
        if (*link == dead) {
            *link = dead->*outer;
            break;
        }
    }
}

} // namespace

const context& detail::context_access::current() {
    if (innermost_scope != nullptr) {
        return innermost_scope->context_;
    }
    // Never destroyed, so that static objects can use it in any order.
    static const auto* const by_default = new context;
    return *by_default;
}

context detail::context_access::on_queue(_cl_command_queue* theirs,
                                         const context_options& options) {
    return {std::in_place, start(runtime::device_of(theirs, options), theirs)};
}

std::vector<device_info> devices() {
    std::vector<device_info> all;
    for (const detail::runtime::device& one : detail::runtime::find_devices()) {
        all.push_back(one.info);
    }
    return all;
}

context::context(std::string_view device, const context_options& options)
    : state_{start(detail::runtime::choose_device(device, options))} {}

std::shared_ptr<detail::context_state> context::open(std::int64_t index,
                                                     const context_options& options) {
    return start(detail::runtime::choose_device(index, options));
}

const device_info& context::device() const noexcept { return state_->device().info; }

void context::finish() const {
    detail::runtime::settle_deferred("finish");
    detail::runtime::finish(*state_);
}

void context::release_unused_memory() const {
    finish();
    state_->pool().clear();
    state_->host_memory().clear();
}

context current_context() { return detail::context_access::current(); }

scope::scope(const context& chosen) noexcept
    : context_{chosen}, outer_{std::exchange(innermost_scope, this)} {}

scope::scope(const stream& chosen) : context_{chosen.context()} {
    detail::runtime::settle_deferred("changing the stream");
    stream_.queue = detail::stream_access::queue_of(chosen);
    stream_.outer = std::exchange(detail::runtime::innermost_stream, &stream_);
    outer_ = std::exchange(innermost_scope, this);
}

scope::~scope() noexcept(false) {
    const detail::on_exit leave{[this] {
        unlink(innermost_scope, this, &scope::outer_);
        unlink(detail::runtime::innermost_stream, &stream_, &detail::stream_choice::outer);
    }};
    if (stream_.queue == nullptr) {
        return;
    }
    try {
        detail::runtime::settle_deferred("changing the stream");
        stream_.queue->owner().flush(stream_.queue->queues());
    } catch (...) {
        if (std::uncaught_exceptions() == 0) {
            throw;
        }
    }
}

void finish() {
    detail::runtime::settle_deferred("finish");
    detail::runtime::finish_all();
}

} // namespace kiln

namespace kiln::detail {

context_state& context_or_current(context_state* preferred) {
    return preferred != nullptr ? *preferred : context_access::state_of(context_access::current());
}

view_data allocate_array(const char* operation, context_state& context, dtype type,
                         const shape& extents) {
    const std::int64_t count = ir::checked_count(operation, extents);
    if (count < 0) {
        fail<out_of_memory>(operation, ": no device can hold shape ", extents, " of ", type);
    }
    if (needs_double(type) && !context.device().info.has_double) {
        fail<device_error>(operation, ": ", context.device().info.name,
                           " has no float64; use float");
    }
    return {context.allocate(operation, static_cast<std::uint64_t>(count * size_of(type))),
            ir::contiguous_layout(extents), new_token()};
}

} // namespace kiln::detail
