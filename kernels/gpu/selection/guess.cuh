// Copies the best items of a long row in one read, up to a rank that a sample suggests. The copy is a first part of
// the stable order, so any cut that lies within it is the row's. A guess that misleads only costs that read.
#pragma once

#include "search.cuh"

namespace hipc::selection {

constexpr u32 LEAST_GUESSED_LENGTH = 1 << 14, MOST_SAMPLED_TILES = 512, ITEMS_PER_SAMPLED_TILE = 128;
constexpr u32 ITEMS_PER_UNCOUNTED_COPY = 12;

// The first threads of the block each read a tile of their own stretch of the row.
template <class K> struct Sample {
    const Slice<K> &slice;
    const u32 tiles = lesser(lesser<u32>(blockDim.x, MOST_SAMPLED_TILES),
                             lesser(slice.length / ITEMS_PER_SAMPLED_TILE, slice.room.capacity / THREAD_ITEMS));

    __device__ u32 size() const { return tiles * THREAD_ITEMS; }
    __device__ float share() const { return __fdividef(float(size()), float(slice.length)); }

    __device__ ThreadTile<K> own_tile() const {
        if (threadIdx.x >= tiles) return {};
        const u32 stretch = slice.length / tiles;
        return slice.tile_from(threadIdx.x * stretch +
                               __umulhi(threadIdx.x * 0x9e3779b1U, stretch - 2 * THREAD_ITEMS));
    }
};

// The items of a lesser rank, and those of this one in tiles that start up to an index.
template <class K> struct Guess {
    Rank<K> rank;
    i32 last_tied;
};

// Where the sample's stable order has about `wanted` items.
template <class K>
__device__ Guess<K> guess_from(const Sample<K> &sample, const Bins &bins, const KeyOrder<K> &order, u32 wanted) {
    __shared__ Search<K, 1> search;
    __shared__ i32 last_tied;
    const ThreadTile<K> tile = sample.own_tile();
    Slice<K> sampled = sample.slice;
    sampled.copied = sample.size();
#pragma unroll
    for (u32 j = 0; j < THREAD_ITEMS; j++)
        if (tile.existing) sampled.room.keys[threadIdx.x * THREAD_ITEMS + j] = tile.keys[j];
    if (threadIdx.x == 0) search.start(1, 0, search.LAST_RANK), search.wanted[0] = wanted;
    do {
        bins.clear();
        __syncthreads();
        search.fill(bins, sampled, order, Counter{}, false);
        __syncthreads();
        bins.accumulate();
        search.narrow(bins);
        if (search.unwanted <= wanted / 16) return {search.limit, INT32_MAX};
    } while (!search.is_found());

    const u32 tied = count_ones(tile.ranks(order).within(search.limit, search.limit) & tile.existing);
    RunningSum<u32> sum;
    sum.add(tied);
    const u32 before = sum.before(tied);
    if (before < search.wanted[0] && search.wanted[0] <= before + tied) last_tied = tile.first;
    __syncthreads();
    return {search.limit, last_tied};
}

// Tests for ranks up to one. The greatest f32s need no ranks for that: they are the NaNs and all from a number on.
template <class K> struct Threshold {
    Rank<K> rank;
    float least;

    __device__ Threshold(const KeyOrder<K> &order, Rank<K> greatest)
        : rank(greatest),
          least(is_f32(order) && order.reverse ? bit_cast<float>(u32(order.key_of(K(greatest)))) : NAN) {}

    __device__ u32 passing(const ThreadTile<K> &tile, const KeyOrder<K> &order) const {
        if (sizeof(K) != 4 || least != least) return tile.ranks(order).within(0, rank);
        u32 bits = 0;
#pragma unroll
        for (u32 j = 0; j < THREAD_ITEMS; j++) add_if(!(bit_cast<float>(u32(tile.keys[j])) < least), bits, 1U << j);
        return bits;
    }
};

// By the whole block. It copies at least `needed` items or none, or with 0 a good part of what fits. Returns the
// greatest rank that the copy may have.
template <class K>
__device__ Rank<K> copy_best_items(Slice<K> &slice, const Bins &bins, const KeyOrder<K> &order, u32 needed) {
    if (slice.length < LEAST_GUESSED_LENGTH || !slice.room.capacity) return 0;
    // Counts in the sample vary by their square root.
    const Sample<K> sample{slice};
    const float fitting = float(lesser(slice.room.capacity, slice.length)) * sample.share(),
                expected = float(needed) * sample.share();
    const float wanted =
        needed ? expected + 4 * sqrtf(expected) + 6
               : lesser(fitting - 4 * sqrtf(fitting), float(sample.size()) / ITEMS_PER_UNCOUNTED_COPY);
    if (wanted < 1 || wanted + 2 * sqrtf(wanted) > fitting) return 0;
    const Guess<K> guess = guess_from(sample, bins, order, u32(wanted));

    Copier<K> copier(slice, true);
    const Threshold<K> with_ties(order, guess.rank), without_ties(order, guess.rank - (guess.rank > 0));
    slice.for_each_tile([&](const ThreadTile<K> &tile) {
        const bool takes_ties = tile.first <= guess.last_tied;
        const u32 passing = takes_ties   ? with_ties.passing(tile, order)
                            : guess.rank ? without_ties.passing(tile, order)
                                         : 0;
        copier.add(tile, passing & tile.existing);
        return copier.is_copying();
    });
    copier.finish();
    if (slice.copied < greater(needed, 1U)) slice.copied = NOT_COPIED;
    __syncthreads();
    return guess.rank;
}

} // namespace hipc::selection
