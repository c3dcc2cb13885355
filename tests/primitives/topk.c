#include "harness/data.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Beside the shapes of data.h: orders that keep beating a running threshold, or crowd the best items together.
enum { SHAPE_RISING = SHAPES, SHAPE_FALLING, SHAPE_PERIODIC, SHAPE_NUMBERS, ALL_SHAPES };

typedef struct {
    hipc_dtype_t type;
    int shape;
    int64_t n, k;
    bool segmented;
    layout_t layout;
    int64_t length;
    enum { ANY_OUTPUTS, SORTED_POSITIONS, SORTED_ITEMS } outputs;
    int64_t unused_items; // of the plan
} setup_t;

static void *items_for(const setup_t *setup, int64_t count) {
    const int shape = setup->shape;
    void *const items = random_items(setup->type, count, shape < SHAPES ? (shape_t)shape : SHAPE_RANDOM);
    const size_t bytes = hipc_dtype_bytes(setup->type);
    // These bits are a number that is not negative in every type.
    const uint64_t mask = (UINT64_C(1) << (8 * bytes - 2)) - 1, scale = (uint64_t)count / mask + 1;
    for (int64_t i = 0; i < count && shape >= SHAPES; i++) {
        const uint64_t bits = shape == SHAPE_RISING    ? (uint64_t)i / scale
                              : shape == SHAPE_FALLING ? (uint64_t)(count - i) / scale
                              : shape == SHAPE_PERIODIC
                                  ? (uint64_t)(i % 32) * (mask / 32) + (random_bits() & mask) / 32
                                  : random_bits();
        set_bits(items, bytes, i, bits & mask);
    }
    return items;
}

// ---- The reference ----

typedef struct {
    const long double *values;
    int direction;
} ranking_t;

static int compare_positions(const void *with, int64_t a, int64_t b) {
    const ranking_t *const ranking = with;
    return ranking->direction * compare_values(ranking->values[a], ranking->values[b]);
}

static bool is_before(const ranking_t *ranking, int64_t a, int64_t b) {
    const int order = compare_positions(ranking, a, b);
    return order ? order < 0 : a < b;
}

// Puts `position` in the place of the heap's root, which is the last of its `size` positions in the order.
static void replace_last(const ranking_t *ranking, int64_t *heap, int64_t size, int64_t at, int64_t position) {
    for (int64_t child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
        if (child + 1 < size && is_before(ranking, heap[child], heap[child + 1])) child++;
        if (is_before(ranking, heap[child], position)) break;
        heap[at] = heap[child];
    }
    heap[at] = position;
}

// The first k positions of the stable sort of n values, by a heap, and then -1.
static void reference(const ranking_t *ranking, int64_t n, int64_t k, int64_t *positions) {
    const int64_t size = k < n ? k : n;
    for (int64_t i = size; i < k; i++) positions[i] = -1;
    for (int64_t i = size - 1; i >= 0; i--) replace_last(ranking, positions, size, i, i);
    for (int64_t i = size; i < n && size; i++)
        if (is_before(ranking, i, positions[0])) replace_last(ranking, positions, size, 0, i);
    for (int64_t left = size - 1; left > 0; left--) {
        const int64_t last = positions[0];
        replace_last(ranking, positions, left, 0, positions[left]);
        positions[left] = last;
    }
}

