// LEAVES - 1 sorted cuts as a search tree at the start of shared memory, after Sanders and Winkel's super scalar
// sample sort. Each node repeats across the banks, so searches never conflict.
#pragma once

#include "collectives.cuh"

namespace hipc::large {

template <class K, u32 LEAVES> class SearchTree {
public:
    static constexpr u32 NODE_BYTES = 128, BYTES = LEAVES * NODE_BYTES, BUILDERS = 2 * LEAVES;

    // Which of the sorted cuts a builder plants.
    __device__ static u32 cut_of(u32 builder) {
        const u32 node = greater(builder / 2, 1u);
        return ((2 * node + 1) * (LEAVES / 2) >> highest_one(node)) - LEAVES - 1;
    }

    // Two builders share a node.
    __device__ static void plant(u32 builder, K cut) {
        constexpr u32 VECTORS = NODE_BYTES / sizeof(uint4);
        const u32 low = u32(cut), high = sizeof(K) == 8 ? u32(u64(cut) >> 32) : low;
        uint4 *const node = reinterpret_cast<uint4 *>(dynamic_shared()) + builder / 2 * VECTORS;
#pragma unroll
        for (u32 j = 0; j < VECTORS; j += 2) node[(builder + j) % VECTORS] = {low, high, low, high};
    }

    // How many cuts are less than each key. Call it after a barrier, once the tree is planted.
    template <u32 KEYS> __device__ static void search(const K *keys, u32 *below) {
        constexpr u32 BATCH = 4; // searches that go in step
        const u32 column = u32(__cvta_generic_to_shared(dynamic_shared())) + threadIdx.x * sizeof(K) % NODE_BYTES;
        const K root = load(column + NODE_BYTES), left = load(column + 2 * NODE_BYTES),
                right = load(column + 3 * NODE_BYTES);
        u32 *const addresses = below;
#pragma unroll
        for (u32 j = 0; j < KEYS; j++) {
            const bool high = root < keys[j];
            addresses[j] = step(high ? column + 3 * NODE_BYTES : column + 2 * NODE_BYTES, high ? right : left,
                                keys[j], column);
        }
#pragma unroll
        for (u32 first = 0; first < KEYS; first += BATCH)
#pragma unroll
            for (u32 nodes = 4; nodes < LEAVES; nodes *= 2) {
                K cuts[BATCH];
#pragma unroll
                for (u32 j = first; j < lesser(first + BATCH, KEYS); j++) cuts[j - first] = load(addresses[j]);
#pragma unroll
                for (u32 j = first; j < lesser(first + BATCH, KEYS); j++)
                    addresses[j] = step(addresses[j], cuts[j - first], keys[j], column);
            }
#pragma unroll
        for (u32 j = 0; j < KEYS; j++) below[j] = (addresses[j] - column) / NODE_BYTES - LEAVES;
    }

private:
    // These two are assembly because the compiler's own choice takes half as many instructions again.
    __device__ static K load(u32 address) {
        K cut;
        if constexpr (sizeof(K) == 8)
            asm volatile("ld.shared.u64 %0, [%1];" : "=l"(cut) : "r"(address) : "memory");
        else
            asm volatile("ld.shared.u32 %0, [%1];" : "=r"(cut) : "r"(address) : "memory");
        return cut;
    }

    // From node n to node 2n, or to 2n + 1 if its cut is less than the key.
    __device__ static u32 step(u32 address, K cut, K key, u32 column) {
        asm("{ .reg .pred less; .reg .u32 add; setp.ne.u32 less, %1, 0; selp.u32 add, %2, %3, less; mad.lo.u32 %0, "
            "%0, 2, add; }"
            : "+r"(address)
            : "r"(u32(cut < key)), "r"(NODE_BYTES - column), "r"(-column));
        return address;
    }
};

} // namespace hipc::large
