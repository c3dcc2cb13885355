// Sorts 8- and 16-bit keys without values by counting each bit pattern and then writing the output from the counts.
// The keys are read once and written once.
#include "sort/tile/tile.cuh"

namespace hipc::sorting {
namespace {

using namespace tiled;
using namespace tiled::counting_policy;

template <class K> constexpr u32 BINS = 1 << 8 * sizeof(K);
template <class K> constexpr u32 PER_VECTOR = sizeof(uint4) / sizeof(K);

// The output is written a group of bins at a time, which a block scans with four bins to a thread.
template <class K> constexpr u32 GROUP_BINS = lesser(BINS<K>, 4 * THREADS);
template <class K> constexpr u32 GROUPS = BINS<K> / GROUP_BINS<K>;

// A one-to-one map between keys and bins that rise in the sort's order. The ordinals put the negative NaNs first,
// and subtracting their number moves them to the end.
template <class K> struct BinOrder {
    KeyOrder<K> order;

    __device__ K negative_nans() const { return K(order.magnitude - order.infinity); }
    __device__ u32 bin(u32 key) const { return K(K(order.ordinal(K(key)) - negative_nans()) ^ order.reverse); }
    __device__ K key(u32 bin) const {
        const K ordinal = K((bin ^ order.reverse) + negative_nans());
        return K(ordinal ^ order.sign ^ (ordinal & order.sign ? 0 : order.negative_flip));
    }
};

template <class K> struct CountingSort {
    BinOrder<K> bins;
    const K *in;
    K *out;
    Count count;
    u32 parts;   // of the keys' range; a block counts one, if its shared memory cannot hold them all
    u32 *totals; // of each bin, and then of each group

    __device__ void add(u32 key, u32 items) const {
        atomicAdd(totals + bins.bin(key), items);
        atomicAdd(totals + BINS<K> + bins.bin(key) / GROUP_BINS<K>, items);
    }
};

// Calls add(key, items) for one of `slices` interleaved slices of the keys.
template <class K, class Add>
__device__ __forceinline__ void for_each_key(const K *keys, u32 count, u32 slice, u32 slices, Add add) {
    const u32 head = lesser(count, u32(-reinterpret_cast<uintptr_t>(keys) % sizeof(uint4) / sizeof(K)));
    const u32 vectors = (count - head) / PER_VECTOR<K>, tail = head + vectors * PER_VECTOR<K>;
    if (slice == 0 && threadIdx.x < head) add(keys[threadIdx.x], 1);
    if (slice == 0 && threadIdx.x < count - tail) add(keys[tail + threadIdx.x], 1);

    const auto *const body = reinterpret_cast<const uint4 *>(keys + head);
    const u32 stride = slices * THREADS;
    for (u32 first = slice * THREADS + threadIdx.x; first < vectors; first += LOADS * stride) {
        uint4 loaded[LOADS];
#pragma unroll
        for (u32 load = 0; load < LOADS; load++)
            if (first + load * stride < vectors) loaded[load] = load_streaming(body + first + load * stride);
#pragma unroll
        for (u32 load = 0; load < LOADS; load++) {
            if (first + load * stride >= vectors) break;
            const u32 words[] = {loaded[load].x, loaded[load].y, loaded[load].z, loaded[load].w};
            // A run of one key would make the lanes queue for its counter.
            const u32 repeated = K(words[0]) * (~0u / (BINS<K> - 1));
            if (sizeof(K) == 2 && words[0] == repeated && words[1] == repeated && words[2] == repeated &&
                words[3] == repeated) {
                add(K(repeated), PER_VECTOR<K>);
                continue;
            }
#pragma unroll
            for (u32 k = 0; k < PER_VECTOR<K>; k++) add(K(words[k * sizeof(K) / 4] >> k * sizeof(K) % 4 * 8), 1);
        }
    }
}

__device__ u32 *cleared_counters(u32 words) {
    auto *const counters = reinterpret_cast<uint4 *>(dynamic_shared());
    for (u32 v = threadIdx.x; v < words / 4; v += THREADS) counters[v] = {0, 0, 0, 0};
    return reinterpret_cast<u32 *>(counters);
}

// Each lane has its own bank of counters.
__device__ void count_keys(const CountingSort<u8> &sort) {
    u32 *const counters = cleared_counters(BINS<u8> * WARP);
    __syncthreads();
    begin_early_kernel(); // the totals are clear from here on
    for_each_key(sort.in, u32(sort.count.get()), blockIdx.x, gridDim.x,
                 [&](u32 key, u32 items) { atomicAdd(counters + key * WARP + lane_id(), items); });
    __syncthreads();
    if (const u32 key = threadIdx.x; key < BINS<u8>) {
        u32 items = 0;
        for (u32 lane = 0; lane < WARP; lane++) items += counters[key * WARP + (key + lane) % WARP];
        if (items) atomicAdd(sort.totals + sort.bins.bin(key), items);
    }
}

// Two counters share a word. The thread that makes one wrap puts right in the totals what that did to both.
__device__ void count_keys(const CountingSort<u16> &sort) {
    __shared__ u32 groups[GROUPS<u16>];
    const u32 part_keys = BINS<u16> / sort.parts, first_key = blockIdx.x % sort.parts * part_keys;
    u32 *const counters = cleared_counters(part_keys / 2);
    if (threadIdx.x < GROUPS<u16>) groups[threadIdx.x] = 0;
    __syncthreads();
    begin_early_kernel(); // the totals are clear from here on
    for_each_key(
        sort.in, u32(sort.count.get()), blockIdx.x / sort.parts, gridDim.x / sort.parts, [&](u32 key, u32 items) {
            if (key - first_key >= part_keys) return;
            const u32 shift = key % 2 * 16, before = atomicAdd(counters + (key - first_key) / 2, items << shift);
            if ((before >> shift & 0xffff) + items <= 0xffff) return;
            sort.add(key, 0x10000);
            if (shift == 0) sort.add(key + 1, before >> 16 == 0xffff ? 0xffff : ~0u);
        });
    __syncthreads();
    // A warp's 32 bins lie in one group. The blocks start at different bins, so as not to queue for them.
    const auto *const halves = reinterpret_cast<const u16 *>(counters);
    for (u32 step = 0; step < GROUPS<u16>; step++) {
        const u32 group = (step + blockIdx.x) % GROUPS<u16>;
        u32 in_group = 0;
#pragma unroll
        for (u32 first = 0; first < GROUP_BINS<u16>; first += THREADS) {
            const u32 bin = group * GROUP_BINS<u16> + first + threadIdx.x, index = sort.bins.key(bin) - first_key;
            const u32 items = index < part_keys ? halves[index] : 0;
            if (items) atomicAdd(sort.totals + bin, items);
            in_group += items;
        }
        in_group = warp_sum(in_group);
        if (in_group && lane_id() == 0) atomicAdd(groups + group, in_group);
    }
    __syncthreads();
    if (threadIdx.x < GROUPS<u16>) atomicAdd(sort.totals + BINS<u16> + threadIdx.x, groups[threadIdx.x]);
}

// Finds the key at rising places of the output, within one group.
template <class K> struct Cursor {
    const BinOrder<K> &bins;
    const u32 *ends; // of the group's bins in the output
    u32 first_bin;
    u32 end = 0; // of the run of `key`
    K key = 0;

    __device__ K at(u32 place) {
        if (place < end) return key;
        u32 bin = 0;
#pragma unroll
        for (u32 step = GROUP_BINS<K> / 2; step; step /= 2)
            if (ends[bin + step - 1] <= place) bin += step;
        end = ends[bin];
        return key = bins.key(first_bin + bin);
    }

    __device__ uint4 vector_at(u32 place) {
        const u64 repeated = at(place) * (~u64(0) / (BINS<K> - 1));
        u64 low = repeated, high = repeated;
        if (end - place < PER_VECTOR<K>) {
#pragma unroll 1
            for (u32 k = 0; k < PER_VECTOR<K>; k++) {
                low = low >> 8 * sizeof(K) | high << (64 - 8 * sizeof(K));
                high = high >> 8 * sizeof(K) | u64(at(place + k)) << (64 - 8 * sizeof(K));
            }
        }
        return {u32(low), u32(low >> 32), u32(high), u32(high >> 32)};
    }
};

// Writes the places [begin, end). Each warp has one stretch, so that it seldom leaves a run.
template <class K> __device__ void write_keys(K *out, u32 begin, u32 end, Cursor<K> cursor) {
    const u32 head =
        lesser(end - begin, u32(-reinterpret_cast<uintptr_t>(out + begin) % sizeof(uint4) / sizeof(K)));
    const u32 body = begin + head, vectors = (end - body) / PER_VECTOR<K>, tail = body + vectors * PER_VECTOR<K>;
    const u32 per_warp = divide_up(vectors, THREADS) * WARP, warp_end = lesser((warp_id() + 1) * per_warp, vectors);
    if (threadIdx.x < head) out[begin + threadIdx.x] = cursor.at(begin + threadIdx.x);
    for (u32 v = warp_id() * per_warp + lane_id(); v < warp_end; v += WARP)
        reinterpret_cast<uint4 *>(out + body)[v] = cursor.vector_at(body + v * PER_VECTOR<K>);
    if (threadIdx.x < end - tail) out[tail + threadIdx.x] = cursor.at(tail + threadIdx.x);
}

template <class K>
__global__ void __launch_bounds__(THREADS, 1) count_kernel(const __grid_constant__ CountingSort<K> sort) {
    count_keys(sort);
}

// Each block writes an equal slice of the output.
template <class K>
__global__ void __launch_bounds__(THREADS, 1) write_kernel(const __grid_constant__ CountingSort<K> sort) {
    begin_early_kernel();
    const u32 count = u32(sort.count.get());
    __shared__ u32 warp_totals[THREADS / WARP];
    auto *const ends = reinterpret_cast<uint4 *>(dynamic_shared());
    const u64 slice = divide_up(u64(count), gridDim.x * 512) * 512;
    const u32 begin = u32(lesser<u64>(blockIdx.x * slice, count)), end = u32(lesser<u64>(begin + slice, count));
    const u32 group_items = GROUPS<K> == 1 ? count : lane_id() < GROUPS<K> ? sort.totals[BINS<K> + lane_id()] : 0;
    for (u32 group = 0, start = 0, stop = 0; group < GROUPS<K>; group++, start = stop) {
        stop = start + shuffle(group_items, group);
        if (greater(begin, start) >= lesser(end, stop)) continue;
        const auto *const totals = reinterpret_cast<const uint4 *>(sort.totals + group * GROUP_BINS<K>);
        const uint4 own = 4 * threadIdx.x < GROUP_BINS<K> ? totals[threadIdx.x] : uint4{};
        const u32 sum = own.x + own.y + own.z + own.w,
                  last = start + hipc_block_prefix(warp_totals, sum).before + sum;
        ends[threadIdx.x] = {last - own.w - own.z - own.y, last - own.w - own.z, last - own.w, last};
        __syncthreads();
        write_keys(sort.out, greater(begin, start), lesser(end, stop),
                   Cursor<K>{sort.bins, reinterpret_cast<const u32 *>(ends), group * GROUP_BINS<K>});
    }
}

// ---- The host's side ----

template <class K> constexpr u32 TOTALS = BINS<K> + GROUPS<K>;

size_t scratch_bytes(const spec_t *spec, i64) {
    return (key_bytes_of(*spec) == 1 ? TOTALS<u8> : TOTALS<u16>)*sizeof(u32);
}

const char *describe(const spec_t *, i64) { return "counting sort"; }

template <class K> hipc_status_t run_with(const spec_t &spec, const launch_t &launch, const radix_sort_job_t &job) {
    Queue queue(spec, launch);
    const size_t counter_bytes = sizeof(K) == 1 ? BINS<K> * WARP * sizeof(u32) : BINS<K> * sizeof(u16);
    u32 parts = 1;
    while (counter_bytes / parts >= size_t(queue.device.shared_bytes)) parts *= 2;
    const u32 blocks = u32(queue.striding_blocks(launch.count * i64(sizeof(K)), BLOCK_BYTES, 1));
    const CountingSort<K> sort{{KeyOrder<K>(sort_order(&spec.params.radix_sort))},
                               static_cast<const K *>(job.keys_in),
                               static_cast<K *>(job.keys_out),
                               queue.count(),
                               parts,
                               static_cast<u32 *>(launch.scratch)};
    queue.clear(sort.totals, TOTALS<K> * sizeof(u32));
    queue.early_kernel(count_kernel<K>, greater(blocks / parts, 1U) * parts, THREADS, counter_bytes / parts, sort);
    // It needs less memory, but two of its blocks would then share a processor and leave another idle.
    queue.early_kernel(write_kernel<K>, blocks, THREADS, queue.device.shared_bytes / 2, sort);
    return queue.status();
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *job) {
    return (key_bytes_of(*spec) == 1 ? run_with<u8> : run_with<u16>)(*spec, *launch,
                                                                     *static_cast<const radix_sort_job_t *>(job));
}

} // namespace

DEFINE_NAMED_PRIMITIVE(counting_sort, load_kernels, scratch_bytes, nullptr, describe, run);

} // namespace hipc::sorting
