#include "one_pass.h"

// The items before `quiet` are made to fail the test, if any item does.
static void check_first(hipc_dtype_t type, hipc_test_t test, int64_t n, int64_t quiet) {
    const int64_t count = case_begin(n, "%s, test %d, from %lld", hipc_dtype_name(type), test, (long long)quiet);
    const size_t bytes = hipc_dtype_bytes(type);
    void *const items = random_items(type, count, SHAPE_SPECIAL);
    const hipc_predicate_t predicate = random_predicate(type, test);
    int64_t failing = 0, wanted = 0;
    while (failing < n && passes(&predicate, type, items, failing)) failing++;
    for (int64_t i = 0; i < quiet && failing < n; i++) set_bits(items, bytes, i, get_bits(items, bytes, failing));
    while (wanted < n && !passes(&predicate, type, items, wanted)) wanted++;

    const void *const in = device_input(items, count, bytes);
    int64_t *const position = device_output(1, sizeof *position);
    hipc_plan plan = CASE_PLAN(select, .max_items = count, .type = type);
    CASE_RUN(plan, count, hipc_select_first(plan, in, count, &predicate, position, call));
    expect_count(position, wanted < n ? wanted : -1, "position");
    case_end();
}

static void every_test_finds_its_first(void **state) {
    (void)state;
    FOR_EACH_DTYPE_AND_FP8(type)
    for (hipc_test_t test = HIPC_TEST_LESS; test <= HIPC_TEST_FINITE; test++)
        check_first(type, test, 30 * (test - 1), 20 * (test - 1));
}

static void it_may_lie_anywhere(void **state) {
    (void)state;
    const int64_t n = target->most_items;
    for (int turn = 0; turn <= 20; turn++) check_first(dtype_by_turn(turn), 0, n, n * turn / 20);
}

SUITE(select_first, cmocka_unit_test(every_test_finds_its_first), cmocka_unit_test(it_may_lie_anywhere))
