// A host program may reset the GPU, and make driver contexts of its own.
#include "harness/entry_case.h"
#include "harness/graph.h"
#include "harness/kernels.h"
#include "harness/streams.h"

static void expect_every_entry_point_works(const char *when) {
    FOR_EACH_ENTRY_POINT(entry) {
        for (int lends = 0; lends < 2; lends++) {
            case_begin_plain("%s %s%s", entry->name, when, lends ? ", with lent scratch" : "");
            const entry_case_t c = plain_entry_case(entry, target->emulated ? 500 : 400000);
            hipc_plan plan = case_keep_plan(
                create_entry_plan(&c, case_new_plan(), target->context, lends ? HIPC_PLAN_CALLER_SCRATCH : 0));
            const hipc_call_t call = lending_call(&c, plan, hipc_plan_stream(plan));
            expect_ok(run_entry(&c, plan, lends ? &call : NULL));
            expect_entry_results(&c);
            case_end();
        }
    }
}

static void expect_gone(hipc_status_t status) { expect_error(status, HIPC_ERROR_NO_DEVICE, "was reset"); }

typedef struct {
    hipc_context_t context;
    hipc_plan plan;
    void *block;
} handles_t;

static hipc_status_t run_sum(const handles_t *handles) {
    return hipc_reduce(handles->plan, handles->block, (char *)handles->block + 64, NULL, 64, NULL, NULL);
}

// With a cached block, fences and a stream, all of which end with the driver's context.
static handles_t make_handles(void) {
    handles_t made = {0};
    void *cached = NULL;
    const hipc_reduce_params_t params = {sizeof params, 1 << 20, .type = HIPC_U8,
                                         .plan_flags = HIPC_PLAN_OWN_STREAM};
    expect_ok(hipc_context_create(&made.context, &target->params));
    expect_ok(hipc_reduce_plan_create(&made.plan, made.context, &params));
    expect_ok(hipc_malloc(made.context, &made.block, 100));
    expect_ok(hipc_malloc(made.context, &cached, 100));
    expect_ok(hipc_free(made.context, cached));
    expect_ok(run_sum(&made));
    expect_ok(hipc_plan_synchronize(made.plan));
    return made;
}

static void expect_all_gone(const handles_t *handles) {
    const hipc_select_params_t params = {sizeof params, 100, .type = HIPC_U8};
    assert_false(hipc_context_is_current(handles->context));
    expect_gone(run_sum(handles));
    expect_gone(hipc_select_plan_create(&(hipc_plan){NULL}, handles->context, &params));
    expect_gone(hipc_malloc(handles->context, &(void *){NULL}, 100));
    expect_gone(hipc_free(handles->context, handles->block));
    expect_gone(hipc_copy(handles->context, handles->block, &params, 8));
    expect_gone(hipc_context_synchronize(handles->context));
    expect_gone(hipc_plan_synchronize(handles->plan));
}

static void destroy(const handles_t *handles) {
    hipc_plan_destroy(handles->plan);
    hipc_context_destroy(handles->context);
}

static void a_reset_ends_old_handles_and_new_ones_work(void **state) {
    (void)state;
    const stream_driver_t *const streams = require_streams();
    expect_every_entry_point_works("before a reset");
    const handles_t early = make_handles(), late = make_handles();
    streams->reset_device();
    expect_all_gone(&early);
    destroy(&early);
    reopen_target();

    // The new context's memory may lie where the old one's did.
    const handles_t fresh = make_handles();
    assert_true(hipc_context_is_current(fresh.context));
    expect_all_gone(&late);
    destroy(&late);
    expect_ok(run_sum(&fresh));
    expect_ok(hipc_plan_synchronize(fresh.plan));
    destroy(&fresh);
    expect_every_entry_point_works("after a reset");
}

static void *current_context(void) {
    void *context = NULL;
    cuda_call("cuCtxGetCurrent", &context, 0, 0);
    return context;
}

static void a_second_driver_context_works_beside_the_first(void **state) {
    (void)state;
    require_cuda("a second driver context");
    const handles_t primary = make_handles();
    void *const first = current_context(), *second = NULL;
    int device = 0;
    cuda_call("cuCtxGetDevice", &device, 0, 0);
    cuda_call("cuCtxCreate_v2", &second, 0, (uintptr_t)device);
    reopen_target();
    expect_every_entry_point_works("in a second context");
    const handles_t other = make_handles();
    assert_true(hipc_context_is_current(other.context));
    assert_false(hipc_context_is_current(primary.context));

    expect_ok(run_sum(&primary));
    expect_ok(hipc_plan_synchronize(primary.plan));
    assert_ptr_equal(current_context(), second);
    cuda_call("cuCtxPopCurrent_v2", &second, 0, 0);
    expect_ok(run_sum(&other));
    expect_ok(hipc_plan_synchronize(other.plan));
    assert_ptr_equal(current_context(), first);

    cuda_call("cuCtxDestroy_v2", second, 0, 0);
    expect_all_gone(&other);
    destroy(&other);
    reopen_target();
    expect_ok(run_sum(&primary));
    destroy(&primary);
    expect_every_entry_point_works("back in the primary context");
}

SUITE(driver_contexts, cmocka_unit_test(a_reset_ends_old_handles_and_new_ones_work),
      cmocka_unit_test(a_second_driver_context_works_beside_the_first))
