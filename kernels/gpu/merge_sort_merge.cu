// Merges two sorted tables. One kernel finds where each tile of the output starts in a and b. The other merges the
// first words of a tile's keys in shared memory, and then moves each column and the values.
#include "keys.cuh"
#include "merge_sort_rows.cuh"
#include "move_items.cuh"
#include "tile_loader.cuh"

namespace hipc {
namespace {

// An odd number of items for each thread spreads their reads over the banks of shared memory.
constexpr u32 THREADS = 256, ITEMS_PER_THREAD = 11, TILE = THREADS * ITEMS_PER_THREAD;

// The two ways to read keys as the input of a merge. Integers are written back from their heads, and other keys are
// moved like values.
template <class K> struct NumberKeys {
    using Head = K;
    KeyOrder<K> order;
    const K *a, *b;
    K *integers_out; // may be nullptr

    __device__ K head(bool in_b, i64 i) const { return order.rank((in_b ? b : a)[i]); }
    __device__ bool rest_puts_b_first(i64, i64) const { return false; }
};

struct RowKeys {
    using Head = u64;
    RowFormat format;
    Table tables[2];

    __device__ u64 head(bool in_b, i64 i) const { return format.word(tables[in_b], i, 0); }
    __device__ bool rest_puts_b_first(i64 i, i64 j) const {
        return format.rest_is_less(tables[1], j, tables[0], i);
    }
};

template <class Keys> constexpr bool IS_NUMBER = !std::is_same_v<Keys, RowKeys>;

struct Inputs {
    Count a, b;
};

// A column or the values.
struct Moved {
    const char *a, *b;
    char *out;
    ItemShape shape;
};

struct Outputs {
    Moved arrays[HIPC_MAX_COLUMNS + 1];
    i32 array_count;
    void *positions; // may be nullptr
    bool wide;
    i64 b_first_position;
};

template <class Keys> __global__ void find_tiles(Keys keys, Inputs inputs, i64 *a_starts) {
    const i64 a_count = inputs.a.get(), b_count = inputs.b.get(), total = a_count + b_count;
    for (i64 t = grid_thread(); t <= divide_up(total, TILE); t += grid_threads())
        a_starts[t] = items_from_a(keys, lesser(t * TILE, total), a_count, b_count);
}

// The parts of a and b that make one tile. Its sources count through the first and then the second.
struct Share {
    i64 out_begin, a_begin, b_begin;
    u32 items, from_a;

    __device__ Share(const i64 *a_starts, i64 t, i64 total)
        : out_begin(t * TILE), a_begin(a_starts[t]), b_begin(out_begin - a_begin),
          items(u32(lesser<i64>(TILE, total - out_begin))),
          // The starts of inputs that are not sorted need not rise in step.
          from_a(u32(lesser<i64>(items, greater<i64>(0, a_starts[t + 1] - a_begin)))) {}

