// Sums bytes into 32 bits: all of them, and then each segment.
#include "example.h"

int main(void) {
    const uint8_t items[] = {200, 100, 7, 1, 2, 3};
    const int64_t offsets[] = {0, 2, 2, 6};
    const uint32_t total = 313, sums[] = {300, 0, 13};
    hipc_context_t context = NULL;
    check(hipc_context_create(&context, NULL));
    void *in = on_device(context, items, sizeof items), *out = on_device(context, NULL, sizeof sums);

    const hipc_reduce_params_t params = {
        .size = sizeof params, .max_items = 6, .max_segments = 3, .type = HIPC_U8, .output_type = HIPC_U32};
    hipc_reduce_plan plan = NULL;
    check(hipc_reduce_plan_create(&plan, context, &params));
    check(hipc_reduce(plan, in, out, NULL, 6, NULL, NULL));
    expect(context, out, &total, sizeof total);

    const hipc_segments_t segments = {
        .size = sizeof segments, .count = 3, .begin = on_device(context, offsets, sizeof offsets)};
    check(hipc_reduce_segmented(plan, in, out, NULL, 6, NULL, &segments, NULL));
    expect(context, out, sums, sizeof sums);
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
