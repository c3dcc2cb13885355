// Quantiles and k-th items: one search for the places of many points. In very short rows a thread compares all
// pairs, and in short ones a warp finds a rank bit by bit.
#include "quantiles.h"
#include "rows.cuh"

namespace hipc::selection {
namespace {

constexpr u32 POINTS_AT_ONCE = 64, LEAST_DIGIT_BITS = 4;
constexpr u32 SHORT_THREADS = 64, MOST_SHORT_LENGTH = 48;
constexpr u32 WARPS_THREADS = 128, MOST_WARP_LENGTH = 1024;

// Some of a call's points.
template <class K> struct Points {
    const K *in;
    void *out; // of the first of them
    segments_t segments;
    Count items;
    KeyOrder<K> order;
    hipc_dtype_t type;
    bool interpolates;
    u32 count;
    u64 wanted[POINTS_AT_ONCE];

    __device__ span_t span(i64 segment) const { return segment_span(&segments, segment, items.get()); }
    __device__ point_t locate(u32 point, i64 length) const {
        return locate_point(interpolates, wanted[point], length);
    }

    __device__ void write(u32 point, i64 segment, i64 length, const point_ranks_t &ranks) const {
        const u64 bits = length ? point_result(type, interpolates, &ranks, locate(point, length).fraction)
                                : point_result(type, interpolates, nullptr, 0);
        const i64 at = point * segments.count + segment;
        if (quantile_type(type, interpolates) == type)
            static_cast<K *>(out)[at] = K(bits);
        else
            static_cast<u64 *>(out)[at] = bits;
    }
};

template <class K>
__global__ void __launch_bounds__(SHORT_THREADS) compare_all_pairs(const __grid_constant__ Points<K> points) {
    __shared__ K ranks[MOST_SHORT_LENGTH][SHORT_THREADS];
    for (i64 at = grid_thread(); at < points.segments.count * points.count; at += grid_threads()) {
        const i64 segment = at / points.count;
        const span_t span = points.span(segment);
        const u32 point = u32(at % points.count),
                  length = u32(lesser<i64>(span.end - span.begin, MOST_SHORT_LENGTH + 1));
        if (length > MOST_SHORT_LENGTH) continue;
        const point_t place = points.locate(point, length);
        for (u32 i = 0; i < length; i++) ranks[i][threadIdx.x] = points.order.rank(points.in[span.begin + i]);
        // The item at a place is the greatest that has no more than so many below it.
        K below = 0, above = 0, greatest = 0;
        for (u32 i = 0; i < length; i++) {
            const K rank = ranks[i][threadIdx.x];
            u32 lesser_items = 0;
            for (u32 other = 0; other < length; other++) lesser_items += ranks[other][threadIdx.x] < rank;
            if (lesser_items <= u32(place.below)) below = greater(below, rank);
            if (lesser_items <= u32(place.above)) above = greater(above, rank);
            greatest = greater(greatest, rank);
        }
        points.write(point, segment, length, {below, above, greatest});
    }
}

// A row's ranks, dealt out to a warp. Lanes past its end hold the last rank.
template <class K, u32 ITEMS> struct WarpRow {
    using R = Rank<K>;
    R ranks[ITEMS], greatest = 0;

    __device__ WarpRow(const Points<K> &points, span_t span) {
        const auto exists = [&](u32 j) { return j * WARP + lane_id() < u32(span.end - span.begin); };
        K keys[ITEMS];
#pragma unroll
        for (u32 j = 0; j < ITEMS; j++) keys[j] = points.in[span.begin + (exists(j) ? j * WARP + lane_id() : 0)];
#pragma unroll
        for (u32 j = 0; j < ITEMS; j++) {
            const R rank = points.order.rank(keys[j]);
            greatest = greater(greatest, rank), ranks[j] = exists(j) ? rank : K(~K(0));
        }
        greatest = warp_reduce(greatest, hipc_op_max());
    }

    __device__ u32 count_below(R bound) const {
        LessCounter counter;
#pragma unroll
        for (const R rank : ranks) counter.compare(rank, bound);
        return warp_sum(counter.count());
    }

    __device__ R least_from(R bound) const {
        R least = ~R(0);
#pragma unroll
        for (const R rank : ranks) least = lesser(least, rank >= bound ? rank : ~R(0));
        return ~warp_reduce(~least, hipc_op_max());
    }

    // It stops at a bound that has just so many items below it.
    __device__ R rank_at(u32 place) const {
        R bound = 0;
#pragma unroll 1
        for (R bit = R(1) << (8 * sizeof(K) - 1); bit; bit /= 2) {
            const u32 below = count_below(bound | bit);
            if (below <= place) bound |= bit;
            if (below == place) break;
        }
        return least_from(bound);
    }

    __device__ point_ranks_t ranks_at(point_t place) const {
        const R below = rank_at(u32(place.below));
        const bool same = below == greatest || count_below(below + 1) > u32(place.above);
        return {below, same ? below : least_from(below + 1), greatest};
    }
};

// Takes the rows that are longer than `shorter`, up to MOST items.
template <class K, u32 MOST>
__global__ void __launch_bounds__(WARPS_THREADS)
    search_by_warps(const __grid_constant__ Points<K> points, u32 shorter) {
    constexpr u32 ITEMS = MOST / WARP;
    for (i64 segment = grid_thread() / WARP; segment < points.segments.count; segment += grid_threads() / WARP) {
        const span_t span = points.span(segment);
        const i64 length = span.end - span.begin;
        if (length <= shorter || length > MOST) continue;
        const auto search = [&](const auto &row) {
            for (u32 first = 0; first < points.count; first += WARP) {
                point_ranks_t own{};
                for (u32 point = first; point < lesser(points.count, first + WARP); point++) {
                    const point_ranks_t found = row.ranks_at(points.locate(point, length));
                    if (point == first + lane_id()) own = found;
                }
                if (first + lane_id() < points.count) points.write(first + lane_id(), segment, length, own);
            }
        };
        if (length <= ITEMS * WARP / 2)
            search(WarpRow<K, ITEMS / 2>(points, span));
        else
            search(WarpRow<K, ITEMS>(points, span));
    }
}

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
    const i64 longest = segments.begin ? count : lesser(segments.length, count);
    const bool all_whole = !segments.begin && !queue.count().on_device &&
                           (segments.count - 1) * segments.stride + segments.length <= count;
    const i64 shortest = all_whole ? longest : 0;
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
