// A CSR matrix times a vector: a segmented sum of products that are made as they are needed.
#include "operators.cuh"
#include "segment_fold.cuh"

namespace hipc {
namespace {

// How long a share takes depends on its columns. With several waves, the faster processors take more shares.
constexpr u32 GRID_WAVES = 4;

template <class Real> struct Add {
    static constexpr Real identity = 0;
    __device__ Real operator()(Real a, Real b) const { return a + b; }
};

// Copies 16-byte vectors that are used once.
template <u32 N, class T> __device__ void load_pack(T *to, const T *from) {
#pragma unroll
    for (u32 v = 0; v < N * sizeof(T) / 16; v++) {
        const uint4 vector = load_streaming(reinterpret_cast<const uint4 *>(from) + v);
        __builtin_memcpy(to + v * 16 / sizeof(T), &vector, 16);
    }
}

// The Source of segment_fold.cuh for the products. Index is unsigned.
template <class Real, class Index> struct ProductSource {
    using Acc = Real;
    static constexpr u32 PER_PACK = 4, UNIT = 8, LONG = 1024, END_COST = 3, WAVES = GRID_WAVES;

    Add<Real> op;
    const Index *column_indices;
    const Real *values, *x;
    Real *y;
    Real alpha, beta;
    Index origin;
    Index columns; // capped, so that no negative index is below it
    u32 pack_skew;
    bool packed; // the indices and the values start their packs at the same entries

    ProductSource(const spmv_job_t &job, u32 origin)
        : column_indices(static_cast<const Index *>(job.column_indices)),
          values(static_cast<const Real *>(job.values)), x(static_cast<const Real *>(job.x)),
          y(static_cast<Real *>(job.y)), alpha(Real(job.alpha)), beta(Real(job.beta)), origin(origin),
          columns(Index(lesser<u64>(job.columns, ~Index(0) / 2 + 1 - origin))),
          pack_skew(reinterpret_cast<uintptr_t>(column_indices) / sizeof(Index) % PER_PACK),
          packed((reinterpret_cast<uintptr_t>(values) - pack_skew * sizeof(Real)) % 16 == 0) {}

    struct Entries {
        Index columns[UNIT];
        Real values[UNIT];
    };

    // Reads the entries whose bits are set, `stride` apart.
    __device__ Entries load_each(i64 first, u32 stride, u32 mask) const {
        Entries entries = {};
#pragma unroll
        for (u32 k = 0; k < UNIT; k++) {
            if (!(mask & 1u << k)) continue;
            entries.columns[k] = load_streaming(column_indices + first + k * stride);
            entries.values[k] = bit_cast<Real>(
                load_streaming(reinterpret_cast<const WordFor<Real> *>(values) + first + k * stride));
        }
        return entries;
    }

    __device__ Entries load_packs(i64 first, u32 length) const {
        Entries entries = {};
#pragma unroll
        for (u32 k = 0; k < UNIT; k += PER_PACK) {
            if (k && k >= length) continue;
            load_pack<PER_PACK>(entries.columns + k, column_indices + first + k);
            load_pack<PER_PACK>(entries.values + k, values + first + k);
        }
        return entries;
    }

    // What does not count becomes 0 * 0. With no flags to keep, all the reads of x are in flight together.
    __device__ Real sum_products(Entries entries, u32 mask) const {
        Real factors[UNIT], sum = 0;
#pragma unroll
        for (u32 k = 0; k < UNIT; k++) {
            const Index column = entries.columns[k] - origin;
            const bool counts = mask & 1u << k && column < columns;
            factors[k] = counts ? x[column] : 0;
            if (!counts) entries.values[k] = 0;
        }
#pragma unroll
        for (u32 k = 0; k < UNIT; k++) sum += entries.values[k] * factors[k];
        return sum;
    }

    __device__ u32 skew() const { return pack_skew; }

    __device__ Real fold_unit(Unit unit) const {
        const auto [first, length, mask, whole] = unit;
        return sum_products(whole && packed ? load_packs(first, length) : load_each(first, 1, mask), mask);
    }

    __device__ Real fold_long(span_t piece) const {
        Real sum = 0;
#pragma unroll 1
        for (i64 first = piece.begin + lane_id(); first < piece.end; first += UNIT * WARP) {
            const u32 mask = (1u << divide_up(u32(lesser<i64>(piece.end - first, UNIT * WARP)), WARP)) - 1;
            sum += sum_products(load_each(first, WARP, mask), mask);
        }
        return sum;
    }

    // The reads of x take the time, not those of the matrix.
    __device__ void prefetch(i64, i64) const {}

    __device__ void finish(i64 row, Real sum, i64) const {
        const Real result = beta == 0 ? alpha * sum : alpha * sum + beta * y[row];
        store_streaming(reinterpret_cast<WordFor<Real> *>(y + row), bit_cast<WordFor<Real>>(result));
    }
};

size_t scratch_bytes(const spec_t *, i64) {
    scratch_t sizes = scratch_at(nullptr);
    FoldScratch(sizes, GRID_WAVES);
    return sizes.used;
}

size_t state_bytes(const spec_t *) { return ARRIVALS_BYTES; }

const char *describe(const spec_t *, i64) { return "rows and entries in equal shares"; }

template <class Real, class Index>
hipc_status_t multiply(const spec_t &spec, const launch_t &launch, const spmv_job_t &job) {
    const u32 origin = spec.params.spmv.flags & HIPC_SPMV_ONE_BASED ? 1 : 0;
    const ProductSource<Real, Index> source(job, origin);
    const Index *const offsets = static_cast<const Index *>(job.row_offsets);
    const segments_t rows = {job.rows, 0, 0, offsets, offsets + 1, sizeof(Index) == 8};
    Queue queue(spec, launch);
    scratch_t memory = scratch_at(launch.scratch);
    queue_fold(queue, launch, FoldScratch(memory, GRID_WAVES), source, csr_shares({rows, queue.count(), origin}),
               double(launch.count));
    return queue.status();
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *erased_job) {
    const auto &job = *static_cast<const spmv_job_t *>(erased_job);
    if (job.rows == 0) return HIPC_OK;
    const bool wide = spec->params.spmv.index_type == HIPC_I64;
    if (spec->params.spmv.type == HIPC_F32)
        return (wide ? multiply<float, u64> : multiply<float, u32>)(*spec, *launch, job);
    return (wide ? multiply<double, u64> : multiply<double, u32>)(*spec, *launch, job);
}

} // namespace

DEFINE_PRIMITIVE(spmv, load_kernels, scratch_bytes, state_bytes, describe, run);

} // namespace hipc
