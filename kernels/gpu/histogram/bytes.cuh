// Histograms of 8-bit samples. A block counts the 256 values themselves, and finds each one's bin only at the end.
// Each lane has a column of counters of its own, so there are no bank conflicts.
#pragma once

#include "fp8.h"
#include "samples.cuh"

namespace hipc::histogram {

constexpr u32 BYTE_THREADS = 1024, BYTE_LOADS = 4, BYTE_VALUES = 256, GRANULE_BYTES = sizeof(uint4);

// An aligned 16 bytes of memory, of which the bytes [from, to) are samples.
struct Granule {
    i64 offset;
    u32 from, to;
    u32 first_channel; // of byte 0, even if that is no sample

    __device__ bool is_whole() const { return to - from == GRANULE_BYTES; }
};

// Covers each row with granules. Samples without gaps are one row.
template <u32 CHANNELS> class Granules {
public:
    __device__ explicit Granules(const Run &run)
        : run_(run), bytes_(run.pixels.get() * CHANNELS), row_bytes_(run.row_length * CHANNELS),
          per_row_(most_to_cover(row_bytes_)) {}

    __device__ i64 count() const {
        return row_bytes_ ? bytes_ / row_bytes_ * per_row_ + most_to_cover(bytes_ % row_bytes_)
                          : most_to_cover(bytes_);
    }

    __device__ Granule operator[](i64 i) const {
        if (!row_bytes_) return in_row(0, bytes_, i);
        const i64 row = i / per_row_;
        return in_row(row * run_.row_stride, lesser(row_bytes_, bytes_ - row * row_bytes_), i - row * per_row_);
    }

private:
    __device__ static i64 most_to_cover(i64 bytes) {
        return bytes ? divide_up(bytes + GRANULE_BYTES - 1, GRANULE_BYTES) : 0;
    }

    __device__ Granule in_row(i64 row_offset, i64 bytes, i64 i) const {
        const u32 skew = u32((reinterpret_cast<uintptr_t>(run_.samples) + row_offset) % GRANULE_BYTES);
        const i64 start = i * GRANULE_BYTES - skew;
        const u32 to = u32(greater<i64>(0, lesser<i64>(bytes - start, GRANULE_BYTES)));
        return {row_offset + start, i ? 0 : skew, to, u32(u64(start + CHANNELS * GRANULE_BYTES) % CHANNELS)};
    }

    const Run &run_;
    const i64 bytes_, row_bytes_, per_row_;
};

__device__ inline u32 bin_of_byte(const Run &run, const Channel &channel, u8 value) {
    const u64 sample = dtype_is_fp8(run.type)
                           ? bits_of_real(fp8_to_float(run.type, value))
                           : Widener<u8>(run).bound_bits(run.type == HIPC_BOOL ? value != 0 : value);
    if (channel.edges) return given_bin(channel.edges, channel.bins, run.bound_type, run.closed, sample);
    if (run.bound_type == HIPC_F64) return real_bin(&channel.real, real_from_bits(sample));
    return integer_bin(&channel.integer, sample);
}

// A binner, as those of samples.cuh, for a run of one channel.
class ByteBinner {
public:
    using K = u8;

    __device__ ByteBinner(const Run &run, const Channel &channel, u32 outside) {
        __shared__ u32 bins[BYTE_VALUES];
        if (threadIdx.x < BYTE_VALUES)
            bins[threadIdx.x] = lesser(bin_of_byte(run, channel, u8(threadIdx.x)), outside);
        bins_ = bins;
    }

