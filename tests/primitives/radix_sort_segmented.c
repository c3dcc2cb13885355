// Segmented radix sort: what every engine on every back end must do.
#include "radix_sort_check.h"

#include <stdlib.h>

static const char *const layout_names[LAYOUTS] = {"rows",      "strided rows", "CSR",
                                                  "scattered", "bad offsets",  "overlapping"};

static void segmented_case(sort_options_t options, layout_t layout, int64_t n, int64_t length, shape_t shape) {
    if (n > target->most_items) n = target->most_items;
    const int64_t count = sort_case_begin(&options, n, layout_names[layout]);
    const test_segments_t segments = random_segments(layout, count, n, length);
    const void *keys = random_items(options.type, count, shape);
    if (layout == LAYOUT_OVERLAPPING)
        run_sort(&options, keys, count, &segments);
    else
        check_sort(&options, keys, count, n, &segments);
    case_end();
}

// Segments of these lengths, with a gap after every third.
static void lengths_case(sort_options_t options, const int64_t *lengths, int64_t segment_count, shape_t shape) {
    int64_t n = segment_count / 3;
    for (int64_t s = 0; s < segment_count; s++) n += lengths[s];
    const int64_t count = sort_case_begin(&options, n, "given lengths");
    int64_t *begin = host_array(segment_count, sizeof *begin), *end = host_array(segment_count, sizeof *end);
    for (int64_t s = 0; s < segment_count; s++) {
        begin[s] = s ? end[s - 1] + (s % 3 == 0) : 0;
        end[s] = begin[s] + lengths[s];
    }
    const test_segments_t segments = given_segments(begin, end, segment_count, n);
    check_sort(&options, random_items(options.type, count, shape), count, n, &segments);
    case_end();
}

static layout_t some_layout(void) { return (layout_t)random_below(LAYOUT_OVERLAPPING); }

// Each power of two is equally likely.
static int64_t some_length(void) { return 1 + random_below(INT64_C(2) << random_below(13)); }

static void orders_every_type(void **state) {
    (void)state;
    static const int64_t lengths[] = {7, 100, 1500, 9000};
    FOR_EACH_DTYPE(type) {
        for (size_t l = 0; l < COUNT_OF(lengths); l++)
            for (int variant = 0; variant < 4; variant++) {
                if (target->emulated && variant != (int)(type + l) % 4) continue;
                segmented_case((sort_options_t){.type = type,
                                                .value_bytes = variant & 1 ? 4 : 0,
                                                .flags = variant & 2 ? HIPC_SORT_DESCENDING : 0},
                               some_layout(), lengths[l] + some_items() / 2, lengths[l],
                               random_below(2) ? SHAPE_RANDOM : SHAPE_SPECIAL);
            }
    }
}

static void takes_every_layout(void **state) {
    (void)state;
    static const int64_t lengths[] = {1, 2, 8, 32, 200, 2048, 6000};
    for (layout_t layout = 0; layout < LAYOUT_OVERLAPPING; layout++)
        for (size_t l = 0; l < COUNT_OF(lengths); l++)
            for (int round = 0; round < (target->emulated ? 1 : 3); round++)
                segmented_case(random_sort_options(some_type()), layout, lengths[l] + some_items(), lengths[l],
                               some_shape());
}

static void sorts_the_least_counts(void **state) {
    (void)state;
    for (layout_t layout = 0; layout < LAYOUT_OVERLAPPING; layout++)
        for (int64_t n = 0; n <= 3; n++)
            segmented_case(random_sort_options(some_type()), layout, n, 2, SHAPE_SPECIAL);
    static const int64_t nothing[5] = {0};
    lengths_case(random_sort_options(HIPC_F32), nothing, 0, SHAPE_RANDOM);
    lengths_case(random_sort_options(HIPC_U64), nothing, 5, SHAPE_RANDOM);
}

static void sorts_every_short_length(void **state) {
    (void)state;
    int64_t lengths[300];
    const int64_t segment_count = target->emulated ? 70 : (int64_t)COUNT_OF(lengths);
    for (int64_t s = 0; s < segment_count; s++) lengths[s] = s * 11 % segment_count;
    FOR_EACH_DTYPE(type) lengths_case(random_sort_options(type), lengths, segment_count, some_shape());
}

