// The one switch for tests: HIPC_FEATURE_MASK in the environment hides the features whose bits it lacks, so that
// one machine can run the code of lesser ones.
#pragma once

#include <stdint.h>
#include <stdlib.h>

enum {
    FEATURE_AVX2 = 1,           // read as the library loads; the others as a context is made
    FEATURE_SHARED_99K = 2,     // more than 64 KB of shared memory for a block
    FEATURE_SHARED_227K = 4,    // more than 99 KB
    FEATURE_HOPPER = 8,         // early launches, bulk copies and fast FP64
    FEATURE_FULL_POLICIES = 16, // without it, the sort reaches its rare paths with few items
    FEATURE_AVX512 = 32,        // read as FEATURE_AVX2 is
};

static inline uint32_t feature_mask(void) {
    const char *const mask = getenv("HIPC_FEATURE_MASK");
    return mask && *mask ? (uint32_t)strtoul(mask, NULL, 0) : UINT32_MAX;
}
