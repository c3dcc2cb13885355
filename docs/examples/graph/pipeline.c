// A group-by as one CUDA graph: select, sort, run length and reduce by key, chained by device_count.
// It is captured once, and replayed on new data of other lengths.
#include "../example.h"

#include <cuda_runtime_api.h>

enum { CAPACITY = 1 << 22, KEYS = 5000, LEAST_KEPT = 1000, SKIPPED = 77 };

typedef struct {
    hipc_plan select, sort, encode, reduce;
    uint32_t *keys, *amounts;              // the input, which is filtered and sorted in place
    uint32_t *group_keys, *sizes, *totals; // for each distinct key
    int64_t *count, *kept, *groups;
} pipeline_t;

static void check_cuda(cudaError_t code) {
    if (code != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(code)), exit(1);
}

static pipeline_t make_pipeline(hipc_context_t context) {
    pipeline_t p = {0};
    const hipc_select_params_t select = {sizeof select, CAPACITY, .type = HIPC_U32, .value_bytes = 4};
    const hipc_radix_sort_params_t sort = {sizeof sort, CAPACITY, .key_type = HIPC_U32, .value_bytes = 4};
    const hipc_run_length_params_t encode = {sizeof encode, CAPACITY, .type = HIPC_U32, .index_type = HIPC_I32};
    const hipc_reduce_params_t reduce = {sizeof reduce, CAPACITY, .type = HIPC_U32, .key_type = HIPC_U32};
    check(hipc_select_plan_create(&p.select, context, &select));
    check(hipc_radix_sort_plan_create(&p.sort, context, &sort));
    check(hipc_run_length_plan_create(&p.encode, context, &encode));
    check(hipc_reduce_plan_create(&p.reduce, context, &reduce));
    uint32_t **arrays[] = {&p.keys, &p.amounts, &p.group_keys, &p.sizes, &p.totals};
    for (int i = 0; i < 5; i++) *arrays[i] = on_device(context, NULL, CAPACITY * sizeof(uint32_t));
    p.count = on_device(context, NULL, 3 * sizeof(int64_t));
    p.kept = p.count + 1;
    p.groups = p.count + 2;
    return p;
}

static cudaGraphExec_t capture(const pipeline_t *p, cudaStream_t stream) {
    const hipc_predicate_t wanted = {sizeof wanted, HIPC_TEST_GREATER_EQUAL, .operand = &(uint32_t){LEAST_KEPT}};
    const hipc_call_t all = {sizeof all, stream, .device_count = p->count, .flags = HIPC_CALL_STREAM};
    const hipc_call_t kept = {sizeof kept, stream, .device_count = p->kept, .flags = HIPC_CALL_STREAM};
    cudaGraph_t graph = NULL;
    cudaGraphExec_t ready = NULL;
    check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    check(hipc_select_if(p->select, p->keys, p->keys, p->amounts, p->amounts, CAPACITY, &wanted, p->kept, &all));
    check(hipc_radix_sort(p->sort, p->keys, p->keys, p->amounts, p->amounts, CAPACITY, &kept));
    check(hipc_run_length_encode(p->encode, p->keys, p->group_keys, p->sizes, CAPACITY, p->groups, &kept));
    check(hipc_reduce_by_key(p->reduce, p->keys, NULL, p->amounts, p->totals, NULL, CAPACITY, NULL, p->groups,
                             &kept));
    check_cuda(cudaStreamEndCapture(stream, &graph));
    check_cuda(cudaGraphInstantiate(&ready, graph, 0));
    check_cuda(cudaGraphDestroy(graph));
    return ready;
}

static void replay(hipc_context_t context, const pipeline_t *p, cudaGraphExec_t graph, cudaStream_t stream,
                   int64_t count) {
    static uint32_t keys[CAPACITY], amounts[CAPACITY], state = 1;
    uint32_t sizes[KEYS] = {0}, totals[KEYS] = {0};
    for (int64_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        keys[i] = (state >> 8) % KEYS;
        amounts[i] = state >> 24;
        sizes[keys[i]]++;
        totals[keys[i]] += amounts[i];
    }
    check(hipc_copy(context, p->keys, keys, (size_t)count * 4));
    check(hipc_copy(context, p->amounts, amounts, (size_t)count * 4));
    check(hipc_copy(context, p->count, &count, sizeof count));
    check_cuda(cudaGraphLaunch(graph, stream));
    check_cuda(cudaStreamSynchronize(stream));

    int64_t groups = 0;
    for (uint32_t key = LEAST_KEPT; key < KEYS; key++)
        if (sizes[key]) keys[groups] = key, sizes[groups] = sizes[key], totals[groups++] = totals[key];
    expect(context, p->groups, &groups, sizeof groups);
    expect(context, p->group_keys, keys, (size_t)groups * 4);
    expect(context, p->sizes, sizes, (size_t)groups * 4);
    expect(context, p->totals, totals, (size_t)groups * 4);
    printf("%lld items make %lld groups\n", (long long)count, (long long)groups);
}

int main(void) {
    hipc_context_t context = NULL;
    const hipc_context_params_t on_cuda = {sizeof on_cuda, .backend = HIPC_BACKEND_CUDA};
    if (hipc_context_create(&context, &on_cuda) == HIPC_ERROR_NO_DEVICE)
        return puts("skipped on cuda: no GPU"), SKIPPED;
    const pipeline_t p = make_pipeline(context);
    cudaStream_t stream = NULL;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    cudaGraphExec_t graph = capture(&p, stream);

    const int64_t counts[] = {CAPACITY, 300, 1234567};
    for (int i = 0; i < 3; i++) replay(context, &p, graph, stream, counts[i]);

    check_cuda(cudaGraphExecDestroy(graph));
    check_cuda(cudaStreamDestroy(stream));
    hipc_plan_destroy(p.select), hipc_plan_destroy(p.sort), hipc_plan_destroy(p.encode),
        hipc_plan_destroy(p.reduce);
    hipc_context_destroy(context);
}