static void sorts_around_tile_sizes(void **state) {
    (void)state;
    static const hipc_dtype_t types[] = {HIPC_F32, HIPC_U64, HIPC_I16};
    for (int64_t size = 16; size <= (target->emulated ? 4096 : 32768); size *= 2)
        for (size_t t = 0; t < COUNT_OF(types); t++) {
            const int64_t lengths[] = {size - 1, size, size + 1};
            lengths_case(random_sort_options(types[t]), lengths, COUNT_OF(lengths), some_shape());
            segmented_case(random_sort_options(types[t]), LAYOUT_ROWS, 2 * size + 3, size + (int64_t)t % 2,
                           some_shape());
        }
}

static void moves_values_of_any_width(void **state) {
    (void)state;
    static const int32_t widths[] = {1, 2, 3, 4, 8, 12, 16, 17, 32, 64, 65, 100, 144, 4096};
    static const int64_t lengths[] = {3, 0, 40, 300, 1, 4500};
    for (size_t w = 0; w < COUNT_OF(widths); w++)
        for (int placement = 0; placement < 3; placement++)
            lengths_case((sort_options_t){.type = some_type(),
                                          .value_bytes = widths[w],
                                          .flags = placement == 2 ? HIPC_SORT_OVERWRITE_INPUT : 0,
                                          .keys_in_place = placement == 1,
                                          .values_in_place = placement == 1},
                         lengths, COUNT_OF(lengths) - (widths[w] > 100), some_shape());
}

static void counts_positions_from_each_start(void **state) {
    (void)state;
    static const int64_t lengths[] = {5, 700, 0, 60, 5000, 1};
    for (int variant = 0; variant < 8; variant++)
        lengths_case((sort_options_t){.type = variant & 4 ? HIPC_F64 : HIPC_F32,
                                      .value_bytes = variant & 1 ? 8 : 4,
                                      .flags = HIPC_SORT_INDICES | some_direction(),
                                      .no_keys_out = variant & 2},
                     lengths, COUNT_OF(lengths), some_shape());
}

static void takes_any_mix_of_options(void **state) {
    (void)state;
    for (int round = 0; round < (target->emulated ? 30 : 150); round++)
        segmented_case(random_sort_options(some_type()), some_layout(), some_items(), some_length(),
                       (shape_t)random_below(SHAPES));
}

static void sorts_very_long_segments(void **state) {
    (void)state;
    static const hipc_dtype_t types[] = {HIPC_F32, HIPC_I64, HIPC_U8};
    const int64_t scale = target->emulated ? 30 : 1000, lengths[] = {3, 300 * scale, 0, 40 * scale + 1, 900};
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        lengths_case(random_sort_options(types[t]), lengths, COUNT_OF(lengths), some_shape());
        segmented_case(random_sort_options(types[t]), some_layout(), 300 * scale, 100 * scale, SHAPE_RANDOM);
    }
}

static void sorts_very_many_segments(void **state) {
    (void)state;
    for (int64_t length = 1; length <= 3; length++)
        segmented_case(random_sort_options(some_type()), length == 2 ? LAYOUT_CSR : LAYOUT_ROWS,
                       target->emulated ? 10000 : 300000, length, SHAPE_RANDOM);
}

// The segments cover only the start of the arrays. Any values are copies of their keys.
static void overwriting_case(int64_t count, hipc_dtype_t type, bool pairs, hipc_dtype_t offset_type) {
    enum { SEGMENTS = 1 << 20 };
    const size_t bytes = hipc_dtype_bytes(type), offset_bytes = hipc_dtype_bytes(offset_type);
    require_memory((size_t)count * bytes * (pairs ? 5 : 3));
    case_begin_plain("a million segments in %lld %s", (long long)count, hipc_dtype_name(type));
    void *offsets = host_array(SEGMENTS + 1, offset_bytes);
    int64_t n = 0;
    for (int64_t s = 1; s <= SEGMENTS; s++)
        set_bits(offsets, offset_bytes, s, n += s % 1024 ? random_below(3) : some_length());
    void *keys = random_items(type, n, SHAPE_RANDOM), *arrays[4] = {NULL};
    for (int a = 0; a < (pairs ? 4 : 2); a++) arrays[a] = device_raw(count * bytes);
    for (int a = 0; a < (pairs ? 4 : 2); a += 2) expect_ok(hipc_copy(target->context, arrays[a], keys, n * bytes));
    const hipc_segments_t segments = {sizeof segments, SEGMENTS,
                                      .begin = device_input(offsets, SEGMENTS + 1, offset_bytes),
                                      .offset_type = offset_type};
    hipc_plan plan = CASE_PLAN(radix_sort, .max_items = count, .max_segments = SEGMENTS, .key_type = type,
                               .value_bytes = pairs ? (int32_t)bytes : 0, .flags = HIPC_SORT_OVERWRITE_INPUT);
    CASE_RUN(plan, count,
             hipc_radix_sort_segmented(plan, arrays[0], arrays[1], arrays[2], arrays[3], count, &segments, call));

    uint64_t *wanted = host_array(n, sizeof *wanted);
    for (int64_t i = 0; i < n; i++) wanted[i] = get_bits(keys, bytes, i);
    for (int64_t s = 0; s < SEGMENTS; s++) {
        const uint64_t begin = get_bits(offsets, offset_bytes, s);
        qsort(wanted + begin, get_bits(offsets, offset_bytes, s + 1) - begin, sizeof *wanted, compare_bits);
    }
    for (int64_t i = 0; i < n; i++) set_bits(keys, bytes, i, wanted[i]);
    for (int a = 1; a < (pairs ? 4 : 2); a += 2)
        assert_memory_equal(download(arrays[a], n, bytes), keys, n * bytes);
    case_end();
}

