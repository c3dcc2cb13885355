#pragma once

#include "fold.h"
#include "segments.h"

namespace hipc::overlay {

// The vendor gives each segment a block, which is as good as can be if they are even, long and fill the GPU. Their
// lengths are on the device, so only their number tells.
inline bool segmented_reduce_gains(int64_t segments) { return segments <= 32 || segments >= 8192; }

inline void reduce_segments(Call &call, const Fold &fold, const Offsets &offsets) {
    const int64_t most = offsets.begin.type == HIPC_I32 ? INT32_MAX : INT64_C(1) << 48;
    const hipc_segments_t segments = read_offsets(call, offsets, most);
    auto params = fold_params<hipc_reduce_params_t>(call, fold);
    call.require(segmented_reduce_gains(segments.count), NO_GAIN);
    params.max_segments = segments.count;
    params.flags = HIPC_REDUCE_UNKNOWN_COUNT;
    call.run(hipc_reduce_segmented, call.plan(hipc_reduce_plan_create, params, most), fold.in.data, fold.out.data,
             nullptr, most, Initial(fold).get(), &segments);
}

// Longer rows take a second launch, to clear their storage, which only many items make up for.
inline bool row_reduce_gains(int64_t rows, int length) { return length <= 56 || rows >= (1 << 23) / length; }

inline void reduce_rows(Call &call, const Fold &fold, int64_t rows, int length) {
    auto params = fold_params<hipc_reduce_params_t>(call, fold);
    call.require(row_reduce_gains(rows, length), NO_GAIN);
    params.flags = HIPC_REDUCE_ALONG_AXIS;
    const int64_t count = rows > 0 && length > 0 && rows <= INT64_MAX / length ? rows * length : 0;
    call.run(hipc_reduce_axis, call.plan(hipc_reduce_plan_create, params, count), fold.in.data, fold.out.data,
             nullptr, rows, length, 1, Initial(fold).get());
}

} // namespace hipc::overlay

// Here `count` is that of the segments.
#define HIPC_SEGMENTED_REDUCE(Name, types, last, arguments, fold)                                                  \
    using VendorDeviceSegmentedReduce::Name;                                                                       \
    HIPC_COUNTED_OVERLOADS(                                                                                        \
        DeviceSegmentedReduce, Name, (class Out, class At, HIPC_UNWRAP types), HIPC_ITERATOR(At), (Out out, ),     \
        (At begin, At end, HIPC_UNWRAP last), (in, out, count, begin, end, HIPC_UNWRAP arguments),                 \
        (const ours::Array items = ours::array(in), results = ours::array(out);                                    \
         ours::reduce_segments(call, HIPC_UNWRAP fold, {int64_t(count), ours::array(begin), ours::array(end)})))

HIPC_VENDOR_BEGIN

struct DeviceSegmentedReduce : VendorDeviceSegmentedReduce {
    HIPC_SEGMENTED_REDUCE(Sum, (), (), (), (ours::fold_from_zero(items, results, results.type)))
    HIPC_SEGMENTED_REDUCE(Min, (), (), (), (ours::fold_items(items, results, ours::minimum)))
    HIPC_SEGMENTED_REDUCE(Max, (), (), (), (ours::fold_items(items, results, ours::maximum)))
    HIPC_SEGMENTED_REDUCE(Reduce, (class Op, class S, ), (Op op, S start, ), (op, start, ),
                          ({items, results, ours::OPERATOR_OF<Op>, ours::scalar(start)}))
#if HIPC_FORWARDS_CUB && CUB_VERSION >= 300100
    HIPC_COUNTED_OVERLOADS(DeviceSegmentedReduce, Sum, (class Out, ), true, (Out out, ), (int length, ),
                           (in, out, count, length, ),
                           (const ours::Array results = ours::array(out);
                            ours::reduce_rows(call, ours::fold_from_zero(ours::array(in), results, results.type),
                                              int64_t(count), length)))
#endif
};

HIPC_VENDOR_END
