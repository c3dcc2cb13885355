// A context's device memory: the caller's allocator, or a cache over plain allocations. A freed block waits in the
// cache behind an event, and is handed out again only once that has passed, so it is then safe on any stream.
#pragma once

#include "api.h"

typedef struct block {
    void *pointer;
    size_t bytes;
    void *event;
    struct block *next;
} block_t;

typedef struct {
    void *handed_out; // what hipc_malloc() gave, as a tsearch() tree of blocks
    block_t *cached;  // newest first
    size_t cached_bytes;
} memory_t;

// These are called on an entered context.
hipc_status_t memory_take(hipc_context_t context, size_t bytes, void *stream, block_t **out);

// `in_use` says that work on `stream` may still use the block; otherwise hipc does not touch the stream.
void memory_give_back(hipc_context_t context, block_t *block, void *stream, bool in_use);

// If the device could not be entered, as after fork(), only the host's records are freed.
void memory_close(hipc_context_t context, bool entered);
