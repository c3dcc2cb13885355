// Counts the samples that a mask keeps: one kernel for all types and kinds of bins, launched for each channel.
#include "block/cell_cache.cuh"
#include "block/quads.cuh"
#include "convert.h"
#include "histogram.cuh"

namespace hipc::histogram {
namespace {

// One channel of a run.
struct Samples {
    Items items; // from the channel's first
    Count pixels;
    i64 row_length, row_stride;
    u32 channels;
    hipc_dtype_t type, bound_type;
    bool closed, wide_counters;
    Channel channel;

    __device__ bool dense() const { return channels == 1 && !row_length; }

    __device__ u64 of_pixel(i64 pixel) const {
        return items.at(row_length ? pixel / row_length * row_stride + pixel % row_length * channels
                                   : pixel * channels);
    }

    __device__ u32 bin_of(u64 item) const {
        const u64 sample =
            bound_type == HIPC_F64 ? convert_item(type, HIPC_F64, item) : convert_item(type, HIPC_I64, item);
        if (channel.edges) return given_bin(channel.edges, channel.bins, bound_type, closed, sample);
        return bound_type == HIPC_F64 ? real_bin(&channel.real, real_from_bits(sample))
                                      : integer_bin(&channel.integer, sample);
    }

    __device__ void add(u32 bin, u64 amount) const {
        if (wide_counters)
            atomicAdd(static_cast<unsigned long long *>(channel.counts) + bin,
                      static_cast<unsigned long long>(amount));
        else
            atomicAdd(static_cast<u32 *>(channel.counts) + bin, u32(amount));
    }
};

template <bool WHOLE>
__global__ void __launch_bounds__(CACHE_THREADS)
    count_kept(const Samples samples, const Mask mask, const CacheShape shape) {
    const CellCache<WHOLE> cache(shape);
    const i64 count = samples.pixels.get();
    for (i64 chunk = blockIdx.x * shape.chunk_items; chunk < count; chunk += gridDim.x * shape.chunk_items) {
        const i64 end = lesser(count, chunk + shape.chunk_items);
        for (i64 first = chunk + QUAD * threadIdx.x; first < end; first += QUAD * CACHE_THREADS) {
            const u32 wanted = quad_bits(end - first);
            const Quad<u64> packed = samples.items.start_load<u64>(first, samples.dense() ? wanted : 0);
            u32 kept = mask.unpack(mask.start_load(first, wanted), first, wanted);
            Quad<u64> quad = samples.items.unpack(packed);
#pragma unroll 1
            for (i64 pixel = first; kept; kept >>= 1, pixel++, quad = {{quad.of[1], quad.of[2], quad.of[3], 0}}) {
                const u32 bin =
                    kept & 1 ? samples.bin_of(samples.dense() ? quad.of[0] : samples.of_pixel(pixel)) : NO_BIN;
                if (bin != NO_BIN && !cache.put(bin, bin, 1)) samples.add(bin, 1);
            }
        }
        cache.flush([&](u32 bin, u64 amount) { samples.add(bin, amount); });
    }
}

} // namespace

hipc_status_t prepare_masked(const spec_t *spec, message_t *error) { return load_kernels(spec, error); }

void count_masked(Queue &queue, const Run &run, mask_t mask) {
    const u32 bytes = dtype_bytes(run.type);
    for (u32 c = 0; c < run.channels; c++) {
        if (!run.channel[c].bins) continue;
        const Samples samples = {{static_cast<const u8 *>(run.samples) + c * bytes, bytes},
                                 run.pixels,
                                 run.row_length,
                                 run.row_stride,
                                 run.channels,
                                 run.type,
                                 run.bound_type,
                                 run.closed,
                                 run.wide_counters,
                                 run.channel[c]};
        const CacheShape shape(queue.device, run.pixels.bound, run.channel[c].bins);
        queue.kernel_with_shared(shape.whole ? count_kept<true> : count_kept<false>, shape.blocks, CACHE_THREADS,
                                 shape.shared_bytes(), samples, Mask{mask}, shape);
    }
}

} // namespace hipc::histogram
