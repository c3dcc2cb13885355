// Finds the first item that passes a test. Blocks take tiles in rising order, and stop once an earlier one has it.
#include "block/quad_input.cuh"
#include "launch.cuh"

namespace hipc {
namespace {

constexpr u32 THREADS = 512, BLOCKS_PER_PROCESSOR = 4, STEP = THREADS * QUAD, TILE = STEP * QUADS_IN_FLIGHT<u64>;

// Loads an item that passes as its position. As an unsigned number, -1 is beyond every position.
struct Finder {
    using Word = u64;
    using Acc = u64;
    static constexpr u64 identity = ~u64(0);
    key_order_t order;
    range_test_t test;

    __device__ u64 load(u64 item, u64, i64 position) const {
        const bool inside = (((key_ordinal(&order, item) & test.mask) - test.low) & order.ones) <= test.span;
        return inside != test.negate ? u64(position) : ~u64(0);
    }

    __device__ u64 operator()(u64 a, u64 b) const { return lesser(a, b); }
};

__global__ void find_nothing(unsigned long long *position) {
    if (threadIdx.x == 0) *position = ~0ull;
}

__global__ void __launch_bounds__(THREADS)
    find_first(const Items in, Count items, const Finder finder, unsigned long long *position) {
    if (gridDim.x == 1) {
        if (threadIdx.x == 0) *position = ~0ull;
        __syncthreads();
    }
    const i64 count = items.get();
    for (i64 tile = i64(blockIdx.x) * TILE; tile < count; tile += i64(gridDim.x) * TILE) {
        // If every warp asked, they would queue for this one word.
        const u64 earlier = threadIdx.x ? Finder::identity : load_relaxed(reinterpret_cast<const u64 *>(position));
        u64 own[1] = {Finder::identity};
        Input{in, nullptr, {}}.fold(finder, QuadPlaces<u64>::strided(tile + QUAD * threadIdx.x, STEP, count).of,
                                    own);
        if (!__syncthreads_or(lesser(own[0], earlier) < u64(tile + TILE))) continue;
        const u64 found = warp_reduce(own[0], finder);
        if (lane_id() == 0 && found < earlier) atomicMin(position, static_cast<unsigned long long>(found));
        return;
    }
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *erased_job) {
    const auto &job = *static_cast<const select_job_t *>(erased_job);
    const hipc_dtype_t type = spec->params.select.type;
    Queue queue(*spec, *launch);
    auto *const position = static_cast<unsigned long long *>(job.selected.at);
    const i64 blocks = queue.striding_blocks(launch->count, TILE, BLOCKS_PER_PROCESSOR);
    if (blocks > 1) queue.kernel(find_nothing, 1, 64, position);
    queue.kernel(find_first, blocks, THREADS, Items{job.in, u32(dtype_bytes(type))}, queue.count(),
                 Finder{key_order(type, false), job.test}, position);
    return queue.status();
}

} // namespace

// One call of gpu_select.
DEFINE_NAMED_PRIMITIVE(select_first, load_kernels, nullptr, nullptr, nullptr, run);

} // namespace hipc
