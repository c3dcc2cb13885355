// Turns timestamps into the gaps between them, in place, and marks where the gap changes.
#include "example.h"

int main(void) {
    const int64_t times[] = {100, 110, 120, 125, 130, 130}, gaps[] = {100, 10, 10, 5, 5, 0};
    const uint8_t changes[] = {1, 1, 0, 1, 0, 1};
    hipc_context_t context = NULL;
    check(hipc_context_create(&context, NULL));
    void *items = on_device(context, times, sizeof times);
    uint8_t *heads = on_device(context, NULL, sizeof changes);

    const hipc_adjacent_params_t params = {.size = sizeof params, .max_items = 6, .type = HIPC_I64};
    hipc_adjacent_plan plan = NULL;
    check(hipc_adjacent_plan_create(&plan, context, &params));
    check(hipc_adjacent_difference(plan, items, items, 6, NULL));
    check(hipc_adjacent_flags(plan, items, heads, NULL, 6, NULL));

    expect(context, items, gaps, sizeof gaps);
    expect(context, heads, changes, sizeof changes);
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
