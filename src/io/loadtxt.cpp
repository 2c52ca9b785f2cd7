// Reads the numbers of a table in a text file.
#include <kiln/text_files.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>

#include <iconv.h>

#include <kiln/error.hpp>

#include "device/deferral.hpp"
#include "io/file.hpp"
#include "io/in_quotes.hpp"
#include "io/text_fields.hpp"
#include "io/text_table.hpp"
#include "ir/scalar.hpp"
#include "support/text.hpp"

namespace kiln::detail::io {

namespace {

void check_options(const loadtxt_options& options) {
    if (options.skiprows < 0 || options.max_rows.value_or(0) < 0 || options.ndmin < 0 ||
        options.ndmin > 2) {
        fail<value_error>("loadtxt: skiprows (", options.skiprows, ") and max_rows (",
                          options.max_rows.value_or(0), ") cannot be negative, and ndmin (",
                          options.ndmin, ") must be from 0 to 2");
    }
    const std::string marks{options.comments, options.delimiter, options.decimal, '"', '\n', '\r'};
    const auto is_repeated = [&](char one) {
        return one != 0 && std::ranges::count(marks, one) > 1;
    };
    if (std::ranges::any_of(marks, is_repeated) ||
        (options.decimal != 0 && options.decimal != '.' && options.decimal != ',')) {
        fail<value_error>("loadtxt: comments, delimiter and decimal are ",
                          in_quotes(marks.substr(0, 3)),
                          "; they must differ from each other, from a quote and from a line "
                          "break, and decimal must be a point or a comma");
    }
}

/// The whole file without its byte-order mark. Spreadsheets save "Unicode text" as UTF-16.
std::string text_of(input_file& file) {
    std::string text(file.size(), '\0');
    text.resize(file.read(std::as_writable_bytes(std::span{text})));
    // The files of /proc give their size as 0.
    std::array<char, 4096> more{};
    while (const std::size_t count = file.read(std::as_writable_bytes(std::span{more}))) {
        text.append(more.data(), count);
    }
    if (!text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff")) {
        text.erase(0, text.starts_with("\xef\xbb\xbf") ? 3 : 0);
        return text;
    }
    const std::unique_ptr<void, int (*)(iconv_t)> converter{iconv_open("UTF-8", "UTF-16"),
                                                            iconv_close};
    std::string converted(text.size() / 2 * 3, '\0');
    std::array places{text.data(), converted.data()};
    std::array left{text.size(), converted.size()};
    if (iconv(converter.get(), places.data(), left.data(), &places[1], &left[1]) != 0) {
        fail<io_error>(file.where(), ": it starts as UTF-16, but is not so from byte ",
                       text.size() - left[0]);
    }
    converted.resize(converted.size() - left[1]);
    return converted;
}

/// Whether the comma of a number could also separate thousands, as in "1,250".
bool could_be_grouped(std::string_view field) {
    field.remove_prefix(field.starts_with('-') || field.starts_with('+') ? 1 : 0);
    const std::size_t comma = field.find(',');
    return comma >= 1 && comma <= 3 && field[0] != '0' && field.size() == comma + 4;
}

/// Reads rows, and keeps track of their decimal mark.
class table_reader {
public:
    table_reader(std::string_view where, const loadtxt_options& options, const table_start& start)
        : where_{where}, options_{options}, at_{start.at},
          splitter_{where, start.delimiter, options.comments} {}

    /// `T` is the element type, with a byte for a bool.
    template <class T>
    view_data read(dtype type) {
        std::vector<T> values;
        std::int64_t rows = 0;
        for (; rows != options_.max_rows && next_row(); ++rows) {
            for (const std::size_t column : columns_) {
                column_ = column;
                values.push_back(value_of_field<T>(type));
            }
        }
        if (comma_line_ != 0 && !is_comma_certain_) {
            fail<io_error>(where_, ", line ", comma_line_, ": the comma in ",
                           in_quotes(first_comma_),
                           " could be a decimal one or separate thousands; set .decimal = ',' if "
                           "it is decimal, and otherwise remove such commas");
        }
        return upload(type, shape_for(rows), {type, values.data(), values.size()});
    }

private:
    [[nodiscard]] shape shape_for(std::int64_t rows) const {
        const auto columns = static_cast<std::int64_t>(
            rows > 0 ? columns_.size() : std::max<std::size_t>(options_.usecols.size(), 1));
        if (options_.ndmin == 2 || (rows != 1 && columns != 1)) {
            return {rows, columns};
        }
        return rows * columns == 1 && options_.ndmin == 0 ? shape{} : shape{rows * columns};
    }

    /// Rows of empty fields are passed over at the end of the file, where spreadsheets leave them.
    bool next_row() {
        std::int64_t empty_line = 0;
        do {
            if (at_.rest.empty()) {
                return false;
            }
            line_ = at_.line;
            splitter_.split(at_);
            if (empty_line == 0 && splitter_.is_empty_row()) {
                empty_line = line_;
            }
        } while (splitter_.filled() == 0);
        if (empty_line != 0) {
            fail<io_error>(where_, ", line ", empty_line,
                           ": this row has only empty fields, but values follow on line ", line_,
                           "; remove it, or write nan for each missing value", advice_on_tabs());
        }
        if (first_line_ == 0) {
            choose_columns();
        }
        // Columns that are not read may be empty.
        const bool may_be_sparse = !options_.usecols.empty() && splitter_.fields().size() == width_;
        if (splitter_.filled() != filled_ && !may_be_sparse) {
            fail<io_error>(where_, ", line ", line_, ": this row has ", splitter_.filled(),
                           splitter_.filled() == 1 ? " value" : " values", ", but line ",
                           first_line_, " has ", filled_, advice_on_tabs());
        }
        return true;
    }

