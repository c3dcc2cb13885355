// Orders a table by airport, and within an airport by falling delay, in place.
#include "example.h"

int main(void) {
    const char airports[] = "OSLAMSOSLAMSLIS", sorted_airports[] = "AMSAMSLISOSLOSL";
    const float delays[] = {5, 12, 40, 3, 0}, sorted_delays[] = {12, 3, 0, 40, 5};
    hipc_context_t context = NULL;
    check(hipc_context_create(&context, NULL));
    void *const table[] = {on_device(context, airports, 15), on_device(context, delays, sizeof delays)};

    const hipc_merge_sort_params_t params = {.size = sizeof params,
                                             .max_items = 5,
                                             .columns = 2,
                                             .string_bytes = {3, 0},
                                             .key_types = {HIPC_NONE, HIPC_F32},
                                             .descending = 1 << 1};
    hipc_merge_sort_plan plan = NULL;
    check(hipc_merge_sort_plan_create(&plan, context, &params));
    check(hipc_merge_sort(plan, (const void *const *)table, table, NULL, NULL, 5, NULL));

    expect(context, table[0], sorted_airports, 15);
    expect(context, table[1], sorted_delays, sizeof sorted_delays);
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
