// Encodes a text's runs and decodes them again. The number of runs goes from call to call on the device.
#include "example.h"

int main(void) {
    const char text[] = "aaabccdddd";
    const int64_t count = 10, wanted_lengths[] = {3, 1, 2, 4};
    hipc_context_t context = NULL;
    check(hipc_context_create(&context, NULL));
    void *in = on_device(context, text, count), *letters = on_device(context, NULL, count);
    void *lengths = on_device(context, NULL, count * sizeof(int64_t)), *decoded = on_device(context, NULL, count);
    int64_t *runs = on_device(context, NULL, sizeof *runs), *total = on_device(context, NULL, sizeof *total);

    const hipc_run_length_params_t params = {.size = sizeof params, .max_items = count, .type = HIPC_U8};
    const hipc_call_t only_the_runs = {.size = sizeof only_the_runs, .device_count = runs};
    hipc_run_length_plan plan = NULL;
    check(hipc_run_length_plan_create(&plan, context, &params));
    check(hipc_run_length_encode(plan, in, letters, lengths, count, runs, NULL));
    check(hipc_run_length_decode(plan, letters, lengths, decoded, count, count, total, &only_the_runs));

    expect(context, letters, "abcd", 4);
    expect(context, lengths, wanted_lengths, sizeof wanted_lengths);
    expect(context, decoded, text, count);
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
