// What a gather or a scatter knows of its positions.
#pragma once

#include "sort/bucketer.cuh"

namespace hipc {

// The positions of the items from `first` on, at most `most` of them.
struct Positions {
    const void *array;
    bool wide;
    i64 limit;
    Count items;
    i64 first, most;
    const i64 *bucketed = nullptr; // how many of them are in the buckets: all or none
    Bucketer::Buckets buckets = {};

    __device__ bool are_bucketed() const { return bucketed && *bucketed; }

    // Turns to the buckets if they are in use. Returns the items to read.
    template <class Word> __device__ const Word *choose_source(const Word *in) {
        if (!are_bucketed()) return in;
        array = buckets.positions, items = {*bucketed, nullptr}, first = 0;
        return static_cast<const Word *>(buckets.items);
    }

    __device__ i64 count() const { return lesser(items.get() - first, most); }

    __device__ i64 at(i64 i) const {
        const i64 position = load_index(array, wide, first + i);
        return position < limit ? position : -1;
    }
};

} // namespace hipc
