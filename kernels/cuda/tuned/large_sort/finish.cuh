// The last step: a block gathers a bucket, counts its items into bins, ranks them inside each bin by comparing, and
// writes them to the output. Blocks stay, so that the next bucket can arrive while one is ranked.
#pragma once

#include "bins.cuh"
#include "gather.cuh"

namespace hipc::large {

constexpr u32 THREAD_BINS = 16;

// One kernel serves blocks of any multiple of FINISH_STEP threads from FAN up, and so every size of shared memory.
constexpr u32 FINISH_STEP = 128;

template <class K, class V, Method METHOD> struct FinishLayout {
    static constexpr bool PAIRS = VALUE_BYTES<V> != 0, TAGGED = PAIRS || METHOD == PIECEWISE;
    static constexpr u32 ROWS = BUCKET_ITEMS<K, V>, PADDING = 8;
    using Tag = std::conditional_t<PAIRS, u32, u16>; // an item's bin, and above that its position

    u32 tags, pivots, starts, values, map, bytes; // offsets; the keys come first

    __host__ __device__ explicit FinishLayout(u32 threads) {
        const u32 room = threads * ROWS + PADDING;
        tags = room * sizeof(K);
        pivots = greater(tags, TREE_BYTES);
        starts = tags + (TAGGED ? room * sizeof(Tag) : 0);
        if (METHOD == PIECEWISE) starts = greater(starts, pivots + PiecewiseBins<K, PAIRS>::TABLE_BYTES);
        values = starts + (threads * THREAD_BINS + PADDING) * sizeof(u16);
        map = values + room * VALUE_BYTES<V>;
        bytes = map + threads * ROWS / 8;
    }
};

template <class K, class V, Method METHOD> class Finish {
    using Layout = FinishLayout<K, V, METHOD>;
    using Tag = typename Layout::Tag;
    static constexpr bool PAIRS = Layout::PAIRS, TAGGED = Layout::TAGGED;
    static constexpr u32 ROWS = Layout::ROWS;
    static constexpr u32 STRIDE = METHOD == LINEAR ? 2 : 4; // comparisons between two tests for the end of a bin
    static constexpr u32 PATIENCE = METHOD == LINEAR ? LINEAR_PATIENCE : PIECEWISE_PATIENCE;
    using Linear = LinearBins<K, PAIRS>;
    using Piecewise = PiecewiseBins<K, PAIRS>;
    static constexpr u32 BIN_MASK = Piecewise::EXACT - 1;

public:
    __device__ Finish(const Sort<K> &sort, const Layout &layout, Items<K, V> from, const Output<K, V> &out)
        : sort_(sort), layout_(layout), from_(from), out_(out), map_{shared_at<u32>(layout.map)} {}

    __device__ void run(bool large) {
        __shared__ Bucket<K> ring[3]; // this bucket, the next one, and the one after, which is on its way
        const u32 jobs = sort_.jobs.counters->jobs[METHOD][large];
        const auto fetch = [&](u32 slot, u32 job) {
            if (threadIdx.x < sizeof(Bucket<K>) / 4)
                copy_async<4>(reinterpret_cast<u32 *>(ring + slot) + threadIdx.x,
                              reinterpret_cast<u32 *>(sort_.jobs.at(METHOD, large, lesser(job, jobs - 1))) +
                                  threadIdx.x);
        };
        if (blockIdx.x >= jobs) return;
        fetch(0, blockIdx.x);
        fetch(1, blockIdx.x + gridDim.x);
        await_copies();
        __syncthreads();
        map_.find(sort_.runs, ring[0].span, sources_);
        load_keys();
        for (u32 job = blockIdx.x, slot = 0; job < jobs; job += gridDim.x, slot = (slot + 1) % 3) {
            __syncthreads();
            fetch((slot + 2) % 3, job + 2 * gridDim.x);
            sort_bucket(ring[slot], ring[(slot + 1) % 3].span);
        }
    }

private:
    template <class T> __device__ static T *shared_at(u32 offset) {
        return reinterpret_cast<T *>(dynamic_shared() + offset);
    }
    __device__ K *staged_keys() const { return shared_at<K>(0); }
    __device__ Tag *tags() const { return shared_at<Tag>(layout_.tags); }
    __device__ u16 *starts() const { return shared_at<u16>(layout_.starts); }
    __device__ uint4 &my_bins(u32 half) const {
        return shared_at<uint4>(layout_.starts)[half * blockDim.x + threadIdx.x];
    }
    __device__ static u32 bin_count() { return blockDim.x * THREAD_BINS; }
    __device__ static bool warp_has_items(u32 count) { return warp_id() * ROWS * WARP < count; }
    __device__ static bool exists(u32 row, u32 count) { return i32(row * WARP) < i32(count - place_of<ROWS>(0)); }

    // The steps of finding the next bucket's items share this one's barriers.
    __device__ void sort_bucket(const Bucket<K> &bucket, const Span &next) {
        const u32 count = bucket.span.count, peeked = map_.peek(sort_.runs, next);
        const Linear linear(bucket.keys, count, bin_count());
        if (warp_has_items(count)) load_values();
        map_.clear();
        my_bins(0) = my_bins(1) = {};
        u32 slots[ROWS]; // an item's bin, and in the high half its order of arrival there
        if constexpr (METHOD == LINEAR) {
            __syncthreads();
            if (warp_has_items(count)) count_into_bins(linear, count, slots);
        } else {
            if (warp_has_items(count)) stage_in_order();
            __syncthreads();
            const Piecewise piecewise(staged_keys(), bucket.keys, count, bin_count(),
                                      shared_at<char>(layout_.pivots));
            if (warp_has_items(count)) count_into_bins(piecewise, count, slots);
        }
        __syncthreads();
        map_.mark(sort_.runs, next, peeked);
        const bool exact = METHOD == LINEAR && linear.exact;
        const bool crowded = scan_bins(count) > PATIENCE * count && !exact;
        await_copies();
        __syncthreads();
        if (warp_has_items(count)) stage_by_bin(count, slots);
        if (warp_has_items(next.count)) {
            map_.locate(sort_.runs, next, sources_);
            load_keys();
        }
        __syncthreads();
        if (!crowded)
            rank_and_write(bucket.span, linear, exact);
        else if (threadIdx.x == 0)
            sort_.jobs.add(METHOD + 1, bucket);
    }

    __device__ void load_keys() {
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) keys_[row] = from_.keys[sources_[row]];
    }

