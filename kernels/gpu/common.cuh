// Short names and small tools for all GPU code.
#pragma once

#include "shim.cuh"

#include <cstring>
#include <hipc/device/lanes.h>
#include <type_traits>

namespace hipc {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i32 = int32_t;
using i64 = int64_t;

// For device code only: one AMD module may hold code for both 32 and 64 lanes.
constexpr unsigned WARP = HIPC_WARP_SIZE;
using LaneMask = std::conditional_t<WARP == 64, u64, u32>;

// Every lane of the warp must reach each of these together.
__device__ inline LaneMask ballot(bool vote) { return LaneMask(hipc_ballot(vote)); }
__device__ inline void sync_warp() { hipc_warp_sync(); }

template <class T> __host__ __device__ constexpr T lesser(T a, T b) { return b < a ? b : a; }
template <class T> __host__ __device__ constexpr T greater(T a, T b) { return a < b ? b : a; }
template <class T> __host__ __device__ constexpr T divide_up(T a, std::common_type_t<T> b) {
    return (a + b - 1) / b;
}

template <class To, class From> __host__ __device__ To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

__host__ __device__ inline bool is_aligned(const void *pointer, size_t bytes) {
    return reinterpret_cast<uintptr_t>(pointer) % bytes == 0;
}

// A launch's count. The host sizes grids by `bound`; a kernel asks how many items exist.
struct Count {
    i64 bound;
    const i64 *on_device;

    __device__ i64 get() const { return existing_count(bound, on_device); }
};

// Bounds on the segments' lengths, from what the host can see.
inline i64 longest_segment(const segments_t &segments, i64 count) {
    return segments.begin ? count : lesser(segments.length, count);
}

inline i64 shortest_segment(const segments_t &segments, Count count) {
    if (segments.begin || count.on_device || !segments.count) return 0;
    const span_t last = segment_span(&segments, segments.count - 1, count.bound);
    return last.end - last.begin;
}

// The first step of a kernel that is launched early, and lets the next one be placed while it runs.
__device__ inline void begin_early_kernel() {
    await_earlier_work();
    admit_next_kernel();
}

// For loops that stride over the grid.
__device__ inline i64 grid_thread() { return i64(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ inline i64 grid_threads() { return i64(gridDim.x) * blockDim.x; }

// Calls `visit` with a zero of the unsigned type that is 1, 2, 4 or 8 bytes wide.
template <class Visit> auto with_width(int bytes, Visit visit) {
    switch (bytes) {
    case 1: return visit(u8{});
    case 2: return visit(u16{});
    case 4: return visit(u32{});
    default: return visit(u64{});
    }
}

} // namespace hipc
