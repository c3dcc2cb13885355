#include "harness/data.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// Beside the shapes of data.h: numbers with no NaN, which are spread, rise, or have one far from the rest.
enum { SHAPE_NUMBERS = SHAPES, SHAPE_RISING, SHAPE_OUTLIER, ALL_SHAPES };

typedef struct {
    hipc_dtype_t type;
    int shape;
    int64_t n, points;
    layout_t layout; // LAYOUTS for a whole array
    int64_t length;
} setup_t;

static void *items_for(const setup_t *setup, int64_t count) {
    if (setup->shape < SHAPES) return random_items(setup->type, count, (shape_t)setup->shape);
    const size_t bytes = hipc_dtype_bytes(setup->type);
    const uint64_t top = UINT64_C(1) << (8 * bytes - 1), numbers = top / 2 - 1;
    void *const items = host_array(count, bytes);
    for (int64_t i = 0; i < count; i++)
        set_bits(items, bytes, i,
                 setup->shape == SHAPE_NUMBERS  ? random_bits() & (top | numbers)
                 : setup->shape == SHAPE_RISING ? (uint64_t)i / ((uint64_t)count / numbers + 1)
                 : i == count / 3               ? numbers
                                                : random_bits() % 5000 & numbers);
    return items;
}

// ---- The reference ----

static int compare_sorted(const void *a, const void *b) {
    return compare_values(*(const long double *)a, *(const long double *)b);
}

static long double quantile_of(const long double *sorted, int64_t n, double q, long double *scale) {
    *scale = 0;
    if (!n || isnan(sorted[n - 1])) return NAN;
    const double place = q * (double)(n - 1), fraction = place - floor(place);
    const long double below = sorted[(int64_t)floor(place)], above = sorted[(int64_t)ceil(place)];
    if (below == above) return below;
    *scale = fmaxl(fabsl(below), fabsl(above));
    return below * (1 - (long double)fraction) + above * fraction;
}

static long double rounded_to(hipc_dtype_t type, long double value) {
    uint64_t bits = 0;
    set_value(type, &bits, 0, value);
    return get_value(type, &bits, 0);
}

// The interpolation is in f64, and is then rounded to the result's type.
static bool is_near(hipc_dtype_t type, long double found, long double wanted, long double scale) {
    const long double slack = isfinite(wanted) && scale ? scale * 0x1p-50L + 0x1p-1074L : 0;
    if (isnan(wanted)) return isnan(found);
    return found >= rounded_to(type, wanted - slack) && found <= rounded_to(type, wanted + slack);
}

static void check(setup_t setup) {
    const hipc_dtype_t type = setup.type, result = is_float(type) ? type : HIPC_F64;
    const bool whole = setup.layout == LAYOUTS;
    const int64_t count = case_begin(setup.n, "%s, shape %d, %" PRId64 " points, layout %d, length %" PRId64,
                                     hipc_dtype_name(type), setup.shape, setup.points, setup.layout, setup.length);
    const test_segments_t all = whole ? (test_segments_t){{.count = 1}, &(int64_t){0}, &setup.n}
                                      : random_segments(setup.layout, count, setup.n, setup.length);
    const int64_t segments = all.segments.count, points = setup.points;
    const int64_t limit = all.segments.length ? all.segments.length : count, places = limit ? points : 0;
    double *const q = host_array(points, sizeof *q);
    int64_t *const k = host_array(points, sizeof *k);
    for (int64_t j = 0; j < points; j++) {
        q[j] = random_below(3) ? (double)random_below(1000001) / 1e6 : (double)random_below(5) / 4;
        k[j] = (int64_t)(q[j] * (double)((whole || setup.length > limit ? limit : setup.length) - 1));
    }
    const void *const items = items_for(&setup, count), *const in =
                                                            device_input(items, count, hipc_dtype_bytes(type));
    void *const quantiles = device_output(points * segments, hipc_dtype_bytes(result));
    void *const kth = device_output(places * segments, hipc_dtype_bytes(type));
    hipc_plan plan = CASE_PLAN(quantile, .max_items = count, .max_segments = whole ? 0 : segments, .type = type);
    CASE_RUN(plan, count,
             whole ? hipc_quantile(plan, in, quantiles, count, q, points, call)
                   : hipc_quantile_segmented(plan, in, quantiles, count, q, points, &all.segments, call));
    CASE_RUN(plan, count,
             whole ? hipc_kth(plan, in, kth, count, k, places, call)
                   : hipc_kth_segmented(plan, in, kth, count, k, places, &all.segments, call));

    const void *const found_quantiles = download(quantiles, points * segments, hipc_dtype_bytes(result));
    const void *const found_kth = download(kth, places * segments, hipc_dtype_bytes(type));
    long double *const sorted = host_array(setup.n, sizeof *sorted);
    for (int64_t s = 0; s < segments && setup.layout != LAYOUT_OVERLAPPING; s++) {
        const int64_t n = all.end[s] - all.begin[s];
        for (int64_t i = 0; i < n; i++) sorted[i] = get_value(type, items, all.begin[s] + i);
        qsort(sorted, (size_t)n, sizeof *sorted, compare_sorted);
        for (int64_t j = 0; j < points; j++) {
            long double scale = 0;
            const long double wanted = quantile_of(sorted, n, q[j], &scale);
            const long double found = get_value(result, found_quantiles, j * segments + s);
            if (!is_near(result, found, wanted, scale))
                case_fail("quantile %g of segment %" PRId64 " is %Lg, not %Lg", q[j], s, found, wanted);
        }
        for (int64_t j = 0; j < places; j++) {
            const long double wanted = n ? sorted[k[j] < n ? k[j] : n - 1] : 0;
            const long double found = get_value(type, found_kth, j * segments + s);
            if (compare_values(found, wanted))
                case_fail("item %" PRId64 " of segment %" PRId64 " is %Lg, not %Lg", k[j], s, found, wanted);
        }
    }
    case_end();
}

