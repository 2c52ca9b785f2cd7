// Runs a function when a block ends, by any route.
#pragma once

#include <utility>

namespace kiln::detail {

template <class Function>
class on_exit {
public:
    explicit on_exit(Function function) : function_{std::move(function)} {}
    on_exit(const on_exit&) = delete;
    on_exit& operator=(const on_exit&) = delete;
    ~on_exit() { function_(); }

private:
    Function function_;
};

} // namespace kiln::detail
