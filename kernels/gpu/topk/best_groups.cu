// The k best items of a very long array lie in the k best groups of the pyramid's first level. Those are picked and
// put side by side, and the items are selected among them.
#include "topk.cuh"

namespace hipc::topk {
namespace {

constexpr u32 THREADS = 256;

// With fewer items for each result, a second read takes less time than a second selection.
constexpr i64 ITEMS_PER_PICKED_GROUP = GROUP * GROUP;

// The candidates take the place of the level.
struct Scratch {
    void *entries, *selection;
    i64 *picked, *size; // of the level, and then of the candidates

    Scratch(scratch_t &scratch, const spec_t &spec, i64 count)
        : entries(take_level(scratch, count, 1, dtype_bytes(spec.params.topk.type))),
          selection(scratch_take(&scratch, best_items_scratch_bytes(spec, count / GROUP + 2), 1)),
          picked(take<i64>(scratch, count / ITEMS_PER_PICKED_GROUP)), size(take<i64>(scratch, 1)) {}
};

// The items of the picked groups, whose numbers rise. Only the array's first and last group can be short.
template <class K> struct Candidates {
    const i64 *picked;
    i64 skew, lead = 0, size = 0;

    __device__ Candidates(const Run<K> &run, const i64 *groups) : picked(groups), skew(run.skew()) {
        const i64 items = run.count.get(), count = lesser(run.k, run.level_size(1, items));
        if (!count) return;
        lead = picked[0] ? 0 : skew;
        size = (count - 1) * GROUP - lead + lesser<i64>(GROUP, items + skew - picked[count - 1] * GROUP);
    }

    __device__ i64 position(i64 i) const { return picked[(i + lead) / GROUP] * GROUP + (i + lead) % GROUP - skew; }
};

template <class K> __global__ void measure_level(const Run<K> run, i64 *size) {
    *size = run.level_size(1, run.count.get());
}

template <class K> __global__ void gather_candidates(const Run<K> run, const i64 *picked, K *keys, i64 *size) {
    begin_early_kernel();
    const Candidates<K> candidates(run, picked);
    if (grid_thread() == 0) *size = candidates.size;
    for (i64 i = grid_thread(); i < candidates.size; i += grid_threads()) keys[i] = run.in[candidates.position(i)];
}

template <class K> __global__ void restore_positions(const Run<K> run, const i64 *picked) {
    begin_early_kernel();
    const Candidates<K> candidates(run, picked);
    for (i64 i = grid_thread(); i < lesser(run.k, candidates.size); i += grid_threads())
        store_index(run.positions, run.wide_positions, i,
                    candidates.position(load_index(run.positions, run.wide_positions, i)));
}

template <class K> Run<K> reading(Run<K> run, const K *in, Count count) {
    run.in = in, run.count = count, run.segments.length = run.segments.stride = count.bound;
    return run;
}

} // namespace

bool groups_pay(i64 count, i64 k) { return k && k <= count / ITEMS_PER_PICKED_GROUP; }

hipc_status_t prepare_best_groups(const spec_t *spec, message_t *error) { return load_kernels(spec, error); }

size_t best_groups_scratch_bytes(const spec_t &spec, i64 count) {
    scratch_t sizes = scratch_at(nullptr);
    if (groups_pay(count, ALWAYS_BLOCK_K)) Scratch(sizes, spec, count);
    return sizes.used;
}

template <class K>
void select_in_best_groups(Queue &queue, const spec_t &spec, const Run<K> &to, void *scratch_base) {
    scratch_t memory = scratch_at(scratch_base);
    const Scratch scratch(memory, spec, to.count.bound);
    K *const entries = static_cast<K *>(scratch.entries);
    build_level(queue, to, 1, to.level_0(), entries, nullptr);
    if (to.count.on_device) queue.kernel(measure_level<K>, 1, 1, to, scratch.size);
    const Count groups = {to.level_size(1, to.count.bound), to.count.on_device ? scratch.size : nullptr};
    select_best_items(queue, reading(to.writing_to(nullptr, scratch.picked, true), entries, groups),
                      scratch.selection);

    queue.early_kernel(gather_candidates<K>, queue.striding_blocks(to.k * GROUP, THREADS), THREADS, 0, to,
                       scratch.picked, entries, scratch.size);
    select_best_items(queue, reading(to, entries, {to.k * GROUP, scratch.size}), scratch.selection);
    if (to.positions)
        queue.early_kernel(restore_positions<K>, queue.striding_blocks(to.k, THREADS), THREADS, 0, to,
                           scratch.picked);
}

template void select_in_best_groups(Queue &, const spec_t &, const Run<u8> &, void *);
template void select_in_best_groups(Queue &, const spec_t &, const Run<u16> &, void *);
template void select_in_best_groups(Queue &, const spec_t &, const Run<u32> &, void *);
template void select_in_best_groups(Queue &, const spec_t &, const Run<u64> &, void *);

} // namespace hipc::topk
