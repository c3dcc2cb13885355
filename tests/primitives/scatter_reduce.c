#include "fold.h"
#include "mask.h"

#include <float.h>

// Some are out of range. If `skewed`, most name one group.
static void *random_positions(hipc_dtype_t type, int64_t count, int64_t groups, bool skewed) {
    void *const positions = random_items(type, count, SHAPE_SPECIAL);
    const int64_t heavy = random_below(groups);
    for (int64_t i = 0; i < count; i++)
        if (random_below(50))
            set_value(type, positions, i, skewed && random_below(8) ? heavy : random_below(groups + 1));
    return positions;
}

typedef struct {
    const operation_t *columns;
    int32_t column_count;
    hipc_dtype_t index_type;
    int64_t width, groups;
    int turn; // picks the mask, the skew, and whether to count
} options_t;

static void check_columns(options_t o, int64_t n) {
    const int64_t count =
        case_begin(n, "%d columns from " OPERATION_FORMAT ", width %lld, %lld groups by %s, turn %d",
                   o.column_count, OPERATION_NAMES(o.columns[0]), (long long)o.width, (long long)o.groups,
                   hipc_dtype_name(o.index_type), o.turn);
    const void *const positions = random_positions(o.index_type, count, o.groups, o.turn % 2);
    const test_mask_t mask = random_mask((mask_kind_t)(o.turn % MASK_KINDS), count);
    hipc_scatter_reduce_params_t params = {sizeof params,  count,        o.groups + random_below(3),     o.width,
                                           o.column_count, o.index_type, .plan_flags = case_plan_flags()};
    const void *items[HIPC_MAX_COLUMNS], *in[HIPC_MAX_COLUMNS];
    void *out[HIPC_MAX_COLUMNS];
    for (int c = 0; c < o.column_count; c++) {
        params.types[c] = o.columns[c].type, params.output_types[c] = o.columns[c].output_type,
        params.ops[c] = o.columns[c].op;
        items[c] = foldable_items(o.columns[c], count * o.width);
        in[c] = device_input(items[c], count * o.width, hipc_dtype_bytes(params.types[c]));
        out[c] = device_output(o.groups * o.width, hipc_dtype_bytes(params.output_types[c]));
    }
    int64_t *const counts = o.turn % 5 < 2 || !o.column_count ? device_output(o.groups, sizeof *counts) : NULL;
    const void *const named = device_input(positions, count, hipc_dtype_bytes(o.index_type));
    hipc_plan plan = case_keep_plan(hipc_scatter_reduce_plan_create(case_new_plan(), target->context, &params));
    CASE_RUN(plan, count,
             hipc_scatter_reduce(plan, in, out, named, counts, count, o.groups, masked_call(call, &mask, NULL)));

    int64_t *const group_of = host_array(n, sizeof *group_of), *const wanted_counts =
                                                                   host_array(o.groups, sizeof *wanted_counts);
    for (int64_t i = 0; i < n; i++) {
        const long double position = get_value(o.index_type, positions, i);
        group_of[i] = mask.keeps[i] && position >= 0 && position < o.groups ? (int64_t)position : -1;
        if (group_of[i] >= 0) wanted_counts[group_of[i]]++;
    }
    expect_items(counts, wanted_counts, o.groups, "counts");
    fold_t *const folds = host_array(o.groups * o.width, sizeof *folds);
    for (int c = 0; c < o.column_count; c++) {
        void *const wanted = host_array(o.groups * o.width, hipc_dtype_bytes(params.output_types[c]));
        for (int64_t at = 0; at < o.groups * o.width; at++) folds[at] = fold_begin(o.columns[c], NULL);
        for (int64_t i = 0; i < n * o.width; i++)
            if (group_of[i / o.width] >= 0)
                fold_item(&folds[group_of[i / o.width] * o.width + i % o.width], items[c], i);
        for (int64_t at = 0; at < o.groups * o.width; at++) fold_store(&folds[at], wanted, at);
        expect_folded(o.columns[c], out[c], wanted, o.groups * o.width, "out");
    }
    case_end();
}

