// Two ways to spread a bucket's items over about twice as many bins, which rise with the keys.
//
// Where one key has several bins to itself, an item's position picks among them. With values that keeps the bins
// small and in input order; without, it spreads the counting, and leaves nothing to rank.
#pragma once

#include "sample.cuh"
#include "search_tree.cuh"

namespace hipc::large {

// `count`, less one if (key, tie) comes before (pivot, pivot_tie): the borrow of one long subtraction.
__device__ inline u32 less_if_before(u32 count, u64 key, u32 tie, u64 pivot, u32 pivot_tie) {
    asm("{ .reg .u32 r; sub.cc.u32 r, %1, %2; subc.cc.u32 r, %3, %4; subc.cc.u32 r, %5, %6; subc.u32 %0, %0, 0; }"
        : "+r"(count)
        : "r"(tie), "r"(pivot_tie), "r"(u32(key)), "r"(u32(pivot)), "r"(u32(key >> 32)), "r"(u32(pivot >> 32)));
    return count;
}

__device__ inline u32 less_if_before(u32 count, u32 key, u32 tie, u32 pivot, u32 pivot_tie) {
    asm("{ .reg .u32 r; sub.cc.u32 r, %1, %2; subc.cc.u32 r, %3, %4; subc.u32 %0, %0, 0; }"
        : "+r"(count)
        : "r"(tie), "r"(pivot_tie), "r"(key), "r"(pivot));
    return count;
}

// Interpolates over the bucket's range of keys.
template <class K, bool PAIRS> class LinearBins {
public:
    __device__ LinearBins(KeyRange<K> keys, u32 count, u32 bins) : lo_(keys.lo) {
        const K width = keys.hi - keys.lo; // not 0
        shift_ = greater<u32>(highest_one(width), 30) - 30;
        const u32 keys_in_range = u32(width >> shift_) + 1;
        spreads = keys_in_range <= bins;
        if (spreads) {
            // An odd number of words for each key, or the items of one row would all count in the same bank.
            const u32 each = bins / keys_in_range;
            key_bins_ = each < 2 ? 1 : ((each - 2) & ~3u) + 2;
        }
        // Rounded well down, so that no bin is past the last. The conversion saturates.
        scale_ = __float2uint_rz(
            __fdividef((spreads ? key_bins_ : bins) * 0x1.fffp31f, spreads ? count : keys_in_range));
    }

    __device__ u32 interpolate(K key) const { return __umulhi(u32((key - lo_) >> shift_), scale_); }
    __device__ u32 spread(K key, u32 position) const {
        return (u32(key) - u32(lo_)) * key_bins_ + __umulhi(position, scale_);
    }

    bool spreads; // each key has bins to itself

private:
    K lo_;
    u32 shift_, scale_, key_bins_ = 0;
};

// Interpolates between some of the bucket's own keys, so clusters and repeats do not crowd it. Each of these pivots
// has an equal share of the bins: OWN_BINS for the keys that equal it, and the rest for those just below.
template <class K, bool PAIRS> class PiecewiseBins {
public:
    using Tree = SearchTree<K, PIVOTS>;
    static constexpr u32 OWN_BINS = 6, TABLE_BYTES = PIVOTS * (2 * sizeof(K) + sizeof(u32));

    // Marks a bin that needs no ranking.
    static constexpr u32 EXACT = 1 << 15;

    // The whole block builds it. `staged` is the bucket in shared memory, which the search tree then overwrites.
    // A share is an odd number of words, so that the pivots' own bins lie in all banks.
    __device__ PiecewiseBins(const K *staged, KeyRange<K> keys, u32 count, u32 bins, char *tables)
        : pivots_(reinterpret_cast<K *>(tables)), recipes_(reinterpret_cast<u32 *>(pivots_ + 2 * PIVOTS)),
          share_(bins / PIVOTS - 2) {
        plant_pivots(staged, keys.hi, count);
        if (threadIdx.x < PIVOTS) recipes_[threadIdx.x] = recipe(keys, count);
        __syncthreads();
    }

    // `pivot` is the first that is not below the key, as the tree finds it.
    __device__ u32 bin(K key, u32 pivot, u32 position) const {
        const u32 recipe = recipes_[pivot];
        const K gap = pivots_[pivot] - key;
        const u32 below = ~(u32(gap >> (recipe & 63)) * (recipe & 0xffc0) >> 14);
        const u32 own = (position * (recipe >> 16) >> 15) + (PAIRS ? 0 : EXACT);
        return (pivot + 1) * share_ - OWN_BINS + (gap ? below : own);
    }

private:
    // Each warp ranks its picks by counting, and then searches the other warps' picks.
    __device__ void plant_pivots(const K *staged, K greatest, u32 count) const {
        const u32 t = threadIdx.x;
        K *const picks = pivots_ + PIVOTS, pick = greatest;
        u32 rank = WARP - 1;
        if (t < PIVOTS) {
            if (t < PIVOTS - 1)
                pick = staged[(t * count + __umulhi(u32(random_bits(clock(), t)), count)) / (PIVOTS - 1)];
            K *const mine = picks + warp_id() * WARP;
            mine[lane_id()] = pick;
            sync_warp();
#pragma unroll
            for (u32 lane = 0; lane < WARP; lane++) rank = less_if_before(rank, pick, lane_id(), mine[lane], lane);
            sync_warp();
            mine[rank] = pick;
        }
        __syncthreads();
        if (t < PIVOTS) {
#pragma unroll
            for (u32 other = 1; other < PIVOTS / WARP; other++) {
                const u32 first = (warp_id() ^ other) * WARP;
                u32 at = first;
#pragma unroll
                for (u32 step : {16, 8, 4, 2, 1, 1})
                    at -= step * less_if_before(0, picks[at + step - 1], first, pick, t);
                rank += at - first;
            }
            pivots_[rank] = pick;
        }
        __syncthreads();
        for (u32 i = t; i < Tree::BUILDERS; i += blockDim.x) Tree::plant(i, pivots_[Tree::cut_of(i)]);
        __syncthreads();
    }

    // Bits 0-5: a shift that leaves 8 bits of a key's gap to its pivot. Bits 6-15: what those are multiplied by.
    // Bits 16-31: what an equal key's position is. A pivot that repeats also owns the bins of its repeats.
    __device__ u32 recipe(KeyRange<K> keys, u32 count) const {
        const u32 t = threadIdx.x, open = share_ - OWN_BINS;
        const K pivot = pivots_[t], width = pivot - (t ? pivots_[t - 1] : keys.lo);
        const u32 shift = highest_one(width | 0xff) - 7;
        const K above = pivot + 1;
        u32 through;
        Tree::template search<1>(&above, &through);
        const u32 owned = ((pivot == keys.hi ? PIVOTS : through) - t) * share_ - open;
        return shift | lesser(open * 256 / (u32(width >> shift) + 1), 256u) << 6 |
               lesser((owned << 15) / count, 1u << 15) << 16;
    }

    K *const pivots_;
    u32 *const recipes_;
    const u32 share_;
};

} // namespace hipc::large
