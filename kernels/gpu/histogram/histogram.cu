// Histograms. Atomic additions are fast in shared memory and slow in device memory, so each way to count keeps as
// many of them as it can in the former:
//
//   8-bit samples            count the values, and bin them afterwards       bytes.cuh
//   bins that fit a block    every block has all the counters                count_directly
//   up to 32 times as many   group the samples by part, and count each part  split.cu
//   more, or few samples     every block keeps the first bins that it meets  count_through_cache
//   a mask                   count_directly, or else a cache for any type    masked.cu
#include "block/operators.cuh"
#include "block/quads.cuh"
#include "bytes.cuh"

#include <numeric>

namespace hipc::histogram {
namespace {

// ---- Tuning ----

constexpr u32 THREADS = 1024;
constexpr u32 CACHE_BITS = 12, CACHE_SLOTS = 1 << CACHE_BITS;

// Samples that a thread has in flight. A search is slow enough to hide the loads, and would make long code.
template <class Binner>
constexpr u32 DIRECT_ITEMS = SEARCHES<Binner>                                 ? 8
                             : sizeof(typename Binner::K) == 8 || SMALL_TILES ? 16
                                                                              : 32;
constexpr u32 CACHED_ITEMS = 8;

// Up to these, one block does all the work.
constexpr i64 ONE_BLOCK_SAMPLES = 4 * THREADS, ONE_BLOCK_BINS = 8 * THREADS;

// Keeps a block's 32-bit counters from overflowing.
constexpr i64 MOST_SAMPLES_PER_BLOCK = i64(1) << 30;

// ---- Kernels; a grid of one block clears the counts itself, which saves a launch ----

__global__ void clear_all_counts(const Run run) {
    begin_early_kernel();
    clear_counts(run);
}

template <class K, u32 ITEMS, bool PLAIN, class Visit> __device__ void visit_tiles(const Run &run, Visit visit) {
    const TileReader<K, THREADS, ITEMS> reader(run);
    if (!reader.is_busy()) return;
    const i64 tiles = reader.whole_tiles();
    // The first blocks get what is left over, so the last ones get the odd tiles.
    reader.for_each_left_over(tiles, visit);
    for (i64 tile = gridDim.x - 1 - blockIdx.x; tile < tiles; tile += gridDim.x) {
        K samples[ITEMS];
        if constexpr (PLAIN)
            reader.read_plain(tile, samples);
        else
            reader.read_singly(tile, samples);
#pragma unroll
        for (const K sample : samples) visit(sample);
    }
}

// The grid visits every sample of the channels that are not skipped. Channels and rows need registers of their own,
// so they get a loop with fewer samples in flight.
template <class K, u32 ITEMS, class Visit> __device__ void for_each_sample(const Run &run, Visit visit) {
    if (is_plain(run))
        visit_tiles<K, ITEMS, true>(run, visit);
    else
        visit_tiles<K, ITEMS * 3 / 4, false>(run, visit);
}

// The grid visits the samples of a plain run that a mask keeps.
template <class K, class Visit>
__device__ void for_each_kept_sample(const Run &run, const Mask &mask, Visit visit) {
    using Word = WordFor<K>;
    constexpr u32 N = QUADS_IN_FLIGHT<Word>, STEP = QUAD * THREADS;
    const Items items{run.samples, sizeof(K)};
    const i64 count = run.pixels.get();
    for (i64 tile = i64(blockIdx.x) * N * STEP; tile < count; tile += i64(gridDim.x) * N * STEP) {
        const auto places = QuadPlaces<Word>::strided(tile + QUAD * threadIdx.x, STEP, count);
        places.load(items, mask, [&](u32, const Quad<Word> &quad, u32 kept) {
#pragma unroll
            for (u32 j = 0; j < QUAD; j++)
                if (kept >> j & 1) visit(K(quad.of[j]));
        });
    }
}

// The channels' counters lie end to end, each with one more for the samples that are in no bin.
__device__ u32 first_counter(const Run &run, u32 channel) { return run.channel[channel].first_bin + channel; }
__host__ __device__ i64 direct_words(i64 all_bins) { return divide_up(all_bins + MAX_CHANNELS, 32) * 32; }

// Spreads counters that are multiples of 32 apart over the banks.
__device__ u32 swizzled(u32 counter) { return counter ^ (counter / 32 % 32); }

template <class Binner, bool MASKED>
__global__ void __launch_bounds__(THREADS) count_directly(const Run run, const Mask mask) {
    using K = typename Binner::K;
    u32 *const counters = reinterpret_cast<u32 *>(dynamic_shared());
    clear_shared(counters, u32(direct_words(run.all_bins)));
    begin_early_kernel();
    const Channel &channel = run.channel[own_channel(run)];
    const Binner bin_of(run, channel, channel.bins);
    if (gridDim.x == 1) clear_counts(run);
    __syncthreads();

    const u32 first = first_counter(run, own_channel(run));
    const auto count = [&](K sample) { atomicAdd(counters + swizzled(first + bin_of(sample)), 1u); };
    if constexpr (MASKED)
        for_each_kept_sample<K>(run, mask, count);
    else
        for_each_sample<K, DIRECT_ITEMS<Binner>>(run, count);
    __syncthreads();

    // Each block starts at another bin, so that they do not queue for the same counts.
    for (u32 c = 0; c < run.channels; c++) {
        const u32 bins = run.channel[c].bins, start = bins / gridDim.x * blockIdx.x / 32 * 32;
#pragma unroll 4
        for (u32 i = threadIdx.x; i < bins; i += THREADS) {
            const u32 bin = start + i < bins ? start + i : start + i - bins;
            if (const u32 total = counters[swizzled(first_counter(run, c) + bin)])
                add_count(run, run.channel[c].counts, bin, total);
        }
    }
}

// A direct-mapped cache of counters: a slot belongs to the first bin that hashes to it. Frequent bins tend to come
// first, so the atomics in device memory are for rare bins, and seldom contend.
struct Cache {
    u32 owners[CACHE_SLOTS]; // a bin plus 1, or 0
    u32 totals[CACHE_SLOTS];

