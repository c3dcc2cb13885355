// Moving a tile's items between threads: from one layout to another, or each to a place of its own.
#pragma once

#include "vendor/moves.h"

namespace hipc_detail {

// In a group of at most one warp, warp-striped is striped.
template <class Group, class Layout>
using plain_layout =
    std::conditional_t<std::is_same_v<Layout, hipc_warp_striped_t> && Group::THREADS <= HIPC_WARP_SIZE,
                       hipc_striped_t, Layout>;

template <class T, class Group, int ITEMS> struct exchange_room {
    static constexpr int N = items_each<ITEMS>::COUNT, TILE = Group::THREADS * N;

    // Blocked threads would meet in one bank. Up to four items go as one wide access, which a gap would split.
    static constexpr bool PADDED = N > 4 && N % 4 == 0;
    union {
        vendor::exchange<T, Group, N> by_vendor;
        raw_array<T, PADDED ? TILE + TILE / 32 : TILE> slots;
    };

    // The vendors go only between blocked and one of the other layouts, and CUB's warp stripes need whole warps.
    template <class Layout>
    static constexpr bool IS_VENDOR_STRIPE = std::is_same_v<Layout, hipc_striped_t> ||
                                             (std::is_same_v<Layout, hipc_warp_striped_t> &&
                                              Group::THREADS % HIPC_WARP_SIZE == 0);

    template <class From, class To> HIPC_INLINE void exchange(T (&items)[N], From, To) {
        using Old = plain_layout<Group, From>;
        using New = plain_layout<Group, To>;
        if constexpr ((std::is_same_v<Old, hipc_blocked_t> && IS_VENDOR_STRIPE<New>) ||
                      (std::is_same_v<New, hipc_blocked_t> && IS_VENDOR_STRIPE<Old>)) {
            by_vendor.run(items, Old(), New());
        } else {
            int places[N];
#pragma unroll
            for (int i = 0; i < N; i++) places[i] = place<Group, N>(Old(), i);
            scatter(items, places, New());
        }
    }

    HIPC_INLINE T &at(int place) { return slots[PADDED ? place + (place >> 5) : place]; }

    // The vendors' scatters can drop items only in a block, and only on the way to stripes.
    template <class Place, class To> HIPC_INLINE void scatter(T (&items)[N], const Place (&places)[N], To to) {
#pragma unroll
        for (int i = 0; i < N; i++)
            if (is_within(places[i], TILE)) at(int(places[i])) = items[i];
        Group::sync();
#pragma unroll
        for (int i = 0; i < N; i++) items[i] = at(place<Group, N>(to, i));
    }
};

} // namespace hipc_detail

// These serve loads and stores too.
template <class T, int THREADS, int ITEMS> struct hipc_block_exchange_scratch {
    hipc_detail::exchange_room<T, hipc_detail::block<THREADS>, ITEMS> room;
};

template <class T, int THREADS, int ITEMS, int LANES = HIPC_WARP_SIZE> struct hipc_warp_exchange_scratch {
    hipc_detail::warp_rooms<hipc_detail::exchange_room<T, hipc_detail::warp<LANES>, ITEMS>, THREADS, LANES> rooms;
};

template <class T, int THREADS, int ITEMS, class Items, class From, class To>
HIPC_INLINE void hipc_block_exchange(hipc_block_exchange_scratch<T, THREADS, ITEMS> &scratch, Items &items,
                                     From from, To to) {
    scratch.room.exchange(hipc_detail::as_array<T, ITEMS>(items), from, to);
}

template <class T, int THREADS, int ITEMS, int LANES, class Items, class From, class To>
HIPC_INLINE void hipc_warp_exchange(hipc_warp_exchange_scratch<T, THREADS, ITEMS, LANES> &scratch, Items &items,
                                    From from, To to) {
    scratch.rooms.take().exchange(hipc_detail::as_array<T, ITEMS>(items), from, to);
}

// Each item goes to its place in the tile, or is dropped if that is outside. A place that gets no item, or
// several, is unspecified.
template <class T, int THREADS, int ITEMS, class Items, class Places, class To = hipc_blocked_t>
HIPC_INLINE void hipc_block_scatter(hipc_block_exchange_scratch<T, THREADS, ITEMS> &scratch, Items &items,
                                    const Places &places, To to = To()) {
    scratch.room.scatter(hipc_detail::as_array<T, ITEMS>(items), hipc_detail::as_array_long<ITEMS>(places), to);
}

template <class T, int THREADS, int ITEMS, int LANES, class Items, class Places, class To = hipc_blocked_t>
HIPC_INLINE void hipc_warp_scatter(hipc_warp_exchange_scratch<T, THREADS, ITEMS, LANES> &scratch, Items &items,
                                   const Places &places, To to = To()) {
    scratch.rooms.take().scatter(hipc_detail::as_array<T, ITEMS>(items), hipc_detail::as_array_long<ITEMS>(places),
                                 to);
}
