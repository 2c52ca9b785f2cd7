// The lines of numpy_cases.txt, with their inputs in seeded random layouts.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <functional>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "support/checks.hpp"
#include "support/layouts.hpp"

namespace kiln_test {

class numpy_case {
public:
    /// `words` follow the name.
    numpy_case(std::istream& words, dice& random) {
        for (lists_.resize(next_count(words)); std::vector<double> & list : lists_) {
            list = next_numbers(words, next_count(words));
        }
        for (std::size_t left = next_count(words); left > 0; --left) {
            const host_array given = next_array(words);
            const placement place{random, given.extents};
            kiln::array<float> flat = kiln::full<float>({place.span()}, -77);
            inputs.push_back(place.view_of(flat));
            inputs.back() = kiln::asarray<float>(given.values, given.extents);
        }
        for (results_.resize(next_count(words)); host_array & result : results_) {
            result = next_array(words);
        }
    }

    [[nodiscard]] std::size_t list_count() const noexcept { return lists_.size(); }
    [[nodiscard]] integers list(std::size_t which) const {
        return {lists_.at(which).begin(), lists_.at(which).end()};
    }
    [[nodiscard]] double number(std::size_t place) const { return lists_.at(0).at(place); }
    [[nodiscard]] std::int64_t option(std::size_t place) const { return list(0).at(place); }

    /// Checks one result, or a vector of them. The values may be off by `tolerance` of their size.
    template <class Result>
    void expect(const Result& result, double tolerance = 0) const {
        if constexpr (kiln::expression<Result>) {
            BOOST_TEST_REQUIRE(results_.size() == 1U);
            compare(result, results_[0], tolerance);
        } else {
            BOOST_TEST_REQUIRE(results_.size() == result.size());
            for (std::size_t i = 0; i < result.size(); ++i) {
                compare(result[i], results_[i], tolerance);
            }
        }
    }

    std::vector<kiln::view<float>> inputs;

private:
    struct host_array {
        kiln::shape extents;
        std::vector<double> values;
    };

    static std::vector<double> next_numbers(std::istream& words, std::size_t count) {
        std::vector<double> numbers;
        for (std::string word; numbers.size() < count && words >> word;) {
            numbers.push_back(std::stod(word));
        }
        return numbers;
    }

    static std::size_t next_count(std::istream& words) {
        return static_cast<std::size_t>(next_numbers(words, 1).at(0));
    }

    static host_array next_array(std::istream& words) {
        host_array read;
        std::size_t size = 1;
        for (std::size_t left = next_count(words); left > 0; --left) {
            read.extents.push_back(next_count(words));
            size *= read.extents[-1];
        }
        read.values = next_numbers(words, size);
        return read;
    }

    template <kiln::expression X>
    static void compare(const X& actual, const host_array& wanted, double tolerance) {
        BOOST_TEST_REQUIRE(actual.shape() == wanted.extents);
        // An evaluation compiles even for no elements, and a download does not.
        const auto values = kiln::to_vector(kiln::eval(actual));
        for (std::size_t i = 0; i < values.size(); ++i) {
            const auto got = static_cast<double>(values[i]);
            const double right = static_cast<float>(wanted.values[i]);
            const bool agrees = got == right || (std::isnan(got) && std::isnan(right)) ||
                                std::abs(got - right) <= tolerance * std::max(std::abs(right), 1.0);
            BOOST_TEST_REQUIRE(agrees, "element " << i << " is " << got << ", not " << right);
        }
    }

    std::vector<std::vector<double>> lists_;
    std::vector<host_array> results_;
};

/// Runs `check` on each case of `name`. Only the first may compile, whatever the sizes, strides,
/// ranks, axes, options and numbers of inputs of the others.
inline void check_cases(const std::string& name,
                        const std::function<void(const numpy_case&)>& check) {
    std::ifstream file{KILN_NUMPY_CASES};
    dice random{name.size()};
    std::optional<kiln::forbid_compiles> guard;
    int count = 0;
    int line_number = 1;
    for (std::string line; std::getline(file, line); ++line_number) {
        if (line.starts_with(name + ' ')) {
            std::istringstream words{line.substr(name.size())};
            BOOST_TEST_CONTEXT(name << " on line " << line_number) {
                check(numpy_case{words, random});
            }
            if (++count == 1) {
                guard.emplace();
            }
        }
    }
    BOOST_TEST(count >= 14, name << " has " << count << " cases");
}

} // namespace kiln_test
