// Lays arrays out in scratch. With no base it only adds up their sizes, so one function both sizes and carves.
#pragma once

#include "backend.h"

typedef struct {
    char *base;
    size_t used;
} scratch_t;

static inline scratch_t scratch_at(void *base) {
    const scratch_t scratch = {(char *)base, 0};
    return scratch;
}

// A size that overflows sticks at SIZE_MAX, which no allocation grants.
static inline void *scratch_take(scratch_t *scratch, size_t count, size_t item_bytes) {
    char *const taken = scratch->base ? scratch->base + scratch->used : NULL;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) ||
        __builtin_add_overflow(bytes, -bytes % SCRATCH_ALIGNMENT, &bytes) ||
        __builtin_add_overflow(scratch->used, bytes, &scratch->used))
        scratch->used = SIZE_MAX;
    return taken;
}