    __device__ void load_values() const {
        if constexpr (PAIRS) {
#pragma unroll
            for (u32 row = 0; row < ROWS; row++)
                copy_async<sizeof(V)>(shared_at<V>(layout_.values) + place_of<ROWS>(row),
                                      from_.values + sources_[row]);
        }
    }

    __device__ void stage_in_order() const {
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) staged_keys()[place_of<ROWS>(row)] = keys_[row];
    }

    // Two counters share a word. Padding adds nothing, to a word of its own, which is faster than a branch.
    template <class Bins> __device__ void count_into_bins(const Bins &bins, u32 count, u32 (&slots)[ROWS]) const {
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) {
            const u32 wanted = bins(keys_[row], place_of<ROWS>(row)),
                      bin = exists(row, count) ? wanted : 2 * lane_id();
            const u32 half = bin % 2 * 16;
            u32 *const word = shared_at<u32>(layout_.starts) + (bin & BIN_MASK) / 2;
            slots[row] = bin | atomicAdd(word, u32(exists(row, count)) << half) >> half << 16;
        }
    }

    // Turns the counts into starts, and returns about how many comparisons the ranking would take. A thread has
    // eight bins in each half of the array, and the two halves share one scan.
    __device__ u32 scan_bins(u32 count) const {
        __shared__ uint2 warp_totals[WARP];
        u32 words[2][4], sums[2] = {}, squares = 0;
#pragma unroll
        for (u32 half = 0; half < 2; half++) {
            const uint4 counts = my_bins(half);
            memcpy(words[half], &counts, sizeof counts);
#pragma unroll
            for (u32 &word : words[half]) {
                const u32 both = word * 0x10001 >> 16;
                word = sums[half] * 0x10001 + (word << 16);
                sums[half] += both;
                squares += both * both;
            }
        }
        if (METHOD == PIECEWISE && Piecewise::is_exact(8 * threadIdx.x, bin_count())) squares = 0;
        const u32 mine = sums[0] | sums[1] << 16, through = warp_inclusive(mine);
        squares = warp_sum(squares);
        if (lane_id() == WARP - 1) warp_totals[warp_id()] = {through, squares};
        __syncthreads();
        const uint2 totals = lane_id() < blockDim.x / WARP ? warp_totals[lane_id()] : uint2{};
        const u32 before =
            through - mine + warp_sum(lane_id() < warp_id() ? totals.x : 0) + (warp_sum(totals.x) << 16);
#pragma unroll
        for (u32 half = 0; half < 2; half++) {
            const u32 base = (before >> 16 * half & 0xffff) * 0x10001, *const word = words[half];
            my_bins(half) = {word[0] + base, word[1] + base, word[2] + base, word[3] + base};
        }
        if (threadIdx.x < STRIDE) { // the ranking may read past the last item
            starts()[bin_count() + threadIdx.x] = u16(count);
            staged_keys()[count + threadIdx.x] = ~K(0);
            if (PAIRS) tags()[count + threadIdx.x] = Tag(~0u);
        }
        return warp_sum(totals.y);
    }

    __device__ void stage_by_bin(u32 count, const u32 (&slots)[ROWS]) const {
        u32 places[ROWS];
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) places[row] = starts()[slots[row] & BIN_MASK] + (slots[row] >> 16);
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) {
            if (!exists(row, count)) continue;
            staged_keys()[places[row]] = keys_[row];
            if (TAGGED) tags()[places[row]] = Tag(__byte_perm(slots[row], place_of<ROWS>(row), 0x5410));
        }
    }

    // Equal keys rank by position, or without values by where they are staged.
    __device__ u32 rank_in_bin(u32 i, K key, u32 tag, u32 bin) const {
        u32 other = starts()[bin];
        const u32 end = starts()[bin + 1];
        if (end - other == 1) return i;
        u32 negated = -other;
#pragma unroll 1
        do { // whatever lies past the bin's end comes after this item
#pragma unroll
            for (u32 j = 0; j < STRIDE; j++, other++)
                negated = less_if_before(negated, staged_keys()[other], PAIRS ? tags()[other] : other, key,
                                         PAIRS ? tag : i);
        } while (other < end);
        return -negated;
    }

    __device__ void rank_and_write(const Span &span, const Linear &linear, bool exact) const {
        const u32 begin = span.begin, count = span.count;
        for (u32 i = threadIdx.x; i < count; i += blockDim.x) {
            const K key = staged_keys()[i];
            const u32 tag = TAGGED ? tags()[i] : 0, bin = TAGGED ? tag & 0xffff : linear(key, 0);
            const bool settled = !PAIRS && (METHOD == LINEAR ? exact : bin & Piecewise::EXACT);
            const u32 place = begin + (settled ? i : rank_in_bin(i, key, tag, bin));
            if (!PAIRS || out_.keys) out_.keys[place] = sort_.code.decode(key);
            if constexpr (PAIRS) out_.set_value(place, shared_at<V>(layout_.values)[tag >> 16]);
        }
    }

    const Sort<K> &sort_;
    const Layout &layout_;
    const Items<K, V> from_;
    const Output<K, V> &out_;
    const RunMap<ROWS> map_;
    K keys_[ROWS];
    u32 sources_[ROWS];
};

template <class K, class V, Method METHOD>
__global__ void __launch_bounds__(MOST_THREADS)
    finish_kernel(const __grid_constant__ Sort<K> sort, const __grid_constant__ FinishLayout<K, V, METHOD> layout,
                  Items<K, V> from, const __grid_constant__ Output<K, V> out, bool large) {
    Finish<K, V, METHOD>(sort, layout, from, out).run(large);
}

} // namespace hipc::large
