#include "queued_work.hpp"

#include <kiln/kiln.hpp>

namespace {

kiln::array<float>& early() {
    static kiln::array<float> empty_at_first;
    return empty_at_first;
}

} // namespace

void leave_work_queued() {
    kiln::array<float>& x = early();
    x = kiln::ones<float>({1 << 18});
    const kiln::scope on{kiln::context{}};
    static kiln::array<float> late = kiln::ones<float>({1 << 18});
    for (int i = 0; i < 100; ++i) {
        x += i;
        late += i;
    }
}
