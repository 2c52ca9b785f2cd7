// .npy files through MPI-IO. A rank's rows are one long run of the file, so each rank opens it by
// itself: that needs no collective call, in which one rank's failure could strand the others.
#include <algorithm>
#include <array>
#include <filesystem>

#include <kiln/creation.hpp>
#include <kiln/error.hpp>

#include "io/in_quotes.hpp"
#include "io/npy.hpp"
#include "mpi/statement.hpp"
#include "support/text.hpp"

namespace kiln::detail::sharding {

namespace {

/// A file that this rank has open, and reads or writes in order. Failures are `io_error`s.
class rank_file {
public:
    rank_file(std::string where, const std::string& path, int mode) : where_{std::move(where)} {
        // Some MPIs take the text before a colon for a file system's name, unless it has a slash.
        const std::string name = std::filesystem::path{"."} / path;
        check("open it", MPI_File_open(MPI_COMM_SELF, name.c_str(), mode, MPI_INFO_NULL, &file_));
    }
    rank_file(const rank_file&) = delete;
    rank_file& operator=(const rank_file&) = delete;
    ~rank_file() {
        if (file_ != MPI_FILE_NULL) {
            MPI_File_close(&file_);
        }
    }

    [[nodiscard]] const std::string& where() const noexcept { return where_; }

    /// From now on the file consists of `pattern`, repeated from `offset` on.
    void show(std::uint64_t offset, MPI_Datatype pattern = MPI_BYTE) {
        check("seek in it", MPI_File_set_view(file_, static_cast<MPI_Offset>(offset), MPI_BYTE,
                                              pattern, "native", MPI_INFO_NULL));
    }

    void read(std::span<std::byte> bytes) { move("read it", MPI_File_read_at, bytes); }
    void write(std::span<const std::byte> bytes) { move("write it", MPI_File_write_at, bytes); }

    void flush_and_close() {
        check("write it", MPI_File_sync(file_));
        check("write it", MPI_File_close(&file_));
    }

private:
    template <class Call, class Bytes>
    void move(const char* action, const Call& call, Bytes bytes) {
        MPI_Status status;
        int count = 0;
        check(action, call(file_, position_, bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE,
                           &status));
        MPI_Get_count(&status, MPI_BYTE, &count);
        if (count != std::ssize(bytes)) {
            fail<io_error>(where_, ": cannot ", action, ": MPI moved only ", count, " of ",
                           bytes.size(), " bytes");
        }
        position_ += count;
    }

    void check(const char* action, int code) const {
        if (code != MPI_SUCCESS) {
            std::array<char, MPI_MAX_ERROR_STRING> text{};
            int length = 0;
            MPI_Error_string(code, text.data(), &length);
            fail<io_error>(where_, ": cannot ", action, ": ", text.data());
        }
    }

    std::string where_;
    MPI_File file_ = MPI_FILE_NULL;
    MPI_Offset position_ = 0;
};

shape reversed(const shape& extents) { return reversed_axes_map(extents).shape; }

/// Some rows of a .npy file, as a .npy file of their own. Those of one in Fortran order appear as
/// their transpose.
class rows_of_file final : public io::byte_source {
public:
    rows_of_file(const std::string& where, const std::string& path, const io::npy_header& header,
                 const range& rows)
        : file_{where, path, MPI_MODE_RDONLY}, header_{header} {
        shape extents = header.extents;
        const std::int64_t all_rows = extents.empty() ? 1 : std::exchange(extents[0], rows.size());
        const std::int64_t element = size_of(header.type);
        const std::int64_t bytes = element_count(extents) * element;
        own_header_ =
            io::format_npy_header(header.type, header.fortran_order ? reversed(extents) : extents);
        size_ = own_header_.size() + bytes;
        if (bytes == 0 || extents.empty()) {
            file_.show(header.data_offset);
        } else if (!header.fortran_order) {
            file_.show(header.data_offset + rows.begin * (bytes / rows.size()));
        } else {
            MPI_Datatype columns{};
            MPI_Type_create_resized(
                byte_block{static_cast<std::uint64_t>(rows.size() * element)}.type(), 0,
                all_rows * element, &columns);
            const on_exit free{[&] { MPI_Type_free(&columns); }};
            MPI_Type_commit(&columns);
            file_.show(header.data_offset + rows.begin * element, columns);
        }
    }