// The count steers the tuned sort: it lists the segments in batches, then takes larger tiles, and at last goes by
// digits.
static void overwrites_within_little_scratch(void **state) {
    (void)state;
    require_tuned_gpu("a bound on the scratch of 100 million items");
    overwriting_case(100000000, HIPC_U32, false, HIPC_I64);
    overwriting_case(100000000, HIPC_U32, true, HIPC_I32);
    overwriting_case(300000000, HIPC_U32, false, HIPC_I32);
    overwriting_case(900000000, HIPC_U32, false, HIPC_I64);
    overwriting_case(250000000, HIPC_U64, true, HIPC_I64);
}

// Two or three rows for each processor, and more than are sorted without a list.
static void sorts_hundreds_of_full_tiles(void **state) {
    (void)state;
    hipc_device_info_t info = {.size = sizeof info};
    expect_ok(hipc_context_query(target->context, &info));
    require_tuned("rules for them");
    for (int32_t value_bytes = 0; value_bytes <= 4; value_bytes += 4) {
        const sort_options_t options = {.type = HIPC_U32, .value_bytes = value_bytes};
        for (int64_t length = 3500; length <= 5000; length += 1500)
            segmented_case(options, LAYOUT_ROWS, info.processors * 5 / 2 * length, length, some_shape());
        segmented_case(options, LAYOUT_ROWS, INT64_C(600) * 5000, 5000, SHAPE_FEW);
    }
}

// The phases' counters are the plan's state, which each call must leave zero. The rows outgrow any tile.
static void a_plan_splits_segments_call_after_call(void **state) {
    (void)state;
    enum { LENGTH = 40000, CALLS = 3 };
    for (size_t bytes = 2; bytes <= 4; bytes *= 2) {
        const hipc_dtype_t type = bytes == 2 ? HIPC_U16 : HIPC_U32;
        case_begin_plain("%s", hipc_dtype_name(type));
        hipc_plan plan = CASE_PLAN(radix_sort, .max_items = LENGTH, .max_segments = 1, .key_type = type);
        const hipc_segments_t row = {sizeof row, 1, .length = LENGTH};
        uint64_t *wanted = host_array(LENGTH, sizeof *wanted);
        for (int turn = 0; turn < CALLS; turn++) {
            void *keys = random_items(type, LENGTH, SHAPE_RANDOM), *out = device_output(LENGTH, bytes);
            const void *in = device_input(keys, LENGTH, bytes);
            CASE_RUN(plan, LENGTH, hipc_radix_sort_segmented(plan, in, out, NULL, NULL, LENGTH, &row, call));
            for (int64_t i = 0; i < LENGTH; i++) wanted[i] = get_bits(keys, bytes, i);
            qsort(wanted, LENGTH, sizeof *wanted, compare_bits);
            void *sorted = host_array(LENGTH, bytes);
            for (int64_t i = 0; i < LENGTH; i++) set_bits(sorted, bytes, i, wanted[i]);
            expect_items(out, sorted, LENGTH, "keys_out");
        }
        case_end();
    }
}

static void counts_bytes_without_values(void **state) {
    (void)state;
    static const int64_t lengths[] = {2559, 0, 2560, 5800, 128, 20000};
    for (int variant = 0; variant < 12; variant++)
        lengths_case((sort_options_t){.type = HIPC_BOOL + variant % 3,
                                      .flags = variant & 1 ? HIPC_SORT_DESCENDING : 0,
                                      .keys_in_place = variant >= 6},
                     lengths, COUNT_OF(lengths), some_shape());
}

