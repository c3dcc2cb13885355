// Finds the stretch of a sorted array that equals each needle.
#include "example.h"

int main(void) {
    const float items[] = {1, 2, 2, 2, 5, 8}, needles[] = {2, 9, 3};
    const int64_t begins[] = {1, 6, 4}, ends[] = {4, 6, 4};
    hipc_context_t context = NULL;
    check(hipc_context_create(&context, NULL));
    void *sorted = on_device(context, items, sizeof items), *wanted = on_device(context, needles, sizeof needles);
    void *lower = on_device(context, NULL, sizeof begins), *upper = on_device(context, NULL, sizeof ends);

    const hipc_search_params_t params = {.size = sizeof params, .max_items = 3, .type = HIPC_F32};
    hipc_search_plan plan = NULL;
    check(hipc_search_plan_create(&plan, context, &params));
    check(hipc_search(plan, sorted, 6, NULL, wanted, lower, upper, 3, NULL));

    expect(context, lower, begins, sizeof begins);
    expect(context, upper, ends, sizeof ends);
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