static int compare_indices(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

// A ragged call's ks or lengths. Both are NULL if it has none.
typedef struct {
    const int64_t *on_host;
    const void *on_device;
} limits_t;

static limits_t random_limits(const setup_t *setup, int64_t segments, int64_t most, size_t index_bytes) {
    if (!setup->segmented || random_below(3)) return (limits_t){NULL, NULL};
    int64_t *const limits = host_array(segments, sizeof *limits);
    void *const narrowed = host_array(segments, index_bytes);
    for (int64_t s = 0; s < segments; s++) {
        limits[s] = random_below(most + most / 4 + 4) - 2;
        set_bits(narrowed, index_bytes, s, (uint64_t)limits[s]);
    }
    return (limits_t){limits, device_input(narrowed, segments, index_bytes)};
}

static int64_t limited(limits_t limits, int64_t s, int64_t most) {
    return !limits.on_host || limits.on_host[s] > most ? most : limits.on_host[s] < 0 ? 0 : limits.on_host[s];
}

static void expect_results(const setup_t *setup, uint32_t flags, const void *items, const test_segments_t *segments,
                           limits_t ks, limits_t lengths, const void *out, const void *positions,
                           size_t index_bytes) {
    const int64_t k = setup->k, results = segments->segments.count * k;
    const size_t bytes = hipc_dtype_bytes(setup->type);
    long double *const values = host_array(setup->n, sizeof *values);
    for (int64_t i = 0; i < setup->n; i++)
        values[i] = (flags & HIPC_TOPK_NANS_BY_BITS ? value_with_nans_by_bits : get_value)(setup->type, items, i);
    int64_t *const order = host_array(k, sizeof *order);
    void *const wanted_out = host_array(results, bytes), *const wanted_positions = host_array(results, index_bytes);
    for (int64_t s = 0; s < segments->segments.count; s++) {
        const int64_t begin = segments->begin[s];
        reference(&(ranking_t){values + begin, flags & HIPC_TOPK_SMALLEST ? 1 : -1},
                  limited(lengths, s, segments->end[s] - begin), k, order);
        for (int64_t i = limited(ks, s, k); i < k; i++) order[i] = -1;
        if (flags & HIPC_TOPK_UNSORTED) qsort(order, (size_t)k, sizeof *order, compare_indices);
        for (int64_t i = 0; i < k; i++) {
            set_bits(wanted_out, bytes, s * k + i, order[i] < 0 ? 0 : get_bits(items, bytes, begin + order[i]));
            set_bits(wanted_positions, index_bytes, s * k + i, (uint64_t)order[i]);
        }
    }
    expect_items(positions, wanted_positions, results, "positions");
    expect_items(out, wanted_out, results, "out");
}

// ---- Running a case ----

static int64_t begin_case(const setup_t *setup) {
    return case_begin(setup->n, "%s, shape %d, k %" PRId64 ", layout %d, length %" PRId64,
                      hipc_dtype_name(setup->type), setup->shape, setup->k,
                      setup->segmented ? (int)setup->layout : -1, setup->length);
}

// Draws the order, the index type, which outputs there are, and whether the call is ragged.
static void run_and_check(const setup_t *setup, int64_t count, const test_segments_t *segments) {
    const uint32_t flags = (random_below(2) ? HIPC_TOPK_SMALLEST : 0) |
                           (random_below(3) ? 0 : HIPC_TOPK_NANS_BY_BITS) |
                           (setup->outputs || random_below(3) ? 0 : HIPC_TOPK_UNSORTED);
    const hipc_dtype_t index_type = random_below(2) ? HIPC_I32 : HIPC_I64;
    const size_t bytes = hipc_dtype_bytes(setup->type), index_bytes = hipc_dtype_bytes(index_type);
    const int64_t k = setup->k, results = segments->segments.count * k;
    const int64_t outputs = setup->outputs ? setup->outputs - SORTED_POSITIONS : random_below(6);
    const void *const items = items_for(setup, count), *const in = device_input(items, count, bytes);
    void *const out = outputs == 0 ? NULL : device_output(results, bytes);
    void *const positions = outputs == 1 ? NULL : device_output(results, index_bytes);
    const limits_t ks = random_limits(setup, segments->segments.count, k, index_bytes);
    const limits_t lengths = random_limits(setup, segments->segments.count, setup->length, index_bytes);
    hipc_plan plan = CASE_PLAN(topk, .max_items = count + setup->unused_items,
                               .max_segments = setup->segmented ? segments->segments.count + 1 : 0,
                               .max_k = k <= count && random_below(4) == 0 ? 0 : k, .type = setup->type,
                               .index_type = index_type, .flags = flags);
    CASE_RUN(plan, count,
             setup->segmented ? hipc_topk_ragged(plan, in, out, positions, count, k, &segments->segments,
                                                 ks.on_device, lengths.on_device, call)
                              : hipc_topk(plan, in, out, positions, count, k, call));
    if (setup->layout != LAYOUT_OVERLAPPING)
        expect_results(setup, flags, items, segments, ks, lengths, out, positions, index_bytes);
    case_end();
}

static void check_whole(hipc_dtype_t type, int shape, int64_t n, int64_t k) {
    const setup_t setup = {.type = type, .shape = shape, .n = n, .k = k};
    run_and_check(&setup, begin_case(&setup), &(test_segments_t){{.count = 1}, &(int64_t){0}, &n});
}

static void check_segments(hipc_dtype_t type, int shape, int64_t n, int64_t k, layout_t layout, int64_t length) {
    const setup_t setup = {type, shape, n, k, true, layout, length, ANY_OUTPUTS, 0};
    const int64_t count = begin_case(&setup);
    const test_segments_t segments = random_segments(layout, count, n, length);
    run_and_check(&setup, count, &segments);
}

static hipc_dtype_t any_type(void) { return HIPC_BOOL + (hipc_dtype_t)random_below(HIPC_F64); }
static int any_shape(void) { return (int)random_below(ALL_SHAPES); }

// ---- Tests ----

static void every_type_and_shape(void **state) {
    (void)state;
    // A group of lanes, a block, a block with a pyramid, and the whole grid.
    static const int64_t sizes[][2] = {{200, 9}, {3000, 100}, {20000, 40}, {9000, 4500}};
    FOR_EACH_DTYPE(type)
    for (int shape = 0; shape < ALL_SHAPES; shape++)
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            if (!target->emulated || random_below(4) == 0) check_whole(type, shape, sizes[i][0], sizes[i][1]);
}

static void k_from_zero_to_past_the_count(void **state) {
    (void)state;
    static const int64_t counts[] = {0, 1, 2, 33, 256, 257, 2049, 16385};
    static const int64_t ks[] = {0, 1, 2, 31, 32, 33, 512, 513, 1024, 1025, 2048, 2049, 4096, 4097};
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        for (size_t i = 0; i < COUNT_OF(ks); i++)
            if (!target->emulated || (c + i) % 3 == 0) check_whole(any_type(), any_shape(), counts[c], ks[i]);
        for (int64_t k = counts[c] ? counts[c] - 1 : 0; k <= counts[c] + 1; k++)
            check_whole(any_type(), any_shape(), counts[c], k);
    }
}

