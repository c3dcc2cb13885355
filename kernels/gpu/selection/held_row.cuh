// Radix selection of one cut by count, in a row that a block holds in its registers. That leaves no copy to make
// and no state to share, and so half the instructions of rows.cuh.
#pragma once

#include "slice.cuh"

namespace hipc::selection {

constexpr u32 HELD_TILES = 2, HELD_ITEMS = HELD_TILES * THREAD_ITEMS, BINS_PER_THREAD = 4;

// Dynamic shared memory holds the bins.
__host__ __device__ constexpr size_t held_row_bytes(u32 threads) { return threads * BINS_PER_THREAD * sizeof(u32); }

template <class K> class HeldRow {
    using R = Rank<K>;

public:
    i32 first; // the index of the thread's first item

    __device__ HeldRow(const K *items, u32 length, const KeyOrder<K> &order)
        : first(i32(threadIdx.x * HELD_ITEMS) - i32(chunk_skew<TILE_VECTOR<K>>(items))) {
        ThreadTile<K> tiles[HELD_TILES];
#pragma unroll
        for (u32 t = 0; t < HELD_TILES; t++) tiles[t] = load_tile(items, length, first + i32(t * THREAD_ITEMS));
#pragma unroll
        for (u32 t = 0; t < HELD_TILES; t++)
            ranks_[t] = tiles[t].ranks(order), existing_ |= tiles[t].existing << t * THREAD_ITEMS;
    }

    // Of a thread's items, a bit for each that is among the row's first k, and how many such come before them.
    struct Kept {
        u32 bits, before;
    };

    // By the whole block. k is from 1 to the length.
    __device__ Kept keep_first(u32 k) {
        R low = 0;
        u32 width = 8 * sizeof(K), tied = existing_, ties = k;
        for (bool wants_all = false; width && !wants_all;) {
            const u32 shift = width - lesser(width, highest_one(blockDim.x * BINS_PER_THREAD));
            const Bin bin = find_bin(tied, low, shift, ties);
            low += R(bin.index) << shift, width = shift, ties = bin.wanted, wants_all = bin.wanted == bin.count;
            tied = within(low, low + R(low_bits(i32(shift))));
        }
        const u32 better = low ? within(0, low - 1) : 0;
        const u32 own = count_ones(better) | count_ones(tied) << 16;
        sum_.add(own);
        const u32 before = sum_.before(own), tied_before = lesser(before >> 16, ties);
        for (u32 extra = count_ones(tied); extra > ties - tied_before; extra--) tied ^= 1U << highest_one(tied);
        return {better | tied, (before & 0xffff) + tied_before};
    }

private:
    struct Bin {
        u32 index, count, wanted;
    };

    __device__ u32 within(R least, R greatest) const {
        u32 bits = 0;
#pragma unroll
        for (u32 t = 0; t < HELD_TILES; t++) bits |= ranks_[t].within(least, greatest) << t * THREAD_ITEMS;
        return bits & existing_;
    }

    // Counts the digits of the given items, and finds where they reach the wanted number.
    __device__ Bin find_bin(u32 counted, R low, u32 shift, u32 wanted) {
        __shared__ Bin found;
        u32 *const bins = reinterpret_cast<u32 *>(dynamic_shared());
        uint4 &own_bins = reinterpret_cast<uint4 *>(bins)[threadIdx.x];
        own_bins = {};
        __syncthreads();
        const auto count = [&](u32 bits) {
#pragma unroll
            for (u32 j = 0; j < HELD_ITEMS; j++)
                if (bits >> j & 1)
                    atomicAdd(bins + u32((ranks_[j / THREAD_ITEMS].of[j % THREAD_ITEMS] - low) >> shift), 1U);
        };
        if (counted == first_bits(HELD_ITEMS))
            count(first_bits(HELD_ITEMS));
        else if (counted)
            count(counted);
        __syncthreads();

        const auto counts = bit_cast<Chunk<u32, BINS_PER_THREAD>>(own_bins);
        const u32 own = counts.items[0] + counts.items[1] + counts.items[2] + counts.items[3];
        sum_.add(own);
        if (wanted - sum_.before_warp - 1 < sum_.of_warp) {
            wanted -= sum_.before(own);
#pragma unroll
            for (u32 j = 0; j < BINS_PER_THREAD; wanted -= counts.items[j++])
                if (wanted - 1 < counts.items[j])
                    found = {threadIdx.x * BINS_PER_THREAD + j, counts.items[j], wanted};
        }
        sum_.total = 0;
        __syncthreads();
        return found;
    }

    TileRanks<K> ranks_[HELD_TILES];
    u32 existing_ = 0;
    RunningSum<u32> sum_;
};

} // namespace hipc::selection
