// A radix sort with 64-bit offsets that takes any call: segments with wide values or billions of items, and without
// the tuned kernels all that the vendor's sort cannot serve. (The vendors' own segmented sorts trust their counts,
// which races between overlapping segments make wrong.)
//
// A whole array is one segment. Each segment takes one of four ways, by its length:
//   short   each item counts the ones that go before it                  short.cu
//   tile    one block sorts it in shared memory                          short.cu
//   uncut   one block counts and scatters it for each digit              long.cu
//   long    cut into chunks; count, scan and scatter for each digit      long.cu
#pragma once

#include "block/move_items.cuh"
#include "launch.cuh"

namespace hipc::general_sorting {

constexpr u32 DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS;
constexpr u32 THREADS = DIGITS;    // one for each digit
constexpr u32 SHORT_LENGTH = 128;  // counting costs the length for each item, and a radix pass has a fixed cost
constexpr i64 ARRAY_CHUNKS = 2048; // enough blocks for a large device, and still a small table of counts

__host__ __device__ constexpr u32 tile_items(size_t key_bytes) { return key_bytes == 8 ? 2048 : 4096; }

// Whole tiles, so that all of `items` make at most ARRAY_CHUNKS chunks.
__host__ __device__ inline i64 chunk_items(i64 items, u32 tile) {
    return tile * greater<i64>(1, divide_up(items, tile * ARRAY_CHUNKS));
}

// Longer segments are cut into chunks. So there are at most twice ARRAY_CHUNKS of those, whatever the segments.
__host__ __device__ inline i64 uncut_items(i64 items, u32 tile) {
    return greater<i64>(chunk_items(items, tile), 2 * tile);
}

// The keys or the values of a call. `in` may be `out` or `spare`, and is nullptr for positions.
struct Array {
    const void *in;
    void *out, *spare;
    i32 bytes;
};

struct Chunk {
    span_t segment;
    i64 first; // the segment's first chunk
};

// Work that the first kernel finds for the others. Only segments that overlap can overfill a list, and what does
// not fit then stays unsorted.
template <class Entry> struct List {
    unsigned long long *wanted;
    Entry *entries;
    i64 capacity;

    __device__ i64 reserve(i64 count) const { return i64(atomicAdd(wanted, (unsigned long long)count)); }
    __device__ i64 size() const { return lesser(i64(*wanted), capacity); }
};

struct Tables {
    List<i64> uncut; // the numbers of the segments that are neither short nor long
    List<Chunk> chunks;
    i64 *digit_counts; // for each digit, a row with one entry more than there can be chunks
};

inline Tables take_tables(scratch_t &scratch, i64 count, i64 segments, i32 key_bytes) {
    const u32 tile = tile_items(key_bytes);
    const i64 uncut = lesser(segments, count / SHORT_LENGTH);
    const i64 chunks = lesser(lesser(segments, ARRAY_CHUNKS), count / tile) + lesser(ARRAY_CHUNKS, count / tile);
    auto *const wanted = take<unsigned long long>(scratch, 2);
    return {{wanted, take<i64>(scratch, uncut), uncut},
            {wanted ? wanted + 1 : nullptr, take<Chunk>(scratch, chunks), chunks},
            take<i64>(scratch, DIGITS * (chunks + 1))};
}

struct Sort {
    const hipc_radix_sort_params_t &params;
    segments_t segments;
    Array keys, values;
    Tables tables;

    // Whether, as far as the host knows, a segment may hold more than `least` items and at most `most`.
    bool may_have_lengths(Count count, i64 least, i64 most = INT64_MAX) const {
        return longest_segment(segments, count.bound) > least && shortest_segment(segments, count) <= most;
    }
};

// Sorts the segments of up to a tile, and lists the others.
void sort_short_segments(Queue &queue, const Sort &sort);
hipc_status_t load_short_kernels(const spec_t *spec, message_t *error);

void sort_long_segments(Queue &queue, const Sort &sort);
hipc_status_t load_long_kernels(const spec_t *spec, message_t *error);

} // namespace hipc::general_sorting
