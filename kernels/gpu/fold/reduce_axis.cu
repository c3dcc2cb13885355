// Reduces along the middle axis of in[outer][length][inner]. A whole array with a mask or a map is the case with
// one column.
//
// A team of threads reads a few rows of a few columns at each step, a quad to a thread. The step is a whole number
// of rows, so each of a thread's four accumulators stays with one column, and narrow rows are read as one stream.
// Where there are too few columns to fill the device, the length is cut into parts, which a second launch folds.
#include "block/quad_operators.cuh"
#include "launch.cuh"

#include <numeric>

namespace hipc {
namespace {

constexpr u32 THREADS = 256, BLOCK_SLOTS = THREADS * QUAD, RESIDENT_BLOCKS = 4, MOST_BLOCKS_PER_PROCESSOR = 64;
constexpr i64 MOST_NARROW_COLUMNS = 256,
              WIDE_COLUMNS = 128; // a team takes narrow rows whole, and wider ones in tiles
constexpr i64 LEAST_STEPS = 4, LEAST_PART_ITEMS = 16 << 10;
constexpr i64 MOST_WHOLE_PARTIALS = 1024, MOST_PARTIALS = 1 << 18;

struct Layout {
    axis_t axis;
    Count length;
    u32 columns, rows, team_threads, teams; // of a team's step, and of a block
    i64 tiles, parts, part_rows;

    Layout(const Queue &queue, const axis_t &given, i64 most_partials) : axis(given), length(queue.count()) {
        columns = u32(axis.inner <= MOST_NARROW_COLUMNS ? axis.inner : WIDE_COLUMNS);
        const i64 least_rows = QUAD / std::gcd(columns, QUAD); // that are whole quads
        const i64 most_multiple = BLOCK_SLOTS / (least_rows * columns);
        rows = u32(least_rows * greater<i64>(1, lesser(length.bound / (LEAST_STEPS * least_rows), most_multiple)));
        team_threads = rows * columns / QUAD;
        teams = THREADS / team_threads;
        tiles = divide_up<i64>(axis.inner, columns);

        const i64 filling = i64(queue.device.info.processors) * RESIDENT_BLOCKS * teams / (axis.outer * tiles);
        const i64 wanted =
            lesser(lesser(filling, length.bound * columns / LEAST_PART_ITEMS), most_partials / results());
        part_rows = rows * greater<i64>(1, divide_up<i64>(length.bound, rows * greater<i64>(wanted, 1)));
        parts = greater<i64>(1, divide_up(length.bound, part_rows));
    }

