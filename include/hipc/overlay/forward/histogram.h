#pragma once

#include "overloads.h"

#include <limits>

namespace hipc::overlay {

inline hipc_plan histogram_plan(Call &call, const Array &samples, const Array &counts, int bins, int64_t count) {
    call.require(samples.has_numbers() && counts.has_indices(), UNKNOWN_ARRAY);
    call.require(samples.type != HIPC_I8 && samples.type != HIPC_BOOL,
                 "the vendor takes these bytes to be unsigned");
    hipc_histogram_params_t params{};
    params.max_bins = bins;
    params.type = samples.type;
    params.counter_type = counts.type;
    return call.plan(hipc_histogram_plan_create, params, count);
}

// Whether the vendor's arithmetic, in the levels' type or a little wider, bins every sample exactly.
template <class Level> bool bins_exactly(const Array &samples, int bins, Level lower, Level upper) {
    const bool mixes_signs =
        std::is_signed_v<Level> ? lower < Level(0) && !is_signed(samples.type) : is_signed(samples.type);
    const uint64_t width = uint64_t(upper) - uint64_t(lower);
    if (mixes_signs || int32_t(sizeof(Level)) < samples.bytes || bins < 1 || upper <= lower) return false;
    if (upper > Level(0) && uint64_t(upper) > INT64_MAX) return false;
    if (width > uint64_t(std::numeric_limits<Level>::max()) || width > uint64_t(INT64_MAX / bins)) return false;
    return width >= uint64_t(bins) && (!ROUNDS_BIN_WIDTHS || width % bins == 0);
}

template <class Level>
void count_in_even_bins(Call &call, const Array &samples, const Array &counts, int bins, Level lower, Level upper,
                        int64_t count) {
    constexpr bool integer =
        std::is_integral_v<Level> && !std::is_same_v<Level, bool> && DTYPE_OF<Level> != HIPC_NONE;
    call.require(integer && !is_float(samples.type), "the vendor bins floats in their own type, and hipc in f64");
    if constexpr (integer) {
        call.require(bins_exactly(samples, bins, lower, upper), "the vendor's bins may be inexact in this range");
        const int64_t bounds[] = {int64_t(lower), int64_t(upper)};
        call.run(hipc_histogram_even, histogram_plan(call, samples, counts, bins, count), samples.data, counts.data,
                 count, bins, &bounds[0], &bounds[1]);
    }
}

// hipc's edges are 64 bits wide, so narrower levels are converted first. Past one tile that is a third launch,
// which only many samples make up for.
inline bool levels_gain(const Array &levels, int64_t count) {
    return levels.bytes == 8 || count <= 4096 || count >= 1 << 20;
}

inline void count_between_levels(Call &call, const Array &samples, const Array &counts, int bins,
                                 const Array &levels, int64_t count) {
    call.require(levels.type == samples.type, "the levels have another type than the samples");
    call.require(levels_gain(levels, count), NO_GAIN);
    const hipc_plan plan = histogram_plan(call, samples, counts, bins, count);
    void *edges = levels.data;
    if (plan && levels.bytes < 8) {
        hipc_gather_params_t params{};
        params.type = levels.type;
        params.output_type = is_float(levels.type) ? HIPC_F64 : HIPC_I64;
        edges = call.take(8 * (size_t(bins) + 1));
        call.run(hipc_convert, call.plan(hipc_gather_plan_create, params, bins + 1), levels.data, edges, bins + 1);
    }
    call.run(hipc_histogram_edges, plan, samples.data, counts.data, count, bins, edges);
}

} // namespace hipc::overlay

#define HIPC_HISTOGRAM_RANGE(Levels)                                                                               \
    HIPC_OVERLOADS(DeviceHistogram, HistogramRange, (class Counter, class Level, ), true,                          \
                   (Counter * counts, int level_count, Levels levels, ), (),                                       \
                   (in, counts, level_count, levels, count, ),                                                     \
                   (ours::count_between_levels(call, ours::array(in), ours::array(counts), level_count - 1,        \
                                               ours::array(levels), count)))

HIPC_VENDOR_BEGIN

struct DeviceHistogram : VendorDeviceHistogram {
    using VendorDeviceHistogram::HistogramEven;
    HIPC_OVERLOADS(DeviceHistogram, HistogramEven, (class Counter, class Level, ), true,
                   (Counter * counts, int level_count, Level lower, Level upper, ), (),
                   (in, counts, level_count, lower, upper, count, ),
                   (ours::count_in_even_bins(call, ours::array(in), ours::array(counts), level_count - 1, lower,
                                             upper, count)))

    using VendorDeviceHistogram::HistogramRange;
    HIPC_HISTOGRAM_RANGE(Level *)
    HIPC_HISTOGRAM_RANGE(const Level *)
};

HIPC_VENDOR_END
