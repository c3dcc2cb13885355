// Sorts segments by three kernels, for short, medium and long ones. The first reads the offsets and lists the
// segments of the other two. Rows have one length, so one kernel does them all.
#include "tiled_sort/segments.cuh"

#include <initializer_list>

namespace hipc {
namespace {

using namespace tiled;
using namespace tiled::segment_tuning;

constexpr size_t COUNTERS = LISTS + 1;

template <class K> u32 *carve_lists(scratch_t &scratch, SegmentJob<K> &job) {
    u32 *const counters = take<u32>(scratch, COUNTERS);
    for (u32 list = 0; list < LISTS; list++) {
        const u32 shortest_log = list == LONG_LIST ? network_log(sizeof(K)) : NETWORK_LEAST_LOG + list - 1;
        const u32 room = u32(lesser(job.segments.count, job.count.bound >> shortest_log));
        job.lists[list] = {take<Span>(scratch, room), counters ? counters + list : nullptr, room};
    }
    job.ticket = counters ? counters + LISTS : nullptr;
    job.listed = true;
    return counters;
}

template <class K> void sort_segments(const spec_t &spec, Queue &queue, SegmentJob<K> job, scratch_t scratch) {
    constexpr u32 NETWORK_MOST = 1 << network_log(sizeof(K));
    const bool rows = !job.segments.begin;
    const u32 longest = job.longest();
    if (longest <= WARP) return sort_short_segments(queue, job);
    if (job.segments.count <= FEW_SEGMENTS || (rows && longest > NETWORK_MOST))
        return sort_long_segments(spec, queue, job, scratch);
    if (rows) return sort_medium_segments(queue, job);

    queue.clear(carve_lists(scratch, job), COUNTERS * sizeof(u32));
    sort_short_segments(queue, job);
    sort_medium_segments(queue, job);
    if (longest > NETWORK_MOST) sort_long_segments(spec, queue, job, scratch);
}

bool serves(const spec_t &spec) {
    const auto &params = spec.params.radix_sort;
    return serves_types(spec) && params.max_segments > 0 && params.max_segments <= INT32_MAX &&
           (compared_bits(spec) > FEW_BITS || params.max_items / params.max_segments <= LEAST_THREADS * TILE_ROWS);
}

bool wins(const spec_t &spec, form_t form, i64 count) {
    return form == FORM_SEGMENTED && serves(spec) && count <= INT32_MAX;
}

hipc_status_t prepare(const spec_t *spec, message_t *error) {
    if (serves(*spec))
        for (const auto load : {load_short_segment_kernels, load_medium_segment_kernels, load_long_segment_kernels})
            if (const hipc_status_t status = load(spec, error)) return status;
    return HIPC_OK;
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    if (!serves(*spec)) return 0;
    scratch_t scratch = scratch_at(nullptr);
    with_key_type(*spec, [&](auto key) {
        SegmentJob<decltype(key)> job(*spec, {}, {lesser<i64>(count, INT32_MAX), nullptr});
        job.segments.count = spec->params.radix_sort.max_segments;
        carve_lists(scratch, job);
        take_long_segment_scratch(*spec, job, scratch);
    });
    return scratch.used;
}

const char *describe(const spec_t *, i64) {
    return "by segment length: counting, a bitonic network or a sample sort";
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *untyped_job) {
    const auto &job = *static_cast<const radix_sort_job_t *>(untyped_job);
    if (launch->count == 0 || job.segments.count == 0) return HIPC_OK;
    Queue queue(*spec, *launch);
    with_key_type(*spec, [&](auto key) {
        sort_segments(*spec, queue, SegmentJob<decltype(key)>(*spec, job, queue.count()),
                      scratch_at(launch->scratch));
    });
    return queue.status();
}

} // namespace

extern const SortEngine segmented_sort = {
    wins, values_are_aligned, {prepare, scratch_bytes, nullptr, describe, run}};

} // namespace hipc
