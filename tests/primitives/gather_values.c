// Fill, iota and convert.
#include "harness/any_nan.h"

#include <string.h>

static const int64_t SIZES[] = {0, 1, 15, 17, 1000, 4099};

// ---- Fill ----

// The value is gone from the host by the time that a graph is replayed, or a stream gets to the call.
static hipc_status_t fill_and_forget(hipc_plan plan, void *out, int64_t count, void *value, size_t bytes,
                                     const hipc_call_t *call) {
    const hipc_status_t status = hipc_fill(plan, out, count, value, call);
    memset(value, 0, bytes);
    return status;
}

static void check_fill(int64_t n, int32_t width) {
    const int64_t count = case_begin(n, "%d bytes", width);
    const size_t bytes = (size_t)width;
    void *value = random_bytes(1, bytes), *out = device_output_values(count, bytes);
    char *wanted = host_array(n, bytes);
    for (int64_t i = 0; i < n; i++) memcpy(wanted + i * width, value, bytes);
    hipc_plan plan = CASE_PLAN(gather, .max_items = count, .value_bytes = width);
    CASE_RUN(plan, count, fill_and_forget(plan, out, count, value, bytes, call));
    expect_items(out, wanted, n, "out");
    case_end();
}

static void fill_of_any_width(void **state) {
    (void)state;
    static const int32_t widths[] = {1, 2, 3, 4, 7, 8, 16, 17, 63, 64, 65, 1000, 2048, 2049, 4095, 4096};
    for (size_t w = 0; w < COUNT_OF(widths); w++) {
        for (size_t s = 0; s < COUNT_OF(SIZES); s++)
            check_fill(SIZES[s] > 17 && widths[w] > 65 ? SIZES[s] / 100 : SIZES[s], widths[w]);
        if (w % 2 == 0) check_fill(4 * target->most_items / widths[w], widths[w]);
    }
}

// ---- Iota ----

static void check_iota(hipc_dtype_t type, int64_t n, shape_t shape, bool has_start, bool has_step) {
    const size_t bytes = hipc_dtype_bytes(type);
    const int64_t count =
        case_begin(n, "%s, shape %d, start %d, step %d", hipc_dtype_name(type), shape, has_start, has_step);
    char *start = random_items(type, 2, shape), *step = start + bytes;
    if (!has_start) set_value(type, start, 0, 0);
    if (!has_step) set_value(type, step, 0, 1);
    void *wanted = host_array(n, bytes), *out = device_output(count, bytes);
    for (int64_t i = 0; i < n; i++) {
        const volatile double offset = (double)i * (double)get_value(type, step, 0);
        if (is_float(type))
            set_value(type, wanted, i, (double)get_value(type, start, 0) + offset);
        else
            set_bits(wanted, bytes, i, get_bits(start, bytes, 0) + (uint64_t)i * get_bits(step, bytes, 0));
    }
    hipc_plan plan = CASE_PLAN(gather, .max_items = count, .type = type);
    CASE_RUN(plan, count, hipc_iota(plan, out, count, has_start ? start : NULL, has_step ? step : NULL, call));
    expect_items_or_any_nan(out, wanted, type, n, "out");
    case_end();
}

static void iota_of_every_type(void **state) {
    (void)state;
    for (hipc_dtype_t type = HIPC_I8; type <= HIPC_F64; type++)
        for (size_t s = 0; s < COUNT_OF(SIZES); s++) {
            check_iota(type, SIZES[s], SHAPE_RANDOM, true, true);
            check_iota(type, SIZES[s], SHAPE_SPECIAL, true, s % 2);
            check_iota(type, SIZES[s], SHAPE_RANDOM, false, s % 2 == 0);
        }
    check_iota(HIPC_I64, target->most_items, SHAPE_RANDOM, true, true);
}

// Fused, the product would keep bits that the sum then brings out.
static void iota_rounds_the_product(void **state) {
    (void)state;
    case_begin_plain("-1 + 10 * 0.1");
    double *out = device_output(11, 8);
    hipc_plan plan = CASE_PLAN(gather, .max_items = 11, .type = HIPC_F64);
    CASE_RUN(plan, 11, hipc_iota(plan, out, 11, &(double){-1}, &(double){0.1}, call));
    assert_int_equal(get_bits(download(out, 11, 8), 8, 10), 0);
    case_end();
}

// ---- Convert ----

static long double converted(hipc_dtype_t from, hipc_dtype_t to, long double value) {
    if (to == HIPC_BOOL) return value != 0;
    if (is_float(to) || !is_float(from)) return value;
    const int bits = 8 * (int)hipc_dtype_bytes(to);
    const long double least = is_signed_integer(to) ? -ldexpl(1, bits - 1) : 0,
                      most = least + (ldexpl(1, bits) - 1);
    return isnan(value) ? 0 : fminl(fmaxl(truncl(value), least), most);
}

// Numbers of moderate size that lie at a power of two, or halfway between two shorter floats, or one last bit away:
// where limits are off by one, and where rounding twice differs from rounding once.
static void put_near_ties(hipc_dtype_t type, void *items, int64_t begin, int64_t end) {
    const size_t bytes = hipc_dtype_bytes(type);
    static const int precisions[] = {0, 8, 11, 24, 53};
    for (int64_t i = begin; i < end; i++) {
        const int kept = precisions[random_below(COUNT_OF(precisions))];
        const uint64_t odd = UINT64_C(1) << kept | (random_bits() & ((UINT64_C(1) << kept) - 1)) | 1;
        const int exponent = is_float(type) ? (int)random_below(96) - 28 : (int)random_below(63);
        const long double value = ldexpl((long double)odd, exponent - kept) * (random_below(2) ? 1 : -1);
        set_value(type, items, i, is_float(type) ? value : truncl(value));
        set_bits(items, bytes, i, get_bits(items, bytes, i) + (uint64_t)(random_below(3) - 1));
    }
}

