// The large sort's tuning numbers, measured on an H200.
#pragma once

#include "common.cuh"

namespace hipc::large {

struct NoValue {};
template <class V> constexpr u32 VALUE_BYTES = std::is_same_v<V, NoValue> ? 0 : sizeof(V);

struct Tuning {
    u32 key_bytes, value_bytes;
    u32 tile_items;   // for each thread of a partition: two tiles fill a Hopper processor's shared memory
    u32 bucket_items; // for each thread of a finish: likewise two small buckets
    i64 least_count;  // below this CUB is faster
};

constexpr Tuning TUNINGS[] = {
    {8, 0, 16, 12, 1 << 17}, {8, 4, 16, 11, 1 << 17}, {8, 8, 12, 9, 1 << 17},
    {4, 0, 24, 12, 1 << 20}, {4, 4, 24, 12, 1 << 20}, {4, 8, 12, 11, 1 << 20},
};

constexpr const Tuning *find_tuning(u32 key_bytes, u32 value_bytes) {
    for (const Tuning &tuning : TUNINGS)
        if (tuning.key_bytes == key_bytes && tuning.value_bytes == value_bytes) return &tuning;
    return nullptr;
}

template <class K, class V> constexpr u32 TILE_ITEMS = find_tuning(sizeof(K), VALUE_BYTES<V>)->tile_items;
template <class K, class V> constexpr u32 BUCKET_ITEMS = find_tuning(sizeof(K), VALUE_BYTES<V>)->bucket_items;

constexpr u32 FAN = 256; // the most buckets that one level cuts a segment into
constexpr u32 TILE_THREADS = 512;
constexpr u32 MOST_THREADS = 1024;

constexpr u32 MERGE_ITEMS = 13; // for each thread of a merge sort; odd, to spread over the banks

// Samples for each bucket. An error in an inner level carries into all the buckets below it.
constexpr u32 INNER_OVERSAMPLING = 52, LAST_OVERSAMPLING = 26;

// Buckets aim at this fraction of what a block can finish, which leaves room for the sample's error. They may grow
// by STRETCH_PERCENT before another level is worth its pass.
constexpr u32 HEADROOM = 3, STRETCH_PERCENT = 35;
constexpr u32 LEAST_INNER_FAN = 16;

// A finish gives up on a bucket that would cost more than this many comparisons for each item.
constexpr u32 LINEAR_PATIENCE = 20, PIECEWISE_PATIENCE = 200;

} // namespace hipc::large
