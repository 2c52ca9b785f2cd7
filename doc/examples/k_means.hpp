// One round of k-means. The distances from every point to every centroid are never all in memory.
#pragma once

#include <cstdint>

#include <kiln/kiln.hpp>

namespace examples {

/// Moves each of the (k, d) `centroids` to the mean of its nearest (n, d) `points`.
inline void k_means_round(const kiln::array<float>& points, kiln::array<float>& centroids) {
    using kiln::_, kiln::newaxis;
    const auto gap = points(_, newaxis) - centroids;
    const kiln::array<std::int64_t> labels = kiln::argmin(kiln::sum(gap * gap, -1), 1);
    auto sums = kiln::zeros_like(centroids);
    auto counts = kiln::zeros<float>({centroids.shape()[0], 1});
    kiln::add_at(sums, labels, points);
    kiln::add_at(counts, labels, 1);
    centroids = kiln::where(counts > 0, sums / counts, centroids);
}

} // namespace examples
