// The `kiln` command: lists and checks devices, and looks after the disk cache.
#include <algorithm>
#include <array>
#include <iostream>
#include <vector>

#include <kiln/context.hpp>
#include <kiln/error.hpp>
#include <kiln/version.hpp>

#include "device/device.hpp"
#include "support/text.hpp"
#include "tool/commands.hpp"

namespace kiln::detail::tool {

namespace {

constexpr std::string_view help = R"(Usage: kiln COMMAND

  devices          List the OpenCL devices. * marks the one that programs get.
  check            Run each family of kernels on that device, and compare with the host.
  cache list       List the programs in the disk cache, the last used first.
  cache show ID    Print one of them, with its source. The start of an ID will do.
  cache prune      Remove damaged entries, then the least recently used down to the limit.
      --limit SIZE     In place of KILN_CACHE_LIMIT, as in 200M or 2G.
      --days N         Also remove what has not been used for N days.
  cache clear      Remove every entry. Other files in the folder stay.
  --help, --version

Each cache command takes --dir FOLDER, in place of the folder that programs use.

Environment:
  KILN_DEVICE          gpu, cpu, an index, or part of a name
  KILN_KERNEL_FORM     gpu or cpu; by default the style of kernel that suits the device
  KILN_CACHE           on, off or read-only
  KILN_CACHE_DIR       The cache; by default $XDG_CACHE_HOME/kiln or ~/.cache/kiln
  KILN_CACHE_LIMIT     Its size; by default 512M
  KILN_CACHE_SHIPPED   Folders of entries to trust and only read, with colons between them
  KILN_LOG             compiles or all
  KILN_DUMP_DIR        A folder for the source of every program

To fill a cache for shipping, run your program with KILN_CACHE_DIR set to a new folder.
The exit status is 0, 1 for a failure, or 2 for a wrong command line.
)";

void list_devices() {
    const std::vector<runtime::device> all = runtime::find_devices();
    const _cl_device_id* chosen = nullptr;
    std::exception_ptr no_choice;
    try {
        chosen = runtime::choose_device("", {}).id;
    } catch (const error&) {
        no_choice = std::current_exception();
    }
    for (std::size_t i = 0; i < all.size(); ++i) {
        const device_info& info = all[i].info;
        std::cout << concat(all[i].id == chosen ? "* " : "  ", i, ": ", info.name, "\n     ",
                            info.platform, ", driver ", info.driver_version, "\n     ",
                            info.is_gpu   ? "GPU"
                            : info.is_cpu ? "CPU"
                                          : "accelerator",
                            ", ", info.compute_units, " compute units, ",
                            readable_size(info.memory_bytes), ", arrays up to ",
                            readable_size(info.max_allocation_bytes),
                            info.has_double ? ", with float64\n" : ", no float64\n");
        if (!all[i].obstacle.empty()) {
            std::cout << "     It cannot run kiln: " << all[i].obstacle << '\n';
        }
    }
    if (no_choice) {
        std::rethrow_exception(no_choice);
    }
}

void run(std::span<const std::string_view> words) {
    const auto asks_for_help = [](std::string_view word) {
        return word == "--help" || word == "-h";
    };
    if (words.empty()) {
        throw usage_error{"a command is missing"};
    }
    if (std::ranges::any_of(words, asks_for_help)) {
        std::cout << help;
    } else if (words[0] == "cache") {
        run_cache_command(words.subspan(1));
    } else if (words[0] != "devices" && words[0] != "check" && words[0] != "--version") {
        fail<usage_error>("there is no command \"", words[0], '"');
    } else if (words.size() > 1) {
        fail<usage_error>(words[0], " does not take \"", words[1], '"');
    } else if (words[0] == "devices") {
        list_devices();
    } else if (words[0] == "check") {
        check_device();
    } else {
        std::cout << "kiln " << version << '\n';
    }
    if (!std::cout.flush()) {
        throw io_error{"cannot write the output"};
    }
}

} // namespace

std::string readable_size(std::uint64_t bytes) {
    constexpr std::array units{" KiB", " MiB", " GiB", " TiB"};
    if (bytes < 1024) {
        return concat(bytes, " B");
    }
    std::size_t unit = 0;
    for (; bytes >= std::uint64_t{1} << 20 && unit + 1 < units.size(); ++unit) {
        bytes /= 1024;
    }
    const std::uint64_t tenths = (bytes * 10 + 512) / 1024;
    return concat(tenths / 10, '.', tenths % 10, units[unit]);
}

} // namespace kiln::detail::tool

int main(int argc, char** argv) {
    namespace tool = kiln::detail::tool;
    try {
        tool::run(std::vector<std::string_view>(argv + 1, argv + argc));
        return 0;
    } catch (const tool::usage_error& mistake) {
        std::cerr << "kiln: " << mistake.what() << "; see kiln --help\n";
        return 2;
    } catch (const std::exception& failure) {
        std::cerr << "kiln: " << failure.what() << '\n';
        return 1;
    }
}
