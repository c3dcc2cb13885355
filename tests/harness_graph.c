#include "harness_graph.h"

#include "harness.h"

#include <dlfcn.h>
#include <sched.h>

enum { STREAM_NON_BLOCKING = 1, CAPTURE_MODE_GLOBAL = 0 };

// Every call used here takes up to three word-sized arguments.
static int try_driver(const char *name, uintptr_t a, uintptr_t b, uintptr_t c) {
    static void *driver;
    if (!driver) driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*function)(uintptr_t, uintptr_t, uintptr_t) = NULL;
    if (driver) *(void **)&function = dlsym(driver, name);
    return function ? function(a, b, c) : -1;
}

static void driver(const char *name, const void *a, uintptr_t b, uintptr_t c) {
    const int code = try_driver(name, (uintptr_t)a, b, c);
    if (code) case_fail("%s gave error %d", name, code);
}

void *cuda_stream_create(void) {
    void *stream = NULL;
    driver("cuStreamCreate", &stream, STREAM_NON_BLOCKING, 0);
    return stream;
}

void cuda_stream_destroy(void *stream) { driver("cuStreamDestroy_v2", stream, 0, 0); }
void cuda_stream_wait(void *stream) { driver("cuStreamSynchronize", stream, 0, 0); }
void cuda_capture_begin(void *stream) { driver("cuStreamBeginCapture_v2", stream, CAPTURE_MODE_GLOBAL, 0); }

void *cuda_capture_end(void *stream) {
    void *graph = NULL, *executable = NULL;
    if (try_driver("cuStreamEndCapture", (uintptr_t)stream, (uintptr_t)&graph, 0)) return NULL;
    driver("cuGraphInstantiateWithFlags", &executable, (uintptr_t)graph, 0);
    driver("cuGraphDestroy", graph, 0, 0);
    return executable;
}

void cuda_graph_launch(void *graph, void *stream) { driver("cuGraphLaunch", graph, (uintptr_t)stream, 0); }
void cuda_graph_destroy(void *graph) { driver("cuGraphExecDestroy", graph, 0, 0); }

static void wait_for_release(void *release) {
    while (!*(_Atomic bool *)release) sched_yield();
}

void cuda_stream_hold(void *stream, _Atomic bool *release) {
    driver("cuLaunchHostFunc", stream, (uintptr_t)wait_for_release, (uintptr_t)release);
}
