// Turns one-byte sizes into 64-bit offsets.
#include "example.h"

int main(void) {
    const uint8_t sizes[] = {200, 100, 0, 50, 7};
    const int64_t offsets[] = {0, 200, 300, 300, 350};
    hipc_context_t context = NULL;
    check(hipc_context_create(&context, NULL));
    void *in = on_device(context, sizes, sizeof sizes), *out = on_device(context, NULL, sizeof offsets);

    const hipc_scan_params_t params = {.size = sizeof params,
                                       .max_items = 5,
                                       .type = HIPC_U8,
                                       .output_type = HIPC_I64,
                                       .op = HIPC_OP_SUM,
                                       .flags = HIPC_SCAN_EXCLUSIVE};
    hipc_scan_plan plan = NULL;
    check(hipc_scan_plan_create(&plan, context, &params));
    check(hipc_scan(plan, in, out, 5, NULL, NULL));

    expect(context, out, offsets, sizeof offsets);
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
