#include "device/command.hpp"

namespace kiln::detail::runtime {

stored_command::stored_command(const command& original) : command_{original} {
    if (auto* const launch = std::get_if<launch_command>(&command_)) {
        program_ = launch->entry->owner().shared_from_this();
        launch->arguments = keep(launch->arguments);
    } else if (auto* const fill = std::get_if<fill_command>(&command_)) {
        keep(fill->target);
        fill->pattern = keep(fill->pattern);
    } else if (auto* const copy = std::get_if<copy_command>(&command_)) {
        keep(copy->source);
        keep(copy->target);
    } else if (auto* const write = std::get_if<write_command>(&command_)) {
        keep(write->target);
        write->bytes = keep(write->bytes);
    } else {
        auto& foreign = std::get<foreign_command>(command_);
        foreign.buffers = keep(foreign.buffers);
        work_ = std::make_unique<foreign_work>(*foreign.enqueue);
        foreign.enqueue = work_.get();
    }
}

void stored_command::keep(const storage* memory) {
    if (memory != nullptr) {
        memory_.push_back(share(*memory));
    }
}

std::span<const argument> stored_command::keep(std::span<const argument> arguments) {
    arguments_.assign(arguments.begin(), arguments.end());
    for (const argument& one : arguments_) {
        keep(one.memory);
        if (one.live != nullptr) {
            live_.push_back(node_ptr::share(one.live));
        }
    }
    return arguments_;
}

std::span<const std::byte> stored_command::keep(std::span<const std::byte> bytes) {
    bytes_.assign(bytes.begin(), bytes.end());
    return bytes_;
}

} // namespace kiln::detail::runtime
