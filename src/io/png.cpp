// PNG pictures, through libpng. In a build without it, both functions throw `io_error`.
#include <kiln/png.hpp>

#include <kiln/error.hpp>

#include "io/in_quotes.hpp"
#include "support/text.hpp"

#ifdef KILN_WITH_LIBPNG

#include <array>
#include <bit>
#include <vector>

#include <png.h>

#include "array/current.hpp"
#include "array/node.hpp"
#include "device/deferral.hpp"
#include "device/shortage.hpp"
#include "io/file.hpp"
#include "io/npy_header.hpp"
#include "io/widen.hpp"
#include "support/on_exit.hpp"

namespace kiln::detail {

namespace {

// The callbacks throw. libpng only asks that they do not return, and keeps nothing on the stack
// that would need freeing.

[[noreturn]] void throw_png_error(png_structp png, png_const_charp message) {
    fail<io_error>(*static_cast<const std::string*>(png_get_error_ptr(png)), ": ", message);
}

void ignore_png_warning(png_structp /*png*/, png_const_charp /*message*/) {}

void read_png_bytes(png_structp png, png_bytep bytes, std::size_t count) {
    auto& file = *static_cast<io::input_file*>(png_get_io_ptr(png));
    if (file.read(std::as_writable_bytes(std::span{bytes, count})) < count) {
        fail<io_error>(file.where(), ": the file is cut short");
    }
}

void write_png_bytes(png_structp png, png_bytep bytes, std::size_t count) {
    static_cast<io::output_file*>(png_get_io_ptr(png))
        ->write(std::as_bytes(std::span{bytes, count}));
}

void use_host_byte_order(png_structp png) {
    if constexpr (std::endian::native == std::endian::little) {
        png_set_swap(png);
    }
}

std::vector<std::byte> host_samples(const char* operation, context_state& context,
                                    const shape& extents, dtype type) {
    const auto count = static_cast<std::uint64_t>(element_count(extents));
    runtime::check_fits_one_buffer(context.device().info, operation, count, type);
    std::vector<std::byte> bytes;
    runtime::retry_if_short(context, operation, count * size_of(type),
                            [&] { bytes.resize(count * size_of(type)); });
    return bytes;
}

void check_picture_size(const io::input_file& file, png_structp png, png_infop info,
                        std::int64_t max_pixels) {
    const std::int64_t width = png_get_image_width(png, info);
    const std::int64_t height = png_get_image_height(png, info);
    if (width * height > max_pixels) {
        fail<io_error>(file.where(), ": the picture has ", width, " x ", height,
                       " pixels, and max_pixels is ", max_pixels);
    }
    constexpr std::uint64_t best_deflate_ratio = 1032;
    if (png_get_rowbytes(png, info) > best_deflate_ratio * file.size() / height) {
        fail<io_error>(file.where(), ": the file is cut short: its ", file.size(),
                       " bytes cannot hold ", width, " x ", height, " pixels");
    }
}

} // namespace

view_data load_png(file_path path, dtype type, std::int64_t max_pixels) {
    runtime::settle_deferred("load_png");
    io::input_file file{"load_png", path.text};
    std::string failure = file.where() + ": this is no valid PNG file";
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &failure, throw_png_error,
                                             ignore_png_warning);
    png_infop info = png_create_info_struct(png);
    const on_exit cleanup{[&] { png_destroy_read_struct(&png, &info, nullptr); }};
    if (info == nullptr) {
        fail<out_of_memory>(file.where(), ": libpng could not start");
    }
    png_set_read_fn(png, &file, read_png_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    // Texts and colour profiles are not needed, and can be far larger once they are unpacked.
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_read_info(png, info);
    check_picture_size(file, png, info, max_pixels);
    const dtype stored = png_get_bit_depth(png, info) == 16 ? dtype::uint16 : dtype::uint8;
    io::check_lossless(file.where(), stored, type);

    png_set_expand(png);
    use_host_byte_order(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    shape extents{png_get_image_height(png, info), png_get_image_width(png, info)};
    if (png_get_channels(png, info) > 1) {
        extents.push_back(png_get_channels(png, info));
    }
    std::vector<std::byte> samples =
        host_samples("load_png", context_or_current(), extents, stored);
    const std::size_t row_bytes = png_get_rowbytes(png, info);
    for (int pass = 0; pass < passes; ++pass) {
        for (std::size_t start = 0; start < samples.size(); start += row_bytes) {
            png_read_row(png, reinterpret_cast<png_bytep>(&samples[start]), nullptr);
        }
    }
    png_read_end(png, nullptr);

    if (type != stored) {
        std::vector<std::byte> wide = host_samples("load_png", context_or_current(), extents, type);
        io::widen(stored, samples, type, wide);
        samples.swap(wide);
    }
    return upload(type, extents, {type, samples.data(), samples.size() / size_of(type)});
}

void save_png(file_path path, const operand& value) {
    const shape extents = shape_of(value);
    const std::int64_t channels = extents.size() == 3 ? extents[2] : 1;
    if (extents.size() < 2 || extents.size() > 3 || channels > 4 || element_count(extents) == 0 ||
        std::max(extents[0], extents[1]) > PNG_UINT_31_MAX) {
        fail<shape_error>("save_png: shape ", extents,
                          " must be a height and a width from 1 to 2^31 - 1, with or without a "
                          "last axis of 1 to 4 channels");
    }
    runtime::settle_deferred("save_png");
    std::vector<std::byte> samples =
        host_samples("save_png", context_or_current(context_of(value)), extents, value.type.type);
    download(value, samples.data());

    io::output_file file{"save_png", path.text};
    std::string failure = file.where() + ": cannot write it";
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &failure, throw_png_error,
                                              ignore_png_warning);
    png_infop info = png_create_info_struct(png);
    const on_exit cleanup{[&] { png_destroy_write_struct(&png, &info); }};
    if (info == nullptr) {
        fail<out_of_memory>(file.where(), ": libpng could not start");
    }
    png_set_write_fn(png, &file, write_png_bytes, [](png_structp /*png*/) {});
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    constexpr std::array colours{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                 PNG_COLOR_TYPE_RGB_ALPHA};
    png_set_IHDR(png, info, static_cast<png_uint_32>(extents[1]),
                 static_cast<png_uint_32>(extents[0]), 8 * size_of(value.type.type),
                 colours[channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    use_host_byte_order(png);
    for (std::size_t start = 0; start < samples.size(); start += samples.size() / extents[0]) {
        png_write_row(png, reinterpret_cast<png_const_bytep>(&samples[start]));
    }
    png_write_end(png, nullptr);
    file.commit();
}

} // namespace kiln::detail

#else

namespace kiln::detail {

namespace {

[[noreturn]] void refuse_png(const char* operation, file_path path) {
    fail<io_error>(operation, ": ", io::in_quotes(path.text),
                   ": kiln was built without libpng; install libpng-dev and build it again");
}

} // namespace

view_data load_png(file_path path, dtype /*type*/, std::int64_t /*max_pixels*/) {
    refuse_png("load_png", path);
}

void save_png(file_path path, const operand& /*value*/) { refuse_png("save_png", path); }

} // namespace kiln::detail

#endif
