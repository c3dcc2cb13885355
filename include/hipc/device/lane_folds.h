// Two folds of one item in each lane that CUB lacks. They need only shuffles, and none of a vendor's headers.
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