    __device__ static u32 bits_per_channel(const Run &run) {
        return run.channels == 1 ? CACHE_BITS : CACHE_BITS - 2;
    }

    __device__ void add(const Run &run, u32 channel, u32 bin, u32 amount) {
        const u32 bits = bits_per_channel(run), slot = channel << bits | bin * 0x9e3779b1u >> (32 - bits);
        u32 owner = *static_cast<volatile u32 *>(owners + slot);
        if (!owner) owner = atomicCAS(owners + slot, 0u, bin + 1);
        if (!owner || owner == bin + 1)
            atomicAdd(totals + slot, amount);
        else
            add_count(run, run.channel[channel].counts, bin, amount);
    }

    __device__ void flush(const Run &run) const {
        for (u32 slot = threadIdx.x; slot < CACHE_SLOTS; slot += THREADS)
            if (owners[slot])
                add_count(run, run.channel[slot >> bits_per_channel(run)].counts, owners[slot] - 1, totals[slot]);
    }
};

template <class Binner> __global__ void __launch_bounds__(THREADS) count_through_cache(const Run run) {
    using K = typename Binner::K;
    Cache &cache = *reinterpret_cast<Cache *>(dynamic_shared());
    clear_shared(reinterpret_cast<u32 *>(&cache), sizeof(Cache) / sizeof(u32));
    begin_early_kernel();
    const u32 channel = own_channel(run), bins = run.channel[channel].bins;
    const Binner bin_of(run, run.channel[channel], bins);
    __syncthreads();

    // A thread adds consecutive samples of one bin with one atomic, as that bin may have no slot.
    u32 streak_bin = bins, streak = 0;
    for_each_sample<K, CACHED_ITEMS>(run, [&](K sample) {
        const u32 bin = bin_of(sample);
        if (bin == bins) return;
        if (bin != streak_bin && streak) cache.add(run, channel, streak_bin, streak);
        streak = bin == streak_bin ? streak + 1 : 1;
        streak_bin = bin;
    });
    if (streak) cache.add(run, channel, streak_bin, streak);
    __syncthreads();
    cache.flush(run);
}

// ---- Setting a run up ----

// Finds which values of a sample of up to 32 bits are in bins. False if none is.
bool find_span(const hipc_histogram_params_t &params, Channel &channel) {
    using i128 = __int128;
    const key_order_t order = key_order(params.type, false);
    const i128 lower =
        params.bound_type == HIPC_U64 ? i128(channel.integer.lower) : i128(i64(channel.integer.lower));
    const i128 least = greater(lower, -i128(order.sign));
    const i128 greatest = lesser(lower + channel.integer.reach, i128(order.ones - order.sign));
    channel.least = u32(least);
    channel.span = u32(greatest - least);
    return least <= greatest;
}

// Rounds bins / (upper - lower) up to 32 bits. False if that could change a bin.
bool find_multiplier(const histogram_channel_t &given, Channel &channel) {
    const u64 bins = u64(given.bins), range = given.upper - given.lower;
    channel.shift = u32(__builtin_clzll(bins) - __builtin_clzll(range) + 31);
    const u64 scaled_bins = bins << channel.shift, multiplier = divide_up(scaled_bins, range);
    channel.multiplier = u32(multiplier);
    // Exact products are multiples of gcd / range, so a smaller error than that takes none past an integer.
    const u64 excess = (multiplier * range - scaled_bins) / std::gcd(bins, range);
    return multiplier <= UINT32_MAX && excess * channel.integer.reach >> channel.shift == 0;
}

// Fills a channel in, and returns the quickest rule that serves it.
Rule set_channel_up(const hipc_histogram_params_t &params, const histogram_channel_t &given, Channel &channel) {
    const bool closed = params.flags & HIPC_HISTOGRAM_CLOSED;
    channel.counts = given.counts;
    channel.edges = static_cast<const u64 *>(given.edges);
    channel.bins = u32(given.bins);
    if (given.edges) return Rule::SEARCH;
    if (params.bound_type == HIPC_F64) {
        channel.real = real_bins(&params, &given);
        return channel.real.regular ? Rule::REAL : Rule::SEARCH;
    }
    channel.integer = integer_bins(&given, closed);
    if (!channel.integer.narrow || !find_span(params, channel)) return Rule::WIDE;
    return find_multiplier(given, channel) ? Rule::SHORT : Rule::NARROW;
}

Run set_up(const hipc_histogram_params_t &params, Count pixels, const histogram_job_t &job) {
    Run run{};
    run.samples = job.samples;
    run.pixels = pixels;
    if (job.row_length < pixels.bound && job.row_stride != job.row_length * params.channels) {
        run.row_length = job.row_length;
        run.row_stride = job.row_stride;
    }
    run.type = params.type;
    run.bound_type = params.bound_type;
    run.channels = u32(params.channels);
    run.closed = params.flags & HIPC_HISTOGRAM_CLOSED;
    run.wide_counters = dtype_bytes(params.counter_type) == 8;
    for (u32 c = 0; c < run.channels; c++) {
        if (job.channels[c].counts)
            run.rule = greater(run.rule, set_channel_up(params, job.channels[c], run.channel[c]));
        run.channel[c].first_bin = u32(run.all_bins);
        run.all_bins += run.channel[c].bins;
    }
    return run;
}

// ---- Launching ----

enum class Method { BYTES, DIRECT, SPLIT, CACHED };

bool counters_fit(const device_t &device, i64 all_bins, bool binner_has_table) {
    return direct_words(all_bins) * 4 + (binner_has_table ? TREE_BYTES : 0) <= device.shared_bytes;
}

Method choose(const spec_t &spec, i64 pixels, i64 all_bins, bool searches) {
    const hipc_histogram_params_t &params = spec.params.histogram;
    if (dtype_bytes(params.type) == 1) return Method::BYTES;
    if (counters_fit(*spec.device, all_bins, searches)) return Method::DIRECT;
    return !searches && split_pays(*spec.device, pixels * params.channels, all_bins) ? Method::SPLIT
                                                                                     : Method::CACHED;
}

void launch_clearing(Queue &queue, const Run &run) {
    queue.early_kernel(clear_all_counts, queue.striding_blocks(run.all_bins, 4 * 256, 8), 256, 0, run);
}

// Returns the number of blocks. For more than one, it first launches the kernel that clears the counts.
i64 start_counting(Queue &queue, const Run &run, i64 least_per_block, bool may_be_one_block) {
    const i64 samples = run.pixels.bound * run.channels;
    if (may_be_one_block && samples <= ONE_BLOCK_SAMPLES && run.all_bins <= ONE_BLOCK_BINS) return 1;
    launch_clearing(queue, run);
    const i64 blocks =
        greater(queue.striding_blocks(samples, least_per_block, 1), divide_up(samples, MOST_SAMPLES_PER_BLOCK));
    return greater<i64>(blocks, 2);
}

void launch_bytes(Queue &queue, const Run &run) {
    const size_t column_bytes = run.channels * BYTE_VALUES * sizeof(u32);
    u32 columns = 32;
    while (columns * column_bytes > size_t(queue.device.shared_bytes)) columns /= 2;
    void (*const kernels[])(Run, u32) = {count_bytes<1>, count_bytes<2>, count_bytes<3>, count_bytes<4>};
    const i64 blocks = start_counting(queue, run, BYTE_THREADS * GRANULE_BYTES, true);
    queue.early_kernel(kernels[run.channels - 1], blocks, BYTE_THREADS, columns * column_bytes, run, columns);
}

template <bool MASKED = false, class Binner>
void launch_direct(Queue &queue, const Run &run, Binner *, mask_t mask = {}) {
    const size_t shared_bytes = size_t(direct_words(run.all_bins)) * sizeof(u32);
    queue.early_kernel(count_directly<Binner, MASKED>, start_counting(queue, run, 2 * THREADS, true), THREADS,
                       shared_bytes, run, Mask{mask});
}

template <class Binner> void launch_cached(Queue &queue, const Run &run, Binner *) {
    queue.early_kernel(count_through_cache<Binner>, start_counting(queue, run, 2 * THREADS, false), THREADS,
                       sizeof(Cache), run);
}

void launch_masked(Queue &queue, const Run &run, mask_t mask) {
    const bool bytes = dtype_bytes(run.type) == 1;
    if (!is_plain(run) || (run.rule == Rule::SEARCH && !bytes) ||
        !counters_fit(queue.device, run.all_bins, bytes)) {
        launch_clearing(queue, run);
        return count_masked(queue, run, mask);
    }
    if (bytes) return launch_direct<true>(queue, run, static_cast<ByteBinner *>(nullptr), mask);
    with_binner(run, [&](auto *binner) {
        if constexpr (!SEARCHES<std::remove_pointer_t<decltype(binner)>>)
            launch_direct<true>(queue, run, binner, mask);
    });
}

// ---- The primitive ----

hipc_status_t prepare(const spec_t *spec, message_t *error) {
    hipc_status_t status = load_kernels(spec, error);
    if (status == HIPC_OK) status = prepare_masked(spec, error);
    return status == HIPC_OK ? prepare_split(spec, error) : status;
}

i64 most_bins(const spec_t *spec) { return spec->params.histogram.max_bins * spec->params.histogram.channels; }

// Only splitting needs any. A plan for more bins than that takes may still be run with fewer.
size_t scratch_bytes(const spec_t *spec, i64 count) {
    const Method method = choose(*spec, count, most_bins(spec), false);
    if (method == Method::BYTES || method == Method::DIRECT) return 0;
    return split_scratch_bytes(*spec->device, count, u32(spec->params.histogram.channels));
}

const char *describe(const spec_t *spec, i64 count) {
    switch (choose(*spec, count, most_bins(spec), false)) {
    case Method::BYTES: return "counts of byte values in shared memory, binned afterwards";
    case Method::DIRECT: return "counters in shared memory";
    case Method::SPLIT: return "samples split by part of the bins, then counters in shared memory";
    default: return "counters in device memory, behind a cache in shared memory";
    }
}

hipc_status_t run_job(const spec_t *spec, const launch_t *launch, const void *job) {
    Queue queue(*spec, *launch);
    const Run run = set_up(spec->params.histogram, queue.count(), *static_cast<const histogram_job_t *>(job));
    if (!run.all_bins) return HIPC_OK;
    if (launch->mask.data) {
        launch_masked(queue, run, launch->mask);
        return queue.status();
    }
    switch (choose(*spec, launch->count, run.all_bins, run.rule == Rule::SEARCH)) {
    case Method::BYTES: launch_bytes(queue, run); break;
    case Method::DIRECT: with_binner(run, [&](auto *binner) { launch_direct(queue, run, binner); }); break;
    case Method::CACHED: with_binner(run, [&](auto *binner) { launch_cached(queue, run, binner); }); break;
    case Method::SPLIT: launch_clearing(queue, run); count_by_splitting(queue, run, launch->scratch);
    }
    return queue.status();
}

} // namespace
} // namespace hipc::histogram

namespace hipc {
DEFINE_PRIMITIVE(histogram, histogram::prepare, histogram::scratch_bytes, nullptr, histogram::describe,
                 histogram::run_job);
}
