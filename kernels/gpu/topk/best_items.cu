// The k best items of each row, in the order of their positions: a search for the k-th, then a filter.
#include "selection/guess.cuh"
#include "selection/held_row.cuh"
#include "selection/kept.cuh"
#include "topk.cuh"

namespace hipc::selection {
namespace {

// Of items that the block can hold.
template <class K, class Position>
__device__ void write_best(const topk::Run<K> &run, i64 segment, const K *items, u32 length, u32 k,
                           Position position) {
    HeldRow<K> row(items, length, run.order);
    const auto kept = row.keep_first(k);
    i64 at = segment * run.k + kept.before;
    for (u32 bits = kept.bits; bits; bits &= bits - 1) {
        const u32 index = u32(row.first + __ffs(i32(bits)) - 1);
        run.write(at++, items[index], position(index));
    }
}

template <class K> struct BestItems {
    using Key = K;
    static constexpr u32 BIN_BITS = bin_bits_for(sizeof(K));
    static constexpr bool CUTS_BEST = true;

    enum Phase : u32 { SEARCH, TALLY, WRITE };

    struct State {
        Search<K, 1> search;
        Cut cut;
        u64 k;
        Phase phase;
        bool done;
    };

    topk::Run<K> run;

    __device__ const K *items() const { return run.in; }
    __device__ span_t span(i64 segment) const { return run.span(segment, run.count.get()); }

    __device__ void begin(State &state, const Row &row) const {
        if (threadIdx.x) return;
        state.k = u64(run.results_of(row.segment, row.length));
        state.done = !state.k;
        state.search.start(1, 0, state.search.LAST_RANK);
        state.search.wanted[0] = state.k;
        state.phase = SEARCH;
    }

    __device__ bool guess(const State &state, const Row &row, Slice<K> &slice, const Bins &bins) const {
        copy_best_items(slice, bins, run.order, u32(state.k));
        if (slice.size() > blockDim.x * HELD_ITEMS || !slice.is_copied() ||
            held_row_bytes(blockDim.x) > Bins::bytes(bins.bits))
            return false;
        write_best(run, row.segment, slice.room.keys, slice.size(), u32(state.k),
                   [&](u32 index) { return slice.position(index); });
        return true;
    }

    __device__ void pass(const State &state, const Row &row, Slice<K> &slice, const Bins &bins) const {
        const auto one = [](K) { return u64(1); };
        if (state.phase == SEARCH) return state.search.fill(bins, slice, run.order, Counter{}, true);
        if (state.phase == TALLY) return tally_slice(row, slice, bins, run.order, state.cut, one);
        const i64 first = row.segment * run.k;
        const u64 k = state.k;
        visit_kept(row, slice, run.order, state.cut, 0, k, one, [&](u32 index, K key, u64 before, u64) {
            if (before < k) run.write(first + i64(before), key, slice.position(index));
        });
    }

    __device__ void conclude(State &state, const Row &row, const Bins &bins) const {
        Search<K, 1> &search = state.search;
        const Phase phase = state.phase;
        if (phase == SEARCH) {
            bins.accumulate();
            search.narrow(bins);
        } else {
            __syncthreads();
        }
        if (threadIdx.x) return;
        state.done = phase == WRITE;
        if (phase == TALLY) state.phase = WRITE;
        if (phase != SEARCH || !(search.is_found() || search.unwanted == 0)) return;
        state.cut = {search.limit, search.is_found() ? search.wanted[0] : UINT64_MAX, 1};
        state.phase = row.slices ? TALLY : WRITE;
    }
};

template <class K> __global__ void __launch_bounds__(MOST_THREADS) select_in_held_rows(const topk::Run<K> run) {
    begin_early_kernel();
    const span_t span = run.span(blockIdx.x, run.count.get());
    const u32 length = u32(span.end - span.begin), k = u32(run.results_of(blockIdx.x, length));
    if (!k) return;
    write_best(run, blockIdx.x, run.in + span.begin, length, k, [](u32 index) { return index; });
}

// The threads that hold any of the rows, or 0.
template <class K> u32 holding_threads(const topk::Run<K> &run) {
    const segments_t &rows = run.segments;
    const bool aligned =
        !rows.begin && chunk_skew<TILE_VECTOR<K>>(run.in) == 0 && rows.stride % TILE_VECTOR<K> == 0;
    const i64 longest = longest_segment(rows, run.count.bound);
    const i64 threads =
        64 * divide_up<i64>(greater<i64>(longest + (aligned ? 0 : TILE_VECTOR<K> - 1), 1), 64 * HELD_ITEMS);
    return threads <= MOST_THREADS && rows.count * threads <= INT32_MAX ? u32(threads) : 0;
}

} // namespace
} // namespace hipc::selection

namespace hipc::topk {

using selection::BestItems;
using selection::Rows;

hipc_status_t prepare_best_items(const spec_t *spec, message_t *error) { return load_kernels(spec, error); }

size_t best_items_scratch_bytes(const spec_t &spec, i64 count) {
    return with_width(dtype_bytes(spec.params.topk.type), [&](auto key) {
        return Rows<BestItems<decltype(key)>>::scratch_bytes(*spec.device, count, spec.params.topk.max_segments);
    });
}

template <class K> bool block_holds_rows(const Run<K> &run) { return selection::holding_threads(run); }

template <class K> void select_best_items(Queue &queue, const Run<K> &to, void *scratch) {
    if (const u32 threads = selection::holding_threads(to))
        return queue.early_kernel(selection::select_in_held_rows<K>, to.segments.count, threads,
                                  selection::held_row_bytes(threads), to);
    const u32 passes = selection::passes_for(sizeof(K), BestItems<K>::BIN_BITS, 1) + 2;
    Rows<BestItems<K>>::run(queue, {to}, to.count.bound, to.segments, scratch, passes,
                            to.k <= to.count.bound / to.segments.count / 8);
}

template bool block_holds_rows(const Run<u8> &);
template bool block_holds_rows(const Run<u16> &);
template bool block_holds_rows(const Run<u32> &);
template bool block_holds_rows(const Run<u64> &);
template void select_best_items(Queue &, const Run<u8> &, void *);
template void select_best_items(Queue &, const Run<u16> &, void *);
template void select_best_items(Queue &, const Run<u32> &, void *);
template void select_best_items(Queue &, const Run<u64> &, void *);

} // namespace hipc::topk
