// The tuned sort by passes: its boundaries, each way in which it ranks and moves items, and each way through its
// buffers. Other targets take a few of the smaller cases.
#include "harness/kernels.h"
#include "radix_sort_check.h"

typedef enum {
    KEYS_RANDOM,
    KEYS_SPECIAL,
    KEYS_FEW, // lanes share digits, and so are ranked by matching
    KEYS_RUNS,
    KEYS_EQUAL,
    KEYS_RISING,
    KEY_PATTERNS
} pattern_t;

static const char *const PATTERN_NAMES[KEY_PATTERNS] = {"random", "special", "few", "runs", "equal", "rising"};
static const hipc_dtype_t ONE_TYPE_PER_WIDTH[] = {HIPC_I8, HIPC_F16, HIPC_U32, HIPC_F64};

enum {
    MOST_IN_ONE_BLOCK = 12288,
    LEAST_TILE = 2048,
    RANKED_TWICE = 128, // a tile of up to so many items
    IN_A_GRID = 20000
};

static void *make_keys(hipc_dtype_t type, int64_t count, pattern_t pattern) {
    static const shape_t shapes[] = {SHAPE_RANDOM, SHAPE_SPECIAL, SHAPE_FEW, SHAPE_RUNS, SHAPE_EQUAL};
    if (pattern != KEYS_RISING) return random_items(type, count, shapes[pattern]);
    void *keys = host_array(count, hipc_dtype_bytes(type));
    for (int64_t i = 0; i < count; i++) set_bits(keys, hipc_dtype_bytes(type), i, i);
    return keys;
}

static pattern_t some_pattern(void) { return (pattern_t)random_below(KEY_PATTERNS); }

static void check_case(sort_options_t options, int64_t n, pattern_t pattern) {
    if (!worth_running(n)) return;
    const int64_t count = sort_case_begin(&options, n, PATTERN_NAMES[pattern]);
    check_sort(&options, make_keys(options.type, count, pattern), count, n, NULL);
    case_end();
}

// Otherwise it takes millions of items to reach many passes.
static void gather_only_wide_values(void) { hide_features(FEATURE_FULL_POLICIES); }

// No other engine then takes values of these widths.
static sort_options_t unusual_options(hipc_dtype_t type) {
    for (;;) {
        const sort_options_t options = random_sort_options(type);
        if (options.value_bytes % 4 || options.value_bytes == 12 || options.value_bytes == 16) return options;
    }
}

// Or the other tests would pass on another engine.
static void takes_these_calls(void **state) {
    (void)state;
    require_tuned("the sort by passes");
    if (target->features & FEATURE_FULL_POLICIES)
        expect_route((sort_options_t){.type = HIPC_U32, .value_bytes = 5}, IN_A_GRID, "gather");
    gather_only_wide_values();
    const sort_options_t wide = {.type = HIPC_U16, .value_bytes = 40};
    for (size_t t = 0; t < COUNT_OF(ONE_TYPE_PER_WIDTH); t++) {
        const sort_options_t options = unusual_options(ONE_TYPE_PER_WIDTH[t]);
        expect_route((sort_options_t){.type = options.type, .value_bytes = options.value_bytes}, 1000,
                     "passes in one block");
        expect_route((sort_options_t){.type = options.type, .value_bytes = options.value_bytes}, IN_A_GRID,
                     "passes with look-back");
    }
    expect_route((sort_options_t){.type = HIPC_U8, .value_bytes = wide.value_bytes}, IN_A_GRID, "passes");
    expect_route(wide, 1 << 22, "gather");
    expect_route(
        (sort_options_t){.type = wide.type, .value_bytes = wide.value_bytes, .flags = HIPC_SORT_OVERWRITE_INPUT},
        1 << 22, "passes");
}

static void sorts_every_type_and_pattern(void **state) {
    (void)state;
    gather_only_wide_values();
    FOR_EACH_DTYPE(type) {
        for (pattern_t pattern = 0; pattern < KEY_PATTERNS; pattern++) {
            check_case(unusual_options(type), 1 + random_below(2000), pattern);
            check_case(unusual_options(type), MOST_IN_ONE_BLOCK + 1 + random_below(5000), pattern);
        }
    }
}

