#include "walk.hpp"

#include <array>
#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <typeinfo>

#include <boost/test/unit_test.hpp>

namespace kiln_test {

namespace {

using failing::fault;

/// What went wrong, if `work` throws anything but the error that `kind` calls for.
template <class Work>
std::string mistake_in(const Work& work, std::optional<fault> kind = std::nullopt) {
    const bool is_short = kind == fault::shortage || kind == fault::famine;
    try {
        work();
        return {};
    } catch (const std::exception& thrown) {
        const bool is_due = kind && typeid(thrown) == (is_short ? typeid(kiln::out_of_memory)
                                                                : typeid(kiln::device_error));
        return is_due ? "" : std::string{typeid(thrown).name()} + ": " + thrown.what() + '\n';
    }
}

/// A scenario that was cut short may have left user events unset, so any of kiln's errors will do.
bool finishes_cleanly() {
    try {
        kiln::finish();
        return true;
    } catch (const kiln::error&) {
        return false;
    }
}

void check_recovery(stage& used, const std::function<void(stage&)>& scenario) {
    finishes_cleanly();
    expect(kiln::to_vector(used.earlier) == used.in);
    expect(kiln::to_vector(kiln::full<int>({3}, 7)) == host_ints(3, 7));
    // Each callback that threw is reported once.
    expect(finishes_cleanly() || finishes_cleanly() || finishes_cleanly());
    used.out = host_ints(used.in.size());
    scenario(used);
    kiln::finish();
}

/// Returns whether the scenario made as many as `n` calls.
bool run_once(const kiln::context& context, const walk_options& options, const host_ints& numbers,
              const std::function<void(stage&)>& scenario, int n, fault kind) {
    const kiln::scope on{context};
    stage fresh{kiln::asarray(numbers), numbers, host_ints(numbers.size())};
    context.release_unused_memory();
    failing::fail_call(n, kind, options.only);
    std::string mistakes = mistake_in(
        [&] {
            scenario(fresh);
            kiln::finish();
        },
        kind);
    finishes_cleanly();
    const std::string failed = failing::heal();
    mistakes += mistake_in([&] { check_recovery(fresh, scenario); });
    for (const std::string& misuse : failing::take_misuses()) {
        mistakes += misuse + '\n';
    }
    static constexpr std::array names{"refusal", "shortage", "famine", "crash", "slip"};
    BOOST_TEST(mistakes.empty(), names[static_cast<std::size_t>(kind)] << " at call " << n << ", "
                                                                       << failed << ":\n"
                                                                       << mistakes);
    return !failed.empty();
}

} // namespace

host_ints ramp(int count, int first, int step) {
    host_ints values(count);
    for (int i = 0; i < count; ++i) {
        values[i] = first + i * step;
    }
    return values;
}

void expect(bool is_right, int line) {
    if (!is_right) {
        throw std::logic_error{"a wrong result at line " + std::to_string(line)};
    }
}

void walk(const walk_options& options, const std::function<void(stage&)>& scenario) {
    const host_ints numbers = ramp(options.size);
    std::optional<kiln::context> warm;
    if (!options.is_cold) {
        const kiln::scope on{warm.emplace(options.make_context())};
        stage first{kiln::asarray(numbers), numbers, host_ints(numbers.size())};
        scenario(first);
        kiln::finish();
    }
    int failures = 0;
    for (const fault kind : options.faults) {
        for (int n = 1;
             run_once(warm ? *warm : options.make_context(), options, numbers, scenario, n, kind);
             ++n) {
            ++failures;
        }
    }
    BOOST_TEST_MESSAGE(failures << " failures were injected");
    BOOST_TEST(failures > 0);
}

void leak_check::teardown() const {
    for (int tries = 0; tries < 1000 && failing::references() != before; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
    for (const auto& [kind, count] : failing::references()) {
        const int leaked = count - (before.contains(kind) ? before.at(kind) : 0);
        BOOST_TEST(leaked == 0, leaked << " references to a " << kind << " have leaked");
    }
    for (const std::string& misuse : failing::take_misuses()) {
        BOOST_ERROR(misuse);
    }
}

} // namespace kiln_test
