#include "entry_case.h"

#include "primitives/one_pass.h"

#include <stdio.h>

enum { MOST_BINS = 70000, MOST_RESULTS = 200000 };

static bool is_named(const entry_point_t *entry, const char *word) { return strstr(entry->name, word); }
static bool folds(const entry_point_t *entry) {
    return entry->kind == PLAN_reduce || entry->kind == PLAN_scan || entry->kind == PLAN_scatter_reduce;
}
static uint32_t axis_flag(const entry_point_t *entry) {
    return !(entry->takes & TAKES_AXIS) ? 0
           : entry->kind == PLAN_scan   ? HIPC_SCAN_ALONG_AXIS
                                        : HIPC_REDUCE_ALONG_AXIS;
}
static hipc_dtype_t any_type(void) { return dtype_by_turn((int)random_below(HIPC_F64)); }

int64_t up_to(int64_t most) { return random_below((most >> random_below(64 - __builtin_clzll(most | 1))) + 1); }

// ---- Options ----

plan_options_t plain_options(const entry_point_t *entry) {
    return (plan_options_t){.type = entry->kind == PLAN_spmv     ? HIPC_F64
                                    : entry->kind == PLAN_sample ? HIPC_F32
                                                                 : HIPC_I64,
                            .key_type = HIPC_I64,
                            .value_bytes = 8,
                            .channels = is_named(entry, "channels") ? 2 : 1,
                            .flags = axis_flag(entry)};
}

static void choose_operator(const entry_point_t *entry, plan_options_t *o) {
    // A product of floats rounds, and so depends on the order.
    do o->op = (hipc_op_t)random_below(HIPC_OP_XOR + 1);
    while ((is_float(o->type) && (o->op >= HIPC_OP_AND || o->op == HIPC_OP_PRODUCT)) ||
           (entry->kind == PLAN_scatter_reduce && (o->op == HIPC_OP_PRODUCT || o->op > HIPC_OP_MAX)) ||
           (entry->kind == PLAN_scan && (o->op == HIPC_OP_ARGMIN || o->op == HIPC_OP_ARGMAX)));
    if (o->op > HIPC_OP_PRODUCT || hipc_dtype_bytes(o->type) == 8 || random_below(2)) return;
    if (is_float(o->type))
        o->output_type = o->type == HIPC_F32 ? HIPC_F64 : HIPC_F32;
    else
        o->output_type = HIPC_U64 - (hipc_dtype_t)random_below(hipc_dtype_bytes(o->type) == 4 ? 2 : 4);
}

// For a reduction that is not by key.
static void choose_map(plan_options_t *o) {
    static const uint32_t maps[] = {0, 0, 0, 0, HIPC_REDUCE_SQUARE, HIPC_REDUCE_ABS};
    o->flags = maps[random_below(COUNT_OF(maps))];
    if (o->op == HIPC_OP_MAX && random_below(2)) o->op = HIPC_OP_MIN_MAX;
    if (o->flags || o->op == HIPC_OP_MIN_MAX) o->key_type = HIPC_NONE;
}

static void choose_values(const entry_point_t *entry, plan_options_t *o) {
    static const int32_t widths[] = {0, 0, 1, 2, 3, 4, 4, 8, 8, 12, 16, 21};
    const bool positions = random_below(4) == 0;
    o->value_bytes = positions ? 4 << random_below(2) : widths[random_below(COUNT_OF(widths))];
    o->flags = positions ? indices_flag(entry->kind) : 0;
}

static void choose_order(plan_options_t *o) {
    if (random_below(2)) o->flags |= HIPC_SORT_DESCENDING;
    if (is_float(o->type) || o->type == HIPC_BOOL || random_below(4)) return;
    o->flags |= HIPC_SORT_BIT_RANGE;
    o->end_bit = (int32_t)random_below(8 * (int64_t)hipc_dtype_bytes(o->type) + 1);
    o->begin_bit = (int32_t)random_below(o->end_bit + 1);
}

