#include "differential/script.hpp"

#include <cctype>
#include <stdexcept>
#include <utility>

namespace kiln_test {

namespace {

class parser {
public:
    explicit parser(std::string_view text) : rest_{text} {}

    std::vector<script_line> block(std::size_t indent) {
        std::vector<script_line> lines;
        while (!rest_.empty() && rest_.find_first_not_of(' ') == indent) {
            script_line& next = lines.emplace_back(line());
            if (next.keyword == "with" || next.keyword == "def") {
                next.body = block(indent + 4);
            }
        }
        if (indent == 0 && !rest_.empty()) {
            refuse();
        }
        return lines;
    }

private:
    script_line line() {
        script_line made;
        made.number = ++lines_;
        for (const std::string keyword : {"with", "def", "del"}) {
            if (accept(keyword + ' ')) {
                made.keyword = keyword;
            }
        }
        made.content = expression();
        if (accept("=")) {
            made.name = std::exchange(made.content, expression()).word;
        }
        if (!accept("\n") && !accept(":\n")) {
            refuse();
        }
        return made;
    }

    term expression() {
        term made{word()};
        if (accept("(")) {
            made = {made.word.empty() ? "()" : made.word, true, list(")")};
        }
        if (made.word.empty()) {
            return {"None"};
        }
        while (accept("[")) {
            std::vector<term> arguments = list("]");
            arguments.insert(arguments.begin(), std::move(made));
            made = {"[]", true, std::move(arguments)};
        }
        return made;
    }

    term item() {
        term first = expression();
        if (!accept(":")) {
            return first;
        }
        term stop = expression();
        return {":", true, {first, stop, accept(":") ? expression() : term{"None"}}};
    }

    std::vector<term> list(std::string_view closing) {
        std::vector<term> items;
        while (!accept(closing)) {
            items.push_back(item());
            if (!accept(",") && !rest_.starts_with(closing)) {
                refuse();
            }
        }
        return items;
    }

    std::string word() {
        accept("");
        std::string letters;
        while (!rest_.empty() && (std::isalnum(static_cast<unsigned char>(rest_.front())) != 0 ||
                                  rest_.find_first_of("_.+-") == 0)) {
            letters += rest_.front();
            rest_.remove_prefix(1);
        }
        return letters;
    }

    bool accept(std::string_view token) {
        while (rest_.starts_with(' ')) {
            rest_.remove_prefix(1);
        }
        const bool found = rest_.starts_with(token);
        rest_.remove_prefix(found ? token.size() : 0);
        return found;
    }

    [[noreturn]] void refuse() const {
        throw std::runtime_error{"line " + std::to_string(lines_) + ": cannot read \"" +
                                 std::string{rest_.substr(0, 40)} + '"'};
    }

    std::string_view rest_;
    int lines_ = 0;
};

} // namespace

std::vector<script_line> parse_script(std::string_view text) { return parser{text}.block(0); }

} // namespace kiln_test
