// Segments of up to 32 items: each item gets a lane, which counts the keys below its own and so knows its place.
// This kernel reads every segment's offsets, and lists the longer ones for the others.
#include "tiled_sort/all_pairs.cuh"
#include "tiled_sort/segments.cuh"

namespace hipc::tiled {
namespace {

using namespace segment_tuning;

template <class R> struct alignas(16) WarpShared {
    R ranks[LANE_ROUNDS][WARP];
    Span spans[WARP];
};

// Sorts the warp's segments of `shortest` to LANES items; each lane brings one segment.
template <u32 LANES, class K, class V>
__device__ __forceinline__ void sort_in_lanes(const Job<K> &job, WarpShared<Rank<K>> &shared, Span own,
                                              u32 shortest) {
    constexpr u32 AT_ONCE = WARP / LANES;
    const bool fits = own.length >= shortest && own.length <= LANES;
    const LaneMask members = ballot(fits);
    const u32 count = count_ones(members), position = lane_id() % LANES;
    if (fits) shared.spans[count_ones(members & lanes_below())] = own;

    for (u32 first = 0; first < count; first += LANE_ROUNDS * AT_ONCE) {
        Span spans[LANE_ROUNDS];
        K keys[LANE_ROUNDS] = {};
        Rank<K> ranks[LANE_ROUNDS];
        V values[LANE_ROUNDS] = {};
        sync_warp();
#pragma unroll
        for (u32 round = 0; round < LANE_ROUNDS; round++) {
            const u32 s = first + round * AT_ONCE + lane_id() / LANES;
            spans[round] = s < count ? shared.spans[s] : Span{};
            const u32 i = spans[round].begin + position;
            if (position >= spans[round].length) continue;
            keys[round] = job.in.keys[i];
            if constexpr (IS_VALUE<V>)
                values[round] = job.in.values ? static_cast<const V *>(job.in.values)[i] : position;
        }
#pragma unroll
        for (u32 round = 0; round < LANE_ROUNDS; round++) ranks[round] = keys[round];
        to_ranks(job.order, ranks);
#pragma unroll
        for (u32 round = 0; round < LANE_ROUNDS; round++) {
            const bool exists = position < spans[round].length;
            const Rank<K> rank = exists ? ranks[round] : ~Rank<K>(0);
            shared.ranks[round][lane_id()] = rank;
            sync_warp();
            const u32 i = spans[round].begin + place_among_lanes<LANES>(shared.ranks[round], rank, exists);
            if (exists && job.out.keys) job.out.keys[i] = keys[round];
            if constexpr (IS_VALUE<V>)
                if (exists) static_cast<V *>(job.out.values)[i] = values[round];
        }
    }
}

// A block takes its places in each list with one atomic.
template <class K> __device__ void list_longer(const SegmentJob<K> &job, Span own) {
    __shared__ u32 firsts[LISTS];
    const bool longer = own.length > WARP;
    if (threadIdx.x < LISTS) firsts[threadIdx.x] = 0;
    if (!__syncthreads_or(longer)) return;

    const u32 log = log2_up(own.length), list = log > network_log(sizeof(K)) ? LONG_LIST : log - NETWORK_LEAST_LOG;
    const u32 in_block = longer ? atomicAdd(firsts + list, 1) : 0;
    __syncthreads();
    if (threadIdx.x < LISTS && firsts[threadIdx.x])
        firsts[threadIdx.x] = atomicAdd(job.lists[threadIdx.x].offered, firsts[threadIdx.x]);
    __syncthreads();
    if (longer && firsts[list] + in_block < job.lists[list].room)
        job.lists[list].spans[firsts[list] + in_block] = own;
}

// A warp takes `per_warp` segments.
template <class K, class V>
__global__ void __launch_bounds__(LANE_THREADS)
    sort_short(const __grid_constant__ SegmentJob<K> job, u32 per_warp) {
    __shared__ WarpShared<Rank<K>> shared[LANE_THREADS / WARP];
    const u32 s = (blockIdx.x * (LANE_THREADS / WARP) + warp_id()) * per_warp + lane_id();
    const Span own = lane_id() < per_warp ? job.segment(s, job.count.get()) : Span{};
    if (job.listed) list_longer(job, own);
    sort_in_lanes<8, K, V>(job, shared[warp_id()], own, 1);
    sort_in_lanes<16, K, V>(job, shared[warp_id()], own, 9);
    sort_in_lanes<32, K, V>(job, shared[warp_id()], own, 17);
}

} // namespace

template <class K> void sort_short_segments(Queue &queue, const SegmentJob<K> &job) {
    const auto kernel = job.value_bytes == 0   ? sort_short<K, NoValue>
                        : job.value_bytes == 4 ? sort_short<K, u32>
                                               : sort_short<K, u64>;
    // Few segments are spread over more warps.
    const bool few = job.segments.count < i64(queue.device.info.processors) * LANE_THREADS;
    const u32 per_warp = few ? LANE_ROUNDS : WARP;
    queue.kernel(kernel, divide_up(job.segments.count, LANE_THREADS / WARP * per_warp), LANE_THREADS, job,
                 per_warp);
}

template void sort_short_segments(Queue &, const SegmentJob<u16> &);
template void sort_short_segments(Queue &, const SegmentJob<u32> &);
template void sort_short_segments(Queue &, const SegmentJob<u64> &);

hipc_status_t load_short_segment_kernels(const spec_t *spec, message_t *error) { return load_kernels(spec, error); }

} // namespace hipc::tiled
