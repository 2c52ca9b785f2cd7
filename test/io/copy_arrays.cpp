// Usage: copy_arrays FROM TO [FROM TO]...
// Loads each .npy or .npz file in its own types, and saves it again. A TO that ends in
// "deflated.npz" is compressed.
#include <iostream>
#include <string>
#include <tuple>
#include <vector>

#include <kiln/kiln.hpp>

namespace {

/// Calls `action` with a value of the type that `info` describes.
template <class Action>
void with_type_of(const kiln::npy_info& info, const Action& action) {
    std::apply([&]<class... T>(T... zero) { ((info.holds<T>() ? action(zero) : void()), ...); },
               kiln::detail::element_types{});
}

void copy_archive(const std::string& from, const std::string& to) {
    const kiln::npz_file archive{from};
    std::vector<kiln::named_array> arrays;
    for (const std::string& name : archive.names()) {
        with_type_of(archive.info(name), [&]<class T>(T /*zero*/) {
            arrays.emplace_back(name, archive.load<T>(name));
        });
    }
    (to.ends_with("deflated.npz") ? kiln::savez_compressed : kiln::savez)(to, arrays);
}

} // namespace

int main(int argc, char** argv) try {
    for (int i = 1; i + 1 < argc; i += 2) {
        const std::string from = argv[i];
        if (from.ends_with(".npz")) {
            copy_archive(from, argv[i + 1]);
        } else {
            with_type_of(kiln::load_info(from), [&]<class T>(T /*zero*/) {
                kiln::save(argv[i + 1], kiln::load<T>(from));
            });
        }
    }
} catch (const kiln::io_error& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