// One block's capacity is a multiple of 128 that depends on the types and on the device.
static void sorts_around_boundaries(void **state) {
    (void)state;
    gather_only_wide_values();
    static const int64_t sizes[] = {
        7, 32, 128, 2048, MOST_IN_ONE_BLOCK, 7 * LEAST_TILE, 7 * LEAST_TILE + RANKED_TWICE, 17 * LEAST_TILE};
    for (size_t s = 0; s < COUNT_OF(sizes); s++)
        for (int64_t n = sizes[s] - 1; n <= sizes[s] + 1; n++)
            for (int round = 0; round < 2; round++)
                check_case(unusual_options(some_type()), n, round ? some_pattern() : KEYS_RANDOM);
    for (int64_t n = 2304; n <= 7168; n += 128)
        for (int64_t more = 0; more <= 1; more++)
            check_case((sort_options_t){.type = HIPC_U64, .value_bytes = 16}, n + more, KEYS_RANDOM);
}

// With 8-bit keys, so that the widest are not left to a gather.
static void moves_values_of_any_width(void **state) {
    (void)state;
    static const int32_t widths[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 33, 48, 513};
    for (size_t w = 0; w < COUNT_OF(widths); w++)
        for (int variant = 0; variant < 4; variant++)
            check_case((sort_options_t){.type = HIPC_U8, .value_bytes = widths[w], .values_in_place = variant & 1},
                       variant & 2 ? IN_A_GRID - random_below(1000) : 1 + random_below(1500), KEYS_RANDOM);
}

// Three digits need a home for keys that are not wanted. Positions of 8 bytes travel as 4.
static void makes_positions(void **state) {
    (void)state;
    for (int32_t bytes = 4; bytes <= 8; bytes += 4)
        for (int variant = 0; variant < 4; variant++) {
            sort_options_t options = {.type = HIPC_I8,
                                      .value_bytes = bytes,
                                      .flags = HIPC_SORT_INDICES | (variant == 3 ? HIPC_SORT_OVERWRITE_INPUT : 0),
                                      .no_keys_out = variant == 1,
                                      .keys_in_place = variant == 2};
            check_case(options, 1000, some_pattern());
            check_case(options, IN_A_GRID, some_pattern());
            if (variant % 2 == 0) continue;
            options.type = HIPC_U32;
            options.flags |= HIPC_SORT_BIT_RANGE;
            options.end_bit = 24;
            check_case(options, target->emulated ? 40001 : (1 << 20) + 1, KEYS_RANDOM);
        }
}

static void gathers_unusual_values(void **state) {
    (void)state;
    for (int round = 0; round < 24; round++)
        check_case(unusual_options(round % 2 ? HIPC_U32 : HIPC_F64), IN_A_GRID - random_below(3000),
                   some_pattern());
}

// Only some of the keys' bytes differ. Their number decides on the device which buffer the first pass writes.
static void skips_passes_and_ends_in_the_output(void **state) {
    (void)state;
    gather_only_wide_values();
    static const uint64_t differing[] = {0, 0xff, 0x100, 0xff00ff, 0xff00000000000100, 0x01010100, UINT64_MAX};
    for (size_t d = 0; d < COUNT_OF(differing); d++)
        for (int placement = 0; placement < 5; placement++) {
            const int64_t n = IN_A_GRID - random_below(1000);
            if (!worth_running(n)) continue;
            const sort_options_t options = {.type = HIPC_I64,
                                            .value_bytes = placement % 2 ? 2 : 16,
                                            .flags =
                                                some_direction() | (placement == 4 ? HIPC_SORT_OVERWRITE_INPUT : 0),
                                            .keys_in_place = placement & 1,
                                            .values_in_place = placement & 2};
            const int64_t count = sort_case_begin(&options, n, "constant digits");
            uint64_t *keys = host_array(count, sizeof *keys);
            for (int64_t i = 0; i < count; i++)
                keys[i] = UINT64_C(0x9e3779b97f4a7c15) ^ (random_bits() & differing[d]);
            check_sort(&options, keys, count, n, NULL);
            case_end();
        }
}

// One key alone makes a pass needed, wherever it lies.
static void notices_one_different_key(void **state) {
    (void)state;
    gather_only_wide_values();
    static const int64_t places[] = {0, 1, LEAST_TILE - 1, IN_A_GRID / 2, IN_A_GRID - 1};
    for (size_t p = 0; p < COUNT_OF(places); p++) {
        if (!worth_running(IN_A_GRID)) continue;
        const sort_options_t options = {
            .type = HIPC_U32, .value_bytes = 1, .flags = p == 4 ? HIPC_SORT_DESCENDING : 0};
        const int64_t count = sort_case_begin(&options, IN_A_GRID, "one different key");
        uint32_t *keys = host_array(count, sizeof *keys);
        keys[places[p]] = UINT32_C(1) << 7 * p;
        check_sort(&options, keys, count, IN_A_GRID, NULL);
        case_end();
    }
}

