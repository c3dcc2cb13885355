#include "context.h"
#include "error.h"
#include "process.h"

#include <search.h>
#include <stdlib.h>

enum {
    GRANULE_BYTES = 512,     // sizes are rounded up to this, so that near ones share blocks
    MAX_CACHED_BLOCKS = 512, // keeps the search short
};

// Unlinks the oldest blocks, so that at most `keep_bytes` stay.
static block_t *evict(memory_t *memory, size_t keep_bytes) {
    lock(LOCK_MEMORY);
    block_t **link = &memory->cached;
    size_t kept = 0;
    for (int blocks = 0; *link && (*link)->bytes <= keep_bytes - kept && blocks < MAX_CACHED_BLOCKS; blocks++) {
        kept += (*link)->bytes;
        link = &(*link)->next;
    }
    block_t *const evicted = *link;
    *link = NULL;
    memory->cached_bytes = kept;
    unlock(LOCK_MEMORY);
    return evicted;
}

static void release_blocks(const backend_t *backend, block_t *block) {
    for (block_t *next = NULL; block; block = next) {
        next = block->next;
        if (backend) backend->release(block->pointer);
        if (backend && block->event) backend->event_destroy(block->event);
        free(block);
    }
}

static void trim(hipc_context_t context, size_t keep_bytes) {
    release_blocks(context->backend, evict(&context->memory, keep_bytes));
}

// The tightest idle block that wastes at most a quarter.
static block_t *take_cached(hipc_context_t context, size_t bytes) {
    lock(LOCK_MEMORY);
    block_t **best = NULL;
    for (block_t **link = &context->memory.cached; *link; link = &(*link)->next) {
        const block_t *const block = *link;
        const bool fits = block->bytes >= bytes && block->bytes - bytes <= bytes / 4;
        if (fits && (!best || block->bytes < (*best)->bytes) &&
            (!block->event || context->backend->event_done(block->event)))
            best = link;
    }
    block_t *const taken = best ? *best : NULL;
    if (taken) {
        *best = taken->next;
        context->memory.cached_bytes -= taken->bytes;
    }
    unlock(LOCK_MEMORY);
    if (!taken) return NULL;
    if (taken->event) context->backend->event_destroy(taken->event);
    *taken = (block_t){.pointer = taken->pointer, .bytes = taken->bytes};
    return taken;
}

static hipc_status_t allocate(hipc_context_t context, block_t *block, void *stream) {
    if (context->params.allocate) {
        block->pointer = context->params.allocate(context->params.user, block->bytes, stream);
        if (block->pointer) return HIPC_OK;
        return FAIL(HIPC_ERROR_OUT_OF_MEMORY, "the context's allocate callback gave no memory for %zu bytes",
                    block->bytes);
    }
    message_t forgiven;
    if (context->backend->allocate(&block->pointer, block->bytes, &forgiven) == HIPC_OK) return HIPC_OK;
    trim(context, 0);
    return context->backend->allocate(&block->pointer, block->bytes, thread_error());
}

hipc_status_t memory_take(hipc_context_t context, size_t bytes, void *stream, block_t **out) {
    if (bytes > PTRDIFF_MAX) return FAIL(HIPC_ERROR_OUT_OF_MEMORY, "no device has memory for %zu bytes", bytes);
    if (!context->params.allocate) {
        bytes += -bytes % GRANULE_BYTES;
        *out = take_cached(context, bytes);
        if (*out) return HIPC_OK;
    }
    block_t *const block = calloc(1, sizeof *block);
    if (!block) return FAIL(HIPC_ERROR_OUT_OF_MEMORY, "no host memory to record an allocation");
    block->bytes = bytes;
    const hipc_status_t status = allocate(context, block, stream);
    if (status == HIPC_OK)
        *out = block;
    else
        free(block);
    return status;
}

void memory_give_back(hipc_context_t context, block_t *block, void *stream, bool in_use) {
    if (context->params.deallocate) {
        context->params.deallocate(context->params.user, block->pointer, block->bytes, stream);
        free(block);
    } else if (block->bytes > context->params.cache_bytes) {
        release_blocks(context->backend, block);
    } else {
        block->event = in_use ? context->backend->event_record(stream) : NULL;
        lock(LOCK_MEMORY);
        block->next = context->memory.cached;
        context->memory.cached = block;
        context->memory.cached_bytes += block->bytes;
        unlock(LOCK_MEMORY);
        trim(context, context->params.cache_bytes);
    }
}

