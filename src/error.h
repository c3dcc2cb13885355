// The calling thread's last failure.
#pragma once

#include "api.h"

#include <inttypes.h>
#include <stdarg.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, (at), (at) + 1)))

// Returns from the calling function if `expression` fails.
#define TRY(expression)                                                                                            \
    do {                                                                                                           \
        const hipc_status_t tried = (expression);                                                                  \
        if (tried != HIPC_OK) return tried;                                                                        \
    } while (0)

message_t *thread_error(void);

void set_error(const char *format, ...) PRINTF_LIKE(1);

// These set the message and give the status.
#define FAIL(status, ...) (set_error(__VA_ARGS__), (status))
#define REFUSE(...) FAIL(HIPC_ERROR_INVALID_ARGUMENT, __VA_ARGS__)

// In snprintf's manner.
size_t give_text(const char *text, char *buffer, size_t capacity);
