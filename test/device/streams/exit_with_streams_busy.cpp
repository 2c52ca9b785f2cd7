// Passes by exiting with status 0 while kernels, transfers, held work and callbacks are pending.
// The argument says how: "return", "call" or "callback".
#include <cstdlib>
#include <memory>
#include <string_view>

#include <kiln/kiln.hpp>

namespace {

struct held_job {
    held_job() { stream.wait(go); }
    ~held_job() {
        go.set();
        stream.finish();
    }

    kiln::user_event go;
    kiln::stream stream;
};

/// Older than any context, so it is destroyed after kiln has seen the exit coming.
std::unique_ptr<held_job> late;

} // namespace

int main(int argument_count, char** arguments) {
    const std::string_view way = argument_count > 1 ? arguments[1] : "return";
    static const kiln::user_event never;
    static const kiln::stream held;
    static kiln::array<float> x = kiln::ones<float>({1 << 20});
    static kiln::array<float> y = kiln::ones<float>({1 << 20});
    kiln::pinned_buffer<float> host(x.size());
    const kiln::stream busy;

    late = std::make_unique<held_job>();
    held.wait(never);
    for (int i = 0; i < 50; ++i) {
        {
            const kiln::scope on{held};
            y += i;
        }
        const kiln::scope on{busy};
        x += i;
        kiln::download(host, x).then([] { x += 1; });
    }
    never.then([] { std::abort(); });
    kiln::event{}.then([] { never.wait(); });

    // NOLINTBEGIN(concurrency-mt-unsafe): that is what is tested.
    if (way == "call") {
        std::exit(0);
    }
    if (way == "callback") {
        // The user event is never destroyed, so this thread waits until the process has gone.
        const kiln::user_event also_never;
        busy.mark().then([] { std::exit(0); });
        also_never.wait();
        return 1;
    }
    // NOLINTEND(concurrency-mt-unsafe)
}
