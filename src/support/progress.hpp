// One line on a terminal that says why a program has stood still for some seconds.
#pragma once

#include <memory>

namespace kiln::detail {

/// Marks a wait for the driver's compiler, which lasts as long as this object. Once such waits have
/// followed each other for some seconds, it shows a line of progress. It does nothing unless the
/// standard error stream is a terminal with this process in its foreground.
class compile_progress {
public:
    enum class stage : unsigned char {
        build,
        /// A wait for the device, which counts only after a build: PoCL compiles at a first launch.
        first_run,
        saving,
    };

    explicit compile_progress(stage what) noexcept;
    compile_progress(const compile_progress&) = delete;
    compile_progress& operator=(const compile_progress&) = delete;
    ~compile_progress();

private:
    class display;
    std::unique_ptr<display> display_;
};

} // namespace kiln::detail
