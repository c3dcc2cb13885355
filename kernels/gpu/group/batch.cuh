// Reads a scatter-reduce's scalars with their positions and mask, two quads to a thread.
#pragma once

#include "block/cell_cache.cuh"
#include "block/quads.cuh"

namespace hipc {
namespace {

constexpr u32 BATCH_QUADS = QUADS_IN_FLIGHT<u64>, BATCH_STEP = QUAD * CACHE_THREADS;

// The positions of a pass's groups are from `first` on. Those that are negative, zero-extended, are out of reach.
struct Positions {
    Items items;
    Count count;
    Mask mask;
    u64 first;
    u32 reach;

    // An item that is not kept gets a group out of reach.
    __device__ Quad<u32> groups_of(const Quad<u64> &packed, u32 kept) const {
        Quad<u32> groups;
        if (items.bytes == 8) {
#pragma unroll
            for (u32 j = 0; j < QUAD; j++)
                groups.of[j] = (packed.of[j] - first) >> 32 ? reach : u32(packed.of[j] - first);
        } else {
            groups = items.unpack(bit_cast<Quad<u32>>(Chunk<u64, 2>{{packed.of[0], packed.of[1]}}));
#pragma unroll
            for (u32 &group : groups.of) group -= u32(first);
        }
#pragma unroll
        for (u32 j = 0; j < QUAD; j++)
            if (!(kept >> j & 1)) groups.of[j] = reach;
        return groups;
    }
};

template <class Word> struct Batch {
    Quad<u32> groups[BATCH_QUADS];
    Quad<Word> items[BATCH_QUADS];

    // Calls visit(group, item), also for those out of reach.
    template <class Visit> __device__ void for_each(Visit visit) {
#pragma unroll
        for (u32 i = 0; i < BATCH_QUADS * QUAD; i++)
            visit(groups[i / QUAD].of[i % QUAD], items[i / QUAD].of[i % QUAD]);
    }
};

// If they are WHOLE, the quads are aligned too. Counts have no values.
template <class Word, bool WHOLE>
__device__ Batch<Word> load_quads(const Items values, const Positions &positions, i64 first, i64 end) {
    Quad<u64> packed_positions[BATCH_QUADS];
    Quad<Word> packed_values[BATCH_QUADS] = {};
    u32 packed_mask[BATCH_QUADS], wanted[BATCH_QUADS];
#pragma unroll
    for (u32 n = 0; n < BATCH_QUADS; n++) {
        const i64 at = first + n * BATCH_STEP;
        wanted[n] = WHOLE ? WHOLE_QUAD : quad_bits(end - at);
        packed_positions[n] =
            WHOLE ? positions.items.start_aligned_load<u64>(at) : positions.items.start_load<u64>(at, wanted[n]);
        if (values.data)
            packed_values[n] = WHOLE ? values.start_aligned_load<Word>(at) : values.start_load<Word>(at, wanted[n]);
        packed_mask[n] = WHOLE ? positions.mask.start_aligned_load(at) : positions.mask.start_load(at, wanted[n]);
    }
    Batch<Word> batch;
#pragma unroll
    for (u32 n = 0; n < BATCH_QUADS; n++) {
        const u32 kept = positions.mask.unpack(packed_mask[n], first + n * BATCH_STEP, wanted[n]);
        batch.groups[n] = positions.groups_of(packed_positions[n], kept);
        batch.items[n] = values.unpack(packed_values[n]);
    }
    return batch;
}

// The commonest inputs get code with constant widths. `aligned` tells of all three arrays.
template <class Word>
__device__ Batch<Word> load_batch(const Items values, const Positions &positions, bool aligned, i64 first,
                                  i64 end) {
    if (!aligned || first + (BATCH_QUADS - 1) * BATCH_STEP + QUAD > end)
        return load_quads<Word, false>(values, positions, first, end);
    if (positions.mask.mask.data || values.bytes != sizeof(Word) || positions.items.bytes < 4)
        return load_quads<Word, true>(values, positions, first, end);
    const auto load = [&](u32 position_bytes) {
        Positions known = positions;
        known.items.bytes = position_bytes, known.mask = {};
        return load_quads<Word, true>({values.data, sizeof(Word)}, known, first, end);
    };
    return positions.items.bytes == 4 ? load(4) : load(8);
}

} // namespace
} // namespace hipc
