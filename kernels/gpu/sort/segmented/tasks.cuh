// Deals numbered tasks out to a grid's blocks.
#pragma once

#include "sort/engine.cuh"

namespace hipc::sorting::tiled {

// Tasks that must all be done before a kernel goes on. The counters start at zero, and serve once.
struct Phase {
    u32 drawn, done;
};

// Calls work(task) for the numbers below `count`, and then waits until all tasks of the phase are done and their
// writes can be seen. Each task has a ticket, so a block waits only for blocks that are running, and the grid need
// not fit on the GPU at once. A block that starts late passes through the phases that are over.
//
// With no phase, the blocks take the tasks in turn and do not wait. `passed` is in shared memory.
template <class Work>
__device__ __forceinline__ void run_phase(u32 (&passed)[2], u32 count, Phase *phase, Work work) {
    const auto draw = [&](u32 in_turn) { return phase ? atomicAdd(&phase->drawn, 1) : in_turn; };
    if (threadIdx.x == 0) passed[0] = draw(blockIdx.x);
    __syncthreads();
    u32 done = 0;
    for (u32 task; (task = passed[done % 2]) < count; done++) {
        // A ticket that is drawn ahead costs no wait, but near the end it would leave other blocks idle.
        const bool ahead = count - task > 2 * gridDim.x;
        const u32 ticket = threadIdx.x == 0 && ahead ? draw(task + gridDim.x) : 0;
        work(task);
        if (threadIdx.x == 0) passed[(done + 1) % 2] = ahead ? ticket : draw(task + gridDim.x);
        __syncthreads();
    }
    if (!phase) return;
    if (threadIdx.x == 0) {
        __threadfence();
        if (done) atomicAdd(&phase->done, done);
        while (load_relaxed(&phase->done) < count) back_off();
        __threadfence();
    }
    __syncthreads();
}

// A kernel's phases, and its other counters that start at zero.
template <class T> struct PhaseCounters {
    T counters;
    u32 blocks_done;

    // Every block calls this last, if the kernel used the counters. The last one leaves them zero for the next.
    __device__ void leave() {
        __syncthreads();
        if (threadIdx.x == 0) __threadfence();
        const bool last = threadIdx.x == 0 && atomicAdd(&blocks_done, 1) == gridDim.x - 1;
        if (last) __threadfence();
        if (!__syncthreads_or(last)) return;
        for (u32 i = threadIdx.x; i < sizeof *this / sizeof(u32); i += blockDim.x)
            reinterpret_cast<u32 *>(this)[i] = 0;
    }
};

// The plan's state is zero already, which saves a launch. With lent scratch there is none.
template <class T> PhaseCounters<T> *zeroed(Queue &queue, void *state, PhaseCounters<T> *in_scratch) {
    static_assert(sizeof *in_scratch <= SEGMENTED_STATE_BYTES);
    if (state) return static_cast<PhaseCounters<T> *>(state);
    queue.clear(in_scratch, sizeof *in_scratch);
    return in_scratch;
}

} // namespace hipc::sorting::tiled
