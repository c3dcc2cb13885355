// Step 2 of a level: a block gathers one tile of a segment, orders it by bucket and writes it out in one piece.
// No tile needs another's counts, so there is no counting pass and no waiting.
#pragma once

#include "gather.cuh"
#include "search_tree.cuh"

namespace hipc::large {

constexpr u32 LINE_BYTES = 128;

// Shared memory holds an array as far into a cache line as its destination lies, so whole lines can be copied.
template <class T> __device__ u32 skew_of(const T *destination) {
    return reinterpret_cast<uintptr_t>(destination) % LINE_BYTES / sizeof(T);
}

template <class T> __device__ void write_skewed(T *destination, const T *staged, u32 count) {
    constexpr u32 VECTOR = sizeof(uint4) / sizeof(T);
    const u32 begin = skew_of(destination), end = begin + count;
    T *const lines = destination - begin;
#pragma unroll 4
    for (u32 i = threadIdx.x; i < end / VECTOR; i += TILE_THREADS)
        if (i * VECTOR >= begin) reinterpret_cast<uint4 *>(lines)[i] = reinterpret_cast<const uint4 *>(staged)[i];
    if (threadIdx.x < 2 * VECTOR) {
        const u32 i = (threadIdx.x < VECTOR ? begin : end) / VECTOR * VECTOR + threadIdx.x % VECTOR;
        if (begin <= i && i < end) lines[i] = staged[i];
    }
}

// The lanes that hold the same digit. Eight votes are faster than the match instruction.
__device__ inline u32 lanes_alike(u32 digit) {
    u32 alike = ~0u;
#pragma unroll
    for (u32 bit = 1; bit < FAN; bit *= 2)
        asm volatile("{ .reg .pred set; .reg .b32 votes; and.b32 votes, %1, %2; setp.ne.u32 set, votes, 0;"
                     "vote.sync.ballot.b32 votes, set, -1; @!set not.b32 votes, votes; and.b32 %0, %0, votes; }"
                     : "+r"(alike)
                     : "r"(digit), "r"(bit));
    return alike;
}

template <class K, class V> class Partition {
public:
    static constexpr bool PAIRS = VALUE_BYTES<V> != 0;
    static constexpr u32 ROWS = TILE_ITEMS<K, V>, SIZE = ROWS * TILE_THREADS, WARPS = TILE_THREADS / WARP;

    // Until the keys are staged, their space holds the search tree, the counters and the map of runs.
    static constexpr u32 COUNTERS_AT = TREE_BYTES, MAP_AT = COUNTERS_AT + WARPS * FAN * sizeof(u16);
    static constexpr u32 VALUES_AT = greater<u32>(SIZE * sizeof(K) + LINE_BYTES, MAP_AT + SIZE / 8);
    static constexpr u32 SHARED_BYTES = VALUES_AT + (PAIRS ? SIZE * VALUE_BYTES<V> + LINE_BYTES : 0);

    __device__ Partition(const Sort<K> &sort, const Level<K> &level, const Tile &tile)
        : sort_(sort), level_(level), tile_(tile) {}

    __device__ void run(Items<K, V> from, Items<K, V> to) {
        const Rule<K> rule = level_.rules[tile_.segment];
        if (!PAIRS && !level_.first && rule.kind == Rule<K>::ALL_EQUAL) // the key is known, so nothing need move
            return publish(threadIdx.x ? tile_.span.count : 0, threadIdx.x ? 0 : tile_.span.count);
        if (level_.first)
            load_input(from);
        else
            load_runs(from);
        classify(rule);
        if constexpr (PAIRS)
            rank_in_order();
        else
            rank_in_any_order();
        store(to);
    }

private:
    template <class T> __device__ static T *shared_at(u32 offset) {
        return reinterpret_cast<T *>(dynamic_shared() + offset);
    }
    __device__ static V *staged_value(u32 row) { return shared_at<V>(VALUES_AT) + place_of<ROWS>(row); }

    __device__ void load_input(Items<K, V> from) {
        const auto load = [&](auto source_of) {
#pragma unroll
            for (u32 row = 0; row < ROWS; row++) keys_[row] = from.keys[source_of(row)];
            if constexpr (PAIRS) {
#pragma unroll
                for (u32 row = 0; row < ROWS; row++)
                    if (from.values)
                        copy_async<sizeof(V)>(staged_value(row), from.values + source_of(row));
                    else
                        *staged_value(row) = V(source_of(row));
            }
        };
        const u32 first = tile_.span.begin + place_of<ROWS>(0), last = tile_.span.begin + tile_.span.count - 1;
        if (tile_.span.count == SIZE)
            load([&](u32 row) { return size_t(first) + row * WARP; });
        else
            load([&](u32 row) { return lesser(first + row * WARP, last); });
#pragma unroll
        for (K &key : keys_) key = sort_.code.encode(key);
    }

    __device__ void load_runs(Items<K, V> from) {
        u32 sources[ROWS];
        RunMap<ROWS>{shared_at<u32>(MAP_AT)}.find(sort_.runs, tile_.span, sources);
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) {
            keys_[row] = from.keys[sources[row]];
            if constexpr (PAIRS) copy_async<sizeof(V)>(staged_value(row), from.values + sources[row]);
        }
    }

