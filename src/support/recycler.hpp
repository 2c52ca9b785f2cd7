// Keeps used objects for the same thread to take again, so that warm statements allocate nothing.
#pragma once

#include <cstddef>
#include <memory>

namespace kiln::detail {

/// `T` has a member `T* next_spare`. Objects come back as they were left, not reset.
template <class T, std::size_t MostKept>
class recycler {
public:
    static T* take() {
        shelf& spares = shelf_;
        if (spares.top == nullptr) {
            return new T;
        }
        T* object = spares.top;
        spares.top = object->next_spare;
        ++spares.room;
        return object;
    }

    static void give_back(T* object) noexcept {
        shelf& spares = shelf_;
        if (!spares.opened) {
            open();
        }
        if (spares.room == 0) {
            delete object;
            return;
        }
        object->next_spare = spares.top;
        spares.top = object;
        --spares.room;
    }

    struct returner {
        void operator()(T* object) const noexcept { give_back(object); }
    };
    using lease = std::unique_ptr<T, returner>;

    static lease borrow() { return lease{take()}; }

private:
    // Trivially destructible, because static objects may still use kiln after this thread's own
    // destructors have run. They then find a shelf with no room.
    struct shelf {
        T* top = nullptr;
        std::size_t room = 0;
        bool opened = false;
    };

    struct closer {
        ~closer() {
            while (shelf_.top != nullptr) {
                delete take();
            }
            shelf_.room = 0;
        }
    };

    [[gnu::noinline]] static void open() noexcept {
        thread_local const closer at_thread_exit;
        shelf_.opened = true;
        shelf_.room = MostKept;
    }

    static inline constinit thread_local shelf shelf_{};
};

} // namespace kiln::detail
