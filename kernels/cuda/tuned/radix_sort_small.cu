// Sorts up to about a million items in one launch: a block sorts one tile, and a cooperative grid sample-sorts
// more.
//
//   1. The blocks rank a sample among them, and so choose splitters.
//   2. Each groups a tile by bucket.
//   3. Each collects neighbouring buckets, as many as make its share of the items, and sorts them.
//
// Should a bucket outgrow a tile, nothing has been written yet, and the grid starts over with another sample.
#include "tiled_block_sort.cuh"
#include "tiled_buckets.cuh"

namespace hipc {
namespace {

using namespace tiled;
using namespace tiled::small_tuning;

template <class K> using SmallBlock = Block<K, THREADS, LEVELS>;

struct Shape {
    u32 capacity, blocks, tiles, levels, samples_per_bucket;

    __host__ __device__ u32 buckets() const { return 1u << levels; }
    __device__ u32 samples() const { return buckets() * samples_per_bucket - 1; }
};

template <class K> struct GridSort {
    Job<K> job;
    Shape shape;
    Arrays<K> spare;
    u16 *table;
    Entry<Rank<K>> *splitters;
    u32 *sizes; // of the buckets
    u32 *next_seed;
};

template <class K>
__device__ __forceinline__ void sort_alone(const SmallBlock<K> &block, const Job<K> &job, u32 count) {
    if (count == 0) return;
    block.fetch(job.in, {0, count}, 0);
    await_fetches();
    BlockSort(block, count).store(job.out, 0);
}

// Every block reads the whole sample. Ends with a barrier.
template <class K>
__device__ void load_sample(const SmallBlock<K> &block, const GridSort<K> &sort, u32 count, u32 seed) {
    constexpr u32 ROWS = (MOST_OVERSAMPLING << LEVELS) / THREADS;
    const u32 samples = sort.shape.samples();
    if (threadIdx.x < samples) {
        u32 positions[ROWS];
        Rank<K> ranks[ROWS] = {};
#pragma unroll
        for (u32 row = 0, s = threadIdx.x; row < ROWS; row++, s += THREADS) {
            positions[row] = sample_position(s, samples, count, seed);
            if (s < samples) ranks[row] = sort.job.in.keys[positions[row]];
        }
        to_ranks(block.order, ranks);
#pragma unroll
        for (u32 row = 0, s = threadIdx.x; row < ROWS; row++, s += THREADS)
            if (s < samples) block.entries()[s] = Entry<Rank<K>>::of(ranks[row], positions[row]);
    }
    __syncthreads();
}

// Each block ranks a part of the sample, a warp to each item, by counting the items below it.
template <class K> __device__ void choose_splitters(const SmallBlock<K> &block, const GridSort<K> &sort) {
    const u32 per_bucket = sort.shape.samples_per_bucket, samples = sort.shape.samples();
    for (u32 s = warp_id() * gridDim.x + blockIdx.x; s < samples; s += block.WARPS * gridDim.x) {
        const Entry<Rank<K>> sample = block.entries()[s];
        u32 below = 0;
#pragma unroll 8
        for (u32 other = lane_id(); other < samples; other += WARP) below -= block.entries()[other].below(sample);
        const u32 place = warp_sum(below) + 1;
        if (place % per_bucket == 0 && lane_id() == 0) sort.splitters[place / per_bucket - 1] = sample;
    }
}

// The fetch of the block's first tile is under way.
template <class K>
__device__ __forceinline__ void group_tiles(const SmallBlock<K> &block, const GridSort<K> &sort,
                                            const Groups &groups) {
    const SplitterTree<Rank<K>> tree{block.fixed.nodes, sort.shape.levels};
    tree.load(sort.splitters, groups.buckets);
    for (u32 tile = blockIdx.x; tile < groups.tiles; tile += gridDim.x) {
        if (tile != blockIdx.x) block.fetch(sort.job.in, groups.tile(tile), 0);
        await_fetches();
        TileGrouping grouping(block, tree, groups.tile(tile));
        if (const u32 size = grouping.place_groups(groups.row(tile), groups.buckets))
            atomicAdd(sort.sizes + threadIdx.x, size);
        grouping.store(sort.spare);
    }
}

// Groups all tiles so that no bucket outgrows one. Thread b gets the size of bucket b.
template <class K>
__device__ __forceinline__ u32 divide_into_buckets(const SmallBlock<K> &block, const GridSort<K> &sort,
                                                   const Groups &groups) {
    const bool has_bucket = threadIdx.x < groups.buckets;
    for (u32 seed = 0;;) {

        if (blockIdx.x == 0 && has_bucket) sort.sizes[threadIdx.x] = 0;
        load_sample(block, sort, groups.items.length, seed);
        if (blockIdx.x < groups.tiles) block.fetch(sort.job.in, groups.tile(blockIdx.x), 0);
        choose_splitters(block, sort);
        sync_grid();
        group_tiles(block, sort, groups);
        sync_grid();
        const u32 size = has_bucket ? sort.sizes[threadIdx.x] : 0;
        if (!__syncthreads_or(size > block.capacity)) return size;

        if (grid_thread() == 0) *sort.next_seed = unforeseeable_seed();
        sync_grid();
        seed = *sort.next_seed;
    }
}

// A block takes the buckets whose middles lie in its share of the output, as many at a time as fit in a tile.
template <class K>
__device__ __forceinline__ void sort_buckets(const SmallBlock<K> &block, const GridSort<K> &sort,
                                             const Groups &groups, u32 size) {
    const bool has_bucket = threadIdx.x < groups.buckets;
    const u32 start = block.scan(size, groups.buckets).before, share = groups.items.length / gridDim.x + 1;
    const auto buckets_before = [&](u32 block_index) {
        return u32(__syncthreads_count(has_bucket && start + size / 2 < block_index * share));
    };
    const u32 last_end = buckets_before(blockIdx.x + 1);
    for (u32 first = buckets_before(blockIdx.x), end; first < last_end; first = end) {
        const u32 begin = block.share(start, first);
        end = __syncthreads_count(threadIdx.x < last_end && start + size <= begin + block.capacity);
        const Pieces pieces(block, groups, first, end);
        if (pieces.items == 0) continue;
        pieces.fetch(sort.spare, {0, pieces.items});
        await_fetches();
        BlockSort(block, pieces.items).store(sort.job.out, begin);
    }
}

template <class K> __global__ void __launch_bounds__(THREADS) sort_small(const __grid_constant__ GridSort<K> sort) {
    const SmallBlock<K> block(sort.job, sort.shape.capacity);
    const u32 count = u32(sort.job.count.get());
    if (count <= block.capacity) {
        if (blockIdx.x == 0) sort_alone(block, sort.job, count);
        return;
    }
    const u32 tile_items = divide_up(count, sort.shape.tiles * WARP) * WARP;
    const Groups groups{{0, count}, tile_items, divide_up(count, tile_items), sort.shape.buckets(), sort.table};
    sort_buckets(block, sort, groups, divide_into_buckets(block, sort, groups));
}

// ---- The host's side ----

u32 capacity(const spec_t &spec) {
    return with_key_type(spec, [&](auto key) {
        return SmallBlock<decltype(key)>::capacity_within(spec.device->shared_bytes,
                                                          spec.params.radix_sort.value_bytes);
    });
}

// The most that the finest split, with a sample that fits in a tile, can take.
i64 greatest_count(const spec_t &spec) {
    const u32 tile = capacity(spec);
    i64 count = tile;
    for (const auto &row : OVERSAMPLING)
        if (row.samples << LEVELS <= tile) count = i64(float(tile << LEVELS) / row.room);
    return lesser(count, most_items(compared_bits(spec)));
}

Shape shape_for(const spec_t &spec, u32 count) {
    Shape shape{capacity(spec), 1, 1, 0, 0};
    if (count <= shape.capacity) return shape;
    shape.blocks = lesser(divide_up(count, BLOCK_ITEMS), lesser<u32>(spec.device->info.processors, THREADS / 2));
    shape.tiles = divide_up(divide_up(count, shape.capacity), shape.blocks) * shape.blocks;
    const u32 roomy_buckets = u32(OVERSAMPLING[0].room) * divide_up(count, shape.capacity);
    shape.levels = lesser(log2_up(greater(shape.blocks * BUCKETS_PER_BLOCK * 7 / 8, roomy_buckets)), LEVELS);
    for (const auto &row : OVERSAMPLING) {
        shape.samples_per_bucket = row.samples;
        if (count <= i64(float(shape.capacity << shape.levels) / row.room)) break;
    }
    return shape;
}

template <class K> void carve(scratch_t &scratch, u32 value_bytes, i64 count, GridSort<K> &sort) {
    constexpr u32 BUCKETS = 1 << LEVELS;
    sort.spare = {take<K>(scratch, count), take<u8>(scratch, count * value_bytes)};
    sort.table = take<u16>(scratch, sort.shape.tiles * (sort.shape.buckets() + 1));
    sort.splitters = take<Entry<Rank<K>>>(scratch, BUCKETS);
    sort.sizes = take<u32>(scratch, BUCKETS);
    sort.next_seed = take<u32>(scratch, 1);
}

bool wins(const spec_t &spec, form_t form, i64 count) {
    return form == FORM_WHOLE && serves_types(spec) && count <= greatest_count(spec);
}

hipc_status_t prepare(const spec_t *spec, message_t *error) {
    return serves_types(*spec) ? load_kernels(spec, error) : HIPC_OK;
}

template <class K>
GridSort<K> plan_sort(const spec_t &spec, const radix_sort_job_t &job, Count count, scratch_t &scratch) {
    GridSort<K> sort{Job<K>(spec, job, count), shape_for(spec, u32(count.bound)), {}, {}, {}, {}, {}};
    if (count.bound > sort.shape.capacity) carve(scratch, sort.job.value_bytes, count.bound, sort);
    return sort;
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    if (!serves_types(*spec)) return 0;
    scratch_t scratch = scratch_at(nullptr);
    const Count most{lesser(count, greatest_count(*spec)), nullptr};
    with_key_type(*spec, [&](auto key) { plan_sort<decltype(key)>(*spec, {}, most, scratch); });
    return scratch.used;
}

const char *describe(const spec_t *spec, i64 count) {
    return count <= capacity(*spec) ? "bin sort in one block" : "sample sort in one cooperative launch";
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *job) {
    if (launch->count == 0) return HIPC_OK;
    Queue queue(*spec, *launch);
    with_key_type(*spec, [&](auto key) {
        using K = decltype(key);
        scratch_t scratch = scratch_at(launch->scratch);
        const auto sort = plan_sort<K>(*spec, *static_cast<const radix_sort_job_t *>(job), queue.count(), scratch);
        const size_t shared_bytes = SmallBlock<K>::shared_bytes(sort.shape.capacity, sort.job.value_bytes);
        if (launch->count <= sort.shape.capacity)
            queue.kernel_with_shared(sort_small<K>, 1, THREADS, shared_bytes, sort);
        else
            launch_together(queue, sort_small<K>, sort.shape.blocks, THREADS, shared_bytes, sort);
    });
    return queue.status();
}

} // namespace

extern const SortEngine small_sort = {wins, values_are_aligned, {prepare, scratch_bytes, nullptr, describe, run}};

} // namespace hipc
