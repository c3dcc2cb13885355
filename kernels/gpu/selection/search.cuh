// The core of selection. A cut is the rank at which the count or the weight of a row's items, from the least rank
// on, reaches a wanted measure. Each pass makes a histogram of the next digit, and narrows every cut to one bin.
#pragma once

#include "slice.cuh"

namespace hipc::selection {

using Atomic64 = unsigned long long;

// The least and the greatest rank that a pass counted.
struct Hull {
    Atomic64 least = UINT64_MAX, greatest = 0;
};

// A histogram in shared memory. Each bin is two words, since only atomics of 32 bits are fast there.
struct Bins {
    u32 *words; // the low ones, then the high ones
    u32 bits;
    Hull *hull;

    // A search for several cuts has a byte for each bin after them.
    __host__ __device__ static constexpr size_t bytes(u32 bits) { return (sizeof(u64) + 1) << bits; }

    __device__ u32 size() const { return 1U << bits; }
    __device__ u8 *labels() const { return reinterpret_cast<u8 *>(words + 2 * size()); }
    __device__ u32 *end() const { return reinterpret_cast<u32 *>(labels() + size()); }
    __device__ u64 get(u32 bin) const { return u64(words[size() + bin]) << 32 | words[bin]; }
    __device__ void set(u32 bin, u64 sum) const { words[bin] = u32(sum), words[size() + bin] = u32(sum >> 32); }
    __device__ void increment(u32 bin) const { atomicAdd(words + bin, 1U); }

    __device__ void add(u32 bin, u64 measure) const {
        const u32 low = u32(measure), high = u32(measure >> 32) + (atomicAdd(words + bin, low) + low < low);
        if (high) atomicAdd(words + size() + bin, high);
    }

    __device__ void clear() const {
        for (u32 i = threadIdx.x; i < size() / 2; i += blockDim.x) reinterpret_cast<uint4 *>(words)[i] = {};
        if (threadIdx.x == 0) *hull = Hull{};
    }

    // Called by whole warps. Narrow ranks leave the upper words as they are, since only atomics of 32 bits are
    // fast.
    template <class R> __device__ void widen_hull(R least, R greatest) const {
        using Atomic = std::conditional_t<sizeof(R) == 8, Atomic64, u32>;
        least = ~warp_reduce(~least, hipc_op_max());
        greatest = warp_reduce(greatest, hipc_op_max());
        if (lane_id() || least > greatest) return;
        atomicMin(reinterpret_cast<Atomic *>(&hull->least), Atomic(least));
        atomicMax(reinterpret_cast<Atomic *>(&hull->greatest), Atomic(greatest));
    }

    // Makes each bin the sum of those up to it. It ends with a barrier.
    __device__ void accumulate() const {
        constexpr u32 FOUR = 4, MOST_HELPERS = 256;
        using Four = Chunk<u32, FOUR>;
        const u32 share = greater(FOUR, size() >> highest_one(lesser<u32>(blockDim.x, MOST_HELPERS)));
        const u32 first = lesser(threadIdx.x * share, size()), end = lesser(first + share, size());
        const auto walk = [&](u64 sum, bool writes) {
#pragma unroll 1
            for (u32 bin = first; bin < end; bin += FOUR) {
                Four low = Four::load_aligned(words + bin), high = Four::load_aligned(words + size() + bin);
#pragma unroll
                for (u32 j = 0; j < FOUR; j++) {
                    sum += u64(high.items[j]) << 32 | low.items[j];
                    low.items[j] = u32(sum), high.items[j] = u32(sum >> 32);
                }
                if (!writes) continue;
                *reinterpret_cast<uint4 *>(words + bin) = bit_cast<uint4>(low);
                *reinterpret_cast<uint4 *>(words + size() + bin) = bit_cast<uint4>(high);
            }
            return sum;
        };
        const u64 own = walk(0, false);
        RunningSum<u64> sum;
        sum.add(own);
        if (warp_id() * WARP * share < size()) walk(sum.before(own), true);
        __syncthreads();
    }

