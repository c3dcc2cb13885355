// Between memory and a tile. `from` and `to` point at the tile's first item, or are anything else with [].
// Memory past `count` is not touched, and a load gives `fill` there.
#pragma once

#include "cache.h"
#include "exchange.h"

namespace hipc_detail {

// Gives anything with [] the + that the vendors ask of an iterator.
template <class Memory> struct cursor {
    Memory &memory;
    int first;

    HIPC_INLINE cursor operator+(int steps) const { return {memory, first + steps}; }
    HIPC_INLINE decltype(auto) operator[](int i) const { return memory[first + i]; }
};

// Calls the vendor's load or store for a part of the tile: `THREADS` threads, from thread `first` on.
template <bool STORE, int THREADS, class Layout, class Memory, class T, int N, class... Count>
HIPC_INLINE void move_part(Layout layout, int first, int thread, Memory &memory, T (&items)[N], Count... count) {
    const cursor<Memory> part = {memory, first * N};
    if constexpr (STORE)
        vendor::store<THREADS>(layout, thread - first, part, items, count - lesser(count, first * N)...);
    else
        vendor::load<THREADS>(layout, thread - first, part, items, count - lesser(count, first * N)...);
}

// `count`, if there is one, is within the tile. Each warp's stripes are a part, since the last may be narrower.
template <bool STORE, class Group, class Layout, class Memory, class T, int N, class... Count>
HIPC_INLINE void move_items([[maybe_unused]] Layout layout, Memory &memory, T (&items)[N], Count... count) {
    const int thread = Group::rank();
    if constexpr (std::is_same_v<Layout, hipc_blocked_t> || std::is_same_v<Layout, hipc_striped_t>) {
        move_part<STORE, Group::THREADS>(layout, 0, thread, memory, items, count...);
    } else {
        static_assert(std::is_same_v<Layout, hipc_warp_striped_t>,
                      "hipc: a layout must be HIPC_BLOCKED, HIPC_STRIPED or HIPC_WARP_STRIPED");
        constexpr int REST = Group::THREADS % HIPC_WARP_SIZE;
        const int first = thread & -HIPC_WARP_SIZE;
        if (REST == 0 || first < Group::THREADS - REST)
            move_part<STORE, HIPC_WARP_SIZE>(HIPC_STRIPED, first, thread, memory, items, count...);
        else
            move_part<STORE, REST>(HIPC_STRIPED, first, thread, memory, items, count...);
    }
}

// Whether a thread's items can move in words that are wider than they are, if the address allows it. The vendors'
// vectorized forms take no count, and rocPRIM's no unaligned address.
template <class Memory, class T, int N, class Layout>
constexpr bool may_vectorize = std::is_same_v<Layout, hipc_blocked_t> &&
                               (std::is_same_v<Memory, T *> ||
                                std::is_same_v<Memory, const T *>)&&sizeof(word_for<sizeof(T) * N>) > alignof(T);

template <class Group, class T, int N, class Count> HIPC_INLINE bool can_vectorize(const T *tile, Count count) {
    return reinterpret_cast<uintptr_t>(tile) % sizeof(word_for<sizeof(T) * N>) == 0 &&
           exists<Group::THREADS * N>(Group::rank() * N + N - 1, count);
}

template <class Group, class From, class T, int N, class Layout, class Count>
HIPC_INLINE void load_tile(From from, T (&items)[N], Layout layout, Count count, T fill) {
    if constexpr (may_vectorize<From, T, N, Layout>) {
        if (can_vectorize<Group, T, N>(from, count))
            return load_words<word_for<sizeof(T) * N>>(from + Group::rank() * N, items, HIPC_CACHE_DEFAULT);
    }
#pragma unroll
    for (int i = 0; i < N; i++) items[i] = fill;
    if constexpr (is_all<Count>)
        move_items<false, Group>(layout, from, items);
    else
        move_items<false, Group>(layout, from, items, clamp_count<Group::THREADS * N>(count));
}

template <class Group, class To, class T, int N, class Layout, class Count>
HIPC_INLINE void store_tile(To to, const T (&items)[N], Layout layout, Count count) {
    if constexpr (may_vectorize<To, T, N, Layout>) {
        if (can_vectorize<Group, T, N>(to, count))
            return store_words<word_for<sizeof(T) * N>>(to + Group::rank() * N, items, HIPC_CACHE_DEFAULT);
    }
    if constexpr (is_all<Count>)
        move_items<true, Group>(layout, to, items);
    else
        move_items<true, Group>(layout, to, items, clamp_count<Group::THREADS * N>(count));
}

template <class T, class Group, int ITEMS, class From, int N, class Count>
HIPC_INLINE void load_through(exchange_room<T, Group, ITEMS> &room, From from, T (&items)[N], Count count, T fill) {
    load_tile<Group>(from, items, HIPC_WARP_STRIPED, count, fill);
    room.exchange(items, HIPC_WARP_STRIPED, HIPC_BLOCKED);
}

template <class T, class Group, int ITEMS, class To, int N, class Count>
HIPC_INLINE void store_through(exchange_room<T, Group, ITEMS> &room, To to, const T (&items)[N], Count count) {
    T moved[N];
#pragma unroll
    for (int i = 0; i < N; i++) moved[i] = items[i];
    room.exchange(moved, HIPC_BLOCKED, HIPC_WARP_STRIPED);
    store_tile<Group>(to, moved, HIPC_WARP_STRIPED, count);
}

} // namespace hipc_detail

