// Ends the process in the way that the argument names. The test compares what it prints.
#include <chrono>
#include <cstdlib>
#include <future>
#include <iostream>
#include <stdexcept>
#include <string_view>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include <kiln/kiln.hpp>

// NOLINTBEGIN(concurrency-mt-unsafe): `exit` is what is tested.
namespace {

/// It is made before the driver is loaded, and its destructor needs a new program.
struct tally {
    ~tally() {
        if (counts.size() > 0) {
            std::cerr << "total " << kiln::sum(counts * counts).item() << '\n';
            counts -= 1;
        }
    }

    kiln::array<int> counts;
};

tally global;

void leave_a_launch() {
    global.counts = kiln::array<int>{1, 2, 3};
    global.counts += 1;
}

void renew_for_ever() { kiln::event{}.then(renew_for_ever); }

void leave_callbacks() {
    static std::vector<int> host(3);
    const kiln::array<int> x{1, 2, 3};
    kiln::event{}.then([] { std::this_thread::sleep_for(std::chrono::milliseconds{200}); });
    kiln::download(host, x * 5)
        .then([x] { std::cerr << "result " << x * host[2] << '\n'; })
        .then([] { throw std::runtime_error{"no room for the result"}; });
    renew_for_ever();
}

void leave_errors() {
    kiln::array<int> x{1, 2, 3};
    x[kiln::array<int>{7}] = 0;
    const kiln::user_event request;
    kiln::current_stream().wait(request);
    x += 1;
    request.fail("the client left");
}

void use_in_a_child() {
    kiln::array<int> x{1, 2, 3};
    const kiln::stream side;
    const kiln::user_event unset;
    const auto refused = [](const auto& use) {
        try {
            use();
        } catch (const kiln::device_error& refusal) {
            return std::string_view{refusal.what()}.find("forked") != std::string_view::npos;
        }
        return false;
    };
    kiln::finish();
    if (fork() == 0) {
        alarm(20);
        std::cerr << "refused " << refused([&] { x += 1; })
                  << refused([&] { return kiln::to_vector(x); }) << refused([&] { side.finish(); })
                  << refused([&] { unset.wait(); }) << refused([] { kiln::event{}.then([] {}); })
                  << refused([] { return kiln::context{}; }) << refused(kiln::finish) << '\n';
        x = {};
        std::_Exit(0); // The leak checker cannot see the memory of the parent's threads.
    }
    wait(nullptr);
    std::cerr << "parent " << x + 1 << '\n';
}

} // namespace

int main(int argument_count, char** arguments) {
    const std::string_view way = argument_count > 1 ? arguments[1] : "";
    if (way == "static_destructor") {
        leave_a_launch();
    } else if (way == "worker") {
        std::thread{[] {
            leave_a_launch();
            std::exit(0);
        }}.join();
    } else if (way == "callbacks") {
        leave_callbacks();
    } else if (way == "errors") {
        leave_errors();
    } else if (way == "fork") {
        use_in_a_child();
    }
}
// NOLINTEND(concurrency-mt-unsafe)
