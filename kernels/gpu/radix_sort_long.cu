// The portable sort of segments longer than a tile. Each pass counts the digits of every chunk, scans the counts,
// and scatters. No block waits for another.
#include "radix_sort_tile.cuh"

namespace hipc::portable_sort {
namespace {

constexpr u32 SCAN_THREADS = 64; // two warps or one wavefront, to spread the few of them over the device

// One chunk's items, counted from the start of its segment, and the chunks that this segment has.
struct Piece {
    i64 segment_begin, segment_length, begin, end, first_chunk, end_chunk;
};

struct Chunks {
    List<Chunk> list;
    i64 *digit_counts;
    Count count;
    u32 tile;

    __device__ i64 *row(u32 digit) const { return digit_counts + digit * (list.capacity + 1); }

    __device__ Piece piece(i64 c) const {
        const Chunk chunk = list.entries[c];
        const i64 items = chunk_items(count.get(), tile), length = chunk.segment.end - chunk.segment.begin;
        const i64 begin = (c - chunk.first) * items;
        return {chunk.segment.begin,           length,      begin,
                lesser(begin + items, length), chunk.first, chunk.first + divide_up(length, items)};
    }
};

__global__ void __launch_bounds__(THREADS) copy_chunks(Chunks chunks, Transfer array) {
    for (i64 c = blockIdx.x; c < chunks.list.size(); c += gridDim.x) {
        const Piece piece = chunks.piece(c);
        for (i64 at = piece.begin; at < piece.end; at += chunks.tile)
            array.run(u32(lesser<i64>(chunks.tile, piece.end - at)), [&](u32 j) {
                return Route{piece.segment_begin, at + j, at + j};
            });
    }
}

template <class K>
__global__ void __launch_bounds__(THREADS) count_digits(Chunks chunks, KeyOrder<K> order, i32 bit, const K *keys) {
    constexpr u32 BATCH = 8; // loads in flight for each thread
    __shared__ u32 counts[DIGITS];
    for (i64 c = blockIdx.x; c < chunks.list.size(); c += gridDim.x) {
        const Piece piece = chunks.piece(c);
        counts[threadIdx.x] = 0;
        __syncthreads();
        for (i64 at = piece.begin + threadIdx.x; at < piece.end; at += BATCH * THREADS) {
            const K *const from = keys + piece.segment_begin + at;
            const u32 left = u32(lesser<i64>(piece.end - at, BATCH * THREADS));
            K held[BATCH];
#pragma unroll
            for (u32 b = 0; b < BATCH; b++) held[b] = b * THREADS < left ? from[b * THREADS] : K(0);
#pragma unroll
            for (u32 b = 0; b < BATCH; b++)
                if (b * THREADS < left) atomicAdd(&counts[digit_of(order, held[b], bit)], 1u);
        }
        __syncthreads();
        chunks.row(threadIdx.x)[c] = counts[threadIdx.x];
    }
}

// A warp scans one digit's counts over the chunks of all segments, a strip for each lane. A segment's own sums are
// differences of these.
__global__ void __launch_bounds__(SCAN_THREADS) scan_counts(Chunks chunks) {
    const i64 size = chunks.list.size(), strip = size / WARP + 1;
    const i64 begin = lesser(lane_id() * strip, size), end = lesser(begin + strip, size);
    for (i64 digit = grid_thread() / WARP; size && digit < DIGITS; digit += grid_threads() / WARP) {
        i64 *const row = chunks.row(u32(digit));
        i64 in_strip = 0;
#pragma unroll 8
        for (i64 c = begin; c < end; c++) in_strip += row[c];
        i64 before = warp_inclusive(in_strip) - in_strip;
#pragma unroll 8
        for (i64 c = begin; c < end; c++) {
            const i64 count = row[c];
            row[c] = before;
            before += count;
        }
        if (lane_id() == WARP - 1) row[size] = before;
    }
}

// Where in its segment the chunk's first key with this thread's digit goes.
__device__ i64 first_place(const Chunks &chunks, const Piece &piece, i64 c, i64 *warp_totals) {
    const i64 *const row = chunks.row(threadIdx.x);
    const i64 in_earlier_segments = row[piece.first_chunk];
    const i64 lesser_digits = block_exclusive(row[piece.end_chunk] - in_earlier_segments, warp_totals).before;
    return lesser_digits + row[c] - in_earlier_segments;
}

template <class K>
__global__ void __launch_bounds__(THREADS)
    scatter(Chunks chunks, KeyOrder<K> order, i32 bit, const K *keys_in, K *keys_out, Transfer values) {
    __shared__ Tile<K> tile;
    __shared__ u8 digits[Tile<K>::ITEMS];
    __shared__ i64 shifts[DIGITS], warp_totals[THREADS / 32]; // from a place in the tile to one in the segment
    for (i64 c = blockIdx.x; c < chunks.list.size(); c += gridDim.x) {
        const Piece piece = chunks.piece(c);
        if (piece.segment_length == 0) continue;
        i64 next_place = first_place(chunks, piece, c, warp_totals);
        for (i64 at = piece.begin; at < piece.end; at += Tile<K>::ITEMS) {
            const u32 length = u32(lesser<i64>(Tile<K>::ITEMS, piece.end - at));
            values.prefetch_tile(piece.segment_begin + at, length);
            tile.load(keys_in + piece.segment_begin + at, length);
            const Prefix<u32> own_digit = tile.split(order, bit, length);
            shifts[threadIdx.x] = next_place - own_digit.before;
            next_place += own_digit.total;
            __syncthreads();

            // Where segments overlap, keys can change after they were counted, and would then overshoot.
            const auto place = [&](u32 j, u32 digit) {
                return lesser(shifts[digit] + j, piece.segment_length - 1);
            };
            for (u32 j = threadIdx.x; j < length; j += THREADS) {
                const K key = tile.keys[tile.sources[j]];
                const u32 digit = digit_of(order, key, bit);
                digits[j] = u8(digit);
                keys_out[piece.segment_begin + place(j, digit)] = key;
            }
            __syncthreads();
            values.run_tile(tile, piece.segment_begin, at, length, [&](u32 j) { return place(j, digits[j]); });
            __syncthreads();
        }
    }
}

// An array goes back and forth between `out` and `spare`, so that the last pass writes `out`.
struct PingPong {
    const void *from;
    void *to, *other;

