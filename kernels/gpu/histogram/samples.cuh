// From memory to bins: a reader of tiles of samples, and a binner for each rule.
//
// A thread serves one channel throughout, so that channel's bounds stay in its registers.
// For a sample that is in no bin, a binner gives its `outside`, which is past the last bin.
#pragma once

#include "block/collectives.cuh"
#include "histogram.cuh"

namespace hipc::histogram {

__device__ inline u32 own_channel(const Run &run) { return threadIdx.x % run.channels; }

// ---- Reading ----

// Tiles start at a cache line, so that no two warps load parts of one.
__device__ inline u32 bytes_to_line(const void *address) {
    return u32(0 - reinterpret_cast<uintptr_t>(address)) % 128;
}

__host__ __device__ inline bool is_plain(const Run &run) { return run.channels == 1 && !run.row_length; }

// K holds a sample's bits. Whole tiles give each busy thread ITEMS samples, with no check on any one of them. The
// pixels before and after those tiles are left over.
template <class K, u32 THREADS, u32 ITEMS> class TileReader {
public:
    __device__ explicit TileReader(const Run &run) : run_(run), step_(THREADS / run.channels) {}

    __device__ bool is_busy() const {
        return threadIdx.x < step_ * run_.channels && run_.channel[own_channel(run_)].bins;
    }

    __device__ bool is_whole(i64 tile) const { return head() + (tile + 1) * (step_ * ITEMS) <= run_.pixels.get(); }

    __device__ i64 whole_tiles() const {
        return i64(u64(greater<i64>(run_.pixels.get() - head(), 0)) / ITEMS / step_);
    }

    __device__ void read_plain(i64 tile, K (&samples)[ITEMS]) const {
        const K *const first = static_cast<const K *>(run_.samples) + head() + tile * (THREADS * ITEMS);
#pragma unroll
        for (u32 j = 0; j < ITEMS / VECTOR; j++) {
            const uint4 vector = load_streaming(reinterpret_cast<const uint4 *>(first) + threadIdx.x + j * THREADS);
            __builtin_memcpy(samples + j * VECTOR, &vector, sizeof vector);
        }
    }

    // For samples that are not plain.
    __device__ void read_singly(i64 tile, K (&samples)[ITEMS]) const {
        if (run_.row_length) return read_rows(tile * (step_ * ITEMS) + threadIdx.x / run_.channels, samples);
        const u32 stride = step_ * run_.channels;
        const K *sample = static_cast<const K *>(run_.samples) + tile * (stride * ITEMS) + threadIdx.x;
#pragma unroll
        for (u32 j = 0; j < ITEMS; j++, sample += stride) samples[j] = load_streaming(sample);
    }

    // The pixels outside whole tiles, in a grid-stride loop.
    template <class Visit> __device__ void for_each_left_over(i64 whole_tiles, Visit visit) const {
        const i64 in_tiles = whole_tiles * (step_ * ITEMS);
        const u32 count = u32(run_.pixels.get() - in_tiles);
        const K *const first = static_cast<const K *>(run_.samples) + own_channel(run_);
#pragma unroll 1
        for (u32 i = blockIdx.x * step_ + threadIdx.x / run_.channels; i < count; i += gridDim.x * step_)
            visit(first[offset_of(i < head() ? i : i + in_tiles)]);
    }

private:
    static constexpr u32 VECTOR = sizeof(uint4) / sizeof(K);

    // Pixels before the first tile.
    __device__ u32 head() const { return is_plain(run_) ? bytes_to_line(run_.samples) / u32(sizeof(K)) : 0; }

    __device__ i64 offset_of(i64 pixel) const {
        const i64 row = run_.row_length ? pixel / run_.row_length : 0;
        return row * run_.row_stride + (pixel - row * run_.row_length) * run_.channels;
    }

    // Divides once, and then steps from pixel to pixel.
    __device__ void read_rows(i64 pixel, K (&samples)[ITEMS]) const {
        // A tile is far shorter than this, so clamping the row's length changes nothing and keeps it in 32 bits.
        constexpr i64 LONG_ROW = 1 << 30;
        const i32 length = i32(lesser(run_.row_length, LONG_ROW)), step_columns = i32(step_) % length;
        const i64 gap = run_.row_stride - run_.row_length * run_.channels;
        const u64 step = step_ * run_.channels + u64(i32(step_) / length) * gap, step_over_gap = step + gap;
        const i64 row = pixel / run_.row_length;
        i32 left_in_row = i32(lesser((row + 1) * run_.row_length - pixel, LONG_ROW));
        u64 offset = pixel * run_.channels + row * gap + own_channel(run_);
#pragma unroll
        for (u32 j = 0; j < ITEMS; j++) {
            samples[j] = load_streaming(static_cast<const K *>(run_.samples) + offset);
            left_in_row -= step_columns;
            offset += left_in_row > 0 ? step : step_over_gap;
            left_in_row += left_in_row > 0 ? 0 : length;
        }
    }

    const Run &run_;
    const u32 step_; // in pixels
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

    __device__ double real_of_float(K bits) const {
        if constexpr (sizeof(K) == 8)
            return real_from_bits(bits);
        else
            return sizeof(K) == 2 && is_f16_ ? half_to_float(u16(bits))
                                             : bit_cast<float>(u32(bits) << (32 - 8 * sizeof(K)));
    }

    __device__ double real_of_integer(K bits) const {
        if constexpr (sizeof(K) == 8) return sign_ ? double(i64(bits)) : double(bits);
        // A conversion is slower than putting the integer in the fraction of 2^52 and subtracting that.
        const u64 power = bits_of_real(0x1p52);
        return real_from_bits(power | K(bits ^ sign_)) - real_from_bits(power | sign_);
    }

    __device__ u64 bound_bits(K bits) const {
        return !to_real_ ? integer(bits) : bits_of_real(is_float_ ? real_of_float(bits) : real_of_integer(bits));
    }

private:
    const K sign_;
    const bool is_float_, is_f16_, to_real_;
};

// ---- Binners; the whole block makes one together, and passes a barrier before it uses it ----

template <class Bits> class ShortBinner {
public:
    using K = Bits;

    __device__ ShortBinner(const Run &, const Channel &channel, u32 outside)
        : least_(channel.least), span_(channel.span), multiplier_(channel.multiplier), shift_(channel.shift),
          last_(channel.bins - 1), outside_(outside),
          least_product_(u64(channel.least - u32(channel.integer.lower)) * channel.multiplier) {}

    __device__ u32 operator()(K sample) const {
        const u32 above_least = K(sample - least_);
        const u32 bin = u32((u64(above_least) * multiplier_ + least_product_) >> shift_);
        return above_least <= span_ ? lesser(bin, last_) : outside_;
    }

private:
    const u32 least_, span_, multiplier_, shift_, last_, outside_;
    const u64 least_product_;
};

// narrow_integer_bin(), spelled so that a GPU needs three multiplications.
class NarrowBinner {
public:
    using K = u32;

