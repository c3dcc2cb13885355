#include "axis.h"
#include "fold.h"

static void check_scan(operation_t what, const int64_t shape[3], bool exclusive) {
    const int64_t outer = shape[0], n = shape[1], inner = shape[2];
    const int64_t length =
        begin_axis_case(shape, OPERATION_FORMAT ", exclusive %d", OPERATION_NAMES(what), exclusive);
    const int64_t count = outer * length * inner;
    const size_t bytes = hipc_dtype_bytes(what.type), out_bytes = hipc_dtype_bytes(what.output_type);
    const void *const items = foldable_items(what, count), *const initial = foldable_initial(what);
    const bool in_place = bytes == out_bytes && random_below(3) == 0;
    void *const out = in_place ? device_in_out(items, count, bytes) : device_output(count, out_bytes);
    const void *const in = in_place ? out : device_input(items, count, bytes);
    void *const wanted = download(out, count, out_bytes);
    hipc_plan plan = CASE_PLAN(scan, .max_items = count > length ? count : length, .type = what.type,
                               .output_type = what.output_type, .op = what.op,
                               .flags = HIPC_SCAN_ALONG_AXIS | (exclusive ? HIPC_SCAN_EXCLUSIVE : 0));
    CASE_RUN(plan, count, hipc_scan_axis(plan, in, out, outer, length, inner, initial, call));

    for (int64_t column = 0; column < outer * inner; column++) {
        fold_t fold = fold_begin(what, initial);
        for (int64_t row = 0, at = column / inner * length * inner + column % inner; row < n; row++, at += inner) {
            if (exclusive) fold_store(&fold, wanted, at);
            fold_item(&fold, items, at);
            if (!exclusive) fold_store(&fold, wanted, at);
        }
    }
    expect_folded(what, out, wanted, count, "out");
    case_end();
}

static void every_operation_scans(void **state) {
    (void)state;
    operation_t list[MOST_OPERATIONS];
    for (int i = 0, count = all_operations(list, false); i < count; i++)
        check_scan(list[i], (int64_t[]){1 + i % 2, 100 + i, 2 + i % 7}, i % 3 == 0);
}

static void any_shape_is_scanned(void **state) {
    (void)state;
    static const operation_t some[] = {
        {HIPC_F32, HIPC_F32, HIPC_OP_SUM}, {HIPC_U8, HIPC_I64, HIPC_OP_SUM}, {HIPC_F16, HIPC_F16, HIPC_OP_MAX}};
    for (size_t s = 0, turn = 0; s < COUNT_OF(axis_shapes); s++)
        for (int t = 0; t < (target->emulated ? 2 : 6); t++, turn++)
            check_scan(some[turn % COUNT_OF(some)], axis_shapes[s], turn % 4 == 1);
}

// With enough columns for half the processors, a block goes down each band of them.
static int64_t columns_for_bands(void) { return target->emulated ? 37 : 2051; }

static void bands_of_columns(void **state) {
    (void)state;
    operation_t list[MOST_OPERATIONS];
    for (int i = 0, count = all_operations(list, false); i < count; i += target->emulated ? 1 : 7)
        check_scan(list[i], (int64_t[]){1, 256 + random_below(400), columns_for_bands() + i % 2}, i % 3 == 0);
}

static void check_never_falls(int64_t length, int64_t inner) {
    const int64_t count = length * inner;
    case_begin_plain("%lld columns of zeros and tenths", (long long)inner);
    float *const items = host_array(count, sizeof *items);
    for (int64_t i = 0; i < count; i++) items[i] = random_below(2) ? 0.1F : 0;
    float *const out = device_output(count, sizeof *out);
    hipc_plan plan = CASE_PLAN(scan, .max_items = count, .type = HIPC_F32, .flags = HIPC_SCAN_ALONG_AXIS);
    CASE_RUN(plan, count,
             hipc_scan_axis(plan, device_input(items, count, sizeof *items), out, 1, length, inner, &(float){0.3F},
                            call));
    const float *const sums = download(out, count, sizeof *out);
    for (int64_t i = inner; i < count; i++)
        if (items[i] == 0 ? sums[i] != sums[i - inner] : sums[i] < sums[i - inner])
            case_fail("item %lld takes %a to %a", (long long)i, sums[i - inner], sums[i]);
    case_end();
}

static void a_sum_never_falls(void **state) {
    (void)state;
    check_never_falls(30000, 3);
    check_never_falls(1600, columns_for_bands());
}

SUITE(scan_axis, cmocka_unit_test(every_operation_scans), cmocka_unit_test(any_shape_is_scanned),
      cmocka_unit_test(bands_of_columns), cmocka_unit_test(a_sum_never_falls))
