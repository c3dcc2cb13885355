// Looks up colours in a palette. A position outside the palette keeps the colour that the output was filled with.
#include "example.h"

int main(void) {
    const uint8_t palette[][3] = {{255, 0, 0}, {0, 255, 0}, {0, 0, 255}}, grey[3] = {128, 128, 128};
    const int64_t indices[] = {2, -1, 0, 2};
    const uint8_t pixels[][3] = {{0, 0, 255}, {128, 128, 128}, {255, 0, 0}, {0, 0, 255}};
    hipc_context_t context = NULL;
    check(hipc_context_create(&context, NULL));
    void *in = on_device(context, palette, sizeof palette), *out = on_device(context, NULL, sizeof pixels);
    void *positions = on_device(context, indices, sizeof indices);

    const hipc_gather_params_t params = {
        .size = sizeof params, .max_items = 4, .value_bytes = 3, .flags = HIPC_GATHER_DISTINCT};
    hipc_gather_plan plan = NULL;
    check(hipc_gather_plan_create(&plan, context, &params));
    check(hipc_fill(plan, out, 4, grey, NULL));
    check(hipc_gather(plan, in, out, positions, 4, 3, NULL));

    expect(context, out, pixels, sizeof pixels);
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
