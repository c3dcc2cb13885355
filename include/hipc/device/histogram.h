// Counting a tile's items, which are bin numbers, into an array of the caller's. Those outside [0, bins) are
// dropped. A counter is of any type that atomicAdd takes.
//
// The vendors' histograms cannot serve: they fix the bins at compile time, and drop no item.
#pragma once

#include "tile.h"

// Adds to the counts, in shared or global memory, and waits for no other thread. The layout matters only to
// `count`.
template <int THREADS, class Counter, class Items, class Layout = hipc_blocked_t, class Count = hipc_all_t>
HIPC_INLINE void hipc_block_histogram_add(Counter *counts, int bins, const Items &items, Layout layout = Layout(),
                                          Count count = Count()) {
    using namespace hipc_detail;
    constexpr int N = length_of<Items>, TILE = block<THREADS>::THREADS * N;
    static_assert(std::is_integral_v<item_of<Items>>, "hipc: the items of a histogram must be integers");
    if constexpr (std::is_integral_v<item_of<Items>>) {
#pragma unroll
        for (int i = 0; i < N; i++) {
            const auto bin = as_array(items)[i];
            if (exists<TILE>(place<block<THREADS>, N>(layout, i), count) && is_within(bin, bins))
                atomicAdd(counts + bin, Counter(1));
        }
    }
}

// Starts from zero. When it returns, every thread can read every count.
template <int THREADS, class Counter, class Items, class Layout = hipc_blocked_t, class Count = hipc_all_t>
HIPC_INLINE void hipc_block_histogram(Counter *counts, int bins, const Items &items, Layout layout = Layout(),
                                      Count count = Count()) {
    using Block = hipc_detail::block<THREADS>;
    for (int bin = Block::rank(); bin < bins; bin += Block::THREADS) counts[bin] = 0;
    __syncthreads();
    hipc_block_histogram_add<THREADS>(counts, bins, items, layout, count);
    __syncthreads();
}
