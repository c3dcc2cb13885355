// Lent scratch may hold anything, so what a plan would keep between runs must be cleared there by one more launch.
// To spare small calls that, the module keeps such state for each of the first streams that need it.
//
// All plans and threads share a stream's state, and only the stream orders them. So it suits only what each single
// launch leaves ready for the next.
#pragma once

#include "common.cuh"

namespace hipc {

class Queue;

struct alignas(SCRATCH_ALIGNMENT) StreamState {
    u64 tile_states[(128 << 10) / sizeof(u64) - SCRATCH_ALIGNMENT / sizeof(u64)]; // for about 8 million items
    u32 arrivals;
};

// In device memory. nullptr if the stream has none, or is being captured: a graph may run on any stream.
StreamState *find_stream_state(Queue &queue);

// Loads the states onto the device, which a run must not do, as that may wait.
hipc_status_t load_stream_states(const spec_t *spec, message_t *error);

} // namespace hipc
