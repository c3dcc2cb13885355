// Rows of a few items, where finding each warp's partition would cost more than reading them. A few lanes share a
// row. Each takes an aligned pack, or else a few items, whose reads meet its neighbours' in the L1 cache.
#pragma once

#include "block/chunks.cuh"
#include "launch.cuh"
#include "reduce_items.cuh"

namespace hipc {

constexpr u32 SHORT_ROW_THREADS = 256, ROWS_PER_THREAD = 4;
constexpr u32 MOST_LANE_ITEMS = 7, MOST_UNPACKED_LANES = 8, MOST_PACKED_LANES = 32;

// All are whole.
template <class In> struct ShortRows {
    const In *in;
    i64 count, stride;
    u32 length, lane_bits, lane_items;
    bool packed;
};

template <class Op>
__global__ void __launch_bounds__(SHORT_ROW_THREADS)
    fold_short_rows(const Op op, const ShortRows<typename Op::In> rows, const Results results) {
    using In = typename Op::In;
    const u32 step = SHORT_ROW_THREADS >> rows.lane_bits, lane = threadIdx.x & first_bits(rows.lane_bits);
    const i64 first = i64(blockIdx.x) * step * ROWS_PER_THREAD + (threadIdx.x >> rows.lane_bits);
    i64 begins[ROWS_PER_THREAD];
    typename Op::Acc accs[ROWS_PER_THREAD];
#pragma unroll
    for (u32 r = 0; r < ROWS_PER_THREAD; r++)
        begins[r] = lesser(first + r * step, rows.count - 1) * rows.stride, accs[r] = op.identity;
    begin_early_kernel();

    // Of each row, `count` words from `at` on. All are read first, or the cache would lose the neighbours'.
    const auto fold = [&](auto words, u32 at, u32 count) {
        constexpr u32 MOST = std::extent_v<decltype(words.items)>, ITEMS = sizeof words.items[0] / sizeof(In);
        using Word = std::decay_t<decltype(words.items[0])>;
        decltype(words) loaded[ROWS_PER_THREAD] = {};
#pragma unroll
        for (u32 i = 0; i < ROWS_PER_THREAD * MOST; i++)
            if (i % MOST < count)
                loaded[i / MOST].items[i % MOST] =
                    reinterpret_cast<const Word *>(rows.in + begins[i / MOST] + at)[i % MOST];
#pragma unroll
        for (u32 i = 0; i < ROWS_PER_THREAD * MOST * ITEMS; i++) {
            const u32 r = i % ROWS_PER_THREAD, item = i / ROWS_PER_THREAD;
            if (item / ITEMS < count)
                accs[r] =
                    op(accs[r],
                       load_item(op, bit_cast<Chunk<In, ITEMS>>(loaded[r].items[item / ITEMS]).items[item % ITEMS],
                                 begins[r] + at + item));
        }
    };
    const u32 at = lesser(lane * rows.lane_items, rows.length);
    if (rows.packed)
        fold(Chunk<uint4, 1>{}, at, at < rows.length);
    else
        fold(Chunk<In, MOST_LANE_ITEMS>{}, at, lesser(rows.lane_items, rows.length - at));
#pragma unroll 1
    for (u32 bit = 0; bit < rows.lane_bits; bit++)
#pragma unroll
        for (auto &acc : accs) acc = op(acc, shuffle_xor(acc, 1u << bit));

#pragma unroll
    for (u32 r = 0; r < ROWS_PER_THREAD; r++)
        if (lane == 0 && first + r * step < rows.count)
            write_result(op, results, first + r * step, accs[r], rows.in, begins[r]);
}

// False if the segments are not such rows.
template <class Op>
bool queue_short_rows(Queue &queue, const Op &op, const typename Op::In *in, const segments_t &segments,
                      const Results &results) {
    constexpr u32 PER_PACK = PACK_ITEMS<typename Op::In>;
    const bool packed = is_aligned(in, sizeof(uint4)) && (segments.length | segments.stride) % PER_PACK == 0;
    const u32 most_items = packed ? PER_PACK : MOST_LANE_ITEMS,
              most_lanes = packed ? MOST_PACKED_LANES : MOST_UNPACKED_LANES;
    if (segments.begin || segments.length > most_items * most_lanes ||
        shortest_segment(segments, queue.count()) < segments.length)
        return false;
    const u32 length = u32(segments.length);
    u32 lane_bits = 0;
    while (most_items << lane_bits < length) lane_bits++;
    const u32 lane_items = packed ? PER_PACK : divide_up(length, 1u << lane_bits);
    const i64 blocks = divide_up<i64>(segments.count, SHORT_ROW_THREADS * ROWS_PER_THREAD >> lane_bits);
    if (blocks > UINT32_MAX / SHORT_ROW_THREADS) return false; // rows may overlap, and AMD's grids are no larger
    queue.early_kernel(fold_short_rows<Op>, blocks, SHORT_ROW_THREADS, 0, op,
                       {in, segments.count, segments.stride, length, lane_bits, lane_items, packed}, results);
    return true;
}

} // namespace hipc