static void check_convert(hipc_dtype_t from, hipc_dtype_t to, int64_t n, shape_t shape) {
    const int64_t count = case_begin(n, "%s to %s, shape %d", hipc_dtype_name(from), hipc_dtype_name(to), shape);
    void *items = random_items(from, count, shape), *wanted = host_array(n, hipc_dtype_bytes(to));
    if (shape == SHAPE_RANDOM) put_near_ties(from, items, n / 4, n < 5000 ? n : n / 4 + 5000);
    for (int64_t i = 0; i < n; i++) set_value(to, wanted, i, converted(from, to, get_value(from, items, i)));
    const void *in = device_input(items, count, hipc_dtype_bytes(from));
    void *out = device_output(count, hipc_dtype_bytes(to));
    hipc_plan plan =
        CASE_PLAN(gather, .max_items = count, .type = from, .output_type = to == from ? HIPC_NONE : to);
    CASE_RUN(plan, count, hipc_convert(plan, in, out, count, call));
    expect_items_or_any_nan(out, wanted, to, n, "out");
    case_end();
}

static void convert_between_all_types(void **state) {
    (void)state;
    FOR_EACH_DTYPE_AND_FP8(from) {
        FOR_EACH_DTYPE_AND_FP8(to) {
            check_convert(from, to, 3001, SHAPE_RANDOM);
            check_convert(from, to, 200, SHAPE_SPECIAL);
        }
        for (size_t s = 0; s < COUNT_OF(SIZES); s++)
            check_convert(from, HIPC_BOOL + (from + (int)s) % HIPC_F64, SIZES[s], SHAPE_RANDOM);
    }
    check_convert(HIPC_I64, HIPC_U8, target->most_items, SHAPE_RANDOM);
}

static void past_32_bits(void **state) {
    (void)state;
    const int64_t count = (INT64_C(1) << 32) + 5;
    require_huge(2 * (size_t)count);
    case_begin_plain("2^32 + 5 u8");
    uint8_t *items = device_raw((size_t)count), *bools = device_raw((size_t)count);
    hipc_plan plan = CASE_PLAN(gather, .max_items = count, .type = HIPC_U8, .flags = HIPC_GATHER_DISTINCT);
    hipc_plan to_bool = CASE_PLAN(gather, .max_items = count, .type = HIPC_U8, .output_type = HIPC_BOOL,
                                  .flags = HIPC_GATHER_DISTINCT);
    CASE_RUN(plan, count, hipc_fill(plan, bools, count, &(uint8_t){77}, call));
    assert_memory_equal(download(bools + count - 6, 6, 1), ((const uint8_t[]){77, 77, 77, 77, 77, 77}), 6);
    CASE_RUN(plan, count, hipc_iota(plan, items, count, NULL, NULL, call));
    assert_memory_equal(download(items + count - 6, 6, 1), ((const uint8_t[]){255, 0, 1, 2, 3, 4}), 6);
    CASE_RUN(to_bool, count, hipc_convert(to_bool, items, bools, count, call));
    assert_memory_equal(download(bools + count - 6, 6, 1), ((const uint8_t[]){1, 0, 1, 1, 1, 1}), 6);
    case_end();
}

static void refusals(void **state) {
    (void)state;
    case_begin_plain("refusals");
    hipc_plan typed = CASE_PLAN(gather, .max_items = 8, .type = HIPC_BOOL, .output_type = HIPC_I32);
    hipc_plan untyped = CASE_PLAN(gather, .max_items = 8, .value_bytes = 4);
    const void *in = device_input(host_array(9, 4), 9, 4);
    char *out = device_output(9, 4);
    EXPECT_REFUSED(hipc_fill(untyped, out, 8, NULL, NULL), "value is NULL");
    EXPECT_REFUSED(hipc_fill(untyped, NULL, 8, &(int32_t){1}, NULL), "out is NULL");
    EXPECT_REFUSED(hipc_fill(untyped, out, 9, &(int32_t){1}, NULL), "count is 9");
    EXPECT_REFUSED(hipc_iota(untyped, out, 8, NULL, NULL, NULL), "iota needs");
    EXPECT_UNSUPPORTED(hipc_iota(typed, out, 8, NULL, NULL, NULL), "bool");
    EXPECT_REFUSED(hipc_convert(untyped, in, out, 8, NULL), "convert needs");
    EXPECT_REFUSED(hipc_convert(typed, NULL, out, 8, NULL), "in is NULL");
    EXPECT_REFUSED(hipc_convert(typed, in, out + 1, 8, NULL), "not aligned");
    EXPECT_REFUSED(hipc_convert(typed, out, out, 8, NULL), "overlaps");
    expect_untouched(out, "out");
    case_end();
}

SUITE(gather_values, cmocka_unit_test(fill_of_any_width), cmocka_unit_test(iota_of_every_type),
      cmocka_unit_test(iota_rounds_the_product), cmocka_unit_test(convert_between_all_types),
      cmocka_unit_test(past_32_bits), cmocka_unit_test(refusals))
