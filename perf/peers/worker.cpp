// kiln's side of compare.py. It takes the commands that worker.py describes.
#include <chrono>
#include <iostream>
#include <sstream>
#include <stdexcept>

#include "jobs.hpp"

namespace {

using words = std::vector<std::string>;

template <class Work>
double seconds_of(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    kiln::finish();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class worker {
public:
    std::string obey(const words& command) {
        const std::string& verb = command.at(0);
        if (verb == "device") {
            const kiln::device_info device = kiln::current_context().device();
            return (device.is_gpu ? "gpu " : "cpu ") + device.name;
        }
        if (verb == "load") {
            load(command);
        } else if (verb == "save") {
            save(command.at(1));
        } else if (verb == "profile") {
            const kiln::profiler profile;
            time("called", 1);
            std::cerr << profile.table();
        } else if (verb == "compiles") {
            return std::to_string(compiles_);
        } else if (verb == "first") {
            const kiln::compile_counter counter;
            const double seconds = time("called", 1);
            compiles_ += static_cast<long>(counter.compiles());
            return text_of(seconds);
        } else if (verb == "time") {
            return text_of(time(command.at(1), std::stoi(command.at(2))));
        } else {
            throw std::invalid_argument{"unknown command " + verb};
        }
        return "done";
    }

private:
    static std::string text_of(double seconds) { return (std::ostringstream{} << seconds).str(); }

    void load(const words& command) {
        recorded_ = {};
        is_recorded_ = false;
        copies_.clear();
        const words files(command.begin() + 4, command.end());
        for (int copy = 0; copy < std::stoi(command.at(2)); ++copy) {
            copies_.push_back(peers::load_job(command[1], files, std::stoi(command[3])));
        }
        kiln::finish();
    }

    void save(const std::string& stem) const {
        int number = 0;
        for (const kiln::array<float>& result : copies_.back().results()) {
            const kiln::slice sample{kiln::_, kiln::_, result.size() > 1 << 20 ? 1009 : 1};
            kiln::save(stem + std::to_string(number++) + ".npy",
                       kiln::reshape(result, {-1})(sample));
        }
    }

    double time(const std::string& way, int runs) {
        const auto run_all = [this] {
            for (const peers::job& copy : copies_) {
                copy.run();
            }
        };
        if (way == "replayed" && !is_recorded_) {
            recorded_ = kiln::record(run_all);
            is_recorded_ = true;
        }
        return seconds_of([&] {
                   for (int i = 0; i < runs; ++i) {
                       if (way == "replayed") {
                           recorded_.run();
                       } else if (way == "unbatched") {
                           run_all();
                       } else {
                           kiln::batch(run_all);
                       }
                   }
               }) /
               runs;
    }

    std::vector<peers::job> copies_;
    kiln::graph recorded_;
    bool is_recorded_ = false;
    long compiles_ = 0;
};

} // namespace

int main() {
    worker kiln_side;
    for (std::string line; std::getline(std::cin, line);) {
        words command;
        std::istringstream text{line};
        for (std::string word; std::getline(text, word, '\t');) {
            command.push_back(word);
        }
        try {
            const std::string answer = kiln_side.obey(command);
            std::cout << "= " << answer << '\n' << std::flush;
        } catch (const std::exception& failure) {
            std::cout << "! " << failure.what() << '\n' << std::flush;
        }
    }
}
