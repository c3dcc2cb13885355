// Cuts segments into one equal share for each warp of a grid, whatever their lengths. Items and segment ends form
// one merged list, which is cut evenly: the merge path of Merrill and Garland (2016).
//
// The offsets may be anything. They steer the balance only: cuts never fall, and each lies within its segment, so
// the shares hold every item of every segment exactly once.
#pragma once

#include "collectives.cuh"
#include "launch.cuh"
#include "segment_reader.cuh"

namespace hipc {

constexpr u32 SHARE_THREADS = 512, SHARE_BLOCKS_PER_PROCESSOR = 2;
constexpr u32 MOST_SHARE_WARPS = SHARE_THREADS / 32;

// Says how many items lie before each segment, up to a constant. It need not be right, only repeatable.
struct Ruler {
    const void *marks; // one more than there are segments; NULL: each has `length` items
    bool wide, marks_are_offsets;
    i64 length, stride;
};

struct Shares {
    SegmentList list;
    Ruler ruler;
};

// Where a share begins. The last cut's segment is one past the last.
struct Cut {
    i64 segment, item;
};

// About whole * index / parts. A 64-bit division would hold up every block's start.
__device__ inline i64 part_of(i64 whole, u32 index, u32 parts) {
    const u64 fraction = UINT32_MAX / parts * index;
    return i64((u64(whole) >> 32) * fraction + (u32(whole) * fraction >> 32));
}

// The merged list, in which an item takes one place and a segment's end takes END_COST.
template <u32 END_COST> class MergedList {
public:
    __device__ MergedList(const Ruler &ruler, const SegmentReader &reader)
        : ruler_(ruler), reader_(reader), most_(ruler.marks_are_offsets ? reader.items : INT64_MAX),
          filled_rows_(ruler.stride ? reader.items / ruler.stride + 1 : INT64_MAX) {}

    // Cut `index` of a list in `parts` parts. Each group of GROUP lanes may ask for a different one.
    __device__ Cut cut(u32 index, u32 parts) const {
        const i64 count = reader_.count(), guess = index == parts ? count : part_of(count, index, parts);
        const Mark marks[] = {mark(0), mark(count), mark(probe(guess, member())),
                              mark(probe(guess, member() + GROUP))};
        const i64 first = place_of(0, marks[0]), places = greater<i64>(place_of(count, marks[1]) - first, 0);
        const i64 place = first + part_of(places, index, parts);

        i64 s = search(place, guess, marks[2], marks[3]);
        if (index == 0 || index == parts) s = guess;
        const Mark start = mark(s);
        const span_t span = reader_.span(s);
        const i64 skipped = index ? greater<i64>(place - place_of(s, start), 0) : 0;
        return {s, span.begin + lesser(skipped, span.end - span.begin)};
    }

    static constexpr u32 GROUP = 16, GROUP_BITS = 4;

private:
    using Mark = RawOffset;

    __device__ static u32 member() { return lane_id() % GROUP; }
    __device__ static u32 group_ballot(bool vote) { return u32(ballot(vote) >> (lane_id() - member())) & 0xffff; }

    // The segment that a binary search tries for this bit, on its way to `s`.
    __device__ static i64 probe(i64 s, u32 bit) { return (s >> bit | 1) << bit; }

    __device__ Mark mark(i64 s) const {
        return ruler_.marks && s <= reader_.count() ? Mark::load(ruler_.marks, ruler_.wide, s) : Mark{};
    }

    __device__ i64 place_of(i64 s, Mark mark) const {
        return END_COST * s + (ruler_.marks ? reader_.position(mark.value(ruler_.wide), most_)
                                            : lesser(s, filled_rows_) * ruler_.length);
    }

    __device__ bool starts_by(i64 s, Mark mark, i64 place) const {
        return s <= reader_.count() && place_of(s, mark) <= place;
    }

    // The last segment that starts by `place`. The result is exactly that of a binary search, which never falls as
    // the place rises even if the marks do, but takes fewer trips to memory. The first trip has tried the whole
    // path to `guess`, which is right if all lengths are equal. Each other trip settles GROUP_BITS bits.
    __device__ i64 search(i64 place, i64 guess, Mark low_probe, Mark high_probe) const {
        const u32 passed = group_ballot(starts_by(probe(guess, member()), low_probe, place)) |
                           group_ballot(starts_by(probe(guess, member() + GROUP), high_probe, place)) << GROUP;
        u32 open_bits = passed == guess ? 0 : highest_one(passed ^ u32(guess));
        i64 s = passed >> open_bits << open_bits;
        if (reader_.count() >> 32) s = 0, open_bits = highest_one(u64(reader_.count())) + 1;

        while (any_lane(open_bits)) {
            const u32 bits = lesser(open_bits, GROUP_BITS);
            open_bits -= bits;
            const i64 candidate = s + (i64(member() & ((1 << bits) - 1)) << open_bits);
            const u32 votes = group_ballot(starts_by(candidate, mark(candidate), place));
            u32 digit = 0;
            for (u32 bit = 1 << bits >> 1; bit; bit /= 2) digit |= votes >> (digit | bit) & 1 ? bit : 0;
            s += i64(digit) << open_bits;
        }
        return s;
    }

    const Ruler &ruler_;
    const SegmentReader &reader_;
    const i64 most_, filled_rows_;
};

// The whole block finds its cuts: warp w's share is from cuts[w] to cuts[w + 1]. It holds one barrier.
template <u32 END_COST> __device__ void find_cuts(const Ruler &ruler, const SegmentReader &reader, Cut *cuts) {
    constexpr u32 WARPS = SHARE_THREADS / WARP, GROUP = MergedList<END_COST>::GROUP;
    if (warp_id() * WARP / GROUP <= WARPS) {
        const u32 own = threadIdx.x / GROUP;
        const Cut cut =
            MergedList<END_COST>(ruler, reader).cut(blockIdx.x * WARPS + lesser(own, WARPS), gridDim.x * WARPS);
        if (threadIdx.x % GROUP == 0 && own <= WARPS) cuts[own] = cut;
    }
    __syncthreads();
}

// Calls visit(s, piece, inner) for a warp's worth of segments at a time, a lane for each, until the share is done.
// A piece is what the share has of a segment; past the last, pieces are empty. `inner` is the same in all lanes,
// and promises that each of the segments is neither the share's first nor its last.
template <class Visit>
__device__ void for_each_piece(const SegmentReader &reader, const Cut &from, const Cut &to, Visit visit) {
    constexpr SegmentReader::RawSpan NOT_PLAIN = {{0, 1}, {0, 0}};
    const i64 last = to.segment;
    SegmentReader::RawSpan next = NOT_PLAIN;
    for (i64 s = from.segment + lane_id(); any_lane(s <= last); s += WARP) {
        span_t piece;
        const bool inner = all_lanes(reader.read_plain(next, piece));
        next = s + WARP < last ? reader.fetch_existing(s + WARP) : NOT_PLAIN;
        if (!inner) {
            piece = s <= last ? reader.span(s) : span_t{0, 0};
            if (s == from.segment) piece.begin = from.item;
            if (s == last) piece.end = to.item;
        }
        visit(s, piece, inner);
    }
}

// ---- The host's part ----

// Blocks for a merged list of this many places, if a thread should have `places_per_thread` or more. A wave has no
// more blocks than a block has threads.
inline i64 share_blocks(const Queue &queue, double places, u32 places_per_thread, u32 waves) {
    const double wanted = lesser<double>(places / (SHARE_THREADS * places_per_thread) + 1, SHARE_THREADS * waves);
    return queue.striding_blocks(i64(wanted), 1, SHARE_BLOCKS_PER_PROCESSOR * waves);
}

inline Shares csr_shares(const SegmentList &list) {
    return {list, {list.segments.begin, list.segments.wide, true, 0, 0}};
}

} // namespace hipc
