// The contestants. Each has a source file of its own, because some are slow to compile.
#pragma once

#include <memory>

#include "elementwise/jobs.hpp"

namespace perf {

/// The arrays that all the OpenCL baselines share.
struct raw_arrays {
    raw_arrays(const raw_device& on, const inputs& values)
        : device{on}, data{values}, a{on.upload(values.a)}, b{on.upload(values.b)},
          pixels{on.upload(values.pixels)}, c{on.allocate(values.pixels.size())} {}

    const raw_device& device;
    const inputs& data;
    raw_buffer a;
    raw_buffer b;
    raw_buffer pixels;
    raw_buffer c;
};

/// A library that works on `raw_arrays`, in their queue.
class raw_library : public library {
public:
    explicit raw_library(const raw_arrays& arrays) : arrays_{arrays} {}

    void wait() final { arrays_.device.finish(); }

    void reset(job which) final {
        arrays_.device.copy(is_on_bytes(which) ? arrays_.pixels : arrays_.a, arrays_.c,
                            arrays_.data.pixels.size());
    }

    bool has_right_result(job which) final {
        return is_right(which, arrays_.data,
                        arrays_.device.download<std::byte>(arrays_.c, arrays_.data.pixels.size()));
    }

protected:
    [[nodiscard]] const raw_arrays& arrays() const noexcept { return arrays_; }

private:
    const raw_arrays& arrays_;
};

std::unique_ptr<library> with_kiln(const inputs& data);
std::unique_ptr<library> by_hand(const raw_arrays& arrays);
std::unique_ptr<library> with_boost_compute(const raw_arrays& arrays);
std::unique_ptr<library> with_viennacl(const raw_arrays& arrays);
std::unique_ptr<library> with_eigen(const inputs& data);

} // namespace perf
