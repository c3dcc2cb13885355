// Finds the first item that passes a test. Blocks take tiles in rising order, and stop once an earlier one has it.
#include "block/keys.cuh"
#include "block/operators.cuh"
#include "block/quads.cuh"
#include "launch.cuh"

namespace hipc {
namespace {

// All blocks are to run at once: one that starts late holds tiles that would have stopped the others.
constexpr u32 THREADS = 512, BLOCKS_PER_PROCESSOR = 2, STEP = THREADS * QUAD;
constexpr u64 NOT_FOUND = ~u64(0); // -1, and beyond every position

template <class K> constexpr u32 TILE = (STEP * QUADS_IN_FLIGHT<WordFor<K>>);

__global__ void find_nothing(unsigned long long *position) {
    if (threadIdx.x == 0) *position = NOT_FOUND;
}

template <class K>
__global__ void __launch_bounds__(THREADS, room_for(THREADS, BLOCKS_PER_PROCESSOR))
    find_first(const K *in, Count items, const KeyOrder<K> order, const RangeTest<K> test,
               unsigned long long *position) {
    using Word = WordFor<K>;
    if (gridDim.x == 1) {
        if (threadIdx.x == 0) *position = NOT_FOUND;
        __syncthreads();
    }
    const i64 count = items.get();
    for (i64 tile = i64(blockIdx.x) * TILE<K>; tile < count; tile += i64(gridDim.x) * TILE<K>) {
        const u64 earlier = threadIdx.x ? NOT_FOUND : load_relaxed(reinterpret_cast<const u64 *>(position));
        const auto places = QuadPlaces<Word>::strided(tile + QUAD * threadIdx.x, STEP, count);
        u32 passing = 0;
        places.load({in, sizeof(K)}, {}, [&](u32 n, const Quad<Word> &quad, u32 existing) {
            u32 bits = 0;
#pragma unroll
            for (u32 j = 0; j < QUAD; j++) bits |= u32(test.passes(order.ordinal(K(quad.of[j])))) << j;
            passing |= (bits & existing) << QUAD * n;
        });
        if (!__syncthreads_or(passing || earlier < u64(tile))) continue;
        const u32 bit = u32(__ffs(i32(passing)) - 1);
        const u64 own = passing ? u64(places.of[0].first) + u64(bit / QUAD) * STEP + bit % QUAD : NOT_FOUND;
        const u64 found = warp_reduce(own, [](u64 a, u64 b) { return lesser(a, b); });
        if (lane_id() == 0 && found < earlier) atomicMin(position, static_cast<unsigned long long>(found));
        return;
    }
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *erased_job) {
    const auto &job = *static_cast<const select_job_t *>(erased_job);
    const hipc_dtype_t type = spec->params.select.type;
    Queue queue(*spec, *launch);
    auto *const position = static_cast<unsigned long long *>(job.selected.at);
    with_width(dtype_bytes(type), [&](auto key) {
        using K = decltype(key);
        const i64 blocks = queue.striding_blocks(launch->count, TILE<K>, BLOCKS_PER_PROCESSOR);
        if (blocks > 1) queue.kernel(find_nothing, 1, 64, position);
        queue.kernel(find_first<K>, blocks, THREADS, static_cast<const K *>(job.in), queue.count(),
                     KeyOrder<K>(key_order(type, false)), RangeTest<K>(job.test), position);
    });
    return queue.status();
}

} // namespace

// One call of gpu_select.
DEFINE_NAMED_PRIMITIVE(select_first, load_kernels, nullptr, nullptr, nullptr, run);

} // namespace hipc
