#include "run.h"

static hipc_status_t check_params(spec_t *spec) {
    hipc_spmv_params_t *const params = &spec->params.spmv;
    TRY(check_range("max_rows", params->max_rows, 0, MAX_COUNT));
    TRY(check_dtype("type", params->type));
    if (params->type != HIPC_F32 && params->type != HIPC_F64)
        return FAIL(HIPC_ERROR_UNSUPPORTED, "type is %s, but a matrix holds f32 or f64",
                    hipc_dtype_name(params->type));
    TRY(check_index_type("index_type", &params->index_type, "max_items", params->max_items));
    return check_flags("flags", params->flags, HIPC_SPMV_ONE_BASED);
}

hipc_status_t hipc_spmv_plan_create(hipc_spmv_plan *out, hipc_context_t context, const hipc_spmv_params_t *params) {
    return plan_create(out, context, params, PLAN_RECIPE(spmv, check_params));
}

static hipc_status_t multiply(hipc_plan plan, const hipc_csr_t *given, const void *x, void *y, double alpha,
                              double beta, const hipc_call_t *call) {
    hipc_csr_t matrix;
    TRY(read_struct("matrix", given, &matrix, sizeof matrix));
    run_t run;
    TRY(run_begin(&run, plan, KIND_spmv, "matrix.entries", matrix.entries, call));
    const hipc_spmv_params_t *const params = &plan->spec.params.spmv;
    const int32_t bytes = dtype_bytes(params->type), index_bytes = dtype_bytes(params->index_type);
    TRY(check_limit("matrix.rows", matrix.rows, "max_rows", params->max_rows));
    TRY(check_range("matrix.columns", matrix.columns, 0, MAX_COUNT));

    TRY(run_array(&run, "matrix.row_offsets", matrix.row_offsets, matrix.rows + (matrix.rows > 0), index_bytes,
                  ARRAY_READ));
    TRY(run_array(&run, "matrix.column_indices", matrix.column_indices, matrix.entries, index_bytes, ARRAY_READ));
    TRY(run_array(&run, "matrix.values", matrix.values, matrix.entries, bytes, ARRAY_READ));
    TRY(run_array(&run, "x", x, matrix.columns, bytes, ARRAY_READ));
    TRY(run_array(&run, "y", y, matrix.rows, bytes, ARRAY_WRITTEN));

    const bool single = params->type == HIPC_F32;
    const spmv_job_t job = {.rows = matrix.rows,
                            .columns = matrix.columns,
                            .row_offsets = matrix.row_offsets,
                            .column_indices = matrix.column_indices,
                            .values = matrix.values,
                            .x = x,
                            .y = y,
                            .alpha = single ? (float)alpha : alpha,
                            .beta = single ? (float)beta : beta};
    return run_job(&run, &job);
}

hipc_status_t hipc_spmv(hipc_spmv_plan plan, const hipc_csr_t *matrix, const void *x, void *y, double alpha,
                        double beta, const hipc_call_t *call) {
    return plan_record(plan, multiply(plan, matrix, x, y, alpha, beta, call));
}
