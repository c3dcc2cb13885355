// The three kernels of the segmented sort, each for one range of lengths, and the lists that feed them.
#pragma once

#include "tile.cuh"

namespace hipc::tiled {

// One list for each length that the network pads to, and a last one for all longer segments.
constexpr u32 NETWORK_LISTS = segment_tuning::NETWORK_MOST_LOG - segment_tuning::NETWORK_LEAST_LOG + 1;
constexpr u32 LONG_LIST = NETWORK_LISTS, LISTS = NETWORK_LISTS + 1;

// Has room for as many segments as can fit in the items. Only overlapping ones are ever dropped.
struct SpanList {
    Span *spans;
    u32 *offered;
    u32 room;

    __device__ u32 size() const { return lesser(*offered, room); }
};

template <class K> struct SegmentJob : Job<K> {
    segments_t segments;
    bool listed; // else one kernel takes all segments straight from `segments`
    SpanList lists[LISTS];
    u32 *ticket; // for the network's tiles, if listed

    SegmentJob(const spec_t &spec, const radix_sort_job_t &job, Count count)
        : Job<K>(spec, job, count), segments(job.segments), listed(), lists(), ticket() {}

    // No segment is longer.
    __host__ __device__ u32 longest() const {
        return u32(segments.begin ? this->count.bound : lesser(segments.length, this->count.bound));
    }

    // Empty past the last segment.
    __device__ Span segment(u32 s, i64 items) const {
        if (s >= segments.count) return {};
        const span_t span = segment_span(&segments, s, items);
        return {u32(span.begin), u32(span.end - span.begin)};
    }
};

// Sorts the segments of up to a warp's length, and lists the others if the job is listed.
template <class K> void sort_short_segments(Queue &queue, const SegmentJob<K> &job);
hipc_status_t load_short_segment_kernels(const spec_t *spec, message_t *error);

// Sorts the network's lists, or rows that fit it.
template <class K> void sort_medium_segments(Queue &queue, const SegmentJob<K> &job);
hipc_status_t load_medium_segment_kernels(const spec_t *spec, message_t *error);

// Sorts the last list, or segments of any length.
template <class K>
void sort_long_segments(const spec_t &spec, Queue &queue, const SegmentJob<K> &job, scratch_t scratch);
template <class K> void take_long_segment_scratch(const spec_t &spec, const SegmentJob<K> &job, scratch_t &scratch);
hipc_status_t load_long_segment_kernels(const spec_t *spec, message_t *error);

} // namespace hipc::tiled
