// Run-length decoding: a block takes in a tile of runs, and then reads any windows of what they decode to.
// rocPRIM 5.3 has no counterpart.
#pragma once

#include "scan.h"

// Each thread brings RUNS runs. Their lengths must add up to an Offset, with room for one more window.
template <class T, int THREADS, int RUNS, class Offset = int> struct hipc_block_run_length_scratch {
    static constexpr int N = hipc_detail::items_each<RUNS>::COUNT, TILE = hipc_detail::block<THREADS>::THREADS * N;
    hipc_detail::raw_array<T, TILE> values;
    Offset starts[TILE];
    hipc_block_scan_scratch<Offset, THREADS> scan;
};

// Returns to every thread the decoded length. Any run may be empty, which is how to pad a partial tile.
template <class T, int THREADS, int RUNS, class Offset, class Values, class Lengths>
HIPC_INLINE Offset hipc_block_run_length_begin(hipc_block_run_length_scratch<T, THREADS, RUNS, Offset> &scratch,
                                               const Values &values, const Lengths &lengths) {
    using namespace hipc_detail;
    constexpr int N = items_each<RUNS>::COUNT;
    Offset starts[N];
#pragma unroll
    for (int i = 0; i < N; i++) starts[i] = Offset(as_array_long<RUNS>(lengths)[i]);
    const Offset total = hipc_block_scan_exclusive(scratch.scan, starts, 0);
#pragma unroll
    for (int i = 0; i < N; i++) {
        const int run = block<THREADS>::rank() * N + i;
        scratch.values[run] = as_array<T, RUNS>(values)[i];
        scratch.starts[run] = starts[i];
    }
    __syncthreads();
    return total;
}

// The tile of decoded items that starts at `window`, and how far into its run each is. Items past the decoded
// length are unspecified. It only reads the scratch, so it needs no barrier between windows.
template <class T, int THREADS, int RUNS, class Offset, class Items, class Depths>
HIPC_INLINE void hipc_block_run_length_decode(hipc_block_run_length_scratch<T, THREADS, RUNS, Offset> &scratch,
                                              hipc_detail::same<Offset> window, Items &items, Depths &depths) {
    using namespace hipc_detail;
    constexpr int N = length_of<Items>;
    int next = 1; // the first run that starts after the item
#pragma unroll
    for (int i = 0; i < N; i++) {
        const Offset at = window + Offset(block<THREADS>::rank() * N + i);
        if (next < scratch.TILE && scratch.starts[next] <= at)
            next += hipc_upper_bound(scratch.starts + next, scratch.TILE - next, at);
        as_array_of<T>(items)[i] = scratch.values[next - 1];
        as_array_long<N>(depths)[i] = at - scratch.starts[next - 1];
    }
}

template <class T, int THREADS, int RUNS, class Offset, class Items>
HIPC_INLINE void hipc_block_run_length_decode(hipc_block_run_length_scratch<T, THREADS, RUNS, Offset> &scratch,
                                              hipc_detail::same<Offset> window, Items &items) {
    Offset unused[hipc_detail::length_of<Items>];
    hipc_block_run_length_decode(scratch, window, items, unused);
}
