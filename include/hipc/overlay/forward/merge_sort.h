#pragma once

#include "sort.h"

namespace hipc::overlay {

inline void sort_by_comparing(Call &call, const Moved &keys, const Moved &values, int64_t count, Operator before) {
    const bool descending = before.is(Function::greater, keys.in.type);
    call.require(descending || before.is(Function::less, keys.in.type), UNKNOWN_OPERATOR);
    call.require(count > 512, NO_GAIN); // the vendor then takes one short launch
    sort(call, keys, values, count, {descending, 0, 8 * keys.in.bytes});
}

} // namespace hipc::overlay

#define HIPC_MERGE_SORT(Name, types, middle, arguments, arrays)                                                    \
    using VendorDeviceMergeSort::Name;                                                                             \
    HIPC_OVERLOADS(DeviceMergeSort, Name, (HIPC_UNWRAP types class Compare, ), true, middle, (Compare before, ),   \
                   (HIPC_UNWRAP arguments, count, before, ),                                                       \
                   (ours::sort_by_comparing(call, HIPC_UNWRAP arrays, count, ours::OPERATOR_OF<Compare>)))

HIPC_VENDOR_BEGIN

struct DeviceMergeSort : VendorDeviceMergeSort {
    HIPC_MERGE_SORT(SortKeys, (), (), (in), (ours::moved(in, in), {}))
    HIPC_MERGE_SORT(StableSortKeys, (), (), (in), (ours::moved(in, in), {}))
    HIPC_MERGE_SORT(SortKeysCopy, (class Out, ), (Out out, ), (in, out), (ours::moved(in, out), {}))
#if HIPC_FORWARDS_CUB || HIPCUB_VERSION >= 300200
    HIPC_MERGE_SORT(StableSortKeysCopy, (class Out, ), (Out out, ), (in, out), (ours::moved(in, out), {}))
#endif
    HIPC_MERGE_SORT(SortPairs, (class V, ), (V values, ), (in, values),
                    (ours::moved(in, in), ours::moved(values, values)))
    HIPC_MERGE_SORT(StableSortPairs, (class V, ), (V values, ), (in, values),
                    (ours::moved(in, in), ours::moved(values, values)))
    HIPC_MERGE_SORT(SortPairsCopy, (class V, class Out, class W, ), (V values, Out out, W values_out, ),
                    (in, values, out, values_out), (ours::moved(in, out), ours::moved(values, values_out)))
};

HIPC_VENDOR_END
