// CUB's calls on runs of equal keys. Scans are inclusive.
#include "register.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>

template <class T> static void add_encode() {
    add({"run-length encode", dtype_of<T>()}, [](void *scratch, size_t &bytes, const Arguments &a) -> int {
        return cub::DeviceRunLengthEncode::Encode(scratch, bytes, read_as<T>(a.in), write_as<T>(a.out),
                                                  a.indices_out, a.number_out, a.count, stream_of(a));
    });
}

template <class Key, class T, hipc_op_t OP> static void add_reduce() {
    add({"reduce by key", dtype_of<T>(), OP, dtype_of<Key>()},
        [](void *scratch, size_t &bytes, const Arguments &a) -> int {
            return cub::DeviceReduce::ReduceByKey(scratch, bytes, read_as<Key>(a.keys_in),
                                                  write_as<Key>(a.keys_out), read_as<T>(a.in), write_as<T>(a.out),
                                                  a.number_out, functor<OP>(), a.count, stream_of(a));
        });
}

// Its positions count from the array's start, not the run's.
template <class Key, class T> static void add_argmin() {
    add({"reduce by key", dtype_of<T>(), HIPC_OP_ARGMIN, dtype_of<Key>()},
        [](void *scratch, size_t &bytes, const Arguments &a) -> int {
            const cub::ArgIndexInputIterator<const T *, int> items(read_as<T>(a.in));
            return cub::DeviceReduce::ReduceByKey(scratch, bytes, read_as<Key>(a.keys_in),
                                                  write_as<Key>(a.keys_out), items, extremes_of<T>(a), a.number_out,
                                                  cub::ArgMin(), a.count, stream_of(a));
        });
}

template <class Key, class T, hipc_op_t OP> static void add_reduce_and_scan() {
    add_reduce<Key, T, OP>();
    add({"scan by key", dtype_of<T>(), OP, dtype_of<Key>()},
        [](void *scratch, size_t &bytes, const Arguments &a) -> int {
            return cub::DeviceScan::InclusiveScanByKey(scratch, bytes, read_as<Key>(a.keys_in), read_as<T>(a.in),
                                                       write_as<T>(a.out), functor<OP>(), a.count,
                                                       cuda::std::equal_to<>(), stream_of(a));
        });
}

AT_START {
    add_encode<uint8_t>();
    add_encode<int32_t>();
    add_encode<uint32_t>();
    add_encode<uint64_t>();
    add_reduce_and_scan<int32_t, float, HIPC_OP_SUM>();
    add_reduce_and_scan<int64_t, double, HIPC_OP_SUM>();
    add_reduce_and_scan<uint8_t, int32_t, HIPC_OP_MAX>();
    add_reduce_and_scan<int16_t, uint8_t, HIPC_OP_MIN>();
    add_argmin<int32_t, float>();
    add_argmin<int64_t, double>();
    add_reduce<uint32_t, float, HIPC_OP_SUM>();
    add_reduce<uint64_t, float, HIPC_OP_SUM>();
}
