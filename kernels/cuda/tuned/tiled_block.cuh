// A block's shared memory, and the samples and splitters that divide items by their entries.
#pragma once

#include "tiled.cuh"

namespace hipc::tiled {

// Where a block's sample number s of `samples` lies among `items`: at random within its own stretch of them.
__device__ inline u32 sample_position(u32 s, u32 samples, u32 items, u32 seed) {
    u32 hash = (s + seed) * 0x9e3779b1u;
    hash = (hash ^ hash >> 15) * 0x85ebca6bu;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    const u32 stretch = items / samples, longer = items % samples;
    return s * stretch + lesser(s, longer) + __umulhi(hash, stretch + (s < longer));
}

// A seed that no input can be made to defeat. It changes how long a sort takes, and never its result.
__device__ inline u32 unforeseeable_seed() { return u32(clock64()); }

// How many of the entries are below one. A whole warp counts, and every lane gets the result.
template <class R> __device__ u32 warp_count_below(const Entry<R> *entries, u32 count, Entry<R> entry) {
    u32 below = 0;
#pragma unroll 4
    for (u32 i = lane_id(); i < count; i += WARP) below += entries[i] < entry;
    return warp_reduce(below, Plus());
}

// Splitters in breadth-first order from node 1, so that a search's first steps meet no bank conflicts.
// Bucket b holds the entries above splitter b - 1, up to and including splitter b.
template <class R> struct SplitterTree {
    Entry<R> *nodes;
    u32 levels;

    __device__ u32 leaves() const { return 1u << levels; }
    __device__ Entry<R> &splitter(u32 b) const { return nodes[(leaves() + b + 1) >> __ffs(i32(b + 1))]; }

    // Takes the splitters of `buckets` buckets. A barrier must follow.
    __device__ void load(const Entry<R> *splitters, u32 buckets) const {
        const u32 b = threadIdx.x;
        if (b + 1 < leaves()) splitter(b) = b + 1 < buckets ? splitters[b] : Entry<R>::of(~R(0), ~0u);
    }

    // `on_step` hears each bit of the bucket's number.
    template <class OnStep> __device__ u32 bucket(Entry<R> entry, OnStep on_step) const {
        u32 node = 1;
#pragma unroll 1
        for (u32 level = 0; level < levels; level++) {
            const bool above = nodes[node] < entry;
            on_step(above);
            node = 2 * node + above;
        }
        return node - leaves();
    }
};

// The shared memory of a block that sorts or groups tiles of `capacity` items, with up to 2^LEVELS buckets.
template <class Key, u32 BLOCK_THREADS, u32 LEVELS> struct Block {
    using K = Key;
    using R = Rank<K>;
    static constexpr u32 THREADS = BLOCK_THREADS, WARPS = THREADS / WARP, BINS = THREADS * TILE_ROWS;
    static constexpr u32 BUCKETS = 1 << LEVELS;
    static_assert(WARPS * BUCKETS * sizeof(u16) >= THREADS * sizeof(Span), "the work space must hold the pieces");
    static_assert(BUCKETS < THREADS && BINS >> block_tuning::INTERVAL_LOG <= BUCKETS);

    struct alignas(16) Fixed {
        u16 bins[BINS + 8]; // for a sort; grouping keeps the tile's new order here
        u64 warp_totals[WARPS];
        R warp_lows[WARPS], warp_highs[WARPS];
        Entry<R> nodes[BUCKETS];
        u32 shared_word, notes[4];
    };

    Fixed &fixed;
    char *work; // serves each step in turn: pieces, counters or entries
    Tile<K> tile;
    const KeyOrder<K> &order;
    u32 value_bytes, capacity;

    __device__ Block(const Job<K> &job, u32 capacity)
        : fixed(*reinterpret_cast<Fixed *>(dynamic_shared())), work(dynamic_shared() + sizeof(Fixed)),
          order(job.order), value_bytes(job.value_bytes), capacity(capacity) {
        tile.keys = reinterpret_cast<K *>(work + work_bytes(capacity));
        tile.values = tile.keys + capacity;
    }

    __device__ Entry<R> *entries() const { return reinterpret_cast<Entry<R> *>(work); }
    __device__ R rank(u32 p) const { return order.rank(tile.keys[p]); }

    template <class T> __device__ Prefix<T> scan(T value) const {
        return block_exclusive(value, reinterpret_cast<T *>(fixed.warp_totals));
    }

    // Gives all threads one thread's word. Another barrier must come before the next call.
    __device__ u32 share(u32 word, u32 from_thread) const {
        if (threadIdx.x == from_thread) fixed.shared_word = word;
        __syncthreads();
        return fixed.shared_word;
    }

    // Starts to fill the tile. Positions count from `origin`.
    __device__ __forceinline__ void fetch(Arrays<K> from, Span items, u32 origin) const {
        with_value_type(value_bytes, [&](auto value) {
#pragma unroll 1
            for (u32 p = threadIdx.x; p < items.length; p += THREADS)
                tile.template fetch<decltype(value)>(p, from, items.begin + p, origin);
        });
    }

    __host__ __device__ static u32 work_bytes(u32 capacity) {
        return greater<u32>(capacity * sizeof(Entry<R>), (WARPS + 1) * BUCKETS * sizeof(u16));
    }

    static size_t shared_bytes(u32 capacity, u32 value_bytes) {
        return sizeof(Fixed) + work_bytes(capacity) + capacity * (sizeof(K) + value_bytes);
    }

    static u32 capacity_within(size_t bytes, u32 value_bytes) {
        u32 capacity = BINS;
        while (capacity && shared_bytes(capacity, value_bytes) > bytes) capacity -= 256;
        return capacity;
    }
};

} // namespace hipc::tiled
