// Shuffles across a block.
#pragma once

#include "vendor/moves.h"

template <class T, int THREADS> struct hipc_block_shuffle_scratch {
    static constexpr int SIZE = hipc_detail::block<THREADS>::THREADS;
    hipc_detail::vendor::block_shuffle<T, hipc_detail::block<THREADS>> shuffle;
    hipc_detail::raw_array<T, 1> fallen; // rocPRIM 5's shuffles that would return this item do not compile
};

// The value of the thread `distance` further on, or the caller's own if there is none. Each thread may name another
// distance, of either sign.
template <class T, int THREADS>
HIPC_INLINE T hipc_block_shuffle(hipc_block_shuffle_scratch<T, THREADS> &scratch, hipc_detail::same<T> value,
                                 int distance) {
    scratch.shuffle.offset(value,
                           hipc_detail::lesser(distance, scratch.SIZE)); // the vendors' sum must not overflow
    return value;
}

// The same, but the block's ends are joined. rocPRIM 5's own rotation is wrong in blocks of several dimensions.
template <class T, int THREADS>
HIPC_INLINE T hipc_block_rotate(hipc_block_shuffle_scratch<T, THREADS> &scratch, hipc_detail::same<T> value,
                                int distance) {
    const int thread = hipc_detail::block<THREADS>::rank();
    scratch.shuffle.offset(value, (thread + distance % scratch.SIZE + scratch.SIZE) % scratch.SIZE - thread);
    return value;
}

// Moves each item one place on, and thread 0's `first` into the gap. Every thread gets the item that fell off.
template <class T, int THREADS, class Items>
HIPC_INLINE T hipc_block_shuffle_up(hipc_block_shuffle_scratch<T, THREADS> &scratch, Items &items,
                                    hipc_detail::same<T> first) {
    auto &array = hipc_detail::as_array_of<T>(items);
    const int thread = hipc_detail::block<THREADS>::rank();
    if (thread == scratch.SIZE - 1) scratch.fallen[0] = array[hipc_detail::length_of<Items> - 1];
    scratch.shuffle.up(array);
    if (thread == 0) array[0] = first;
    return scratch.fallen[0];
}

// Moves each item one place back, and the last thread's `last` into the gap. Every thread gets the item that fell
// off.
template <class T, int THREADS, class Items>
HIPC_INLINE T hipc_block_shuffle_down(hipc_block_shuffle_scratch<T, THREADS> &scratch, Items &items,
                                      hipc_detail::same<T> last) {
    auto &array = hipc_detail::as_array_of<T>(items);
    const int thread = hipc_detail::block<THREADS>::rank();
    if (thread == 0) scratch.fallen[0] = array[0];
    scratch.shuffle.down(array);
    if (thread == scratch.SIZE - 1) array[hipc_detail::length_of<Items> - 1] = last;
    return scratch.fallen[0];
}
