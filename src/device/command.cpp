#include "device/command.hpp"

#include <algorithm>

namespace kiln::detail::runtime {

std::span<const argument> touched_by(const command& next, std::array<argument, 2>& room) noexcept {
    if (const auto* const launch = std::get_if<launch_command>(&next)) {
        return launch->arguments;
    }
    if (const auto* const foreign = std::get_if<foreign_command>(&next)) {
        return foreign->buffers;
    }
    if (const auto* const copy = std::get_if<copy_command>(&next)) {
        room = {argument::input(copy->source),
                argument::output(copy->target, copy->runs.count * copy->runs.length)};
        return room;
    }
    const auto* const fill = std::get_if<fill_command>(&next);
    const auto* const write = std::get_if<write_command>(&next);
    room[0] = fill != nullptr ? argument::output(fill->target, fill->size)
                              : argument::output(write->target, write->bytes.size());
    return std::span{room}.first(1);
}

stored_command::stored_command(const command& original) : command_{original} {
    std::array<argument, 2> room;
    const std::span touched = touched_by(original, room);
    arguments_.assign(touched.begin(), touched.end());
    for (const argument& one : arguments_) {
        if (one.memory != nullptr) {
            memory_.push_back(share(*one.memory));
        }
        if (one.live != nullptr) {
            live_.push_back(node_ptr::share(one.live));
        }
    }
    const auto keep = [this](std::span<const std::byte>& bytes) {
        bytes_.assign(bytes.begin(), bytes.end());
        bytes = bytes_;
    };
    if (auto* const launch = std::get_if<launch_command>(&command_)) {
        program_ = launch->entry->owner().shared_from_this();
        launch->arguments = arguments_;
        if (const dataflow* const given = launch->flows) {
            flows_ = std::make_unique<owned_dataflow>(
                std::vector(given->buffers.begin(), given->buffers.end()),
                std::vector(given->statements.begin(), given->statements.end()));
            launch->flows = &flows_->used;
        }
    } else if (auto* const fill = std::get_if<fill_command>(&command_)) {
        keep(fill->pattern);
    } else if (auto* const write = std::get_if<write_command>(&command_)) {
        keep(write->bytes);
    } else if (auto* const foreign = std::get_if<foreign_command>(&command_)) {
        foreign->buffers = arguments_;
        work_ = std::make_unique<foreign_work>(*foreign->enqueue);
        foreign->enqueue = work_.get();
    }
}

stored_command::stored_command(const stored_command& other) : stored_command{other.command_} {
    std::ranges::copy(other.arguments_, arguments_.begin());
}

void stored_command::shorten_dataflow(std::size_t count) noexcept {
    flows_->used.statements = std::span{flows_->statements}.first(count);
}

} // namespace kiln::detail::runtime