    __device__ u64 sum_before(u32 bin) const { return bin ? get(bin - 1) : 0; }
};

// Measures each item as 1.
struct Counter {
    template <class R, class K> __device__ void add(const Bins &bins, u32 bin, R /*rank*/, K /*key*/) {
        bins.increment(bin);
    }
    __device__ void finish(const Bins &) {}
};

__host__ __device__ constexpr u32 bit_length(u64 value) { return value ? 64 - u32(__builtin_clzll(value)) : 0; }

// The most passes that a search takes.
constexpr u32 passes_for(u32 key_bytes, u32 bin_bits, u32 cuts) {
    return 1 + divide_up(greater(8 * key_bytes, bin_bits) - bin_bits, bin_bits - bit_length(cuts - 1));
}

// It lives in shared memory. Each cut lies in a range of 2^width ranks, and the distinct ranges share the bins.
template <class K, u32 MOST_CUTS> struct Search {
    using R = Rank<K>;
    static constexpr R LAST_RANK = K(~K(0));

    u64 wanted[MOST_CUTS]; // within the cut's range; at least 1
    R lows[MOST_CUTS];
    R range_lows[MOST_CUTS]; // rising
    R limit;                 // no greater rank matters
    u32 cuts, ranges, width;
    u64 unwanted; // of a single cut's range; UINT64_MAX if that is not known

    __device__ bool is_found() const { return width == 0; }
    __device__ bool is_fresh() const { return width == 8 * sizeof(K); }

    // By one thread. The caller sets `wanted`.
    __device__ void start(u32 count, R least, R greatest) {
        for (u32 cut = 0; cut < count; cut++) lows[cut] = least;
        range_lows[0] = least, limit = greatest;
        cuts = count, ranges = 1, width = bit_length(greatest - least);
    }

    // One pass. With `keeps_lesser`, items below the cut survive in the slice's copy too.
    template <class Measure>
    __device__ void fill(const Bins &bins, Slice<K> &slice, const KeyOrder<K> &order, Measure measure,
                         bool keeps_lesser) const {
        const u32 digit_bits = digit_bits_of(bins), shift = width - digit_bits;
        const R first = range_lows[0], last = limit;
        R least = ~R(0), greatest = 0;
        const auto count = [&](R rank, R digits, K key) {
            least = lesser(least, rank), greatest = greater(greatest, rank);
            measure.add(bins, u32(digits >> shift), rank, key);
        };
        const bool takes_all = first == 0 && last == LAST_RANK, has_labels = MOST_CUTS > 1 && ranges > 1;
        if (has_labels) label_ranges(bins);
        Copier<K> copier(slice, !is_fresh());
        slice.for_each_tile([&](const ThreadTile<K> &tile) {
            if (!copier.is_copying() && !tile.existing) return true;
            const TileRanks<K> ranks = tile.ranks(order);
            u32 counted = tile.existing;
            if (has_labels) {
                counted = count_in_ranges(bins, ranks, tile.existing, first, shift, digit_bits);
            } else if (takes_all && tile.is_whole()) {
#pragma unroll
                for (u32 j = 0; j < THREAD_ITEMS; j++) count(ranks.of[j], ranks.of[j], tile.keys[j]);
            } else if ((counted &= ranks.within(first, last))) {
#pragma unroll
                for (u32 j = 0; j < THREAD_ITEMS; j++)
                    if (counted >> j & 1) count(ranks.of[j], ranks.of[j] - first, tile.keys[j]);
            }
            if (copier.is_copying())
                copier.add(tile, keeps_lesser ? ranks.within(0, last) & tile.existing : counted);
            return true;
        });
        copier.finish();
        measure.finish(bins);
        bins.widen_hull(least, greatest);
    }

    // By the whole block, once the whole row's bins are accumulated. It ends with a barrier.
    __device__ void narrow(const Bins &bins) {
        const u32 digit_bits = digit_bits_of(bins), shift = width - digit_bits;
        const R least = R(bins.hull->least), greatest = R(bins.hull->greatest);
        // Ranks that lie close together share leading digits, which need no pass each.
        const bool skips = ranges == 1 && bit_length(greatest - least) < shift;
        for (u32 cut = threadIdx.x; cut < cuts && !skips; cut += blockDim.x) {
            const u32 first = range_at(lows[cut], ranges) << digit_bits;
            const u64 target = bins.sum_before(first) + wanted[cut];
            u32 bin = first;
            for (u32 step = 1U << digit_bits >> 1; step; step /= 2)
                bin += bins.get(bin + step - 1) < target ? step : 0;
            wanted[cut] = target - bins.sum_before(bin);
            lows[cut] += R(bin - first) << shift;
            if (cut == 0) unwanted = bins.get(bin) - target;
        }
        __syncthreads();
        if (!skips) list_ranges();
        if (threadIdx.x == 0 && skips) {
            start(cuts, least, greatest);
            unwanted = UINT64_MAX;
        } else if (threadIdx.x == 0) {
            const R last_low = range_lows[ranges - 1], last = least <= greatest ? greatest : limit;
            limit = last_low + lesser(R(low_bits(i32(shift))), R(last - last_low));
            width = shift;
        }
        __syncthreads();
    }

private:
    __device__ u32 digit_bits_of(const Bins &bins) const {
        return lesser(width, bins.bits - (MOST_CUTS > 1 ? bit_length(ranges - 1) : 0));
    }

    // A table gives the only range that a rank can be in, by the last bits above the ranges' width.
    static constexpr u32 SEVERAL_RANGES = 0x80;

    __device__ void label_ranges(const Bins &bins) const {
        static_assert(MOST_CUTS <= SEVERAL_RANGES);
        for (u32 i = threadIdx.x; i < bins.size() / 4; i += blockDim.x)
            reinterpret_cast<u32 *>(bins.labels())[i] = 0;
        __syncthreads();
        const auto index_of = [&](u32 range) {
            return u32((range_lows[range] - range_lows[0]) >> width) & (bins.size() - 1);
        };
        for (u32 range = threadIdx.x; range < ranges; range += blockDim.x) {
            u32 sharing = 0, earlier = 0;
            for (u32 other = 0; other < ranges; other++)
                if (index_of(other) == index_of(range)) sharing++, earlier += other < range;
            if (!earlier) bins.labels()[index_of(range)] = u8(sharing > 1 ? SEVERAL_RANGES : range);
        }
        __syncthreads();
    }

    // Returns a bit for each item that is in a range. It leaves the hull empty.
    __device__ u32 count_in_ranges(const Bins &bins, const TileRanks<K> &ranks, u32 existing, R first, u32 shift,
                                   u32 digit_bits) const {
        u32 labels[THREAD_ITEMS], all_labels = 0, counted = 0;
#pragma unroll
        for (u32 j = 0; j < THREAD_ITEMS; j++)
            all_labels |= labels[j] =
                bins.labels()[u32((ranks.of[j] - first) >> (shift + digit_bits)) & (bins.size() - 1)];
        if (all_labels & SEVERAL_RANGES)
#pragma unroll
            for (u32 j = 0; j < THREAD_ITEMS; j++)
                if (labels[j] == SEVERAL_RANGES) labels[j] = range_at(ranks.of[j], ranges);
        R digits[THREAD_ITEMS];
#pragma unroll
        for (u32 j = 0; j < THREAD_ITEMS; j++) {
            const R low = range_lows[labels[j]];
            digits[j] = (ranks.of[j] - low) >> shift;
            add_if(ranks.of[j] >= low && digits[j] < 1U << digit_bits, counted, 1U << j);
        }
        counted &= existing;
        if (!counted) return 0;
#pragma unroll
        for (u32 j = 0; j < THREAD_ITEMS; j++) {
            u32 bin = (labels[j] << digit_bits) + u32(digits[j]);
            hide_from_compiler(bin); // or each item gets a branch
            if (counted >> j & 1) bins.increment(bin);
        }
        return counted;
    }

    // The last range that begins at or below a rank.
    __device__ u32 range_at(R rank, u32 count) const {
        u32 range = 0;
#pragma unroll 1
        for (; MOST_CUTS > 1 && count > 1; count -= count / 2)
            range += range_lows[range + count / 2] <= rank ? count / 2 : 0;
        return range;
    }

    __device__ void list_ranges() {
        if constexpr (MOST_CUTS == 1) {
            if (threadIdx.x == 0) range_lows[0] = lows[0];
        } else {
            __shared__ bool is_first[MOST_CUTS];
            if (threadIdx.x == 0) ranges = 0;
            for (u32 cut = threadIdx.x; cut < cuts; cut += blockDim.x) {
                bool repeats = false;
                for (u32 earlier = 0; earlier < cut; earlier++) repeats |= lows[earlier] == lows[cut];
                is_first[cut] = !repeats;
            }
            __syncthreads();
            for (u32 cut = threadIdx.x; cut < cuts; cut += blockDim.x) {
                if (!is_first[cut]) continue;
                u32 range = 0;
                for (u32 other = 0; other < cuts; other++) range += is_first[other] && lows[other] < lows[cut];
                range_lows[range] = lows[cut];
                atomicAdd(&ranges, 1U);
            }
            __syncthreads();
        }
    }
};

} // namespace hipc::selection
