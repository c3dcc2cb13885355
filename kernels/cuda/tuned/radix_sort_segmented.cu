// Sorts segments by a kernel for each range of lengths. The first reads the offsets, sorts the shortest and lists
// the others. Rows have one length, so one kernel does them all.
#include "tiled_sort/segments.cuh"

#include <initializer_list>

namespace hipc {
namespace {

using namespace tiled;
using namespace tiled::segment_tuning;

constexpr size_t COUNTERS = LISTS + TICKETS;

template <class K> u32 *carve_lists(scratch_t &scratch, SegmentJob<K> &job) {
    u32 *const counters = take<u32>(scratch, COUNTERS);
    for (u32 list = 0; list < LISTS; list++) {
        const u32 shortest_log = list < NETWORK_LISTS ? NETWORK_LEAST_LOG + list - 1 : network_log(sizeof(K));
        const u32 room = u32(lesser(job.segments.count, job.count.bound >> shortest_log));
        job.lists[list] = {take<Span>(scratch, room), counters ? counters + list : nullptr, room};
    }
    job.tickets = counters ? counters + LISTS : nullptr;
    return counters;
}

// Whether comparing the keys of long segments costs less than a pass for each digit.
bool compares(const spec_t &spec) { return compared_bits(spec) > FEW_BITS && has_plain_width(spec); }

template <class K>
void sort_longer_segments(const spec_t &spec, Queue &queue, const radix_sort_job_t &call, SegmentJob<K> job,
                          scratch_t scratch) {
    if (!compares(spec) || !job.plain_values)
        return sort_segments_by_digits(spec, queue, call, job, LONG_LIST, scratch);

    job.leaves_middle = compared_bits(spec) <= 32 && job.count.bound >= MIDDLE_LIST_ITEMS &&
                        (job.listed || is_middle(job.usual_length()));
    if (job.leaves_middle && !job.listed) queue.clear(carve_lists(scratch, job), COUNTERS * sizeof(u32));
    if constexpr (sizeof(K) >= 4) sort_long_segments(spec, queue, job, scratch);
    job.listed = true;
    if (job.leaves_middle) sort_segments_by_digits(spec, queue, call, job, MIDDLE_LIST, scratch);
}

template <class K>
void sort_segments(const spec_t &spec, Queue &queue, const radix_sort_job_t &call, scratch_t scratch) {
    constexpr u32 NETWORK_MOST = 1 << network_log(sizeof(K));
    SegmentJob<K> job(spec, call, queue.count());
    const bool rows = !job.segments.begin;
    const u32 longest = job.longest(),
              few = !rows && compared_bits(spec) <= NARROW_BITS ? FEW_NARROW_SEGMENTS : FEW_SEGMENTS;
    if (longest <= WARP) return sort_short_segments(queue, job);
    if (job.segments.count <= few || (rows && longest > NETWORK_MOST))
        return sort_longer_segments(spec, queue, call, job, scratch);
    if (rows) return sort_medium_segments(queue, job);

    job.listed = true;
    queue.clear(carve_lists(scratch, job), COUNTERS * sizeof(u32));
    sort_short_segments(queue, job);
    sort_medium_segments(queue, job);
    if (longest > NETWORK_MOST) sort_longer_segments(spec, queue, call, job, scratch);
}

bool serves(const spec_t &spec) {
    const auto &params = spec.params.radix_sort;
    return params.max_segments > 0 && params.max_segments <= INT32_MAX && params.value_bytes <= WIDEST_VALUE;
}

bool wins(const spec_t &spec, form_t form, i64 count) {
    return form == FORM_SEGMENTED && serves(spec) && count <= INT32_MAX;
}

hipc_status_t prepare(const spec_t *spec, message_t *error) {
    if (serves(*spec))
        for (const auto load : {load_short_segment_kernels, load_medium_segment_kernels, load_long_segment_kernels,
                                load_digit_kernels})
            if (const hipc_status_t status = load(spec, error)) return status;
    return HIPC_OK;
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    if (!serves(*spec)) return 0;
    return with_width(dtype_bytes(spec->params.radix_sort.key_type), [&](auto key) {
        SegmentJob<decltype(key)> job(*spec, {}, {lesser<i64>(count, INT32_MAX), nullptr});
        job.segments.count = spec->params.radix_sort.max_segments;
        scratch_t by_digits = scratch_at(nullptr);
        carve_lists(by_digits, job);
        scratch_t by_comparing = by_digits;
        take_digit_scratch(*spec, job, by_digits);
        if constexpr (sizeof key >= 4)
            if (compares(*spec)) take_long_segment_scratch(*spec, job, by_comparing);
        return greater(by_digits.used, by_comparing.used);
    });
}

const char *describe(const spec_t *spec, i64) {
    return compares(*spec) ? "by segment length: counting, a bitonic network or a sample sort"
                           : "by segment length: counting, a bitonic network or a radix sort";
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *untyped_job) {
    const auto &job = *static_cast<const radix_sort_job_t *>(untyped_job);
    if (launch->count == 0 || job.segments.count == 0) return HIPC_OK;
    Queue queue(*spec, *launch);
    with_width(dtype_bytes(spec->params.radix_sort.key_type),
               [&](auto key) { sort_segments<decltype(key)>(*spec, queue, job, scratch_at(launch->scratch)); });
    return queue.status();
}

} // namespace

extern const SortEngine segmented_sort = {wins, nullptr, {prepare, scratch_bytes, nullptr, describe, run}};

} // namespace hipc
