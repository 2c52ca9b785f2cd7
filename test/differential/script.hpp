// The syntax of the differential tester's programs, which is a small part of Python's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln_test {

/// A name, a number or a call. `x[i, j]`, `(a, b)` and `a:b:c` are calls of "[]", "()" and ":".
struct term {
    std::string word;
    bool is_call = false;
    std::vector<term> arguments{};

    [[nodiscard]] const term& operator[](std::size_t index) const { return arguments.at(index); }
    [[nodiscard]] bool is_none() const { return word == "None"; }
};

/// `name = content`, `del content`, `with content:`, `def content:`, or `content` alone.
struct script_line {
    int number = 0;
    std::string keyword;
    std::string name;
    term content;
    std::vector<script_line> body;
};

/// Throws `std::runtime_error` for text that is no program.
std::vector<script_line> parse_script(std::string_view text);

} // namespace kiln_test
