// Parts the odd numbers from the even ones.
#include "example.h"

int main(void) {
    const int32_t numbers[] = {4, 7, 1, 6, 9}, lowest_bit = 1, odd[] = {7, 1, 9}, even[] = {4, 6};
    hipc_context_t context = NULL;
    check(hipc_context_create(&context, NULL));
    void *in = on_device(context, numbers, sizeof numbers);
    void *first = on_device(context, NULL, sizeof numbers), *rest = on_device(context, NULL, sizeof numbers);
    int64_t *first_count = on_device(context, NULL, sizeof *first_count);

    const hipc_partition_params_t params = {.size = sizeof params, .max_items = 5, .type = HIPC_I32};
    const hipc_predicate_t is_odd = {.size = sizeof is_odd, .test = HIPC_TEST_ANY_BITS, .operand = &lowest_bit};
    hipc_partition_plan plan = NULL;
    check(hipc_partition_plan_create(&plan, context, &params));
    check(hipc_partition_if(plan, in, first, rest, NULL, NULL, NULL, 5, &is_odd, first_count, NULL));

    expect(context, first_count, &(int64_t){3}, sizeof *first_count);
    expect(context, first, odd, sizeof odd);
    expect(context, rest, even, sizeof even);
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
