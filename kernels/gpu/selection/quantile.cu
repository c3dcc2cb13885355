// Quantiles and k-th items: one search for the places of many points.
#include "points.cuh"
#include "rows.cuh"

namespace hipc::selection {
namespace {

constexpr u32 LEAST_DIGIT_BITS = 4;

template <class K> struct Quantiles : Points<K> {
    using Key = K;
    static constexpr u32 BIN_BITS = sizeof(K) < 4 ? 11 : 12;
    static constexpr bool CUTS_BEST = false;

    struct State {
        Search<K, 2 * POINTS_AT_ONCE> search;
        u64 greatest;
        bool done;
    };

    __device__ const K *items() const { return this->in; }
    __host__ __device__ u32 cuts() const { return this->count << this->interpolates; }

    __device__ void begin(State &state, const Row &row) const {
        for (u32 cut = threadIdx.x; cut < cuts(); cut += blockDim.x) {
            const point_t place = this->locate(cut >> this->interpolates, row.length);
            state.search.wanted[cut] = u64(cut % 2 ? place.above : place.below) + 1;
        }
        if (threadIdx.x) return;
        state.search.start(cuts(), 0, state.search.LAST_RANK);
        state.greatest = 0;
        state.done = row.length <= MOST_WARP_LENGTH;
    }

    __device__ void pass(const State &state, const Row &, Slice<K> &slice, const Bins &bins) const {
        state.search.fill(bins, slice, this->order, Counter{}, false);
    }

    __device__ void conclude(State &state, const Row &row, const Bins &bins) const {
        if (threadIdx.x == 0) state.greatest = greater<u64>(state.greatest, bins.hull->greatest);
        bins.accumulate();
        state.search.narrow(bins);
        if (!state.search.is_found()) return;
        for (u32 point = threadIdx.x; point < this->count; point += blockDim.x) {
            const auto *const lows = state.search.lows + (point << this->interpolates);
            this->write(point, row.segment, row.length, {lows[0], lows[this->interpolates], state.greatest});
        }
        if (threadIdx.x == 0) state.done = true;
    }
};

template <class K> void launch_points(Queue &queue, hipc_dtype_t type, const quantile_job_t &job, void *scratch) {
    const segments_t &segments = job.segments;
    const i64 count = queue.count().bound, result_bytes = dtype_bytes(quantile_type(type, job.interpolates));
    const i64 longest = longest_segment(segments, count), shortest = shortest_segment(segments, queue.count());
    for (i64 first = 0; first < job.points; first += POINTS_AT_ONCE) {
        Quantiles<K> task{{static_cast<const K *>(job.in),
                           static_cast<char *>(job.out) + first * segments.count * result_bytes,
                           segments,
                           queue.count(),
                           KeyOrder<K>(key_order(type, false)),
                           type,
                           job.interpolates,
                           u32(lesser<i64>(POINTS_AT_ONCE, job.points - first)),
                           {}}};
        memcpy(task.wanted, static_cast<const u64 *>(job.wanted) + first, task.count * sizeof(u64));
        if (shortest <= MOST_SHORT_LENGTH)
            queue.kernel(compare_all_pairs<K>,
                         queue.striding_blocks(segments.count * task.count, SHORT_THREADS, 64), SHORT_THREADS,
                         task);
        const auto by_warps = [&](auto kernel, u32 shorter, u32 most) {
            if (shortest <= most && longest > shorter)
                queue.kernel(kernel, queue.striding_blocks(segments.count, WARPS_THREADS / 32, 64), WARPS_THREADS,
                             task, shorter);
        };
        by_warps(search_by_warps<K, MOST_WARP_LENGTH / 4>, MOST_SHORT_LENGTH, MOST_WARP_LENGTH / 4);
        by_warps(search_by_warps<K, MOST_WARP_LENGTH>, MOST_WARP_LENGTH / 4, MOST_WARP_LENGTH);
        if (longest > MOST_WARP_LENGTH)
            Rows<Quantiles<K>>::run(queue, task, count, segments, scratch,
                                    passes_for(sizeof(K), task.BIN_BITS, task.cuts()), false,
                                    bit_length(task.cuts() - 1) + LEAST_DIGIT_BITS);
    }
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    return with_width(dtype_bytes(spec->params.quantile.type), [&](auto key) {
        return Rows<Quantiles<decltype(key)>>::scratch_bytes(*spec->device, count,
                                                             spec->params.quantile.max_segments);
    });
}

const char *describe(const spec_t *, i64) { return "radix selection of up to 64 points at once"; }

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *job) {
    Queue queue(*spec, *launch);
    const hipc_dtype_t type = spec->params.quantile.type;
    with_width(dtype_bytes(type), [&](auto key) {
        launch_points<decltype(key)>(queue, type, *static_cast<const quantile_job_t *>(job), launch->scratch);
    });
    return queue.status();
}

} // namespace
} // namespace hipc::selection

namespace hipc {
DEFINE_PRIMITIVE(quantile, load_kernels, selection::scratch_bytes, nullptr, selection::describe, selection::run);
}
