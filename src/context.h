// A context, as the rest of src/ sees it.
#pragma once

#include "memory.h"

#include <stdatomic.h>

struct hipc_context_s {
    atomic_size_t references; // the caller's and each plan's
    unsigned generation;      // of the process that made it
    hipc_context_params_t params;
    const backend_t *backend;
    device_t device;
    void *stream;
    void *setup_stream; // for work that should not wait behind the caller's
    memory_t memory;
};

static inline bool context_is_cpu(hipc_context_t context) {
    return context->device.info.backend == HIPC_BACKEND_CPU;
}

static inline bool context_borrows_stream(hipc_context_t context) {
    return context->params.flags & HIPC_CONTEXT_BORROW_STREAM;
}

// Every use of the back end stands between these two. Entering fails for a GPU context that came through fork().
hipc_status_t context_enter(hipc_context_t context, bool setting_up, visit_t *visit);
void context_leave(hipc_context_t context, const visit_t *visit);

// Refuses an address that the context's GPU cannot use, as far as the driver can tell.
hipc_status_t context_check_reach(hipc_context_t context, const char *name, const void *pointer);
