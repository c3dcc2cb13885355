// The second half of a finish: a bucket lies in shared memory bin by bin, and each item finds its place by
// comparing itself with the others in its bin.
#pragma once

#include "bins.cuh"
#include "gather.cuh"

namespace hipc::large {

constexpr u32 THREAD_BINS = 16;

// One kernel serves blocks of any multiple of FINISH_STEP threads from PIVOTS up, and so every size of shared
// memory.
constexpr u32 FINISH_STEP = 128;

// A finish's shared memory.
template <class K, class V, Method METHOD> struct FinishLayout {
    static constexpr bool PAIRS = VALUE_BYTES<V> != 0, TAGGED = PAIRS || METHOD == PIECEWISE;
    static constexpr u32 ROWS = BUCKET_ITEMS<K, V>, PADDING = 8;
    static constexpr u32 READ_AHEAD = 4; // the ranking reads at most this far past the last item
    static constexpr u32 BIN_MASK = PiecewiseBins<K, PAIRS>::EXACT - 1;

    // An item's position, if it has a value, and below that its bin, if that is costly to find again.
    using Tag = std::conditional_t<PAIRS && METHOD == PIECEWISE, u32, u16>;

    u32 tags_at, pivots_at, starts_at, values_at, map_at, bytes;

    explicit FinishLayout(u32 threads) {
        const u32 room = threads * ROWS + PADDING;
        tags_at = room * sizeof(K);
        pivots_at = greater(tags_at, SearchTree<K, PIVOTS>::BYTES);
        starts_at = tags_at + (TAGGED ? room * sizeof(Tag) : 0);
        if (METHOD == PIECEWISE) starts_at = greater(starts_at, pivots_at + PiecewiseBins<K, PAIRS>::TABLE_BYTES);
        values_at = starts_at + (threads * THREAD_BINS + PADDING) * sizeof(u16);
        map_at = values_at + room * VALUE_BYTES<V>;
        bytes = map_at + RunMap<ROWS>::bytes(threads);
    }

    __device__ K *keys() const { return shared_at<K>(0); }               // by bin
    __device__ Tag *tags() const { return shared_at<Tag>(tags_at); }     // by bin
    __device__ u16 *starts() const { return shared_at<u16>(starts_at); } // of the bins
    __device__ V *values() const { return shared_at<V>(values_at); }     // by position
};

template <class K, class V, Method METHOD> class BinRanks {
    using Layout = FinishLayout<K, V, METHOD>;
    static constexpr bool PAIRS = Layout::PAIRS;

public:
    __device__ BinRanks(const Layout &layout, const LinearBins<K, PAIRS> &linear, const Span &span,
                        const KeyCode<K> &code, const Output<K, V> &out)
        : layout_(layout), linear_(linear), begin_(span.begin), count_(span.count), code_(code), out_(out) {}

    // For keys alone, when no bin holds two different ones.
    __device__ void write_as_staged() const {
#pragma unroll 4
        for (u32 i = threadIdx.x; i < count_; i += blockDim.x)
            out_.keys[begin_ + i] = code_.decode(layout_.keys()[i]);
    }

    // Gives up, and writes nothing, if it would take too long. `comparisons` is an estimate from the bins' sizes.
    __device__ bool rank_and_write(u32 comparisons) const {
        if (comparisons > CHECKED_FROM * count_) {
            if (mark_disorder() > PATIENCE * count_) return false;
            rank_all<true, true>();
        } else if (code_.changes_bits) {
            rank_all<false, true>();
        } else {
            rank_all<false, false>();
        }
        return true;
    }

private:
    // Comparisons that every item makes, and then those between two tests for the end of its bin.
    static constexpr u32 OPENING = METHOD == LINEAR ? 3 : 0, STRIDE = METHOD == LINEAR ? 2 : 4;
    static constexpr u32 PATIENCE = METHOD == LINEAR ? LINEAR_PATIENCE : PIECEWISE_PATIENCE;
    static constexpr u32 DISORDER = 1 << 15; // in a bin's start

    // Equal keys rank by position, or without values by where they are staged.
    struct Item {
        K key;
        u32 tie;
    };

    struct Ranking {
        Item item;
        u32 other, end; // what is left of its bin
        u32 negated_place;
    };

    __device__ Item item_at(u32 i) const { return {layout_.keys()[i], PAIRS ? layout_.tags()[i] : i}; }

    __device__ u32 bin_of(const Item &item) const {
        if (METHOD == PIECEWISE) return PAIRS ? item.tie & Layout::BIN_MASK : layout_.tags()[item.tie];
        return PAIRS && linear_.spreads ? linear_.spread(item.key, item.tie) : linear_.interpolate(item.key);
    }

    // Copies of one key often arrive in order. This marks the bins where that is not so, and returns the
    // comparisons that those need.
    __device__ u32 mark_disorder() const {
        __shared__ u32 comparisons;
        if (threadIdx.x == 0) comparisons = 0;
        __syncthreads();
        for (u32 row = warp_id() * WARP; row < count_; row += blockDim.x) {
            const u32 i = lesser(row + lane_id(), count_ - 1);
            const Item item = item_at(i), next = item_at(i + 1);
            const bool falls = less_if_before(0, next.key, next.tie, item.key, item.tie);
            const u32 falling_below = ballot(falls) & lanes_below();
            if (!falls) continue;
            const u32 bin = bin_of(item) & Layout::BIN_MASK, mark = DISORDER << bin % 2 * 16;
            const u32 begin = layout_.starts()[bin] % DISORDER, size = layout_.starts()[bin + 1] % DISORDER - begin;
            if (falling_below >> (greater(begin, row) - row)) continue; // a lower lane has this bin
            if (!(atomicOr(shared_at<u32>(layout_.starts_at) + bin / 2, mark) & mark))
                atomicAdd(&comparisons, size * size);
        }
        __syncthreads();
        return comparisons;
    }

    // Whatever lies past the end of a bin comes after its items, so comparing with it does no harm.
    template <u32 COUNT> __device__ void compare(Ranking &ranking) const {
        static_assert(COUNT <= Layout::READ_AHEAD);
#pragma unroll
        for (u32 j = 0; j < COUNT; j++) {
            const Item other = item_at(ranking.other++);
            ranking.negated_place =
                less_if_before(ranking.negated_place, other.key, other.tie, ranking.item.key, ranking.item.tie);
        }
    }

    template <bool MARKED> __device__ Ranking open_ranking(u32 i) const {
        const Item item = item_at(i);
        const u32 flagged_bin = bin_of(item),
                  bin = METHOD == PIECEWISE ? flagged_bin & Layout::BIN_MASK : flagged_bin;
        u32 begin = layout_.starts()[bin], end = layout_.starts()[bin + 1];
        const bool in_place = MARKED ? begin < DISORDER : flagged_bin != bin;
        if (MARKED) begin %= DISORDER, end %= DISORDER;
        if (in_place) begin = end = i;
        Ranking ranking{item, begin, end, -begin};
        if constexpr (OPENING != 0) compare<OPENING>(ranking);
        return ranking;
    }

    // A thread ranks two items at once. The last item may be written twice.
    template <bool MARKED, bool DECODES> __device__ void rank_all() const {
#pragma unroll 1
        for (u32 i = place_of<2>(0); i < count_; i += 2 * blockDim.x) {
            Ranking two[] = {open_ranking<MARKED>(i), open_ranking<MARKED>(lesser(i + WARP, count_ - 1))};
#pragma unroll
            for (Ranking &ranking : two) {
#pragma unroll 1
                while (ranking.other < ranking.end) compare<STRIDE>(ranking);
            }
            if (!PAIRS || out_.keys) {
#pragma unroll
                for (const Ranking &ranking : two)
                    out_.keys[begin_ - ranking.negated_place] =
                        DECODES ? code_.decode(ranking.item.key) : ranking.item.key;
            }
            if constexpr (PAIRS) {
                constexpr u32 SHIFT = METHOD == LINEAR ? 0 : 16;
                const V first = layout_.values()[two[0].item.tie >> SHIFT],
                        second = layout_.values()[two[1].item.tie >> SHIFT];
                out_.set_value(begin_ - two[0].negated_place, first);
                out_.set_value(begin_ - two[1].negated_place, second);
            }
        }
    }

    const Layout &layout_;
    const LinearBins<K, PAIRS> &linear_;
    const u32 begin_, count_;
    const KeyCode<K> &code_;
    const Output<K, V> &out_;
};

} // namespace hipc::large