static void every_operation_of_scalars_and_rows(void **state) {
    (void)state;
    operation_t list[MOST_OPERATIONS];
    for (int i = 0, count = add_fp8_operations(list, all_operations(list, false)), turn = 0; i < count; i++) {
        if (list[i].op != HIPC_OP_SUM && list[i].op != HIPC_OP_MIN && list[i].op != HIPC_OP_MAX) continue;
        check_columns((options_t){&list[i], 1, HIPC_I8 + turn % 8, 1, 1 + turn * 7 % 300, turn}, 900 + turn);
        check_columns((options_t){&list[i], 1, HIPC_U64 - turn % 8, 2 + turn % 8, 1 + turn * 11 % 200, turn},
                      150 + turn);
        turn++;
    }
}

static const operation_t mixed[HIPC_MAX_COLUMNS] = {
    {HIPC_F32, HIPC_F32, HIPC_OP_SUM}, {HIPC_F64, HIPC_F64, HIPC_OP_SUM},   {HIPC_I32, HIPC_I64, HIPC_OP_SUM},
    {HIPC_F32, HIPC_F32, HIPC_OP_MIN}, {HIPC_BF16, HIPC_BF16, HIPC_OP_SUM}, {HIPC_I64, HIPC_I64, HIPC_OP_MAX},
    {HIPC_U8, HIPC_U8, HIPC_OP_SUM},   {HIPC_BOOL, HIPC_BOOL, HIPC_OP_MIN}};

static void any_number_of_columns_and_groups(void **state) {
    (void)state;
    static const int64_t groups[] = {0, 1, 4, 1000, 5000, 70000};
    const int64_t n = target->emulated ? 20000 : 300000;
    for (int turn = 0; turn <= HIPC_MAX_COLUMNS; turn++)
        check_columns((options_t){mixed, turn, HIPC_I64, 1 + turn % 2, 9, turn}, turn % 3 ? 100 : 0);
    for (int turn = 0; turn < 2 * (int)COUNT_OF(groups); turn++)
        check_columns((options_t){mixed, 4, HIPC_I32, 1, groups[turn / 2], turn}, n);
}

static void rows_of_any_width_and_number(void **state) {
    (void)state;
    static const int64_t shapes[][3] = {{128, 50, 700}, {1030, 5, 70}, {2052, 90, 40},
                                        {3, 1, 40000},  {4, 6, 40000}, {2, 9000, 9000}};
    for (int turn = 0; turn < 2 * (int)COUNT_OF(shapes); turn++)
        check_columns(
            (options_t){&mixed[turn % 5], 2, HIPC_I64, shapes[turn / 2][0], shapes[turn / 2][1], 3 * turn},
            shapes[turn / 2][2]);
}

// ---- Sums that round ----

static void *sum_by_group(hipc_dtype_t type, hipc_dtype_t output_type, const void *items, const int32_t *positions,
                          int64_t count, int64_t groups) {
    const void *const in = device_input(items, count, hipc_dtype_bytes(type)), *const named =
                                                                                   device_input(positions, count,
                                                                                                sizeof *positions);
    void *const out = device_output(groups, hipc_dtype_bytes(output_type));
    hipc_plan plan = CASE_PLAN(scatter_reduce, .max_items = count, .max_groups = groups, .columns = 1,
                               .index_type = HIPC_I32, .types = {type}, .output_types = {output_type});
    CASE_RUN(plan, count, hipc_scatter_reduce(plan, &in, &out, named, NULL, count, groups, call));
    return out;
}

// Each group has pairs of any size that cancel, and a few items whose sum fits a long double but not the output.
static void check_exact_sums(hipc_dtype_t type, hipc_dtype_t output_type, int64_t groups) {
    case_begin_plain("%s into %s, %lld groups", hipc_dtype_name(type), hipc_dtype_name(output_type),
                     (long long)groups);
    enum { COUNT = 12000, THIRD = COUNT / 3 };
    const int64_t busy = groups < 900 ? groups : 900;
    void *const items = random_items(type, COUNT, SHAPE_RANDOM), *const wanted = host_array(
                                                                     groups, hipc_dtype_bytes(output_type));
    int32_t *const positions = host_array(COUNT, sizeof *positions);
    long double *const sums = host_array(busy, sizeof *sums);
    for (int64_t i = 0; i < THIRD; i++) {
        const int64_t group = random_below(busy);
        const int exponent = type == HIPC_F16 ? -30 : (int)(group * 37 % 250) - 170;
        if (!isfinite(get_value(type, items, i))) set_value(type, items, i, 1);
        set_value(type, items, COUNT - 1 - i, -get_value(type, items, i));
        set_value(type, items, THIRD + i,
                  ldexpl(random_below(1 << 24) - (1 << 23), exponent + (int)random_below(22)));
        positions[i] = positions[COUNT - 1 - i] = (int32_t)(random_below(busy) * (groups / busy));
        positions[THIRD + i] = (int32_t)(group * (groups / busy));
        sums[group] += get_value(type, items, THIRD + i);
    }
    for (int64_t group = 0; group < busy; group++)
        set_value(output_type, wanted, group * (groups / busy), sums[group]);
    expect_items(sum_by_group(type, output_type, items, positions, COUNT, groups), wanted, groups, "out");
    case_end();
}

