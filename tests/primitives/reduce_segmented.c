// Reductions of segments.
#include "fold.h"

static const operation_t SOME[] = {{HIPC_F32, HIPC_F32, HIPC_OP_SUM},
                                   {HIPC_I8, HIPC_I32, HIPC_OP_SUM},
                                   {HIPC_U64, HIPC_U64, HIPC_OP_XOR},
                                   {HIPC_I16, HIPC_I16, HIPC_OP_ARGMAX}};

static operation_t some_operation(void) { return SOME[random_below(COUNT_OF(SOME))]; }

// Runs and ends the case.
static void check_segments(operation_t what, int64_t count, test_segments_t layout) {
    const int64_t segments = layout.segments.count;
    const size_t out_bytes = hipc_dtype_bytes(what.output_type);
    const void *items = foldable_items(what, count), *initial = foldable_initial(what);
    void *wanted = host_array(segments, out_bytes);
    int64_t *wanted_positions = host_array(segments, sizeof *wanted_positions);
    for (int64_t s = 0; s < segments; s++) {
        const fold_t fold = fold_range(what, initial, items, layout.begin[s], layout.end[s]);
        fold_store(&fold, wanted, s);
        wanted_positions[s] = fold.position;
    }

    const void *in = device_input(items, count, hipc_dtype_bytes(what.type));
    void *out = !is_arg(what.op) || random_below(4) ? device_output(segments, out_bytes) : NULL;
    int64_t *positions = is_arg(what.op) ? device_output(segments, sizeof *positions) : NULL;
    hipc_plan plan = CASE_PLAN(reduce, .max_items = count, .max_segments = segments ? segments : 1,
                               .type = what.type, .output_type = what.output_type, .op = what.op);
    CASE_RUN(plan, count, hipc_reduce_segmented(plan, in, out, positions, count, initial, &layout.segments, call));
    expect_folded(what, out, wanted, segments, "out");
    expect_items(positions, wanted_positions, segments, "positions");
    case_end();
}

static void check_layout(operation_t what, layout_t layout, int64_t n, int64_t length) {
    const int64_t count = case_begin(n, OPERATION_FORMAT ", layout %d, length %lld", OPERATION_NAMES(what), layout,
                                     (long long)length);
    check_segments(what, count, random_segments(layout, count, n, length));
}

static void every_operation(void **state) {
    (void)state;
    operation_t all[MOST_OPERATIONS];
    const int operations = all_operations(all, true);
    for (int k = 0; k < operations; k++) {
        check_layout(all[k], (layout_t)(k % LAYOUTS), 500 + random_below(500), 1 + random_below(30));
        check_layout(all[k], LAYOUT_OVERLAPPING, 30000 + random_below(5000), 200 + random_below(2000));
    }
}

static void every_layout(void **state) {
    (void)state;
    static const int64_t lengths[] = {1, 3, 8, 16, 17, 33, 100, 511, 512, 1023, 1024, 1025, 5000, 30000};
    for (layout_t layout = 0; layout < LAYOUTS; layout++) {
        for (int64_t n = 0; n < 3; n++) check_layout(some_operation(), layout, n, 1 + random_below(3));
        for (size_t k = 0; k < COUNT_OF(lengths); k++) {
            check_layout(some_operation(), layout, random_below(5000), lengths[k]);
            check_layout(some_operation(), layout, lengths[k] < 8 ? 20000 : 60000 + random_below(100), lengths[k]);
        }
        if (target->emulated) continue;
        check_layout(some_operation(), layout, target->most_items / 2, layout % 2 ? 20 : 200000);
    }
}

// A few lanes take each: a pack of 16 bytes each, or up to 7 items.
static void short_whole_rows(void **state) {
    (void)state;
    operation_t all[MOST_OPERATIONS];
    for (int k = 0, operations = all_operations(all, true); k < 2 * operations; k++) {
        const int64_t length = k % 2 ? 1 + random_below(57) : 16 * (1 + random_below(9)) >> random_below(3);
        check_layout(all[k / 2], LAYOUT_ROWS, length * (1 + random_below(length < 8 ? 1500 : 150)), length);
    }
}

// Long stretches of empty segments, and one that holds most of the items, at the start, the middle or the end.
static void lopsided(void **state) {
    (void)state;
    for (int64_t place = 0; place < 3; place++) {
        const int64_t n = target->most_items / 2, segments = n / 4, count = case_begin(n, "place %d", (int)place);
        int64_t *offsets = host_array(segments + 1, sizeof *offsets);
        const int64_t heavy = place * (segments - 1) / 2;
        for (int64_t s = 0; s < segments; s++)
            offsets[s + 1] = offsets[s] + (s == heavy ? n - segments : s / 1000 % 2 * random_below(3));
        check_segments(some_operation(), count, given_segments(offsets, offsets + 1, segments, n));
    }
}