// The pyramid grows a level at 2^14 and 2^19 items, and a large k uses it from a few million.
static void long_arrays(void **state) {
    (void)state;
    for (int shape = 0; shape < ALL_SHAPES; shape++) {
        const hipc_dtype_t type = (hipc_dtype_t[]){HIPC_F32, HIPC_I64, HIPC_BF16}[shape % 3];
        check_whole(type, shape, target->emulated && shape % 5 ? 66000 : 540001, shape % 2 ? 7 : 250);
        check_whole(type, shape, target->emulated ? 66000 : 140000, target->emulated ? 600 : 2000);
    }
    static const int shapes[] = {SHAPE_NUMBERS, SHAPE_EQUAL, SHAPE_SPECIAL, SHAPE_FALLING};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (!target->emulated || i == 2)
            check_whole(i ? any_type() : HIPC_F64, shapes[i], target->gpu ? 4400001 : 140000, 4200);
}

static void segments_of_every_layout(void **state) {
    (void)state;
    static const int64_t lengths[] = {1, 3, 8, 33, 100, 256, 257, 1000, 5000, 20000};
    static const int64_t ks[] = {1, 2, 5, 8, 17, 32, 33, 150, 700};
    for (layout_t layout = 0; layout < LAYOUTS; layout++)
        for (size_t l = 0; l < COUNT_OF(lengths); l++)
            for (int round = 0; round < (target->emulated ? 1 : 4); round++) {
                const int64_t segments = lengths[l] > 1000 ? 3 : lengths[l] > 100 ? 20 : 70;
                check_segments(any_type(), any_shape(), lengths[l] * segments + random_below(9),
                               ks[random_below(COUNT_OF(ks))], layout, lengths[l]);
            }
    for (layout_t layout = 0; layout < LAYOUTS; layout++) {
        check_segments(any_type(), any_shape(), 0, 3, layout, 4);
        check_segments(any_type(), any_shape(), 100, 0, layout, 4);
        check_segments(any_type(), any_shape(), 16000, 4200, layout, 5000);
    }
}

