// Scans along the middle axis of in[outer][length][inner]. Each thread walks down a quad of columns.
//
// Where there are too few columns to fill the device, the length is cut into parts, and those form groups. A first
// walk finds each part's total, two small launches scan those, and a second walk writes. A result is
//     initial + (earlier groups + (earlier parts of the group + the part so far)),
// so each part ends on exactly the value that the next starts from, and a sum of floats that are not negative never
// falls.
#include "block/quad_operators.cuh"
#include "launch.cuh"

namespace hipc {
namespace {

constexpr u32 THREADS = 256, THREADS_PER_PROCESSOR = 1024;
constexpr i64 GROUP_PARTS = 128, MOST_PARTS = GROUP_PARTS * GROUP_PARTS, LEAST_PART_ROWS = 32;
constexpr i64 LEAST_PARTS = 4; // fewer do not pay for reading twice
constexpr i64 MOST_CARRIES = 1 << 19;

struct Layout {
    axis_t axis;
    Count length;
    i64 quads, parts, part_rows;

    Layout(const Queue &queue, const axis_t &given)
        : axis(given), length(queue.count()), quads(divide_up<i64>(axis.inner, QUAD)) {
        const i64 filling = i64(queue.device.info.processors) * THREADS_PER_PROCESSOR / (axis.outer * quads);
        const i64 wanted =
            lesser(lesser(filling, length.bound / LEAST_PART_ROWS), lesser(MOST_CARRIES / columns(), MOST_PARTS));
        part_rows = divide_up(length.bound, wanted < LEAST_PARTS ? 1 : wanted);
        parts = divide_up(length.bound, part_rows);
    }

