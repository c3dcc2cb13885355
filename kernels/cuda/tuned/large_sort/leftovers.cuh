// The buckets that finish.cuh does not take: those whose keys are all equal, and the few that are too large or too
// crowded.
#pragma once

#include "block_merge.cuh"
#include "gather.cuh"

namespace hipc::large {

// Equal keys are in order already. Without values they need not even be read: the bucket's cut is the key.
template <class K, class V>
__global__ void __launch_bounds__(TILE_THREADS, 2)
    equal_kernel(const __grid_constant__ Sort<K> sort, const K *cuts, Items<K, V> from, Output<K, V> out) {
    constexpr u32 ROWS = TILE_ITEMS<K, V>, BATCH = 4;
    for (u32 i = blockIdx.x; i < sort.jobs.counters->equal_tiles; i += gridDim.x) {
        const Tile tile = sort.jobs.equal_tiles[i];
        const K cut = cuts[tile.cut];
        if constexpr (VALUE_BYTES<V> == 0) {
            for (u32 j = threadIdx.x; j < tile.span.count; j += TILE_THREADS)
                out.keys[tile.span.begin + j] = sort.code.decode(cut);
        } else {
            __shared__ u32 heads[ROWS * TILE_THREADS / WARP];
            u32 sources[ROWS];
            RunMap<ROWS>{heads}.find(sort.runs, tile.span, sources);
            const bool bits_differ =
                out.keys && sort.code.has_ties && (sort.code.zeros.holds(cut) || sort.code.nans.holds(cut));
            V values[ROWS];
#pragma unroll
            for (u32 row = 0; row < ROWS; row++) values[row] = from.values[sources[row]];
#pragma unroll
            for (u32 first = 0; first < ROWS; first += BATCH) {
                K keys[BATCH];
#pragma unroll
                for (u32 j = 0; j < BATCH; j++) keys[j] = bits_differ ? from.keys[sources[first + j]] : cut;
#pragma unroll
                for (u32 j = 0; j < BATCH; j++) {
                    const u32 place = place_of<ROWS>(first + j);
                    if (place >= tile.span.count) continue;
                    if (out.keys) out.keys[tile.span.begin + place] = sort.code.decode(keys[j]);
                    out.set_value(tile.span.begin + place, values[first + j]);
                }
            }
            __syncthreads();
        }
    }
}

template <class K, class V> constexpr u32 merge_bytes(u32 threads) {
    return merge_room(threads) * (sizeof(K) + (VALUE_BYTES<V> ? sizeof(u16) : 0));
}

// A warp copies each run to its place.
template <class K, class V>
__device__ void join_runs(const Run *runs, const Span &span, Items<K, V> from, K *keys, const Output<K, V> &out) {
    for (u32 r = span.first_run + warp_id(); r < span.end_run; r += blockDim.x / WARP) {
        const Run run = runs[r];
        const u32 end = r + 1 < span.end_run ? runs[r + 1].begin : span.begin + span.count;
        for (u32 place = run.begin + lane_id(); place < end; place += WARP) {
            keys[place] = from.keys[place + run.offset];
            if constexpr (VALUE_BYTES<V> != 0) out.set_value(place, from.values[place + run.offset]);
        }
    }
}

// Sorts as many items as shared memory holds, in place. It begins and ends with a barrier.
template <class K, class V> __device__ void sort_window(K *keys, const Output<K, V> &out, u32 begin, u32 count) {
    K *const staged = reinterpret_cast<K *>(dynamic_shared());
    u16 *const origins = reinterpret_cast<u16 *>(staged + merge_room(blockDim.x));
    __syncthreads();
    for (u32 i = threadIdx.x; i < count; i += blockDim.x) staged[i] = keys[begin + i];
    block_merge_sort<VALUE_BYTES<V> != 0>(staged, origins, count);
    for (u32 i = threadIdx.x; i < count; i += blockDim.x) keys[begin + i] = staged[i];
    if constexpr (VALUE_BYTES<V> != 0) {
        V values[MERGE_ITEMS];
#pragma unroll
        for (u32 j = 0; j < MERGE_ITEMS; j++)
            values[j] = out.value(begin + origins[lesser(j * blockDim.x + threadIdx.x, count - 1)]);
        __syncthreads();
#pragma unroll
        for (u32 j = 0; j < MERGE_ITEMS; j++)
            if (const u32 i = j * blockDim.x + threadIdx.x; i < count) out.set_value(begin + i, values[j]);
    }
    __syncthreads();
}

// An insertion sort of half windows, which needs no second buffer. It is quadratic in their number, but the samples
// are random: whatever the input, the chance of a bucket of several windows falls off exponentially.
// `keys` is where the keys are sorted: the output, or scratch if there is none.
template <class K, class V>
__global__ void __launch_bounds__(MOST_THREADS)
    merge_kernel(const __grid_constant__ Sort<K> sort, Items<K, V> from, K *keys, Output<K, V> out) {
    const u32 half = blockDim.x * MERGE_ITEMS / 2;
    for (u32 job = blockIdx.x; job < sort.jobs.counters->jobs[MERGE][0]; job += gridDim.x) {
        const Span span = sort.jobs.at(MERGE, false, job)->span;
        join_runs(sort.runs, span, from, keys, out);
        for (u32 sorted = half; sorted == half || sorted < span.count; sorted += half)
            for (u32 middle = sorted; middle > 0; middle -= half)
                sort_window(keys, out, span.begin + middle - half, lesser(2 * half, span.count + half - middle));
        for (u32 i = threadIdx.x; i < span.count; i += blockDim.x)
            keys[span.begin + i] = sort.code.decode(keys[span.begin + i]);
    }
}

} // namespace hipc::large
