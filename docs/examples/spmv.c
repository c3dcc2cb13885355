// Multiplies the matrix with rows (1 0 2), (0 0 0) and (0 3 4) by a vector.
#include "example.h"

int main(void) {
    const int64_t offsets[] = {0, 2, 2, 4}, columns[] = {0, 2, 1, 2};
    const double values[] = {1, 2, 3, 4}, vector[] = {1, 10, 100}, product[] = {201, 0, 430};
    hipc_context_t context = NULL;
    check(hipc_context_create(&context, NULL));
    const hipc_csr_t matrix = {.size = sizeof matrix,
                               .rows = 3,
                               .columns = 3,
                               .entries = 4,
                               .row_offsets = on_device(context, offsets, sizeof offsets),
                               .column_indices = on_device(context, columns, sizeof columns),
                               .values = on_device(context, values, sizeof values)};
    void *x = on_device(context, vector, sizeof vector), *y = on_device(context, NULL, sizeof product);

    const hipc_spmv_params_t params = {.size = sizeof params, .max_items = 4, .max_rows = 3, .type = HIPC_F64};
    hipc_spmv_plan plan = NULL;
    check(hipc_spmv_plan_create(&plan, context, &params));
    check(hipc_spmv(plan, &matrix, x, y, 1, 0, NULL));

    expect(context, y, product, sizeof product);
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