    __device__ bool in_b(u32 source) const { return source >= from_a; }
    __device__ i64 row(u32 source) const { return (in_b(source) ? b_begin - from_a : a_begin) + source; }
};

// A tile's heads in shared memory, as the input of a merge.
template <class Keys> struct TileKeys {
    const Keys &keys;
    const Share &share;
    typename Keys::Head *heads;

    __device__ auto head(bool in_b, u32 i) const { return heads[in_b ? share.from_a + i : i]; }
    __device__ bool rest_puts_b_first(u32 i, u32 j) const {
        return keys.rest_puts_b_first(share.a_begin + i, share.b_begin + j);
    }

    __device__ void load() const {
        // A number's load has no branch, so unrolling puts all of a thread's loads in flight at once.
        constexpr u32 BATCH = IS_NUMBER<Keys> ? ITEMS_PER_THREAD : 1;
        for (u32 first = threadIdx.x; first < share.items; first += BATCH * THREADS) {
            typename Keys::Head loaded[BATCH];
#pragma unroll
            for (u32 r = 0; r < BATCH; r++) {
                const u32 source = lesser(first + r * THREADS, share.items - 1);
                loaded[r] = keys.head(share.in_b(source), share.row(source));
            }
#pragma unroll
            for (u32 r = 0; r < BATCH; r++) heads[first + r * THREADS] = loaded[r];
        }
    }

    __device__ void find_sources(u16 *sources) const {
        const u32 begin = lesser(threadIdx.x * ITEMS_PER_THREAD, share.items);
        merge_places(*this, begin, lesser(begin + ITEMS_PER_THREAD, share.items), share.from_a,
                     share.items - share.from_a, [&](u32 place, u32 source) { sources[place] = u16(source); });
    }

    __device__ void store([[maybe_unused]] const u16 *sources) const {
        if constexpr (IS_NUMBER<Keys>)
            for (u32 j = threadIdx.x; keys.integers_out && j < share.items; j += THREADS)
                keys.integers_out[share.out_begin + j] = heads[sources[j]] ^ keys.order.sign ^ keys.order.reverse;
    }
};

// Starts the rows on their way into the cache while their keys are merged: a line of each array for each thread.
__device__ void prefetch_rows(const Outputs &outputs, const Share &share) {
    constexpr u32 LINE_BYTES = 128;
    for (i32 n = 0; n < outputs.array_count; n++) {
        const Moved array = outputs.arrays[n];
        const u32 bytes = u32(array.shape.bytes()), source = threadIdx.x * divide_up(LINE_BYTES, bytes);
        if (source < share.items) prefetch((share.in_b(source) ? array.b : array.a) + share.row(source) * bytes);
    }
}

__device__ void write_outputs(const Outputs &outputs, const Share &share, const u16 *sources) {
    for (i32 n = 0; n < outputs.array_count; n++) {
        const Moved array = outputs.arrays[n];
        const i64 bytes = array.shape.bytes();
        block_move(
            array.shape, share.items,
            [&](u32 j) { return (share.in_b(sources[j]) ? array.b : array.a) + share.row(sources[j]) * bytes; },
            [&](u32 j) { return array.out + (share.out_begin + j) * bytes; });
    }
    for (u32 j = threadIdx.x; outputs.positions && j < share.items; j += THREADS)
        store_index(outputs.positions, outputs.wide, share.out_begin + j,
                    share.row(sources[j]) + (share.in_b(sources[j]) ? outputs.b_first_position : 0));
}

template <class Keys>
__global__ void __launch_bounds__(THREADS, resident_blocks(IS_NUMBER<Keys> ? 6 : 4))
    merge_tiles(Keys keys, Inputs inputs, const i64 *a_starts, Outputs outputs) {
    __shared__ typename Keys::Head heads[TILE];
    __shared__ u16 sources[TILE];
    const i64 total = inputs.a.get() + inputs.b.get();
    for (i64 t = blockIdx.x; t * TILE < total; t += gridDim.x) {
        const Share share(a_starts, t, total);
        const TileKeys<Keys> tile{keys, share, heads};
        prefetch_rows(outputs, share);
        tile.load();
        __syncthreads();
        tile.find_sources(sources);
        __syncthreads();
        tile.store(sources);
        write_outputs(outputs, share, sources);
        __syncthreads();
    }
}

bool is_one_integer(const hipc_merge_sort_params_t &params) {
    return params.columns == 1 && dtype_is_integer(params.key_types[0]);
}

Outputs list_outputs(const hipc_merge_sort_params_t &params, const RowFormat &format, const merge_sort_job_t &job) {
    Outputs outputs{};
    const auto add = [&](const void *a, const void *b, void *out, i32 bytes) {
        if (out)
            outputs.arrays[outputs.array_count++] = {static_cast<const char *>(a), static_cast<const char *>(b),
                                                     static_cast<char *>(out), item_shape(bytes, a, b, out)};
    };
    for (i32 c = 0; c < format.column_count && !is_one_integer(params); c++)
        add(job.a_keys[c], job.b_keys[c], job.keys_out[c], format.columns[c].bytes);
    if (params.flags & HIPC_MERGE_SORT_INDICES)
        outputs.positions = job.values_out;
    else
        add(job.a_values, job.b_values, job.values_out, params.value_bytes);
    outputs.wide = params.value_bytes == 8;
    outputs.b_first_position = job.b_first_position;
    return outputs;
}

} // namespace

size_t merge_scratch_bytes(i64 count) { return size_t(divide_up(count, TILE) + 1) * sizeof(i64); }

void merge_tables(Queue &queue, const hipc_merge_sort_params_t &params, const merge_sort_job_t &job,
                  void *scratch) {
    const Inputs inputs{queue.count(), {job.b_count, job.b_device_count}};
    const i64 tiles = divide_up(inputs.a.bound + inputs.b.bound, TILE);
    if (tiles == 0) return;
    const RowFormat format(params);
    const auto merge_by = [&](auto keys) {
        auto *const a_starts = static_cast<i64 *>(scratch);
        queue.kernel(find_tiles<decltype(keys)>, queue.striding_blocks(tiles + 1, THREADS), THREADS, keys, inputs,
                     a_starts);
        queue.kernel(merge_tiles<decltype(keys)>, queue.striding_blocks(tiles, 1, 1024), THREADS, keys, inputs,
                     a_starts, list_outputs(params, format, job));
    };
    if (!format.is_one_number()) return merge_by(RowKeys{format, {Table(job.a_keys), Table(job.b_keys)}});
    with_width(format.bytes, [&](auto key) {
        using K = decltype(key);
        merge_by(NumberKeys<K>{KeyOrder<K>(format.columns[0].order), static_cast<const K *>(job.a_keys[0]),
                               static_cast<const K *>(job.b_keys[0]),
                               is_one_integer(params) ? static_cast<K *>(job.keys_out[0]) : nullptr});
    });
}

hipc_status_t load_merge_kernels(const spec_t *spec, message_t *error) { return load_kernels(spec, error); }

} // namespace hipc