// Separate begin and end offsets, on both sides of the number that a block measures for itself.
static void thousands_scattered(void **state) {
    (void)state;
    for (int64_t segments = 4095; segments <= 4097; segments++) {
        const int64_t n = 60000, count = case_begin(n, "%lld segments", (long long)segments);
        int64_t *begin = host_array(segments, sizeof *begin), *end = host_array(segments, sizeof *end);
        for (int64_t s = 0; s < segments; s++) {
            begin[s] = random_below(n);
            end[s] = begin[s] + 20000 / (1 + random_below(20000));
        }
        check_segments(some_operation(), count, given_segments(begin, end, segments, n));
    }
}

// Few segments of one length go to the blocks whole, unless one of them is much longer than the others.
static void few_and_even(void **state) {
    (void)state;
    static const int64_t counts[] = {1, 2, 7, 17, 133, 265, 600, 1200, 1500, 2048, 2049, 2500, 4000, 9000};
    for (size_t k = 0; k < COUNT_OF(counts); k++)
        for (int64_t extra = 0; extra <= 40000; extra = 40 * extra + 1000 * !extra) {
            const int64_t segments = counts[k], length = 1 + random_below(target->most_items / 4 / segments);
            const int64_t n = segments * length + extra, longer = random_below(segments);
            const int64_t count =
                case_begin(n, "%lld segments, one %lld longer", (long long)segments, (long long)extra);
            int64_t *offsets = host_array(segments + 1, sizeof *offsets);
            for (int64_t s = 0; s < segments; s++) offsets[s + 1] = offsets[s] + length + (s == longer ? extra : 0);
            check_segments(some_operation(), count, given_segments(offsets, offsets + 1, segments, n));
        }
}

// CSR offsets that fall as often as they rise, so that segments overlap, and some far outside the items.
static void wild_csr(void **state) {
    (void)state;
    for (int round = 0; round < 24; round++) {
        const int64_t n = 50000, segments = 1 + random_below(round % 2 ? 30 : 3000);
        const int64_t count = case_begin(n, "%lld segments", (long long)segments), step = 20 * n / segments;
        int64_t *offsets = host_array(segments + 1, sizeof *offsets);
        offsets[0] = random_below(n);
        for (int64_t s = 0; s < segments; s++)
            offsets[s + 1] = (offsets[s] + n + random_below(step) - step / 2) % n;
        offsets[random_below(segments + 1)] = INT64_MAX;
        offsets[random_below(segments + 1)] = INT64_MIN;
        check_segments(some_operation(), count, given_segments(offsets, offsets + 1, segments, n));
    }
}

static void reversed_and_overlong(void **state) {
    (void)state;
    for (size_t k = 0; k < COUNT_OF(SOME); k++) {
        const int64_t begin[] = {3, 2}, end[] = {1, 9}, count = case_begin(5, "[3, 1) and [2, 9)");
        check_segments(SOME[k], count, given_segments(begin, end, 2, 5));
    }
}

// Windows that slide, rows of no items, rows past the items, and no rows.
static void odd_rows(void **state) {
    (void)state;
    static const struct {
        int64_t rows, length, stride;
    } shapes[] = {{3000, 100, 1}, {40, 9000, 7}, {5000, 0, 0}, {9000, 7, 7}, {3, INT64_C(1) << 40, 5}, {0, 4, 4}};
    for (size_t k = 0; k < COUNT_OF(shapes); k++) {
        const int64_t n = 10000, count = case_begin(n, "shape %zu", k), rows = shapes[k].rows;
        int64_t *begin = host_array(rows, sizeof *begin), *end = host_array(rows, sizeof *end);
        for (int64_t s = 0; s < rows; s++) {
            begin[s] = s * shapes[k].stride < n ? s * shapes[k].stride : n;
            end[s] = begin[s] + shapes[k].length < n ? begin[s] + shapes[k].length : n;
        }
        const hipc_segments_t segments = {
            .size = sizeof segments, .count = rows, .length = shapes[k].length, .stride = shapes[k].stride};
        check_segments(some_operation(), count, (test_segments_t){segments, begin, end});
    }
}

// More segments than a grid with a block for each can have on some cards.
static void sixteen_million_segments(void **state) {
    (void)state;
    if (target->emulated) skip_because("too slow on the emulator");
    const int64_t n = (1 << 24) + 1;
    case_begin_plain("2^24 + 1 segments");
    int32_t *offsets = host_array(n + 1, sizeof *offsets);
    uint8_t *ones = host_array(n, 1);
    for (int32_t i = 0; i < n; i++) offsets[i + 1] = i + 1, ones[i] = 1;
    const void *in = device_input(ones, n, 1), *on_device = device_input(offsets, n + 1, sizeof *offsets);
    hipc_plan plan = CASE_PLAN(reduce, .max_items = n, .max_segments = n, .type = HIPC_U8);
    const hipc_segments_t forms[] = {
        {.size = sizeof *forms, .count = n, .begin = on_device, .offset_type = HIPC_I32},
        {.size = sizeof *forms, .count = n, .length = 1}};
    for (size_t k = 0; k < COUNT_OF(forms); k++) {
        void *out = device_output(n, 1);
        CASE_RUN(plan, n, hipc_reduce_segmented(plan, in, out, NULL, n, NULL, &forms[k], call));
        expect_items(out, ones, n, "out");
    }
    case_end();
}

