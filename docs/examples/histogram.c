// Counts temperatures in four bins of ten degrees, the last of which includes 40.
#include "example.h"

int main(void) {
    const float temperatures[] = {12.5F, 3, 19.9F, 20, 40, -2, 11};
    const double lower = 0, upper = 40;
    const int64_t wanted[] = {1, 3, 1, 1};
    hipc_context_t context = NULL;
    check(hipc_context_create(&context, NULL));
    void *samples = on_device(context, temperatures, sizeof temperatures);
    void *counts = on_device(context, NULL, sizeof wanted);

    const hipc_histogram_params_t params = {
        .size = sizeof params, .max_items = 7, .max_bins = 4, .type = HIPC_F32, .flags = HIPC_HISTOGRAM_CLOSED};
    hipc_histogram_plan plan = NULL;
    check(hipc_histogram_plan_create(&plan, context, &params));
    check(hipc_histogram_even(plan, samples, counts, 7, 4, &lower, &upper, NULL));

    expect(context, counts, wanted, sizeof wanted);
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
