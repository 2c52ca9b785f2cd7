#include "io/zip.hpp"

#include <kiln/error.hpp>

#include "io/in_quotes.hpp"
#include "support/text.hpp"

#ifdef KILN_WITH_LIBZIP

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <exception>
#include <utility>

#include <zip.h>

namespace kiln::detail::io {

namespace {

struct closer {
    void operator()(zip_t* archive) const noexcept { zip_discard(archive); }
    void operator()(zip_file_t* member) const noexcept { zip_fclose(member); }
};

using archive_ptr = std::unique_ptr<zip_t, closer>;

std::string message_for(int code) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    std::string text = zip_error_strerror(&error);
    zip_error_fini(&error);
    return text;
}

class member_source final : public byte_source {
public:
    member_source(zip_t* archive, std::uint64_t archive_bytes, std::size_t position,
                  std::string where)
        : archive_{archive}, archive_bytes_{archive_bytes}, position_{position},
          where_{std::move(where)}, file_{zip_fopen_index(archive, position, 0)} {
        if (!file_ || zip_stat_index(archive, position, 0, &status_) != 0) {
            fail<io_error>(where_, ": cannot open it: ", zip_strerror(archive));
        }
    }

    [[nodiscard]] const std::string& where() const noexcept override { return where_; }
    [[nodiscard]] std::uint64_t size() const noexcept override { return status_.size; }

    /// The archive's directory may claim any size. If that is far more than the packed bytes, the
    /// member is unpacked once just to count.
    std::uint64_t trusted_size() override {
        constexpr std::uint64_t credible_ratio = 4;
        if (size() / credible_ratio <= std::min<std::uint64_t>(status_.comp_size, archive_bytes_)) {
            return size();
        }
        return std::min(size(), member_source{archive_, archive_bytes_, position_, where_}.drain());
    }

    std::size_t read(std::span<std::byte> bytes) override {
        std::size_t done = 0;
        for (zip_int64_t count = 1; count > 0 && done < bytes.size(); done += count) {
            count = zip_fread(file_.get(), bytes.data() + done, bytes.size() - done);
            if (count < 0) {
                fail<io_error>(where_,
                               ": the archive is damaged: ", zip_file_strerror(file_.get()));
            }
        }
        return done;
    }

    /// libzip compares the checksum when it reaches the end.
    void verify() override { drain(); }

private:
    /// Reads to the end, and returns how many bytes that took.
    std::uint64_t drain() {
        std::vector<std::byte> unused(64 << 10);
        std::uint64_t total = 0;
        while (const std::size_t count = read(unused)) {
            total += count;
        }
        return total;
    }

    zip_t* archive_;
    std::uint64_t archive_bytes_;
    std::size_t position_;
    std::string where_;
    std::unique_ptr<zip_file_t, closer> file_;
    zip_stat_t status_{};
};

class libzip_reader final : public zip_reader {
public:
    explicit libzip_reader(input_file& file) : bytes_{file.size()} {
        std::string start(6, ' ');
        file.read(std::as_writable_bytes(std::span{start}));
        int code = ZIP_ER_NOZIP; // libzip would take an empty file for an empty archive.
        archive_.reset(bytes_ > 0 ? zip_fdopen(file.handle().get(), 0, &code) : nullptr);
        if (archive_) {
            file.handle().release(); // libzip has closed it.
        } else if (start.ends_with("NUMPY")) {
            fail<io_error>(file.where(),
                           ": this is a .npy file, not an archive; read it with load");
        } else if (code == ZIP_ER_NOZIP && start.starts_with("PK")) {
            fail<io_error>(file.where(), ": the archive is cut short: it has no directory");
        } else {
            fail<io_error>(file.where(), ": cannot open the archive: ",
                           bytes_ > 0 ? message_for(code) : "the file is empty");
        }
    }

    [[nodiscard]] std::vector<std::string> names() const override {
        std::vector<std::string> all(zip_get_num_entries(archive_.get(), 0));
        for (std::size_t position = 0; position < all.size(); ++position) {
            const char* const name = zip_get_name(archive_.get(), position, ZIP_FL_ENC_GUESS);
            all[position] = name != nullptr ? name : "";
        }
        return all;
    }

    std::unique_ptr<byte_source> open(std::size_t position, std::string where) override {
        return std::make_unique<member_source>(archive_.get(), bytes_, position, std::move(where));
    }

private:
    std::uint64_t bytes_;
    archive_ptr archive_;
};

/// What libzip calls back. An exception cannot cross its C frames, so it waits in `failure`.
template <class Self>
struct callback {
    std::exception_ptr* failure;

    static zip_int64_t call(void* self, void* data, zip_uint64_t size,
                            zip_source_cmd_t command) noexcept {
        if (command == ZIP_SOURCE_ERROR) {
            const std::array<int, 2> codes{ZIP_ER_INTERNAL, 0};
            std::memcpy(data, codes.data(), sizeof codes);
            return sizeof codes;
        }
        Self& source = *static_cast<Self*>(self);
        try {
            return source.obey(command, data, size);
        } catch (...) {
            *source.failure = *source.failure ? *source.failure : std::current_exception();
            return -1;
        }
    }
};

/// Answers ZIP_SOURCE_STAT.
zip_int64_t report_size(void* data, std::uint64_t size) {
    zip_stat_t& status = *static_cast<zip_stat_t*>(data);
    zip_stat_init(&status);
    status.size = size;
    status.valid = ZIP_STAT_SIZE;
    return sizeof status;
}

/// Feeds a member to libzip, which chooses zip64 by its size.
struct member_feed : callback<member_feed> {
    zip_member member;
    std::span<const std::byte> waiting{};

