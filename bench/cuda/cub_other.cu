// CUB's histogram and adjacent difference, and Thrust for the calls that CUB lacks.
#include "register.cuh"

#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_histogram.cuh>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/gather.h>
#include <thrust/scatter.h>

// Bins of width 1, from 0.
template <class T, class Level> static void add_histogram() {
    add({"histogram", dtype_of<T>()}, [](void *scratch, size_t &bytes, const Arguments &a) -> int {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, read_as<T>(a.in), a.indices_out,
                                                   a.other_count + 1, Level(0), Level(a.other_count), a.count,
                                                   stream_of(a));
    });
}

template <class T> static void add_difference() {
    add({"difference", dtype_of<T>()}, [](void *scratch, size_t &bytes, const Arguments &a) -> int {
        return cub::DeviceAdjacentDifference::SubtractLeftCopy(scratch, bytes, read_as<T>(a.in), write_as<T>(a.out),
                                                               a.count, cuda::std::minus<T>(), stream_of(a));
    });
    add({"difference in place", dtype_of<T>()}, [](void *scratch, size_t &bytes, const Arguments &a) -> int {
        return cub::DeviceAdjacentDifference::SubtractLeft(scratch, bytes, write_as<T>(a.out), a.count,
                                                           cuda::std::minus<T>(), stream_of(a));
    });
}

static auto without_waiting(const Arguments &a) { return thrust::cuda::par_nosync.on(stream_of(a)); }

template <class T> static void add_thrust() {
    add({"gather", dtype_of<T>()}, [](void *scratch, size_t &, const Arguments &a) -> int {
        if (scratch)
            thrust::gather(without_waiting(a), a.indices, a.indices + a.count, read_as<T>(a.in),
                           write_as<T>(a.out));
        return cudaSuccess;
    });
    add({"scatter", dtype_of<T>()}, [](void *scratch, size_t &, const Arguments &a) -> int {
        const T *in = read_as<T>(a.in);
        if (scratch) thrust::scatter(without_waiting(a), in, in + a.count, a.indices, write_as<T>(a.out));
        return cudaSuccess;
    });
    add({"lower bound", dtype_of<T>()}, [](void *scratch, size_t &, const Arguments &a) -> int {
        const T *sorted = read_as<T>(a.keys_in), *needles = read_as<T>(a.in);
        if (scratch)
            thrust::lower_bound(without_waiting(a), sorted, sorted + a.other_count, needles, needles + a.count,
                                a.indices_out);
        return cudaSuccess;
    });
}

AT_START {
    add_histogram<uint8_t, int>();
    add_histogram<uint16_t, int>();
    add_histogram<int32_t, int>();
    add_histogram<int64_t, int64_t>();
    add_histogram<float, float>();
    add_histogram<double, double>();
    add_difference<uint8_t>();
    add_difference<float>();
    add_difference<int64_t>();
    add_thrust<uint32_t>();
    add_thrust<uint64_t>();
}
