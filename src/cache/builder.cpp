#include "cache/builder.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <fstream>
#include <future>
#include <mutex>
#include <utility>
#include <vector>

#include <kiln/detail/identifier.hpp>
#include <kiln/error.hpp>

#include "cache/disk_cache.hpp"
#include "device/lifetime.hpp"
#include "device/nvidia.hpp"
#include "device/variants.hpp"
#include "support/environment.hpp"
#include "support/log.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace kiln::detail::cache {

namespace {

class follower;

/// A program whose entry on disk is missing, or lacks the variants of `launches`.
struct unsaved {
    std::shared_ptr<const runtime::program> program;
    std::shared_ptr<follower> state;
    std::vector<runtime::first_launch> launches;
};

} // namespace

/// The disk cache of one context, and the programs that wait to go into it.
class archive {
public:
    explicit archive(runtime::context& owner)
        : owner_{owner}, timing_{runtime::binary_timing_of(owner.device())},
          driver_{runtime::binary_identity(owner.device())} {}

    disk_cache& disk() noexcept { return disk_; }
    [[nodiscard]] runtime::binary_timing timing() const noexcept { return timing_; }
    [[nodiscard]] const std::string& driver() const noexcept { return driver_; }

    void add(unsaved next);
    void save(builder::occasion now);
    /// Stores a binary that is complete. If the driver can make one that loads sooner, a second
    /// build in the background replaces it.
    void store(entry contents);

private:
    std::vector<unsaved> take(builder::occasion now);
    void save(const unsaved& one);

    runtime::context& owner_;
    disk_cache disk_{disk_settings::from_environment()};
    runtime::binary_timing timing_;
    std::string driver_;

    std::mutex mutex_; ///< For `waiting_`. Launches take it, so it is never held for long.
    std::vector<unsaved> waiting_;
    std::atomic<bool> has_launches_{false};
    std::mutex saving_;
    std::vector<std::future<void>> improving_; ///< Under `saving_`.
};

namespace {

/// Tells the archive when a program is launched in a variant that its entry on disk lacks. The
/// program owns its follower.
class follower final : public runtime::launch_observer,
                       public std::enable_shared_from_this<follower> {
public:
    follower(const std::shared_ptr<archive>& destination, entry contents)
        : stored{std::move(contents)}, stored_size{std::exchange(stored.binary, {}).size()},
          is_frozen{stored_size > 0}, destination_{destination},
          loaded_variants_{'\n' + stored.variants} {}

    [[nodiscard]] bool knows(const std::string& variant) const override {
        return loaded_variants_.find(concat('\n', variant, '\n')) != std::string::npos;
    }

    void launched(const runtime::program& owner, runtime::first_launch launch) override {
        if (const std::shared_ptr<archive> destination = destination_.lock()) {
            destination->add({owner.shared_from_this(), shared_from_this(), {std::move(launch)}});
        }
    }

    entry stored; ///< What is on disk, less the binary.
    std::size_t stored_size;
    std::atomic<bool> is_frozen; ///< The driver would give the same binary again.

private:
    std::weak_ptr<archive> destination_;
    std::string loaded_variants_;
};

void make_kernels(compiled& program) {
    program.kernels.clear();
    for (const codegen::entry_point& point : program.text->entries) {
        program.kernels.push_back(&program.binary->make_kernel(point.name));
    }
}

/// False if the driver refuses the binary.
bool load(runtime::context& owner, compiled& program, const entry& found) {
    try {
        program.binary = std::make_shared<runtime::program>(owner.handle(), owner.device(),
                                                            std::as_bytes(std::span{found.binary}),
                                                            found.key.options);
        make_kernels(program);
        return true;
    } catch (const device_error&) {
        return false;
    }
}

/// A program that includes files stays out of the disk cache, since its key would miss a change in
/// them.
bool includes_files(std::string_view source) {
    for (std::size_t at = source.find('#'); at != std::string_view::npos;
         at = source.find('#', at + 1)) {
        const std::size_t word = std::min(source.find_first_not_of(" \t", at + 1), source.size());
        if (source.substr(word).starts_with("include")) {
            return true;
        }
    }
    return false;
}

/// The name of a dump: the first words of the description, and then the id.
std::string dump_name(std::string_view description, std::string_view id) {
    constexpr std::size_t longest = 48;
    std::string name;
    for (const char c : description.substr(0, std::min(description.find('['), longest))) {
        if (is_identifier_character(c)) {
            name += c;
        } else if (!name.empty() && name.back() != '-') {
            name += '-';
        }
    }
    return concat(name, name.empty() || name.back() == '-' ? "" : "-", id, ".cl");
}

void dump(const std::filesystem::path& location, const entry& contents, std::string_view id) {
    std::error_code ignored;
    std::filesystem::create_directories(location, ignored);
    const std::filesystem::path name = location / dump_name(contents.description, id);
    std::ofstream file{name, std::ios::binary};
    // The notes come last, so that the line numbers are those of the compiler's messages.
    file << contents.key.source << "\n// Device: " << contents.key.device
         << "\n// Options: " << contents.key.options << '\n';
    file.close();
    if (file.fail()) {
        warn_once("KILN_DUMP_DIR", concat("KILN_DUMP_DIR: cannot write ", name.native()));
    }
}

} // namespace

