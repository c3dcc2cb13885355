// Few calls that between them reach many kernels. tests/sanitize_gpu.sh names the tuned kernels that they miss.
#include "entry_case.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    call_shape_t shapes[MAX_SHAPES];
    int count;
} shape_list_t;

static void add(shape_list_t *list, call_shape_t shape) {
    assert_true(list->count < MAX_SHAPES);
    list->shapes[list->count++] = shape;
}

const char *shape_name(const call_shape_t *shape) {
    static char name[200];
    snprintf(name, sizeof name,
             "%s of %" PRId64 " %s, %d-byte values, flags %#x, length %" PRId64 ", other %" PRId64 "%s",
             shape->entry->name, shape->count, hipc_dtype_name(shape->options.type), shape->options.value_bytes,
             shape->options.flags, shape->segment_length, shape->other, shape->in_place ? ", in place" : "");
    return name;
}

// ---- Sorts ----

// An engine is chosen by the count, and its time follows the items that exist.
static void add_large_sort(shape_list_t *list, plan_options_t options) {
    const int64_t count = hipc_dtype_bytes(options.type) == 4 ? 5 << 20 : 3 << 20;
    add(list, (call_shape_t){find_entry_point("radix_sort"), options, count, .enough = 120000});
    options.flags = HIPC_SORT_BIT_RANGE;
    options.end_bit = 28;
    if (hipc_dtype_bytes(options.type) >= 4)
        add(list, (call_shape_t){find_entry_point("radix_sort"), options, count, .enough = 60000});
}

// For all pairs, a search, and a grid; then segments of all lengths at once, a few long ones, one that is cut into
// chunks, one digit, and two.
static void add_small_sorts(shape_list_t *list, plan_options_t options) {
    const entry_point_t *const whole = find_entry_point("radix_sort");
    const entry_point_t *const segmented = find_entry_point("radix_sort_segmented");
    const bool pairs = options.value_bytes == 4;
    const bool narrow = hipc_dtype_bytes(options.type) <= 2; // these take more segments before they are listed
    add(list, (call_shape_t){whole, options, .count = 300, .in_place = pairs});
    add(list, (call_shape_t){whole, options, .count = pairs ? 6001 : 20001, .in_place = options.value_bytes == 8});
    add(list, (call_shape_t){segmented, options, narrow ? 40001 : 12001, .segment_length = narrow ? 8 : 16});
    if (pairs) add(list, (call_shape_t){whole, options, .count = 40001});
    if (options.value_bytes == 3) add(list, (call_shape_t){whole, options, .count = 15001, .in_place = true});
    if (pairs) add(list, (call_shape_t){segmented, options, 30001, .segment_length = 40000});
    if (pairs && options.type == HIPC_I16)
        add(list, (call_shape_t){segmented, options, 140001, .segment_length = 200000});
    options.flags = HIPC_SORT_BIT_RANGE;
    options.end_bit = 6;
    if (pairs) add(list, (call_shape_t){whole, options, .count = 500});
    options.end_bit = 18; // by passes: with more, odd values are gathered
    if (options.value_bytes == 3 && !narrow) add(list, (call_shape_t){whole, options, 20001, .in_place = true});
}

const call_shape_t *sort_shapes(int *count) {
    static shape_list_t list;
    static const hipc_dtype_t types[] = {HIPC_U8, HIPC_I16, HIPC_U32, HIPC_I64};
    static const int32_t widths[] = {0, 3, 4, 8};
    list.count = 0;
    for (size_t t = 0; t < COUNT_OF(types); t++)
        for (size_t w = 0; w < COUNT_OF(widths); w++) {
            const plan_options_t options = {.type = types[t], .value_bytes = widths[w]};
            add_small_sorts(&list, options);
            if (widths[w] != 3 && (hipc_dtype_bytes(types[t]) >= 4 || widths[w] != 8))
                add_large_sort(&list, options);
        }
    for (hipc_dtype_t type = HIPC_F32; type <= HIPC_F64; type++) // keys alone that must keep their order
        add(&list, (call_shape_t){find_entry_point("radix_sort"),
                                  {.type = type, .flags = HIPC_SORT_NANS_BY_BITS},
                                  5 << 20,
                                  .enough = 60000});
    *count = list.count;
    return list.shapes;
}

// ---- The other primitives ----

const call_shape_t *other_shapes(int *count) {
    static const struct {
        const char *name;
        hipc_dtype_t type;
        int64_t count, segment_length, other;
    } special[] = {
        {"histogram_even", HIPC_U8, 100001, 0, 200},
        {"histogram_even", HIPC_I32, 100001, 0, 200},
        {"histogram_even", HIPC_I32, 100001, 0, 300000},
        {"reduce_segmented", HIPC_F32, 100001, 30000, 0},
        {"scan_segmented", HIPC_F32, 100001, 30000, 0},
        {"scan", HIPC_F32, 100001, 0, 0},
        {"reduce_by_key", HIPC_F32, 100001, 0, 0},
        {"topk", HIPC_U32, 100001, 0, 100},
        {"topk_segmented", HIPC_U32, 100001, 30000, 100},
        {"scatter_reduce", HIPC_F32, 100001, 0, 100},
        {"scatter_reduce", HIPC_F64, 100001, 0, 30000},
        {"topk", HIPC_U32, 200001, 0, 1000},
        {"topk_segmented", HIPC_U32, 100001, 3000, 200},
        {"sample", HIPC_F32, 200001, 150000, 0},
        {"quantile", HIPC_F32, 200001, 0, 0},
        {"topk_segmented", HIPC_F32, 60001, 30000, 500},
        {"sample", HIPC_F32, 60001, 30000, 0},
        {"quantile_segmented", HIPC_F32, 10001, 100, 0},
        {"quantile_segmented", HIPC_F32, 10001, 700, 0},
        {"reduce_segmented", HIPC_F32, 10000, 10, 0},
    };
    static shape_list_t list;
    list.count = 0;
    FOR_EACH_ENTRY_POINT(entry)
    if (entry->kind != PLAN_radix_sort) add(&list, (call_shape_t){entry, plain_options(entry), .count = 30001});
    FOR_EACH_ENTRY_POINT(entry) // a single tile has kernels of its own
    if (entry->kind == PLAN_select || entry->kind == PLAN_partition || entry->kind == PLAN_reduce ||
        entry->kind == PLAN_scan || entry->kind == PLAN_run_length)
        add(&list, (call_shape_t){entry, plain_options(entry), .count = 3001});
    for (size_t i = 0; i < COUNT_OF(special); i++) {
        const entry_point_t *const entry = find_entry_point(special[i].name);
        plan_options_t options = plain_options(entry);
        options.type = special[i].type;
        add(&list, (call_shape_t){entry, options, special[i].count, .segment_length = special[i].segment_length,
                                  .other = special[i].other});
    }
    *count = list.count;
    return list.shapes;
}