// The mean length, of about 5,000, picks the kernel. A second list has one that is cut into chunks.
static void sorts_a_few_full_tiles(void **state) {
    (void)state;
    int64_t lengths[40] = {3072, 3073, 5888, 5889, 0, 9000, 100, 5000, 7000};
    for (size_t s = 9; s < COUNT_OF(lengths); s++) lengths[s] = 3000 + random_below(2889);
    lengths[COUNT_OF(lengths) - 1] = 40000;
    FOR_EACH_DTYPE(type) for (int variant = 0; variant < 4; variant++) {
        if (target->emulated && random_below(variant ? 40 : 4)) continue;
        const int64_t way = random_below(3);
        lengths_case((sort_options_t){.type = type,
                                      .value_bytes = variant == 3 ? 4 : 0,
                                      .flags = some_direction() | (way == 1 ? HIPC_SORT_OVERWRITE_INPUT : 0),
                                      .keys_in_place = way == 2},
                     lengths, variant ? COUNT_OF(lengths) : 9, variant == 2 ? some_shape() : SHAPE_SPECIAL);
    }
}

static void keeps_overlapping_segments_inside(void **state) {
    (void)state;
    for (int round = 0; round < (target->emulated ? 4 : 30); round++)
        segmented_case(random_sort_options(some_type()), LAYOUT_OVERLAPPING, some_items(), some_length(),
                       SHAPE_RANDOM);

    // Together these hold far more items than the array, and than any list of work has room for.
    enum { COPIES = 40 };
    for (int64_t n = 100; n <= (target->emulated ? 5000 : 100000); n *= 7) {
        const sort_options_t options = random_sort_options(n % 3 ? HIPC_U32 : HIPC_F64);
        const int64_t count = sort_case_begin(&options, n, "one segment many times");
        int64_t begin[COPIES], end[COPIES];
        for (int s = 0; s < COPIES; s++) begin[s] = s % 3, end[s] = n;
        const test_segments_t segments = given_segments(begin, end, COPIES, n);
        run_sort(&options, random_items(options.type, count, SHAPE_RANDOM), count, &segments);
        case_end();
    }
}

static void sort_bytes(hipc_dtype_t type, const uint8_t *keys, int64_t n, const test_segments_t *segments,
                       const uint8_t *wanted_keys, const uint8_t *wanted_values) {
    const uint8_t values[] = {0, 1, 2, 3, 4};
    const void *keys_in = device_input(keys, n, 1), *values_in = device_input(values, n, 1);
    void *keys_out = device_output(n, 1), *values_out = device_output(n, 1);
    hipc_plan plan = CASE_PLAN(radix_sort, .max_items = n, .max_segments = 2, .key_type = type, .value_bytes = 1);
    CASE_RUN(
        plan, n,
        hipc_radix_sort_segmented(plan, keys_in, keys_out, values_in, values_out, n, &segments->segments, call));
    expect_items(keys_out, wanted_keys, n, "keys_out");
    expect_items(values_out, wanted_values, n, "values_out");
}

// Inputs that broke other libraries.
static void sorts_known_hard_inputs(void **state) {
    (void)state;
    case_begin_plain("bool keys");
    const test_segments_t one = given_segments((int64_t[]){0}, (int64_t[]){3}, 1, 3);
    sort_bytes(HIPC_BOOL, (uint8_t[]){1, 0, 1}, 3, &one, (uint8_t[]){0, 1, 1}, (uint8_t[]){1, 0, 2});
    case_end();

    case_begin_plain("bad offsets");
    const test_segments_t bad = given_segments((int64_t[]){3, 2}, (int64_t[]){1, 9}, 2, 5);
    sort_bytes(HIPC_U8, (uint8_t[]){9, 8, 7, 6, 5}, 5, &bad, (uint8_t[]){POISON, POISON, 5, 6, 7},
               (uint8_t[]){POISON, POISON, 4, 3, 2});
    case_end();
}

#define SEGMENTS(...) (&(hipc_segments_t){.size = sizeof(hipc_segments_t), __VA_ARGS__})

