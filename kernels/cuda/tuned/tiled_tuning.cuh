// The tuning numbers of the small, segmented and counting sorts. Measured on an H200.
#pragma once

#include "common.cuh"

namespace hipc::tiled {

// A tile holds at most this many items for each thread, and a block's sort has as many bins.
constexpr u32 TILE_ROWS = 8;
constexpr u32 MOST_THREADS = 1024; // also of all the blocks on one multiprocessor

namespace block_tuning {
constexpr u32 CROWDED_BIN = 32;     // a fuller bin makes the block lay its bins out by a sample
constexpr u32 INTERVAL_LOG = 5;     // 32 bins, and about as many items, lie between two of those samples
constexpr u32 COMPARED_AT_ONCE = 4; // items of a bin
} // namespace block_tuning

namespace small_tuning {
constexpr u32 most_row_pairs(size_t key_bytes) {
    return key_bytes == 8 ? 160 : 320;
} // that a block compares, if all items are compared with all
constexpr u32 LEVELS = 10;        // at most 1,024 buckets
constexpr u32 BLOCK_ITEMS = 1024; // the least that a block of the grid gets
constexpr i64 MOST_BLOCK_ITEMS = 20000;
constexpr u32 BUCKETS_PER_BLOCK = 2; // about, so that the blocks' shares come out even
constexpr u32 FEW_BUCKETS = 64;      // so few each block works out by itself, and the grid meets once less

// Samples for each bucket, by how many mean buckets a tile holds. A bucket's size follows a gamma distribution, and
// each row leaves it a chance below 2 in 100,000 to outgrow the tile.
constexpr struct {
    float room;
    u32 samples;
} OVERSAMPLING[] = {{8, 2}, {5.4f, 3}, {4.6f, 4}, {4, 5}, {3.7f, 6}, {3.2f, 8}};
// CUB takes a pass for every 8 bits, and wins with few of them.
constexpr i64 most_items(int key_bits) {
    return key_bits > 32   ? INT32_MAX
           : key_bits > 24 ? 1 << 21
           : key_bits > 16 ? 1 << 20
           : key_bits > 8  ? 1 << 18
                           : 1 << 12;
}
} // namespace small_tuning

namespace segment_tuning {
constexpr u32 LANE_THREADS = 256;
constexpr u32 LANE_ROUNDS = 4; // loads in flight for each lane

constexpr u32 NETWORK_LEAST_LOG = 6, NETWORK_MOST_LOG = 11;
constexpr u32 NETWORK_SHUFFLED = 64; // merges up to this size cross lanes by shuffles
__host__ __device__ constexpr u32 network_log(size_t key_bytes) { return key_bytes == 8 ? 9 : 10; }
constexpr u32 network_blocks(size_t key_bytes) { return key_bytes == 8 ? 4 : 6; }
constexpr bool has_fast_doubles(i32 capability) {
    return capability == 80 || capability == 90 || capability == 100;
}

constexpr i32 ROOMY_SHARED_BYTES = 160 << 10;
constexpr u32 LEAST_THREADS = 256, USUAL_THREADS = 512;
constexpr u32 LEVELS = 7;        // at most 128 buckets
constexpr u32 OVERSAMPLING = 64; // samples for each bucket, if a tile holds them
constexpr u32 FILL_PERCENT = 70; // of a tile, by the mean bucket
constexpr u32 LAST_BUCKETS = 8;  // what a split of a huge segment leaves to the next
constexpr u32 FEW = 512;         // so few segments are not listed by length first
// With so few key bits, CUB wins long segments.
constexpr int FEW_BITS = 12;
} // namespace segment_tuning

namespace counting_tuning {
constexpr u32 THREADS = 1024;
constexpr u32 LOADS = 4;              // of 16 bytes, in flight for each thread
constexpr i64 BLOCK_BYTES = 16 << 10; // the least that a block gets
constexpr i64 least_items(size_t key_bytes) { return key_bytes == 1 ? (1 << 12) + 1 : (1 << 18) + 1; }
} // namespace counting_tuning

} // namespace hipc::tiled
