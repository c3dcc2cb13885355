// Keeps the atomics on a table's cells in shared memory. A small table is there whole, with several copies of each
// cell so that lanes collide less. Of a larger one, a slot belongs to the first cell that asks for it, until the
// next flush, which catches the frequent cells.
#pragma once

#include "collectives.cuh"
#include "launch.cuh"

namespace hipc {

constexpr u32 CACHE_THREADS = 1024;

struct CacheShape {
    bool whole;
    u32 slots = 16384, copies = 1;
    i64 chunk_items; // that a block takes between flushes: a multiple of 16
    i64 blocks;

    CacheShape(const device_t &device, i64 items, i64 cells) {
        const i64 room = lesser<i64>(device.shared_bytes, MOST_BYTES);
        share_out(device, items, MOST_WHOLE_CHUNK);
        whole = cells <= lesser(room / i64(sizeof(u64)), chunk_items / 2);
        if (whole) {
            while (copies < 32 &&
                   2 * copies * cells <= lesser(room / i64(sizeof(u64)), lesser<i64>(slots, chunk_items / 2)))
                copies *= 2;
            slots = u32(cells * copies);
        } else {
            share_out(device, items, MOST_PARTIAL_CHUNK);
            while (i64(shared_bytes()) > room || slots > chunk_items / 2) slots /= 2;
        }
    }

    size_t shared_bytes() const { return slots * (sizeof(u64) + (whole ? 0 : sizeof(u32))); }

private:
    // Loads in flight need the rest as L1 cache.
    static constexpr i64 MOST_BYTES = 192 << 10;
    // No sum of 39-bit terms wraps in the first. With the second, a cell that turns frequent late soon gets a slot.
    static constexpr i64 MOST_WHOLE_CHUNK = 1 << 23, MOST_PARTIAL_CHUNK = 1 << 17;

    void share_out(const device_t &device, i64 items, i64 most) {
        const i64 processors = device.info.processors, waves = divide_up(items, processors * most);
        chunk_items =
            greater<i64>(8 * CACHE_THREADS, 16 * divide_up(items, 16 * greater<i64>(waves, 1) * processors));
        blocks = lesser(divide_up(items, chunk_items), processors);
    }
};

// Cells of 64 bits, which are added to, or keep their GREATEST value. It takes the block's dynamic shared memory.
template <bool WHOLE, bool GREATEST = false> class CellCache {
public:
    __device__ explicit CellCache(const CacheShape &shape)
        : slots_(shape.slots), copies_(shape.copies), words_(reinterpret_cast<u32 *>(dynamic_shared())),
          owners_(words_ + 2 * slots_) {
        for (u32 slot = threadIdx.x; slot < slots_; slot += CACHE_THREADS) release(slot);
        __syncthreads();
    }

    // False if the cell has no slot. Cells whose homes differ by less than the slots do not compete for one.
    __device__ bool put(u32 cell, u32 home, u64 value) const {
        u32 slot = WHOLE ? cell * copies_ + (threadIdx.x & (copies_ - 1)) : home & (slots_ - 1);
        if (!WHOLE && !claim(slot, cell)) return false;
        if constexpr (GREATEST) {
            if (value > *static_cast<volatile unsigned long long *>(as_one_word(slot)))
                atomicMax(as_one_word(slot), static_cast<unsigned long long>(value));
        } else {
            // Shared memory has no 64-bit add, so two 32-bit ones pass the carry.
            const u32 before = atomicAdd(words_ + slot, u32(value));
            atomicAdd(words_ + slots_ + slot, u32((value + before) >> 32));
        }
        return true;
    }

    // The whole block calls this. It calls sink(cell, value) for each value that is not 0, and frees all slots.
    template <class Sink> __device__ void flush(Sink sink) const {
        __syncthreads();
        for (u32 slot = threadIdx.x; slot - lane_id() < slots_; slot += CACHE_THREADS) {
            u64 value = slot >= slots_ ? 0
                        : GREATEST     ? u64(*as_one_word(slot))
                                       : u64(words_[slots_ + slot]) << 32 | words_[slot];
            for (u32 apart = 1; WHOLE && apart < copies_; apart *= 2) {
                const u64 other = shuffle_xor(value, apart);
                value = GREATEST ? greater(value, other) : value + other;
            }
            if (value && !(slot & (copies_ - 1))) sink(WHOLE ? slot / copies_ : owners_[slot], value);
            if (slot < slots_) release(slot);
        }
        __syncthreads();
    }

private:
    static constexpr u32 FREE = ~0u;

    __device__ unsigned long long *as_one_word(u32 slot) const {
        return reinterpret_cast<unsigned long long *>(words_) + slot;
    }

    // It turns to a second slot if another cell has the first.
    __device__ bool claim(u32 &slot, u32 cell) const {
        const volatile u32 *const owners = owners_;
        const u32 second = cell * 0x9e3779b1u >> 18 & (slots_ - 1), second_owner = owners[second];
        u32 owner = owners[slot];
        if (owner != cell && owner != FREE) slot = second, owner = second_owner;
        if (owner == FREE) owner = atomicCAS(owners_ + slot, FREE, cell);
        return owner == cell || owner == FREE;
    }

    __device__ void release(u32 slot) const {
        if constexpr (!WHOLE) owners_[slot] = FREE;
        if constexpr (GREATEST)
            *as_one_word(slot) = 0;
        else
            words_[slot] = words_[slots_ + slot] = 0;
    }

    const u32 slots_, copies_;
    u32 *const words_, *const owners_;
};

} // namespace hipc
