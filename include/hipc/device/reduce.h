// The fold of a tile. With a count of 0 the result is unspecified.
#pragma once

#include "thread.h"
#include "vendor/folds.h"

namespace hipc_detail {

// Each thread folds its own items, and `fold` those of the threads that have any.
template <class Group, class Fold, class T, int N, class Op, class Count>
HIPC_INLINE T reduce_tile(Fold &&fold, const T (&items)[N], Op op, Count count) {
    const T own = hipc_thread_reduce(items, op, own_count<Group, N>(count));
    if constexpr (is_all<Count>)
        return fold.reduce(own, op);
    else
        return fold.reduce(own, op, (clamp_count<Group::THREADS * N>(count) + N - 1) / N);
}

} // namespace hipc_detail

// Every lane gets the result.
template <int LANES = HIPC_WARP_SIZE, class Items, class Op = hipc_op_sum, class Count = hipc_all_t>
HIPC_INLINE auto hipc_warp_reduce(const Items &items, Op op = Op(), Count count = Count()) {
    using namespace hipc_detail;
    constexpr int SIZE = warp_size<LANES>::SIZE;
    return hipc_shuffle<SIZE>(
        reduce_tile<warp<SIZE>>(vendor::warp_fold<item_of<Items>, SIZE>(), as_array(items), checked_op(op), count),
        0);
}

// A segment starts at lane 0 and at each head. Its first lane gets its fold; the others' results are unspecified.
template <int LANES = HIPC_WARP_SIZE, class T, class Op = hipc_op_sum>
HIPC_INLINE T hipc_warp_reduce_segmented(T item, bool is_head, Op op = Op()) {
    using namespace hipc_detail;
    return vendor::warp_fold<T, warp_size<LANES>::SIZE>::reduce_segmented(item, is_head, op);
}

template <class T, int THREADS, hipc_strategy_t STRATEGY = HIPC_BY_WARPS> struct hipc_block_reduce_scratch {
    hipc_detail::vendor::block_reduce<T, hipc_detail::block<THREADS>, STRATEGY> fold;
    hipc_detail::raw_array<T, 1> result;
};

// Only thread 0 gets the result.
template <class T, int THREADS, hipc_strategy_t STRATEGY, class Items, class Op = hipc_op_sum,
          class Count = hipc_all_t>
HIPC_INLINE T hipc_block_reduce(hipc_block_reduce_scratch<T, THREADS, STRATEGY> &scratch, const Items &items,
                                Op op = Op(), Count count = Count()) {
    using namespace hipc_detail;
    return reduce_tile<block<THREADS>>(scratch.fold, as_array_of<T>(items), checked_op(op), count);
}

// Every thread gets the result, for one more barrier.
template <class T, int THREADS, hipc_strategy_t STRATEGY, class Items, class Op = hipc_op_sum,
          class Count = hipc_all_t>
HIPC_INLINE T hipc_block_reduce_all(hipc_block_reduce_scratch<T, THREADS, STRATEGY> &scratch, const Items &items,
                                    Op op = Op(), Count count = Count()) {
    const T total = hipc_block_reduce(scratch, items, op, count);
    if (hipc_detail::block<THREADS>::rank() == 0) scratch.result[0] = total;
    __syncthreads();
    return scratch.result[0];
}