    // The padding of a short tile must come out last: by its order if that is kept, else by a digit of its own.
    __device__ void classify(const Rule<K> &rule) {
        if constexpr (PAIRS)
            shared_at<uint4>(COUNTERS_AT)[threadIdx.x] = {};
        else if (threadIdx.x <= FAN)
            shared_at<u32>(COUNTERS_AT)[threadIdx.x] = 0;
        if (rule.kind == Rule<K>::SEARCH) {
            const SearchTree<K> tree(level_.cuts + tile_.segment * FAN, TILE_THREADS);
#pragma unroll
            for (u32 row = 0; row < ROWS; row++) slots_[row] = tree.below(keys_[row]);
        } else {
            __syncthreads();
#pragma unroll
            for (u32 row = 0; row < ROWS; row++) slots_[row] = rule.even_digit(keys_[row]);
        }
        if (tile_.span.count == SIZE) return;
#pragma unroll
        for (u32 row = 0; row < ROWS; row++)
            if (place_of<ROWS>(row) >= tile_.span.count) slots_[row] = PAIRS ? FAN - 1 : FAN;
    }

    // Sorted stretches and heavy keys, on which the counting would serialize.
    __device__ bool warp_has_one_digit() const {
        const u32 first = shuffle(slots_[0], 0);
        if (any_lane(slots_[ROWS - 1] != first)) return false;
        u32 differences = 0;
#pragma unroll
        for (u32 digit : slots_) differences |= digit ^ first;
        return !any_lane(differences);
    }

    __device__ void rank_in_any_order() {
        u32 *const counters = shared_at<u32>(COUNTERS_AT);
        if (warp_has_one_digit()) {
            const u32 first = shuffle(lane_id() ? 0 : atomicAdd(&counters[slots_[0]], ROWS * WARP), 0);
#pragma unroll
            for (u32 row = 0; row < ROWS; row++) slots_[row] |= (first + row * WARP + lane_id()) << 16;
        } else {
#pragma unroll
            for (u32 &slot : slots_) slot |= atomicAdd(&counters[slot], 1) << 16;
        }
        __syncthreads();
        const u32 start = scan_digits(threadIdx.x < FAN ? counters[threadIdx.x] : 0);
        if (threadIdx.x <= FAN) counters[threadIdx.x] = threadIdx.x < FAN ? start : tile_.span.count;
        add_starts(counters);
    }