plan_options_t random_options(const entry_point_t *entry) {
    plan_options_t o = {
        .type = any_type(), .key_type = any_type(), .index_type = random_below(2) ? HIPC_I32 : HIPC_I64};
    const uint32_t only_flag = (uint32_t)random_below(2);
    if (indices_flag(entry->kind)) choose_values(entry, &o);
    if (folds(entry)) choose_operator(entry, &o);
    switch (entry->kind) {
    case PLAN_radix_sort: choose_order(&o); break;
    case PLAN_merge_sort:
        if (random_below(2)) o.key_type = HIPC_NONE;
        o.descending = (uint32_t)random_below(o.key_type ? 4 : 2);
        break;
    case PLAN_histogram:
        o.flags = only_flag;
        o.channels = is_named(entry, "channels") ? 1 + (int32_t)random_below(MAX_TEST_CHANNELS) : 1;
        if (random_below(4) == 0) o.output_type = HIPC_F64;
        break;
    case PLAN_spmv:
        o.flags = only_flag;
        o.type = random_below(2) ? HIPC_F32 : HIPC_F64;
        break;
    case PLAN_gather:
        if (is_named(entry, "iota") && o.type == HIPC_BOOL) o.type = HIPC_U8;
        if (is_named(entry, "convert")) o.output_type = any_type();
        if (entry->takes & TAKES_OTHER && random_below(3) == 0)
            o.type = HIPC_NONE, o.value_bytes = 1 + (int32_t)up_to(40);
        break;
    case PLAN_reduce:
        if (!is_named(entry, "by_key")) choose_map(&o);
        break;
    case PLAN_batch_copy: o.value_bytes = 1 + (int32_t)up_to(200); break;
    case PLAN_scatter_reduce: o.channels = random_below(3) ? 1 : 2 + (int32_t)random_below(4); break;
    case PLAN_sample: o.type = HIPC_F16 + (hipc_dtype_t)random_below(3); break;
    case PLAN_topk: o.flags = only_flag | (random_below(3) ? 0 : HIPC_TOPK_UNSORTED); break;
    case PLAN_scan:
    case PLAN_adjacent:
    case PLAN_search: o.flags = only_flag; break;
    default: break;
    }
    o.flags |= axis_flag(entry);
    return o;
}

// ---- Contents ----

// Back ends may differ in which NaN arithmetic gives, in rounding, and in the order of equal keys without values.
static bool needs_small_floats(const entry_case_t *c, const array_role_t *role) {
    const plan_kind_t kind = c->entry->kind;
    if (kind == PLAN_radix_sort || kind == PLAN_merge_sort) return !c->options.value_bytes;
    if (kind == PLAN_gather) return !(c->entry->takes & TAKES_OTHER);
    return role->contents != OF_KEYS && (folds(c->entry) || kind == PLAN_spmv || is_named(c->entry, "difference"));
}

static void *numbers_between(hipc_dtype_t type, int64_t length, int64_t least, int64_t most) {
    void *const items = host_array(length, hipc_dtype_bytes(type));
    for (int64_t i = 0; i < length; i++) set_value(type, items, i, least + random_below(most - least + 1));
    return items;
}

typedef struct {
    hipc_dtype_t type;
    const void *items;
    int direction;
} ordering_t;

static int compare_items(const void *with, int64_t a, int64_t b) {
    const ordering_t *const o = with;
    return o->direction * compare_values(get_value(o->type, o->items, a), get_value(o->type, o->items, b));
}

static void *in_order(const ordering_t *ordering, int64_t length) {
    const size_t bytes = hipc_dtype_bytes(ordering->type);
    const int64_t *const order = stable_order(length, compare_items, ordering);
    void *const sorted = host_array(length, bytes);
    for (int64_t i = 0; i < length; i++) set_bits(sorted, bytes, i, get_bits(ordering->items, bytes, order[i]));
    return sorted;
}

// Stretches that are uniform, all equal, clustered, sparse, rising and dense: an adaptive sort has a way for each.
static void *mixed_keys(hipc_dtype_t type, int64_t n) {
    const size_t bytes = hipc_dtype_bytes(type);
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    void *const keys = host_array(n, bytes);
    for (int64_t i = 0; i < n; i++) {
        const uint64_t random = random_bits(), cluster = random % 40 * odd;
        const uint64_t spreads[] = {
            random,         odd, cluster + (random >> 55), random & random >> 7 & random << 13, 3 * (uint64_t)i,
            ~(random >> 53)};
        set_bits(keys, bytes, i, spreads[i * (int64_t)COUNT_OF(spreads) / n]);
    }
    return keys;
}

// A batched copy's lengths, or its places in the output, which leave room for any of those.
static void *copied_ranges(hipc_dtype_t type, int64_t length, bool places) {
    enum { LONGEST = 3 };
    void *const numbers = numbers_between(type, length, -1, LONGEST);
    for (int64_t i = 0; i < length && places; i++) set_value(type, numbers, i, LONGEST * (i - 1));
    return numbers;
}

static void *scaled(hipc_dtype_t type, int64_t length, int64_t least, int64_t most, long double unit) {
    void *const numbers = numbers_between(type, length, least, most);
    for (int64_t i = 0; i < length; i++) set_value(type, numbers, i, get_value(type, numbers, i) * unit);
    return numbers;
}

