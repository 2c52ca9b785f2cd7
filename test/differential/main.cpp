// Serves run.py over standard input and output. Each message is a list of fields, and each field is
// its length in bytes, a newline and those bytes.
//
//     At the start   the device's name
//     A request      "first" or "again"; a program's text; its inputs
//     The reply      an error or nothing; the shapes that only the second run used, or nothing; the
//                    number of compiles; the number of results; for each, its type and extents,
//                    and its elements
//
// With --names, the programs are those of named_programs.py.
#include <exception>
#include <iostream>
#include <optional>
#include <string>

#include <kiln/kiln.hpp>

#include "differential/interpreter.hpp"

namespace {

std::string receive() {
    std::size_t length = 0;
    std::cin >> length;
    std::string field(length, '\0');
    std::cin.ignore().read(field.data(), static_cast<std::streamsize>(length));
    return field;
}

void send(std::string_view field) { std::cout << field.size() << '\n' << field << std::flush; }

void send(const kiln_test::checked_array& result) {
    std::string heading = kiln::detail::name_of(result.elements.type);
    for (const std::int64_t extent : result.extents) {
        heading += ' ' + std::to_string(extent);
    }
    send(heading);
    send({reinterpret_cast<const char*>(result.elements.bytes.data()),
          result.elements.bytes.size()});
}

} // namespace

int main(int count, char** arguments) {
    const bool has_names = count > 1 && std::string_view{arguments[1]} == "--names";
    const auto interpret = has_names ? kiln_test::interpret_names : kiln_test::interpret;
    std::ios::sync_with_stdio(false);
    send(kiln::current_context().device().name);
    // It counts shapes whether or not they are cached, so earlier programs can hide no compile.
    std::optional<kiln::compile_counter> both_runs;
    for (std::string turn = receive(); std::cin; turn = receive()) {
        const std::string text = receive();
        const std::string inputs = receive();
        if (turn == "first") {
            both_runs.emplace();
        }
        const std::size_t shapes = both_runs.value().shapes();
        const std::size_t compiles = both_runs->compiles();
        std::deque<kiln_test::checked_array> results;
        try {
            results = interpret(text, inputs);
            send("");
        } catch (const std::exception& failure) {
            send(failure.what());
        }
        send(turn != "first" && both_runs->shapes() > shapes ? both_runs->report(shapes) : "");
        send(std::to_string(both_runs->compiles() - compiles));
        send(std::to_string(results.size()));
        for (const kiln_test::checked_array& result : results) {
            send(result);
        }
    }
}
