// Keeps the positive items in their order. A kernel counts each tile's, a plan turns the counts into offsets, and a
// second kernel writes the items there, all on one stream.
#include "../example.h"

#include <hipc/device.h>

#ifdef __HIP__
typedef hipStream_t stream_t;
static const hipc_backend_t BACKEND = HIPC_BACKEND_HIP;
#else
typedef cudaStream_t stream_t;
static const hipc_backend_t BACKEND = HIPC_BACKEND_CUDA;
#endif

enum { THREADS = 128, ITEMS = 4, TILE = THREADS * ITEMS, COUNT = 10000, TILES = (COUNT + TILE - 1) / TILE };

// Past the end the items are 0, and so not kept.
__device__ void load_tile(const int *in, int (&items)[ITEMS], int (&kept)[ITEMS]) {
    const int start = blockIdx.x * TILE;
    hipc_block_load_direct<THREADS>(in + start, items, HIPC_BLOCKED, COUNT - start, 0);
    for (int i = 0; i < ITEMS; i++) kept[i] = items[i] > 0;
}

__global__ void count_kept(const int *in, int *counts) {
    __shared__ hipc_block_reduce_scratch<int, THREADS> scratch;
    int items[ITEMS], kept[ITEMS];
    load_tile(in, items, kept);
    const int count = hipc_block_reduce(scratch, kept);
    if (threadIdx.x == 0) counts[blockIdx.x] = count;
}

__global__ void write_kept(const int *in, const int *offsets, int *out) {
    __shared__ hipc_block_scan_scratch<int, THREADS> scratch;
    int items[ITEMS], places[ITEMS];
    load_tile(in, items, places);
    hipc_block_scan_exclusive(scratch, places, offsets[blockIdx.x]);
    for (int i = 0; i < ITEMS; i++)
        if (items[i] > 0) out[places[i]] = items[i];
}

int main(void) {
    static int items[COUNT], wanted[COUNT];
    size_t kept = 0;
    for (int i = 0; i < COUNT; i++)
        if ((items[i] = i * i % 101 - 50) > 0) wanted[kept++] = items[i];

    hipc_context_params_t context_params = {};
    context_params.size = sizeof context_params;
    context_params.backend = BACKEND;
    hipc_context_t context = NULL;
    const hipc_status_t status = hipc_context_create(&context, &context_params);
    if (status == HIPC_ERROR_NO_DEVICE) return puts("skipped: this example needs a GPU"), 77;
    check(status);
    const int *in = (int *)on_device(context, items, sizeof items);
    int *out = (int *)on_device(context, NULL, sizeof items),
        *offsets = (int *)on_device(context, NULL, TILES * sizeof(int));

    hipc_scan_params_t params = {};
    params.size = sizeof params;
    params.max_items = TILES;
    params.type = HIPC_I32;
    params.flags = HIPC_SCAN_EXCLUSIVE;
    hipc_scan_plan plan = NULL;
    check(hipc_scan_plan_create(&plan, context, &params));

    const stream_t stream = (stream_t)hipc_context_stream(context);
    count_kept<<<TILES, THREADS, 0, stream>>>(in, offsets);
    check(hipc_scan(plan, offsets, offsets, TILES, NULL, NULL));
    write_kept<<<TILES, THREADS, 0, stream>>>(in, offsets, out);

    expect(context, out, wanted, kept * sizeof(int));
    hipc_plan_destroy(plan);
    hipc_context_destroy(context);
}