static void *unordered_contents(const entry_case_t *c, int array, int64_t length) {
    const array_role_t *const role = &c->entry->arrays[array];
    const hipc_dtype_t type = array_type(c->entry, array, &c->options);
    const arguments_t *const a = &c->arguments;
    if (c->shape && c->entry->kind == PLAN_radix_sort && array == 0) return mixed_keys(type, length);
    if (!type || (role->use & USE_OUT && c->entry->kind != PLAN_spmv))
        return random_bytes(length, array_item_bytes(c->entry, array, &c->options));
    if (role->contents == OF_FLAGS) return flags_of_any_density(length);
    if (role->contents == OF_FRACTIONS) return scaled(type, length, -50, 1100, 0.001L);
    if (c->entry->kind == PLAN_sample && role->contents == OF_ITEMS && (c->shape || random_below(4)))
        return scaled(type, length, -5000, 5000, 0.001L);
    if (role->contents == OF_EDGES)
        return numbers_between(type, length, type == HIPC_U64 ? 0 : -100, up_to(1 << 20));
    if (role->contents == OF_INDICES) {
        if (c->entry->kind == PLAN_batch_copy && array > 2) return copied_ranges(type, length, array == 3);
        if (c->entry->kind == PLAN_run_length || c->entry->kind == PLAN_sample)
            return numbers_between(type, length, -1, up_to(50));
        return numbers_between(type, length, -2, (role->use & USE_SORTED ? a->count : a->other) + 2);
    }
    if (is_float(type) && needs_small_floats(c, role))
        return numbers_between(type, length, c->entry->kind == PLAN_spmv ? 1 : -2, 2);
    return random_keys(type, length);
}

static void *contents(const entry_case_t *c, int array, int64_t length) {
    const array_role_t *const role = &c->entry->arrays[array];
    void *const items = unordered_contents(c, array, length);
    if (!(role->use & USE_SORTED)) return items;
    const bool falling = c->entry->kind == PLAN_search ? c->options.flags & HIPC_SEARCH_DESCENDING
                                                       : c->options.descending >> (role->contents == OF_KEYS) & 1;
    return in_order(&(ordering_t){array_type(c->entry, array, &c->options), items, falling ? -1 : 1}, length);
}

// ---- Arguments ----

static void choose_scalars(entry_case_t *c, bool varied) {
    const plan_options_t *const o = &c->options;
    arguments_t *const a = &c->arguments;
    hipc_dtype_t type = o->output_type ? o->output_type : o->type;
    if (c->entry->kind == PLAN_histogram) {
        if (!o->output_type && type != HIPC_U64) type = is_float(type) ? HIPC_F64 : HIPC_I64;
        a->first = numbers_between(type, MAX_TEST_CHANNELS, type == HIPC_U64 ? 0 : -200, 2);
        a->second = numbers_between(type, MAX_TEST_CHANNELS, 3, 3 + up_to(INT64_C(1) << 62));
    } else if (type && (c->entry->kind == PLAN_gather || (o->op != HIPC_OP_ARGMIN && o->op != HIPC_OP_ARGMAX &&
                                                          o->op != HIPC_OP_MIN_MAX && random_below(2)))) {
        a->first = numbers_between(type, 1, 0, 3);
        a->second = numbers_between(type, 1, 1, 3);
    }
    if (c->entry->takes & TAKES_PREDICATE) {
        hipc_predicate_t *const predicate = host_array(1, sizeof *predicate);
        *predicate = random_predicate(type, 0);
        a->predicate = predicate;
    }
    a->beta = varied && random_below(2);
}

// Returns the same segments for the host.
static hipc_segments_t choose_counts(entry_case_t *c, int64_t n, bool varied) {
    arguments_t *const a = &c->arguments;
    const bool segmented = c->entry->takes & TAKES_SEGMENTS || c->entry->kind == PLAN_spmv;
    const layout_t plain_layout = c->shape && c->shape->rows ? LAYOUT_ROWS : LAYOUT_CSR;
    const layout_t layout =
        !varied ? plain_layout
                : (layout_t)random_below(c->entry->kind == PLAN_reduce ? LAYOUTS : LAYOUT_OVERLAPPING);
    test_segments_t *const made = host_array(1, sizeof *made);
    const int64_t length = c->shape && c->shape->segment_length ? c->shape->segment_length : 20;
    if (segmented) *made = random_segments(layout, a->count, n, varied ? 1 + up_to(a->count) : length);
    a->segments = &made->segments;

    if (c->entry->takes & TAKES_OTHER) a->other = varied ? up_to(2 * a->count + 2) : a->count / 2;
    if (c->entry->kind == PLAN_histogram) a->other = 1 + a->other % MOST_BINS;
    if (c->entry->kind == PLAN_topk) a->other %= 2 + MOST_RESULTS / (made->segments.count + 1);
    if (c->shape && c->shape->other) a->other = c->shape->other;

    const int64_t spare = varied && random_below(4) == 0 ? up_to(target->most_items) : 0;
    c->options.max_items = items_of_call(c->entry, a) + spare;
    c->options.max_segments = made->segments.count;
    c->options.max_other = a->other;
    return (hipc_segments_t){sizeof(hipc_segments_t), made->segments.count, .begin = made->begin, .end = made->end};
}

