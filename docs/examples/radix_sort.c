// Ranks the scores in each row of a table from the highest down, and tells which column each came from.
#include "example.h"

int main(void) {
    const float scores[2][4] = {{2, 9, 4, 9}, {7, -1, 8, 0}}, ranked[2][4] = {{9, 9, 4, 2}, {8, 7, 0, -1}};
    const int32_t columns[2][4] = {{1, 3, 2, 0}, {2, 0, 3, 1}};
    hipc_context_t context = NULL;
    check(hipc_context_create(&context, NULL));
    void *keys = on_device(context, scores, sizeof scores), *positions = on_device(context, NULL, sizeof columns);

    const hipc_radix_sort_params_t params = {.size = sizeof params,
                                             .max_items = 8,
                                             .max_segments = 2,
                                             .key_type = HIPC_F32,
                                             .value_bytes = 4,
                                             .flags = HIPC_SORT_DESCENDING | HIPC_SORT_INDICES};
    const hipc_segments_t rows = {.size = sizeof rows, .count = 2, .length = 4};
    hipc_radix_sort_plan plan = NULL;
    check(hipc_radix_sort_plan_create(&plan, context, &params));
    check(hipc_radix_sort_segmented(plan, keys, keys, NULL, positions, 8, &rows, NULL));

    expect(context, keys, ranked, sizeof ranked);
    expect(context, positions, columns, sizeof columns);
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