static void refuses_bad_segments(void **state) {
    (void)state;
    case_begin_plain("bad segments");
    const uint32_t items[8] = {8, 7, 6, 5, 4, 3, 2, 1}, sorted[8] = {5, 6, 7, 8, 1, 2, 3, 4};
    const void *in = device_input(items, 8, 4), *offsets = device_input((int64_t[]){0, 4, 8}, 3, 8);
    void *out = device_output(8, 4);
    hipc_plan whole = CASE_PLAN(radix_sort, .max_items = 8, .key_type = HIPC_U32);
    hipc_plan plan = CASE_PLAN(radix_sort, .max_items = 8, .max_segments = 2, .key_type = HIPC_U32);
#define SORT(plan, segments) hipc_radix_sort_segmented(plan, in, out, NULL, NULL, 8, segments, NULL)
    EXPECT_REFUSED(SORT(whole, SEGMENTS(.count = 2, .length = 4)), "max_segments");
    EXPECT_REFUSED(SORT(plan, NULL), "segments");
    EXPECT_REFUSED(SORT(plan, &(hipc_segments_t){0}), "size");
    EXPECT_REFUSED(SORT(plan, SEGMENTS(.count = 3, .length = 2)), "count");
    EXPECT_REFUSED(SORT(plan, SEGMENTS(.count = -1, .length = 2)), "count");
    EXPECT_REFUSED(SORT(plan, SEGMENTS(.count = 2, .length = -1)), "length");
    EXPECT_REFUSED(SORT(plan, SEGMENTS(.count = 2, .length = 4, .stride = 3)), "stride");
    EXPECT_REFUSED(SORT(plan, SEGMENTS(.count = 2, .begin = offsets, .offset_type = HIPC_F32)), "offset_type");
    EXPECT_REFUSED(SORT(plan, SEGMENTS(.count = 2, .begin = (const char *)offsets + 1)), "begin");
    expect_untouched(out, "keys_out");
    expect_ok(SORT(plan, SEGMENTS(.count = 2, .begin = offsets)));
#undef SORT
    expect_ok(hipc_plan_synchronize(plan));
    expect_items(out, sorted, 8, "keys_out");
    case_end();
}

// Rows of falling bytes that start far apart, the last one past item 2^32.
static void reaches_huge_offsets(void **state) {
    (void)state;
    const int64_t rows = 5, stride = (INT64_C(1) << 30) + 256, lengths[] = {256, 2048, 256000};
    const int64_t n = (rows - 1) * stride + lengths[2];
    require_huge(n / 2 * 7);
    case_begin_plain("rows past 2^32 items");
    uint8_t pattern[256];
    for (int i = 0; i < 256; i++) pattern[i] = 255 - i;
    uint8_t *in = device_raw(n), *out = device_raw(n);
    device_tile(in, n, pattern, sizeof pattern);
    hipc_plan plan = CASE_PLAN(radix_sort, .max_items = n, .max_segments = rows, .key_type = HIPC_U8);
    for (size_t l = 0; l < COUNT_OF(lengths); l++) {
        CASE_RUN(plan, n,
                 hipc_radix_sort_segmented(plan, in, out, NULL, NULL, n,
                                           SEGMENTS(.count = rows, .length = lengths[l], .stride = stride), call));
        for (int64_t row = 0; row < rows; row++) {
            const uint8_t *got = download(out + row * stride, lengths[l], 1);
            for (int64_t i = 0; i < lengths[l]; i++) assert_int_equal(got[i], i / (lengths[l] / 256));
        }
    }
    case_end();
}

SUITE(radix_sort_segmented, cmocka_unit_test(orders_every_type), cmocka_unit_test(takes_every_layout),
      cmocka_unit_test(sorts_the_least_counts), cmocka_unit_test(sorts_every_short_length),
      cmocka_unit_test(sorts_around_tile_sizes), cmocka_unit_test(moves_values_of_any_width),
      cmocka_unit_test(counts_positions_from_each_start), cmocka_unit_test(takes_any_mix_of_options),
      cmocka_unit_test(sorts_very_long_segments), cmocka_unit_test(sorts_very_many_segments),
      cmocka_unit_test(overwrites_within_little_scratch), cmocka_unit_test(sorts_hundreds_of_full_tiles),
      cmocka_unit_test(a_plan_splits_segments_call_after_call), cmocka_unit_test(counts_bytes_without_values),
      cmocka_unit_test(sorts_a_few_full_tiles), cmocka_unit_test(keeps_overlapping_segments_inside),
      cmocka_unit_test(sorts_known_hard_inputs), cmocka_unit_test(refuses_bad_segments),
      cmocka_unit_test(reaches_huge_offsets))
