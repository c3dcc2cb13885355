// Folds each segment to one result, in one launch and in an order that no timing changes. Each warp folds its
// share, and the segments that cross shares are put together by the block, and then by the last block.
//
// What is folded is a Source, which has:
//
//     Acc, op                        as in operators.cuh
//     PER_PACK, skew()               items are read in packs, and item 0 lies this far into one
//     UNIT                           the items that a lane folds at once: whole packs, and at most 32
//     fold_unit(unit)                folds them
//     LONG                           the length from which a piece is worth a whole warp
//     fold_long(piece)               this lane's part of such a piece
//     prefetch(first, items)         asks the cache for a share's first items
//     END_COST                       how many items take as long as a segment's end
//     WAVES                          how many times the grid may fill the device
//     finish(s, acc, begin)          writes the result of segment s
#pragma once

#include "last_block.cuh"
#include "segment_shares.cuh"

namespace hipc {

// ---- Within a warp ----

// An inclusive scan in which each lane takes in the `reach` lanes before it.
template <class T, class Op> __device__ T warp_inclusive_within(T value, u32 reach, const Op &op) {
#pragma unroll
    for (u32 by = 1; by < WARP; by *= 2) {
        const T earlier = shuffle_up(value, by);
        if (by <= reach) value = op(earlier, value);
    }
    return value;
}

// What one lane folds at once. Its first item starts a pack.
struct Unit {
    i64 first;
    u32 length; // up to the last item that counts
    u32 mask;   // a bit for each that does
    bool whole; // all of a unit's items exist, so packs may be read
};

// Items [base + from, base + to), where `base` starts a pack.
struct alignas(16) Strand {
    i64 base;
    u32 from, to;
};

// Folds a strand's items within the unit that is `at` items from its base.
template <class Source>
__device__ typename Source::Acc fold_unit_at(const Source &source, Strand strand, u32 at, i64 items) {
    if (strand.to <= greater(at, strand.from)) return source.op.identity;
    const u32 length = lesser(strand.to - at, Source::UNIT);
    const i64 first = strand.base + at;
    return source.fold_unit({first, length, ~0u << greater(i32(strand.from - at), 0) & ~0u >> (32 - length),
                             first >= 0 && first + Source::UNIT <= items});
}

// The sum of masks with no bit in common.
__device__ inline LaneMask merge_lane_masks(LaneMask own) {
    return WARP == 32 ? warp_sum(u32(own)) : warp_reduce(own, Plus());
}

// Each lane gets the fold of its own strand. The units of all the strands are laid end to end and dealt out to the
// lanes in rounds, so a longer strand holds no lane up.
template <class Source>
__device__ typename Source::Acc fold_dealt(const Source &source, Strand own, u32 units, i64 items) {
    using Acc = typename Source::Acc;
    constexpr u32 UNIT = Source::UNIT;
    __shared__ Strand strands[SHARE_THREADS];
    Strand *const listed = strands + warp_id() * WARP;
    const u32 through = warp_inclusive(units), before = through - units, shift = before * UNIT;
    const u32 rank = count_ones(ballot(units) & lanes_below());
    if (units) listed[rank] = {own.base - shift, own.from + shift, own.to + shift};
    sync_warp();

    Acc acc = source.op.identity;
    u32 round = 0, begun = 0; // units and strands of earlier rounds
#pragma unroll 1
    do {
        const LaneMask starts =
            merge_lane_masks(units && before - round < WARP ? LaneMask(1) << (before - round) : 0);
        const Strand strand = listed[begun + count_ones(starts & (lanes_below() << 1 | 1)) - 1];
        const u32 number = round + lane_id(), reach = lesser(number - strand.from / UNIT, lane_id());
        const Acc scanned =
            warp_inclusive_within(fold_unit_at(source, strand, number * UNIT, items), reach, source.op);
        const Acc part = shuffle(scanned, lesser(through - round - 1, WARP - 1));
        if (units && through > round && before < round + WARP) acc = source.op(acc, part);
        begun += count_ones(starts);
        round += WARP;
    } while (any_lane(through > round));
    sync_warp();
    return acc;
}

// Each lane gets the fold of its own piece: by itself, from units that are dealt out, or from the whole warp.
template <class Source> __device__ typename Source::Acc fold_pieces(const Source &source, span_t piece, i64 items) {
    const bool is_long = piece.end - piece.begin >= Source::LONG;
    const u32 lead = (u32(piece.begin) + source.skew()) % Source::PER_PACK;
    const Strand strand = {piece.begin - lead, lead, is_long ? 0 : lead + u32(piece.end - piece.begin)};
    const bool is_dealt = strand.to > Source::UNIT;

    auto acc = is_dealt ? source.op.identity : fold_unit_at(source, strand, 0, items);
    if (!any_lane(is_dealt || is_long)) return acc;
    if (any_lane(is_dealt)) {
        const auto dealt = fold_dealt(source, strand, is_dealt ? divide_up(strand.to, Source::UNIT) : 0, items);
        if (is_dealt) acc = dealt;
    }
#pragma unroll 1
    for (LaneMask waiting = ballot(is_long); waiting; waiting &= waiting - 1) {
        const u32 owner = lowest_one(waiting);
        const auto folded = warp_reduce(source.fold_long(shuffle(piece, owner)), source.op);
        if (lane_id() == owner) acc = folded;
    }
    return acc;
}

// ---- Across shares ----

// What a stretch of shares leaves unfinished.
template <class Acc> struct Edges {
    i64 first; // the first segment that ends in it, or -1
    Acc head;  // its part of that segment
    Acc tail;  // its part of the segment that is open at its end
};

// A warp joins consecutive stretches, one from each lane, and finishes the segments that lie within them. One lane
// writes `joined`, after all have passed their own.
template <class Source>
__device__ void join_edges(const Source &source, const SegmentReader &reader, Edges<typename Source::Acc> own,
                           Edges<typename Source::Acc> &joined) {
    const LaneMask endings = ballot(own.first >= 0), earlier = endings & lanes_below();
    const u32 reach = own.first >= 0 ? 0 : lane_id() - highest_one(earlier | 1);
    const auto open = warp_inclusive_within(own.tail, reach, source.op), carry = shuffle_up(open, 1);
    const auto tail = shuffle(open, WARP - 1), head = lane_id() ? source.op(carry, own.head) : own.head;
    if (own.first >= 0 && earlier) source.finish(own.first, head, reader.span(own.first).begin);
    if (lane_id() == (endings ? lowest_one(endings) : 0)) joined = {own.first, head, tail};
    sync_warp();
}

// Each thread of the last block joins the edges of WAVES consecutive blocks.
template <class Source, class Acc = typename Source::Acc>
__device__ Edges<Acc> join_blocks(const Source &source, const SegmentReader &reader, const Edges<Acc> *of_block) {
    Edges<Acc> joined = {-1, source.op.identity, source.op.identity};
#pragma unroll
    for (u32 k = 0, block = threadIdx.x * Source::WAVES; k < Source::WAVES && block < gridDim.x; k++, block++) {
        const Edges<Acc> next = of_block[block];
        const Acc head = source.op(joined.tail, next.head);
        joined.tail = next.first < 0 ? source.op(joined.tail, next.tail) : next.tail;
        if (joined.first < 0)
            joined.first = next.first, joined.head = head;
        else if (next.first >= 0)
            source.finish(next.first, head, reader.span(next.first).begin);
    }
    return joined;
}

template <class Source>
__global__ void __launch_bounds__(SHARE_THREADS, SHARE_BLOCKS_PER_PROCESSOR)
    fold_segments(const Source source, const Shares shares, Edges<typename Source::Acc> *block_edges,
                  u32 *arrivals) {
    using Acc = typename Source::Acc;
    __shared__ Cut cuts[MOST_SHARE_WARPS + 1];
    __shared__ Edges<Acc> edges[MOST_SHARE_WARPS];
    await_earlier_work();
    admit_next_kernel();
    const SegmentReader reader(shares.list);
    // Memory would idle during the search. With long segments, this is where the share is likely to start.
    if (lane_id() == 0 && reader.items / Source::LONG >= reader.count())
        source.prefetch(part_of(reader.items, u32(grid_thread()) / WARP, u32(grid_threads()) / WARP), reader.items);
    find_cuts<Source::END_COST>(shares.ruler, reader, cuts);

    const Cut &from = cuts[warp_id()], &to = cuts[warp_id() + 1];
    Edges<Acc> &own = edges[warp_id()];
    for_each_piece(reader, from, to, [&](i64 s, span_t piece, bool inner) {
        const Acc acc = fold_pieces(source, piece, reader.items);
        if (!inner) {
            if (s == from.segment) own.first = s < to.segment ? s : -1, own.head = acc;
            if (s == to.segment) own.tail = acc;
            if (s == from.segment || s >= to.segment) return;
        }
        source.finish(s, acc, piece.begin);
    });

    const Edges<Acc> nothing = {-1, source.op.identity, source.op.identity};
    const auto join_warps = [&] {
        __syncthreads();
        if (warp_id() == 0)
            join_edges(source, reader, lane_id() < SHARE_THREADS / WARP ? edges[lane_id()] : nothing, edges[0]);
    };
    join_warps();
    if (gridDim.x > 1) {
        if (threadIdx.x == 0) block_edges[blockIdx.x] = edges[0];
        if (!arrives_last(arrivals)) return;
        join_edges(source, reader, join_blocks(source, reader, block_edges), own);
        join_warps();
    }
    if (threadIdx.x == 0) source.finish(edges[0].first, edges[0].head, reader.span(edges[0].first).begin);
}

// ---- The host's part ----

struct FoldScratch {
    static constexpr size_t MOST_EDGES_BYTES = 40;
    void *block_edges;
    u32 *arrivals;

    FoldScratch(scratch_t &scratch, u32 waves)
        : block_edges(scratch_take(&scratch, SHARE_THREADS * waves, MOST_EDGES_BYTES)),
          arrivals(take<u32>(scratch, 1)) {}
};

// There is at least one segment, and the segments hold about `items` items.
template <class Source>
void queue_fold(Queue &queue, const launch_t &launch, const FoldScratch &scratch, const Source &source,
                const Shares &shares, double items) {
    using BlockEdges = Edges<typename Source::Acc>;
    static_assert(sizeof(BlockEdges) <= FoldScratch::MOST_EDGES_BYTES);
    const i64 blocks = share_blocks(queue, items + double(shares.list.segments.count) * Source::UNIT,
                                    2 * Source::UNIT, Source::WAVES);
    u32 *const arrivals = arrivals_counter(queue, launch, scratch.arrivals, blocks);
    queue.early_kernel(fold_segments<Source>, blocks, SHARE_THREADS, 0, source, shares,
                 static_cast<BlockEdges *>(scratch.block_edges), arrivals);
}

} // namespace hipc
