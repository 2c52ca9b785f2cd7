// A counted reference to one of the library's opaque objects.
#pragma once

#include <utility>

namespace kiln::detail {

/// Counts through `retain(T*)` and `release(T*)`, so `T` may stay incomplete.
template <class T>
class handle {
public:
    constexpr handle() noexcept = default;

    /// Takes over a reference that the caller already owns.
    static handle adopt(T* object) noexcept {
        handle result;
        result.object_ = object;
        return result;
    }

    /// Adds a reference.
    static handle share(T* object) noexcept {
        if (object != nullptr) {
            retain(object);
        }
        return adopt(object);
    }

    handle(const handle& other) noexcept : handle{share(other.object_)} {}
    handle(handle&& other) noexcept : object_{other.detach()} {}

    handle& operator=(handle other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }

    ~handle() {
        if (object_ != nullptr) {
            release(object_);
        }
    }

    /// Hands this reference to the caller.
    [[nodiscard]] T* detach() noexcept { return std::exchange(object_, nullptr); }

    [[nodiscard]] T* get() const noexcept { return object_; }
    T* operator->() const noexcept { return object_; }
    T& operator*() const noexcept { return *object_; }
    explicit operator bool() const noexcept { return object_ != nullptr; }

private:
    T* object_ = nullptr;
};

} // namespace kiln::detail
