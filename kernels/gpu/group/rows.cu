// Scatter-reduce of rows. A stable sort of the positions lists each group's rows, and a thread folds a quad of
// columns over one group's list.
//
// So that a long list holds no thread up, there is a tree over the whole sorted list: a node of level l covers an
// aligned stretch of FAN^l rows, and is worked out only if they all belong to one group. A group then takes the
// greatest nodes that fit, which are fewer than 2 * FAN of each level.
#include "block/quad_operators.cuh"
#include "sort/sorter.cuh"

namespace hipc {
namespace {

constexpr u32 THREADS = 256, BLOCKS_PER_PROCESSOR = 32, SPARSE_QUADS = 8, FAN_BITS = 5, FAN = 1 << FAN_BITS;

// The nodes of the levels from 1 to below this one, in a tree over `count` rows.
__host__ __device__ i64 nodes_below(i64 count, u32 level) {
    i64 nodes = 0;
    for (u32 l = 1; l < level; l++) nodes += count >> l * FAN_BITS;
    return nodes;
}

// The rows in the order of their groups. Those that are left out come last, under the key `groups`.
struct Listing {
    Items keys, rows;
    Count count;
    i64 groups, width;
    i64 *offsets; // where each group begins, and the last one ends
};

__global__ void __launch_bounds__(THREADS)
    make_keys(const Items positions, u64 reach, const mask_t mask, const Listing listing, void *keys) {
    for (i64 i = grid_thread(), count = listing.count.get(); i < count; i += grid_threads()) {
        const u64 position = positions.at(i);
        store_item(keys, listing.keys.bytes, i,
                   position < reach && mask_keeps(&mask, i) ? position : u64(listing.groups));
    }
}

__global__ void __launch_bounds__(THREADS) find_offsets(const Listing listing) {
    for (i64 group = grid_thread(); group <= listing.groups; group += grid_threads()) {
        i64 low = 0;
        for (i64 high = listing.count.get(); low < high;) {
            const i64 middle = low + (high - low) / 2;
            if (listing.keys.at(middle) < u64(group))
                low = middle + 1;
            else
                high = middle;
        }
        listing.offsets[group] = low;
    }
}

struct Output {
    void *items;
    u32 bytes;
};

template <class Op> struct Tree {
    using Acc = typename Op::Acc;
    static constexpr u32 N = QUADS_IN_FLIGHT<typename Op::Word>;

    Op op;
    Items in;
    Listing listing;
    Acc *nodes;

    __device__ Acc *node(u32 level, i64 first_row) const {
        return nodes + (nodes_below(listing.count.bound, level) + (first_row >> level * FAN_BITS)) * listing.width;
    }

    // A quad of columns over a stretch of the list, from the nodes that are below `level` unless that is 0.
    __device__ void fold(i64 at, i64 end, u32 level, i64 column, u32 lanes, Acc (&accs)[QUAD]) const {
        while (at < end) {
            const u32 fitting =
                level ? level - 1 : lesser(highest_one(u64(end - at)), at ? lowest_one(u64(at)) : 63) / FAN_BITS;
            const u32 shift = fitting * FAN_BITS, siblings = FAN - u32(at >> shift) % FAN;
            const u32 taken = lesser(u32(lesser<i64>((end - at) >> shift, N)), siblings);
            if (fitting)
                fold_nodes(node(fitting, at) + column, taken, lanes, accs);
            else
                fold_listed_rows(at, taken, column, lanes, accs);
            at += i64(taken) << shift;
        }
    }

private:
    __device__ void fold_nodes(const Acc *first, u32 count, u32 lanes, Acc (&accs)[QUAD]) const {
        Acc loaded[N][QUAD];
#pragma unroll
        for (u32 i = 0; i < N * QUAD; i++)
            loaded[i / QUAD][i % QUAD] =
                first[lesser(i / QUAD, count - 1) * listing.width + (lanes >> i % QUAD & 1) * (i % QUAD)];
#pragma unroll
        for (u32 i = 0; i < N * QUAD; i++)
            if (i / QUAD < count) accs[i % QUAD] = op(accs[i % QUAD], loaded[i / QUAD][i % QUAD]);
    }

    __device__ void fold_listed_rows(i64 at, u32 count, i64 column, u32 lanes, Acc (&accs)[QUAD]) const {
        QuadPlace places[N];
#pragma unroll
        for (u32 n = 0; n < N; n++)
            places[n] = {i64(listing.rows.at(at + lesser(n, count - 1))) * listing.width + column,
                         n < count ? lanes : 0};
        const auto fold = [&](const Op &form, Items items) { Input{items, nullptr, {}}.fold(form, places, accs); };
        if (!with_lean_form(op, in, fold)) fold(op, in);
    }
};

// Works out the nodes of `level`, or with level 0 the groups' results.
template <class Op>
__global__ void __launch_bounds__(THREADS)
    fold_rows(const Tree<Op> tree, const Output out, u32 level, i64 threads) {
    const auto &[op, in, listing, nodes] = tree;
    const i64 stretches = level ? listing.offsets[listing.groups] >> level * FAN_BITS : listing.groups;
    for (i64 task = grid_thread(); task < stretches * threads; task += grid_threads()) {
        const i64 stretch = task / threads;
        const i64 begin = level ? stretch << level * FAN_BITS : listing.offsets[stretch];
        const i64 end = level ? (stretch + 1) << level * FAN_BITS : listing.offsets[stretch + 1];
        if (level && listing.keys.at(begin) != listing.keys.at(end - 1)) continue;
#pragma unroll 1
        for (i64 column = (task - stretch * threads) * QUAD; column < listing.width; column += threads * QUAD) {
            const u32 lanes = quad_bits(listing.width - column);
            typename Op::Acc accs[QUAD] = {op.identity, op.identity, op.identity, op.identity};
            tree.fold(begin, end, level, column, lanes, accs);
            Quad<typename Op::Word> results = {};
#pragma unroll
            for (u32 j = 0; j < QUAD; j++) {
                if (!level) results.of[j] = op.bits(op(op.initial, accs[j]));
                if (level && lanes >> j & 1) tree.node(level, begin)[column + j] = accs[j];
            }
            if (!level) store_quad(out.items, out.bytes, stretch * listing.width + column, lanes, results);
        }
    }
}

// ---- The host ----

Operation column_of(const hipc_scatter_reduce_params_t &params, i32 c) {
    return {params.types[c], params.output_types[c], params.ops[c], {}};
}

u32 key_bytes(const hipc_scatter_reduce_params_t &params) { return params.max_groups <= UINT32_MAX ? 4 : 8; }
u32 row_bytes(const hipc_scatter_reduce_params_t &params) { return params.max_items <= UINT32_MAX ? 4 : 8; }

Sorter sorter_of(const spec_t &spec) {
    const hipc_scatter_reduce_params_t &params = spec.params.scatter_reduce;
    return {spec, params.max_items, key_bytes(params) == 4 ? HIPC_U32 : HIPC_U64,
            64 - __builtin_clzll(u64(params.max_groups) | 1), i32(row_bytes(params))};
}

// The nodes take the place of the sort's scratch.
struct Scratch {
    void *unsorted, *keys, *rows, *sort;
    i64 *offsets;