    __host__ __device__ i64 columns() const { return axis.outer * axis.inner; }
    __host__ __device__ i64 walks() const { return axis.outer * parts * quads; }
};

// Each has a row of all the columns for each part, or group. They are NULL if there is only one.
template <class Acc> struct Carries { Acc *of_part, *of_group; };

struct Output {
    void *items; // NULL: the walk only writes its totals
    u32 bytes;
    bool exclusive;
};

template <class Op, class Acc> __device__ auto result_of(const Op &op, Acc of_group, Acc of_part, Acc so_far) {
    return op.bits(op(op.initial, op(of_group, op(of_part, so_far))));
}

template <class Op>
__global__ void __launch_bounds__(THREADS)
    walk_columns(const Op op, const Items in, const Output out, const Layout layout,
                 const Carries<typename Op::Acc> carries) {
    using Acc = typename Op::Acc;
    using Word = typename Op::Word;
    constexpr u32 N = QUADS_IN_FLIGHT<Word>;
    const i64 inner = layout.axis.inner, length = layout.length.get();
    for (i64 walk = grid_thread(); walk < layout.walks(); walk += grid_threads()) {
        const i64 column = walk % layout.quads * QUAD, part = walk / layout.quads % layout.parts;
        const i64 slab = walk / layout.quads / layout.parts, start = slab * layout.axis.stride * inner;
        const i64 end = start + lesser(length, (part + 1) * layout.part_rows) * inner;
        const i64 own = part * layout.columns() + slab * inner + column;
        const i64 group = part / GROUP_PARTS * layout.columns() + slab * inner + column;
        const u32 lanes = quad_bits(inner - column);

        Acc so_far[QUAD], of_part[QUAD], of_group[QUAD];
#pragma unroll
        for (u32 j = 0; j < QUAD; j++) {
            const bool carried = out.items && lanes >> j & 1;
            // With ?: AMD's compiler would choose between addresses, and put the identity in scratch memory.
            so_far[j] = of_part[j] = of_group[j] = op.identity;
            if (carried && carries.of_part) of_part[j] = carries.of_part[own + j];
            if (carried && carries.of_group) of_group[j] = carries.of_group[group + j];
        }

        const auto walk_part = [&](const Op &form, Items items) {
#pragma unroll 1
            for (i64 at = start + part * layout.part_rows * inner + column; at < end; at += N * inner) {
                const auto places = QuadPlaces<Word>::strided(at, inner, end, lanes);
                Quad<Word> packed[N];
#pragma unroll
                for (u32 n = 0; n < N; n++)
                    packed[n] = items.start_load<Word>(places.of[n].first, places.of[n].wanted);
#pragma unroll
                for (u32 n = 0; n < N; n++) {
                    if (!places.of[n].wanted) break;
                    Quad<Word> quad = items.unpack(packed[n]);
#pragma unroll
                    for (u32 j = 0; j < QUAD; j++) {
                        const Acc before = so_far[j];
                        so_far[j] = form(before, form.load(quad.of[j], 0, 0));
                        if (out.items)
                            quad.of[j] =
                                result_of(form, of_group[j], of_part[j], out.exclusive ? before : so_far[j]);
                    }
                    if (out.items) store_quad(out.items, out.bytes, places.of[n].first, lanes, quad);
                }
            }
        };
        if (!with_lean_form(op, in, walk_part)) walk_part(op, in);

#pragma unroll
        for (u32 j = 0; j < QUAD; j++)
            if (!out.items && lanes >> j & 1) carries.of_part[own + j] = so_far[j];
    }
}

// Each thread turns a column of one group's totals into what precedes each, and writes the group's own total.
template <class Op>
__global__ void __launch_bounds__(THREADS)
    scan_totals(const Op op, typename Op::Acc *totals, i64 rows, i64 columns, typename Op::Acc *group_totals) {
    constexpr u32 BATCH = 8;
    const i64 first = grid_thread() / columns * GROUP_PARTS, end = lesser(rows, first + GROUP_PARTS);
    if (first >= rows) return;
    totals += grid_thread() % columns;
    typename Op::Acc so_far = op.identity;
#pragma unroll 1
    for (i64 row = first; row < end; row += BATCH) {
        typename Op::Acc batch[BATCH];
#pragma unroll
        for (u32 b = 0; b < BATCH; b++) {
            batch[b] = op.identity;
            if (row + b < end) batch[b] = totals[(row + b) * columns];
        }
#pragma unroll
        for (u32 b = 0; b < BATCH; b++) {
            if (row + b < end) totals[(row + b) * columns] = so_far;
            so_far = op(so_far, batch[b]);
        }
    }
    if (group_totals) group_totals[grid_thread()] = so_far;
}

// ---- One pass ----

constexpr u32 BAND_QUADS = 8, BAND_COLUMNS = BAND_QUADS * QUAD, BAND_THREADS = SMALL_TILES ? 256 : 512;
constexpr u32 BAND_PARTS = BAND_THREADS / BAND_QUADS;

// A block goes down a band of columns, a tile at a time. Each thread holds a few rows of a quad: its part.
template <class Op>
__global__ void __launch_bounds__(BAND_THREADS)
    scan_bands(const Op op, const Items in, const Output out, const Layout layout) {
    using Acc = typename Op::Acc;
    using Word = typename Op::Word;
    constexpr u32 ROWS = 2 * QUADS_IN_FLIGHT<Word>, TILE_ROWS = BAND_PARTS * ROWS;
    __shared__ Acc of_part[BAND_PARTS + 1][BAND_COLUMNS]; // the last is of the earlier tiles
    const i64 inner = layout.axis.inner, bands = divide_up<i64>(inner, BAND_COLUMNS);
    const u32 part = threadIdx.x / BAND_QUADS, own = threadIdx.x % BAND_QUADS * QUAD;
    const i64 column = blockIdx.x % bands * BAND_COLUMNS + own,
              start = blockIdx.x / bands * layout.axis.stride * inner;
    const i64 end = start + layout.length.get() * inner;
    const u32 lanes = quad_bits(inner - column);

    const auto scan = [&](const Op &form, Items items) {
        Acc of_tiles = form.identity; // of column threadIdx.x
#pragma unroll 1
        for (i64 tile = start; tile < end; tile += TILE_ROWS * inner) {
            const i64 first = tile + part * ROWS * inner + column;
            Quad<Word> packed[ROWS];
#pragma unroll
            for (u32 r = 0; r < ROWS; r++)
                packed[r] = items.start_load<Word>(first + r * inner, first + r * inner < end ? lanes : 0);
            const i64 next = first + (TILE_ROWS + threadIdx.x % ROWS) * inner;
            if (lanes && next < end) prefetch(items.address(next));

            // Rows past the end spoil only results that do not exist.
            const auto walk = [&](auto visit) {
                Acc so_far[QUAD] = {form.identity, form.identity, form.identity, form.identity};
#pragma unroll
                for (u32 r = 0; r < ROWS; r++) {
                    const Quad<Word> quad = items.unpack(packed[r]);
                    Acc before[QUAD];
#pragma unroll
                    for (u32 j = 0; j < QUAD; j++)
                        before[j] = so_far[j], so_far[j] = form(so_far[j], form.load(quad.of[j], 0, 0));
                    visit(r, before, so_far);
                }
            };
            walk([&](u32 r, const Acc *, const Acc *so_far) {
#pragma unroll
                for (u32 j = 0; j < QUAD; j++)
                    if (r == ROWS - 1) of_part[part][own + j] = so_far[j];
            });
            __syncthreads();
            if (threadIdx.x < BAND_COLUMNS) {
                Acc so_far = form.identity;
#pragma unroll 8
                for (u32 p = 0; p < BAND_PARTS; p++) {
                    const Acc total = of_part[p][threadIdx.x];
                    of_part[p][threadIdx.x] = so_far;
                    so_far = form(so_far, total);
                }
                of_part[BAND_PARTS][threadIdx.x] = of_tiles;
                of_tiles = form(of_tiles, so_far);
            }
            __syncthreads();
            Acc earlier_parts[QUAD], earlier_tiles[QUAD];
#pragma unroll
            for (u32 j = 0; j < QUAD; j++)
                earlier_parts[j] = of_part[part][own + j], earlier_tiles[j] = of_part[BAND_PARTS][own + j];
            walk([&](u32 r, const Acc *before, const Acc *so_far) {
                Quad<Word> quad;
#pragma unroll
                for (u32 j = 0; j < QUAD; j++)
                    quad.of[j] =
                        result_of(form, earlier_tiles[j], earlier_parts[j], out.exclusive ? before[j] : so_far[j]);
                if (first + r * inner < end) store_quad(out.items, out.bytes, first + r * inner, lanes, quad);
            });
        }
    };
    if (!with_lean_form(op, in, scan)) scan(op, in);
}

// A block alone moves so much that half the processors keep up with two walks.
bool bands_pay(const device_t &device, const Layout &layout) {
    return layout.parts > 1 && layout.axis.inner >= BAND_COLUMNS && layout.length.bound >= 4 * BAND_PARTS &&
           layout.columns() / BAND_COLUMNS >= device.info.processors * 9 / 20;
}

// With more than one group, there are at most two groups for each GROUP_PARTS parts.
struct Scratch {
    void *of_part, *of_group;

