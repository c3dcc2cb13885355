// Quantiles and k-th items: one search for the places of many points.
#include "bracket.cuh"
#include "points.cuh"
#include "rows.cuh"

namespace hipc::selection {
namespace {

constexpr u32 LEAST_DIGIT_BITS = 4;
constexpr i64 LEAST_BRACKETED_PER_PROCESSOR = 1 << 17; // a shorter row is read in less time than a sample takes

template <class K> struct Quantiles : Points<K> {
    using Key = K;
    static constexpr u32 BIN_BITS = sizeof(K) < 4 ? 11 : 12;
    static constexpr bool CUTS_BEST = false;
    static constexpr bool BRACKETS = sizeof(K) >= 4; // narrower keys take few passes anyway

    i64 least_bracketed;

    struct State {
        Search<K, 2 * POINTS_AT_ONCE> search;
        Bracket<K> bracket;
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
        state.bracket.stage = Bracket<K>::NONE;
        state.greatest = 0;
        state.done = row.length <= MOST_WARP_LENGTH;
    }

    __device__ void bracket(State &state, const Row &row, const Room<K> &room, const Bins &bins,
                            float share) const {
        if (!BRACKETS || row.length < least_bracketed) return;
        u64 first = UINT64_MAX, last = 0;
        for (u32 cut = 0; cut < cuts(); cut++)
            first = lesser(first, state.search.wanted[cut]), last = greater(last, state.search.wanted[cut]);
        const float length = float(row.length);
        state.bracket.guess(this->in + row.begin, row.length, float(first) / length, float(last) / length, share,
                            room, bins, this->order);
    }

    __device__ void pass(const State &state, const Row &, Slice<K> &slice, const Bins &bins) const {
        if (BRACKETS && state.bracket.stage == Bracket<K>::GUESSED)
            return state.bracket.count(bins, slice, this->order);
        if (state.bracket.stage == Bracket<K>::MISSED) slice.copied = NOT_COPIED;
        state.search.fill(bins, slice, this->order, Counter{}, false);
    }

    __device__ void conclude(State &state, const Row &row, const Bins &bins) const {
        if (threadIdx.x == 0) state.greatest = greater<u64>(state.greatest, bins.hull->greatest);
        if (BRACKETS && __syncthreads_or(state.bracket.stage == Bracket<K>::GUESSED)) {
            state.bracket.conclude(state.search, bins);
        } else {
            if (threadIdx.x == 0) state.bracket.stage = Bracket<K>::NONE;
            bins.accumulate();
            state.search.narrow(bins);
        }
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
                           {}},
                          LEAST_BRACKETED_PER_PROCESSOR * queue.device.info.processors};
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
        const u32 passes =
            passes_for(sizeof(K), task.BIN_BITS, task.cuts()) + (task.BRACKETS && longest >= task.least_bracketed);
        if (longest > MOST_WARP_LENGTH)
            Rows<Quantiles<K>>::run(queue, task, count, segments, scratch, passes, false,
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
