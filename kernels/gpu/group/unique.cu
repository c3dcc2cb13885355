// Unique: a stable sort, then the runs of the sorted keys. Each block has a stretch of them. A first launch counts
// the runs that start in each, and a second numbers them and writes. A third turns their starts into counts.
// A long inverse is a scatter of the runs' numbers, which goes through buckets.
#include "block/quads.cuh"
#include "sort/bucketer.cuh"
#include "sort/sorter.cuh"

#include <utility>

namespace hipc {
namespace {

constexpr u32 THREADS = 512, TILE = THREADS * QUAD, MOST_BLOCKS = THREADS;

struct Runs {
    Items keys, positions; // sorted
    Count count;
    key_order_t order;
    i64 per_block; // whole tiles
    i64 *of_block;

    // A bit for each key of the quad that starts a run.
    __device__ u32 heads(i64 first, i64 end, Quad<u64> &quad) const {
        const u32 wanted = quad_bits(end - first);
        const Quad<u64> packed = keys.start_load<u64>(first, wanted);
        const u64 before = wanted && first ? keys.at(first - 1) : 0;
        quad = keys.unpack(packed);
        const auto changes = [&](auto rank_of) {
            u32 bits = first == 0;
#pragma unroll
            for (u32 j = 0; j < QUAD; j++)
                bits |= u32(rank_of(quad.of[j]) != rank_of(j ? quad.of[j - 1] : before)) << j;
            return bits & wanted;
        };
        const bool are_integers = !order.negative_flip && order.ceiling == order.ones;
        return are_integers ? changes([](u64 key) { return key; })
                            : changes([&](u64 key) { return key_rank(&order, key); });
    }
};

__global__ void __launch_bounds__(THREADS) count_runs(const Runs runs) {
    __shared__ i64 warp_totals[THREADS / 32];
    const i64 begin = blockIdx.x * runs.per_block, end = lesser(runs.count.get(), begin + runs.per_block);
    i64 own = 0;
    Quad<u64> quad;
    for (i64 first = begin + QUAD * threadIdx.x; first < end; first += TILE)
        own += count_ones(runs.heads(first, end, quad));
    const i64 total = hipc_block_prefix(warp_totals, own).total;
    if (threadIdx.x == 0) runs.of_block[blockIdx.x] = total;
}

// `starts` is NULL unless counts are wanted. It gets the count of items after the last start. `numbers` may be
// NULL, or gets each sorted key's run, as wide as a position.
__global__ void __launch_bounds__(THREADS)
    write_runs(const Runs runs, const unique_job_t job, void *starts, void *numbers, bool wide) {
    __shared__ i64 block_totals[THREADS / 32];
    __shared__ u32 warp_totals[THREADS / 32];
    const i64 count = runs.count.get(), begin = blockIdx.x * runs.per_block,
              end = lesser(count, begin + runs.per_block);
    i64 before = hipc_block_prefix(block_totals, threadIdx.x < blockIdx.x ? runs.of_block[threadIdx.x] : 0).total;

    for (i64 tile = begin; tile < end; tile += TILE) {
        const i64 first = tile + QUAD * threadIdx.x;
        const u32 wanted = quad_bits(end - first);
        const Quad<u64> packed = runs.positions.start_load<u64>(first, runs.positions.data ? wanted : 0);
        Quad<u64> keys;
        const u32 heads = runs.heads(first, end, keys);
        const Quad<u64> positions = runs.positions.unpack(packed);
        const Prefix<u32> prefix = hipc_block_prefix(warp_totals, count_ones(heads));
        i64 run = before + prefix.before - 1;
        Quad<u64> own_runs;
#pragma unroll
        for (u32 j = 0; j < QUAD; j++) {
            if (heads >> j & 1) {
                run++;
                if (job.out) store_item(job.out, runs.keys.bytes, run, lesser(keys.of[j], runs.order.ceiling));
                if (job.firsts) store_index(job.firsts, wide, run, i64(positions.of[j]));
                if (starts) store_index(starts, wide, run, first + j);
            }
            if (job.inverse && wanted >> j & 1) store_index(job.inverse, wide, i64(positions.of[j]), run);
            own_runs.of[j] = u64(run);
        }
        if (numbers) store_quad(numbers, runs.positions.bytes, first, wanted, own_runs);
        before += prefix.total;
        __syncthreads();
    }
    if (blockIdx.x != gridDim.x - 1 || threadIdx.x != 0) return;
    store_count(job.distinct, 0, before);
    if (starts) store_index(starts, wide, before, count);
}

__global__ void __launch_bounds__(THREADS) write_counts(const unique_job_t job, const void *starts, bool wide) {
    const i64 distinct = load_index(job.distinct.at, job.distinct.wide, 0);
    for (i64 run = grid_thread(); run < distinct; run += grid_threads())
        store_index(job.counts, wide, run, load_index(starts, wide, run + 1) - load_index(starts, wide, run));
}

// Blocks start in the order of the buckets, so those that run together write a small part of the inverse.
__global__ void __launch_bounds__(THREADS)
    write_inverse(const Items positions, const Items numbers, Count count, void *inverse, bool wide) {
    if (threadIdx.x == 0) Bucketer::prefetch_output(inverse, count.bound * (wide ? 8 : 4), blockIdx.x, gridDim.x);
    const i64 first = QUAD * grid_thread();
    const u32 wanted = quad_bits(count.get() - first);
    const Quad<u64> packed = positions.start_load<u64>(first, wanted);
    const Quad<u64> runs = numbers.unpack(numbers.start_load<u64>(first, wanted)),
                    places = positions.unpack(packed);
#pragma unroll
    for (u32 j = 0; j < QUAD; j++)
        if (wanted >> j & 1) store_index(inverse, wide, i64(places.of[j]), i64(runs.of[j]));
}

u32 position_bytes(const spec_t &spec) { return spec.params.unique.max_items <= UINT32_MAX ? 4 : 8; }

Sorter sorter_of(const spec_t &spec, bool with_positions) {
    const hipc_unique_params_t &params = spec.params.unique;
    return {spec, params.max_items, params.type, 8 * dtype_bytes(params.type),
            with_positions ? i32(position_bytes(spec)) : 0};
}

bool may_use_buckets(const spec_t &spec, i64 count) {
    return Bucketer::may_pay(*spec.device, count, dtype_bytes(spec.params.unique.index_type));
}

Bucketer bucketer_of(const spec_t &spec, i64 count) {
    return {spec, i32(position_bytes(spec)), i32(position_bytes(spec)), count};
}

// The runs' starts take the place of the sort's scratch, and then the buckets do.
struct Scratch {
    void *keys, *positions, *sort;
    i64 *of_block;

