// One result for each segment.
#include "reduce_items.cuh"
#include "segment_fold.cuh"
#include "segment_offsets.cuh"
#include "short_rows.cuh"

namespace hipc {
namespace {

// A second wave would cost more, in its blocks' searches, than its balance gains.
constexpr u32 GRID_WAVES = 1;

// Long segments that fill no more of the L2 cache are likely to be there, and are worth keeping.
constexpr i32 CACHED_PERCENT = 85;

// The Source of segment_fold.cuh for an array of items.
template <class Op> struct ItemSource {
    using In = typename Op::In;
    using Acc = typename Op::Acc;
    static constexpr u32 PER_PACK = PACK_ITEMS<In>, UNIT = lesser<u32>(32, 64 / sizeof(In));
    static constexpr u32 LONG = lesser<u32>(1024, 4096 / sizeof(In)), END_COST = 13 * UNIT / 8, WAVES = GRID_WAVES;
    static constexpr u32 DEALT_UNIT = UNIT, KEPT_UNIT = UNIT / 2, PREFETCH_BYTES = 4096;
    static constexpr bool STREAMS_OFFSETS = false;

    Op op;
    const In *in;
    Results results;
    bool cached, has_all_items; // else the count is only a bound

    __device__ Acc fold_long(span_t piece, Threads group) const {
        return fold_items(op, in, piece.begin, piece.end, group.thread, group.threads, group.cached);
    }

    __device__ LengthSums length_sums(const Partitions &partitions) const {
        return complete_lengths(partitions.length_sums, partitions.list);
    }

    __device__ u32 skew() const { return items_past_boundary(in, PER_PACK); }

    template <u32 N> struct Packs { uint4 of[N / PER_PACK]; };

    template <u32 N> __device__ Packs<N> load_unit(Unit<N> unit) const {
        Packs<N> packs = {};
#pragma unroll
        for (u32 p = 0; p < N / PER_PACK; p++)
            if (unit.has_any(p * PER_PACK, PER_PACK))
                packs.of[p] = load_streaming(reinterpret_cast<const uint4 *>(in + unit.first) + p);
        return packs;
    }

    template <u32 N> __device__ Acc fold_unit(Unit<N> unit, const Packs<N> &packs) const {
        const auto [first, mask] = unit;
        Acc acc = op.identity;
        // Besides being faster, this branch keeps the compiler from putting loads off until their items are needed.
        if constexpr (!HAS_POSITION<Op>)
            if (mask == first_bits(N)) {
#pragma unroll
                for (const uint4 &pack : packs.of) acc = op(acc, fold_pack(op, bit_cast<ItemPack<In>>(pack)));
                return acc;
            }
#pragma unroll
        for (u32 i = 0; i < N; i++) {
            const In item = bit_cast<ItemPack<In>>(packs.of[i / PER_PACK])[i % PER_PACK];
            if (mask & 1u << i) acc = op(acc, load_item(op, item, first + i));
        }
        return acc;
    }

    __device__ void prefetch(i64 first, i64 items) const {
        first -= items_past_boundary(in + first, PER_PACK);
        if (has_all_items && first >= 0 && first + i64(PREFETCH_BYTES / sizeof(In)) <= items)
            prefetch_range(in + first, PREFETCH_BYTES);
    }

    __device__ void finish(i64 s, Acc acc, i64 begin) const { write_result(op, results, s, acc, in, begin); }
};

struct Scratch {
    FoldScratch fold;
    LengthScratch length_sums;

    Scratch(scratch_t &scratch, const spec_t &spec)
        : fold(scratch, GRID_WAVES), length_sums(scratch, spec.params.reduce.max_segments) {}
};

size_t scratch_bytes(const spec_t *spec, i64) {
    scratch_t sizes = scratch_at(nullptr);
    Scratch(sizes, *spec);
    return sizes.used;
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *erased_job) {
    const auto &job = *static_cast<const reduce_job_t *>(erased_job);
    if (job.segments.count == 0) return HIPC_OK;
    Queue queue(*spec, *launch);
    scratch_t memory = scratch_at(launch->scratch);
    const Scratch scratch(memory, *spec);
    const Measured measured = measure(queue, job.segments, scratch.length_sums);
    const Results results = {job.out, job.positions, dtype_bytes(spec->params.reduce.output_type)};
    with_reduce_operator(operation_of(spec->params.reduce, job.initial), [&](auto op) {
        using Source = ItemSource<decltype(op)>;
        const auto *const in = static_cast<const typename Source::In *>(job.in);
        if (queue_short_rows(queue, op, in, job.segments, results)) return;
        const bool cached =
            launch->count / Source::LONG >= job.segments.count &&
            launch->count <= queue.device.cache_bytes / 100 * CACHED_PERCENT / i32(sizeof(typename Source::In));
        const Source source = {op, in, results, cached, !(spec->params.reduce.flags & HIPC_REDUCE_UNKNOWN_COUNT)};
        queue_fold(queue, *launch, scratch.fold, source, measured.partitions, measured.items);
    });
    return queue.status();
}

} // namespace

// One form of gpu_reduce.
DEFINE_NAMED_PRIMITIVE(segmented_reduce, load_kernels, scratch_bytes, nullptr, nullptr, run);

} // namespace hipc
