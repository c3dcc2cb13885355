// Fails each allocation and each thread creation in turn. This suite has a program of its own, which holds the
// library's objects, so that the linker can send their calls here. On the emulator the GPU runtime's calls come
// here too: each device allocation, stream, event and clearing of memory.
#include "harness/entry_case.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

static struct {
    bool watching;
    int until_failure; // the request that finds this at 0 is refused
    bool lasting;      // and so is each after it, until one of them is reported
    bool failing;
    int blocks; // of host and device memory, and streams and events
    int failures;
} faults;

static bool must_fail(void) {
    if (!faults.watching || (faults.until_failure-- != 0 && !faults.failing)) return false;
    faults.failing = faults.lasting;
    faults.failures++;
    return true;
}

static void *counted(void *block) {
    if (faults.watching && block) faults.blocks++;
    return block;
}

// ---- What the linker's --wrap calls ----

typedef int (*compare_t)(const void *, const void *);
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
int __real_posix_memalign(void **out, size_t alignment, size_t bytes);
void __real_free(void *block);
void *__real_tsearch(const void *key, void **root, compare_t compare);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                          void *argument);

void *__wrap_malloc(size_t bytes) { return must_fail() ? NULL : counted(__real_malloc(bytes)); }
void *__wrap_calloc(size_t count, size_t bytes) {
    return must_fail() ? NULL : counted(__real_calloc(count, bytes));
}

int __wrap_posix_memalign(void **out, size_t alignment, size_t bytes) {
    const int code = must_fail() ? ENOMEM : __real_posix_memalign(out, alignment, bytes);
    if (!code) counted(*out);
    return code;
}

void __wrap_free(void *block) {
    if (faults.watching && block) faults.blocks--;
    __real_free(block);
}

void *__wrap_tsearch(const void *key, void **root, compare_t compare) {
    return must_fail() ? NULL : __real_tsearch(key, root, compare);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                          void *argument) {
    return must_fail() ? EAGAIN : __real_pthread_create(thread, attributes, start, argument);
}

// ---- What the emulator calls ----

__attribute__((visibility("default"))) bool emulator_must_fail(void) { return must_fail(); }

__attribute__((visibility("default"))) void emulator_holds(int more) {
    if (faults.watching) faults.blocks += more;
}

// ---- Device memory, through the callbacks ----

static void *allocate(void *lender, size_t bytes, void *stream) {
    (void)stream;
    void *block = NULL;
    if (must_fail()) return NULL;
    faults.watching = false;
    expect_ok(hipc_malloc(lender, &block, bytes));
    faults.watching = true;
    return counted(block);
}

static void deallocate(void *lender, void *block, size_t bytes, void *stream) {
    (void)bytes, (void)stream;
    faults.watching = false;
    expect_ok(hipc_free(lender, block));
    faults.watching = true;
    faults.blocks--;
}

// ---- The tests ----

// A step either bears the failure, or reports it and then works when it is tried again.
#define STEP(expression)                                                                                           \
    do {                                                                                                           \
        const hipc_status_t status = (expression);                                                                 \
        if (status == HIPC_OK) break;                                                                              \
        expect_error(status, HIPC_ERROR_OUT_OF_MEMORY, "memory");                                                  \
        faults.failing = false;                                                                                    \
        expect_ok(expression);                                                                                     \
    } while (0)

static void live_a_whole_life(const entry_case_t *c, const hipc_context_params_t *params, uint32_t plan_flags) {
    hipc_context_t context = NULL;
    hipc_plan plan = NULL;
    void *freed = NULL, *forgotten = NULL;
    STEP(hipc_context_create(&context, params));
    STEP(hipc_malloc(context, &freed, 100));
    STEP(create_entry_plan(c, &plan, context, plan_flags));
    expect_ok(hipc_free(context, freed));
    STEP(hipc_malloc(context, &forgotten, 100));
    STEP(run_entry(c, plan, NULL));
    expect_ok(hipc_plan_synchronize(plan));
    hipc_context_destroy(context);
    hipc_plan_destroy(plan);
}

enum { WITH_CALLBACKS = 1, WITH_OWN_STREAM = 2, WITH_LASTING_FAILURE = 4, WAYS = 8 };