static int compare_blocks(const void *a, const void *b) {
    const uintptr_t x = (uintptr_t)((const block_t *)a)->pointer, y = (uintptr_t)((const block_t *)b)->pointer;
    return (x > y) - (x < y);
}

static block_t *withdraw(memory_t *memory, void *pointer) {
    const block_t wanted = {.pointer = pointer};
    lock(LOCK_MEMORY);
    block_t *const *const node = tfind(&wanted, &memory->handed_out, compare_blocks);
    block_t *const block = node ? *node : NULL;
    if (block) tdelete(block, &memory->handed_out, compare_blocks);
    unlock(LOCK_MEMORY);
    return block;
}

void memory_close(hipc_context_t context, bool entered) {
    memory_t *const memory = &context->memory;
    if (entered && memory->handed_out) context->backend->device_wait();
    while (memory->handed_out) {
        block_t *const block = withdraw(memory, (*(block_t **)memory->handed_out)->pointer);
        if (entered)
            memory_give_back(context, block, context->stream, false);
        else
            free(block);
    }
    release_blocks(entered ? context->backend : NULL, evict(memory, 0));
}

static hipc_status_t hand_out(hipc_context_t context, void **out, size_t bytes) {
    block_t *block = NULL;
    TRY(memory_take(context, bytes, context->stream, &block));
    lock(LOCK_MEMORY);
    const bool recorded = tsearch(block, &context->memory.handed_out, compare_blocks);
    unlock(LOCK_MEMORY);
    if (!recorded) {
        memory_give_back(context, block, context->stream, false);
        return FAIL(HIPC_ERROR_OUT_OF_MEMORY, "no host memory to record an allocation");
    }
    *out = block->pointer;
    return HIPC_OK;
}

hipc_status_t hipc_malloc(hipc_context_t context, void **out, size_t bytes) {
    if (!out) return REFUSE("out is NULL");
    *out = NULL;
    visit_t visit;
    TRY(context_enter(context, true, &visit));
    const hipc_status_t status = bytes ? hand_out(context, out, bytes) : HIPC_OK;
    context_leave(context, &visit);
    return status;
}

hipc_status_t hipc_free(hipc_context_t context, void *pointer) {
    visit_t visit;
    TRY(context_enter(context, true, &visit));
    block_t *const block = withdraw(&context->memory, pointer);
    const bool known = block || !pointer;
    if (block) memory_give_back(context, block, context->stream, true);
    context_leave(context, &visit);
    return known ? HIPC_OK
                 : REFUSE("pointer is %p, which this context's hipc_malloc did not give, or is freed", pointer);
}

hipc_status_t hipc_copy(hipc_context_t context, void *to, const void *from, size_t bytes) {
    if (bytes && (!to || !from)) return REFUSE("%s is NULL, but bytes is %zu", to ? "from" : "to", bytes);
    const uintptr_t a = (uintptr_t)to, b = (uintptr_t)from;
    if (a != b && (a < b ? b - a : a - b) < bytes)
        return REFUSE("to (%p) overlaps from (%p), as bytes is %zu", to, from, bytes);
    visit_t visit;
    TRY(context_enter(context, true, &visit));
    hipc_status_t status = HIPC_OK;
    if (bytes && a != b) status = context->backend->copy(to, from, bytes, context->stream, thread_error());
    if (status == HIPC_OK) status = context->backend->stream_wait(context->stream, thread_error());
    context_leave(context, &visit);
    return status;
}

hipc_status_t hipc_context_trim(hipc_context_t context, size_t keep_bytes) {
    visit_t visit;
    TRY(context_enter(context, true, &visit));
    trim(context, keep_bytes);
    context_leave(context, &visit);
    return HIPC_OK;
}

hipc_status_t hipc_context_memory(hipc_context_t context, size_t *free_bytes, size_t *cached_bytes) {
    visit_t visit;
    TRY(context_enter(context, true, &visit));
    const hipc_status_t status = free_bytes ? context->backend->free_memory(free_bytes, thread_error()) : HIPC_OK;
    context_leave(context, &visit);
    lock(LOCK_MEMORY);
    if (cached_bytes) *cached_bytes = context->memory.cached_bytes;
    unlock(LOCK_MEMORY);
    return status;
}
