#include "kernels.h"

#include "graph.h"

enum { NODE_TYPE_KERNEL = 0, NODE_TYPE_EVENT_WAIT = 6, NODE_TYPE_EVENT_RECORD = 7, NODE_ATTRIBUTE_COOPERATIVE = 2 };

void require_cuda(const char *for_what) {
    if (hipc_context_backend(target->context) != HIPC_BACKEND_CUDA)
        skip_because("%s needs an NVIDIA GPU", for_what);
}

void *cuda_allocate(void *user, size_t bytes, void *stream) {
    (void)user, (void)stream;
    void *pointer = NULL;
    return cuda_try("cuMemAlloc_v2", &pointer, bytes, 0) ? NULL : pointer;
}

void cuda_deallocate(void *user, void *pointer, size_t bytes, void *stream) {
    (void)user, (void)bytes, (void)stream;
    cuda_try("cuCtxSynchronize", NULL, 0, 0);
    cuda_try("cuMemFree_v2", pointer, 0, 0);
}

void *cuda_compile(const char *ptx) {
    void *module = NULL, *kernel = NULL;
    cuda_call("cuModuleLoadData", &module, (uintptr_t)ptx, 0);
    cuda_call("cuModuleGetFunction", &kernel, (uintptr_t)module, (uintptr_t) "kernel");
    return kernel;
}

void cuda_launch(void *kernel, int blocks, int threads, int shared_bytes, void *stream, void *parameters) {
    int (*launch)(void *, int, int, int, int, int, int, int, void *, void **, void **) = NULL;
    *(void **)&launch = cuda_function("cuLaunchKernel");
    const int code = launch(kernel, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, &parameters, NULL);
    if (code) case_fail("cuLaunchKernel gave error %d", code);
}

void cuda_launch_early(void *kernel, void *stream) {
    enum { PROGRAMMATIC_STREAM_SERIALIZATION = 6 };
    const struct {
        int64_t id;
        int allowed, rest[15];
    } attribute = {PROGRAMMATIC_STREAM_SERIALIZATION, 1, {0}};
    const struct {
        unsigned grid[3], block[3], shared_bytes;
        const void *stream, *attributes;
        unsigned attribute_count;
    } config = {{1, 1, 1}, {1, 1, 1}, 0, stream, &attribute, 1};
    int (*launch)(const void *, void *, void **, void **) = NULL;
    *(void **)&launch = cuda_function("cuLaunchKernelEx");
    const int code = launch(&config, kernel, NULL, NULL);
    if (code) case_fail("cuLaunchKernelEx gave error %d", code);
}

static void add_launch(launches_t *launches, void *node) {
    int type = 0;
    cuda_call("cuGraphNodeGetType", node, (uintptr_t)&type, 0);
    launches->steps += type != NODE_TYPE_EVENT_WAIT && type != NODE_TYPE_EVENT_RECORD;
    if (type != NODE_TYPE_KERNEL) return;
    // Room for the driver's structs, of which only the first fields matter here.
    void *parameters[16] = {NULL};
    int64_t cooperative[16] = {0};
    cuda_call("cuGraphKernelNodeGetParams_v2", node, (uintptr_t)parameters, 0);
    cuda_call("cuGraphKernelNodeGetAttribute", node, NODE_ATTRIBUTE_COOPERATIVE, (uintptr_t)cooperative);
    cuda_call("cuFuncGetName", &launches->kernels[launches->count].name, (uintptr_t)parameters[0], 0);
    launches->kernels[launches->count++].cooperative = cooperative[0];
}

launches_t launches_of(const entry_case_t *c, hipc_plan plan, bool lends_scratch) {
    const size_t bytes = lends_scratch ? hipc_plan_scratch_bytes(plan, c->options.max_items) : 0;
    void *const stream = cuda_stream_create(), *graph = NULL;
    const hipc_call_t call = {sizeof call, stream, bytes ? device_raw(bytes) : NULL, bytes,
                              .flags = HIPC_CALL_STREAM};
    cuda_capture_begin(stream);
    const hipc_status_t status = run_entry(c, plan, &call);
    cuda_call("cuStreamEndCapture", stream, (uintptr_t)&graph, 0);
    cuda_stream_destroy(stream);
    expect_ok(status);

    launches_t launches = {0};
    void *nodes[COUNT_OF(launches.kernels)];
    size_t count = COUNT_OF(nodes);
    cuda_call("cuGraphGetNodes", graph, (uintptr_t)nodes, (uintptr_t)&count);
    for (size_t i = 0; i < count; i++) add_launch(&launches, nodes[i]);
    cuda_call("cuGraphDestroy", graph, 0, 0);
    return launches;
}