// One block takes a row, or several share it. The best few fit its copy, or do not.
static void large_k_in_long_rows(void **state) {
    (void)state;
    static const int64_t ks[] = {129, 700, 9000}, lengths[] = {9000, 40000, 170000};
    for (int shape = 0; shape < ALL_SHAPES; shape++)
        for (size_t l = 0; l < COUNT_OF(lengths); l++)
            for (int round = 0; round < (target->emulated ? 1 : 4); round++)
                check_segments(any_type(), shape, (lengths[l] > 50000 ? 1 : 3) * lengths[l] + random_below(9),
                               ks[random_below(COUNT_OF(ks))], (layout_t)random_below(LAYOUTS), lengths[l]);
}

// A block holds up to 16 items for each thread, less a few if the rows are not aligned.
static void rows_around_what_a_block_holds(void **state) {
    (void)state;
    for (int64_t most = 1024; most <= 16384; most *= most == 1024 ? 8 : 2)
        for (int64_t length = most - 8; length <= most + 1; length += target->emulated ? 4 : 1)
            check_segments(any_type(), any_shape(), 2 * length, 33 + random_below(length), LAYOUT_ROWS, length);
}

// With one output, a GPU sorts the rows' results in batches.
static void many_results_in_one_output(void **state) {
    (void)state;
    for (int round = 0; round < 4; round++) {
        const setup_t setup = {round < 2 ? HIPC_F64 : HIPC_F32,
                               any_shape(),
                               150000,
                               1000,
                               true,
                               LAYOUT_ROWS,
                               2000,
                               round % 2 ? SORTED_ITEMS : SORTED_POSITIONS,
                               0};
        const int64_t count = begin_case(&setup);
        const test_segments_t segments = random_segments(setup.layout, count, setup.n, setup.length);
        run_and_check(&setup, count, &segments);
    }
}

static void rows_that_fill_the_device(void **state) {
    (void)state;
    const int64_t rows = target->emulated ? 17 : target->gpu ? 1100 : 100;
    for (int shape = 0; shape < ALL_SHAPES; shape++) {
        const int64_t length = shape == SHAPE_NUMBERS ? 2048 : shape % 2 ? 300 : 640;
        check_segments(any_type(), shape, rows * length, 1 + random_below(32), LAYOUT_ROWS, length);
    }
}

static void long_segments_among_short_ones(void **state) {
    (void)state;
    enum { SEGMENTS = 400 };
    for (int shape = 0; shape < ALL_SHAPES; shape++) {
        int64_t offsets[SEGMENTS + 1] = {0};
        for (int s = 0; s < SEGMENTS; s++)
            offsets[s + 1] = offsets[s] + (s == 7 * shape  ? 30000
                                           : s % 100 == 99 ? 250 + random_below(3000)
                                                           : random_below(6));
        const setup_t setup = {any_type(),
                               shape,
                               offsets[SEGMENTS] - 1,
                               shape % 3 ? 1 + random_below(32) : 40 + 100 * (shape % 2),
                               true,
                               LAYOUT_CSR,
                               0,
                               ANY_OUTPUTS,
                               0};
        const int64_t count = begin_case(&setup);
        const test_segments_t segments = given_segments(offsets, offsets + 1, SEGMENTS, setup.n);
        run_and_check(&setup, count, &segments);
    }
}

static void expect_known(const float *items, int64_t count, uint32_t flags, const int64_t *wanted, int64_t k) {
    case_begin_plain("known items");
    const void *const in = device_input(items, count, sizeof *items);
    void *const out = device_output(k, sizeof *items), *const positions = device_output(k, sizeof *wanted);
    hipc_plan plan = CASE_PLAN(topk, .max_items = count, .max_k = k, .type = HIPC_F32, .flags = flags);
    CASE_RUN(plan, count, hipc_topk(plan, in, out, positions, count, k, call));
    float *const wanted_out = host_array(k, sizeof *items);
    for (int64_t i = 0; i < k && wanted[i] >= 0; i++) memcpy(wanted_out + i, items + wanted[i], sizeof *items);
    expect_items(positions, wanted, k, "positions");
    expect_items(out, wanted_out, k, "out");
    case_end();
}

