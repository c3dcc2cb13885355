// One pass of a radix sort: the place that each item would take in a stable sort by a digit of BITS bits.
// rocPRIM 5.3 has no counterpart.
#pragma once

#include "scan.h"

// There is a counter for each digit and column. A column is a thread if the items are blocked, which suits up to
// about 5 bits, and a warp if they are warp-striped, which suits more.
template <int THREADS, int BITS, auto LAYOUT = HIPC_BLOCKED> struct hipc_block_rank_scratch {
    static constexpr bool BY_WARP = std::is_same_v<decltype(LAYOUT), hipc_warp_striped_t>;
    static_assert(BY_WARP || std::is_same_v<decltype(LAYOUT), hipc_blocked_t>,
                  "hipc: items to rank must be HIPC_BLOCKED or HIPC_WARP_STRIPED");
    static_assert(BITS >= 1 && BITS <= 11, "hipc: a digit must have 1 to 11 bits");

    static constexpr int SIZE = hipc_detail::block<THREADS>::THREADS,
                         DIGITS = BITS >= 1 && BITS <= 11 ? 1 << BITS : 1;
    static constexpr int COLUMNS = BY_WARP ? (SIZE + HIPC_WARP_SIZE - 1) / HIPC_WARP_SIZE : SIZE;

    // Each thread scans one row. An odd number of words in a row keeps the threads in different banks.
    static constexpr int ROW = (DIGITS * COLUMNS + SIZE - 1) / SIZE;
    uint16_t rows[SIZE][ROW % 4 ? ROW : ROW + 2];
    hipc_block_scan_scratch<int, THREADS> scan;

    HIPC_INLINE uint16_t &counter(unsigned digit, unsigned column) {
        const unsigned index = digit % DIGITS * COLUMNS + column;
        return rows[index / ROW][index % ROW];
    }
};

namespace hipc_detail {

// Counts an item, and returns how many with its digit came before it in the warp.
HIPC_INLINE int count_in_warp(uint16_t &counter, unsigned digit, int bits) {
    const uint64_t peers = hipc_match(digit, bits);
    const int earlier = counter, below = hipc_count_ones(peers & hipc_lanes_below());
    hipc_warp_sync();
    if (below == 0) counter = uint16_t(earlier + hipc_count_ones(peers));
    hipc_warp_sync();
    return earlier + below;
}

} // namespace hipc_detail

// Only the low BITS bits of each digit count. Give the items past a partial tile's end the greatest digit.
template <int THREADS, int BITS, auto LAYOUT, class Digits, class Ranks>
HIPC_INLINE void hipc_block_rank(hipc_block_rank_scratch<THREADS, BITS, LAYOUT> &scratch, const Digits &digits,
                                 Ranks &ranks) {
    using namespace hipc_detail;
    using Scratch = hipc_block_rank_scratch<THREADS, BITS, LAYOUT>;
    constexpr int N = length_of<Digits>;
    static_assert(Scratch::SIZE * N <= 65535, "hipc: a tile to rank must have at most 65535 items");
    const auto &digit = as_array(digits);
    const unsigned thread = block<THREADS>::rank(), column = Scratch::BY_WARP ? thread / HIPC_WARP_SIZE : thread;

#pragma unroll
    for (int i = 0; i < Scratch::ROW; i++) scratch.rows[thread][i] = 0;
    __syncthreads();

    int in_column[N];
#pragma unroll
    for (int i = 0; i < N; i++) {
        uint16_t &counter = scratch.counter(unsigned(digit[i]), column);
        in_column[i] = Scratch::BY_WARP ? count_in_warp(counter, unsigned(digit[i]), BITS) : counter++;
    }
    __syncthreads();

    int row[Scratch::ROW];
#pragma unroll
    for (int i = 0; i < Scratch::ROW; i++) row[i] = scratch.rows[thread][i];
    hipc_block_scan_exclusive(scratch.scan, row, 0);
#pragma unroll
    for (int i = 0; i < Scratch::ROW; i++) scratch.rows[thread][i] = uint16_t(row[i]);
    __syncthreads();

#pragma unroll
    for (int i = 0; i < N; i++)
        as_array_long<N>(ranks)[i] = scratch.counter(unsigned(digit[i]), column) + in_column[i];
}

// After hipc_block_rank, for any thread on its own: how many items have a lesser digit. Here too, only the low BITS
// bits count.
template <int THREADS, int BITS, auto LAYOUT>
HIPC_INLINE int hipc_block_rank_start(hipc_block_rank_scratch<THREADS, BITS, LAYOUT> &scratch, int digit) {
    return scratch.counter(digit, 0);
}