// Makes the array on the device, and returns its twin on the host.
static void *make_array(entry_case_t *c, int array, bool varied) {
    const array_role_t *const role = &c->entry->arrays[array];
    const size_t bytes = array_item_bytes(c->entry, array, &c->options);
    const int64_t length = array_length(c->entry, array, &c->options, &c->arguments);
    void **const on_device = &c->arguments.arrays[array];
    if (!bytes) return NULL;
    if (*on_device) return download(*on_device, length, bytes); // in place

    void *const items = contents(c, array, length);
    const bool may_share =
        role[1].use & USE_IN_PLACE && array_item_bytes(c->entry, array + 1, &c->options) == bytes;
    const bool shared = may_share && (varied ? random_below(3) == 0 : c->shape && c->shape->in_place);
    if (shared || role->use & USE_OUT)
        *on_device = device_in_out(items, length, bytes);
    else
        *on_device = (void *)device_input(items, length, bytes);
    if (shared) on_device[1] = *on_device;
    return items;
}

static void work_out_results(const entry_case_t *c, arguments_t *on_host, int64_t n) {
    static hipc_context_t one_thread;
    const hipc_context_params_t params = {sizeof params, HIPC_BACKEND_CPU, .cpu_threads = 1};
    if (!one_thread) expect_ok(hipc_context_create(&one_thread, &params));
    // A merge's positions depend on the count as well as on the items that exist, and so does which k is refused.
    const hipc_call_t call = {sizeof call, .device_count = &n};
    if (c->entry->kind != PLAN_merge_sort && c->entry->kind != PLAN_quantile) on_host->count = n;
    on_host->call = &call;
    expect_ok(create_entry_plan(c, &on_host->plan, one_thread, 0));
    const hipc_status_t status = c->entry->run(on_host);
    hipc_plan_destroy(on_host->plan);
    on_host->call = NULL;
    expect_ok(status);
}

static entry_case_t complete_case(entry_case_t c, int64_t n, bool varied) {
    const hipc_segments_t host_segments = choose_counts(&c, n, varied);
    choose_scalars(&c, varied);
    arguments_t on_host = c.arguments;
    on_host.segments = &host_segments;
    for (int i = 0; c.entry->arrays[i].name; i++) c.wanted[i] = on_host.arrays[i] = make_array(&c, i, varied);
    work_out_results(&c, &on_host, n);
    return c;
}

entry_case_t varied_entry_case(const entry_point_t *entry, plan_options_t options, int64_t count, int64_t n) {
    return complete_case((entry_case_t){entry, options, .arguments.count = count}, n, true);
}

entry_case_t plain_entry_case(const entry_point_t *entry, int64_t count) {
    return complete_case((entry_case_t){entry, plain_options(entry), .arguments.count = count}, count, false);
}

entry_case_t shaped_entry_case(const call_shape_t *shape) {
    const entry_case_t c = {shape->entry, shape->options, .arguments.count = shape->count, .shape = shape};
    return complete_case(c, shape->count, false);
}

hipc_status_t create_entry_plan(const entry_case_t *c, hipc_plan *out, hipc_context_t context,
                                uint32_t plan_flags) {
    plan_options_t options = c->options;
    options.plan_flags = plan_flags;
    const any_params_t params = params_of(c->entry->kind, &options);
    return create_any_plan(c->entry->kind, out, context, &params);
}

hipc_status_t run_entry(const entry_case_t *c, hipc_plan plan, const hipc_call_t *call) {
    arguments_t arguments = c->arguments;
    arguments.plan = plan;
    arguments.call = call;
    return c->entry->run(&arguments);
}

hipc_call_t lending_call(const entry_case_t *c, hipc_plan plan, void *stream) {
    const size_t bytes = hipc_plan_scratch_bytes(plan, c->options.max_items);
    return (hipc_call_t){sizeof(hipc_call_t), stream, bytes ? device_output((int64_t)bytes, 1) : NULL, bytes,
                         .flags = HIPC_CALL_STREAM};
}

void expect_entry_results(const entry_case_t *c) {
    for (int i = 0; c->entry->arrays[i].name; i++) {
        if (!(c->entry->arrays[i].use & USE_OUT)) continue;
        char name[80];
        snprintf(name, sizeof name, "%s's %s", c->entry->name, c->entry->arrays[i].name);
        expect_items(c->arguments.arrays[i], c->wanted[i], array_length(c->entry, i, &c->options, &c->arguments),
                     name);
    }
}

void expect_entry_untouched(const entry_case_t *c) {
    for (int i = 0; c->entry->arrays[i].name; i++)
        expect_untouched(c->arguments.arrays[i], c->entry->arrays[i].name);
}
