// Changing the environment for a while. Only for tests that have started no thread of their own.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace kiln_test {

// NOLINTBEGIN(concurrency-mt-unsafe)

/// Sets a variable while it lives; a null `value` unsets it.
class with_variable {
public:
    with_variable(const char* name, const char* value) : name_{name} {
        if (const char* const old = std::getenv(name)) {
            old_ = old;
        }
        set(value);
    }
    with_variable(const with_variable&) = delete;
    with_variable& operator=(const with_variable&) = delete;
    ~with_variable() { set(old_ ? old_->c_str() : nullptr); }

private:
    void set(const char* value) const {
        if (value != nullptr) {
            setenv(name_, value, 1);
        } else {
            unsetenv(name_);
        }
    }

    const char* name_;
    std::optional<std::string> old_;
};

/// Whether `KILN_HUGE_TESTS=1` asks for the tests that take minutes or gigabytes.
inline bool wants_huge_tests() {
    const char* const value = std::getenv("KILN_HUGE_TESTS");
    return value != nullptr && std::string{value} == "1";
}

// NOLINTEND(concurrency-mt-unsafe)

} // namespace kiln_test