static hipc_dtype_t any_type(void) { return HIPC_BOOL + (hipc_dtype_t)random_below(HIPC_F8_E5M2); }
static int any_shape(void) { return (int)random_below(ALL_SHAPES); }

// ---- Tests ----

static void known_answers(void **state) {
    (void)state;
    static const struct {
        double items[4], q, wanted;
    } known[] = {{{4, 1, 3, 2}, 0.5, 2.5},
                 {{4, 1, 3, 2}, 0.25, 1.75},
                 {{1, INFINITY, INFINITY, 0}, 1, INFINITY},
                 {{1, 2, -INFINITY, 3}, 0.1, -INFINITY},
                 {{-1.5e308, 1.5e308, 1.5e308, -1.5e308}, 0.5, 0}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        case_begin_plain("known answer %zu", i);
        void *const out = device_output(1, sizeof(double));
        const void *const in = device_input(known[i].items, 4, sizeof(double));
        hipc_plan plan = CASE_PLAN(quantile, .max_items = 4, .type = HIPC_F64);
        CASE_RUN(plan, 4, hipc_quantile(plan, in, out, 4, &known[i].q, 1, call));
        expect_items(out, &known[i].wanted, 1, "out");
        case_end();
    }
}

static void every_type_and_shape(void **state) {
    (void)state;
    static const int64_t counts[] = {0, 1, 2, 48, 49, 700, 20000};
    FOR_EACH_DTYPE_AND_FP8(type)
    for (int shape = 0; shape < ALL_SHAPES; shape++)
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            if (random_below(target->emulated ? 8 : 2) == 0)
                check((setup_t){type, shape, counts[i], 1 + random_below(5), LAYOUTS, 0});
}

// Many blocks share these, and on the CPU they go through windows. The points come 64 or 128 at a time.
static void long_arrays_and_many_points(void **state) {
    (void)state;
    static const hipc_dtype_t types[] = {HIPC_F32, HIPC_I64, HIPC_BF16, HIPC_U8, HIPC_F64};
    static const int64_t points[] = {1, 9, 130};
    for (int shape = 0; shape < ALL_SHAPES; shape++)
        for (size_t p = 0; p < COUNT_OF(points); p++) {
            const hipc_dtype_t type = types[((size_t)shape + p) % COUNT_OF(types)];
            const bool is_long = !target->emulated || p == (size_t)shape % COUNT_OF(points);
            check((setup_t){type, shape,
                            !is_long          ? 3000
                            : type == HIPC_U8 ? 420000
                                              : 280000,
                            points[p], LAYOUTS, 0});
        }
    check((setup_t){HIPC_F32, SHAPE_NUMBERS, 100, 0, LAYOUTS, 0});
}