    __device__ NarrowBinner(const Run &, const Channel &channel, u32 outside)
        : least_(channel.least), span_(channel.span), lower_(u32(channel.integer.lower)),
          whole_(channel.integer.whole), last_(channel.bins - 1), outside_(outside),
          fraction_(bit_cast<uint2>(channel.integer.short_fraction)) {}

    __device__ u32 operator()(K sample) const {
        const u32 distance = sample - lower_;
        const u32 bin =
            distance * whole_ + u32((u64(distance) * fraction_.y + __umulhi(distance, fraction_.x)) >> 32);
        return sample - least_ <= span_ ? lesser(bin, last_) : outside_;
    }

private:
    const u32 least_, span_, lower_, whole_, last_, outside_;
    const uint2 fraction_;
};

template <class Bits> class WideBinner {
public:
    using K = Bits;

    __device__ WideBinner(const Run &run, const Channel &channel, u32 outside)
        : widen_(run), even_(channel.integer), outside_(outside) {}

    __device__ u32 operator()(K sample) const {
        return lesser(integer_bin(&even_, widen_.integer(sample)), outside_);
    }

private:
    const Widener<K> widen_;
    const integer_bins_t even_;
    const u32 outside_;
};

template <class Bits, bool IS_FLOAT> class RealBinner {
public:
    using K = Bits;

    __device__ RealBinner(const Run &run, const Channel &channel, u32 outside)
        : widen_(run), even_(channel.real), outside_(outside) {}

    __device__ u32 operator()(K sample) const {
        const double value = IS_FLOAT ? widen_.real_of_float(sample) : widen_.real_of_integer(sample);
        return lesser(regular_real_bin(&even_, value), outside_);
    }

private:
    const Widener<K> widen_;
    const real_bins_t even_;
    const u32 outside_;
};

constexpr u32 TREE_LEVELS = 10, TREE_BYTES = sizeof(u64) << TREE_LEVELS;

// A binary search, among given edges or even ones too close together to compute. Its first levels are a tree in
// shared memory, laid out level by level to avoid bank conflicts.
template <class Bits> class SearchBinner {
public:
    using K = Bits;

    __device__ SearchBinner(const Run &run, const Channel &channel, u32 outside)
        : widen_(run), channel_(channel), bound_type_(run.bound_type), bins_(channel.bins), outside_(outside) {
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
        return inside ? lesser(bin, bins_ - 1) : outside_;
    }

private:
    __device__ u64 edge_key(u32 i) const {
        return bound_key(bound_type_,
                         channel_.edges ? channel_.edges[i] : bits_of_real(real_edge(&channel_.real, i)));
    }

    const Widener<K> widen_;
    const Channel &channel_;
    const hipc_dtype_t bound_type_;
    const u32 bins_, outside_;
    u32 levels_, leaf_bins_;
    u64 *tree_;
    u64 first_key_ = 0, end_key_ = 0;
    bool closed_ = false;
};

template <class Binner> constexpr bool SEARCHES = std::is_same_v<Binner, SearchBinner<typename Binner::K>>;

// Calls `visit` with a null pointer to the binner for a run's samples, which are wider than a byte.
template <class K, class Visit> void with_binner_of(const Run &run, Visit visit) {
    if constexpr (sizeof(K) <= 4)
        if (run.rule == Rule::SHORT) return visit(static_cast<ShortBinner<K> *>(nullptr));
    if constexpr (sizeof(K) == 4)
        if (run.rule == Rule::NARROW) return visit(static_cast<NarrowBinner *>(nullptr));
    if (run.rule <= Rule::WIDE) return visit(static_cast<WideBinner<K> *>(nullptr));
    if (run.rule == Rule::SEARCH) return visit(static_cast<SearchBinner<K> *>(nullptr));
    if (dtype_is_float(run.type)) return visit(static_cast<RealBinner<K, true> *>(nullptr));
    visit(static_cast<RealBinner<K, false> *>(nullptr));
}

template <class Visit> void with_binner(const Run &run, Visit visit) {
    switch (dtype_bytes(run.type)) {
    case 2: return with_binner_of<u16>(run, visit);
    case 4: return with_binner_of<u32>(run, visit);
    default: return with_binner_of<u64>(run, visit);
    }
}

} // namespace hipc::histogram