static void narrow_floats_add_exactly(void **state) {
    (void)state;
    check_exact_sums(HIPC_F32, HIPC_F32, 3);
    check_exact_sums(HIPC_F32, HIPC_F32, 900);
    check_exact_sums(HIPC_F32, HIPC_F64, 900);
    check_exact_sums(HIPC_BF16, HIPC_BF16, 900);
    check_exact_sums(HIPC_F16, HIPC_F16, 900);
    check_exact_sums(HIPC_F16, HIPC_F32, 900);
    check_exact_sums(HIPC_F32, HIPC_F32, 1500000); // more than one table holds
}

static void corners_add_as_floats_do(void **state) {
    (void)state;
    enum { TERMS = 3 };
    // Three items and their sum. In the last two, a far smaller item breaks a tie.
    static const float sums[][TERMS + 1] = {{INFINITY, 1, -FLT_MAX, INFINITY},
                                            {-INFINITY, -INFINITY, 1, -INFINITY},
                                            {INFINITY, -INFINITY, 1, NAN},
                                            {1, NAN, 1, NAN},
                                            {FLT_MAX, FLT_MAX, 0, INFINITY},
                                            {FLT_MAX, FLT_MAX, -FLT_MAX, FLT_MAX},
                                            {-0.0F, -0.0F, -0.0F, 0},
                                            {0x1p-149F, 0x1p-149F, 0, 0x1p-148F},
                                            {0x1p100F, 0x1p76F, 0x1p-140F, 0x1p100F + 0x1p77F},
                                            {-0x1p100F, -0x3p76F, 0x1p-140F, -0x1p100F - 0x1p77F}};
    for (hipc_dtype_t type = HIPC_F32; type <= HIPC_F64; type++) {
        case_begin_plain("%s", hipc_dtype_name(type));
        const int64_t groups = type == HIPC_F32 ? COUNT_OF(sums) : 4;
        double items[COUNT_OF(sums) * TERMS], wanted[COUNT_OF(sums)];
        int32_t positions[COUNT_OF(sums) * TERMS];
        for (int32_t i = 0; i < groups * TERMS; i++) {
            positions[i] = i / TERMS;
            set_value(type, items, i, sums[i / TERMS][i % TERMS]);
            set_value(type, wanted, i / TERMS, sums[i / TERMS][TERMS]);
        }
        expect_folded((operation_t){type, type, HIPC_OP_SUM},
                      sum_by_group(type, type, items, positions, groups * TERMS, groups), wanted, groups, "out");
        case_end();
    }
}

// Each group has a scale of its own, from the denormals to the greatest numbers.
static void check_f64_sums(int32_t spacing) {
    enum { COUNT = 20000, GROUPS = 2000 };
    case_begin_plain("f64, into one group of every %d", spacing);
    double *const items = host_array(COUNT, sizeof *items);
    int32_t *const positions = host_array(COUNT, sizeof *positions);
    long double(*const sums)[3] =
        host_array(GROUPS, sizeof *sums); // of the items, of their magnitudes, and of ones
    for (int64_t i = 0; i < COUNT; i++) {
        const int32_t group = (int32_t)random_below(1 + random_below(GROUPS));
        positions[i] = group * spacing;
        items[i] =
            ldexp((double)(int64_t)random_bits(), group * 997 % 2080 - 1130 - (int)random_below(i % 2 ? 4 : 90));
        sums[group][0] += items[i], sums[group][1] += fabs(items[i]), sums[group][2]++;
    }
    const int64_t places = (int64_t)GROUPS * spacing;
    const double *const got =
        download(sum_by_group(HIPC_F64, HIPC_F64, items, positions, COUNT, places), places, sizeof *got);
    for (int32_t at = 0; at < places; at++) {
        const long double *const sum = at % spacing ? (const long double[3]){0} : sums[at / spacing];
        if (!(fabsl(got[at] - sum[0]) <= (sum[2] - 1) * 0x1.01p-53L * sum[1]))
            case_fail("group %d is %a, not %La", at, got[at], sum[0]);
    }
    case_end();
}

