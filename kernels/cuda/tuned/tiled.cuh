// What the small and the segmented sort share: they move items through shared memory a tile at a time, and order
// them by comparing (rank, position) pairs. No two of those are equal, so every step is stable and no run of equal
// keys is too long to be split.
#pragma once

#include "collectives.cuh"
#include "keys.cuh"
#include "sort_engine.cuh"
#include "tiled_tuning.cuh"

#include <cooperative_groups.h>

namespace hipc::tiled {

// ---- Jobs ----

struct alignas(8) Span {
    u32 begin, length;
};

// As a source, no values stand for positions. As a target, no keys are not wanted.
template <class K> struct Arrays {
    K *keys;
    void *values;
};

template <class K> struct Job {
    KeyOrder<K> order;
    u32 value_bytes; // 0, 4 or 8
    Arrays<K> in, out;
    Count count;

    Job(const spec_t &spec, const radix_sort_job_t &job, Count count)
        : order(sort_order(&spec.params.radix_sort)),
          value_bytes(spec.params.radix_sort.value_bytes), in{static_cast<K *>(const_cast<void *>(job.keys_in)),
                                                              const_cast<void *>(job.values_in)},
          out{static_cast<K *>(job.keys_out), job.values_out}, count(count) {}
};

inline int compared_bits(const spec_t &spec) {
    return spec.params.radix_sort.end_bit - spec.params.radix_sort.begin_bit;
}

inline bool serves_types(const spec_t &spec) {
    const auto &params = spec.params.radix_sort;
    return dtype_bytes(params.key_type) >= 2 &&
           (params.value_bytes == 0 || params.value_bytes == 4 || params.value_bytes == 8);
}

inline bool values_are_aligned(const spec_t &spec, const radix_sort_job_t &job) {
    const size_t bytes = spec.params.radix_sort.value_bytes;
    return !bytes || (is_aligned(job.values_in, bytes) && is_aligned(job.values_out, bytes));
}

// Calls `visit` with a zero of the unsigned type that holds the plan's keys.
template <class Visit> auto with_key_type(const spec_t &spec, Visit visit) {
    const int bytes = dtype_bytes(spec.params.radix_sort.key_type);
    return bytes == 2 ? visit(u16{}) : bytes == 4 ? visit(u32{}) : visit(u64{});
}

struct NoValue {};
template <class V> constexpr bool IS_VALUE = !std::is_same_v<V, NoValue>;

// Keeps the choice of the values' type out of the loops in `visit`.
template <class Visit> __device__ __forceinline__ void with_value_type(u32 bytes, Visit visit) {
    if (bytes == 0)
        visit(NoValue{});
    else if (bytes == 4)
        visit(u32{});
    else
        visit(u64{});
}

// Launches blocks that all run at once, and so may call sync_grid().
template <class Params>
void launch_together(Queue &queue, void (*kernel)(Params), u32 blocks, u32 threads, size_t shared_bytes,
                     Params params) {
    void *address = &params;
    if (queue.ok())
        queue.check(cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(kernel), blocks, threads, &address,
                                                shared_bytes, queue.stream()),
                    "launching a cooperative kernel");
}

__device__ inline void sync_grid() { cooperative_groups::this_grid().sync(); }

// The least k with 2^k >= x, for x >= 1.
__host__ __device__ inline u32 log2_up(u32 x) {
#ifdef __CUDA_ARCH__
    return 32 - __clz(i32(x - 1));
#else
    return x > 1 ? 32 - __builtin_clz(x - 1) : 0;
#endif
}

// ---- Entries ----

template <class K> using Rank = std::conditional_t<sizeof(K) == 8, u64, u32>;

// A key's rank, and a tag that rises with its position.
template <class R> struct Entry;

template <> struct alignas(8) Entry<u32> {
    u32 tag, word;

    __device__ static Entry of(u32 rank, u32 tag) { return {tag, rank}; }
    __device__ u32 rank() const { return word; }
    __device__ bool operator<(Entry other) const {
        return (u64(word) << 32 | tag) < (u64(other.word) << 32 | other.tag);
    }
};

template <> struct Entry<u64> {
    u32 tag, low, high;

    __device__ static Entry of(u64 rank, u32 tag) { return {tag, u32(rank), u32(rank >> 32)}; }
    __device__ u64 rank() const { return u64(high) << 32 | low; }
    __device__ __uint128_t whole() const { return __uint128_t(high) << 64 | (u64(low) << 32 | tag); }
    __device__ bool operator<(Entry other) const { return whole() < other.whole(); }
};

// ---- Tiles ----

// Items in shared memory, with their bits as they came.
template <class K> struct Tile {
    K *keys;
    void *values;

    // Starts to copy item i to place p. Positions count from `origin`.
    template <class V> __device__ void fetch(u32 p, Arrays<K> from, u32 i, u32 origin) const {
        if constexpr (sizeof(K) >= 4)
            copy_async<sizeof(K)>(keys + p, from.keys + i);
        else
            keys[p] = from.keys[i];
        fetch_value<V>(p, from, i, origin);
    }

    template <class V> __device__ void fetch_value(u32 p, Arrays<K> from, u32 i, u32 origin) const {
        if constexpr (IS_VALUE<V>) {
            V *const place = static_cast<V *>(values) + p;
            if (from.values)
                copy_async<sizeof(V)>(place, static_cast<const V *>(from.values) + i);
            else
                *place = i - origin;
        }
    }

    template <class V> __device__ void store(u32 p, Arrays<K> to, u32 i) const {
        if (to.keys) to.keys[i] = keys[p];
        if constexpr (IS_VALUE<V>) static_cast<V *>(to.values)[i] = static_cast<const V *>(values)[p];
    }
};

__device__ inline void await_fetches() {
    await_copies();
    __syncthreads();
}

} // namespace hipc::tiled
