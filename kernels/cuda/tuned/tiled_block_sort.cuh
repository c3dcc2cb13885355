// Sorts a block's tile. The items are dealt into bins that rise with their entries, about one to a bin, and each
// then finds its place by comparing itself with the others of its bin.
//
// The bins divide the range of the ranks evenly. If that crowds one, they follow a random sample of the tile
// instead, which bounds the expected size of a bin whatever the keys are.
#pragma once

#include "tiled_block.cuh"

namespace hipc::tiled {

template <class R> struct Range {
    R low, high;

    // The distance from `low`, scaled up until that of `high` fills 32 bits. The range must not be one point.
    __device__ u32 fraction(R rank) const {
        if constexpr (sizeof(R) == 8)
            return u32((rank - low) << __clzll(i64(high - low)) >> 32);
        else
            return (rank - low) << __clz(i32(high - low));
    }
};

__device__ inline u32 warp_max(u32 word) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(~0u, word);
#else
    return warp_reduce(word, [](u32 a, u32 b) { return greater(a, b); });
#endif
}

__device__ inline u64 warp_max(u64 value) {
    const u32 high = warp_max(u32(value >> 32));
    return u64(high) << 32 | warp_max(value >> 32 == high ? u32(value) : 0);
}

template <class Block> class BlockSort {
    using R = typename Block::R;
    static constexpr u32 THREADS = Block::THREADS, BINS = Block::BINS;

public:
    // Deals the tile's first `count` items, at least one, into bins. The tile must be in place, behind a barrier.
    __device__ __forceinline__ BlockSort(const Block &block, u32 count) : block(block), count(count) {
        clear_bins();
        const Range<R> range = load_ranks();
        all_equal = range.low == range.high;
        if (all_equal) return;
        if (__syncthreads_or(count_in_even_bins(range))) count_in_sampled_bins(range);
        scan_bins();
        fill_bins();
    }

    // Calls visit(p, place) for the tile's item p. Neighbouring threads get nearby places.
    template <class Visit> __device__ __forceinline__ void for_each_item(Visit visit) const {
        const Entry<R> *entries = block.entries();
#pragma unroll 1
        for (u32 slot = threadIdx.x; slot < count; slot += THREADS) {
            u32 p = slot, place = slot;
            if (!all_equal) {
                const Entry<R> entry = entries[slot];
                const u32 bin = entry.tag >> 16, first = block.fixed.bins[bin], end = block.fixed.bins[bin + 1];
                p = entry.tag & 0xffff;
                place = first;
#pragma unroll 2
                for (u32 other = first; other < end; other++) place += entries[other] < entry;
            }
            visit(p, place);
        }
    }

    // Ends with a barrier.
    __device__ __forceinline__ void store(Arrays<typename Block::K> to, u32 begin) const {
        with_value_type(block.value_bytes, [&](auto value) {
            for_each_item(
                [&](u32 p, u32 place) { block.tile.template store<decltype(value)>(p, to, begin + place); });
        });
        __syncthreads();
    }

private:
    const Block &block;
    const u32 count;
    bool all_equal;
    R ranks[TILE_ROWS] = {};
    u32 seats[TILE_ROWS] = {}; // the bin, and below it the item's number in that bin

    template <class Visit> __device__ __forceinline__ void for_own_items(Visit visit) {
#pragma unroll
        for (u32 row = 0; row < TILE_ROWS; row++)
            if (const u32 p = row * THREADS + threadIdx.x; p < count) visit(row, p);
    }

    __device__ uint4 &own_bins() const { return reinterpret_cast<uint4 *>(block.fixed.bins)[threadIdx.x]; }
    __device__ void clear_bins() const { own_bins() = {0, 0, 0, 0}; }

    __device__ __forceinline__ Range<R> load_ranks() {
        R low = ~R(0), high = 0;
        for_own_items([&](u32 row, u32 p) {
            ranks[row] = block.rank(p);
            low = lesser(low, ranks[row]);
            high = greater(high, ranks[row]);
        });
        block.fixed.warp_lows[warp_id()] = ~warp_max(R(~low));
        block.fixed.warp_highs[warp_id()] = warp_max(high);
        __syncthreads();
        const u32 warp = lane_id() % Block::WARPS;
        return {~warp_max(R(~block.fixed.warp_lows[warp])), warp_max(block.fixed.warp_highs[warp])};
    }

    // Two counters share a word, and neither can overflow.
    __device__ u32 take_seat(u32 bin) const {
        const u32 shift = bin % 2 * 16;
        const u32 both = atomicAdd(reinterpret_cast<u32 *>(block.fixed.bins) + bin / 2, 1u << shift);
        return bin << 16 | (both >> shift & 0xffff);
    }

    // Returns whether one of this thread's items met a crowd.
    __device__ __forceinline__ bool count_in_even_bins(Range<R> range) {
        const u32 scale = u32(__fdividef((BINS - 1) * 0x1p32f, float(range.fraction(range.high))));
        u32 numbers = 0;
        for_own_items(
            [&](u32 row, u32) { numbers |= seats[row] = take_seat(__umulhi(range.fraction(ranks[row]), scale)); });
        return (numbers & 0xffff) >= block_tuning::CROWDED_BIN;
    }

    __device__ __forceinline__ void choose_splitters(SplitterTree<R> tree) const {
        Entry<R> *const samples = block.entries();
        const u32 sample_count = tree.leaves() - 1;
        if (threadIdx.x < sample_count) {
            const u32 p = sample_position(threadIdx.x, sample_count, count, unforeseeable_seed());
            samples[threadIdx.x] = Entry<R>::of(block.rank(p), p);
        }
        __syncthreads();
#pragma unroll 1
        for (u32 s = warp_id(); s < sample_count; s += Block::WARPS)
            tree.splitter(warp_count_below(samples, sample_count, samples[s])) = samples[s];
        __syncthreads();
    }

    // The bins between two splitters divide their ranks evenly, or their positions if the ranks are the same.
    __device__ __forceinline__ void count_in_sampled_bins(Range<R> range) {
        using block_tuning::INTERVAL_LOG;
        const SplitterTree<R> tree{block.fixed.nodes, log2_up(count) - INTERVAL_LOG};
        clear_bins();
        choose_splitters(tree);
        for_own_items([&](u32 row, u32 p) {
            const u32 interval = tree.bucket(Entry<R>::of(ranks[row], p), [](bool) {});
            const Entry<R> low = interval ? tree.splitter(interval - 1) : Entry<R>::of(range.low, 0);
            const Entry<R> high =
                interval + 1 < tree.leaves() ? tree.splitter(interval) : Entry<R>::of(range.high, count);
            const u32 fraction = low.rank() == high.rank() ? Range<u32>{low.tag, high.tag + 1}.fraction(p)
                                                           : Range<R>{low.rank(), high.rank()}.fraction(ranks[row]);
            seats[row] = take_seat(interval << INTERVAL_LOG | fraction >> (32 - INTERVAL_LOG));
        });
        __syncthreads();
    }

    // Turns each bin's count into its first slot. A thread has eight bins, two to a word.
    __device__ __forceinline__ void scan_bins() const {
        const uint4 counts = own_bins();
        const u32 sum = counts.x + counts.y + counts.z + counts.w;
        u32 next = block.scan((sum & 0xffff) + (sum >> 16)).before;
        const auto firsts = [&](u32 pair) {
            const u32 both = next * 0x10001 + (pair << 16);
            next = (both + pair) >> 16;
            return both;
        };
        own_bins() = {firsts(counts.x), firsts(counts.y), firsts(counts.z), firsts(counts.w)};
        if (threadIdx.x == 0) block.fixed.bins[BINS] = u16(count);
        __syncthreads();
    }

    __device__ __forceinline__ void fill_bins() {
        for_own_items([&](u32 row, u32 p) {
            const u32 slot = block.fixed.bins[seats[row] >> 16] + (seats[row] & 0xffff);
            block.entries()[slot] = Entry<R>::of(ranks[row], (seats[row] & 0xffff0000) | p);
        });
        __syncthreads();
    }
};

} // namespace hipc::tiled