static void sorts_several_tiles_in_each_block(void **state) {
    (void)state;
    gather_only_wide_values();
    require_tuned_gpu("millions of items in tiles");
    check_case((sort_options_t){.type = HIPC_I16, .value_bytes = 16, .flags = HIPC_SORT_OVERWRITE_INPUT}, 2500000,
               KEYS_RANDOM);
    check_case((sort_options_t){.type = HIPC_F64, .value_bytes = 12, .keys_in_place = true}, 1200000, KEYS_SPECIAL);
}

// Digits have nine bits where that saves a pass.
static void sorts_by_digits_of_every_width(void **state) {
    (void)state;
    gather_only_wide_values();
    static const int32_t widths[] = {0, 1, 8, 9, 10, 17, 18, 19, 25, 27, 28, 45, 63};
    for (size_t w = 0; w < COUNT_OF(widths); w++)
        for (int round = 0; round < 3; round++) {
            sort_options_t options = unusual_options(widths[w] > 32 || round == 2 ? HIPC_I64 : HIPC_U32);
            options.flags |= HIPC_SORT_BIT_RANGE;
            options.begin_bit = (int32_t)random_below(8 * (int64_t)hipc_dtype_bytes(options.type) - widths[w] + 1);
            options.end_bit = options.begin_bit + widths[w];
            check_case(options, IN_A_GRID - random_below(3000), round ? some_pattern() : KEYS_RANDOM);
        }
}

// Unless the case has a device_count or unaligned values.
static void leaves_many_values_to_cub(void **state) {
    (void)state;
    enum { LEAST_FOR_CUB = 6 << 20 };
    require_tuned("a choice between the two");
    require_cuda("CUB");
    const sort_options_t options = {.type = HIPC_U8, .value_bytes = 4};
    expect_route(options, LEAST_FOR_CUB, "CUB");
    check_case(options, LEAST_FOR_CUB, KEYS_FEW);
}

// Item i has the key i % DISTINCT, which takes two passes. So the sorted positions count up in steps of DISTINCT.
enum { DISTINCT = 509, WINDOW = 500 };

static void check_cycles(int64_t about, int32_t position_bytes) {
    const int64_t run = about / DISTINCT, n = run * DISTINCT;
    case_begin_plain("%lld keys in cycles", (long long)n);
    uint16_t *cycles = host_array(DISTINCT * 1024, sizeof *cycles);
    for (int64_t i = 0; i < DISTINCT * 1024; i++) cycles[i] = (uint16_t)(i % DISTINCT);
    void *keys = device_raw(n * sizeof *cycles);
    char *positions = device_raw(n * position_bytes);
    device_tile(keys, n * sizeof *cycles, cycles, sizeof *cycles * DISTINCT * 1024);
    hipc_plan plan = CASE_PLAN(radix_sort, .max_items = n, .key_type = HIPC_U16, .value_bytes = position_bytes,
                               .flags = HIPC_SORT_INDICES);
    CASE_RUN(plan, n, hipc_radix_sort(plan, keys, NULL, NULL, positions, n, call));
    for (int64_t step = 0; step <= 1000; step++) {
        const int64_t first = (n - WINDOW) * step / 1000;
        const void *got = download(positions + first * position_bytes, WINDOW, position_bytes);
        for (int64_t i = first; i < first + WINDOW; i++)
            if (get_bits(got, position_bytes, i - first) != (uint64_t)(i % run * DISTINCT + i / run))
                case_fail("position %lld is wrong", (long long)i);
    }
    case_end();
}

// The ring of posts goes round several times in one pass.
static void laps_the_look_back_ring(void **state) {
    (void)state;
    require_tuned_gpu("a ring of posts");
    check_cycles(50000000, 4);
}

// Posts hold 30 bits of a count, and positions travel as 8 bytes.
static void makes_huge_positions(void **state) {
    (void)state;
    const int64_t n = (INT64_C(1) << 32) + 1000000;
    require_tuned_gpu("a ring of posts");
    require_huge(n * 21);
    check_cycles(n, 8);
}

SUITE(radix_sort_passes, cmocka_unit_test(takes_these_calls), cmocka_unit_test(sorts_every_type_and_pattern),
      cmocka_unit_test(sorts_around_boundaries), cmocka_unit_test(moves_values_of_any_width),
      cmocka_unit_test(makes_positions), cmocka_unit_test(gathers_unusual_values),
      cmocka_unit_test(skips_passes_and_ends_in_the_output), cmocka_unit_test(notices_one_different_key),
      cmocka_unit_test(sorts_several_tiles_in_each_block), cmocka_unit_test(sorts_by_digits_of_every_width),
      cmocka_unit_test(leaves_many_values_to_cub), cmocka_unit_test(laps_the_look_back_ring),
      cmocka_unit_test(makes_huge_positions))