    Scratch(scratch_t &scratch, const spec_t &spec, i64 count) {
        const hipc_scatter_reduce_params_t &params = spec.params.scatter_reduce;
        size_t acc_bytes = 0;
        for (i32 c = 0; c < params.columns; c++)
            with_plain_quad_operator(column_of(params, c), 0,
                                     [&](auto op) { acc_bytes = greater(acc_bytes, sizeof op.identity); });
        unsorted = scratch_take(&scratch, count, key_bytes(params));
        keys = scratch_take(&scratch, count, key_bytes(params));
        rows = scratch_take(&scratch, count, row_bytes(params));
        offsets = take<i64>(scratch, params.max_groups + 1);
        sort = scratch_take(
            &scratch, greater(sorter_of(spec).scratch_bytes(count), count / (FAN - 1) * params.width * acc_bytes),
            1);
    }
};

hipc_status_t prepare(const spec_t *spec, message_t *error) {
    const hipc_status_t status = load_kernels(spec, error);
    return status == HIPC_OK ? sorter_of(*spec).prepare(error) : status;
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    scratch_t sizes = scratch_at(nullptr);
    Scratch(sizes, *spec, count);
    return sizes.used;
}

// There is at least one group.
hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *erased_job) {
    const auto &job = *static_cast<const scatter_reduce_job_t *>(erased_job);
    const hipc_scatter_reduce_params_t &params = spec->params.scatter_reduce;
    Queue queue(*spec, *launch);
    scratch_t memory = scratch_at(launch->scratch);
    const Scratch scratch(memory, *spec, launch->count);
    const Listing listing = {{scratch.keys, key_bytes(params)},
                             {scratch.rows, row_bytes(params)},
                             queue.count(),
                             job.groups,
                             params.width,
                             scratch.offsets};
    const auto blocks_for = [&](i64 tasks) { return queue.striding_blocks(tasks, THREADS, BLOCKS_PER_PROCESSOR); };

    if (launch->count) {
        const key_order_t order = key_order(params.index_type, false);
        queue.kernel(make_keys, blocks_for(launch->count), THREADS,
                     Items{job.positions, u32(dtype_bytes(params.index_type))},
                     lesser<u64>(job.groups - 1, order.ones - order.sign) + 1, launch->mask, listing,
                     scratch.unsorted);
        sorter_of(*spec).run(queue, scratch.unsorted, scratch.keys, scratch.rows, scratch.sort);
    }
    queue.kernel(find_offsets, blocks_for(job.groups + 1), THREADS, listing);
    for (i32 c = 0; c < params.columns; c++)
        with_plain_quad_operator(column_of(params, c), 0, [&](auto op) {
            using Op = decltype(op);
            const Tree<Op> tree = {op,
                                   {job.in[c], u32(dtype_bytes(params.types[c]))},
                                   listing,
                                   static_cast<typename Op::Acc *>(scratch.sort)};
            const auto fold = [&](u32 level, i64 stretches) {
                // Most groups of a sparse result only write, which takes less time than finding that out.
                const bool sparse = !level && job.groups > launch->count;
                const i64 quads = divide_up<i64>(params.width, QUAD);
                const i64 threads =
                    sparse && quads >= THREADS ? divide_up<i64>(quads, SPARSE_QUADS * 32) * 32 : quads;
                queue.kernel(fold_rows<Op>, blocks_for(stretches * threads), THREADS, tree,
                             Output{job.out[c], u32(dtype_bytes(params.output_types[c]))}, level, threads);
            };
            for (u32 level = 1; launch->count >> level * FAN_BITS; level++)
                fold(level, launch->count >> level * FAN_BITS);
            fold(0, job.groups);
        });
    return queue.status();
}

} // namespace

// One form of gpu_scatter_reduce.
DEFINE_NAMED_PRIMITIVE(scatter_reduce_rows, prepare, scratch_bytes, nullptr, nullptr, run);

} // namespace hipc
