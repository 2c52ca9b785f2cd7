// For work that must go on after an error.
#pragma once

#include <exception>

namespace kiln::detail {

class first_error {
public:
    /// Calls `work`, and keeps what it throws unless something was thrown before.
    template <class Work>
    void go_on_after(const Work& work) noexcept {
        try {
            work();
        } catch (...) {
            kept_ = kept_ != nullptr ? kept_ : std::current_exception();
        }
    }

    /// Throws what it kept, if anything.
    void rethrow() const {
        if (kept_ != nullptr) {
            std::rethrow_exception(kept_);
        }
    }

private:
    std::exception_ptr kept_;
};

} // namespace kiln::detail