static void known_answers(void **state) {
    (void)state;
    const float items[] = {0.0F, -NAN, -0.0F, INFINITY, 0.0F, NAN, -INFINITY};
    expect_known(items, 7, 0, (int64_t[]){1, 5, 3, 0, 2}, 5);
    expect_known(items, 7, HIPC_TOPK_SMALLEST, (int64_t[]){6, 0, 2, 4, 3, 1, 5, -1}, 8);
    expect_known(items + 3, 1, HIPC_TOPK_SMALLEST, (int64_t[]){0}, 1);
}

static void a_small_k_needs_little_scratch(void **state) {
    (void)state;
    const int64_t count = INT64_C(1) << 28;
    case_begin_plain("top 100 of 2^28");
    const hipc_topk_params_t params = {sizeof params, count, 1000, 100, HIPC_F32, 0, 0, HIPC_PLAN_CALLER_SCRATCH};
    hipc_plan plan = case_keep_plan(hipc_topk_plan_create(case_new_plan(), target->context, &params));
    assert_true(hipc_plan_scratch_bytes(plan, count) <= (size_t)count * sizeof(float) / 16);
    case_end();
}

static void more_results_than_items_in_a_large_plan(void **state) {
    (void)state;
    enum { ROWS = 12, K = 600 };
    static const int64_t lengths[] = {K / 2, K / 4 + 1, K / 4, K / 4 - 1};
    for (size_t l = 0; l < COUNT_OF(lengths); l++)
        for (layout_t layout = 0; layout < LAYOUTS; layout++) {
            const setup_t setup = {HIPC_F32, SHAPE_RANDOM, ROWS * lengths[l], K,      true,
                                   layout,   lengths[l],   ANY_OUTPUTS,       1 << 20};
            const int64_t count = begin_case(&setup);
            const test_segments_t segments = random_segments(layout, count, setup.n, setup.length);
            run_and_check(&setup, count, &segments);
        }
}

static void a_large_k_needs_little_more_than_its_results(void **state) {
    (void)state;
    static const struct {
        int64_t rows, length, k;
    } shapes[] = {
        {256, 1 << 17, 256}, {256, 1 << 17, 512}, {256, 1 << 17, 1024}, {256, 1 << 17, 2048}, {4096, 8192, 512}};
    // The general sort's tables are too large for the last.
    const bool general = target->params.flags & HIPC_CONTEXT_VENDOR_KERNELS;
    for (size_t s = 0; s < COUNT_OF(shapes) - general; s++) {
        const int64_t rows = shapes[s].rows, count = rows * shapes[s].length, k = shapes[s].k;
        case_begin_plain("top %" PRId64 " of %" PRId64 " rows", k, rows);
        const hipc_topk_params_t params = {sizeof params, count, rows, k, HIPC_F32, 0, 0, HIPC_PLAN_CALLER_SCRATCH};
        hipc_plan plan = case_keep_plan(hipc_topk_plan_create(case_new_plan(), target->context, &params));
        const size_t results = (size_t)(rows * k) * (sizeof(float) + sizeof(int64_t));
        EXPECT_BETWEEN(hipc_plan_scratch_bytes(plan, count), 1, (size_t)count * sizeof(float) / 16 + results);
        case_end();
    }
}

static void scratch_follows_the_count(void **state) {
    (void)state;
    case_begin_plain("a small call of a large plan");
    const hipc_topk_params_t params = {sizeof params, 1 << 28, 1 << 16, 2048,
                                       HIPC_F32,      0,       0,       HIPC_PLAN_CALLER_SCRATCH};
    hipc_plan plan = case_keep_plan(hipc_topk_plan_create(case_new_plan(), target->context, &params));
    EXPECT_BETWEEN(hipc_plan_scratch_bytes(plan, 1 << 16), 0, 32 << 20);
    case_end();
}

static void more_than_2_to_the_32_items(void **state) {
    (void)state;
    const int64_t count = (INT64_C(1) << 32) + 77,
                  best[] = {count - 1, count - 80, INT64_C(1) << 31, INT64_C(1) << 32};
    require_huge((size_t)count * 2);
    for (int64_t k = 100; k <= 10000; k *= 100) {
        case_begin_plain("top %" PRId64, k);
        uint8_t *const in = (uint8_t *)device_raw((size_t)count + 3) + 3;
        device_tile(in, (size_t)count, &(uint8_t){1}, 1);
        int64_t *const wanted = host_array(k, sizeof *wanted);
        for (int64_t i = 0; i < k; i++) wanted[i] = i < 4 ? best[i] : i - 4;
        for (int i = 0; i < 4; i++) expect_ok(hipc_copy(target->context, in + best[i], &(uint8_t){9 - i}, 1));
        void *const positions = device_output(k, sizeof *wanted);
        hipc_plan plan = CASE_PLAN(topk, .max_items = count, .max_k = k, .type = HIPC_U8);
        CASE_RUN(plan, count, hipc_topk(plan, in, NULL, positions, count, k, call));
        expect_items(positions, wanted, k, "positions");
        case_end();
    }
}

