#include "context.h"

#include "arguments.h"
#include "device.h"
#include "process.h"

#include <stdlib.h>

enum { MAX_CPU_THREADS = 4096, DEFAULT_CACHE_FRACTION = 8 };

hipc_status_t context_enter(hipc_context_t context, bool setting_up, visit_t *visit) {
    if (!context) return REFUSE("context is NULL");
    if (!context_is_cpu(context) && context->generation != fork_generation())
        return FAIL(HIPC_ERROR_NO_DEVICE, "this %s context was made before fork(), and a child cannot use it",
                    hipc_backend_name(context->device.info.backend));
    return context->backend->enter(&context->device, setting_up, visit, thread_error());
}

void context_leave(hipc_context_t context, const visit_t *visit) { context->backend->leave(visit); }

hipc_status_t context_check_reach(hipc_context_t context, const char *name, const void *pointer) {
    if (context->params.flags & HIPC_CONTEXT_NO_POINTER_CHECKS) return HIPC_OK;
    const char *const kind = context->backend->unreachable(&context->device, pointer);
    if (kind) return REFUSE("%s is %p, which is %s that this context's GPU cannot reach", name, pointer, kind);
    return HIPC_OK;
}

static hipc_status_t read_params(const hipc_context_params_t *given, hipc_context_params_t *params) {
    *params = (hipc_context_params_t){0};
    if (given) TRY(read_struct("params", given, params, sizeof *params));
    TRY(check_flags("flags", params->flags,
                    HIPC_CONTEXT_VENDOR_KERNELS | HIPC_CONTEXT_DEVICE_INDEX | HIPC_CONTEXT_BORROW_STREAM |
                        HIPC_CONTEXT_NO_POINTER_CHECKS | HIPC_CONTEXT_NO_CACHE));
    TRY(check_range("cpu_threads", params->cpu_threads, 0, MAX_CPU_THREADS));
    if (!params->allocate != !params->deallocate) return REFUSE("allocate and deallocate must be given together");
    return HIPC_OK;
}

static hipc_status_t make_streams(hipc_context_t context) {
    TRY(context->backend->stream_create(&context->setup_stream, false, thread_error()));
    if (!context_borrows_stream(context))
        return context->backend->stream_create(&context->stream, true, thread_error());
    if (!context_is_cpu(context)) context->stream = context->params.stream;
    return HIPC_OK;
}

static hipc_status_t open_device(hipc_context_t context) {
    hipc_context_params_t *const params = &context->params;
    device_t *const device = &context->device;
    if (params->flags & HIPC_CONTEXT_VENDOR_KERNELS || getenv("HIPC_VENDOR_KERNELS"))
        device->info.flags &= ~(uint32_t)HIPC_DEVICE_TUNED;
    if (!params->cache_bytes) params->cache_bytes = device->info.memory_bytes / DEFAULT_CACHE_FRACTION;
    if (params->flags & HIPC_CONTEXT_NO_CACHE) params->cache_bytes = 0;
    if (context->backend->open) TRY(context->backend->open(device, params->cpu_threads, thread_error()));

    visit_t visit;
    TRY(context_enter(context, true, &visit));
    const hipc_status_t status = make_streams(context);
    context_leave(context, &visit);
    return status;
}

hipc_status_t hipc_context_create(hipc_context_t *out, const hipc_context_params_t *params) {
    if (!out) return REFUSE("out is NULL");
    *out = NULL;
    struct hipc_context_s draft = {.references = 1, .generation = fork_generation()};
    TRY(read_params(params, &draft.params));
    TRY(choose_device(&draft.params, &draft.backend, &draft.device));

    hipc_context_t context = malloc(sizeof *context);
    if (!context) return FAIL(HIPC_ERROR_OUT_OF_MEMORY, "no host memory for a context");
    *context = draft;
    const hipc_status_t status = open_device(context);
    if (status == HIPC_OK)
        *out = context;
    else
        hipc_context_destroy(context);
    return status;
}

static void destroy_streams(hipc_context_t context) {
    if (context->setup_stream) context->backend->stream_destroy(context->setup_stream);
    if (context->stream && !context_borrows_stream(context)) context->backend->stream_destroy(context->stream);
}

void hipc_context_destroy(hipc_context_t context) {
    if (!context || atomic_fetch_sub(&context->references, 1) != 1) return;
    const message_t last_error = *thread_error(); // destroying has no failures to report
    visit_t visit;
    const bool entered = context_enter(context, true, &visit) == HIPC_OK;
    memory_close(context, entered);
    if (entered) {
        destroy_streams(context);
        context_leave(context, &visit);
    }
    if (context->backend->close) context->backend->close(&context->device);
    free(context);
    *thread_error() = last_error;
}

hipc_status_t hipc_context_synchronize(hipc_context_t context) {
    visit_t visit;
    TRY(context_enter(context, true, &visit));
    const hipc_status_t status = context->backend->stream_wait(context->stream, thread_error());
    context_leave(context, &visit);
    return status;
}

hipc_backend_t hipc_context_backend(hipc_context_t context) {
    return context ? context->device.info.backend : HIPC_BACKEND_AUTO;
}

void *hipc_context_stream(hipc_context_t context) { return context ? context->stream : NULL; }

hipc_status_t hipc_context_query(hipc_context_t context, hipc_device_info_t *info) {
    if (!context) return REFUSE("context is NULL");
    return write_struct("info", info, &context->device.info, sizeof context->device.info);
}
