// What the short examples share: stopping at an error, and moving small arrays to and from the device.
#pragma once

#include <hipc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check(hipc_status_t status) {
    if (status == HIPC_OK) return;
    char message[512];
    hipc_last_error(message, sizeof message);
    fprintf(stderr, "%s: %s\n", hipc_status_string(status), message);
    exit(1);
}

// Device memory, with a copy of `host` unless that is NULL. It is freed with the context.
static inline void *on_device(hipc_context_t context, const void *host, size_t bytes) {
    void *device = NULL;
    check(hipc_malloc(context, &device, bytes));
    if (host) check(hipc_copy(context, device, host, bytes));
    return device;
}

// Ends the program unless the device holds these bytes.
static inline void expect(hipc_context_t context, const void *device, const void *wanted, size_t bytes) {
    void *host = malloc(bytes);
    check(hipc_copy(context, host, device, bytes));
    const int differs = memcmp(host, wanted, bytes);
    free(host);
    if (differs) {
        fprintf(stderr, "unexpected result\n");
        exit(1);
    }
}
