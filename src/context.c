#include "context.h"

#include "arguments.h"
#include "device.h"

#include <stdlib.h>
#include <strings.h>

enum { MAX_CPU_THREADS = 4096, DEFAULT_CACHE_FRACTION = 8 };

hipc_status_t context_enter(hipc_context_t context, bool setting_up, visit_t *visit) {
    if (!context) return REFUSE("context is NULL");
    const char *const name = hipc_backend_name(context->device.info.backend);
    if (driver_was_inherited(&context->driver))
        return FAIL(HIPC_ERROR_NO_DEVICE, "this %s context was made before fork(), and a child cannot use it",
                    name);
    if (driver_has_ended(&context->driver))
        return FAIL(HIPC_ERROR_NO_DEVICE,
                    "this %s context was made before its device was reset or its driver context destroyed; "
                    "destroy it and make a new one",
                    name);
    return context->driver.backend->enter(&context->device, setting_up, visit, thread_error());
}

void context_leave(hipc_context_t context, const visit_t *visit) { context->driver.backend->leave(visit); }

hipc_status_t check_not_captured(stream_t stream, const char *waiter) {
    if (!stream.capture) return HIPC_OK;
    return REFUSE("%s waits for its stream, which would break the graph capture that is under way", waiter);
}

hipc_status_t context_wait(hipc_context_t context, void *stream, progress_t *progress, const char *waiter) {
    visit_t visit;
    TRY(context_enter(context, true, &visit));
    const uint64_t queued = progress->queued;
    hipc_status_t status = check_not_captured(find_stream(&context->driver, stream), waiter);
    if (status == HIPC_OK) status = context->driver.backend->stream_wait(stream, thread_error());
    if (status == HIPC_OK) progress->ended = queued;
    context_leave(context, &visit);
    return status;
}

hipc_status_t context_check_reach(hipc_context_t context, const char *name, const void *pointer) {
    if (context->params.flags & HIPC_CONTEXT_NO_POINTER_CHECKS) return HIPC_OK;
    const char *const kind = context->driver.backend->unreachable(&context->device, pointer);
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
    if (params->stream && !(params->flags & HIPC_CONTEXT_BORROW_STREAM))
        return REFUSE("stream is %p, but flags lacks HIPC_CONTEXT_BORROW_STREAM", params->stream);
    if (params->cache_bytes && (params->flags & HIPC_CONTEXT_NO_CACHE || params->allocate))
        return REFUSE("cache_bytes is %zu, but with %s nothing is cached", params->cache_bytes,
                      params->allocate ? "an allocate callback" : "HIPC_CONTEXT_NO_CACHE");
    if (params->user && !params->allocate)
        return REFUSE("user is %p, but there is no allocate callback to pass it to", params->user);
    return HIPC_OK;
}

static hipc_status_t make_streams(hipc_context_t context) {
    TRY(context->driver.backend->stream_create(&context->setup_stream, false, thread_error()));
    if (!context_borrows_stream(context))
        return context->driver.backend->stream_create(&context->stream, true, thread_error());
    if (!context_is_cpu(context)) context->stream = context->params.stream;
    return HIPC_OK;
}

static bool environment_says_yes(const char *name) {
    static const char *const refusals[] = {"", "0", "false", "no", "off"};
    const char *const value = getenv(name);
    for (size_t i = 0; value && i < sizeof refusals / sizeof *refusals; i++)
        if (strcasecmp(value, refusals[i]) == 0) return false;
    return value;
}

static hipc_status_t open_device(hipc_context_t context) {
    hipc_context_params_t *const params = &context->params;
    device_t *const device = &context->device;
    if (params->flags & HIPC_CONTEXT_VENDOR_KERNELS || environment_says_yes("HIPC_VENDOR_KERNELS"))
        device->info.flags &= ~(uint32_t)HIPC_DEVICE_TUNED;
    if (!params->cache_bytes) params->cache_bytes = device->info.memory_bytes / DEFAULT_CACHE_FRACTION;
    if (params->flags & HIPC_CONTEXT_NO_CACHE) params->cache_bytes = 0;
    TRY(context->driver.backend->open(device, params->cpu_threads, thread_error()));
    context->driver.context = device->driver;

    visit_t visit;
    TRY(context_enter(context, true, &visit));
    const hipc_status_t status = make_streams(context);
    context_leave(context, &visit);
    context->allocations = (allocations_t){.driver = &context->driver, .stream = context->stream};
    return status;
}

