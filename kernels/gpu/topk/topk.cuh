// What top-k's kernels share: a run as they get it, and the pyramid that lets them read the items only once.
//
// Level 0 of the pyramid is the items, and each further level holds the best of every 32 entries below it. The k
// best entries of a level are all among the children of the k best of the next: any other entry has k others before
// it, ties included. So one pass builds the pyramid, and the search comes down it looking at about 32 k entries a
// level, whatever the data. The idea is that of the delegates in Gaihre et al., "Dr. Top-k" (SC 2021).
#pragma once

#include "block/collectives.cuh"
#include "block/keys.cuh"
#include "launch.cuh"

namespace hipc::topk {

constexpr u32 GROUP_BITS = 5, GROUP = 1 << GROUP_BITS, MOST_LEVELS = 5;

// Up to this k, the pyramid serves segments of any length.
constexpr i64 ALWAYS_BLOCK_K = 128;

// K holds an item's bits. The best item has the least rank.
template <class K> struct Run {
    const K *in;
    Count count;
    KeyOrder<K> order;
    K *out;
    void *positions;
    bool wide_positions;
    i64 k;
    segments_t segments; // a whole array is one row
    const void *ks, *lengths;
    bool unsorted;

    __device__ span_t span(i64 segment, i64 items) const {
        const span_t whole = segment_span(&segments, segment, items);
        return {whole.begin, whole.begin + ragged_limit(lengths, wide_positions, segment, whole.end - whole.begin)};
    }

    // The rest of the segment's k is padding.
    __device__ i64 results_of(i64 segment, i64 length) const {
        return ragged_limit(ks, wide_positions, segment, lesser(k, length));
    }

    // Groups are aligned in memory, so level 0 starts this many entries before the first item.
    __host__ __device__ u32 skew() const {
        return u32(reinterpret_cast<uintptr_t>(in) % sizeof(uint4) / sizeof(K));
    }

    __host__ __device__ const K *level_0() const {
        return reinterpret_cast<const K *>(reinterpret_cast<uintptr_t>(in) - skew() * sizeof(K));
    }

    // With the last group of each level, which may be short.
    __host__ __device__ i64 level_size(u32 level, i64 items) const {
        return items ? ((items + skew() - 1) >> level * GROUP_BITS) + 1 : 0;
    }

    __device__ void write(i64 at, K key, i64 position) const {
        if (out) out[at] = key;
        if (positions) store_index(positions, wide_positions, at, position);
    }

    __device__ void write_padding(i64 at) const { write(at, 0, -1); }

    Run writing_to(void *keys, void *new_positions, bool wide) const {
        Run other = *this;
        other.out = static_cast<K *>(keys), other.positions = new_positions, other.wide_positions = wide;
        return other;
    }
};

template <class K> Run<K> make_run(const hipc_topk_params_t &params, Count count, const topk_job_t &job) {
    return {static_cast<const K *>(job.in),
            count,
            KeyOrder<K>(flagged_order(params.type, !(params.flags & HIPC_TOPK_SMALLEST),
                                      params.flags & HIPC_TOPK_NANS_BY_BITS)),
            static_cast<K *>(job.out),
            job.positions,
            params.index_type == HIPC_I64,
            job.k,
            job.form == FORM_SEGMENTED ? job.segments
                                       : segments_t{1, count.bound, count.bound, nullptr, nullptr, false},
            job.ks,
            job.lengths,
            bool(params.flags & HIPC_TOPK_UNSORTED)};
}

// A one-to-one map under which a better key is never greater. It is cheaper than the rank, as it parts equal keys:
// a shift of the ordinals takes the negative NaNs round to the positive ones.
template <class K> class Grades {
public:
    __device__ explicit Grades(const KeyOrder<K> &order) : order_(order) {
        const K least_number = K(order.negative_flip & ~order.infinity);
        shift_ = order.reverse ? least_number : K(0 - least_number);
    }

    __device__ K of(K key) const { return K((order_.ordinal(key) ^ order_.reverse) + shift_); }

    __device__ K key_of(K grade) const { return order_.key_of(K(grade - shift_)); }

    __device__ K worst_key() const { return key_of(K(~K(0))); }

private:
    const KeyOrder<K> order_;
    K shift_;
};

// Room for a level of the pyramid, at any skew.
inline void *take_level(scratch_t &scratch, i64 items, u32 level, i32 item_bytes) {
    return scratch_take(&scratch, size_t(items >> level * GROUP_BITS) + 2, size_t(item_bytes));
}

// Builds a level from the one below it, unless `wanted` points to 0 on the device: pyramid.cu.
hipc_status_t prepare_pyramid(const spec_t *spec, message_t *error);
template <class K>
void build_level(Queue &queue, const Run<K> &run, u32 level, const K *below, K *to, const u64 *wanted);

// Writes each segment's results in the order of their positions, and no padding: best_items.cu.
hipc_status_t prepare_best_items(const spec_t *spec, message_t *error);
size_t best_items_scratch_bytes(const spec_t &spec, i64 count);
template <class K> bool block_holds_rows(const Run<K> &run);
template <class K> void select_best_items(Queue &queue, const Run<K> &to, void *scratch);

// The same for a very long array, in one read: best_groups.cu.
bool groups_pay(i64 count, i64 k);
hipc_status_t prepare_best_groups(const spec_t *spec, message_t *error);
size_t best_groups_scratch_bytes(const spec_t &spec, i64 count);
template <class K> void select_in_best_groups(Queue &queue, const spec_t &spec, const Run<K> &to, void *scratch);

// For a k that is large beside the segments: large_k.cu.
hipc_status_t prepare_large(const spec_t *spec, message_t *error);
size_t large_scratch_bytes(const spec_t &spec, i64 count);
void run_large(Queue &queue, const spec_t &spec, const topk_job_t &job, void *scratch);

} // namespace hipc::topk
