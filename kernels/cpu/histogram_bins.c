#include "histogram_bins.h"

#include "backend_convert.h"

binner_t make_binner(const hipc_histogram_params_t *params, const histogram_channel_t *channel) {
    binner_t binner = {.type = params->type,
                       .bound_type = params->bound_type,
                       .closed = params->flags & HIPC_HISTOGRAM_CLOSED,
                       .channel = channel};
    if (channel->edges) return binner;
    if (binner.bound_type == HIPC_F64)
        binner.reals = real_bins(channel, binner.closed);
    else
        binner.integers = integer_bins(channel, binner.closed);
    return binner;
}

static VECTOR_KERNEL(find_integer_bins,
                     (integer_bins_t even, const uint64_t *restrict samples, uint32_t *restrict bins,
                      int64_t count),
                     (even, samples, bins, count)) {
    if (!even.narrow) {
        for (int64_t i = 0; i < count; i++) bins[i] = integer_bin(&even, samples[i]);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        const uint64_t distance = samples[i] - even.lower;
        const bool outside = ((uint32_t)(distance >> 32) != 0) | ((uint32_t)distance > (uint32_t)even.reach);
        bins[i] = narrow_integer_bin(&even, (uint32_t)distance) | (0U - outside);
    }
}

static VECTOR_KERNEL(find_real_bins,
                     (real_bins_t even, const double *restrict samples, uint32_t *restrict bins, int64_t count),
                     (even, samples, bins, count)) {
    if (even.regular)
        for (int64_t i = 0; i < count; i++) bins[i] = regular_real_bin(&even, samples[i]);
    else
        for (int64_t i = 0; i < count; i++) bins[i] = real_bin(&even, samples[i]);
}

ALWAYS_INLINE void find_given_bins(hipc_dtype_t bound_type, const binner_t *binner, const void *samples,
                                   uint32_t *restrict bins, int64_t count) {
    const histogram_channel_t channel = *binner->channel;
    for (int64_t i = 0; i < count; i++) {
        uint64_t sample;
        memcpy(&sample, item_at(samples, sizeof sample, i), sizeof sample);
        bins[i] = given_bin(channel.edges, (uint32_t)channel.bins, bound_type, binner->closed, sample);
    }
}

void find_bins(const binner_t *binner, const void *samples, uint32_t *bins, int64_t count) {
    block_t widened;
    if (!converts_as_is(binner->type, binner->bound_type)) {
        convert_block(binner->type, binner->bound_type, samples, &widened, count);
        samples = &widened;
    }
    if (binner->channel->edges) {
        switch (binner->bound_type) {
        case HIPC_I64: find_given_bins(HIPC_I64, binner, samples, bins, count); break;
        case HIPC_U64: find_given_bins(HIPC_U64, binner, samples, bins, count); break;
        default: find_given_bins(HIPC_F64, binner, samples, bins, count);
        }
    } else if (binner->bound_type == HIPC_F64) {
        find_real_bins(binner->reals, samples, bins, count);
    } else {
        find_integer_bins(binner->integers, samples, bins, count);
    }
}