    Scratch(scratch_t &scratch, const hipc_scan_params_t &params) {
        const i64 carries = lesser(params.max_items / LEAST_PART_ROWS, MOST_CARRIES);
        of_part = scratch_take(&scratch, carries, MOST_ACC_BYTES);
        of_group = scratch_take(&scratch, 2 * carries / GROUP_PARTS, MOST_ACC_BYTES);
    }
};

size_t scratch_bytes(const spec_t *spec, i64) {
    scratch_t sizes = scratch_at(nullptr);
    Scratch(sizes, spec->params.scan);
    return sizes.used;
}

template <class Op>
void queue_walks(Queue &queue, const Op &op, Items in, Output out, const Layout &layout, const Scratch &scratch) {
    using Acc = typename Op::Acc;
    const i64 groups = divide_up(layout.parts, GROUP_PARTS), columns = layout.columns();
    if constexpr (MAY_BE_LEAN<Op>)
        if (bands_pay(queue.device, layout))
            return queue.kernel(scan_bands<Op>, layout.axis.outer * divide_up<i64>(layout.axis.inner, BAND_COLUMNS),
                                BAND_THREADS, op, in, out, layout);
    const i64 blocks = queue.striding_blocks(layout.walks(), THREADS, 64);
    const Carries<Acc> carries = {layout.parts > 1 ? static_cast<Acc *>(scratch.of_part) : nullptr,
                                  groups > 1 ? static_cast<Acc *>(scratch.of_group) : nullptr};
    if (carries.of_part) {
        queue.kernel(walk_columns<Op>, blocks, THREADS, op, in, Output{}, layout, carries);
        queue.kernel(scan_totals<Op>, divide_up<i64>(groups * columns, THREADS), THREADS, op, carries.of_part,
                     layout.parts, columns, carries.of_group);
    }
    if (carries.of_group)
        queue.kernel(scan_totals<Op>, divide_up<i64>(columns, THREADS), THREADS, op, carries.of_group, groups,
                     columns, nullptr);
    queue.kernel(walk_columns<Op>, blocks, THREADS, op, in, out, layout, carries);
}

// The length is not 0.
hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *erased_job) {
    const auto &job = *static_cast<const scan_job_t *>(erased_job);
    const hipc_scan_params_t &params = spec->params.scan;
    if (job.axis.outer == 0 || job.axis.inner == 0) return HIPC_OK;
    Queue queue(*spec, *launch);
    scratch_t memory = scratch_at(launch->scratch);
    const Scratch scratch(memory, params);
    const Items in = {job.in, u32(dtype_bytes(params.type))};
    const Output out = {job.out, u32(dtype_bytes(params.output_type)), (params.flags & HIPC_SCAN_EXCLUSIVE) != 0};
    with_quad_scan_operator(operation_of(params, job.initial), 0,
                            [&](auto op) { queue_walks(queue, op, in, out, Layout(queue, job.axis), scratch); });
    return queue.status();
}

} // namespace

// One form of gpu_scan.
DEFINE_NAMED_PRIMITIVE(scan_axis, load_kernels, scratch_bytes, nullptr, nullptr, run);

} // namespace hipc