static void float_sums_repeat(void **state) {
    (void)state;
    for (layout_t layout = LAYOUT_CSR; layout < LAYOUTS; layout++) {
        case_begin_plain("layout %d", layout);
        const int64_t n = target->emulated ? 50000 : 500000;
        float *items = host_array(n, sizeof *items);
        for (int64_t i = 0; i < n; i++) items[i] = (float)random_below(1000) / 7;
        const hipc_segments_t segments = random_segments(layout, n, n, 1000).segments;
        const void *in = device_input(items, n, sizeof *items), *first = NULL;
        void *out = device_output(segments.count, sizeof *items);
        hipc_plan plan = CASE_PLAN(reduce, .max_items = n, .max_segments = segments.count, .type = HIPC_F32);
        for (int run = 0; run < (target->emulated ? 3 : 30); run++) {
            CASE_RUN(plan, n, hipc_reduce_segmented(plan, in, out, NULL, n, NULL, &segments, call));
            if (!first) first = download(out, segments.count, sizeof *items);
            expect_items(out, first, segments.count, "out");
        }
        case_end();
    }
}

static void past_four_billion(void **state) {
    (void)state;
    const int64_t n = (INT64_C(1) << 32) + 100, offsets[] = {0, 3, n - 90, n - 50, n}, sums[] = {3, n - 93, 40, 50};
    require_huge((size_t)n);
    case_begin_plain("2^32 + 100 bytes");
    void *in = device_raw((size_t)n), *out = device_output(4, sizeof *sums);
    device_tile(in, (size_t)n, &(uint8_t){1}, 1);
    const hipc_segments_t segments = given_segments(offsets, offsets + 1, 4, n).segments;
    hipc_plan plan = CASE_PLAN(reduce, .max_items = n, .max_segments = 4, .type = HIPC_U8, .output_type = HIPC_I64);
    CASE_RUN(plan, n, hipc_reduce_segmented(plan, in, out, NULL, n, NULL, &segments, call));
    expect_items(out, sums, 4, "out");
    case_end();
}

static void refusals(void **state) {
    (void)state;
    case_begin_plain("refusals");
    const int64_t *offsets = device_input((const int64_t[]){0, 4, 8}, 3, sizeof *offsets);
    const void *in = device_input(random_items(HIPC_I32, 8, SHAPE_FEW), 8, 4);
    void *out = device_output(2, 4);
    hipc_plan plan = CASE_PLAN(reduce, .max_items = 8, .max_segments = 2, .type = HIPC_I32);
    const size_t size = sizeof(hipc_segments_t);
    const struct {
        hipc_segments_t segments;
        const char *words;
    } bad[] = {{{.count = 2, .length = 4}, "segments.size"},
               {{.size = size, .count = 3, .length = 2}, "segments.count"},
               {{.size = size, .count = -1, .length = 2}, "segments.count"},
               {{.size = size, .count = 2, .length = -1}, "segments.length"},
               {{.size = size, .count = 2, .length = 1, .stride = -1}, "segments.stride"},
               {{.size = size, .count = 2, .begin = offsets, .offset_type = HIPC_U32}, "segments.offset_type"},
               {{.size = size, .count = 2, .begin = offsets, .reserved = 1}, "segments.reserved"}};
    for (size_t k = 0; k < COUNT_OF(bad); k++)
        EXPECT_REFUSED(hipc_reduce_segmented(plan, in, out, NULL, 8, NULL, &bad[k].segments, NULL), bad[k].words);
    EXPECT_REFUSED(hipc_reduce_segmented(plan, in, out, NULL, 8, NULL, NULL, NULL), "segments");

    const hipc_segments_t good = {.size = size, .count = 2, .begin = offsets};
    EXPECT_REFUSED(hipc_reduce_segmented(plan, in, (void *)offsets, NULL, 8, NULL, &good, NULL), "overlaps");
    plan = CASE_PLAN(reduce, .max_items = 8, .type = HIPC_I32);
    EXPECT_REFUSED(hipc_reduce_segmented(plan, in, out, NULL, 8, NULL, &good, NULL), "max_segments");
    expect_untouched(out, "out");
    case_end();
}

SUITE(reduce_segmented, cmocka_unit_test(every_operation), cmocka_unit_test(every_layout),
      cmocka_unit_test(short_whole_rows), cmocka_unit_test(lopsided), cmocka_unit_test(thousands_scattered),
      cmocka_unit_test(few_and_even), cmocka_unit_test(wild_csr), cmocka_unit_test(reversed_and_overlong),
      cmocka_unit_test(odd_rows), cmocka_unit_test(sixteen_million_segments), cmocka_unit_test(float_sums_repeat),
      cmocka_unit_test(past_four_billion), cmocka_unit_test(refusals))
