// Scans, in place. All but the _chained ones return to every thread the fold of `initial` and the whole tile, which
// is the next tile's `initial`. Pad a partial tile with the operator's identity.
#pragma once

#include "thread.h"
#include "vendor/folds.h"

template <int LANES = HIPC_WARP_SIZE, class Items, class Op = hipc_op_sum>
HIPC_INLINE auto hipc_warp_scan(Items &items, Op given = Op()) {
    using namespace hipc_detail;
    auto op = checked_op(given);
    constexpr int SIZE = warp_size<LANES>::SIZE;
    const auto through = vendor::warp_fold<item_of<Items>, SIZE>::scan(hipc_thread_scan(items, op), op);
    auto &array = as_array(items);
    if constexpr (length_of<Items> != 1) {
        const auto before = hipc_shuffle_up<SIZE>(through, 1);
#pragma unroll
        for (int i = 0; i < length_of<Items> - 1; i++)
            if (hipc_lane_id<SIZE>() > 0) array[i] = op(before, array[i]);
    }
    array[length_of<Items> - 1] = through;
    return hipc_shuffle<SIZE>(through, SIZE - 1);
}

// Inclusive, with `initial` before the first item.
template <int LANES = HIPC_WARP_SIZE, class Items, class Op = hipc_op_sum>
HIPC_INLINE auto hipc_warp_scan_from(Items &items, hipc_detail::item_of<Items> initial, Op op = Op()) {
    auto &first = hipc_detail::as_array(items)[0];
    if (hipc_lane_id<LANES>() == 0) first = op(initial, first);
    return hipc_warp_scan<LANES>(items, op);
}

template <int LANES = HIPC_WARP_SIZE, class Items, class Op = hipc_op_sum>
HIPC_INLINE auto hipc_warp_scan_exclusive(Items &items, hipc_detail::item_of<Items> initial, Op op = Op()) {
    auto through = hipc_thread_reduce(items, op);
    const auto total = hipc_warp_scan_from<LANES>(through, initial, op);
    const auto before = hipc_shuffle_up<LANES>(through, 1);
    hipc_thread_scan_exclusive(items, hipc_lane_id<LANES>() > 0 ? before : initial, op);
    return total;
}

template <class T, int THREADS, hipc_strategy_t STRATEGY = HIPC_RAKING> struct hipc_block_scan_scratch {
    hipc_detail::vendor::block_scan<T, hipc_detail::block<THREADS>, STRATEGY> fold;
};

template <class T, int THREADS, hipc_strategy_t STRATEGY, class Items, class Op = hipc_op_sum>
HIPC_INLINE T hipc_block_scan(hipc_block_scan_scratch<T, THREADS, STRATEGY> &scratch, Items &items, Op op = Op()) {
    T total;
    scratch.fold.inclusive(hipc_detail::as_array_of<T>(items), total, hipc_detail::checked_op(op));
    return total;
}

// Inclusive, with `initial` before the first item.
template <class T, int THREADS, hipc_strategy_t STRATEGY, class Items, class Op = hipc_op_sum>
HIPC_INLINE T hipc_block_scan_from(hipc_block_scan_scratch<T, THREADS, STRATEGY> &scratch, Items &items,
                                   hipc_detail::same<T> initial, Op op = Op()) {
    T &first = hipc_detail::as_array_of<T>(items)[0];
    if (hipc_detail::block<THREADS>::rank() == 0) first = op(initial, first);
    return hipc_block_scan(scratch, items, op);
}

template <class T, int THREADS, hipc_strategy_t STRATEGY, class Items, class Op = hipc_op_sum>
HIPC_INLINE T hipc_block_scan_exclusive(hipc_block_scan_scratch<T, THREADS, STRATEGY> &scratch, Items &items,
                                        hipc_detail::same<T> initial, Op op = Op()) {
    auto &array = hipc_detail::as_array_of<T>(items);
    T before = hipc_thread_reduce(array, op), total;
    scratch.fold.exclusive(before, initial, total, op);
    hipc_thread_scan_exclusive(array, before, op);
    return total;
}

// For an `initial` that is not known until the tile's total is, as in a look-back. The block's first warp calls
// `initial_for(total)`, and what it returns to thread 0 counts. In a block that is not whole warps, only some of
// those lanes call it.
template <class T, int THREADS, hipc_strategy_t STRATEGY, class Items, class Initial, class Op = hipc_op_sum>
HIPC_INLINE void hipc_block_scan_chained(hipc_block_scan_scratch<T, THREADS, STRATEGY> &scratch, Items &items,
                                         Initial &&initial_for, Op op = Op()) {
    auto &array = hipc_detail::as_array_of<T>(items);
    T before = hipc_thread_reduce(array, op);
    scratch.fold.chained(before, initial_for, op);
    hipc_thread_scan_from(array, before, op);
}

template <class T, int THREADS, hipc_strategy_t STRATEGY, class Items, class Initial, class Op = hipc_op_sum>
HIPC_INLINE void hipc_block_scan_exclusive_chained(hipc_block_scan_scratch<T, THREADS, STRATEGY> &scratch,
                                                   Items &items, Initial &&initial_for, Op op = Op()) {
    auto &array = hipc_detail::as_array_of<T>(items);
    T before = hipc_thread_reduce(array, op);
    scratch.fold.chained(before, initial_for, op);
    hipc_thread_scan_exclusive(array, before, op);
}
