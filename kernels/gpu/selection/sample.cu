// Sampling: the best logit, top-k's cut by count, top-p's cut by weight, and a walk over the kept weights.
#include "guess.cuh"
#include "kept.cuh"
#include "sampling.h"

namespace hipc::selection {
namespace {

constexpr i64 ROWS_THAT_GUESS = 12;

template <class K> struct Weigher {
    sampling_t sampling;
    float best;
    bool is_f16;

    __device__ float logit_of(K key) const {
        if constexpr (sizeof(K) == 4) return bit_cast<float>(key);
        return is_f16 ? half_to_float(u16(key)) : bf16_to_float(u16(key));
    }

    __device__ u64 operator()(K key) const { return logit_weight(&sampling, best, logit_of(key)); }
};

// Measures items by weight, but for those that tie at top-k's cut. A thread adds up its neighbours in one bin
// first, as equal logits would otherwise queue for it.
template <class K> struct WeightAdder {
    Weigher<K> weigh;
    u32 cut;
    u32 open_bin = 0;
    u64 sum = 0;

    __device__ void add(const Bins &bins, u32 bin, u32 rank, K key) {
        if (bin != open_bin) finish(bins);
        open_bin = bin;
        if (rank != cut) sum += weigh(key);
    }

    __device__ void finish(const Bins &bins) {
        if (sum) bins.add(open_bin, sum);
        sum = 0;
    }
};

template <class K> struct Sampler {
    using Key = K;
    static constexpr u32 BIN_BITS = bin_bits_for(sizeof(K));
    static constexpr bool CUTS_BEST = true;

    // The first pass of each search also does something else: it finds the best logit, or the total weight.
    enum Phase : u32 { BEST, FIRST_COUNT, COUNT, FIRST_WEIGHT, WEIGHT, TALLY, DRAW };

    struct State {
        Search<K, 1> search;
        Weigher<K> weigh;
        Cut cut;
        u64 total; // of the kept weights, once it is known
        u32 best_rank, guessed_rank;
        Phase phase;
        bool done;
    };

    sample_job_t job;
    Count count;
    KeyOrder<K> order;
    bool is_f16, wide;

    __device__ const K *items() const { return static_cast<const K *>(job.logits); }
    __device__ span_t span(i64 segment) const { return segment_span(&job.segments, segment, count.get()); }

    __device__ void begin(State &state, const Row &row) const {
        if (threadIdx.x) return;
        state.weigh = {row_sampling(&job, wide, row.segment, row.length), 0, is_f16};
        state.search.start(1, 0, state.search.LAST_RANK);
        state.search.wanted[0] = u64(state.weigh.sampling.top_k);
        state.phase = state.weigh.sampling.top_k > 1 ? FIRST_COUNT : BEST;
        state.done = false;
        store_index(job.positions, wide, row.segment, -1);
    }

    __device__ bool guess(State &state, const Row &, Slice<K> &slice, const Bins &bins) const {
        const sampling_t &sampling = state.weigh.sampling;
        if (!sampling.top_k && sampling.top_p == 1) return false;
        const u32 rank = copy_best_items(slice, bins, order, u32(sampling.top_k));
        if (threadIdx.x == 0) state.guessed_rank = rank;
        return false;
    }

    __device__ void pass(const State &state, const Row &row, Slice<K> &slice, const Bins &bins) const {
        const Weigher<K> weigh = state.weigh;
        if (state.phase == FIRST_WEIGHT && slice.is_copied() && !weigh.sampling.top_k)
            weigh_rest(state, slice, bins);
        switch (state.phase) {
        case BEST: return find_best(slice, bins);
        case FIRST_COUNT:
        case COUNT: return state.search.fill(bins, slice, order, Counter{}, true);
        case FIRST_WEIGHT:
        case WEIGHT: return state.search.fill(bins, slice, order, WeightAdder<K>{weigh, u32(state.cut.rank)}, true);
        case TALLY: return tally_slice(row, slice, bins, order, state.cut, weigh);
        case DRAW: break;
        }
        const u64 drawn = drawn_weight(&weigh.sampling, state.total);
        visit_kept(row, slice, order, state.cut, drawn, drawn + 1, weigh,
                   [&](u32 index, K, u64 before, u64 weight) {
                       if (before <= drawn && drawn - before < weight)
                           store_index(job.positions, wide, row.segment, slice.position(index));
                   });
    }

    __device__ void conclude(State &state, const Row &row, const Bins &bins) const {
        const Phase phase = state.phase;
        if (phase >= FIRST_COUNT && phase <= WEIGHT)
            bins.accumulate();
        else
            __syncthreads();
        if (threadIdx.x == 0) before_narrowing(state, row, bins);
        __syncthreads();
        if (state.done || (state.phase != COUNT && state.phase != WEIGHT)) return;
        state.search.narrow(bins);
        const bool found = state.search.is_found();
        __syncthreads(); // what follows begins another search
        if (found && threadIdx.x == 0) after_search(state, row);
    }

private:
    __device__ u32 undrawable() const { return order.rank(K(order.sign | order.infinity)); }

    __device__ void find_best(const Slice<K> &slice, const Bins &bins) const {
        u32 least = undrawable();
        slice.for_each_tile([&](const ThreadTile<K> &tile) {
            const TileRanks<K> ranks = tile.ranks(order);
#pragma unroll
            for (u32 j = 0; j < THREAD_ITEMS; j++)
                if (tile.exists(j)) least = lesser(least, ranks.of[j]);
            return true;
        });
        bins.widen_hull(least, least);
    }

    __device__ static u64 own_weight(const Slice<K> &slice, const Weigher<K> &weigh) {
        u64 sum = 0;
        slice.for_each_tile([&](const ThreadTile<K> &tile) {
            if (tile.is_whole()) {
#pragma unroll
                for (const K key : tile.keys) sum += weigh(key);
            } else if (tile.existing) {
                sum += tally_tile(tile, {tile.existing, 0}, weigh).lesser;
            }
            return true;
        });
        return sum;
    }

    // The last bin gets the weight that a guessed copy lacks. A copy that lacks some of top-p's items is dropped,
    // without a read of the row if the sample shows that.
    __device__ void weigh_rest(const State &state, Slice<K> &slice, const Bins &bins) const {
        const Weigher<K> weigh = state.weigh;
        Slice<K> whole = slice;
        whole.copied = NOT_COPIED;
        const Sample<K> sample{whole};
        const ThreadTile<K> tile = sample.own_tile();
        const u32 beyond = tile.ranks(order).within(state.guessed_rank, state.search.LAST_RANK) & tile.existing;
        RunningSum<u64> copied, sampled, total;
        copied.add(own_weight(slice, weigh));
        __syncthreads();
        sampled.add(tally_tile(tile, {beyond, 0}, weigh).lesser);
        __syncthreads();
        const float top_p = weigh.sampling.top_p;
        if (float(sampled.total) * top_p <= 2 * float(copied.total) * sample.share() * (1 - top_p)) {
            total.add(own_weight(whole, weigh));
            if (nucleus_weight(&weigh.sampling, total.total) <= copied.total) {
                if (threadIdx.x == 0) bins.add(bins.size() - 1, total.total - copied.total);
                return;
            }
        }
        slice = whole;
    }

    // The rest is done by one thread.

    __device__ void before_narrowing(State &state, const Row &row, const Bins &bins) const {
        const Phase phase = state.phase;
        if (phase == BEST || phase == FIRST_COUNT) {
            state.best_rank = u32(bins.hull->least);
            state.weigh.best = state.weigh.logit_of(order.key_of(K(state.best_rank)));
            state.done = state.best_rank == 0 || state.best_rank == undrawable();
            if (phase == FIRST_COUNT || state.done)
                state.phase = COUNT;
            else if (state.weigh.sampling.top_k == 1)
                keep_weight(state, row, state.best_rank, 1, 1);
            else
                keep_count(state, undrawable(), 0);
        } else if (phase == FIRST_WEIGHT) {
            const u64 better = bins.get(bins.size() - 1);
            const u64 wanted = nucleus_weight(&state.weigh.sampling, state.cut.measure_of({better, UINT64_MAX}));
            state.search.wanted[0] = state.total = wanted;
            state.phase = WEIGHT;
            if (wanted > better) keep_weight(state, row, state.cut.rank, wanted, wanted - better);
        } else if (phase == TALLY) {
            state.total = state.cut.measure_of({bins.get(0), bins.get(1)});
            state.phase = DRAW;
        } else {
            state.done = phase == DRAW;
        }
    }

    __device__ void after_search(State &state, const Row &row) const {
        const Search<K, 1> &search = state.search;
        if (state.phase == COUNT)
            keep_count(state, search.limit, search.wanted[0]);
        else
            keep_weight(state, row, search.limit, state.total, search.wanted[0]);
    }

    __device__ void keep_count(State &state, u32 rank, u64 ties) const {
        const u64 weight = state.weigh(order.key_of(K(rank)));
        state.cut = {rank, weight ? ties : 0, weight};
        state.search.start(1, state.best_rank, rank - !weight);
        state.phase = state.weigh.sampling.top_p < 1 ? FIRST_WEIGHT : TALLY;
    }

    // Of the wanted weight, the ties at the rank must give what is `missing`.
    __device__ void keep_weight(State &state, const Row &row, u64 rank, u64 wanted, u64 missing) const {
        const u64 weight = state.weigh(order.key_of(K(rank)));
        state.cut = {rank, divide_up(missing, weight), weight};
        state.total = wanted - missing + state.cut.ties * weight;
        state.phase = row.slices ? TALLY : DRAW;
    }
};

template <class Visit> auto with_sampler(const spec_t *spec, Visit visit) {
    return spec->params.sample.type == HIPC_F32 ? visit(Sampler<u32>{}) : visit(Sampler<u16>{});
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    return with_sampler(spec, [&](auto sampler) {
        return Rows<decltype(sampler)>::scratch_bytes(*spec->device, count, spec->params.sample.max_segments);
    });
}

const char *describe(const spec_t *, i64) {
    return "radix selection by count and by weight, then a walk over what is kept";
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *untyped_job) {
    const auto &job = *static_cast<const sample_job_t *>(untyped_job);
    const hipc_sample_params_t &params = spec->params.sample;
    Queue queue(*spec, *launch);
    with_sampler(spec, [&](auto sampler) {
        using Task = decltype(sampler);
        const u32 search = passes_for(sizeof(typename Task::Key), Task::BIN_BITS, 1);
        const u32 passes =
            (job.top_ks || job.top_k > 1 ? search : 1) + (job.top_ps || job.top_p < 1 ? search : 0) + 2;
        sampler = {job, queue.count(), KeyOrder<typename Task::Key>(key_order(params.type, true)),
                   params.type == HIPC_F16, params.index_type == HIPC_I64};
        // Top-p alone reads a row twice, so few rows are still better split.
        const bool guess_pays =
            job.top_ks || job.top_k || ((job.top_ps || job.top_p < 1) && job.segments.count >= ROWS_THAT_GUESS);
        Rows<Task>::run(queue, sampler, launch->count, job.segments, launch->scratch, passes, guess_pays);
    });
    return queue.status();
}

} // namespace
} // namespace hipc::selection

namespace hipc {
DEFINE_PRIMITIVE(sample, load_kernels, selection::scratch_bytes, nullptr, selection::describe, selection::run);
}
