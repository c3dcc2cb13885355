// CUB's sorts of whole arrays. Values are u32.
#include "register.cuh"

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

template <class Key> static void add_keys() {
    add({"sort keys", dtype_of<Key>()}, [](void *scratch, size_t &bytes, const Arguments &a) -> int {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, read_as<Key>(a.in), write_as<Key>(a.out), a.count, 0,
                                              8 * sizeof(Key), stream_of(a));
    });
}

template <class Key> static void add_keys_and_pairs() {
    add_keys<Key>();
    add({"sort pairs", dtype_of<Key>()}, [](void *scratch, size_t &bytes, const Arguments &a) -> int {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, read_as<Key>(a.in), write_as<Key>(a.out),
                                               read_as<uint32_t>(a.values_in), write_as<uint32_t>(a.values_out),
                                               a.count, 0, 8 * sizeof(Key), stream_of(a));
    });
}

static int merge_sort(void *scratch, size_t &bytes, const Arguments &a) {
    return cub::DeviceMergeSort::SortKeysCopy(scratch, bytes, read_as<uint64_t>(a.in), write_as<uint64_t>(a.out),
                                              a.count, cuda::std::less<>(), stream_of(a));
}

AT_START {
    add_keys<uint8_t>();
    add_keys_and_pairs<uint16_t>();
    add_keys_and_pairs<uint32_t>();
    add_keys_and_pairs<uint64_t>();
    add_keys_and_pairs<int64_t>();
    add_keys_and_pairs<float>();
    add_keys_and_pairs<double>();
    add({"merge sort", HIPC_U64}, merge_sort);
}
