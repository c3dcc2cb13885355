// The items up to a cut, in the order of their positions. `weigh(key)` gives an item's measure.
#pragma once

#include "rows.cuh"

namespace hipc::selection {

// The items of a lesser rank are kept, and the first `ties` of this one.
struct Cut {
    u64 rank, ties, tie_weight;

    __device__ u64 measure_of(Tally tally) const { return tally.lesser + lesser(tally.tied, ties) * tie_weight; }
};

// A bit for each of a tile's items that has a lesser rank than a cut's, and for each that ties with it.
struct KeptBits {
    u32 lesser, tied;
};

template <class K>
__device__ KeptBits kept_bits(const ThreadTile<K> &tile, const KeyOrder<K> &order, const Cut &cut) {
    const TileRanks<K> ranks = tile.ranks(order);
    const u32 tied = ranks.within(Rank<K>(cut.rank), Rank<K>(cut.rank)) & tile.existing;
    return {ranks.within(0, Rank<K>(cut.rank)) & tile.existing & ~tied, tied};
}

template <class K, class Weigh> __device__ Tally tally_tile(const ThreadTile<K> &tile, KeptBits kept, Weigh weigh) {
    u64 measure = 0;
    if (kept.lesser) {
#pragma unroll
        for (u32 j = 0; j < THREAD_ITEMS; j++) measure += weigh(tile.keys[j]) * (kept.lesser >> j & 1);
    }
    return {measure, count_ones(kept.tied)};
}

// A pass. It leaves the tally with the slice, and in the first two bins.
template <class K, class Weigh>
__device__ void tally_slice(const Row &row, const Slice<K> &slice, const Bins &bins, const KeyOrder<K> &order,
                            const Cut cut, Weigh weigh) {
    Tally own{};
    slice.for_each_tile([&](const ThreadTile<K> &tile) {
        own = own + tally_tile(tile, kept_bits(tile, order, cut), weigh);
        return true;
    });
    RunningSum<Tally> sum;
    sum.add(own);
    if (threadIdx.x) return;
    bins.set(0, sum.total.lesser);
    bins.set(1, sum.total.tied);
    if (row.slices) row.slices[row.slice].tally = sum.total;
}

// Calls visit(index, key, before, weight) for each kept item that holds some of the measure from `from` up to `to`,
// and for some others. The slices of a split row must have been tallied.
template <class K, class Weigh, class Visit>
__device__ void visit_kept(const Row &row, const Slice<K> &slice, const KeyOrder<K> &order, const Cut cut, u64 from,
                           u64 to, Weigh weigh, Visit visit) {
    const auto holds_some = [&](Tally before, Tally part) {
        return cut.measure_of(before + part) > greater(from, cut.measure_of(before)) && cut.measure_of(before) < to;
    };
    RunningSum<Tally> sum;
    if (row.slices) {
        Tally earlier{};
        for (u32 other = threadIdx.x; other < row.slice; other += blockDim.x)
            earlier = earlier + row.slices[other].tally;
        sum.add(earlier);
        if (!holds_some(sum.total, row.slices[row.slice].tally)) return;
    }
    slice.for_each_tile([&](const ThreadTile<K> &tile) {
        const KeptBits kept = kept_bits(tile, order, cut);
        const Tally own = tally_tile(tile, kept, weigh);
        sum.add(own);
        if (!holds_some(sum.before_warp, sum.of_warp)) return cut.measure_of(sum.total) < to;
        const Tally before = sum.before(own);
        if (holds_some(before, own)) {
            u64 measure = cut.measure_of(before);
            u32 ties = u32(lesser<u64>(cut.ties - lesser(before.tied, cut.ties), THREAD_ITEMS));
#pragma unroll
            for (u32 j = 0; j < THREAD_ITEMS; j++) {
                const bool tied = kept.tied >> j & 1 && ties;
                if (!tied && !(kept.lesser >> j & 1)) continue;
                const u64 weight = tied ? cut.tie_weight : weigh(tile.keys[j]);
                visit(u32(tile.first) + j, tile.keys[j], measure, weight);
                measure += weight, ties -= tied;
            }
        }
        return cut.measure_of(sum.total) < to;
    });
}

} // namespace hipc::selection
