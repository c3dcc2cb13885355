// Lets the block that finishes last complete a grid's work. That saves a launch, and no block waits for another.
#pragma once

#include "launch.cuh"
#include "stream_state.cuh"

namespace hipc {

// The state that a primitive needs for this.
constexpr size_t ARRIVALS_BYTES = SCRATCH_ALIGNMENT;

// A counter that is zero when the grid starts: the plan's own, the stream's, or else `spare`, cleared.
inline u32 *arrivals_counter(Queue &queue, const launch_t &launch, u32 *spare, i64 blocks) {
    if (launch.state) return static_cast<u32 *>(launch.state);
    if (blocks <= 1) return spare;
    if (StreamState *const state = find_stream_state(queue)) return &state->arrivals;
    queue.clear(spare, sizeof *spare);
    return spare;
}

// The whole block calls this once its thread 0 has written the block's result. It is true in the last block, which
// then sees every block's result, and which leaves the counter at zero.
__device__ inline bool arrives_last(u32 *arrivals) {
    __shared__ bool last;
    if (threadIdx.x == 0) {
        __threadfence();
        last = atomicAdd(arrivals, 1u) == gridDim.x - 1;
        if (last) {
            __threadfence();
            *arrivals = 0;
        }
    }
    __syncthreads();
    return last;
}

} // namespace hipc
