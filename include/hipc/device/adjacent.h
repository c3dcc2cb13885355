// Each item with its neighbor. `before` and `after` point at the items next to the tile's existing ones, or are
// null if there are none; only the thread at that end reads them. `out` may be `items`, and stays as it was past
// `count`.
//
// This stands on the vendors' block shuffles. Their own discontinuities take no count, and their differences take
// either a count or an item after the tile.
#pragma once

#include "operators.h"
#include "shuffle.h"

template <class T, int THREADS> using hipc_block_adjacent_scratch = hipc_block_shuffle_scratch<T, THREADS>;

namespace hipc_detail {

// out = paired(item, neighbor), or alone(item) if it has none on that side.
template <bool RIGHT, class T, int THREADS, class Items, class Out, class Count, class Paired, class Alone>
HIPC_INLINE void with_neighbors(hipc_block_shuffle_scratch<T, THREADS> &scratch, const Items &items, Out &out,
                                Count count, const T *outside, Paired paired, Alone alone) {
    constexpr int N = length_of<Items>, TILE = block<THREADS>::THREADS * N;
    const auto &array = as_array_of<T>(items);
    T neighbors[N];
#pragma unroll
    for (int i = 0; i < N; i++) neighbors[i] = array[i];
    if constexpr (RIGHT)
        hipc_block_shuffle_down(scratch, neighbors, array[0]);
    else
        hipc_block_shuffle_up(scratch, neighbors, array[0]);

    const int edge = RIGHT ? clamp_count<TILE>(count) - 1 : 0;
#pragma unroll
    for (int i = 0; i < N; i++) {
        const int at = block<THREADS>::rank() * N + i;
        if (!exists<TILE>(at, count)) continue;
        const bool may_be_edge = RIGHT ? !is_all<Count> || i == N - 1 : i == 0; // known at compile time
        const bool at_edge = may_be_edge && at == edge;
        if (at_edge && outside) neighbors[i] = *outside;
        if (at_edge && !outside)
            as_array_long<N>(out)[i] = alone(array[i]);
        else
            as_array_long<N>(out)[i] = paired(array[i], neighbors[i]);
    }
}

} // namespace hipc_detail

// out[i] = op(item i, item i - 1). An item without a neighbor is copied.
template <class T, int THREADS, class Items, class Out, class Op = hipc_op_difference, class Count = hipc_all_t>
HIPC_INLINE void hipc_block_adjacent_left(hipc_block_adjacent_scratch<T, THREADS> &scratch, const Items &items,
                                          Out &out, Op op = Op(), Count count = Count(),
                                          const hipc_detail::same<T> *before = nullptr) {
    hipc_detail::with_neighbors<false>(scratch, items, out, count, before, op, [](const T &item) { return item; });
}

// out[i] = op(item i, item i + 1).
template <class T, int THREADS, class Items, class Out, class Op = hipc_op_difference, class Count = hipc_all_t>
HIPC_INLINE void hipc_block_adjacent_right(hipc_block_adjacent_scratch<T, THREADS> &scratch, const Items &items,
                                           Out &out, Op op = Op(), Count count = Count(),
                                           const hipc_detail::same<T> *after = nullptr) {
    hipc_detail::with_neighbors<true>(scratch, items, out, count, after, op, [](const T &item) { return item; });
}

// out[i] = differ(item i - 1, item i): whether a run starts. An item without a neighbor gets true.
template <class T, int THREADS, class Items, class Out, class Differ = hipc_unequal, class Count = hipc_all_t>
HIPC_INLINE void hipc_block_adjacent_heads(hipc_block_adjacent_scratch<T, THREADS> &scratch, const Items &items,
                                           Out &out, Differ differ = Differ(), Count count = Count(),
                                           const hipc_detail::same<T> *before = nullptr) {
    const auto in_order = [&](const T &item, const T &left) { return differ(left, item); };
    hipc_detail::with_neighbors<false>(scratch, items, out, count, before, in_order,
                                       [](const T &) { return true; });
}

// out[i] = differ(item i, item i + 1): whether a run ends.
template <class T, int THREADS, class Items, class Out, class Differ = hipc_unequal, class Count = hipc_all_t>
HIPC_INLINE void hipc_block_adjacent_tails(hipc_block_adjacent_scratch<T, THREADS> &scratch, const Items &items,
                                           Out &out, Differ differ = Differ(), Count count = Count(),
                                           const hipc_detail::same<T> *after = nullptr) {
    hipc_detail::with_neighbors<true>(scratch, items, out, count, after, differ, [](const T &) { return true; });
}