    __host__ __device__ i64 results() const { return axis.outer * axis.inner; }
    __host__ __device__ i64 units() const { return axis.outer * parts * tiles; }
    __device__ i64 slab_start(i64 slab) const { return slab * axis.stride * axis.inner; }
};

template <class Op>
__global__ void __launch_bounds__(THREADS, room_for(THREADS, RESIDENT_BLOCKS))
    fold_axis(const Op op, const Reduction reduction, const Layout layout, typename Op::Acc *partials) {
    using Acc = typename Op::Acc;
    static_assert(sizeof(Acc) <= MOST_ACC_BYTES);
    __shared__ Acc slots[BLOCK_SLOTS];
    begin_early_kernel();
    const i64 inner = layout.axis.inner, length = layout.length.get(), step = layout.rows * inner;
    const u32 team = threadIdx.x / layout.team_threads, member = threadIdx.x % layout.team_threads;
    const u32 row = member * QUAD / layout.columns, column = member * QUAD % layout.columns;
    Acc *const team_slots = slots + (threadIdx.x - member) * QUAD;

    for (i64 first = i64(blockIdx.x) * layout.teams; first < layout.units();
         first += i64(gridDim.x) * layout.teams) {
        // A unit is a part of a tile of a slab.
        const bool active = team < layout.teams && first + team < layout.units();
        i64 slab = first + team, first_column = 0, part = 0;
        if (layout.tiles > 1) first_column = slab % layout.tiles * layout.columns, slab /= layout.tiles;
        if (layout.parts > 1) part = slab % layout.parts, slab /= layout.parts;

        // Fold the thread's quads.
        Acc accs[QUAD] = {op.identity, op.identity, op.identity, op.identity};
        const i64 start = layout.slab_start(slab) + first_column;
        const u32 lanes = layout.tiles > 1 ? quad_bits(inner - first_column - column) : WHOLE_QUAD;
        const i64 end =
            active && lanes ? layout.slab_start(slab) + lesser(length, (part + 1) * layout.part_rows) * inner : 0;
        reduction.input.fold_strided(op, start + (part * layout.part_rows + row) * inner + column, step, end, lanes,
                                     0, accs);

        // Fold the team's rows, the later half onto the earlier.
#pragma unroll
        for (u32 j = 0; j < QUAD; j++) slots[threadIdx.x * QUAD + j] = accs[j];
        __syncthreads();
        for (u32 left = layout.rows; left > 1; left -= left / 2) {
            const u32 folded = active ? left / 2 * layout.columns : 0, later = (left - left / 2) * layout.columns;
            for (u32 slot = member; slot < folded; slot += layout.team_threads)
                team_slots[slot] = op(team_slots[slot], team_slots[slot + later]);
            __syncthreads();
        }

        for (u32 c = member; active && c < layout.columns && first_column + c < inner; c += layout.team_threads) {
            const i64 result = slab * inner + first_column + c;
            if (layout.parts > 1)
                partials[result * layout.parts + part] = team_slots[c];
            else
                reduction.finish(op, result, team_slots[c], start + c, inner);
        }
        __syncthreads();
    }
}

// `lanes` neighbouring threads, a power of two, fold the parts of one result.
template <class Op>
__global__ void __launch_bounds__(THREADS) fold_parts(const Op op, const Reduction reduction, const Layout layout,
                                                      const typename Op::Acc *partials, u32 lanes) {
    using Acc = typename Op::Acc;
    constexpr u32 BATCH = lesser<u32>(16, 128 / sizeof(Acc));
    const i64 result = grid_thread() / lanes, inner = layout.axis.inner;
    const bool active = result < layout.results();
    Acc acc = op.identity;
    begin_early_kernel();
#pragma unroll 1
    for (i64 part = threadIdx.x % lanes; active && part < layout.parts; part += BATCH * lanes) {
        Acc batch[BATCH];
#pragma unroll
        for (u32 b = 0; b < BATCH; b++)
            batch[b] = partials[result * layout.parts + lesser(part + b * lanes, layout.parts - 1)];
#pragma unroll
        for (u32 b = 0; b < BATCH; b++)
            if (part + b * lanes < layout.parts) acc = op(acc, batch[b]);
    }
    for (u32 apart = lanes / 2; apart; apart /= 2) acc = op(acc, shuffle_xor(acc, apart));
    if (active && threadIdx.x % lanes == 0)
        reduction.finish(op, result, acc, layout.slab_start(result / inner) + result % inner, inner);
}

// A part has at least 64 items for each of its columns.
i64 most_partials(const hipc_reduce_params_t &params) {
    const i64 along_axis = lesser(params.max_items / (LEAST_PART_ITEMS / MOST_NARROW_COLUMNS), MOST_PARTIALS);
    return greater(MOST_WHOLE_PARTIALS, params.flags & HIPC_REDUCE_ALONG_AXIS ? along_axis : 0);
}

size_t scratch_bytes(const spec_t *spec, i64) { return most_partials(spec->params.reduce) * MOST_ACC_BYTES; }

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *erased_job) {
    const auto &job = *static_cast<const reduce_job_t *>(erased_job);
    const hipc_reduce_params_t &params = spec->params.reduce;
    if (job.results == 0) return HIPC_OK;
    Queue queue(*spec, *launch);
    const bool whole = job.form == FORM_WHOLE;
    // The limit is the same for every plan that takes the call, and so is the order of a float sum.
    const Layout layout(queue, whole ? axis_t{1, launch->count, 1} : job.axis,
                        whole ? MOST_WHOLE_PARTIALS : MOST_PARTIALS);
    const Reduction reduction(params, *launch, job);
    u32 lanes = 2;
    while (lanes < 32 && lanes < layout.parts) lanes *= 2;
    with_quad_reduce_operator(operation_of(params, job.initial), params.flags & MAP_FLAGS, [&](auto op) {
        using Op = decltype(op);
        auto *const partials = static_cast<typename Op::Acc *>(launch->scratch);
        queue.early_kernel(fold_axis<Op>,
                           queue.striding_blocks(layout.units(), layout.teams, MOST_BLOCKS_PER_PROCESSOR), THREADS,
                           0, op, reduction, layout, partials);
        if (layout.parts > 1)
            queue.early_kernel(fold_parts<Op>, divide_up<i64>(layout.results() * lanes, THREADS), THREADS, 0, op,
                               reduction, layout, partials, lanes);
    });
    return queue.status();
}

} // namespace

// One form of gpu_reduce.
DEFINE_NAMED_PRIMITIVE(reduce_axis, load_kernels, scratch_bytes, nullptr, nullptr, run);

} // namespace hipc