static void segments_of_every_layout(void **state) {
    (void)state;
    static const int64_t lengths[] = {1, 7, 48, 49, 128, 129, 257, 300, 1024, 1025, 9000, 110000};
    for (layout_t layout = 0; layout < LAYOUTS; layout++) {
        check((setup_t){any_type(), any_shape(), 0, 2, layout, 4});
        for (size_t l = 0; l < COUNT_OF(lengths); l++) {
            const int64_t segments = lengths[l] > 1000 ? 3 : 12;
            check((setup_t){lengths[l] > 9000 ? HIPC_I64 : any_type(), any_shape(),
                            lengths[l] * segments + random_below(9), 1 + random_below(lengths[l] == 129 ? 70 : 4),
                            layout, lengths[l]});
        }
    }
}

// The CPU samples at steps of the golden ratio. Items there that are unlike the rest give it windows that miss, or
// that hold too much.
static void a_sample_may_mislead(void **state) {
    (void)state;
    enum { COUNT = 1 << 19, UNLIKE = 8000 };
    const int32_t signs[][2] = {{1, 1}, {-1, -1}, {1, -1}};
    for (size_t turn = 0; turn < COUNT_OF(signs); turn++) {
        case_begin_plain("signs %zu", turn);
        int32_t *const items = host_array(COUNT, sizeof *items);
        for (int32_t i = 0; i < COUNT; i++) items[i] = (int32_t)random_below(COUNT);
        for (uint32_t s = 0; s < UNLIKE; s++)
            items[s * 0x9E3779B9U >> 13] = signs[turn][s % 2] * (int32_t)(COUNT + s);
        const void *const in = device_input(items, COUNT, sizeof *items);
        void *const out = device_output(1, sizeof *items);
        hipc_plan plan = CASE_PLAN(quantile, .max_items = COUNT, .type = HIPC_I32);
        CASE_RUN(plan, COUNT, hipc_kth(plan, in, out, COUNT, (int64_t[]){COUNT / 2}, 1, call));
        const int32_t found = *(const int32_t *)download(out, 1, sizeof found);
        int64_t below = 0, through = 0;
        for (int32_t i = 0; i < COUNT; i++) below += items[i] < found, through += items[i] <= found;
        EXPECT_BETWEEN(COUNT / 2, below, through - 1);
        case_end();
    }
}

static void scratch_is_a_16th_of_the_input(void **state) {
    (void)state;
    const int64_t count = INT64_C(1) << 26;
    FOR_EACH_DTYPE(type) {
        case_begin_plain("%s", hipc_dtype_name(type));
        const hipc_quantile_params_t params = {sizeof params, count, 0, type,
                                               .plan_flags = HIPC_PLAN_CALLER_SCRATCH};
        hipc_plan plan = case_keep_plan(hipc_quantile_plan_create(case_new_plan(), target->context, &params));
        EXPECT_BETWEEN(hipc_plan_scratch_bytes(plan, count), 1, (size_t)count * hipc_dtype_bytes(type) / 16 + 16);
        case_end();
    }
}

static void refuses_bad_points(void **state) {
    (void)state;
    case_begin_plain("refusals");
    void *const in = device_output(8, 8), *const out = device_output(8, 8);
    hipc_plan plan = CASE_PLAN(quantile, .max_items = 8, .max_segments = 2, .type = HIPC_I64);
    const hipc_segments_t rows = {.size = sizeof rows, .count = 2, .length = 4};
    EXPECT_REFUSED(hipc_quantile(plan, in, out, 8, (double[]){0.5, 50}, 2, NULL), "q[1] is 50");
    EXPECT_REFUSED(hipc_quantile(plan, in, out, 8, (double[]){NAN}, 1, NULL), "q[0] is nan");
    EXPECT_REFUSED(hipc_quantile(plan, in, out, 8, NULL, 1, NULL), "q is NULL");
    EXPECT_REFUSED(hipc_quantile(plan, in, out, 8, NULL, -1, NULL), "points is -1");
    EXPECT_REFUSED(hipc_kth(plan, in, out, 8, (int64_t[]){8}, 1, NULL), "k[0] is 8");
    EXPECT_REFUSED(hipc_kth(plan, in, out, 8, (int64_t[]){-1}, 1, NULL), "k[0] is -1");
    EXPECT_REFUSED(hipc_kth_segmented(plan, in, out, 8, (int64_t[]){4}, 1, &rows, NULL), "segments.length, 4");
    expect_untouched(out, "out");
    case_end();
}

SUITE(quantile, cmocka_unit_test(known_answers), cmocka_unit_test(every_type_and_shape),
      cmocka_unit_test(long_arrays_and_many_points), cmocka_unit_test(segments_of_every_layout),
      cmocka_unit_test(a_sample_may_mislead), cmocka_unit_test(scratch_is_a_16th_of_the_input),
      cmocka_unit_test(refuses_bad_points))
