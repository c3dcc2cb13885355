// The stable radix sort of a block's integers or floats. Items past `count` end up unspecified.
#pragma once

#include "exchange.h"
#include "merge_sort.h"
#include "vendor/radix_sort.h"

// Orders integer keys, with a sign bit flipped, by bits [begin, end) alone; 0 <= begin <= end <= the key's width.
struct hipc_bit_range {
    int begin, end;
};

namespace hipc_detail {

// What the vendor sorts in place of a key: its ordinal, turned round for a descending sort.
template <class K, bool = vendor::equates_zeros<K>> struct radix_code {
    using Key = key_bits<K>;
    using Code = typename Key::Bits;

    static HIPC_INLINE Code last() { return Key::ONES; }
    static HIPC_INLINE Code turn(Code code, hipc_order_t order) {
        return order == HIPC_DESCENDING ? Code(~code) : code;
    }
    static HIPC_INLINE Code of(K key, hipc_order_t order) { return turn(Key::ordinal(key), order); }
    static HIPC_INLINE K key(Code code, hipc_order_t order) { return Key::from_ordinal(turn(code, order)); }

    // -0 and the NaNs equal keys with other bits, which no one-to-one code can say.
    static HIPC_INLINE bool fails(K key) { return Key::is_nan(key) || Key::is_minus_zero(key); }
};

// Or the float itself. Its sign is turned as a bit, since arithmetic may flush a subnormal.
template <class K> struct radix_code<K, true> {
    using Key = key_bits<K>;
    using Code = K;

    static HIPC_INLINE K with_bits(typename Key::Bits bits) {
        K key;
        __builtin_memcpy(&key, &bits, sizeof key);
        return key;
    }
    static HIPC_INLINE Code last() { return with_bits(infinity_of<K>); }
    static HIPC_INLINE Code of(K key, hipc_order_t order) {
        return order == HIPC_DESCENDING ? with_bits(Key::of(key) ^ Key::TOP) : key;
    }
    static HIPC_INLINE K key(Code code, hipc_order_t order) { return of(code, order); }
    static HIPC_INLINE bool fails(K key) { return Key::is_nan(key); }
};

template <class K, class V, class Block, int ITEMS> struct radix_room {
    using Coding = radix_code<K>;
    using Code = typename Coding::Code;
    static constexpr int N = items_each<ITEMS>::COUNT, TILE = Block::THREADS * N;
    template <class T> using if_float = std::conditional_t<is_float<K>, T, nothing>;
    union {
        vendor::block_radix_sort<Code, V, Block, N> radix;
        if_float<merge_room<K, V, Block, N>> merge;
        if_float<exchange_room<K, Block, N>> key_exchange;
        if_float<exchange_room<V, Block, N>> value_exchange;
    };

    template <bool STRIPED, class Count>
    HIPC_INLINE void by_codes(K (&keys)[N], V (&values)[N], hipc_order_t order, Count count, hipc_bit_range range) {
        Code codes[N];
#pragma unroll
        for (int i = 0; i < N; i++)
            codes[i] = exists<TILE>(Block::rank() * N + i, count) ? Coding::of(keys[i], order) : Coding::last();
        radix.template sort<STRIPED>(codes, values, range.begin, range.end);
#pragma unroll
        for (int i = 0; i < N; i++) keys[i] = Coding::key(codes[i], order);
    }

    // Tiles with a key for which the code fails are rare. So they are merged, and the others pay one vote rather
    // than a test in every pass.
    template <class Count> static HIPC_INLINE bool needs_comparison(const K (&keys)[N], Count count) {
        bool found = false;
#pragma unroll
        for (int i = 0; i < N; i++) found |= exists<TILE>(Block::rank() * N + i, count) && Coding::fails(keys[i]);
        return __syncthreads_or(found);
    }

    template <bool STRIPED, class Count>
    HIPC_INLINE void by_comparison(K (&keys)[N], V (&values)[N], hipc_order_t order, Count count) {
        const auto less = [=](K a, K b) {
            return order == HIPC_DESCENDING ? hipc_less()(b, a) : hipc_less()(a, b);
        };
        merge.sort(keys, values, less, count);
        if constexpr (STRIPED) {
            __syncthreads();
            key_exchange.exchange(keys, HIPC_BLOCKED, HIPC_STRIPED);
        }
        if constexpr (STRIPED && !std::is_same_v<V, nothing>) {
            __syncthreads();
            value_exchange.exchange(values, HIPC_BLOCKED, HIPC_STRIPED);
        }
    }

    template <class Count, class Range, class To>
    HIPC_INLINE void sort(K (&keys)[N], V (&values)[N], hipc_order_t order, Count count,
                          [[maybe_unused]] Range bits, To) {
        constexpr bool STRIPED = std::is_same_v<To, hipc_striped_t>, RANGED = std::is_same_v<Range, hipc_bit_range>;
        static_assert(STRIPED || std::is_same_v<To, hipc_blocked_t>,
                      "hipc: a sort ends HIPC_BLOCKED or HIPC_STRIPED");
        static_assert(is_all<Range> || (RANGED && !is_float<K>),
                      "hipc: the bits must be HIPC_ALL or, for integer keys, a hipc_bit_range");
        hipc_bit_range range = {0, 8 * sizeof(Code)};
        if constexpr (RANGED) range = bits;
        if constexpr (is_float<K>) {
            if (needs_comparison(keys, count)) return by_comparison<STRIPED>(keys, values, order, count);
        }
        by_codes<STRIPED>(keys, values, order, count, range);
    }
};

} // namespace hipc_detail

template <class K, int THREADS, int ITEMS, class V = void> struct hipc_block_sort_scratch {
    hipc_detail::radix_room<K, hipc_detail::or_nothing<V>, hipc_detail::block<THREADS>, ITEMS> room;
};

// The items start blocked, and end in the layout `to`.
template <class K, int THREADS, int ITEMS, class V, class Keys, class Values, class Count = hipc_all_t,
          class Range = hipc_all_t, class To = hipc_blocked_t>
HIPC_INLINE void hipc_block_sort_pairs(hipc_block_sort_scratch<K, THREADS, ITEMS, V> &scratch, Keys &keys,
                                       Values &values, hipc_order_t order = HIPC_ASCENDING, Count count = Count(),
                                       Range bits = Range(), To to = To()) {
    using namespace hipc_detail;
    scratch.room.sort(as_array<K, ITEMS>(keys), as_array<or_nothing<V>, ITEMS>(values), order, count, bits, to);
}

template <class K, int THREADS, int ITEMS, class V, class Keys, class Count = hipc_all_t, class Range = hipc_all_t,
          class To = hipc_blocked_t>
HIPC_INLINE void hipc_block_sort(hipc_block_sort_scratch<K, THREADS, ITEMS, V> &scratch, Keys &keys,
                                 hipc_order_t order = HIPC_ASCENDING, Count count = Count(), Range bits = Range(),
                                 To to = To()) {
    hipc_detail::no_values<V, ITEMS> none = {};
    hipc_block_sort_pairs(scratch, keys, none.array, order, count, bits, to);
}
