// The points of a call for quantiles or k-th items, and how short rows find them. In the shortest a thread compares
// all pairs. In the others a warp finds a rank bit by bit.
#pragma once

#include "quantiles.h"
#include "slice.cuh"

namespace hipc::selection {
namespace {

constexpr u32 POINTS_AT_ONCE = 64;
constexpr u32 SHORT_THREADS = 64, MOST_SHORT_LENGTH = 48;
constexpr u32 WARPS_THREADS = 128, MOST_WARP_LENGTH = 1024;

// Some of a call's points.
template <class K> struct Points {
    const K *in;
    void *out; // of the first of them
    segments_t segments;
    Count items;
    KeyOrder<K> order;
    hipc_dtype_t type;
    bool interpolates;
    u32 count;
    u64 wanted[POINTS_AT_ONCE];

    __device__ span_t span(i64 segment) const { return segment_span(&segments, segment, items.get()); }
    __device__ point_t locate(u32 point, i64 length) const {
        return locate_point(interpolates, wanted[point], length);
    }

    __device__ void write(u32 point, i64 segment, i64 length, const point_ranks_t &ranks) const {
        const u64 bits = length ? point_result(type, interpolates, &ranks, locate(point, length).fraction)
                                : point_result(type, interpolates, nullptr, 0);
        const i64 at = point * segments.count + segment;
        if (quantile_type(type, interpolates) == type)
            static_cast<K *>(out)[at] = K(bits);
        else
            static_cast<u64 *>(out)[at] = bits;
    }
};

template <class K>
__global__ void __launch_bounds__(SHORT_THREADS) compare_all_pairs(const __grid_constant__ Points<K> points) {
    __shared__ K ranks[MOST_SHORT_LENGTH][SHORT_THREADS];
    for (i64 at = grid_thread(); at < points.segments.count * points.count; at += grid_threads()) {
        const i64 segment = at / points.count;
        const span_t span = points.span(segment);
        const u32 point = u32(at % points.count),
                  length = u32(lesser<i64>(span.end - span.begin, MOST_SHORT_LENGTH + 1));
        if (length > MOST_SHORT_LENGTH) continue;
        const point_t place = points.locate(point, length);
        for (u32 i = 0; i < length; i++) ranks[i][threadIdx.x] = points.order.rank(points.in[span.begin + i]);
        // The item at a place is the greatest that has no more than so many below it.
        K below = 0, above = 0, greatest = 0;
        for (u32 i = 0; i < length; i++) {
            const K rank = ranks[i][threadIdx.x];
            u32 lesser_items = 0;
            for (u32 other = 0; other < length; other++) lesser_items += ranks[other][threadIdx.x] < rank;
            if (lesser_items <= u32(place.below)) below = greater(below, rank);
            if (lesser_items <= u32(place.above)) above = greater(above, rank);
            greatest = greater(greatest, rank);
        }
        points.write(point, segment, length, {below, above, greatest});
    }
}

// A row's ranks, dealt out to a warp. Lanes past its end hold the last rank.
template <class K, u32 ITEMS> struct WarpRow {
    using R = Rank<K>;
    R ranks[ITEMS], greatest = 0;

    __device__ WarpRow(const Points<K> &points, span_t span) {
        const auto exists = [&](u32 j) { return j * WARP + lane_id() < u32(span.end - span.begin); };
        K keys[ITEMS];
#pragma unroll
        for (u32 j = 0; j < ITEMS; j++) keys[j] = points.in[span.begin + (exists(j) ? j * WARP + lane_id() : 0)];
#pragma unroll
        for (u32 j = 0; j < ITEMS; j++) {
            const R rank = points.order.rank(keys[j]);
            greatest = greater(greatest, rank), ranks[j] = exists(j) ? rank : K(~K(0));
        }
        greatest = warp_reduce(greatest, hipc_op_max());
    }

    __device__ u32 count_below(R bound) const {
        LessCounter counter;
#pragma unroll
        for (const R rank : ranks) counter.compare(rank, bound);
        return warp_sum(counter.count());
    }

    __device__ R least_from(R bound) const {
        R least = ~R(0);
#pragma unroll
        for (const R rank : ranks) least = lesser(least, rank >= bound ? rank : ~R(0));
        return ~warp_reduce(~least, hipc_op_max());
    }

    // It stops at a bound that has just so many items below it.
    __device__ R rank_at(u32 place) const {
        R bound = 0;
#pragma unroll 1
        for (R bit = R(1) << (8 * sizeof(K) - 1); bit; bit /= 2) {
            const u32 below = count_below(bound | bit);
            if (below <= place) bound |= bit;
            if (below == place) break;
        }
        return least_from(bound);
    }

    __device__ point_ranks_t ranks_at(point_t place) const {
        const R below = rank_at(u32(place.below));
        const bool same = below == greatest || count_below(below + 1) > u32(place.above);
        return {below, same ? below : least_from(below + 1), greatest};
    }
};

// Takes the rows that are longer than `shorter`, up to MOST items.
template <class K, u32 MOST>
__global__ void __launch_bounds__(WARPS_THREADS)
    search_by_warps(const __grid_constant__ Points<K> points, u32 shorter) {
    constexpr u32 ITEMS = MOST / WARP;
    for (i64 segment = grid_thread() / WARP; segment < points.segments.count; segment += grid_threads() / WARP) {
        const span_t span = points.span(segment);
        const i64 length = span.end - span.begin;
        if (length <= shorter || length > MOST) continue;
        const auto search = [&](const auto &row) {
            for (u32 first = 0; first < points.count; first += WARP) {
                point_ranks_t own{};
                for (u32 point = first; point < lesser(points.count, first + WARP); point++) {
                    const point_ranks_t found = row.ranks_at(points.locate(point, length));
                    if (point == first + lane_id()) own = found;
                }
                if (first + lane_id() < points.count) points.write(first + lane_id(), segment, length, own);
            }
        };
        if (length <= ITEMS * WARP / 2)
            search(WarpRow<K, ITEMS / 2>(points, span));
        else
            search(WarpRow<K, ITEMS>(points, span));
    }
}

} // namespace
} // namespace hipc::selection