    Scratch(scratch_t &scratch, const spec_t &spec, i64 count) {
        const hipc_unique_params_t &params = spec.params.unique;
        scratch_t buckets = scratch_at(nullptr);
        if (may_use_buckets(spec, count)) bucketer_of(spec, count).take_buckets(buckets, count);
        const size_t sorting = greater(buckets.used, greater(sorter_of(spec, false).scratch_bytes(count),
                                                             sorter_of(spec, true).scratch_bytes(count)));
        keys = scratch_take(&scratch, count, dtype_bytes(params.type));
        positions = scratch_take(&scratch, count, position_bytes(spec));
        sort = scratch_take(&scratch, greater(sorting, size_t(count + 1) * dtype_bytes(params.index_type)), 1);
        of_block = take<i64>(scratch, MOST_BLOCKS);
    }
};

hipc_status_t prepare(const spec_t *spec, message_t *error) {
    hipc_status_t status = load_kernels(spec, error);
    if (status == HIPC_OK && may_use_buckets(*spec, spec->params.unique.max_items))
        status = bucketer_of(*spec, 0).prepare(error);
    if (status == HIPC_OK) status = sorter_of(*spec, false).prepare(error);
    return status == HIPC_OK ? sorter_of(*spec, true).prepare(error) : status;
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    scratch_t sizes = scratch_at(nullptr);
    Scratch(sizes, *spec, count);
    return sizes.used;
}

const char *describe(const spec_t *, i64) { return "a stable sort, then two passes over its runs"; }

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *erased_job) {
    unique_job_t job = *static_cast<const unique_job_t *>(erased_job);
    const hipc_unique_params_t &params = spec->params.unique;
    Queue queue(*spec, *launch);
    scratch_t memory = scratch_at(launch->scratch);
    const Scratch scratch(memory, *spec, launch->count);
    void *const positions = job.firsts || job.inverse ? scratch.positions : nullptr;
    void *const starts = job.counts ? scratch.sort : nullptr;
    if (launch->count)
        sorter_of(*spec, positions != nullptr).run(queue, job.in, scratch.keys, positions, scratch.sort);

    const i64 tiles = greater<i64>(1, divide_up<i64>(launch->count, TILE)),
              tiles_per_block = divide_up<i64>(tiles, MOST_BLOCKS);
    const i64 blocks = divide_up(tiles, tiles_per_block);
    const Runs runs = {{scratch.keys, u32(dtype_bytes(params.type))},
                       {positions, position_bytes(*spec)},
                       queue.count(),
                       key_order(params.type, false),
                       tiles_per_block * TILE,
                       scratch.of_block};
    const bool wide = params.index_type == HIPC_I64;
    // The inverse holds the runs' numbers until they are in the buckets.
    const bool buckets_pay = Bucketer::pays(queue.device, launch->count, launch->count, wide ? 8 : 4);
    void *const numbers = buckets_pay ? std::exchange(job.inverse, nullptr) : nullptr;
    queue.kernel(count_runs, blocks - 1, THREADS, runs);
    queue.kernel(write_runs, blocks, THREADS, runs, job, starts, numbers, wide);
    if (starts)
        queue.kernel(write_counts, queue.striding_blocks(launch->count, THREADS), THREADS, job, starts, wide);
    if (numbers) {
        const Bucketer bucketer = bucketer_of(*spec, launch->count);
        scratch_t reused = scratch_at(scratch.sort);
        const Bucketer::Buckets buckets = bucketer.take_buckets(reused, launch->count);
        bucketer.run(queue, queue.count(), positions, numbers, buckets);
        queue.kernel(write_inverse, tiles, THREADS, Items{buckets.positions, runs.positions.bytes},
                     Items{buckets.items, runs.positions.bytes}, queue.count(), numbers, wide);
    }
    return queue.status();
}

} // namespace

DEFINE_PRIMITIVE(unique, prepare, scratch_bytes, nullptr, describe, run);

} // namespace hipc
