// Differences and run flags of neighbouring items.
//
// A block reads its whole tile before it writes any of it. So in place only the one neighbour outside each tile is
// in danger, and a first kernel puts those aside.
#include "chunks.cuh"
#include "half.h"
#include "keys.cuh"
#include "launch.cuh"

namespace hipc {
namespace {

constexpr int THREADS = 256, CHUNKS_PER_THREAD = 4;
constexpr int TILE_BYTES = THREADS * CHUNKS_PER_THREAD * CHUNK_BYTES;

// ---- Subtraction, on the bits of each type ----

template <class K, class Number = K> struct Minus {
    using Bits = K;
    __device__ static K apply(K a, K b) { return bit_cast<K>(Number(bit_cast<Number>(a) - bit_cast<Number>(b))); }
};

struct MinusBool {
    using Bits = u8;
    __device__ static u8 apply(u8 a, u8 b) { return !a != !b; }
};

// f32 has more than twice the bits of these two, so rounding to it first changes nothing.
struct MinusF16 {
    using Bits = u16;
    __device__ static u16 apply(u16 a, u16 b) { return float_to_half(half_to_float(a) - half_to_float(b)); }
};

struct MinusBf16 {
    using Bits = u16;
    __device__ static u16 apply(u16 a, u16 b) { return float_to_bf16(bf16_to_float(a) - bf16_to_float(b)); }
};

// ---- Differences ----

template <class K> struct Tiles {
    static constexpr int N = CHUNK_BYTES / sizeof(K), ITEMS = TILE_BYTES / sizeof(K);

    const K *in;
    Count count;
    i64 skew;
    bool right;

    __device__ i64 start(i64 tile) const { return tile * ITEMS - skew; }

    // The neighbour of the `length` items from `first` that is not one of them.
    __device__ i64 outside(i64 first, int length) const { return right ? first + length : first - 1; }
};

template <class K> __global__ void save_edges(Tiles<K> tiles, K *edges, i64 tile_count) {
    const i64 tile = grid_thread(), edge = tiles.outside(tiles.start(tile), tiles.ITEMS);
    if (tile < tile_count && u64(edge) < u64(tiles.count.get())) edges[tile] = tiles.in[edge];
}

// Item `alone` of the chunk, if it has one of that number, has no neighbour.
template <class Subtract, bool RIGHT, class K, int N>
__device__ Chunk<K, N> differences(const Chunk<K, N> &chunk, K outside, i64 alone) {
    Chunk<K, N> result;
#pragma unroll
    for (int j = 0; j < N; j++) {
        const int other = RIGHT ? j + 1 : j - 1;
        result.items[j] = Subtract::apply(chunk.items[j], other < 0 || other == N ? outside : chunk.items[other]);
    }
    if (u64(alone) < N) {
#pragma unroll
        for (int j = 0; j < N; j++)
            if (j == int(alone)) result.items[j] = chunk.items[j];
    }
    return result;
}

template <class Subtract, class K = typename Subtract::Bits>
__global__ __launch_bounds__(THREADS) void subtract_tiles(Tiles<K> tiles, const K *edges, K *out) {
    constexpr int N = Tiles<K>::N;
    using Items = Chunk<K, N>;
    const i64 count = tiles.count.get(), start = tiles.start(blockIdx.x);
    if (start >= count) return;
    const i64 edge = tiles.outside(start, tiles.ITEMS), alone = tiles.right ? count - 1 : 0;

    typename Items::Word words[CHUNKS_PER_THREAD];
    K outside[CHUNKS_PER_THREAD];
#pragma unroll
    for (int c = 0; c < CHUNKS_PER_THREAD; c++) {
        const i64 first = start + (c * THREADS + threadIdx.x) * N, neighbour = tiles.outside(first, N);
        const K *from = edges && neighbour == edge ? edges + blockIdx.x : tiles.in + neighbour;
        words[c] = Items::load_word(tiles.in, first, count);
        outside[c] = u64(neighbour) < u64(count) ? *from : K(0);
    }
    __syncthreads();
#pragma unroll
    for (int c = 0; c < CHUNKS_PER_THREAD; c++) {
        const i64 first = start + (c * THREADS + threadIdx.x) * N;
        const Items chunk = bit_cast<Items>(words[c]);
        const Items result = tiles.right ? differences<Subtract, true>(chunk, outside[c], alone - first)
                                         : differences<Subtract, false>(chunk, outside[c], alone - first);
        result.store(out, first, count);
    }
}

template <class Subtract>
void queue_differences(Queue &queue, const adjacent_job_t &job, bool right, void *scratch) {
    using K = typename Subtract::Bits;
    K *const out = static_cast<K *>(job.out);
    const Tiles<K> tiles{static_cast<const K *>(job.in), queue.count(), chunk_skew<Tiles<K>::N>(out), right};
    const i64 tile_count = divide_up(tiles.count.bound + tiles.skew, tiles.ITEMS);
    K *const edges = job.in == job.out && tile_count > 1 ? static_cast<K *>(scratch) : nullptr;
    if (edges) queue.kernel(save_edges<K>, divide_up(tile_count, THREADS), THREADS, tiles, edges, tile_count);
    queue.kernel(subtract_tiles<Subtract>, tile_count, THREADS, tiles, edges, out);
}

auto differences_for(hipc_dtype_t type) {
    switch (type) {
    case HIPC_BOOL: return queue_differences<MinusBool>;
    case HIPC_F16: return queue_differences<MinusF16>;
    case HIPC_BF16: return queue_differences<MinusBf16>;
    case HIPC_F32: return queue_differences<Minus<u32, float>>;
    case HIPC_F64: return queue_differences<Minus<u64, double>>;
    default:
        return with_width(dtype_bytes(type), [](auto zero) { return queue_differences<Minus<decltype(zero)>>; });
    }
}

// ---- Flags ----

template <class K>
__global__ __launch_bounds__(THREADS) void flag_runs(const K *in, Count items, KeyOrder<K> order, u8 *heads,
                                                     u8 *tails) {
    constexpr int N = Tiles<K>::N;
    const i64 count = items.get();
    for (i64 first = grid_thread() * N - chunk_skew<N>(in); first < count; first += grid_threads() * N) {
        const auto chunk = Chunk<K, N>::load(in, first, count);
        const K before = first > 0 ? in[first - 1] : K(0), after = first + N < count ? in[first + N] : K(0);
        const int begin = int(greater<i64>(-first, -1)), end = int(lesser<i64>(count - first, N + 1));
        Chunk<u8, N> starts, ends;
#pragma unroll
        for (int j = 0; j <= N; j++) {
            const bool differ = !order.equal(j > 0 ? chunk.items[j - 1] : before, j < N ? chunk.items[j] : after);
            const bool boundary = differ || j == begin || j == end;
            if (j < N) starts.items[j] = boundary;
            if (j > 0) ends.items[j - 1] = boundary;
        }
        if (heads) starts.store(heads, first, count);
        if (tails) ends.store(tails, first, count);
    }
}

void queue_flags(Queue &queue, const adjacent_job_t &job, hipc_dtype_t type) {
    with_width(dtype_bytes(type), [&](auto zero) {
        using K = decltype(zero);
        queue.kernel(flag_runs<K>, queue.striding_blocks(queue.count().bound, THREADS * Tiles<K>::N, 64), THREADS,
                     static_cast<const K *>(job.in), queue.count(), KeyOrder<K>(key_order(type, false)), job.heads,
                     job.tails);
    });
}

// ---- The primitive ----

// An edge for each tile. The skew can add a tile.
size_t scratch_bytes(const spec_t *spec, i64 count) {
    const int bytes = dtype_bytes(spec->params.adjacent.type);
    scratch_t scratch = scratch_at(nullptr);
    scratch_take(&scratch, size_t(count / (TILE_BYTES / bytes) + 2), size_t(bytes));
    return scratch.used;
}

const char *describe(const spec_t *, i64) { return "one pass in chunks of 16 bytes"; }

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *arguments) {
    const hipc_adjacent_params_t &params = spec->params.adjacent;
    const auto &job = *static_cast<const adjacent_job_t *>(arguments);
    if (launch->count == 0) return HIPC_OK;
    Queue queue(*spec, *launch);
    if (job.difference)
        differences_for(params.type)(queue, job, params.flags & HIPC_ADJACENT_RIGHT, launch->scratch);
    else
        queue_flags(queue, job, params.type);
    return queue.status();
}

} // namespace

DEFINE_PRIMITIVE(adjacent, load_kernels, scratch_bytes, nullptr, describe, run);

} // namespace hipc
