// The harness runs each suite's tests once on every target: the CPU, and each GPU on its tuned and vendor paths.
//
// A test is a loop of cases. A case makes its arrays, runs one call and compares with a plain reference:
//
//     const int64_t count = case_begin(n, "%s, descending", hipc_dtype_name(type));
//     const void *keys = random_items(type, count, SHAPE_RANDOM);
//     const void *in = device_input(keys, count, bytes);
//     void *out = device_output(count, bytes);
//     hipc_plan plan = CASE_PLAN(radix_sort, .max_items = count, .key_type = type);
//     CASE_RUN(plan, count, hipc_radix_sort(plan, in, out, NULL, NULL, count, call));
//     expect_items(out, sorted_by_the_reference(keys, n), n, "keys_out");
//     case_end();
//
// Cases take turns at the manners of calling, so that every primitive meets them all: arrays at odd addresses, lent
// scratch full of rubbish, a stream of the plan's own, a device_count, and, on CUDA, capture in a graph.
#pragma once

#include "../../kernels/feature_mask.h"

#include <hipc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(at) __attribute__((format(printf, (at), (at) + 1)))
#define FOR_EACH_DTYPE(type) for (hipc_dtype_t type = HIPC_BOOL; (type) <= HIPC_F64; (type)++)
#define FOR_EACH_DTYPE_AND_FP8(type) for (hipc_dtype_t type = HIPC_BOOL; (type) <= HIPC_F8_E5M2; (type)++)

// ---- Suites and targets ----

typedef struct {
    const char *name;
    const struct CMUnitTest *tests;
    size_t count;
} suite_t;

void register_suite(suite_t suite);

// Ends a file of tests, as in SUITE(select, cmocka_unit_test(keeps_order), ...)
#define SUITE(name, ...)                                                                                           \
    __attribute__((constructor)) static void register_##name(void) {                                               \
        static const struct CMUnitTest tests[] = {__VA_ARGS__};                                                    \
        register_suite((suite_t){#name, tests, COUNT_OF(tests)});                                                  \
    }

typedef struct {
    char name[32];
    hipc_context_params_t params;
    hipc_context_t context;
    bool gpu, tuned;
    uint32_t hidden_features, features; // of feature_mask.h: those that this target hides, and those that are left
    bool emulated;                      // or as slow: about a thousand times slower than a GPU
    bool own_emulator;                  // that of kernels/gpu/arch/emulator, whose calls are done when they return
    int64_t most_items;                 // ordinary cases stay at or below this
} target_t;

extern const target_t *target;

// Gives the target a new context, between cases.
void reopen_target(void);

// Until the test ends.
void hide_features(uint32_t features);

// Prints the reason, and skips the rest of the test.
_Noreturn void skip_because(const char *format, ...) PRINTF_LIKE(1);

// Skips unless the target has this much memory free.
void require_memory(size_t device_bytes);

// For tests of billions of items: skips unless the run asked for them and the target has the memory.
void require_huge(size_t device_bytes);

// ---- Cases ----

// Starts a case of n items and returns the count to size its arrays by and to call with. That is more than n if
// this case passes n as a device_count; the items past n must then be neither used nor written.
int64_t case_begin(int64_t n, const char *format, ...) PRINTF_LIKE(2);

// Starts a case that takes none of the manners: for refusals, huge arrays and tests that make their own calls.
void case_begin_plain(const char *format, ...) PRINTF_LIKE(1);

// For the calls that the manual lists as waiting for the device.
void case_forbid_graph(void);

// Checks that inputs and guard bytes are as they were, frees all that the case made, and counts it.
void case_end(void);

// Fails the test, naming the target, the case and its manners.
void case_fail(const char *format, ...) PRINTF_LIKE(1);

// Makes a plan that lasts as long as the case, from designated initializers of its parameters.
#define CASE_PLAN(kind, ...)                                                                                       \
    case_keep_plan(hipc_##kind##_plan_create(case_new_plan(), target->context,                                     \
                                             &(hipc_##kind##_params_t){.size = sizeof(hipc_##kind##_params_t),     \
                                                                       .plan_flags = case_plan_flags(),            \
                                                                       __VA_ARGS__}))

// Runs `expression`, whose last argument is `call`, and waits for it. `count` sizes lent scratch.
#define CASE_RUN(plan, count, expression)                                                                          \
    do {                                                                                                           \
        const hipc_call_t *call = case_call(plan, count);                                                          \
        case_finish_call(plan, expression);                                                                        \
    } while (0)

// Expects a status, and a message that holds `words`.
void expect_error(hipc_status_t status, hipc_status_t wanted, const char *words);
#define EXPECT_REFUSED(expression, words) expect_error(expression, HIPC_ERROR_INVALID_ARGUMENT, words)
#define EXPECT_UNSUPPORTED(expression, words) expect_error(expression, HIPC_ERROR_UNSUPPORTED, words)
#define EXPECT_PLAN_ERROR(wanted, words, kind, ...)                                                                \
    expect_error(                                                                                                  \
        hipc_##kind##_plan_create(&(hipc_plan){NULL}, target->context,                                             \
                                  &(hipc_##kind##_params_t){.size = sizeof(hipc_##kind##_params_t), __VA_ARGS__}), \
        wanted, words)
void expect_ok(hipc_status_t status);

// cmocka 1 and 2 share no such check.
void expect_between(uint64_t value, uint64_t least, uint64_t most, const char *name);
#define EXPECT_BETWEEN(value, least, most) expect_between(value, least, most, #value)

// For the macros above.
uint32_t case_plan_flags(void);
hipc_plan *case_new_plan(void);
hipc_plan case_keep_plan(hipc_status_t status);
const hipc_call_t *case_call(hipc_plan plan, int64_t count);
void case_finish_call(hipc_plan plan, hipc_status_t status);

// ---- Arrays; all last until case_end() ----

// Zeroed host memory.
void *host_array(int64_t count, size_t item_bytes);

// Device arrays lie between guard bytes. At odd addresses they keep the alignment of an item of 1, 2, 4 or 8 bytes;
// other widths, and the _values forms, may get none. Items of no bytes give NULL.

// Must not change.
const void *device_input(const void *items, int64_t count, size_t item_bytes);
const void *device_input_values(const void *items, int64_t count, size_t item_bytes);

// May change: for calls in place, and outputs that are written in part.
void *device_in_out(const void *items, int64_t count, size_t item_bytes);

// Filled with POISON.
enum { POISON = 0xA5 };
void *device_output(int64_t count, size_t item_bytes);
void *device_output_values(int64_t count, size_t item_bytes);

// With no guards, no contents and no copy on the host: for huge arrays.
void *device_raw(size_t bytes);

// Repeats `pattern` over device memory.
void device_tile(void *device, size_t bytes, const void *pattern, size_t pattern_bytes);

// A host copy of any device memory.
void *download(const void *device, int64_t count, size_t item_bytes);

// The array's first `count` items have these bits, and the rest is as it was made. Does nothing if `device` is
// NULL.
void expect_items(const void *device, const void *wanted, int64_t count, const char *name);
void expect_untouched(const void *device, const char *name);
void expect_count(const int64_t *device, int64_t wanted, const char *name);
