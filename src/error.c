#include "error.h"

#include <stdio.h>

static _Thread_local message_t last_error;

message_t *thread_error(void) { return &last_error; }

void set_error(const char *format, ...) {
    message_t message; // an argument may be the old message
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    last_error = message;
}

size_t give_text(const char *text, char *buffer, size_t capacity) {
    return (size_t)snprintf(buffer, buffer ? capacity : 0, "%s", text);
}

size_t hipc_last_error(char *buffer, size_t capacity) { return give_text(last_error.text, buffer, capacity); }
