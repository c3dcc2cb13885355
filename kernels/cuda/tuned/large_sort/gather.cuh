// Finds where the items of a span lie. A bitmap marks the places at which runs begin, so counting bits gives a
// place's run. Each warp takes consecutive rows of 32 places: (warp, row, lane) is the input order.
#pragma once

#include "collectives.cuh"
#include "tables.cuh"

namespace hipc::large {

template <u32 ROWS> __device__ u32 place_of(u32 row) { return (warp_id() * ROWS + row) * WARP + lane_id(); }

// Use is clear, mark and locate, with a barrier after each of the first two.
template <u32 ROWS> struct RunMap {
    u32 *heads; // shared memory: ROWS words for each warp

    __device__ void clear() const {
        if (lane_id() < ROWS) heads[warp_id() * ROWS + lane_id()] = 0;
    }

    // The first load of mark(), for a caller that has other work to do while it arrives.
    __device__ static u32 peek(const Run *runs, const Span &span, u32 nth = threadIdx.x) {
        return span.first_run + nth < span.end_run ? runs[span.first_run + nth].begin : ~0u;
    }

    __device__ void mark(const Run *runs, const Span &span, u32 peeked) const {
        for (u32 nth = threadIdx.x; peeked < span.begin + span.count;
             peeked = peek(runs, span, nth += blockDim.x)) {
            const u32 place = greater(peeked, span.begin) - span.begin;
            atomicOr(&heads[place / WARP], 1u << place % WARP);
        }
    }

    // Places past the span's end repeat its last item.
    __device__ void locate(const Run *runs, const Span &span, u32 (&sources)[ROWS]) const {
        u32 earlier = 0;
#pragma unroll 1
        for (u32 row = lane_id(); row < warp_id() * ROWS; row += WARP) earlier += __popc(heads[row]);
        u32 run = span.first_run + warp_sum(earlier) - 1;
        const u32 through_me = ~0u >> (WARP - 1 - lane_id());
        const u32 first = span.begin + place_of<ROWS>(0), last = span.begin + span.count - 1;
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) {
            const u32 bits = heads[warp_id() * ROWS + row];
            sources[row] = lesser(first + row * WARP, last) + runs[run + __popc(bits & through_me)].offset;
            run += __popc(bits);
        }
    }

    // All three steps.
    __device__ void find(const Run *runs, const Span &span, u32 (&sources)[ROWS]) const {
        const u32 peeked = peek(runs, span);
        clear();
        __syncthreads();
        mark(runs, span, peeked);
        __syncthreads();
        locate(runs, span, sources);
    }
};

} // namespace hipc::large
