// FAN - 1 sorted cuts as a search tree at the start of shared memory, after Sanders and Winkel's super scalar
// sample sort. Each node repeats across the banks, so searches never conflict.
#pragma once

#include "tuning.cuh"

namespace hipc::large {

constexpr u32 NODE_BYTES = 128, TREE_BYTES = FAN * NODE_BYTES;

template <class K> class SearchTree {
public:
    // The whole block builds it. It ends with a barrier.
    __device__ SearchTree(const K *sorted, u32 threads)
        : root_(sorted[FAN / 2 - 1]), left_(sorted[FAN / 4 - 1]), right_(sorted[3 * FAN / 4 - 1]) {
#pragma unroll 4
        for (u32 i = threadIdx.x; i < TREE_BYTES / sizeof(uint4); i += threads) {
            const u32 node = greater<u32>(i / (NODE_BYTES / sizeof(uint4)), 1), depth = 31 - __clz(node);
            const u64 cut = sorted[((2 * node + 1) << (DEPTH - 1 - depth)) - FAN - 1];
            const u32 low = u32(cut), high = sizeof(K) == 8 ? u32(cut >> 32) : low;
            reinterpret_cast<uint4 *>(dynamic_shared())[i] = {low, high, low, high};
        }
        __syncthreads();
    }

    // How many cuts are less than the key. The top two levels are in registers.
    __device__ u32 below(K key) const {
        const u32 column = threadIdx.x * sizeof(K) % NODE_BYTES;
        const bool high = root_ < key;
        u32 at = (4 + 2 * high + ((high ? right_ : left_) < key)) * NODE_BYTES + column;
#pragma unroll
        for (u32 depth = 2; depth < DEPTH; depth++)
            at = 2 * at +
                 (*reinterpret_cast<const K *>(dynamic_shared() + at) < key ? NODE_BYTES - column : -column);
        return at / NODE_BYTES - FAN;
    }

private:
    static constexpr u32 DEPTH = 8;
    static_assert(FAN == 1 << DEPTH);

    K root_, left_, right_;
};

} // namespace hipc::large
