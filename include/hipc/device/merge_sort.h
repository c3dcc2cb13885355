// Stable sorts of any type by a comparator. Items past `count` stay as they were, and are never compared.
//
// These are our own, since rocPRIM 5's sorts by a comparator are not stable.
#pragma once

#include "thread.h"

namespace hipc_detail {

template <class K, class V, class Group, int ITEMS> struct merge_room {
    static constexpr int N = items_each<ITEMS>::COUNT, TILE = Group::THREADS * N;
    union {
        raw_array<K, TILE> key_slots;
        raw_array<V, TILE> value_slots;
    };

    // While runs are short, each warp touches only its own slots, unless its values lie over other warps' keys.
    static HIPC_INLINE void sync(int threads) {
        constexpr bool APART = std::is_same_v<V, nothing> || sizeof(V) == sizeof(K);
        if (APART && Group::THREADS > HIPC_WARP_SIZE && threads < HIPC_WARP_SIZE)
            hipc_warp_sync();
        else
            Group::sync();
    }

    template <class T>
    static HIPC_INLINE void publish(raw_array<T, TILE> &slots, const T (&items)[N], int threads) {
        sync(threads);
#pragma unroll
        for (int i = 0; i < N; i++) slots[Group::rank() * N + i] = items[i];
        sync(threads);
    }

    // Merges pairs of sorted runs, each of which `threads` threads hold.
    template <class Less>
    HIPC_INLINE void merge_runs(K (&keys)[N], int (&sources)[N], int threads, Less less, int count) {
        const int begin = lesser((Group::rank() & -(2 * threads)) * N, count);
        const int middle = lesser(begin + threads * N, count), end = lesser(middle + threads * N, count);
        const int diagonal = lesser(Group::rank() * N, count) - begin;
        publish(key_slots, keys, threads);
        const K *from = key_slots.data();
        const int taken =
            hipc_merge_path(from + begin, middle - begin, from + middle, end - middle, diagonal, less);
        hipc_thread_merge(from, begin + taken, middle, middle + diagonal - taken, end, keys, sources, less);
    }

    template <class Less, class Count> HIPC_INLINE void sort(K (&keys)[N], V (&values)[N], Less less, Count count) {
        hipc_thread_sort_pairs(keys, values, less, own_count<Group, N>(count));
#pragma unroll 1
        for (int threads = 1; threads < Group::THREADS; threads *= 2) {
            int sources[N];
#pragma unroll
            for (int i = 0; i < N; i++) sources[i] = Group::rank() * N + i;
            merge_runs(keys, sources, threads, less, clamp_count<TILE>(count));
            if constexpr (!std::is_same_v<V, nothing>) {
                publish(value_slots, values, threads);
#pragma unroll
                for (int i = 0; i < N; i++) values[i] = value_slots[sources[i]];
            }
        }
    }
};

// What a sort without values passes for them.
template <class V, int ITEMS> struct no_values {
    static_assert(std::is_void_v<V>, "hipc: this scratch was declared with values, so it is for the _pairs call");
    or_nothing<V> array[items_each<ITEMS>::COUNT];
};

} // namespace hipc_detail

template <class K, int THREADS, int ITEMS, class V = void> struct hipc_block_merge_sort_scratch {
    hipc_detail::merge_room<K, hipc_detail::or_nothing<V>, hipc_detail::block<THREADS>, ITEMS> room;
};

template <class K, int THREADS, int ITEMS, int LANES = HIPC_WARP_SIZE, class V = void>
struct hipc_warp_sort_scratch {
    hipc_detail::warp_rooms<hipc_detail::merge_room<K, hipc_detail::or_nothing<V>, hipc_detail::warp<LANES>, ITEMS>,
                            THREADS, LANES>
        rooms;
};

template <class K, int THREADS, int ITEMS, class V, class Keys, class Values, class Less = hipc_less,
          class Count = hipc_all_t>
HIPC_INLINE void hipc_block_merge_sort_pairs(hipc_block_merge_sort_scratch<K, THREADS, ITEMS, V> &scratch,
                                             Keys &keys, Values &values, Less less = Less(),
                                             Count count = Count()) {
    using namespace hipc_detail;
    scratch.room.sort(as_array<K, ITEMS>(keys), as_array<or_nothing<V>, ITEMS>(values), less, count);
}

template <class K, int THREADS, int ITEMS, class V, class Keys, class Less = hipc_less, class Count = hipc_all_t>
HIPC_INLINE void hipc_block_merge_sort(hipc_block_merge_sort_scratch<K, THREADS, ITEMS, V> &scratch, Keys &keys,
                                       Less less = Less(), Count count = Count()) {
    hipc_detail::no_values<V, ITEMS> none = {};
    hipc_block_merge_sort_pairs(scratch, keys, none.array, less, count);
}

template <class K, int THREADS, int ITEMS, int LANES, class V, class Keys, class Values, class Less = hipc_less,
          class Count = hipc_all_t>
HIPC_INLINE void hipc_warp_sort_pairs(hipc_warp_sort_scratch<K, THREADS, ITEMS, LANES, V> &scratch, Keys &keys,
                                      Values &values, Less less = Less(), Count count = Count()) {
    using namespace hipc_detail;
    scratch.rooms.take().sort(as_array<K, ITEMS>(keys), as_array<or_nothing<V>, ITEMS>(values), less, count);
}

template <class K, int THREADS, int ITEMS, int LANES, class V, class Keys, class Less = hipc_less,
          class Count = hipc_all_t>
HIPC_INLINE void hipc_warp_sort(hipc_warp_sort_scratch<K, THREADS, ITEMS, LANES, V> &scratch, Keys &keys,
                                Less less = Less(), Count count = Count()) {
    hipc_detail::no_values<V, ITEMS> none = {};
    hipc_warp_sort_pairs(scratch, keys, none.array, less, count);
}
