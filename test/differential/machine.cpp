#include "differential/machine.hpp"

#include <stdexcept>
#include <utility>

namespace kiln_test {

namespace detail = kiln::detail;

std::int64_t integer_in(const term& text) { return std::stoll(text.word); }

bool is_integer(const term& text) {
    return text.word.find_first_not_of("-0123456789") == std::string::npos;
}

kiln::slice slice_in(const term& text) {
    const auto bound = [](const term& one) {
        return one.is_none() ? detail::slice_bound{} : detail::slice_bound{integer_in(one)};
    };
    return {bound(text[0]), bound(text[1]), bound(text[2])};
}

std::deque<checked_array> machine::interpret(std::string_view text) {
    try {
        run(parse_script(text));
    } catch (const std::exception& failure) {
        kiln::finish(); // Transfers may still be using the results.
        throw std::runtime_error{"line " + std::to_string(line_number_) + ": " + failure.what()};
    }
    kiln::finish();
    return std::move(results_);
}

detail::host_elements machine::next_input(dtype type, std::int64_t count) {
    const auto bytes = static_cast<std::size_t>(count * size_of(type));
    const char* const first = std::exchange(inputs_, inputs_.substr(bytes)).data();
    return {type, first, static_cast<std::size_t>(count)};
}

std::byte* machine::next_result(dtype type, const kiln::shape& extents) {
    const auto bytes = static_cast<std::size_t>(detail::element_count(extents) * size_of(type));
    results_.push_back({extents, {type, std::vector<std::byte>(bytes)}});
    return results_.back().elements.bytes.data();
}

void machine::run(const std::vector<script_line>& lines) {
    for (const script_line& line : lines) {
        line_number_ = line.number;
        run(line);
    }
}

void machine::run(const script_line& line) {
    const term& content = line.content;
    const auto body = [&] { run(line.body); };
    if (line.keyword == "del") {
        graphs_.erase(content.word);
        forget(content.word);
    } else if (line.keyword == "def") {
        graphs_[content.word] = kiln::record(body);
    } else if (!line.name.empty()) {
        define(line.name, content);
    } else if (content.word == "batch") {
        kiln::batch(body);
    } else if (content.word == "stream") {
        const kiln::stream_options options{static_cast<int>(integer_in(content[1]))};
        const std::string& name = content[0].word;
        const kiln::scope on{streams_.try_emplace(name, name, options).first->second};
        body();
    } else if (content.word == "run") {
        graphs_.at(content[0].word).run(integer_in(content[1]));
    } else {
        perform(content);
    }
}

} // namespace kiln_test
