// Finds the two highest scores in each row of a matrix, and their columns.
#include "example.h"

int main(void) {
    const float matrix[2][4] = {{1, 8, 3, 8}, {6, 2, 9, 4}}, best[] = {8, 8, 9, 6};
    const int64_t columns[] = {1, 3, 2, 0};
    hipc_context_t context = NULL;
    check(hipc_context_create(&context, NULL));
    void *scores = on_device(context, matrix, sizeof matrix);
    void *out = on_device(context, NULL, sizeof best);
    void *positions = on_device(context, NULL, sizeof columns);

    const hipc_topk_params_t params = {
        .size = sizeof params, .max_items = 8, .max_segments = 2, .max_k = 2, .type = HIPC_F32};
    const hipc_segments_t rows = {.size = sizeof rows, .count = 2, .length = 4};
    hipc_topk_plan plan = NULL;
    check(hipc_topk_plan_create(&plan, context, &params));
    check(hipc_topk_segmented(plan, scores, out, positions, 8, 2, &rows, NULL));

    expect(context, out, best, sizeof best);
    expect(context, positions, columns, sizeof columns);
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