    // If the first pass would write its own input, that is copied across first.
    PingPong(Queue &queue, const Chunks &chunks, i64 blocks, const Array &array, i32 passes)
        : from(array.in), to(passes % 2 ? array.out : array.spare), other(passes % 2 ? array.spare : array.out) {
        if (!from || from != to) return;
        queue.kernel(copy_chunks, blocks, THREADS, chunks, Transfer(from, other, array.bytes));
        from = other;
    }

    void turn() {
        void *const written = to;
        to = other;
        from = other = written;
    }
};

} // namespace

void sort_long_segments(Queue &queue, const Sort &sort) {
    const Chunks chunks{sort.tables.chunks, sort.tables.digit_counts, queue.count(), tile_items(sort.keys.bytes)};
    if (sort.longest(chunks.count.bound) <= chunks.tile) return;
    const i64 blocks = queue.striding_blocks(chunks.list.capacity, 1, 32);
    const i32 passes = pass_count(sort.params);
    PingPong keys(queue, chunks, blocks, sort.keys, passes), values(queue, chunks, blocks, sort.values, passes);
    with_width(sort.keys.bytes, [&](auto key) {
        using K = decltype(key);
        const KeyOrder<K> order(sort_order(&sort.params));
        for (i32 pass = 0; pass < passes; pass++, keys.turn(), values.turn()) {
            const i32 bit = first_bit(sort.params) + pass * i32(DIGIT_BITS);
            const auto *const from = static_cast<const K *>(keys.from);
            queue.kernel(count_digits<K>, blocks, THREADS, chunks, order, bit, from);
            queue.kernel(scan_counts, DIGITS / 2, SCAN_THREADS, chunks);
            queue.kernel(scatter<K>, blocks, THREADS, chunks, order, bit, from, static_cast<K *>(keys.to),
                         Transfer(values.from, values.to, sort.values.bytes));
        }
    });
}

hipc_status_t load_long_kernels(const spec_t *spec, message_t *error) { return load_kernels(spec, error); }

} // namespace hipc::portable_sort
