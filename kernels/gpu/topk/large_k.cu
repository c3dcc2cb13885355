// Top-k for a large k: the best items are selected in the order of their positions, and then sorted. Of a very long
// array the k best groups are picked first, which saves a read. Segments that are mostly shorter than k are sorted
// in full.
#include "sort/sorter.cuh"
#include "topk.cuh"

#include <initializer_list>

namespace hipc::topk {
namespace {

constexpr u32 THREADS = 256;
constexpr size_t LEAST_STAND_IN_BYTES = 256 << 10;

enum Sorted { WHOLE_RESULT, ROWS_OF_RESULTS, FULL_SEGMENTS };

i64 results_of(i64 segments, i64 k) { return segments && k > INT64_MAX / segments ? INT64_MAX : segments * k; }

// A call with more results than this for each item sorts in full. That takes more scratch for each, so a plan with
// no more results than items waits until it is less in all.
i64 most_results_per_item(const hipc_topk_params_t &params) {
    return results_of(params.max_segments, params.max_k) > params.max_items ? 1 : 4;
}

bool sorts_segments(const hipc_topk_params_t &params) {
    return params.max_segments && !(params.flags & HIPC_TOPK_UNSORTED);
}

// The most items that are sorted.
i64 sorted_count(const hipc_topk_params_t &params, Sorted sorted, i64 count, i64 segments, i64 k) {
    if (params.flags & HIPC_TOPK_UNSORTED) return 0;
    if (sorted == WHOLE_RESULT) return lesser(k, count);
    const i64 results = results_of(segments, k), per_item = most_results_per_item(params);
    if (sorted == FULL_SEGMENTS) return lesser(count, results / per_item);
    return results / per_item > count ? per_item * (count + 1) - 1 : results;
}

Sorter sorter_for(const spec_t &spec, Sorted sorted) {
    const hipc_topk_params_t &params = spec.params.topk;
    hipc_radix_sort_params_t sort{};
    sort.size = sizeof sort;
    sort.max_items = sorted_count(params, sorted, params.max_items, params.max_segments, params.max_k);
    sort.max_segments = sorted == WHOLE_RESULT ? 0 : params.max_segments;
    sort.key_type = params.type;
    sort.value_bytes = dtype_bytes(params.index_type);
    sort.end_bit = 8 * dtype_bytes(params.type);
    sort.flags = u32(params.flags & HIPC_TOPK_SMALLEST ? 0 : HIPC_SORT_DESCENDING) |
                 u32(params.flags & HIPC_TOPK_NANS_BY_BITS ? HIPC_SORT_NANS_BY_BITS : 0) |
                 u32(sorted == FULL_SEGMENTS ? HIPC_SORT_INDICES : 0) |
                 u32(sorted == ROWS_OF_RESULTS ? HIPC_SORT_OVERWRITE_INPUT : 0);
    return Sorter(spec, sort);
}

// ---- Scratch ----

struct Scratch {
    void *keys, *positions; // to be sorted
    i64 *begins, *ends;     // of full segments that lengths cut short
    void *rest;             // for the selection, and then for the sort
};

Scratch carve(scratch_t &scratch, const spec_t &spec, Sorted sorted, i64 count, i64 segments, i64 k) {
    const hipc_topk_params_t &params = spec.params.topk;
    const i64 items = sorted_count(params, sorted, count, segments, k);
    const i64 spans = sorted == FULL_SEGMENTS ? segments : 0;
    return {scratch_take(&scratch, size_t(items), size_t(dtype_bytes(params.type))),
            scratch_take(&scratch, size_t(items), size_t(dtype_bytes(params.index_type))),
            take<i64>(scratch, spans), take<i64>(scratch, spans), scratch_take(&scratch, 0, 1)};
}

// An output that the caller does not want has a stand-in. That holds only some rows, to leave room for the sort's
// tables in a 16th of the input.
size_t stand_in_bytes(const hipc_topk_params_t &params, i64 count, i64 items, i64 k) {
    const size_t key_bytes = dtype_bytes(params.type),
                 widest = greater<size_t>(key_bytes, dtype_bytes(params.index_type));
    const size_t allowed = greater(size_t(count) / 32 * key_bytes, LEAST_STAND_IN_BYTES);
    return lesser<size_t>(items, greater<size_t>(k, allowed / widest)) * widest;
}

// ---- Selecting, then sorting ----

// Before a sort, the padding is what a stable sort leaves last.
template <class K> __global__ void pad(const Run<K> run, bool before_sort) {
    const i64 items = run.count.get();
    for (i64 at = grid_thread(); at < run.segments.count * run.k; at += grid_threads()) {
        const span_t span = run.span(at / run.k, items);
        if (at % run.k >= run.results_of(at / run.k, span.end - span.begin))
            run.write(at, before_sort ? Grades<K>(run.order).worst_key() : K(0), -1);
    }
}

template <class K> void pad_short_segments(Queue &queue, const Run<K> &run, bool before_sort) {
    if (run.ks || run.lengths || run.k > shortest_segment(run.segments, run.count))
        queue.kernel(pad<K>, queue.striding_blocks(run.segments.count * run.k, THREADS), THREADS, run, before_sort);
}

// From the scratch to the outputs. What the caller does not want is sorted in place.
template <class K>
void sort_whole_result(Queue &queue, const spec_t &spec, const Run<K> &run, i64 k, const Scratch &scratch) {
    void *const out = run.out ? run.out : scratch.keys, *const positions =
                                                            run.positions ? run.positions : scratch.positions;
    sorter_for(spec, WHOLE_RESULT)
        .run(queue, Count{k, nullptr}, scratch.rest,
             {FORM_WHOLE, scratch.keys, scratch.positions, out, positions, {}, nullptr, nullptr});
}

// This sort overwrites its input, and so needs no copy of it.
template <class K>
void sort_rows_of_results(Queue &queue, const spec_t &spec, const Run<K> &run, const Scratch &scratch) {
    const i64 rows = run.segments.count, k = run.k, index_bytes = run.wide_positions ? 8 : 4;
    const size_t room = stand_in_bytes(spec.params.topk, run.count.bound, rows * k, k);
    scratch_t rest = scratch_at(scratch.rest);
    void *const stand_in = scratch_take(&rest, room, 1), *const tables = scratch_take(&rest, 0, 1);
    const i64 batch = run.out && run.positions ? rows : i64(room) / (k * (run.out ? index_bytes : i64(sizeof(K))));
    for (i64 first = 0; first < rows; first += batch) {
        const auto rows_of = [&](void *array, i64 bytes) {
            return array ? static_cast<char *>(array) + first * k * bytes : stand_in;
        };
        const i64 taken = lesser(batch, rows - first);
        const radix_sort_job_t job{FORM_SEGMENTED,
                                   rows_of(scratch.keys, sizeof(K)),
                                   rows_of(scratch.positions, index_bytes),
                                   rows_of(run.out, sizeof(K)),
                                   rows_of(run.positions, index_bytes),
                                   {taken, k, k, nullptr, nullptr, false},
                                   nullptr,
                                   nullptr};
        sorter_for(spec, ROWS_OF_RESULTS).run(queue, Count{taken * k, nullptr}, tables, job);
    }
}

template <class K>
void select_and_sort(Queue &queue, const spec_t &spec, const Run<K> &run, Sorted sorted, const Scratch &scratch) {
    Run<K> to = run.unsorted ? run : run.writing_to(scratch.keys, scratch.positions, run.wide_positions);
    if (sorted == WHOLE_RESULT) to.k = lesser(run.k, run.count.bound);
    if (sorted == WHOLE_RESULT && groups_pay(run.count.bound, to.k))
        select_in_best_groups(queue, spec, to, scratch.rest);
    else
        select_best_items(queue, to, scratch.rest);
    if (!run.unsorted && to.k) {
        pad_short_segments(queue, to, true);
        if (sorted == WHOLE_RESULT)
            sort_whole_result(queue, spec, run, to.k, scratch);
        else
            sort_rows_of_results(queue, spec, run, scratch);
    }
    pad_short_segments(queue, run, false);
}

// ---- Sorting in full ----

template <class K> __global__ void list_spans(const Run<K> run, i64 *begins, i64 *ends) {
    for (i64 segment = grid_thread(); segment < run.segments.count; segment += grid_threads()) {
        const span_t span = run.span(segment, run.count.get());
        begins[segment] = span.begin, ends[segment] = span.end;
    }
}

template <class K> __global__ void take_heads(const Run<K> run, const K *sorted, const void *positions) {
    const i64 items = run.count.get();
    for (i64 at = grid_thread(); at < run.segments.count * run.k; at += grid_threads()) {
        const span_t span = run.span(at / run.k, items);
        const i64 from = span.begin + at % run.k;
        if (at % run.k < run.results_of(at / run.k, span.end - span.begin))
            run.write(at, sorted[from], load_index(positions, run.wide_positions, from));
        else
            run.write_padding(at);
    }
}

template <class K> void sort_in_full(Queue &queue, const spec_t &spec, const Run<K> &run, const Scratch &scratch) {
    radix_sort_job_t job{FORM_SEGMENTED,    run.in,       nullptr, scratch.keys,
                         scratch.positions, run.segments, nullptr, nullptr};
    if (run.lengths) {
        queue.kernel(list_spans<K>, queue.striding_blocks(run.segments.count, THREADS), THREADS, run,
                     scratch.begins, scratch.ends);
        job.segments = {run.segments.count, 0, 0, scratch.begins, scratch.ends, true};
    }
    sorter_for(spec, FULL_SEGMENTS).run(queue, run.count, scratch.rest, job);
    queue.kernel(take_heads<K>, queue.striding_blocks(run.segments.count * run.k, THREADS), THREADS, run,
                 static_cast<const K *>(scratch.keys), scratch.positions);
}

} // namespace

hipc_status_t prepare_large(const spec_t *spec, message_t *error) {
    hipc_status_t status = load_kernels(spec, error);
    if (status == HIPC_OK) status = prepare_best_items(spec, error);
    if (status == HIPC_OK) status = prepare_best_groups(spec, error);
    if (spec->params.topk.flags & HIPC_TOPK_UNSORTED) return status;
    for (const Sorted sorted : {WHOLE_RESULT, ROWS_OF_RESULTS, FULL_SEGMENTS})
        if (status == HIPC_OK && (sorted == WHOLE_RESULT || sorts_segments(spec->params.topk)))
            status = sorter_for(*spec, sorted).prepare(error);
    return status;
}

size_t large_scratch_bytes(const spec_t &spec, i64 count) {
    const hipc_topk_params_t &params = spec.params.topk;
    // A small k comes here only with rows that a block holds.
    const size_t selection = params.max_k > ALWAYS_BLOCK_K ? greater(best_groups_scratch_bytes(spec, count),
                                                                     best_items_scratch_bytes(spec, count))
                                                           : 0;
    size_t most = 0;
    for (const Sorted sorted : {WHOLE_RESULT, ROWS_OF_RESULTS, FULL_SEGMENTS}) {
        if (sorted != WHOLE_RESULT && !sorts_segments(params)) break;
        const i64 items = sorted_count(params, sorted, count, params.max_segments, params.max_k);
        scratch_t sort = scratch_at(nullptr);
        if (sorted == ROWS_OF_RESULTS) scratch_take(&sort, stand_in_bytes(params, count, items, params.max_k), 1);
        if (items) scratch_take(&sort, sorter_for(spec, sorted).scratch_bytes(items), 1);
        scratch_t scratch = scratch_at(nullptr);
        carve(scratch, spec, sorted, count, params.max_segments, params.max_k);
        scratch_take(&scratch, greater(sorted == FULL_SEGMENTS ? 0 : selection, sort.used), 1);
        most = greater(most, scratch.used);
    }
    return most;
}

void run_large(Queue &queue, const spec_t &spec, const topk_job_t &job, void *scratch_base) {
    const i64 count = queue.count().bound;
    const bool in_full = sorts_segments(spec.params.topk) &&
                         job.segments.count * job.k / most_results_per_item(spec.params.topk) > count;
    const Sorted sorted = job.form == FORM_WHOLE ? WHOLE_RESULT : in_full ? FULL_SEGMENTS : ROWS_OF_RESULTS;
    scratch_t scratch = scratch_at(scratch_base);
    const Scratch carved = carve(scratch, spec, sorted, count, job.segments.count, job.k);
    with_width(dtype_bytes(spec.params.topk.type), [&](auto key) {
        const auto run = make_run<decltype(key)>(spec.params.topk, queue.count(), job);
        if (sorted == FULL_SEGMENTS)
            sort_in_full(queue, spec, run, carved);
        else
            select_and_sort(queue, spec, run, sorted, carved);
    });
}

} // namespace hipc::topk