static void refuses_bad_arguments(void **state) {
    (void)state;
    const hipc_status_t invalid = HIPC_ERROR_INVALID_ARGUMENT;
    case_begin_plain("refusals");
    EXPECT_PLAN_ERROR(invalid, "type", topk, .max_items = 8);
    EXPECT_PLAN_ERROR(invalid, "max_k", topk, .max_k = -1, .type = HIPC_U8);
    EXPECT_PLAN_ERROR(invalid, "max_segments", topk, .max_segments = -1, .type = HIPC_U8);
    EXPECT_PLAN_ERROR(invalid, "index_type", topk, .type = HIPC_U8, .index_type = HIPC_U16);
    EXPECT_PLAN_ERROR(invalid, "index_type", topk, .max_items = INT64_C(1) << 32, .type = HIPC_U8,
                      .index_type = HIPC_I32);
    EXPECT_PLAN_ERROR(invalid, "flags", topk, .type = HIPC_U8, .flags = 8);

    void *const in = device_output(8, 8), *const out = device_output(8, 8);
    hipc_plan plan = CASE_PLAN(topk, .max_items = 8, .max_segments = 2, .max_k = 4, .type = HIPC_I64);
    EXPECT_REFUSED(hipc_topk(plan, in, out, NULL, 9, 4, NULL), "count");
    EXPECT_REFUSED(hipc_topk(plan, in, out, NULL, 8, 5, NULL), "max_k");
    EXPECT_REFUSED(hipc_topk(plan, in, out, NULL, 8, -1, NULL), "k is -1");
    EXPECT_REFUSED(hipc_topk(plan, NULL, out, NULL, 8, 4, NULL), "in is NULL");
    EXPECT_REFUSED(hipc_topk(plan, in, NULL, NULL, 8, 4, NULL), "both NULL");
    EXPECT_REFUSED(hipc_topk(plan, in, in, NULL, 8, 4, NULL), "overlap");
    EXPECT_REFUSED(hipc_topk(plan, in, out, out, 8, 4, NULL), "overlap");
    const hipc_segments_t three = {.size = sizeof three, .count = 3, .length = 2};
    const hipc_segments_t overlapping = {.size = sizeof overlapping, .count = 2, .length = 4, .stride = 2};
    EXPECT_REFUSED(hipc_topk_segmented(plan, in, out, NULL, 8, 2, NULL, NULL), "segments");
    EXPECT_REFUSED(hipc_topk_segmented(plan, in, out, NULL, 8, 2, &three, NULL), "max_segments");
    EXPECT_REFUSED(hipc_topk_segmented(plan, in, out, NULL, 8, 2, &overlapping, NULL), "stride");
    expect_untouched(in, "in");
    expect_untouched(out, "out");
    case_end();
}

SUITE(topk, cmocka_unit_test(known_answers), cmocka_unit_test(every_type_and_shape),
      cmocka_unit_test(k_from_zero_to_past_the_count), cmocka_unit_test(long_arrays),
      cmocka_unit_test(segments_of_every_layout), cmocka_unit_test(large_k_in_long_rows),
      cmocka_unit_test(rows_around_what_a_block_holds),
      cmocka_unit_test(a_large_k_needs_little_more_than_its_results), cmocka_unit_test(many_results_in_one_output),
      cmocka_unit_test(rows_that_fill_the_device), cmocka_unit_test(long_segments_among_short_ones),
      cmocka_unit_test(a_small_k_needs_little_scratch), cmocka_unit_test(scratch_follows_the_count),
      cmocka_unit_test(more_results_than_items_in_a_large_plan), cmocka_unit_test(more_than_2_to_the_32_items),
      cmocka_unit_test(refuses_bad_arguments))
