// Ids, votes and shuffles. LANES, a power of two, cuts each warp into logical warps that act on their own: lanes
// are numbered, and masks are 64 bits that start, at the caller's logical warp.
#pragma once

// hipc's tests run this file on the CPU, with instructions of their own.
#ifndef HIPC_WARP_SIZE
#include "instructions.h"
#endif

#define HIPC_INLINE __device__ __forceinline__

namespace hipc_detail {

// After a refusal it goes on with a good size, so that the first message is the only one.
template <int LANES> struct warp_size {
    static constexpr bool GOOD = LANES >= 1 && LANES <= HIPC_WARP_SIZE && (LANES & (LANES - 1)) == 0;
    static_assert(GOOD, "hipc: a logical warp's size must be a power of two, up to HIPC_WARP_SIZE");
    static constexpr int SIZE = GOOD ? LANES : 1;
    static constexpr uint64_t ONES = ~uint64_t(0) >> (64 - SIZE);
};

template <int LANES> HIPC_INLINE unsigned first_lane() {
    return LANES == HIPC_WARP_SIZE ? 0 : lane() & ~unsigned(warp_size<LANES>::SIZE - 1);
}

template <class T, class Move> HIPC_INLINE T move_words(T value, Move move) {
    uint32_t words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
#pragma unroll
    for (unsigned i = 0; i < sizeof words / 4; i++) words[i] = move(words[i]); // nvcc may spill a range-for
    __builtin_memcpy(static_cast<void *>(&value), words, sizeof value);
    return value;
}

} // namespace hipc_detail

// The thread's place in its block, with x running fastest.
HIPC_INLINE int hipc_thread_id() {
    return int((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

template <int LANES = HIPC_WARP_SIZE> HIPC_INLINE int hipc_warp_id() {
    return int(unsigned(hipc_thread_id()) / hipc_detail::warp_size<LANES>::SIZE);
}

template <int LANES = HIPC_WARP_SIZE> HIPC_INLINE int hipc_lane_id() {
    return int(hipc_detail::lane() % hipc_detail::warp_size<LANES>::SIZE);
}

// The lanes of the hardware's warp that make up the caller's logical warp.
template <int LANES = HIPC_WARP_SIZE> HIPC_INLINE uint64_t hipc_warp_mask() {
    return hipc_detail::warp_size<LANES>::ONES << hipc_detail::first_lane<LANES>();
}

template <int LANES = HIPC_WARP_SIZE> HIPC_INLINE uint64_t hipc_lanes_below() {
    return (uint64_t(1) << hipc_lane_id<LANES>()) - 1;
}

template <int LANES = HIPC_WARP_SIZE> HIPC_INLINE uint64_t hipc_lanes_above() {
    return ~uint64_t(1) << hipc_lane_id<LANES>() & hipc_detail::warp_size<LANES>::ONES;
}

// Waits for the other lanes, and sees what they wrote before.
template <int LANES = HIPC_WARP_SIZE> HIPC_INLINE void hipc_warp_sync() {
    hipc_detail::sync_lanes(hipc_warp_mask<LANES>());
}

template <int LANES = HIPC_WARP_SIZE> HIPC_INLINE uint64_t hipc_ballot(bool vote) {
    return hipc_detail::ballot(hipc_warp_mask<LANES>(), vote) >> hipc_detail::first_lane<LANES>();
}

template <int LANES = HIPC_WARP_SIZE> HIPC_INLINE bool hipc_any(bool vote) { return hipc_ballot<LANES>(vote) != 0; }
template <int LANES = HIPC_WARP_SIZE> HIPC_INLINE bool hipc_all(bool vote) {
    return hipc_ballot<LANES>(!vote) == 0;
}

// The lanes whose label has the same low `bits` bits as the caller's.
template <int LANES = HIPC_WARP_SIZE> HIPC_INLINE uint64_t hipc_match(uint32_t label, int bits = 32) {
    uint64_t peers = hipc_ballot<LANES>(true);
#pragma unroll
    for (int bit = 0; bit < bits; bit++) {
        const bool set = label >> bit & 1;
        const uint64_t votes = hipc_ballot<LANES>(set);
        peers &= set ? votes : ~votes;
    }
    return peers;
}

// The value of lane `from` modulo LANES.
template <int LANES = HIPC_WARP_SIZE, class T> HIPC_INLINE T hipc_shuffle(T value, int from) {
    return hipc_detail::move_words(
        value, [=](uint32_t word) { return hipc_detail::shuffle(hipc_warp_mask<LANES>(), word, from, LANES); });
}

// The value of the lane `by` below, or above; a lane that has none keeps its own. `by` and `mask` are in [0,
// LANES).
template <int LANES = HIPC_WARP_SIZE, class T> HIPC_INLINE T hipc_shuffle_up(T value, int by) {
    return hipc_detail::move_words(
        value, [=](uint32_t word) { return hipc_detail::shuffle_up(hipc_warp_mask<LANES>(), word, by, LANES); });
}

template <int LANES = HIPC_WARP_SIZE, class T> HIPC_INLINE T hipc_shuffle_down(T value, int by) {
    return hipc_detail::move_words(
        value, [=](uint32_t word) { return hipc_detail::shuffle_down(hipc_warp_mask<LANES>(), word, by, LANES); });
}

template <int LANES = HIPC_WARP_SIZE, class T> HIPC_INLINE T hipc_shuffle_xor(T value, int mask) {
    return hipc_detail::move_words(
        value, [=](uint32_t word) { return hipc_detail::shuffle_xor(hipc_warp_mask<LANES>(), word, mask, LANES); });
}
