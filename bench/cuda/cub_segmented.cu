// CUB's segmented sorts and reductions, over CSR offsets.
#include "register.cuh"

#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>

static int segmented_radix_sort(void *scratch, size_t &bytes, const Arguments &a) {
    return cub::DeviceSegmentedRadixSort::SortPairs(
        scratch, bytes, read_as<float>(a.in), write_as<float>(a.out), read_as<uint32_t>(a.values_in),
        write_as<uint32_t>(a.values_out), a.count, a.other_count, a.indices, a.indices + 1, 0, 32, stream_of(a));
}

static int segmented_sort(void *scratch, size_t &bytes, const Arguments &a) {
    return cub::DeviceSegmentedSort::StableSortPairs(
        scratch, bytes, read_as<float>(a.in), write_as<float>(a.out), read_as<uint32_t>(a.values_in),
        write_as<uint32_t>(a.values_out), a.count, a.other_count, a.indices, a.indices + 1, stream_of(a));
}

template <class T> static void add_sum_and_max() {
    add({"segmented reduce", dtype_of<T>(), HIPC_OP_SUM},
        [](void *scratch, size_t &bytes, const Arguments &a) -> int {
            return cub::DeviceSegmentedReduce::Sum(scratch, bytes, read_as<T>(a.in), write_as<T>(a.out),
                                                   a.other_count, a.indices, a.indices + 1, stream_of(a));
        });
    add({"segmented reduce", dtype_of<T>(), HIPC_OP_MAX},
        [](void *scratch, size_t &bytes, const Arguments &a) -> int {
            return cub::DeviceSegmentedReduce::Max(scratch, bytes, read_as<T>(a.in), write_as<T>(a.out),
                                                   a.other_count, a.indices, a.indices + 1, stream_of(a));
        });
}

AT_START {
    add({"segmented radix sort", HIPC_F32}, segmented_radix_sort);
    add({"segmented sort", HIPC_F32}, segmented_sort);
    add_sum_and_max<uint8_t>();
    add_sum_and_max<int32_t>();
    add_sum_and_max<float>();
    add_sum_and_max<double>();
}
