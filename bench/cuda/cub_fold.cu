// CUB's reductions and scans. A scan by sum is exclusive, and the others are inclusive.
#include "register.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cuda/std/limits>

template <class T, hipc_op_t OP> static T identity() {
    if constexpr (OP == HIPC_OP_MIN) return cuda::std::numeric_limits<T>::max();
    if constexpr (OP == HIPC_OP_MAX) return cuda::std::numeric_limits<T>::lowest();
    return T(OP == HIPC_OP_PRODUCT ? 1 : OP == HIPC_OP_AND ? -1 : 0);
}

// A sum into a wider type has to name that type.
template <class T, hipc_op_t OP, class Out>
using Functor = std::conditional_t<std::is_same_v<T, Out>, decltype(functor<OP>()), cuda::std::plus<Out>>;

template <class T, hipc_op_t OP, class Out = T> static void add_fold() {
    const hipc_dtype_t wider = std::is_same_v<T, Out> ? HIPC_NONE : dtype_of<Out>();
    add({"reduce", dtype_of<T>(), OP, wider}, [](void *scratch, size_t &bytes, const Arguments &a) -> int {
        return cub::DeviceReduce::Reduce(scratch, bytes, read_as<T>(a.in), write_as<Out>(a.out), a.count,
                                         Functor<T, OP, Out>(), identity<Out, OP>(), stream_of(a));
    });
    add({"scan", dtype_of<T>(), OP, wider}, [](void *scratch, size_t &bytes, const Arguments &a) -> int {
        if constexpr (OP == HIPC_OP_SUM)
            return cub::DeviceScan::ExclusiveScan(scratch, bytes, read_as<T>(a.in), write_as<Out>(a.out),
                                                  Functor<T, OP, Out>(), Out(0), a.count, stream_of(a));
        else
            return cub::DeviceScan::InclusiveScan(scratch, bytes, read_as<T>(a.in), write_as<Out>(a.out),
                                                  functor<OP>(), a.count, stream_of(a));
    });
}

template <class T, hipc_op_t OP> static void add_arg() {
    add({"reduce", dtype_of<T>(), OP}, [](void *scratch, size_t &bytes, const Arguments &a) -> int {
        if constexpr (OP == HIPC_OP_ARGMIN)
            return cub::DeviceReduce::ArgMin(scratch, bytes, read_as<T>(a.in), write_as<T>(a.out), a.number_out,
                                             a.count, stream_of(a));
        else
            return cub::DeviceReduce::ArgMax(scratch, bytes, read_as<T>(a.in), write_as<T>(a.out), a.number_out,
                                             a.count, stream_of(a));
    });
}

// CUB compiles a kernel for each pair, so this is a sample in which each type and each operator occurs.
AT_START {
    add_fold<uint8_t, HIPC_OP_SUM>();
    add_fold<int16_t, HIPC_OP_SUM>();
    add_fold<int32_t, HIPC_OP_SUM>();
    add_fold<int64_t, HIPC_OP_SUM>();
    add_fold<float, HIPC_OP_SUM>();
    add_fold<double, HIPC_OP_SUM>();
    add_fold<int8_t, HIPC_OP_SUM, int32_t>();
    add_fold<uint32_t, HIPC_OP_SUM, uint64_t>();
    add_fold<__half, HIPC_OP_SUM, float>();
    add_fold<__nv_bfloat16, HIPC_OP_SUM, float>();
    add_fold<float, HIPC_OP_SUM, double>();
    add_fold<uint64_t, HIPC_OP_PRODUCT>();
    add_fold<float, HIPC_OP_PRODUCT>();
    add_fold<int8_t, HIPC_OP_MIN>();
    add_fold<int32_t, HIPC_OP_MIN>();
    add_fold<__half, HIPC_OP_MIN>();
    add_fold<double, HIPC_OP_MIN>();
    add_fold<uint16_t, HIPC_OP_MAX>();
    add_fold<int64_t, HIPC_OP_MAX>();
    add_fold<__nv_bfloat16, HIPC_OP_MAX>();
    add_fold<float, HIPC_OP_MAX>();
    add_fold<uint64_t, HIPC_OP_AND>();
    add_fold<uint8_t, HIPC_OP_OR>();
    add_fold<uint32_t, HIPC_OP_XOR>();
    add_fold<bool, HIPC_OP_SUM, int32_t>();
    add_fold<bool, HIPC_OP_XOR>();
    add_arg<uint8_t, HIPC_OP_ARGMAX>();
    add_arg<int16_t, HIPC_OP_ARGMIN>();
    add_arg<int64_t, HIPC_OP_ARGMAX>();
    add_arg<float, HIPC_OP_ARGMAX>();
    add_arg<double, HIPC_OP_ARGMIN>();
}