    __device__ u32 operator()(K sample) const { return bins_[sample]; }

private:
    const u32 *bins_;
};

// Counters in shared memory, by channel, value and column.
template <u32 CHANNELS> class ByteCounters {
public:
    __device__ explicit ByteCounters(u32 columns)
        : all_(reinterpret_cast<u32 *>(dynamic_shared())), columns_(columns),
          own_(all_ + (threadIdx.x & (columns - 1))) {
        clear_shared(all_, CHANNELS * BYTE_VALUES * columns);
    }

    __device__ void add_whole(uint4 bytes, u32 first_channel) const {
        const u32 words[] = {bytes.x, bytes.y, bytes.z, bytes.w};
        char *tables[CHANNELS];
#pragma unroll
        for (u32 c = 0; c < CHANNELS; c++) tables[c] = reinterpret_cast<char *>(table(first_channel + c));
#pragma unroll
        for (u32 j = 0; j < GRANULE_BYTES; j++) {
            const u32 value = __byte_perm(words[j / 4], 0, 0x4440 + j % 4);
            atomicAdd(reinterpret_cast<u32 *>(tables[j % CHANNELS] + value * (columns_ * 4)), 1u);
        }
    }

    __device__ void add_part(const u8 *samples, Granule granule) const {
#pragma unroll 4
        for (u32 j = granule.from; j < granule.to; j++)
            atomicAdd(table(granule.first_channel + j) + load_streaming(samples + granule.offset + j) * columns_,
                      1u);
    }

    __device__ u32 total(u32 channel_and_value) const {
        u32 sum = 0;
#pragma unroll 8
        for (u32 j = 0; j < columns_; j++)
            sum += all_[channel_and_value * columns_ + ((threadIdx.x + j) & (columns_ - 1))];
        return sum;
    }

private:
    __device__ u32 *table(u32 channel) const { return own_ + channel % CHANNELS * BYTE_VALUES * columns_; }

    u32 *const all_;
    const u32 columns_; // a power of two
    u32 *const own_;
};

constexpr u32 BYTE_TILE = BYTE_THREADS * BYTE_LOADS; // in granules

// The granules that are in whole tiles: none if rows have gaps, and else equally many for each block.
__device__ inline i64 granules_in_tiles(const Run &run) {
    const i64 bytes =
        run.row_length ? 0 : greater<i64>(run.pixels.get() * run.channels - bytes_to_line(run.samples), 0);
    const i64 tiles = bytes / (BYTE_TILE * GRANULE_BYTES);
    return (tiles - tiles % gridDim.x) * BYTE_TILE;
}

// Counting takes as long as reading, so a thread prefetches its next tile.
template <u32 CHANNELS>
__device__ void count_tiles(const Run &run, const ByteCounters<CHANNELS> &counters, i64 granules) {
    if (!granules) return;
    const u32 head = bytes_to_line(run.samples), step = gridDim.x * BYTE_TILE;
    const auto *vectors = reinterpret_cast<const uint4 *>(static_cast<const u8 *>(run.samples) + head);
    struct Loaded {
        uint4 bytes[BYTE_LOADS];
    };
    const auto load = [&](i64 first) {
        Loaded loaded;
#pragma unroll
        for (u32 j = 0; j < BYTE_LOADS; j++) loaded.bytes[j] = load_streaming(vectors + first + j * BYTE_THREADS);
        return loaded;
    };

    i64 first = blockIdx.x * BYTE_TILE + threadIdx.x;
    Loaded next = load(first);
#pragma unroll 1
    for (; first < granules; first += step) {
        const Loaded loaded = next;
        if (first + step < granules) next = load(first + step);
        const u32 channel = u32(u64(head + first * GRANULE_BYTES) % CHANNELS);
#pragma unroll
        for (u32 j = 0; j < BYTE_LOADS; j++)
            counters.add_whole(loaded.bytes[j], channel + j * BYTE_THREADS * GRANULE_BYTES % CHANNELS);
    }
}

// Counts the granules before and after those in tiles.
template <u32 CHANNELS>
__device__ void count_rest(const Run &run, const ByteCounters<CHANNELS> &counters, i64 in_tiles) {
    const auto *samples = static_cast<const u8 *>(run.samples);
    const Granules<CHANNELS> granules(run);
    const i64 count = granules.count() - in_tiles, before_tiles = divide_up(bytes_to_line(samples), GRANULE_BYTES);
    for (i64 first = grid_thread(); first < count; first += BYTE_LOADS * grid_threads()) {
        Granule mine[BYTE_LOADS];
        uint4 bytes[BYTE_LOADS] = {};
#pragma unroll
        for (u32 j = 0; j < BYTE_LOADS; j++) {
            const i64 i = first + j * grid_threads();
            mine[j] = i < count ? granules[i < before_tiles ? i : i + in_tiles] : Granule{};
            if (mine[j].is_whole())
                bytes[j] = load_streaming(reinterpret_cast<const uint4 *>(samples + mine[j].offset));
        }
#pragma unroll
        for (u32 j = 0; j < BYTE_LOADS; j++) {
            if (mine[j].is_whole())
                counters.add_whole(bytes[j], mine[j].first_channel);
            else
                counters.add_part(samples, mine[j]);
        }
    }
}

template <u32 CHANNELS> __global__ void __launch_bounds__(BYTE_THREADS) count_bytes(const Run run, u32 columns) {
    const ByteCounters<CHANNELS> counters(columns);
    begin_early_kernel();
    if (gridDim.x == 1) clear_counts(run);
    __syncthreads();
    const i64 in_tiles = granules_in_tiles(run);
    count_tiles(run, counters, in_tiles);
    count_rest(run, counters, in_tiles);
    __syncthreads();

    if (threadIdx.x >= CHANNELS * BYTE_VALUES) return;
    const Channel &channel = run.channel[threadIdx.x / BYTE_VALUES];
    const u32 total = counters.total(threadIdx.x);
    const u32 bin = total && channel.bins ? bin_of_byte(run, channel, u8(threadIdx.x)) : NO_BIN;
    if (bin != NO_BIN) add_count(run, channel.counts, bin, total);
}

} // namespace hipc::histogram