    [[nodiscard]] const std::string& where() const noexcept override { return file_.where(); }
    [[nodiscard]] std::uint64_t size() const noexcept override { return size_; }

    /// A read takes from the header, or else whole elements.
    std::size_t read(std::span<std::byte> bytes) override {
        if (header_read_ < own_header_.size()) {
            const std::size_t count =
                own_header_.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), header_read_);
            header_read_ += count;
            return count;
        }
        file_.read(bytes);
        io::make_native(header_, bytes);
        return bytes.size();
    }

private:
    rank_file file_;
    io::npy_header header_;
    std::string own_header_;
    std::size_t header_read_ = 0;
    std::uint64_t size_ = 0;
};

/// Runs `action`. If it throws an `io_error` on any rank, all throw the first of them.
template <class Action>
void all_or_none(channel& over, const step& next, const Action& action) {
    over.check_usable(next.operation);
    std::string trouble;
    try {
        action();
    } catch (const io_error& failure) {
        trouble =
            concat(failure.what(), over.size() > 1 ? concat(" (on rank ", over.rank(), ')') : "");
    }
    trouble = over.first_text(next, std::move(trouble));
    if (!trouble.empty()) {
        throw io_error{trouble};
    }
}

void write_rows(const std::string& where, const std::string& path, std::uint64_t offset,
                const operand& rows) {
    rank_file file{where, path, MPI_MODE_WRONLY};
    file.show(offset);
    io::npy_encoder encoder{detail::convert("save", rows, rows.type.type)};
    encoder.next(); // The header of just these rows.
    for (auto bytes = encoder.next(); !bytes.empty(); bytes = encoder.next()) {
        file.write(bytes);
    }
    file.flush_and_close();
}

} // namespace

term_ptr load(channel& over, std::string_view path, dtype type) {
    return channel::guard(&over, [&] {
        io::npy_header header;
        std::string where;
        all_or_none(over, {"load"}, [&] {
            io::input_file file{"load", path};
            where = file.where();
            header = io::read_header(file);
            io::check_lossless(where, header.type, type);
            io::check_npy_size(where, header, file.size());
        });
        const partition shares{header.extents.empty() ? 0 : header.extents[0], over.size()};
        view_data own;
        all_or_none(over, {"load", type, header.extents}, [&] {
            rows_of_file source{where, std::string{path}, header, shares.share_of(over.rank())};
            own = io::read_array(source, type);
            if (header.fortran_order) {
                const view_data turned = detail::mapped(own, reversed_axes_map(own.layout.shape));
                own = detail::evaluate({.type = {type}, .data = &turned}, type);
            }
        });
        return array_around(over, type, shares, std::move(own));
    });
}

void save(std::string_view path, const term_ptr& value) {
    channel& over = channel_of(value);
    channel::guard(&over, [&] {
        const term_ptr source = as_whole_array("save", value);
        const step next{"save", source->type, source->extents};
        const std::string header = io::format_npy_header(source->type, source->extents);
        const std::string where = concat("save: ", io::in_quotes(path));

        // The first rank makes a new file, which takes the old one's place once all have written.
        std::optional<io::output_file> file;
        all_or_none(over, next, [&] {
            if (over.rank() == 0) {
                if (io::is_written_in_place(path)) {
                    fail<io_error>(where,
                                   ": ranks cannot share a pipe or a device, or a descriptor;"
                                   " save kiln::mpi::gather(x, 0) from the first rank");
                }
                file.emplace("save", path);
                file->write(std::as_bytes(std::span{header}));
            }
        });
        const std::string temporary = over.first_text(next, file ? file->temporary_path() : "");
        all_or_none(over, next, [&] {
            const view_data own = own_rows(source);
            const std::size_t row_bytes = source->store ? source->store->row_bytes() : 0;
            if (element_count(own.layout.shape) > 0 && (source->store || file)) {
                write_rows(where, temporary, header.size() + first_own_row(source) * row_bytes,
                           {.type = {source->type}, .data = &own});
            }
        });
        all_or_none(over, next, [&] {
            if (file) {
                file->commit();
            }
        });
    });
}

} // namespace kiln::detail::sharding
