// Scatter-reduce of scalars; rows.cu has rows. Every operator is an atomic on integer cells, whose result does not
// depend on the order: an add for counts and sums, a max of ranks for min and max. Floats become integers as
// exact_sum.h says. A column takes a clearing of the table, a pass over the items and a pass over the groups.
//
// An f64 has too wide a range for cells of its own at each exponent. So a first pass finds each group's greatest
// magnitude, and the second adds the 71 bits from there down.
#include "columns.cuh"

namespace hipc {

extern const primitive_t scatter_reduce_rows;

namespace {

constexpr u32 THREADS = 256;

// Atomics that return nothing are a third faster, but cannot see a cell wrap. So many terms of 39 bits do not.
constexpr i64 MOST_ROUND_ITEMS = 15 << 20;

// More groups than fit the table take several passes. It may grow to the size of a sort's scratch.
constexpr i64 LEAST_TABLE_CELLS = 31 << 20, MOST_TABLE_CELLS = i64(1) << 31;

// ---- Kernels ----

template <class Kind> __device__ void put_in_table(const Table &table, u32 cell, u64 value) {
    auto *const to = reinterpret_cast<unsigned long long *>(table.cells) + cell;
    if constexpr (Kind::GREATEST)
        atomicMax(to, static_cast<unsigned long long>(value));
    else
        atomicAdd(to, static_cast<unsigned long long>(value));
}

// Adds a cell's upper half to a higher plane, and returns the lower half.
template <class Kind> __device__ u64 carry(const Table &table, u32 cell, u64 value, u32 &used) {
    const i64 upper = i64(value) >> 32;
    const u32 above = cell + Kind::CARRY_PLANES * table.groups;
    if (upper) put_in_table<Kind>(table, above, u64(upper)), used |= 1u << above / table.groups;
    return u32(value);
}

// By whole warps.
__device__ void note_used(const Table &table, u32 used) {
    used = warp_reduce(used, [](u32 a, u32 b) { return a | b; });
    if (lane_id() == 0 && used && used & ~*static_cast<volatile u32 *>(table.used)) atomicOr(table.used, used);
}

// A thread's latest terms for one cell. Lanes that put theirs one by one would queue for a frequent cell.
struct Run {
    u32 cell, plane;
    u64 value;
};

// Takes the items from `begin` on, as many as the shape is for.
template <class Kind, bool WHOLE>
__global__ void __launch_bounds__(CACHE_THREADS)
    accumulate(const Kind kind, const Items values, const Positions positions, i64 begin, const Table table,
               const CacheShape shape, u32 pitch) {
    const CellCache<WHOLE, Kind::GREATEST> cache(shape);
    begin_early_kernel();
    const i64 count = positions.count.get();
    const bool aligned = values.aligns_quad(0) && positions.items.aligns_quad(0) && positions.mask.aligns_quad(0);
    u32 used = 0;
    Run runs[Kind::TERMS] = {};
    const auto put_run = [&](const Run &run) {
        if (cache.put(run.cell, run.cell + run.plane * (pitch - table.groups), run.value)) return;
        put_in_table<Kind>(table, run.cell, run.value);
        used |= 1u << run.plane;
    };
    const auto put = [&](u32 group, u32 plane, u64 value, u32 term = 0) {
        Run &run = runs[term];
        const u32 cell = plane * table.groups + group;
        if (group >= positions.reach || (!WHOLE && !value)) return;
        if (cell != run.cell) put_run(run), run = {cell, plane, 0};
        run.value = Kind::GREATEST ? greater(run.value, value) : run.value + value;
    };

    for (i64 chunk = begin + blockIdx.x * shape.chunk_items; chunk < count;
         chunk += gridDim.x * shape.chunk_items) {
        const i64 end = lesser(count, chunk + shape.chunk_items);
#pragma unroll 1
        for (i64 first = chunk + QUAD * threadIdx.x; first < end; first += BATCH_QUADS * BATCH_STEP)
            kind.put_terms(load_batch<typename Kind::Word>(values, positions, aligned, first, end), table, put);
#pragma unroll
        for (Run &run : runs) put_run(run), run.value = 0;
        cache.flush([&](u32 cell, u64 value) {
            if (WHOLE && Kind::CARRY_PLANES) value = carry<Kind>(table, cell, value, used);
            put_in_table<Kind>(table, cell, value);
            used |= 1u << cell / table.groups;
        });
    }
    if constexpr (Kind::CARRY_PLANES != 0) note_used(table, used);
}

// Makes room in each cell for another round's terms.
template <class Kind> __global__ void __launch_bounds__(THREADS) carry_full_cells(const Table table) {
    constexpr i64 FULL = i64(1) << 58;
    begin_early_kernel();
    u32 used = 0;
    for (u32 planes = *table.used; planes; planes &= planes - 1) {
#pragma unroll 4
        for (u32 group = u32(grid_thread()); group < table.groups; group += u32(grid_threads())) {
            const u32 cell = lowest_one(planes) * table.groups + group;
            const i64 value = i64(load_relaxed(reinterpret_cast<const u64 *>(table.cells) + cell));
            if (value >= FULL || value <= -FULL)
                table.cells[cell] = i64(carry<Kind>(table, cell, u64(value), used));
        }
    }
    note_used(table, used);
}

// With `clears` it leaves the table ready for further groups, which costs far less than clearing every plane.
template <class Kind>
__global__ void __launch_bounds__(THREADS)
    write_groups(const Kind kind, const Table table, void *out, u32 bytes, bool clears) {
    const i64 group = grid_thread();
    begin_early_kernel();
    if (group >= table.groups) return;
    store_item(out, bytes, group, kind.result(table, u32(group)));
    constexpr u32 LAST_PLANE = 1u << (Kind::PLANES - 1); // `used` does not show it, unless it holds sums of floats
    for (u32 planes = clears ? *table.used | LAST_PLANE : 0; planes; planes &= planes - 1) {
        i64 &cell = table.cells[i64(lowest_one(planes)) * table.groups + group];
        if (cell) cell = 0;
    }
}

// ---- The host ----

bool has_rows(const spec_t *spec) {
    return spec->params.scatter_reduce.width > 1 && spec->params.scatter_reduce.columns;
}

i64 table_cells(const hipc_scatter_reduce_params_t &params, i64 count) {
    i64 planes = 1;
    for (i32 c = 0; c < params.columns && params.width == 1; c++)
        if (params.ops[c] == HIPC_OP_SUM && dtype_is_float(params.types[c]))
            planes = greater<i64>(planes, params.types[c] == HIPC_F64 ? F64Sum::PLANES : F32Sum::PLANES);
    return lesser(planes * params.max_groups, lesser(greater(count, LEAST_TABLE_CELLS), MOST_TABLE_CELLS));
}

struct Passes {
    Queue &queue;
    const hipc_scatter_reduce_params_t &params;
    const launch_t &launch;
    const scatter_reduce_job_t &job;