    __device__ void rank_in_order() {
        u16 *const counters = shared_at<u16>(COUNTERS_AT), *const mine = counters + warp_id() * FAN;
        if (warp_has_one_digit()) {
            if (lane_id() == 0) mine[slots_[0]] = ROWS * WARP;
#pragma unroll
            for (u32 row = 0; row < ROWS; row++) slots_[row] |= (row * WARP + lane_id()) << 16;
        } else {
#pragma unroll
            for (u32 &slot : slots_) {
                const u32 alike = lanes_alike(slot), rank = mine[slot] + __popc(alike & lanes_below());
                sync_warp();
                if (alike >> lane_id() == 1) mine[slot] = u16(rank + 1);
                sync_warp();
                slot |= rank << 16;
            }
        }
        __syncthreads();
        u32 count = 0;
        if (threadIdx.x < FAN) {
#pragma unroll
            for (u32 warp = 0; warp < WARPS; warp++) count += counters[warp * FAN + threadIdx.x];
        }
        u32 start = scan_digits(threadIdx.x == FAN - 1 ? count - (SIZE - tile_.span.count) : count);
        if (threadIdx.x < FAN) {
#pragma unroll
            for (u32 warp = 0; warp < WARPS; warp++) {
                const u32 in_warp = counters[warp * FAN + threadIdx.x];
                counters[warp * FAN + threadIdx.x] = u16(start);
                start += in_warp;
            }
        }
        add_starts(mine);
    }

    // Thread d gives the count of digit d, and gets its start.
    __device__ u32 scan_digits(u32 count) const {
        __shared__ u32 warp_totals[FAN / WARP];
        u32 through = 0;
        if (threadIdx.x < FAN) {
            through = warp_inclusive(count);
            if (lane_id() == WARP - 1) warp_totals[warp_id()] = through;
        }
        __syncthreads();
        if (threadIdx.x >= FAN) return 0;
        const u32 start = through - count + warp_sum(lane_id() < warp_id() ? warp_totals[lane_id()] : 0);
        publish(start, count);
        return start;
    }

    __device__ void publish(u32 start, u32 count) const {
        if (threadIdx.x >= FAN) return;
        sort_.digit_starts[tile_.row * FAN + threadIdx.x] = u16(start);
        if (count == 0) return;
        const Tally tally = Tally(1) << 32 | count;
        atomicAdd(&level_.chunk_sums[tile_.chunk * FAN + threadIdx.x], tally);
        atomicAdd(&level_.group_sums[tile_.chunk / GROUP_CHUNKS * FAN + threadIdx.x], tally);
    }

    template <class Counter> __device__ void add_starts(const Counter *starts) {
        __syncthreads();
#pragma unroll
        for (u32 &slot : slots_) slot = starts[slot & 0xffff] + (slot >> 16);
        __syncthreads();
    }

    template <class T> __device__ void stage(T *staged, const T (&items)[ROWS]) const {
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) staged[slots_[row]] = items[row];
    }

    __device__ void store(Items<K, V> to) const {
        K *const keys = to.keys + tile_.span.begin;
        stage(shared_at<K>(0) + skew_of(keys), keys_);
        [[maybe_unused]] V held[ROWS];
        if constexpr (PAIRS) {
            await_copies();
#pragma unroll
            for (u32 row = 0; row < ROWS; row++) held[row] = *staged_value(row);
        }
        __syncthreads();
        write_skewed(keys, shared_at<K>(0), tile_.span.count);
        if constexpr (PAIRS) {
            V *const values = to.values + tile_.span.begin;
            stage(shared_at<V>(VALUES_AT) + skew_of(values), held);
            __syncthreads();
            write_skewed(values, shared_at<V>(VALUES_AT), tile_.span.count);
        }
    }

    const Sort<K> &sort_;
    const Level<K> &level_;
    const Tile tile_;
    K keys_[ROWS];
    u32 slots_[ROWS]; // an item's digit; then also its rank among that digit, in the high half; then its place
};

// With no `from.values` the values are positions.
template <class K, class V>
__global__ void __launch_bounds__(TILE_THREADS, 2)
    partition_kernel(const __grid_constant__ Sort<K> sort, const __grid_constant__ Level<K> level, Items<K, V> from,
                     Items<K, V> to) {
    constexpr u32 SIZE = Partition<K, V>::SIZE;
    Tile tile;
    if (level.first) {
        const u32 count = u32(sort.count.get()), begin = lesser(blockIdx.x * SIZE, count);
        tile = {{begin, lesser(count - begin, SIZE), 0, 0}, 0, blockIdx.x, blockIdx.x / CHUNK_TILES, 0};
    } else {
        tile = level.tiles[blockIdx.x];
    }
    if (tile.span.count) Partition<K, V>(sort, level, tile).run(from, to);
}

} // namespace hipc::large