static void fail_each_request(const entry_point_t *entry, int64_t count, int way) {
    hipc_context_params_t params = target->params;
    params.cpu_threads = 4;
    if (way & WITH_CALLBACKS)
        params.allocate = allocate, params.deallocate = deallocate, params.user = target->context;
    for (int request = 0; request == 0 || faults.until_failure < 0; request++) {
        faults.watching = false;
        case_begin_plain("%s, way %d, failing request %d", entry->name, way, request);
        const entry_case_t c = plain_entry_case(entry, count);
        faults.until_failure = request;
        faults.lasting = way & WITH_LASTING_FAILURE;
        faults.failing = false;
        faults.blocks = 0;
        faults.watching = true;
        live_a_whole_life(&c, &params, way & WITH_OWN_STREAM ? HIPC_PLAN_OWN_STREAM : 0);
        faults.watching = false;
        // The case's arrays keep the record and the event of the call's fence, unless making it was what failed.
        // A driver's events are not counted.
        const int of_fence = target->own_emulator ? 2 : target->gpu;
        if (faults.blocks && faults.blocks != of_fence) case_fail("%d blocks leaked", faults.blocks);
        if (request < (target->own_emulator ? 9 : 4) && faults.until_failure >= 0)
            case_fail("the library's requests are not seen");
        expect_entry_results(&c);
        case_end();
    }
}

static void each_allocation_fails_in_turn(void **state) {
    (void)state;
    faults.failures = 0;
    FOR_EACH_ENTRY_POINT(entry) {
        if (entry > entry_points && entry->kind == entry[-1].kind) continue;
        // Streams and events are the same for every kind of plan.
        for (int way = 0; way < WAYS; way++)
            if (entry->kind == PLAN_scan || way <= WITH_CALLBACKS || way == WITH_LASTING_FAILURE)
                fail_each_request(entry, 500, way);
    }
    print_message("%d failures\n", faults.failures);
}

static void each_thread_fails_in_turn(void **state) {
    (void)state;
    if (target->gpu) skip_because("hipc starts no threads for a GPU");
    faults.failures = 0;
    FOR_EACH_ENTRY_POINT(entry)
    if (strcmp(entry->name, "hipc_radix_sort") == 0 || strcmp(entry->name, "hipc_scan") == 0)
        fail_each_request(entry, 270000, 0);
    print_message("%d failures\n", faults.failures);
}

static void a_full_gpu_recovers(void **state) {
    (void)state;
    if (!target->gpu) skip_because("the system would end the process before it refused memory");
    if (!target->own_emulator) require_huge(0);
    case_begin_plain("a full GPU");
    const entry_case_t c = plain_entry_case(&entry_points[0], 50000);
    hipc_plan earlier = case_keep_plan(create_entry_plan(&c, case_new_plan(), target->context, 0));
    void *blocks[4096];
    size_t taken = 0;
    for (size_t bytes = (size_t)1 << 40; bytes >= 1 << 16 && taken < COUNT_OF(blocks);)
        if (hipc_malloc(target->context, &blocks[taken], bytes) == HIPC_OK)
            taken++;
        else
            bytes /= 2;

    const hipc_status_t running =
        run_entry(&c, earlier, &(hipc_call_t){sizeof(hipc_call_t), .flags = HIPC_CALL_SYNCHRONOUS});
    const hipc_status_t planning = create_entry_plan(&c, case_new_plan(), target->context, 0);
    while (taken) expect_ok(hipc_free(target->context, blocks[--taken]));
    expect_ok(running);
    expect_error(planning, HIPC_ERROR_OUT_OF_MEMORY, "scratch for max_items 50000");
    expect_entry_results(&c);
    expect_ok(run_entry(&c, case_keep_plan(create_entry_plan(&c, case_new_plan(), target->context, 0)), NULL));
    expect_entry_results(&c);
    case_end();
}

SUITE(running_out, cmocka_unit_test(each_allocation_fails_in_turn), cmocka_unit_test(each_thread_fails_in_turn),
      cmocka_unit_test(a_full_gpu_recovers))
