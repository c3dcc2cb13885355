// Keeps the readings above a threshold, in place, and tells where each was.
#include "example.h"

int main(void) {
    const float readings[] = {3, 9, 1, 7, 8, 2}, threshold = 5, high[] = {9, 7, 8};
    const int32_t places[] = {1, 3, 4};
    hipc_context_t context = NULL;
    check(hipc_context_create(&context, NULL));
    void *items = on_device(context, readings, sizeof readings);
    void *positions = on_device(context, NULL, 6 * sizeof(int32_t));
    int64_t *selected = on_device(context, NULL, sizeof *selected);

    const hipc_select_params_t params = {
        .size = sizeof params, .max_items = 6, .type = HIPC_F32, .value_bytes = 4, .flags = HIPC_SELECT_INDICES};
    const hipc_predicate_t above = {.size = sizeof above, .test = HIPC_TEST_GREATER, .operand = &threshold};
    hipc_select_plan plan = NULL;
    check(hipc_select_plan_create(&plan, context, &params));
    check(hipc_select_if(plan, items, items, NULL, positions, 6, &above, selected, NULL));

    expect(context, selected, &(int64_t){3}, sizeof *selected);
    expect(context, items, high, sizeof high);
    expect(context, positions, places, sizeof places);
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
