// Shuffles across a block.
#pragma once

#include "tile.h"

template <class T, int THREADS> struct hipc_block_shuffle_scratch {
    static constexpr int SIZE = hipc_detail::block<THREADS>::THREADS;
    hipc_detail::raw_array<T, SIZE> slots;

    // Shows every thread's value to the others, and returns the caller's slot.
    HIPC_INLINE int publish(const T &value) {
        const int thread = hipc_detail::block<THREADS>::rank();
        slots[thread] = value;
        __syncthreads();
        return thread;
    }
};

// The value of the thread `distance` further on, or the caller's own if there is none. Each thread may name another
// distance, of either sign.
template <class T, int THREADS>
HIPC_INLINE T hipc_block_shuffle(hipc_block_shuffle_scratch<T, THREADS> &scratch, hipc_detail::same<T> value,
                                 int distance) {
    const unsigned from = unsigned(scratch.publish(value)) + unsigned(distance);
    if (from < unsigned(scratch.SIZE)) value = scratch.slots[int(from)];
    return value;
}

// The same, but the block's ends are joined.
template <class T, int THREADS>
HIPC_INLINE T hipc_block_rotate(hipc_block_shuffle_scratch<T, THREADS> &scratch, hipc_detail::same<T> value,
                                int distance) {
    return scratch.slots[(scratch.publish(value) + distance % scratch.SIZE + scratch.SIZE) % scratch.SIZE];
}

// Moves each item one place on, and thread 0's `first` into the gap. Every thread gets the item that fell off.
template <class T, int THREADS, class Items>
HIPC_INLINE T hipc_block_shuffle_up(hipc_block_shuffle_scratch<T, THREADS> &scratch, Items &items,
                                    hipc_detail::same<T> first) {
    constexpr int N = hipc_detail::length_of<Items>;
    auto &array = hipc_detail::as_array_of<T>(items);
    const int thread = scratch.publish(array[N - 1]);
#pragma unroll
    for (int i = N - 1; i > 0; i--) array[i] = array[i - 1];
    if (thread > 0) first = scratch.slots[thread - 1];
    array[0] = first;
    return scratch.slots[scratch.SIZE - 1];
}

// Moves each item one place back, and the last thread's `last` into the gap. Every thread gets the item that fell
// off.
template <class T, int THREADS, class Items>
HIPC_INLINE T hipc_block_shuffle_down(hipc_block_shuffle_scratch<T, THREADS> &scratch, Items &items,
                                      hipc_detail::same<T> last) {
    constexpr int N = hipc_detail::length_of<Items>;
    auto &array = hipc_detail::as_array_of<T>(items);
    const int thread = scratch.publish(array[0]);
#pragma unroll
    for (int i = 1; i < N; i++) array[i - 1] = array[i];
    if (thread + 1 < scratch.SIZE) last = scratch.slots[thread + 1];
    array[N - 1] = last;
    return scratch.slots[0];
}
