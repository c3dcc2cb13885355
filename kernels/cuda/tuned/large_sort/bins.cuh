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
        const u32 width_bits = highest_one(width) + 1, bin_bits = highest_one(bins);
        const bool spreads = PAIRS && width_bits <= 17; // a key times the count still fits in 31 bits
        exact = !PAIRS && width_bits <= bin_bits;
        shift_ = greater<u32>(width_bits, 31) - 31;
        step_ = exact ? 2 << (bin_bits - width_bits) : spreads ? count : 1;
        position_mask_ = spreads ? ~0u : step_ - 1;
        // Rounded well down, so that no bin is past the last. The conversion saturates.
        scale_ =
            exact ? 1u << 31 : __float2uint_rz(__fdividef(bins * 0x1.fffp31f, (u32(width >> shift_) + 1) * step_));
    }

    __device__ u32 operator()(K key, u32 position) const {
        return __umulhi(u32((key - lo_) >> shift_) * step_ + (position & position_mask_), scale_);
    }

    bool exact; // no bin holds two different keys, and there are no values

private:
    K lo_;
    u32 shift_, step_, position_mask_, scale_;
};

// Interpolates between FAN of the bucket's own keys, so clusters and repeats do not crowd it. Each of these pivots
// has an equal share of the bins: OWN_BINS for the keys that equal it, and the rest for those just below.
template <class K, bool PAIRS> class PiecewiseBins {
public:
    static constexpr u32 OWN_BINS = 8, TABLE_BYTES = FAN * (2 * sizeof(K) + sizeof(u32));

    // The whole block builds it. `staged` is the bucket in shared memory, which the search tree then overwrites.
    __device__ PiecewiseBins(const K *staged, KeyRange<K> keys, u32 count, u32 bins, char *tables)
        : pivots_(reinterpret_cast<K *>(tables)), recipes_(reinterpret_cast<u32 *>(pivots_ + 2 * FAN)),
          share_(bins / FAN), tree_(pick_pivots(staged, keys.hi, count), blockDim.x) {
        if (threadIdx.x < FAN) recipes_[threadIdx.x] = recipe(keys, count);
        __syncthreads();
    }

    __device__ u32 operator()(K key, u32 position) const {
        const u32 pivot = tree_.below(key), recipe = recipes_[pivot], first_own = (pivot + 1) * share_ - OWN_BINS;
        const K gap = pivots_[pivot] - key;
        if (gap) return first_own - 1 - (u32(gap >> (recipe & 63)) * (recipe & 0xffc0) >> 14);
        return first_own + (PAIRS ? position * (recipe >> 16) >> 15 : position % OWN_BINS | EXACT);
    }

    // Marks a bin that needs no ranking.
    static constexpr u32 EXACT = 1 << 15;
    __device__ static bool is_exact(u32 bin, u32 bins) {
        return !PAIRS && bin % (bins / FAN) >= bins / FAN - OWN_BINS;
    }

private:
    // Each warp ranks its picks by counting, and then searches the other warps' picks.
    __device__ const K *pick_pivots(const K *staged, K greatest, u32 count) const {
        const u32 t = threadIdx.x;
        K *const picks = pivots_ + FAN, pick = greatest;
        u32 rank = WARP - 1;
        if (t < FAN) {
            if (t < FAN - 1) pick = staged[(t * count + __umulhi(u32(random_bits(clock(), t)), count)) / (FAN - 1)];
            K *const mine = picks + warp_id() * WARP;
            mine[lane_id()] = pick;
            sync_warp();
#pragma unroll
            for (u32 lane = 0; lane < WARP; lane++) rank = less_if_before(rank, pick, lane_id(), mine[lane], lane);
            sync_warp();
            mine[rank] = pick;
        }
        __syncthreads();
        if (t < FAN) {
#pragma unroll
            for (u32 other = 1; other < FAN / WARP; other++) {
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
        return pivots_;
    }

    // Bits 0-5: a shift that leaves 8 bits of a key's gap to its pivot. Bits 6-15: what those are multiplied by.
    // Bits 16-31: what an equal key's position is. A pivot that repeats also owns the bins of its repeats.
    __device__ u32 recipe(KeyRange<K> keys, u32 count) const {
        const u32 t = threadIdx.x, open = share_ - OWN_BINS;
        const K pivot = pivots_[t], width = pivot - (t ? pivots_[t - 1] : keys.lo);
        const u32 shift = highest_one(width | 0xff) - 7;
        const u32 owned = ((pivot == keys.hi ? FAN : tree_.below(pivot + 1)) - t) * share_ - open;
        return shift | lesser(open * 256 / (u32(width >> shift) + 1), 256u) << 6 |
               lesser((owned << 15) / count, 1u << 15) << 16;
    }

    K *const pivots_;
    u32 *const recipes_;
    const u32 share_;
    const SearchTree<K> tree_;
};

} // namespace hipc::large