    zip_int64_t obey(zip_source_cmd_t command, void* data, std::size_t size) {
        switch (command) {
        case ZIP_SOURCE_SUPPORTS:
            return ZIP_SOURCE_SUPPORTS_READABLE;
        case ZIP_SOURCE_STAT:
            return report_size(data, member.size);
        case ZIP_SOURCE_READ:
            waiting = waiting.empty() ? member.next_bytes() : waiting;
            size = std::min(size, waiting.size());
            std::copy_n(waiting.data(), size, static_cast<std::byte*>(data));
            waiting = waiting.subspan(size);
            return static_cast<zip_int64_t>(size);
        case ZIP_SOURCE_CLOSE:
            member.next_bytes = nullptr;
            return 0;
        default:
            return 0;
        }
    }
};

/// An archive that libzip finds empty, and writes to `file`.
struct archive_sink : callback<archive_sink> {
    output_file* file;

    zip_int64_t obey(zip_source_cmd_t command, void* data, std::size_t size) const {
        switch (command) {
        case ZIP_SOURCE_SUPPORTS:
            return ZIP_SOURCE_SUPPORTS_WRITABLE;
        case ZIP_SOURCE_STAT:
            return report_size(data, 0);
        case ZIP_SOURCE_WRITE:
            file->write({static_cast<const std::byte*>(data), size});
            return static_cast<zip_int64_t>(size);
        case ZIP_SOURCE_SEEK_WRITE: {
            const auto& to = *static_cast<const zip_source_args_seek_t*>(data);
            file->seek(to.offset, to.whence);
            return 0;
        }
        case ZIP_SOURCE_TELL_WRITE:
            return file->seek(0, SEEK_CUR);
        default:
            return 0;
        }
    }
};

void add_member(const std::string& where, zip_t* archive, member_feed& feed, bool deflate) {
    constexpr int numpy_level = 6;
    constexpr int first_day = 1 << 5 | 1; // 1980-01-01, so that equal arrays give equal files.
    const std::string& name = feed.member.name;
    zip_source_t* const source = zip_source_function(archive, member_feed::call, &feed);
    const zip_int64_t position = zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_UTF_8);
    if (position < 0) {
        zip_source_free(source);
        const int code = zip_error_code_zip(zip_get_error(archive));
        if (code == ZIP_ER_EXISTS || code == ZIP_ER_INVAL) {
            fail<value_error>(where, ": the name ", in_quotes(name, 80),
                              code == ZIP_ER_EXISTS ? " is repeated" : " is not UTF-8");
        }
    }
    if (position < 0 || zip_file_set_dostime(archive, position, 0, first_day, 0) != 0 ||
        zip_set_file_compression(archive, position, deflate ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                 deflate ? numpy_level : 0) != 0) {
        fail<io_error>(where, ": cannot add ", in_quotes(name), ": ", zip_strerror(archive));
    }
}

void write_members(output_file& file, std::vector<zip_member>& members, bool deflate) {
    std::exception_ptr failure;
    archive_sink sink{{&failure}, &file};
    std::vector<member_feed> feeds;
    feeds.reserve(members.size());

    zip_source_t* const target = zip_source_function_create(archive_sink::call, &sink, nullptr);
    archive_ptr archive{zip_open_from_source(target, ZIP_CREATE | ZIP_TRUNCATE, nullptr)};
    if (!archive) {
        zip_source_free(target);
        fail<io_error>(file.where(), ": cannot start an archive");
    }
    for (zip_member& member : members) {
        feeds.push_back({{&failure}, std::move(member)});
        add_member(file.where(), archive.get(), feeds.back(), deflate);
    }
    zip_t* const closing = archive.release();
    if (zip_close(closing) != 0) {
        archive.reset(closing);
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
    if (archive) {
        fail<io_error>(file.where(), ": cannot write the archive: ", zip_strerror(archive.get()));
    }
}

} // namespace

std::unique_ptr<zip_reader> open_zip(const char* operation, std::string_view path) {
    input_file file{operation, path};
    return std::make_unique<libzip_reader>(file);
}

void write_zip(const char* operation, std::string_view path, std::vector<zip_member> members,
               bool deflate) {
    output_file file{operation, path};
    if (members.empty()) {
        // libzip writes nothing for an empty archive, which is just the end of a directory.
        constexpr std::array<char, 22> empty_archive{'P', 'K', 5, 6};
        file.write(std::as_bytes(std::span{empty_archive}));
    } else {
        write_members(file, members, deflate);
    }
    file.commit();
}

} // namespace kiln::detail::io

#else

namespace kiln::detail::io {

std::unique_ptr<zip_reader> open_zip(const char* operation, std::string_view path) {
    fail<io_error>(operation, ": ", in_quotes(path), ": .npz files need libzip; install it ",
                   "(libzip-dev and pkg-config on Debian) and build kiln again");
}

void write_zip(const char* operation, std::string_view path, std::vector<zip_member> /*members*/,
               bool /*deflate*/) {
    open_zip(operation, path);
}

} // namespace kiln::detail::io

#endif