    template <class Kind>
    void accumulate_into(const Kind &kind, Items values, i64 first_group, const Table &table) const {
        const key_order_t order = key_order(params.index_type, false);
        const u64 first = u64(first_group), greatest = order.ones - order.sign;
        if (first > greatest || launch.count == 0) return;
        Positions positions = {{job.positions, u32(dtype_bytes(params.index_type))},
                               queue.count(),
                               {launch.mask},
                               first,
                               u32(lesser<u64>(table.groups - 1, greatest - first) + 1)};
        const i64 cells = i64(table.groups) * Kind::PLANES;
        const bool one_round = !Kind::CARRY_PLANES || CacheShape(queue.device, launch.count, cells).whole;
        const i64 round =
            16 * divide_up(launch.count, 16 * (one_round ? 1 : divide_up(launch.count, MOST_ROUND_ITEMS)));
        const CacheShape shape(queue.device, round, cells);
        // The busy planes of a small table get homes side by side. Those of one group of a large one lie apart too.
        const u32 pitch = lesser(table.groups, shape.slots / Kind::BUSY_PLANES);
        for (i64 begin = 0; begin < launch.count; begin += round) {
            if constexpr (Kind::CARRY_PLANES != 0)
                if (begin)
                    queue.early_kernel(carry_full_cells<Kind>, queue.striding_blocks(table.groups, THREADS, 8),
                                       THREADS, 0, table);
            positions.count.bound = lesser(launch.count, begin + round);
            queue.early_kernel(shape.whole ? accumulate<Kind, true> : accumulate<Kind, false>, shape.blocks,
                               CACHE_THREADS, shape.shared_bytes(), kind, values, positions, begin, table, shape,
                               pitch);
        }
    }

