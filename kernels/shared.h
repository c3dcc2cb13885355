// What lets one C header serve the host library and the GPU kernels.
#pragma once

#include <hipc.h>
#include <stdbool.h>

#if defined(__CUDACC__) || defined(__HIP__)
#define SHARED_INLINE static inline __attribute__((host, device))
#else
#define SHARED_INLINE static inline
#endif

// How many of `count` items exist, given a call's device_count.
SHARED_INLINE int64_t existing_count(int64_t count, const int64_t *device_count) {
    if (!device_count) return count;
    const int64_t wanted = *device_count;
    return wanted < 0 ? 0 : wanted < count ? wanted : count;
}

// Indices are i64 if `wide`, else i32.
SHARED_INLINE int64_t load_index(const void *indices, bool wide, int64_t i) {
    return wide ? ((const int64_t *)indices)[i] : ((const int32_t *)indices)[i];
}

SHARED_INLINE void store_index(void *indices, bool wide, int64_t i, int64_t index) {
    if (wide)
        ((int64_t *)indices)[i] = index;
    else
        ((int32_t *)indices)[i] = (int32_t)index;
}
