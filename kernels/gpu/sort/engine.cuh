// The engines among which route.cu chooses, and what they share on the host.
#pragma once

#include "launch.cuh"
#include "policy.cuh"

namespace hipc::sorting {

extern const primitive_t counting_sort, small_sort, digit_tile_sort, segmented_sort, sample_sort, pass_sort;
extern const primitive_t gathering_sort, vendor_engine, general_sort;

// The only state is the counters of the segmented sort's phases.
constexpr size_t SEGMENTED_STATE_BYTES = 2048;

struct CountRange {
    i64 least, most;
};
constexpr CountRange ALL_COUNTS{0, INT64_MAX}, NO_COUNTS{1, 0};

// The counts that an engine should take, for types that it serves.
CountRange small_sort_counts(const spec_t &spec);
CountRange digit_tile_counts(const spec_t &spec);
CountRange sample_sort_counts(const spec_t &spec);

// For items with wide values, in the smallest blocks.
bool digit_tiles_have_room(const spec_t &spec);

// Of the sort by passes, if it can skip none.
u32 pass_count(const spec_t &spec);

// A call with no arrays stands for an ordinary one.
bool vendor_serves_plan(const spec_t &spec);
bool vendor_takes_call(const spec_t &spec, Count count, const radix_sort_job_t &job);

inline bool is_tuned(const device_t &device) { return device.info.flags & HIPC_DEVICE_TUNED; }

// NVIDIA's driver keeps this much shared memory for each block.
constexpr u32 DRIVER_SHARED_BYTES = 1024;

inline bool is_roomy(const device_t &device) { return device.shared_bytes >= 160 << 10; }

// Such a plan needs no buffer. CUB's scratch is then small, and ours may be just 1.25 times that, plus 32 MB.
inline bool has_only_tables(const hipc_radix_sort_params_t &params) {
    return (params.flags & (HIPC_SORT_OVERWRITE_INPUT | HIPC_SORT_INDICES)) == HIPC_SORT_OVERWRITE_INPUT;
}

inline i32 key_bytes_of(const spec_t &spec) { return dtype_bytes(spec.params.radix_sort.key_type); }

inline i32 compared_bits(const spec_t &spec) {
    return spec.params.radix_sort.end_bit - spec.params.radix_sort.begin_bit;
}

// Whether keys can be written anew from their codes, since nothing else tells equal ones apart.
inline bool has_bare_keys(const spec_t &spec) { return !sort_shows_ties(&spec.params.radix_sort); }

// Plain values are none, or 4 or 8 bytes at their own alignment.
inline bool has_plain_width(const spec_t &spec) {
    const i32 bytes = spec.params.radix_sort.value_bytes;
    return bytes == 0 || bytes == 4 || bytes == 8;
}

inline bool values_are_aligned(const spec_t &spec, const radix_sort_job_t &job) {
    const size_t bytes = spec.params.radix_sort.value_bytes;
    return !bytes || (is_aligned(job.values_in, bytes) && is_aligned(job.values_out, bytes) &&
                      is_aligned(job.values_spare, bytes));
}

// In place of a value's type. OnlyOrder is for keys alone that may be equal and yet differ.
struct NoValue {};
struct OnlyOrder {};
template <class V> constexpr bool IS_STABLE = !std::is_same_v<V, NoValue>;
template <class V> constexpr bool IS_VALUE = IS_STABLE<V> && !std::is_same_v<V, OnlyOrder>;
template <class V> constexpr u32 VALUE_BYTES = IS_VALUE<V> ? sizeof(V) : 0;

} // namespace hipc::sorting
