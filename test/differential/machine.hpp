// What the two interpreters share: blocks, graphs, inputs and results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <kiln/kiln.hpp>

#include "differential/interpreter.hpp"
#include "differential/script.hpp"

namespace kiln_test {

std::int64_t integer_in(const term& text);

template <class List>
List list_in(const term& text) {
    List items;
    for (const term& item : text.arguments) {
        items.push_back(integer_in(item));
    }
    return items;
}

bool is_integer(const term& text);
kiln::slice slice_in(const term& text);

/// Runs one program.
class machine {
public:
    explicit machine(std::string_view inputs) : inputs_{inputs} {}
    machine(const machine&) = delete;
    machine& operator=(const machine&) = delete;
    virtual ~machine() = default;

    /// A failure becomes a `std::runtime_error` that names the line.
    std::deque<checked_array> interpret(std::string_view text);

protected:
    virtual void define(const std::string& name, const term& content) = 0;
    virtual void forget(const std::string& name) = 0;
    virtual void perform(const term& call) = 0;

    /// The elements stay alive until the program has finished.
    kiln::detail::host_elements next_input(dtype type, std::int64_t count);
    std::byte* next_result(dtype type, const kiln::shape& extents);

private:
    void run(const std::vector<script_line>& lines);
    void run(const script_line& line);

    std::string_view inputs_;
    int line_number_ = 0;
    std::deque<checked_array> results_;
    std::map<std::string, kiln::stream> streams_;
    std::map<std::string, kiln::graph> graphs_;
};

} // namespace kiln_test
