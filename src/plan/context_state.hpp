// What a `kiln::context` refers to: the runtime's objects and the programs compiled for them.
#pragma once

#include <memory>

#include "cache/program_cache.hpp"
#include "device/context.hpp"
#include "plan/attachments.hpp"

namespace kiln::detail {

class context_state final : public runtime::context {
public:
    using runtime::context::context;

    cache::program_cache& programs() noexcept { return programs_; }
    plan::attachments& attachments() noexcept { return attachments_; }

    /// Another owner of this context.
    std::shared_ptr<context_state> shared() {
        return std::static_pointer_cast<context_state>(shared_from_this());
    }

    void after_wait(bool is_last) noexcept override { programs_.save(is_last); }

private:
    cache::program_cache programs_{*this};
    plan::attachments attachments_{*this};
};

inline context_state& state_of(runtime::context& context) noexcept {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-static-cast-downcast): there is no other kind.
    return static_cast<context_state&>(context);
}

/// The context that `memory` belongs to, or null if there is no memory.
inline context_state* owner_of(const storage* memory) noexcept {
    return memory != nullptr ? &state_of(*memory->owner) : nullptr;
}

} // namespace kiln::detail
