// From memory to bins: a reader of tiles of samples, and a binner for each rule.
//
// A thread serves one channel throughout, so that channel's bounds stay in its registers.
// A binner gives the channel's number of bins for a sample that is in none.
#pragma once

#include "collectives.cuh"
#include "histogram.cuh"

namespace hipc::histogram {

__device__ inline u32 own_channel(const Run &run) { return threadIdx.x % run.channels; }

// ---- Reading ----

// K holds a sample's bits. A thread gets up to ITEMS samples of each tile.
template <class K, u32 THREADS, u32 ITEMS> class TileReader {
public:
    __host__ __device__ static i64 tiles(const Run &run, i64 pixels) {
        return divide_up(pixels + skew(run), THREADS / run.channels * ITEMS);
    }

    __device__ explicit TileReader(const Run &run)
        : run_(run), pixels_(run.pixels.get()), step_(THREADS / run.channels), skew_(skew(run)) {}

    __device__ i64 tiles() const { return tiles(run_, pixels_); }

    // Returns how many of `samples` are real; they come first.
    __device__ u32 read(i64 tile, K (&samples)[ITEMS]) const {
        const i64 start = tile * (step_ * ITEMS) - skew_, end = start + step_ * ITEMS;
        if (!is_plain(run_) || start < 0 || end > pixels_)
            return read_singly(greater<i64>(start, 0), lesser(end, pixels_), samples);
        const auto *vectors = reinterpret_cast<const uint4 *>(static_cast<const K *>(run_.samples) + start);
#pragma unroll
        for (u32 j = 0; j < ITEMS / VECTOR; j++) {
            const uint4 vector = load_streaming(vectors + j * THREADS + threadIdx.x);
            __builtin_memcpy(samples + j * VECTOR, &vector, sizeof vector);
        }
        return ITEMS;
    }

private:
    static constexpr u32 VECTOR = sizeof(uint4) / sizeof(K);

    __host__ __device__ static bool is_plain(const Run &run) { return run.channels == 1 && !run.row_length; }

    // The first tile is this much short, so that the others are aligned.
    __host__ __device__ static u32 skew(const Run &run) {
        return is_plain(run) ? u32(reinterpret_cast<uintptr_t>(run.samples) / sizeof(K) % VECTOR) : 0;
    }

    __device__ u32 read_singly(i64 start, i64 end, K (&samples)[ITEMS]) const {
        const u32 place = threadIdx.x / run_.channels, channel = own_channel(run_);
        const i64 pixel = start + place;
        const bool busy = place < step_ && pixel < end && run_.channel[channel].bins;
        const u32 count = busy ? divide_up(u32(end - pixel), step_) : 0;
        const K *first = static_cast<const K *>(run_.samples) + channel;
        if (run_.row_length) {
            read_rows(first, pixel, count, samples);
        } else {
            first += pixel * run_.channels;
#pragma unroll
            for (u32 j = 0; j < ITEMS; j++) samples[j] = j < count ? first[j * step_ * run_.channels] : K(0);
        }
        return count;
    }

    // Divides once, and then steps from pixel to pixel.
    __device__ void read_rows(const K *first, i64 pixel, u32 count, K (&samples)[ITEMS]) const {
        const i64 length = run_.row_length, row = pixel / length, column = pixel - row * length;
        const u32 step_rows = length > step_ ? 0 : step_ / u32(length);
        const i32 step_columns = i32(step_ - step_rows * length);
        const u64 step = u64(step_rows) * run_.row_stride + step_columns * run_.channels;
        const u64 step_over_gap = step + run_.row_stride - length * run_.channels;
        // A tile is far shorter than this, so a longer row may as well have this length.
        const i32 short_length = i32(lesser<i64>(length, 1 << 30));
        i32 left_in_row = i32(lesser<i64>(length - column, 1 << 30));
        u64 offset = u64(row) * run_.row_stride + column * run_.channels;
#pragma unroll
        for (u32 j = 0; j < ITEMS; j++) {
            samples[j] = j < count ? first[offset] : K(0);
            left_in_row -= step_columns;
            offset += left_in_row > 0 ? step : step_over_gap;
            left_in_row += left_in_row > 0 ? 0 : short_length;
        }
    }

    const Run &run_;
    const i64 pixels_;
    const u32 step_, skew_; // in pixels
};

// ---- Widening ----

// Takes the bits of a sample to the bound type.
template <class K> class Widener {
public:
    __device__ explicit Widener(const Run &run)
        : sign_(dtype_is_signed_integer(run.type) ? K(K(1) << (8 * sizeof(K) - 1)) : K(0)),
          is_float_(dtype_is_float(run.type)), is_f16_(run.type == HIPC_F16), to_real_(run.bound_type == HIPC_F64) {
    }

    __device__ u64 integer(K bits) const { return sizeof(K) == 8 ? bits : u64(K(bits ^ sign_)) - sign_; }

    __device__ double real(K bits) const {
        if constexpr (sizeof(K) == 8) {
            return is_float_ ? real_from_bits(bits) : sign_ ? double(i64(bits)) : double(bits);
        } else {
            if (is_float_) return sizeof(K) == 2 && is_f16_ ? half_to_float(u16(bits)) : upper_bits_as_float(bits);
            // Conversions to f64 are slower than a subtraction from 2^52 plus the integer.
            const u64 power = bits_of_real(0x1p52);
            return real_from_bits(power | K(bits ^ sign_)) - real_from_bits(power | sign_);
        }
    }

    __device__ u64 bound_bits(K bits) const { return to_real_ ? bits_of_real(real(bits)) : integer(bits); }

private:
    __device__ static float upper_bits_as_float(K bits) {
        return bit_cast<float>(u32(bits) << (32 - 8 * sizeof(K)));
    }

    const K sign_;
    const bool is_float_, is_f16_, to_real_;
};

// ---- Binners; the whole block makes one together, and passes a barrier before it uses it ----

template <class Bits> class NarrowBinner {
public:
    using K = Bits;

    __device__ NarrowBinner(const Run &, const Channel &channel)
        : even_(channel.integer), least_(channel.least), span_(channel.span),
          least_distance_(channel.least - u32(channel.integer.lower)), bins_(channel.bins) {}

    __device__ u32 operator()(K sample) const {
        const u32 above_least = K(sample - least_), bin = narrow_integer_bin(&even_, above_least + least_distance_);
        return above_least <= span_ ? bin : bins_;
    }

private:
    const integer_bins_t even_;
    const u32 least_, span_, least_distance_, bins_;
};

template <class Bits> class WideBinner {
public:
    using K = Bits;

    __device__ WideBinner(const Run &run, const Channel &channel)
        : widen_(run), even_(channel.integer), bins_(channel.bins) {}

    __device__ u32 operator()(K sample) const { return lesser(integer_bin(&even_, widen_.integer(sample)), bins_); }

private:
    const Widener<K> widen_;
    const integer_bins_t even_;
    const u32 bins_;
};

template <class Bits> class RealBinner {
public:
    using K = Bits;

    __device__ RealBinner(const Run &run, const Channel &channel)
        : widen_(run), even_(channel.real), bins_(channel.bins) {}

    __device__ u32 operator()(K sample) const {
        return lesser(regular_real_bin(&even_, widen_.real(sample)), bins_);
    }

private:
    const Widener<K> widen_;
    const real_bins_t even_;
    const u32 bins_;
};

constexpr u32 TREE_LEVELS = 10, TREE_BYTES = sizeof(u64) << TREE_LEVELS;

// A binary search, among given edges or even ones that rounding has crowded. Its first levels are a tree in shared
// memory, laid out level by level so that the lanes meet in few banks.
template <class Bits> class SearchBinner {
public:
    using K = Bits;

    __device__ SearchBinner(const Run &run, const Channel &channel)
        : widen_(run), channel_(channel), bound_type_(run.bound_type), bins_(channel.bins) {
        __shared__ u64 trees[1 << TREE_LEVELS];
        const u32 most_levels = run.channels == 1 ? TREE_LEVELS : TREE_LEVELS - 2;
        const u32 all_levels = bins_ > 1 ? highest_one(bins_ - 1) + 1 : 0;
        levels_ = lesser(all_levels, most_levels);
        leaf_bins_ = 1u << (all_levels - levels_);
        tree_ = trees + (own_channel(run) << most_levels);
        if (!bins_) return;
        first_key_ = edge_key(0);
        end_key_ = edge_key(bins_);
        closed_ = run.closed;
        const u32 builders = blockDim.x / run.channels;
        for (u32 node = 1 + threadIdx.x / run.channels; node < 1u << levels_; node += builders) {
            const u32 level = highest_one(node), edge = (2 * (node - (1u << level)) + 1)
                                                        << (all_levels - 1 - level);
            if (threadIdx.x < builders * run.channels) tree_[node] = edge < bins_ ? edge_key(edge) : UINT64_MAX;
        }
    }

    __device__ u32 operator()(K sample) const {
        const u64 key = bound_key(bound_type_, widen_.bound_bits(sample));
        u32 node = 1;
        for (u32 level = 0; level < levels_; level++) node = 2 * node + (tree_[node] <= key);
        u32 bin = (node - (1u << levels_)) * leaf_bins_;
#pragma unroll 1
        for (u32 step = leaf_bins_ / 2; step; step /= 2)
            if (bin + step < bins_ && edge_key(bin + step) <= key) bin += step;
        const bool inside = key >= first_key_ && (key < end_key_ || (key == end_key_ && closed_));
        return inside ? lesser(bin, bins_ - 1) : bins_;
    }

private:
    __device__ u64 edge_key(u32 i) const {
        return bound_key(bound_type_,
                         channel_.edges ? channel_.edges[i] : bits_of_real(real_edge(&channel_.real, i)));
    }

    const Widener<K> widen_;
    const Channel &channel_;
    const hipc_dtype_t bound_type_;
    const u32 bins_;
    u32 levels_, leaf_bins_;
    u64 *tree_;
    u64 first_key_ = 0, end_key_ = 0;
    bool closed_ = false;
};

template <class Binner> constexpr bool SEARCHES = std::is_same_v<Binner, SearchBinner<typename Binner::K>>;

// Calls `visit` with a null pointer to the binner for a run's samples, which are wider than a byte.
template <class K, class Visit> void with_binner_of(Rule rule, Visit visit) {
    using Narrow = std::conditional_t<sizeof(K) == 8, WideBinner<K>, NarrowBinner<K>>;
    switch (rule) {
    case Rule::NARROW: return visit(static_cast<Narrow *>(nullptr));
    case Rule::WIDE: return visit(static_cast<WideBinner<K> *>(nullptr));
    case Rule::REAL: return visit(static_cast<RealBinner<K> *>(nullptr));
    case Rule::SEARCH: return visit(static_cast<SearchBinner<K> *>(nullptr));
    }
}

template <class Visit> void with_binner(const Run &run, Visit visit) {
    switch (dtype_bytes(run.type)) {
    case 2: return with_binner_of<u16>(run.rule, visit);
    case 4: return with_binner_of<u32>(run.rule, visit);
    default: return with_binner_of<u64>(run.rule, visit);
    }
}

} // namespace hipc::histogram
