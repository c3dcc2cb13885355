// The kernels of one operator, COMBINE(a, b), on one member of accumulator_t, FIELD, whose type is ACC.

static accumulator_t NAME(combine)(accumulator_t a, accumulator_t b) {
    return (accumulator_t){.FIELD = COMBINE(a.FIELD, b.FIELD)};
}

ALWAYS_INLINE ACC NAME(fold_span)(const ACC *in, int64_t count) {
    enum { LANES = 64 / sizeof(ACC) }; // the same whatever the vectors' width, and so are the results
    ACC total = NEUTRAL;
    int64_t i = 0;
    if (count >= 2 * LANES) {
        ACC lanes[LANES];
        for (int32_t lane = 0; lane < LANES; lane++) lanes[lane] = in[lane];
        for (i = LANES; i + LANES <= count; i += LANES) {
#pragma GCC unroll 4
            for (int32_t lane = 0; lane < LANES; lane++) lanes[lane] = COMBINE(lanes[lane], in[i + lane]);
        }
        for (int32_t lane = 0; lane < LANES / 2; lane++)
            lanes[lane] = COMBINE(lanes[lane], lanes[lane + LANES / 2]);
        for (int32_t lane = 0; lane < LANES / 2; lane++) total = COMBINE(total, lanes[lane]);
    }
    for (; i < count; i++) total = COMBINE(total, in[i]);
    return total;
}

static VECTOR_KERNEL(NAME(fold), (const window_t *window, const void *in, accumulator_t initial, void *results),
                     (window, in, initial, results)) {
    const span_t *const spans = window->spans;
    const ACC *items = in;
    for (int32_t s = 0, count = window->count; s < count; s++) {
        const int64_t length = spans[s].end - spans[s].begin;
        const ACC total = NAME(fold_span)(items, length);
        ((ACC *)results)[s] = COMBINE(initial.FIELD, total);
        items += length;
    }
}

// Four items are combined among themselves first, so that only one step in four waits for the one before. The
// running total leaves `initial` out, which may be far greater than the items.
ALWAYS_INLINE ACC NAME(scan_span)(const ACC *in, ACC *out, int64_t count, ACC initial, bool exclusive) {
    ACC total = NEUTRAL;
    int64_t i = 0;
    for (; i + 4 <= count; i += 4) {
        const ACC one = in[i], two = COMBINE(one, in[i + 1]), three = COMBINE(two, in[i + 2]);
        const ACC four = COMBINE(three, in[i + 3]), before = COMBINE(initial, total);
        out[i] = exclusive ? before : COMBINE(before, one);
        out[i + 1] = COMBINE(before, exclusive ? one : two);
        out[i + 2] = COMBINE(before, exclusive ? two : three);
        out[i + 3] = COMBINE(before, exclusive ? three : four);
        total = COMBINE(total, four);
    }
    for (; i < count; i++) {
        const ACC next = COMBINE(total, in[i]);
        out[i] = COMBINE(initial, exclusive ? total : next);
        total = next;
    }
    return total;
}

static void NAME(scan)(const window_t *window, const void *in, void *out, accumulator_t initial, bool exclusive,
                       accumulator_t *total) {
    const span_t *const spans = window->spans;
    const ACC *items = in;
    ACC *results = out;
    for (int32_t s = 0, count = window->count; s < count; s++) {
        const int64_t length = spans[s].end - spans[s].begin;
        total->FIELD = exclusive ? NAME(scan_span)(items, results, length, initial.FIELD, true)
                                 : NAME(scan_span)(items, results, length, initial.FIELD, false);
        items += length;
        results += length;
    }
}

static const fold_kernels_t NAME(kernels) = {sizeof(ACC),   ROUNDS,     {.FIELD = NEUTRAL},
                                             NAME(combine), NAME(fold), NAME(scan)};

#undef OPERATOR
#undef COMBINE
#undef NEUTRAL
