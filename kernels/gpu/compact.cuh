// Packs a warp's marked items together in its shared memory, and writes them out in whole lines.
#pragma once

#include "marks.cuh"

namespace hipc {

// Where the items of a warp's share go: those with mark 0 first, then those with mark 1, and so on. If there are
// more PARTS than marks, the unmarked items come last; otherwise they are dropped.
template <u32 N, u32 PARTS = N> class Compaction {
public:
    __device__ explicit Compaction(Marks<N> marks) : marks_(marks) {
#pragma unroll
        for (u32 n = 0; n < N; n++) {
            const u32 through = warp_inclusive(count_ones(marks.of[n]));
            before_[n] = through - count_ones(marks.of[n]);
            total_[n] = shuffle(through, WARP - 1);
        }
    }

    __device__ u32 total(u32 part) const { return total_[part]; }

    __device__ u32 start(u32 part) const {
        u32 sum = 0;
#pragma unroll
        for (u32 n = 0; n < N; n++) sum += n < part ? total_[n] : 0;
        return sum;
    }

    // Moves the strips' items to the front of the same room.
    template <class T, class Shape> __device__ const T *pack_items(char *room, Strips<T, Shape> strips) const {
        // With one part no item moves up, so a row lands on none that is still to be read.
        constexpr u32 BATCH = PARTS > 1 ? ROWS : 2;
        T *const packed = reinterpret_cast<T *>(room);
#pragma unroll
        for (u32 row = 0; row < ROWS; row += BATCH) {
            Quad<T> quads[BATCH];
#pragma unroll
            for (u32 b = 0; b < BATCH; b++) quads[b] = Quad<T>::read(strips.template in_row<4>(row + b));
            sync_warp();
#pragma unroll
            for (u32 b = 0; b < BATCH; b++) place_row(row + b, quads[b], packed);
        }
        sync_warp();
        return packed;
    }

    // The same for their places in the share. It overwrites the items.
    __device__ const u16 *pack_places(char *room) const {
        u16 *const packed = reinterpret_cast<u16 *>(room);
        sync_warp();
#pragma unroll 4
        for (u32 row = 0; row < ROWS; row++) {
            const u32 at = 4 * (row * WARP + lane_id());
            place_row(row, Quad<u16>{{u16(at), u16(at + 1), u16(at + 2), u16(at + 3)}}, packed);
        }
        sync_warp();
        return packed;
    }

    // For few marks: reads only the marked items, straight to their places. await_loads() ends it.
    template <class T> __device__ void start_gather(char *room, const T *items, Share share) const {
        static_assert(PARTS == 1);
        T *to = reinterpret_cast<T *>(room) + before_[0];
        const T *strip = items + strip_start(share);
        for (u32 left = marks_.of[0]; left; left &= left - 1) start_copy(to++, strip + lowest_one(left));
    }

private:
    // Lanes take four items each from a row. A strip each would pile their writes up in a few banks.
    template <class T> using Quad = Pack<T, 4>;
    static constexpr u32 ROWS = MARKED_STRIP / 4;

    template <class T> __device__ void place_row(u32 row, Quad<T> quad, T *packed) const {
        const u32 owner = row * (WARP / ROWS) + lane_id() / ROWS, shift = lane_id() % ROWS * 4;
        u32 marks[N];
        T *to[N], *rest = packed + start(N) + 4 * (row * WARP + lane_id());
#pragma unroll
        for (u32 n = 0; n < N; n++) {
            const u32 word = shuffle(marks_.of[n], owner);
            const u32 rank = shuffle(before_[n], owner) + count_ones(word & ((1u << shift) - 1));
            marks[n] = word >> shift;
            to[n] = packed + start(n) + rank;
            rest -= rank;
        }
#pragma unroll
        for (u32 i = 0; i < 4; i++) {
            if constexpr (PARTS == 1) {
                if (marks[0] >> i & 1) *to[0]++ = quad.items[i];
            } else {
                T *place = marks[0] >> i & 1 ? to[0]++ : N > 1 && marks[N - 1] >> i & 1 ? to[N - 1]++ : rest++;
                *place = quad.items[i];
            }
        }
    }

    Marks<N> marks_;
    u32 before_[N], total_[N];
};

// The warp writes get(i) to to[i] for each i below `count`, each store within one aligned stretch of WARP items.
template <class T, class Get> __device__ void write_packed(T *to, u32 count, Get get) {
    const u32 skew = reinterpret_cast<uintptr_t>(to) / sizeof(T) % WARP, first = lane_id() - skew;
    if (first < count) store_streaming(to + first, T(get(first)));
#pragma unroll 4
    for (u32 i = first + WARP; i < count; i += WARP) store_streaming(to + i, T(get(i)));
}

// The same from indices[at] on. They are i64 if `wide`, else i32.
template <class Get> __device__ void write_indices(void *indices, bool wide, u64 at, u32 count, Get get) {
    if (wide)
        write_packed(static_cast<u64 *>(indices) + at, count, get);
    else
        write_packed(static_cast<u32 *>(indices) + at, count, get);
}

} // namespace hipc