static void f64_sums_keep_the_plain_bound(void **state) {
    (void)state;
    check_f64_sums(1);
    check_f64_sums(2100); // more than one table holds
}

// A cell holds 2^24 of the greatest terms. A GPU's block has all cells of one group, but not of many.
static void cells_carry(void **state) {
    (void)state;
    const int64_t count = (1 << 24) + (1 << 18);
    for (int turn = 0; turn < (target->emulated ? 2 : 4); turn++) {
        const int sign = turn % 3 ? 1 : -1, groups = turn % 2 ? 5000 : 1;
        case_begin_plain("sign %d, %d groups", sign, groups);
        const float item = (float)sign * 0x1.fffffep0F;
        void *const in = device_raw(count * sizeof item), *const positions = device_raw(count),
                    *const out = device_output(groups, sizeof(double));
        device_tile(in, count * sizeof item, &item, sizeof item);
        device_tile(positions, count, "", 1);
        hipc_plan plan = CASE_PLAN(scatter_reduce, .max_items = count, .max_groups = groups, .columns = 1,
                                   .index_type = HIPC_U8, .types = {HIPC_F32}, .output_types = {HIPC_F64});
        CASE_RUN(plan, count,
                 hipc_scatter_reduce(plan, (const void *[]){in}, &out, positions, NULL, count, groups, call));
        double *const wanted = host_array(groups, sizeof *wanted);
        wanted[0] = (double)count * item;
        expect_items(out, wanted, groups, "out");
        case_end();
    }
}

static void bad_calls_are_refused(void **state) {
    (void)state;
    case_begin_plain("refusals");
    const hipc_status_t invalid = HIPC_ERROR_INVALID_ARGUMENT;
    EXPECT_PLAN_ERROR(invalid, "columns is 9", scatter_reduce, .columns = 9);
    EXPECT_PLAN_ERROR(invalid, "column 0: it has a type", scatter_reduce, .types = {HIPC_F32});
    EXPECT_PLAN_ERROR(invalid, "column 1: type is 0", scatter_reduce, .columns = 2, .types = {HIPC_F32});
    EXPECT_PLAN_ERROR(invalid, "index_type is 12", scatter_reduce, .index_type = HIPC_F32);
    EXPECT_PLAN_ERROR(invalid, "width is", scatter_reduce, .max_groups = 1 << 30, .width = 1 << 30);
    EXPECT_PLAN_ERROR(HIPC_ERROR_UNSUPPORTED, "only sum, min and max", scatter_reduce, .columns = 1,
                      .types = {HIPC_F32}, .ops = {HIPC_OP_PRODUCT});
    hipc_plan counter = CASE_PLAN(scatter_reduce, .max_groups = 2),
              summer = CASE_PLAN(scatter_reduce, .columns = 1, .types = {HIPC_F32});
    EXPECT_REFUSED(hipc_scatter_reduce(counter, NULL, NULL, NULL, NULL, 0, 2, NULL), "counts is NULL");
    EXPECT_REFUSED(hipc_scatter_reduce(counter, NULL, NULL, NULL, NULL, 0, 3, NULL), "max_groups, 2");
    EXPECT_REFUSED(hipc_scatter_reduce(summer, NULL, NULL, NULL, NULL, 0, 0, NULL), "in is NULL");
    case_end();
}

SUITE(scatter_reduce, cmocka_unit_test(every_operation_of_scalars_and_rows),
      cmocka_unit_test(any_number_of_columns_and_groups), cmocka_unit_test(rows_of_any_width_and_number),
      cmocka_unit_test(narrow_floats_add_exactly), cmocka_unit_test(corners_add_as_floats_do),
      cmocka_unit_test(f64_sums_keep_the_plain_bound), cmocka_unit_test(cells_carry),
      cmocka_unit_test(bad_calls_are_refused))