hipc_status_t hipc_context_create(hipc_context_t *out, const hipc_context_params_t *params) {
    if (!out) return REFUSE("out is NULL");
    *out = NULL;
    struct hipc_context_s draft = {.references = 1, .driver.generation = fork_generation()};
    TRY(read_params(params, &draft.params));
    TRY(choose_device(&draft.params, &draft.driver.backend, &draft.device));
    if (draft.params.device && draft.params.device != draft.device.info.index)
        return REFUSE("device is %d, but flags lacks HIPC_CONTEXT_DEVICE_INDEX, so device %d would be used",
                      draft.params.device, draft.device.info.index);

    hipc_context_t context = malloc(sizeof *context);
    if (!context) return FAIL(HIPC_ERROR_OUT_OF_MEMORY, "no host memory for a context");
    *context = draft;
    context->memory = (memory_t){.driver = &context->driver, .params = &context->params};
    const hipc_status_t status = open_device(context);
    if (status == HIPC_OK)
        *out = context;
    else
        hipc_context_destroy(context);
    return status;
}

// The context's stream may be gone, so the blocks that were never freed wait for the device.
static void release_memory(hipc_context_t context) {
    block_t *block = allocations_remove_any(&context->allocations);
    if (block) context->driver.backend->device_wait();
    for (; block; block = allocations_remove_any(&context->allocations))
        memory_give_back(&context->memory, block, context->stream);
    memory_trim(&context->memory, 0);
}

static void forget_memory(hipc_context_t context) {
    for (block_t *block = NULL; (block = allocations_remove_any(&context->allocations));) block_forget(block);
    memory_forget(&context->memory);
}

static void destroy_streams(hipc_context_t context) {
    if (context->setup_stream) context->driver.backend->stream_destroy(context->setup_stream);
    if (context->stream && !context_borrows_stream(context))
        context->driver.backend->stream_destroy(context->stream);
}

void hipc_context_destroy(hipc_context_t context) {
    if (!context || atomic_fetch_sub(&context->references, 1) != 1) return;
    const message_t last_error = *thread_error(); // destroying has no failures to report
    visit_t visit;
    if (context_enter(context, true, &visit) == HIPC_OK) {
        release_memory(context);
        destroy_streams(context);
        context_leave(context, &visit);
    } else {
        forget_memory(context);
    }
    if (context->driver.backend->close) context->driver.backend->close(&context->device);
    free(context);
    *thread_error() = last_error;
}

hipc_status_t hipc_context_synchronize(hipc_context_t context) {
    if (!context) return REFUSE("context is NULL");
    return context_wait(context, context->stream, &context->progress, "hipc_context_synchronize");
}

hipc_backend_t hipc_context_backend(hipc_context_t context) {
    return context ? context->device.info.backend : HIPC_BACKEND_AUTO;
}

void *hipc_context_stream(hipc_context_t context) { return context ? context->stream : NULL; }

int32_t hipc_context_is_current(hipc_context_t context) {
    if (!context || driver_has_ended(&context->driver)) return false;
    if (context_is_cpu(context)) return true;
    const backend_t *const backend = context->driver.backend;
    device_t now = context->device;
    message_t unreported;
    visit_t visit;
    if (backend->current_device() != now.info.index || backend->enter(&now, false, &visit, &unreported) != HIPC_OK)
        return false;
    backend->leave(&visit);
    // Opening takes longer, but also tells for a thread that has no driver context yet.
    return !visit.switched ||
           (backend->open(&now, 0, &unreported) == HIPC_OK && now.driver.id == context->driver.context.id);
}

hipc_status_t hipc_context_query(hipc_context_t context, hipc_device_info_t *info) {
    if (!context) return REFUSE("context is NULL");
    return write_struct("info", info, &context->device.info, sizeof context->device.info);
}
