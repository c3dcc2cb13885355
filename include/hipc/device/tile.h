// What the collectives share: block shapes, layouts, counts, and the checks on them.
#pragma once

#include "lanes.h"

#include <stddef.h>
#include <type_traits>

// Each of these is a type of its own, so that the choice is made, and checked, at compile time.

// Where in a tile of THREADS * ITEMS a thread's item i is.
enum hipc_blocked_t { HIPC_BLOCKED };           // thread * ITEMS + i
enum hipc_striped_t { HIPC_STRIPED };           // i * THREADS + thread
enum hipc_warp_striped_t { HIPC_WARP_STRIPED }; // striped within the part that the warp would hold if blocked

// As a count: the whole tile. As a bit range: the whole key.
enum hipc_all_t { HIPC_ALL };

// Stands for THREADS where a block has two or three dimensions.
__host__ __device__ constexpr int hipc_shape(int x, int y, int z = 1) {
    const bool fits = x >= 1 && x <= 1024 && y >= 1 && y <= 1024 && z >= 1 && z <= 64;
    return fits ? 1 << 30 | (z - 1) << 20 | (y - 1) << 10 | (x - 1) : 0;
}

namespace hipc_detail {

// `block` and `warp` are the two kinds of group that can hold a tile.
template <int SHAPE> struct block {
    static constexpr bool SHAPED = SHAPE >> 26 == 16;
    static constexpr int GIVEN_X = SHAPED ? (SHAPE & 1023) + 1 : SHAPE;
    static constexpr int GIVEN_Y = SHAPED ? (SHAPE >> 10 & 1023) + 1 : 1;
    static constexpr int GIVEN_Z = SHAPED ? (SHAPE >> 20 & 63) + 1 : 1;
    static constexpr bool GOOD = GIVEN_X >= 1 && GIVEN_X * GIVEN_Y * GIVEN_Z <= 1024;
    static_assert(GOOD, "hipc: a block must have 1 to 1024 threads, and at most 64 along z");

    static constexpr int X = GOOD ? GIVEN_X : 64, Y = GOOD ? GIVEN_Y : 1, Z = GOOD ? GIVEN_Z : 1;
    static constexpr int THREADS = X * Y * Z;

    static HIPC_INLINE int rank() {
        return int(((Z > 1 ? threadIdx.z * Y : 0) + (Y > 1 ? threadIdx.y : 0)) * X + threadIdx.x);
    }
    static HIPC_INLINE void sync() { __syncthreads(); }
};

template <int LANES> struct warp {
    static constexpr int THREADS = warp_size<LANES>::SIZE;

    static HIPC_INLINE int rank() { return hipc_lane_id<THREADS>(); }
    static HIPC_INLINE void sync() { hipc_warp_sync<THREADS>(); }
};

template <int ITEMS> struct items_each {
    static_assert(ITEMS >= 1, "hipc: a thread must hold at least one item");
    static constexpr int COUNT = ITEMS >= 1 ? ITEMS : 1; // NOLINT(bugprone-branch-clone): they agree for one item
};

// One `Room` for each logical warp of a block.
template <class Room, int SHAPE, int LANES> struct warp_rooms {
    static constexpr int THREADS = block<SHAPE>::THREADS, SIZE = warp_size<LANES>::SIZE;
    static_assert(THREADS % SIZE == 0, "hipc: a block must consist of whole logical warps");
    Room rooms[(THREADS + SIZE - 1) / SIZE];

    // Ready for use: the warp's last call is done with it.
    HIPC_INLINE Room &take() {
        warp<LANES>::sync();
        return rooms[unsigned(block<SHAPE>::rank()) / SIZE];
    }
};

// An array for shared memory, where no constructor may run.
template <class T, int COUNT> struct raw_array {
    alignas(alignof(T) > 16 || sizeof(T) * COUNT < 16 ? alignof(T) : 16) unsigned char bytes[sizeof(T) * COUNT];

    HIPC_INLINE T *data() { return reinterpret_cast<T *>(bytes); }
    HIPC_INLINE T &operator[](int i) { return data()[i]; }
};

// The values of a sort that has none.
struct nothing {};
template <class V> using or_nothing = std::conditional_t<std::is_void_v<V>, nothing, V>;

// A thread's items are an array, or a single item that is taken for an array of one.
template <class Items> using item_of = std::remove_cv_t<std::remove_extent_t<Items>>;
template <class Items> constexpr int length_of = std::is_array_v<Items> ? int(std::extent_v<Items>) : 1;

template <class T, int N, class Items> HIPC_INLINE auto &as_array(Items &items) {
    constexpr bool SAME_TYPE = std::is_same_v<item_of<Items>, T>;
    static_assert(SAME_TYPE, "hipc: the items are not of the type that the scratch was declared for");
    static_assert(!SAME_TYPE || N < 1 || length_of<Items> == N,
                  "hipc: the array is not as long as the scratch was declared for, or as the call's other array");
    using Item = std::conditional_t<std::is_const_v<Items>, const T, T>;
    return reinterpret_cast<Item(&)[items_each<N>::COUNT]>(items);
}
template <class T, class Items> HIPC_INLINE auto &as_array_of(Items &items) {
    return as_array<T, length_of<Items>>(items);
}
template <int N, class Items> HIPC_INLINE auto &as_array_long(Items &items) {
    return as_array<item_of<Items>, N>(items);
}
template <class Items> HIPC_INLINE auto &as_array(Items &items) { return as_array_of<item_of<Items>>(items); }

// For a parameter that takes its type from another, so that a plain 0 can start a sum of floats.
template <class T> using same = std::enable_if_t<true, T>;

// A count or a hipc_op_t in an operator's place stops here, and not deep in a vendor's header.
template <class Op> HIPC_INLINE auto checked_op([[maybe_unused]] Op op) {
    constexpr bool IS_NUMBER = std::is_arithmetic_v<Op> || std::is_enum_v<Op>;
    static_assert(!IS_NUMBER, "hipc: an operator must be callable, such as hipc_op_sum()");
    if constexpr (IS_NUMBER)
        return [](auto a, auto) { return a; };
    else
        return op;
}

template <class Count> constexpr bool is_all = std::is_same_v<Count, hipc_all_t>;

template <class T> __host__ __device__ constexpr T lesser(T a, T b) { return b < a ? b : a; }

template <int TILE, class Count> HIPC_INLINE int clamp_count([[maybe_unused]] Count count) {
    static_assert(is_all<Count> || std::is_integral_v<Count>, "hipc: a count must be an integer or HIPC_ALL");
    if constexpr (std::is_integral_v<Count>) {
        using Wide = decltype(count + 0);
        return count > 0 ? int(lesser<Wide>(count, TILE)) : 0;
    } else {
        return TILE;
    }
}

// Whether `place`, which is in the tile, is among the first `count`.
template <int TILE, class Count> HIPC_INLINE bool exists(int place, Count count) {
    return is_all<Count> || place < clamp_count<TILE>(count);
}

// The count for one thread's blocked items.
template <class Group, int N, class Count> HIPC_INLINE auto own_count(Count count) {
    if constexpr (is_all<Count>)
        return count;
    else
        return clamp_count<Group::THREADS * N>(count) - Group::rank() * N;
}

// Whether an index of any integer type is in [0, size).
template <class Index> HIPC_INLINE bool is_within(Index index, int size) {
    using Unsigned = std::make_unsigned_t<decltype(index + 0)>;
    return Unsigned(index + 0) < Unsigned(size);
}

// Where in the tile the calling thread's item i is.
template <class Group, int N, class Layout> HIPC_INLINE int place(Layout, int i) {
    const int rank = Group::rank();
    if constexpr (std::is_same_v<Layout, hipc_blocked_t>) {
        return rank * N + i;
    } else if constexpr (std::is_same_v<Layout, hipc_striped_t>) {
        return i * Group::THREADS + rank;
    } else {
        static_assert(std::is_same_v<Layout, hipc_warp_striped_t>,
                      "hipc: a layout must be HIPC_BLOCKED, HIPC_STRIPED or HIPC_WARP_STRIPED");
        const int lane = rank & (HIPC_WARP_SIZE - 1), first = rank - lane;
        const int lanes =
            Group::THREADS % HIPC_WARP_SIZE ? lesser(Group::THREADS - first, HIPC_WARP_SIZE) : HIPC_WARP_SIZE;
        return first * N + i * lanes + lane;
    }
}

} // namespace hipc_detail