    [[nodiscard]] const char* advice_on_tabs() const {
        return splitter_.delimiter() == '\t' && options_.delimiter == 0
                   ? "; if the tabs only align the columns, set .delimiter = ' '"
                   : "";
    }

    void choose_columns() {
        first_line_ = line_;
        filled_ = splitter_.filled();
        width_ = splitter_.fields().size();
        const auto count = static_cast<std::int64_t>(width_);
        for (const std::int64_t column : options_.usecols) {
            if (column < -count || column >= count) {
                fail<io_error>(where_, ", line ", line_, ": usecols has ", column,
                               ", but this row has only ", count, " values");
            }
            columns_.push_back(column < 0 ? column + count : column);
        }
        for (std::size_t i = 0; options_.usecols.empty() && i < filled_; ++i) {
            columns_.push_back(i);
        }
    }

    [[nodiscard]] std::string_view field() const {
        return column_ < splitter_.fields().size() ? splitter_.fields()[column_] : "";
    }

    template <class T>
    T value_of_field(dtype type) {
        if constexpr (complex_number<T>) {
            return T{parsed(complex_in)};
        } else if constexpr (std::is_integral_v<T>) {
            const long double value = parsed(whole_number_in);
            if (type == dtype::boolean) {
                return value != 0 ? 1 : 0;
            }
            if (value < std::numeric_limits<T>::min() || value > std::numeric_limits<T>::max()) {
                reject(concat("does not fit ", type));
            }
            return static_cast<T>(value);
        } else {
            return static_cast<T>(parsed(real_in));
        }
    }

    template <class Number>
    Number parsed(std::optional<Number> (*parse)(std::string_view) noexcept) {
        const std::string_view text = field();
        std::optional<Number> value = parse(text);
        if (value && point_line_ == 0 && text.find('.') != std::string_view::npos) {
            point_line_ = line_;
            check_decimal_marks();
        } else if (!value && text.find(',') != std::string_view::npos) {
            value = parse(with_point(text));
            if (value) {
                note_comma();
            }
        }
        if (!value) {
            reject_non_number();
        }
        return *value;
    }

    void note_comma() {
        if (comma_line_ == 0) {
            comma_line_ = line_;
            first_comma_ = field();
            check_decimal_marks();
        }
        is_comma_certain_ =
            is_comma_certain_ || options_.decimal == ',' || !could_be_grouped(field());
    }

    void check_decimal_marks() const {
        if (point_line_ != 0 && comma_line_ != 0) {
            reject(concat("is ambiguous, since numbers have a point on line ", point_line_,
                          " and a comma on line ", comma_line_,
                          "; remove whichever separates thousands"));
        }
        if (options_.decimal == (point_line_ != 0 ? ',' : '.')) {
            reject(concat("is not a number with the decimal mark '", options_.decimal, '\''));
        }
    }

    [[noreturn]] void reject_non_number() const {
        if (field().empty()) {
            reject(concat("is empty; write nan for a missing value, or leave its column out of "
                          "usecols",
                          advice_on_tabs()));
        }
        if (real_in(with_point(field()))) {
            reject("is not a whole number");
        }
        std::string digits{field()};
        std::erase_if(digits, [](char one) { return one == ',' || one == '.' || one == ' '; });
        if (real_in(digits)) {
            reject("is not a number; remove any separators of thousands");
        }
        reject(concat("is not a number", line_ == first_line_
                                             ? "; pass over a header with skiprows, or over "
                                               "columns of text with usecols"
                                             : ""));
    }

    [[noreturn]] void reject(const std::string& cause) const {
        fail<io_error>(where_, ", line ", line_, ", column ", column_ + 1, ": ",
                       in_quotes(field(), 40), ' ', cause);
    }

    std::string_view where_;
    const loadtxt_options& options_;
    text_cursor at_;
    field_splitter splitter_;
    std::int64_t line_ = 0;
    std::size_t column_ = 0;

    // What the first row sets.
    std::int64_t first_line_ = 0;
    std::size_t filled_ = 0;
    std::size_t width_ = 0;
    std::vector<std::size_t> columns_;

    // Where each decimal mark first appeared, or 0.
    std::int64_t point_line_ = 0;
    std::int64_t comma_line_ = 0;
    std::string_view first_comma_;
    bool is_comma_certain_ = false;
};

} // namespace

} // namespace kiln::detail::io

namespace kiln::detail {

view_data load_text(file_path path, dtype type, const loadtxt_options& options) {
    io::check_options(options);
    runtime::settle_deferred("loadtxt");
    io::input_file file{"loadtxt", path.text};
    try {
        const std::string text = io::text_of(file);
        io::text_cursor at{text};
        while (at.line <= options.skiprows && !at.rest.empty()) {
            at.skip_line();
        }
        io::table_reader reader{file.where(), options, io::find_table(file.where(), options, at)};
        return ir::visit_type(type, [&]<class T>(T /*unused*/) {
            return reader.read<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>>(type);
        });
    } catch (const std::bad_alloc&) {
        fail<out_of_memory>(file.where(), ": the host has no room for its ", file.size(),
                            " bytes and their values");
    }
}

} // namespace kiln::detail