    template <class Kind> void run(const Kind &kind, Items values, void *out, i32 out_bytes) const {
        const i64 batch = table_cells(params, launch.count) / Kind::PLANES;
        char *const base = static_cast<char *>(launch.scratch);
        for (i64 first = 0; first < job.groups; first += batch) {
            const Table table = {reinterpret_cast<u32 *>(base), reinterpret_cast<i64 *>(base + SCRATCH_ALIGNMENT),
                                 u32(lesser(batch, job.groups - first))};
            if (first == 0) queue.clear(base, SCRATCH_ALIGNMENT + sizeof(i64) * Kind::PLANES * table.groups);
            if constexpr (std::is_same_v<Kind, F64Sum>)
                accumulate_into(GreatestRank{{HIPC_U64, false}, key_order(HIPC_F64, false).exponent}, values, first,
                                {nullptr, F64Sum::exponents(table), table.groups});
            accumulate_into(kind, values, first, table);
            queue.early_kernel(write_groups<Kind>, divide_up<i64>(table.groups, THREADS), THREADS, 0, kind, table,
                               static_cast<char *>(out) + first * out_bytes, u32(out_bytes),
                               first + batch < job.groups);
        }
    }

    void run_column(i32 c) const {
        const Operation what = {params.types[c], params.output_types[c], params.ops[c], {}};
        const auto run_as = [&](auto kind) {
            run(kind, {job.in[c], u32(dtype_bytes(what.type))}, job.out[c], dtype_bytes(what.output_type));
        };
        if (what.op != HIPC_OP_SUM || what.output_type == HIPC_BOOL)
            return run_as(GreatestRank{{what.type, what.op == HIPC_OP_MIN}, ~u64(0)});
        if (!dtype_is_float(what.type)) return run_as(IntegerSum{{what, 0}, false});
        return what.type == HIPC_F64 ? run_as(F64Sum{}) : run_as(F32Sum{{what, 0}});
    }
};

hipc_status_t prepare(const spec_t *spec, message_t *error) {
    const hipc_status_t status = load_kernels(spec, error);
    return status == HIPC_OK && has_rows(spec) ? scatter_reduce_rows.prepare(spec, error) : status;
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    const size_t table = SCRATCH_ALIGNMENT + sizeof(i64) * table_cells(spec->params.scatter_reduce, count);
    return greater(table, has_rows(spec) ? scatter_reduce_rows.scratch_bytes(spec, count) : 0);
}

const char *describe(const spec_t *spec, i64) {
    return has_rows(spec) ? "a sort of the positions, then a tree over each group's rows"
                          : "atomics on integer cells, behind a cache in shared memory";
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *erased_job) {
    const auto &job = *static_cast<const scatter_reduce_job_t *>(erased_job);
    const hipc_scatter_reduce_params_t &params = spec->params.scatter_reduce;
    if (job.groups == 0) return HIPC_OK;
    Queue queue(*spec, *launch);
    const Passes passes = {queue, params, *launch, job};
    if (job.counts)
        passes.run(IntegerSum{{{HIPC_I64, HIPC_I64, HIPC_OP_SUM, {}}, 0}, true}, {nullptr, 8}, job.counts, 8);
    if (has_rows(spec)) return queue.ok() ? scatter_reduce_rows.run(spec, launch, &job) : queue.status();
    for (i32 c = 0; c < params.columns; c++) passes.run_column(c);
    return queue.status();
}

} // namespace

DEFINE_PRIMITIVE(scatter_reduce, prepare, scratch_bytes, nullptr, describe, run);

} // namespace hipc
