// Makes the ruler for any kind of segments. Rows and CSR offsets are their own; other offsets get their lengths
// added up first.
#pragma once

#include "segment_shares.cuh"

namespace hipc {
namespace {

constexpr u32 RULER_THREADS = 512, RULER_SEGMENTS_PER_THREAD = 4, MOST_RULER_BLOCKS = RULER_THREADS;
constexpr u32 RULER_TILE = RULER_THREADS * RULER_SEGMENTS_PER_THREAD;

// Up to this many items and segments, balance is worth less than the launch that it takes.
constexpr i64 MOST_UNMEASURED = 16384;

struct RulerScratch {
    i64 *marks, *block_totals;

    RulerScratch(scratch_t &scratch, i64 max_segments)
        : marks(take<i64>(scratch, max_segments + 1)), block_totals(take<i64>(scratch, MOST_RULER_BLOCKS)) {}
};

// Each block has `per_block` segments. A first launch adds their lengths up, and a second writes the marks.
__global__ void __launch_bounds__(RULER_THREADS)
    measure_segments(const SegmentList list, RulerScratch ruler, i64 per_block, bool writes_marks) {
    __shared__ i64 warp_totals[RULER_THREADS / 32];
    await_earlier_work();
    admit_next_kernel();
    const SegmentReader reader(list);
    const i64 earlier = writes_marks && threadIdx.x < blockIdx.x ? ruler.block_totals[threadIdx.x] : 0;
    i64 total = block_exclusive(earlier, warp_totals).total;

    for (i64 tile = blockIdx.x * per_block; tile < (blockIdx.x + 1) * per_block; tile += RULER_TILE) {
        const i64 first = tile + threadIdx.x * RULER_SEGMENTS_PER_THREAD;
        SegmentReader::RawSpan raw[RULER_SEGMENTS_PER_THREAD];
        i64 before[RULER_SEGMENTS_PER_THREAD], own = 0;
#pragma unroll
        for (u32 k = 0; k < RULER_SEGMENTS_PER_THREAD; k++) raw[k] = reader.fetch(first + k);
#pragma unroll
        for (u32 k = 0; k < RULER_SEGMENTS_PER_THREAD; k++) {
            const span_t span = reader.span(raw[k]);
            before[k] = own;
            own += span.end - span.begin;
        }
        __syncthreads();
        const Prefix<i64> prefix = block_exclusive(own, warp_totals);
#pragma unroll
        for (u32 k = 0; k < RULER_SEGMENTS_PER_THREAD; k++)
            if (writes_marks && first + k <= reader.count())
                ruler.marks[first + k] = total + prefix.before + before[k];
        total += prefix.total;
    }
    if (!writes_marks && threadIdx.x == 0) ruler.block_totals[blockIdx.x] = total;
}

struct Measured {
    Shares shares;
    double items; // a bound, or for offsets that may overlap, a generous estimate
};

// There is at least one segment.
Measured measure(Queue &queue, const segments_t &segments, const RulerScratch &scratch) {
    const Count items = queue.count();
    const SegmentList list = {segments, items, 0};
    if (!segments.begin) {
        const i64 length = lesser(segments.length, items.bound);
        return {{list, {nullptr, false, false, length, segments.stride}}, double(segments.count) * double(length)};
    }
    if (segments.end == static_cast<const char *>(segments.begin) + (segments.wide ? 8 : 4))
        return {csr_shares(list), double(items.bound)};

    Shares shares = {list, {nullptr, false, false, items.bound / segments.count, 0}};
    if (items.bound + segments.count > MOST_UNMEASURED) {
        const i64 tiles = segments.count / RULER_TILE + 1,
                  tiles_per_block = divide_up<i64>(tiles, MOST_RULER_BLOCKS);
        const i64 blocks = divide_up(tiles, tiles_per_block), per_block = tiles_per_block * RULER_TILE;
        queue.early_kernel(measure_segments, blocks - 1, RULER_THREADS, 0, list, scratch, per_block, false);
        queue.early_kernel(measure_segments, blocks, RULER_THREADS, 0, list, scratch, per_block, true);
        shares.ruler = {scratch.marks, true, false, 0, 0};
    }
    return {shares, double(items.bound) * double(lesser<i64>(segments.count, 64))};
}

} // namespace
} // namespace hipc
