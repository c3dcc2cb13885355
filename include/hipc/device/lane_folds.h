// Folds of one item in each lane that CUB lacks. They need only shuffles, and none of a vendor's headers.
#pragma once

#include "operators.h"

// For an operator that commutes. Every lane gets the result, a shuffle sooner than from hipc_warp_reduce.
template <int LANES = HIPC_WARP_SIZE, class T, class Op = hipc_op_sum>
HIPC_INLINE T hipc_warp_reduce_commutative(T item, Op op = Op()) {
    constexpr int SIZE = hipc_detail::warp_size<LANES>::SIZE;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    if constexpr (std::is_integral_v<T> && sizeof(T) == 4 && std::is_same_v<Op, hipc_op_sum>)
        item = T(__reduce_add_sync(uint32_t(hipc_warp_mask<SIZE>()), uint32_t(item)));
    else if constexpr (std::is_same_v<T, uint32_t> && std::is_same_v<Op, hipc_op_max>)
        item = __reduce_max_sync(uint32_t(hipc_warp_mask<SIZE>()), item);
    else
#endif
#pragma unroll
        for (int mask = 1; mask < SIZE; mask *= 2) item = op(item, hipc_shuffle_xor<SIZE>(item, mask));
    return item;
}

// An inclusive scan of each segment of lanes. `reach` is how many lanes of the caller's segment come before it.
template <int LANES = HIPC_WARP_SIZE, class T, class Op = hipc_op_sum>
HIPC_INLINE T hipc_warp_scan_within(T item, unsigned reach, Op op = Op()) {
    constexpr unsigned SIZE = hipc_detail::warp_size<LANES>::SIZE;
#pragma unroll
    for (unsigned by = 1; by < SIZE; by *= 2) {
        const T earlier = hipc_shuffle_up<SIZE>(item, int(by));
        if (by <= reach) item = op(earlier, item);
    }
    return item;
}

template <class T> struct hipc_prefix { T before, total; };

// An exclusive scan with one barrier, for a one-dimensional block of whole warps whose size need not be known until
// run time. `warp_totals` is shared memory with an entry for each warp.
template <class T, class Op = hipc_op_sum>
HIPC_INLINE hipc_prefix<T> hipc_block_prefix(T *warp_totals, T item, T identity = T(), Op op = Op()) {
    const unsigned lane = threadIdx.x % HIPC_WARP_SIZE, warp = threadIdx.x / HIPC_WARP_SIZE,
                   warps = blockDim.x / HIPC_WARP_SIZE;
    const T through = hipc_warp_scan_within(item, lane, op), in_warp = hipc_shuffle_up(through, 1);
    if (lane == HIPC_WARP_SIZE - 1) warp_totals[warp] = through;
    __syncthreads();
    const T totals = hipc_warp_scan_within(lane < warps ? warp_totals[lane] : identity, lane, op);
    const T earlier = hipc_shuffle(totals, int(warp ? warp - 1 : 0)), before = warp ? earlier : identity;
    return {lane ? op(before, in_warp) : before, hipc_shuffle(totals, int(warps - 1))};
}
