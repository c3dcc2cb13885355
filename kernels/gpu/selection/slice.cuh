// The part of a row that one block reads in each pass. Once few of its items still matter, they are copied, in
// their order, and later passes read only the copy.
#pragma once

#include "arch/intrinsics.cuh"
#include "block/chunks.cuh"
#include "block/keys.cuh"
#include "running_sum.cuh"

namespace hipc::selection {

constexpr u32 THREAD_ITEMS = 8;

// Narrow keys' ranks are worked on as whole words.
template <class K> using Rank = std::conditional_t<sizeof(K) == 8, u64, u32>;

// With NaNs as the greatest.
template <class K> __device__ bool is_f32(const KeyOrder<K> &order) {
    return sizeof(K) == 4 && u64(order.infinity) == 0x7f800000;
}

template <class K> struct TileRanks {
    Rank<K> of[THREAD_ITEMS];

    // A bit for each rank from `least` to `greatest`.
    __device__ u32 within(Rank<K> least, Rank<K> greatest) const {
        u32 bits = 0;
#pragma unroll
        for (u32 j = 0; j < THREAD_ITEMS; j++) add_if(of[j] - least <= greatest - least, bits, 1U << j);
        return bits;
    }
};

template <class K> struct ThreadTile {
    K keys[THREAD_ITEMS];
    i32 first;    // may be before the list, as tiles are aligned in memory
    u32 existing; // a bit for each key

    __device__ bool exists(u32 j) const { return existing >> j & 1; }
    __device__ bool is_whole() const { return existing == first_bits(THREAD_ITEMS); }

    // Memory outruns the code for any type, so f32 and integers have their own.
    __device__ TileRanks<K> ranks(const KeyOrder<K> &order) const {
        constexpr u32 F32_SIGN = 1U << 31;
        const auto each = [&](auto rank_of) {
            TileRanks<K> ranks;
#pragma unroll
            for (u32 j = 0; j < THREAD_ITEMS; j++) ranks.of[j] = rank_of(keys[j]);
            return ranks;
        };
        if constexpr (sizeof(K) == 4)
            if (is_f32(order))
                return each([&](K key) {
                    const u32 bits = canonical_f32(key);
                    return bits ^ (u32(i32(bits) >> 31) | F32_SIGN) ^ order.reverse;
                });
        if (sizeof(K) > 1 && !order.negative_flip)
            return each([&](K key) { return K(key ^ order.sign ^ order.reverse); });
        return each([&](K key) { return order.rank(key); });
    }
};

template <class K> constexpr int TILE_VECTOR = lesser<int>(THREAD_ITEMS, CHUNK_BYTES / sizeof(K));

// `first` is aligned to a vector in memory.
template <class K> __device__ ThreadTile<K> load_tile(const K *keys, u32 count, i32 first) {
    ThreadTile<K> tile{{}, first, 0};
    if (first >= 0 && first + i32(THREAD_ITEMS) <= i32(count)) {
        tile.existing = first_bits(THREAD_ITEMS);
#pragma unroll
        for (u32 v = 0; v < THREAD_ITEMS; v += TILE_VECTOR<K>) {
            const auto chunk = Chunk<K, TILE_VECTOR<K>>::load_aligned(keys + first + v);
#pragma unroll
            for (u32 j = 0; j < TILE_VECTOR<K>; j++) tile.keys[v + j] = chunk.items[j];
        }
    } else if (first < i32(count)) {
#pragma unroll
        for (u32 j = 0; j < THREAD_ITEMS; j++)
            if (u32(first) + j < count) tile.keys[j] = keys[first + i32(j)], tile.existing |= 1U << j;
    }
    return tile;
}

// Where the copy goes. Without `positions` it has only keys.
template <class K> struct Room {
    K *keys;
    u32 *positions;
    u32 capacity;
    u32 *marks; // in shared memory, a word for each thread
};

constexpr u32 NOT_COPIED = UINT32_MAX;

template <class K> struct Slice {
    const K *items;
    i64 offset; // in the row
    u32 length; // below 2^31
    Room<K> room;
    u32 copied;

    __device__ bool is_copied() const { return copied != NOT_COPIED; }
    __device__ u32 size() const { return is_copied() ? copied : length; }
    __device__ i64 position(u32 index) const { return offset + (is_copied() ? room.positions[index] : index); }

    // Of the items themselves, the first thread's tile that starts at or after an index.
    __device__ ThreadTile<K> tile_from(u32 index) const {
        return load_tile(
            items, length,
            i32(index + (TILE_VECTOR<K> - chunk_skew<TILE_VECTOR<K>>(items + index)) % TILE_VECTOR<K>));
    }

    // The whole block visits tile after tile, for as long as `visit` is true, in which all threads must agree.
    template <class Visit> __device__ void for_each_tile(Visit visit) const {
        const K *const keys = is_copied() ? room.keys : items;
        const u32 count = size();
        const i32 own = i32(threadIdx.x * THREAD_ITEMS), step = i32(blockDim.x * THREAD_ITEMS);
        i32 start = -i32(chunk_skew<TILE_VECTOR<K>>(keys));
        ThreadTile<K> next = load_tile(keys, count, start + own);
        for (; start < i32(count); start += step) {
            const ThreadTile<K> tile = next;
            next = load_tile(keys, count, start + step + own);
            if (!visit(tile)) return;
        }
    }
};

// Copies a slice's surviving items during a pass, and gives up if they do not fit. It only marks them as they go
// by. After a few tiles each thread takes a word of marks, and reads its survivors again from the cache.
template <class K> class Copier {
public:
    __device__ Copier(Slice<K> &slice, bool wanted)
        : slice_(slice), copying_(wanted && !slice.is_copied() && slice.room.capacity) {}

    __device__ bool is_copying() const { return copying_; }

    // For each tile in turn. `survivors` has a bit for each of the thread's items.
    __device__ void add(const ThreadTile<K> &tile, u32 survivors) {
        if (!copying_) return;
        if (tiles_ == 0) first_ = tile.first + i32(threadIdx.x * (WORD_BITS - THREAD_ITEMS));
        reinterpret_cast<u8 *>(slice_.room.marks)[tiles_ * blockDim.x + threadIdx.x] = u8(survivors);
        if (++tiles_ == WORD_BITS / THREAD_ITEMS) copy_marked();
    }

    // A barrier must follow before the copy is read.
    __device__ void finish() {
        if (copying_ && tiles_) copy_marked();
        if (copying_) slice_.copied = sum_.total;
    }

private:
    static constexpr u32 WORD_BITS = 32, LOADS = 4;

    __device__ void copy_marked() {
        const Room<K> &room = slice_.room;
        __syncthreads();
        u32 marks = threadIdx.x * sizeof(u32) < tiles_ * blockDim.x ? room.marks[threadIdx.x] : 0;
        sum_.add(count_ones(marks));
        tiles_ = 0;
        copying_ = sum_.total <= room.capacity;
        if (!copying_ || !sum_.of_warp) return;
        u32 slot = sum_.before(count_ones(marks));
        const K *const items = slice_.items + first_;
#pragma unroll 1
        while (marks) {
            const u32 taken = lesser(count_ones(marks), LOADS);
            u32 indices[LOADS];
            K keys[LOADS] = {};
#pragma unroll
            for (u32 n = 0; n < LOADS; n++) {
                indices[n] = u32(__ffs(i32(marks)) - 1);
                if (n < taken) keys[n] = items[indices[n]];
                marks &= marks - 1;
            }
#pragma unroll
            for (u32 n = 0; n < LOADS; n++) {
                if (n < taken) room.keys[slot + n] = keys[n];
                if (n < taken && room.positions) room.positions[slot + n] = u32(first_) + indices[n];
            }
            slot += LOADS;
        }
    }

    Slice<K> &slice_;
    bool copying_;
    u32 tiles_ = 0;
    i32 first_ = 0; // of the thread's word of marks
    RunningSum<u32> sum_;
};

} // namespace hipc::selection
