// Cuts that lie close together in a long row are bracketed by two items of a sample, as in Floyd and Rivest's
// selection. One read counts the items below the bracket and copies those in it. A sample that misleads only costs
// that read.
#pragma once

#include "search.cuh"

namespace hipc::selection {

constexpr u32 MOST_BRACKET_SAMPLES = 8192;
constexpr float BRACKET_DEVIATIONS = 3, MOST_ROOM_EXPECTED = 0.9F;

// It lives in shared memory, and the whole block calls its functions.
template <class K> struct Bracket {
    using R = Rank<K>;

    R least, greatest;
    enum : u32 { NONE, GUESSED, MISSED } stage;

    // The cuts lie between two shares of the row, and its copies have room for a third.
    __device__ void guess(const K *items, i64 length, float first, float last, float copied, const Room<K> &room,
                          const Bins &bins, const KeyOrder<K> &order) {
        __shared__ Search<K, 2> ends;
        const u32 samples = 1U << bit_length(lesser(room.capacity, MOST_BRACKET_SAMPLES)) >> 1;
        const float size = float(samples);
        const auto margin = [&](float share) { return BRACKET_DEVIATIONS * sqrtf(size * share * (1 - share)) + 4; };
        const float from = greater(size * first - margin(first), 0.F),
                    to = lesser(size * last + margin(last), size);
        if (to - from >= size * copied * MOST_ROOM_EXPECTED) return;

        take_sample(items, length, room.keys, samples);
        Slice<K> sample{items, 0, samples, room, samples};
        if (threadIdx.x == 0) {
            ends.start(2, 0, ends.LAST_RANK);
            ends.wanted[0] = greater(u32(from), 1U), ends.wanted[1] = u32(to);
        }
        do {
            bins.clear();
            __syncthreads();
            ends.fill(bins, sample, order, Counter{}, false);
            __syncthreads();
            bins.accumulate();
            ends.narrow(bins);
        } while (!ends.is_found());
        if (threadIdx.x == 0)
            *this = {from < 1 ? R(0) : ends.lows[0], to < size ? ends.lows[1] : ends.LAST_RANK, GUESSED};
    }

    // The copy is in any order, and the hull gets the greatest rank of all.
    __device__ void count(const Bins &bins, Slice<K> &slice, const KeyOrder<K> &order) const {
        const R low = least, high = greatest;
        const u32 capacity = low == high ? 0 : slice.room.capacity;
        u32 below = 0;
        R top = 0;
        slice.for_each_tile([&](const ThreadTile<K> &tile) {
            const TileRanks<K> ranks = tile.ranks(order);
            const auto tally = [&](u32 existing) {
#pragma unroll
                for (u32 j = 0; j < THREAD_ITEMS; j++)
                    if (existing >> j & 1) add_if(ranks.of[j] < low, below, 1), top = greater(top, ranks.of[j]);
            };
            tile.is_whole() ? tally(first_bits(THREAD_ITEMS)) : tally(tile.existing);
            const u32 kept = ranks.within(low, high) & tile.existing;
            if (!kept) return true;
            const u32 slot = atomicAdd(bins.words + INSIDE, count_ones(kept));
            if (slot + count_ones(kept) > capacity) return true;
            K *next = slice.room.keys + slot;
#pragma unroll
            for (u32 j = 0; j < THREAD_ITEMS; j++)
                if (kept >> j & 1) *next++ = tile.keys[j];
            return true;
        });
        if (const u64 warp_below = warp_total(u64(below)); lane_id() == 0) bins.add(BELOW, warp_below);
        bins.widen_hull(R(0), top);
        __syncthreads();
        if (bins.words[INSIDE] <= capacity) slice.copied = bins.words[INSIDE];
    }

    // Narrows the search if the whole row's counts put every cut inside. It ends with a barrier.
    template <u32 MOST_CUTS> __device__ void conclude(Search<K, MOST_CUTS> &search, const Bins &bins) {
        if (threadIdx.x == 0) {
            const u64 below = bins.get(BELOW), through = below + bins.get(INSIDE);
            stage = NONE;
            for (u32 cut = 0; cut < search.cuts; cut++)
                if (search.wanted[cut] <= below || search.wanted[cut] > through) stage = MISSED;
            for (u32 cut = 0; cut < search.cuts && stage == NONE; cut++) search.wanted[cut] -= below;
            if (stage == NONE) search.start(search.cuts, least, greatest);
        }
        __syncthreads();
    }

private:
    static constexpr u32 BELOW = 0, INSIDE = 1;

    // An item of each stretch, at a place that follows no period. A warp's items share pages, or the misses of the
    // TLB would take longer than all else.
    __device__ static void take_sample(const K *items, i64 length, K *sample, u32 samples) {
        constexpr u32 AT_ONCE = 8;
        const u64 stretch = u64(length) / samples;
        const auto place = [&](u32 s) { return s * stretch + (s * 0x9e3779b9U * stretch >> 32); };
#pragma unroll 1
        for (u32 first = threadIdx.x; first < samples; first += AT_ONCE * blockDim.x) {
            K keys[AT_ONCE];
#pragma unroll
            for (u32 j = 0; j < AT_ONCE; j++) keys[j] = items[place(lesser(first + j * blockDim.x, samples - 1))];
#pragma unroll
            for (u32 j = 0; j < AT_ONCE; j++)
                if (first + j * blockDim.x < samples) sample[first + j * blockDim.x] = keys[j];
        }
    }
};

} // namespace hipc::selection
