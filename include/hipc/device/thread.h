// What one thread does alone: folds and sorts of its own items, searches, and its share of a merge.
#pragma once

#include "operators.h"

namespace hipc_detail {

// By halves, so that no operation waits for a long chain of others.
template <int BEGIN, int END, class T, int N, class Op, class Count>
HIPC_INLINE T fold_range(const T (&items)[N], [[maybe_unused]] Op op, [[maybe_unused]] Count count) {
    if constexpr (END - BEGIN == 1) {
        return items[BEGIN];
    } else {
        constexpr int MIDDLE = (BEGIN + END) / 2;
        T total = fold_range<BEGIN, MIDDLE>(items, op, count);
        if (exists<N>(MIDDLE, count)) total = op(total, fold_range<MIDDLE, END>(items, op, count));
        return total;
    }
}

} // namespace hipc_detail

// The fold of the items. With a count of 0 it is the first.
template <class Items, class Op = hipc_op_sum, class Count = hipc_all_t>
HIPC_INLINE auto hipc_thread_reduce(const Items &items, Op op = Op(), Count count = Count()) {
    return hipc_detail::fold_range<0, hipc_detail::length_of<Items>>(hipc_detail::as_array(items), op, count);
}

// The scans work in place, and return the fold of `initial` and all the items.
template <class Items, class Op = hipc_op_sum> HIPC_INLINE auto hipc_thread_scan(Items &items, Op op = Op()) {
    auto &array = hipc_detail::as_array(items);
#pragma unroll
    for (int i = 1; i < hipc_detail::length_of<Items>; i++) array[i] = op(array[i - 1], array[i]);
    return array[hipc_detail::length_of<Items> - 1];
}

template <class Items, class Op = hipc_op_sum>
HIPC_INLINE auto hipc_thread_scan_from(Items &items, hipc_detail::item_of<Items> initial, Op op = Op()) {
    auto &array = hipc_detail::as_array(items);
#pragma unroll
    for (int i = 0; i < hipc_detail::length_of<Items>; i++) array[i] = initial = op(initial, array[i]);
    return initial;
}

template <class Items, class Op = hipc_op_sum>
HIPC_INLINE auto hipc_thread_scan_exclusive(Items &items, hipc_detail::item_of<Items> initial, Op op = Op()) {
    auto &array = hipc_detail::as_array(items);
#pragma unroll
    for (int i = 0; i < hipc_detail::length_of<Items>; i++) {
        const auto before = initial;
        initial = op(before, array[i]);
        array[i] = before;
    }
    return initial;
}

// An odd-even transposition sort: it swaps only neighbors, so it is stable, and needs no indexed registers.
template <class K, class V, int N, class Less = hipc_less, class Count = hipc_all_t>
HIPC_INLINE void hipc_thread_sort_pairs(K (&keys)[N], V (&values)[N], Less less = Less(), Count count = Count()) {
#pragma unroll
    for (int round = 0; round < N; round++) {
#pragma unroll
        for (int i = round % 2 + 1; i < N; i += 2) {
            if (!hipc_detail::exists<N>(i, count) || !less(keys[i], keys[i - 1])) continue;
            const K key = keys[i];
            const V value = values[i];
            keys[i] = keys[i - 1], values[i] = values[i - 1];
            keys[i - 1] = key, values[i - 1] = value;
        }
    }
}

template <class K, int N, class Less = hipc_less, class Count = hipc_all_t>
HIPC_INLINE void hipc_thread_sort(K (&keys)[N], Less less = Less(), Count count = Count()) {
    hipc_detail::nothing none[N] = {};
    hipc_thread_sort_pairs(keys, none, less, count);
}

namespace hipc_detail {

// The first index in [low, high) at which `is_before` is false, or `high`.
template <class Index, class Test> HIPC_INLINE Index bisect(Index low, Index high, Test is_before) {
    while (low < high) {
        const Index middle = low + ((high - low) >> 1);
        if (is_before(middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

} // namespace hipc_detail

// How many of the sorted items are less than `key`, and how many are not greater.
template <class Sorted, class Index, class K, class Less = hipc_less>
HIPC_INLINE Index hipc_lower_bound(Sorted sorted, Index count, const K &key, Less less = Less()) {
    return hipc_detail::bisect(Index(0), count, [&](Index i) { return less(sorted[i], key); });
}

template <class Sorted, class Index, class K, class Less = hipc_less>
HIPC_INLINE Index hipc_upper_bound(Sorted sorted, Index count, const K &key, Less less = Less()) {
    return hipc_detail::bisect(Index(0), count, [&](Index i) { return !less(key, sorted[i]); });
}

// How many of the first `diagonal` items of the merge come from `a`, which wins ties.
template <class A, class B, class Index, class Less = hipc_less>
HIPC_INLINE Index hipc_merge_path(A a, Index a_count, B b, hipc_detail::same<Index> b_count,
                                  hipc_detail::same<Index> diagonal, Less less = Less()) {
    const Index low = diagonal > b_count ? diagonal - b_count : 0, high = hipc_detail::lesser(diagonal, a_count);
    return hipc_detail::bisect(low, high, [&](Index i) { return !less(b[diagonal - 1 - i], a[i]); });
}

// The first N items of the merge of from[a, a_end), which wins ties, and from[b, b_end), and the index that each
// came from. If there are fewer, the rest of both arrays stays as it was.
template <class From, class K, int N, class Less = hipc_less>
HIPC_INLINE void hipc_thread_merge(From from, int a, int a_end, int b, int b_end, K (&keys)[N], int (&sources)[N],
                                   Less less = Less()) {
    K a_key = K(), b_key = K();
    if (a < a_end) a_key = from[a];
    if (b < b_end) b_key = from[b];
#pragma unroll
    for (int i = 0; i < N; i++) {
        const bool take_b = b < b_end && (a >= a_end || less(b_key, a_key));
        const int source = take_b ? b : a, end = take_b ? b_end : a_end;
        K key = take_b ? b_key : a_key;
        if (source < end) keys[i] = key, sources[i] = source;

        // One load for both sides, so that the lanes do not part.
        if (source + 1 < end) key = from[source + 1];
        a_key = take_b ? a_key : key, a += !take_b;
        b_key = take_b ? key : b_key, b += take_b;
    }
}