// Each thread moves its own items, and waits for no other. Blocked items go up to 16 bytes at a time where their
// size and address allow it.
template <int THREADS, class From, class Items, class Layout = hipc_blocked_t, class Count = hipc_all_t>
HIPC_INLINE void hipc_block_load_direct(From from, Items &items, Layout layout = Layout(), Count count = Count(),
                                        hipc_detail::item_of<Items> fill = {}) {
    hipc_detail::load_tile<hipc_detail::block<THREADS>>(from, hipc_detail::as_array(items), layout, count, fill);
}

template <int THREADS, class To, class Items, class Layout = hipc_blocked_t, class Count = hipc_all_t>
HIPC_INLINE void hipc_block_store_direct(To to, const Items &items, Layout layout = Layout(),
                                         Count count = Count()) {
    hipc_detail::store_tile<hipc_detail::block<THREADS>>(to, hipc_detail::as_array(items), layout, count);
}

template <int LANES = HIPC_WARP_SIZE, class From, class Items, class Layout = hipc_blocked_t,
          class Count = hipc_all_t>
HIPC_INLINE void hipc_warp_load_direct(From from, Items &items, Layout layout = Layout(), Count count = Count(),
                                       hipc_detail::item_of<Items> fill = {}) {
    hipc_detail::load_tile<hipc_detail::warp<LANES>>(from, hipc_detail::as_array(items), layout, count, fill);
}

template <int LANES = HIPC_WARP_SIZE, class To, class Items, class Layout = hipc_blocked_t,
          class Count = hipc_all_t>
HIPC_INLINE void hipc_warp_store_direct(To to, const Items &items, Layout layout = Layout(),
                                        Count count = Count()) {
    hipc_detail::store_tile<hipc_detail::warp<LANES>>(to, hipc_detail::as_array(items), layout, count);
}

// Blocked items, by way of the scratch, so that neighboring lanes touch neighboring memory.
template <class T, int THREADS, int ITEMS, class From, class Items, class Count = hipc_all_t>
HIPC_INLINE void hipc_block_load(hipc_block_exchange_scratch<T, THREADS, ITEMS> &scratch, From from, Items &items,
                                 Count count = Count(), hipc_detail::same<T> fill = {}) {
    hipc_detail::load_through(scratch.room, from, hipc_detail::as_array<T, ITEMS>(items), count, fill);
}

template <class T, int THREADS, int ITEMS, class To, class Items, class Count = hipc_all_t>
HIPC_INLINE void hipc_block_store(hipc_block_exchange_scratch<T, THREADS, ITEMS> &scratch, To to,
                                  const Items &items, Count count = Count()) {
    hipc_detail::store_through(scratch.room, to, hipc_detail::as_array<T, ITEMS>(items), count);
}

template <class T, int THREADS, int ITEMS, int LANES, class From, class Items, class Count = hipc_all_t>
HIPC_INLINE void hipc_warp_load(hipc_warp_exchange_scratch<T, THREADS, ITEMS, LANES> &scratch, From from,
                                Items &items, Count count = Count(), hipc_detail::same<T> fill = {}) {
    hipc_detail::load_through(scratch.rooms.take(), from, hipc_detail::as_array<T, ITEMS>(items), count, fill);
}

template <class T, int THREADS, int ITEMS, int LANES, class To, class Items, class Count = hipc_all_t>
HIPC_INLINE void hipc_warp_store(hipc_warp_exchange_scratch<T, THREADS, ITEMS, LANES> &scratch, To to,
                                 const Items &items, Count count = Count()) {
    hipc_detail::store_through(scratch.rooms.take(), to, hipc_detail::as_array<T, ITEMS>(items), count);
}