void archive::add(unsaved next) {
    const std::lock_guard lock{mutex_};
    has_launches_ = has_launches_ || !next.launches.empty();
    const auto known = std::ranges::find(waiting_, next.state, &unsaved::state);
    if (known == waiting_.end()) {
        waiting_.push_back(std::move(next));
    } else {
        known->launches.insert(known->launches.end(), next.launches.begin(), next.launches.end());
    }
}

std::vector<unsaved> archive::take(builder::occasion now) {
    const std::lock_guard lock{mutex_};
    std::vector<unsaved> ready;
    has_launches_ = false;
    for (unsaved& one : std::exchange(waiting_, {})) {
        const bool is_running = !std::ranges::all_of(one.launches, &runtime::first_launch::has_run);
        // Saving later variants takes a second build, which is too slow to do during a wait.
        const bool is_early =
            now == builder::occasion::wait && (one.launches.empty() || one.state->is_frozen);
        const bool stays = now != builder::occasion::end && (is_running || is_early);
        has_launches_ = has_launches_ || (stays && is_running && !is_early);
        (stays ? waiting_ : ready).push_back(std::move(one));
    }
    return ready;
}

void archive::save(builder::occasion now) {
    std::unique_lock lock{saving_, std::defer_lock};
    if (now != builder::occasion::wait) {
        lock.lock();
    } else if (!has_launches_.load(std::memory_order_relaxed) ||
               timing_ != runtime::binary_timing::after_launches || !lock.try_lock()) {
        return;
    }
    if (now == builder::occasion::end && !runtime::is_forked()) {
        improving_.clear();
    }
    for (const unsaved& one : take(now)) {
        const compile_progress shown{compile_progress::stage::saving};
        std::ranges::for_each(one.launches, &runtime::first_launch::wait);
        if (disk_.takes_entries()) {
            save(one);
        }
    }
}

void archive::save(const unsaved& one) {
    follower& state = *one.state;
    if (state.is_frozen && timing_ == runtime::binary_timing::after_last_launch) {
        return;
    }
    for (const runtime::first_launch& launch : one.launches) {
        state.stored.variants += launch.variant() + '\n';
    }
    entry contents = state.stored;
    if (state.is_frozen.exchange(true)) {
        const runtime::program twin{owner_.handle(), owner_.device(), contents.key.source,
                                    contents.key.options};
        contents.binary = twin.binary();
    } else {
        contents.binary = one.program->binary();
    }
    if (contents.binary.size() < state.stored_size) {
        // The driver's cache has lost variants, so the next process must start from the source.
        disk_.forget(contents.key);
        return;
    }
    state.stored_size = contents.binary.size();
    disk_.store(contents);
}

void archive::store(entry contents) {
    disk_.store(contents);
    if (!runtime::can_assemble(owner_.device(), contents.binary)) {
        return;
    }
    const std::lock_guard lock{saving_};
    std::erase_if(improving_, [](const std::future<void>& one) {
        return one.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
    });
    improving_.push_back(
        std::async(std::launch::async, [this, better = std::move(contents)]() mutable {
            better.binary = runtime::assembled(owner_.handle(), owner_.device(), better.binary,
                                               better.key.options);
            if (!better.binary.empty()) {
                disk_.store(better);
            }
        }));
}

builder::builder(runtime::context& owner)
    : owner_{owner}, archive_{std::make_shared<archive>(owner)} {
    if (const std::string named = environment("KILN_DUMP_DIR"); !named.empty()) {
        dump_folder_ = anchored(named);
    }
}

builder::~builder() { save(occasion::end); }

builder::outcome builder::build(compiled& program) {
    const runtime::device& device = owner_.device();
    const codegen::program_text& text = *program.text;
    entry contents{{device.info.name, archive_->driver(),
                    runtime::build_options(device, text.sizes.reduction.register_limit),
                    text.source},
                   text.description,
                   {},
                   {}};
    outcome result{true, contents.key.id()};
    if (!dump_folder_.empty()) {
        dump(dump_folder_, contents, result.id);
    }

    disk_cache& disk = archive_->disk();
    const bool uses_disk = disk.is_on() && !includes_files(text.source);
    std::optional<entry> found = uses_disk ? disk.find(contents.key) : std::nullopt;
    if (found && load(owner_, program, *found)) {
        result.is_from_source = false;
        contents = std::move(*found);
    } else {
        program.binary = std::make_shared<runtime::program>(owner_.handle(), device, text.source,
                                                            contents.key.options);
        make_kernels(program);
    }
    if (!uses_disk || !disk.may_write()) {
        return result;
    }

    if (archive_->timing() != runtime::binary_timing::after_build) {
        const auto state = std::make_shared<follower>(archive_, std::move(contents));
        program.binary->observe(state);
        if (result.is_from_source) {
            archive_->add({program.binary, state, {}});
        }
    } else if (result.is_from_source && disk.takes_entries()) {
        try {
            contents.binary = program.binary->binary();
            archive_->store(std::move(contents));
        } catch (const std::exception& failure) {
            warn_of_disk(failure);
        }
    }
    return result;
}

void builder::save(occasion now) noexcept {
    try {
        archive_->save(now);
    } catch (const std::exception& failure) {
        warn_of_disk(failure);
    }
}

} // namespace kiln::detail::cache
