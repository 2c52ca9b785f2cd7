// .npz files: zip archives with one .npy file for each array.
#include <kiln/files.hpp>

#include <algorithm>
#include <map>
#include <mutex>

#include <kiln/error.hpp>

#include "device/deferral.hpp"
#include "io/in_quotes.hpp"
#include "io/npy.hpp"
#include "io/zip.hpp"
#include "support/text.hpp"

namespace kiln::detail {

namespace {

constexpr std::string_view suffix = ".npy";

void save_archive(const char* operation, file_path path, const std::vector<named_array>& arrays,
                  bool deflate) {
    constexpr std::size_t longest_name = 65535 - suffix.size();
    runtime::settle_deferred(operation);
    std::vector<io::zip_member> members;
    members.reserve(arrays.size());
    for (const named_array& one : arrays) {
        const std::string& name = one.name();
        if (name.size() > longest_name || name.find('\0') != std::string::npos) {
            fail<value_error>(operation, ": the name ", io::in_quotes(name, 80), " has more than ",
                              longest_name, " bytes, or a null character");
        }
        const io::npy_encoder start{access::data_of(one)};
        members.push_back(
            {concat(name, suffix), start.size(),
             [encoder = io::npy_encoder{start}]() mutable { return encoder.next(); }});
    }
    io::write_zip(operation, path.text, std::move(members), deflate);
}

} // namespace

class archive_reader {
public:
    explicit archive_reader(std::string_view path)
        : path_{io::in_quotes(path)}, zip_{io::open_zip("npz_file", path)} {
        const std::vector<std::string> members = zip_->names();
        for (std::size_t position = 0; position < members.size(); ++position) {
            std::string name = members[position];
            // The Finder's archives hold each file's attributes under the same suffix.
            if (name.ends_with(suffix) && !name.starts_with("__MACOSX/")) {
                name.resize(name.size() - suffix.size());
                // Appending to an archive can repeat a name. As in NumPy, the last one counts.
                if (positions_.insert_or_assign(name, position).second) {
                    names_.push_back(std::move(name));
                }
            }
        }
    }

    [[nodiscard]] const std::vector<std::string>& names() const noexcept { return names_; }

    /// As in NumPy, a name may come with its suffix.
    [[nodiscard]] const std::size_t* find(std::string_view name) const {
        auto found = positions_.find(name);
        if (found == positions_.end() && name.ends_with(suffix)) {
            found = positions_.find(name.substr(0, name.size() - suffix.size()));
        }
        return found != positions_.end() ? &found->second : nullptr;
    }

    template <class Read>
    auto with_member(const char* operation, std::string_view name, const Read& read) {
        const std::size_t* const position = find(name);
        if (position == nullptr) {
            fail<io_error>(operation, ": ", path_, " has no array ", io::in_quotes(name),
                           "; it has ", some_names());
        }
        const std::lock_guard lock{mutex_};
        return read(
            *zip_->open(*position, concat(operation, ": ", io::in_quotes(name), " in ", path_)));
    }

private:
    [[nodiscard]] std::string some_names() const {
        std::vector<std::string> shown(std::min<std::size_t>(names_.size(), 20));
        for (std::size_t i = 0; i < shown.size(); ++i) {
            shown[i] = io::in_quotes(names_[i]);
        }
        const std::size_t others = names_.size() - shown.size();
        return concat(names_.empty() ? "none" : join(shown, ", "),
                      others > 0 ? concat(" and ", others, " more") : "");
    }

    std::string path_; ///< In quotes.
    std::unique_ptr<io::zip_reader> zip_;
    std::vector<std::string> names_;
    std::map<std::string, std::size_t, std::less<>> positions_;
    std::mutex mutex_;
};

} // namespace kiln::detail

namespace kiln {

void savez(detail::file_path path, const std::vector<named_array>& arrays) {
    detail::save_archive("savez", path, arrays, false);
}

void savez_compressed(detail::file_path path, const std::vector<named_array>& arrays) {
    detail::save_archive("savez_compressed", path, arrays, true);
}

npz_file::npz_file(detail::file_path path)
    : archive_{std::make_shared<detail::archive_reader>(path.text)} {}

std::vector<std::string> npz_file::names() const { return archive_->names(); }

bool npz_file::contains(std::string_view name) const { return archive_->find(name) != nullptr; }

npy_info npz_file::info(std::string_view name) const {
    return archive_->with_member("info", name, detail::io::read_info);
}

detail::view_data npz_file::load_data(std::string_view name, detail::dtype type) const {
    return archive_->with_member("load", name, [&](detail::io::byte_source& member) {
        return detail::io::read_array(member, type);
    });
}

} // namespace kiln
