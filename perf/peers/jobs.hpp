// The work of jobs.py, as a user of kiln writes it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

namespace peers {

/// A job with its inputs on the device.
struct job {
    std::function<void()> run;
    std::function<std::vector<kiln::array<float>>()> results;
};

/// Loads the .npy `files` for the job `name`. A program takes `steps` steps in each run.
job load_job(const std::string& name, const std::vector<std::string>& files, int steps);

/// The same for one of the programs of everyday.cpp.
std::optional<job> load_everyday_job(const std::string& name,
                                     const std::vector<std::string>& files);

} // namespace peers
