// A block's exclusive sums, one after another. A pass over a short list is mostly these, so they rest on whole
// warps' totals, which take NVIDIA one instruction for each word.
#pragma once

#include "block/collectives.cuh"

namespace hipc::selection {

constexpr u32 MOST_THREADS = SMALL_TILES ? 512 : 1024;

__device__ inline u32 warp_total(u32 own) { return warp_sum(own); }

__device__ inline u64 warp_total(u64 own) {
    constexpr u32 PIECE = 26;
    const auto piece = [&](u32 at) { return u64(warp_sum(u32(own >> at) & first_bits(PIECE))) << at; };
    return piece(0) + piece(PIECE) + piece(2 * PIECE);
}

template <class T> class RunningSum {
public:
    T total{}, before_warp{}, of_warp{};

    // By the whole block. Two sets of totals take turns, so that it needs one barrier.
    __device__ void add(T own) {
        __shared__ T totals[2][MOST_THREADS / 32];
        of_warp = warp_total(own);
        turn_ ^= 1;
        if (lane_id() == 0) totals[turn_][warp_id()] = of_warp;
        __syncthreads();
        const T other = lane_id() < blockDim.x / WARP ? totals[turn_][lane_id()] : T{};
        before_warp = total + warp_total(lane_id() < warp_id() ? other : T{});
        total = total + warp_total(other);
    }

    // By any whole warps, with what they last added.
    __device__ T before(T own) const { return before_warp + warp_inclusive(own) - own; }

private:
    u32 turn_ = 0;
};

} // namespace hipc::selection
