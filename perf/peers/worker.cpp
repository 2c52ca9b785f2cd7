// kiln's side of compare.py. It takes the commands that worker.py describes.
#include <chrono>
#include <iostream>
#include <sstream>
#include <stdexcept>

#include "jobs.hpp"

namespace {

using words = std::vector<std::string>;
using jobs = std::vector<peers::job>;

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
        loaded_ = command;
        copies_.clear();
        copies_ = load_copies();
    }

    [[nodiscard]] jobs load_copies() const {
        jobs copies;
        const words files(loaded_.begin() + 4, loaded_.end());
        for (int copy = 0; copy < std::stoi(loaded_.at(2)); ++copy) {
            copies.push_back(peers::load_job(loaded_[1], files, std::stoi(loaded_[3])));
        }
        kiln::finish();
        return copies;
    }

    static void run_each(const jobs& copies) {
        for (const peers::job& copy : copies) {
            copy.run();
        }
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
        const auto run_all = [this] { run_each(copies_); };
        if (way == "replayed" && !is_recorded_) {
            // A graph ties its arrays to their storage, which would change what the other ways do.
            const jobs own = load_copies();
            run_each(own);
            recorded_ = kiln::record([&] { run_each(own); });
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

    words loaded_;
    jobs copies_;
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
