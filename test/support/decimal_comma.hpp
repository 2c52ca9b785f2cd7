// A global locale that would spoil any number written through a stream.
#pragma once

#include <locale>
#include <string>

namespace kiln_test {

/// Makes the global locale write 1234.5 as 1.234,5 while it lives, with `digits` in a group.
class with_decimal_comma {
public:
    explicit with_decimal_comma(char digits)
        : before_{std::locale::global({std::locale{}, new punctuation{digits}})} {}
    with_decimal_comma(const with_decimal_comma&) = delete;
    with_decimal_comma& operator=(const with_decimal_comma&) = delete;
    ~with_decimal_comma() { std::locale::global(before_); }

private:
    struct punctuation : std::numpunct<char> {
        explicit punctuation(char in_a_group) : digits{in_a_group} {}
        [[nodiscard]] char do_decimal_point() const override { return ','; }
        [[nodiscard]] char do_thousands_sep() const override { return '.'; }
        [[nodiscard]] std::string do_grouping() const override { return {digits}; }
        char digits;
    };

    std::locale before_;
};

} // namespace kiln_test
