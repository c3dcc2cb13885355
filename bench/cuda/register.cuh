// What the files of CUB calls share.
#pragma once

#include "../baseline.h"

#include <cub/version.cuh>
#include <cuda/functional>
#include <cuda/std/functional>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/iterator/tabulate_output_iterator.h>
#include <type_traits>

template <class T> constexpr hipc_dtype_t dtype_of() {
    if constexpr (std::is_same_v<T, bool>) {
        return HIPC_BOOL;
    } else if constexpr (std::is_same_v<T, __half>) {
        return HIPC_F16;
    } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
        return HIPC_BF16;
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? HIPC_F32 : HIPC_F64;
    } else {
        constexpr hipc_dtype_t with_sign = sizeof(T) == 1   ? HIPC_I8
                                           : sizeof(T) == 2 ? HIPC_I16
                                           : sizeof(T) == 4 ? HIPC_I32
                                                            : HIPC_I64;
        return std::is_signed_v<T> ? with_sign : with_sign + 1;
    }
}

// The functor that a user of CUB would pass, since CUB tunes for those that it knows.
template <hipc_op_t OP> auto functor() {
    if constexpr (OP == HIPC_OP_SUM) return cuda::std::plus<>();
    if constexpr (OP == HIPC_OP_PRODUCT) return cuda::std::multiplies<>();
    if constexpr (OP == HIPC_OP_MIN) return cuda::minimum<>();
    if constexpr (OP == HIPC_OP_MAX) return cuda::maximum<>();
    if constexpr (OP == HIPC_OP_AND) return cuda::std::bit_and<>();
    if constexpr (OP == HIPC_OP_OR) return cuda::std::bit_or<>();
    if constexpr (OP == HIPC_OP_XOR) return cuda::std::bit_xor<>();
}

template <class T> const T *read_as(const void *array) { return static_cast<const T *>(array); }
template <class T> T *write_as(void *array) { return static_cast<T *>(array); }
inline cudaStream_t stream_of(const Arguments &a) { return static_cast<cudaStream_t>(a.stream); }

// Takes CUB's pairs of position and item apart.
template <class T> struct WriteExtreme {
    T *items;
    int64_t *positions;

    template <class Pair> __device__ void operator()(int64_t i, Pair pair) const {
        items[i] = pair.value;
        positions[i] = pair.key;
    }
};

template <class T> auto extremes_of(const Arguments &a) {
    return thrust::make_tabulate_output_iterator(WriteExtreme<T>{write_as<T>(a.out), a.positions_out});
}

// Static, since one file may be built with another CCCL than the rest.
static inline void add(const BaselineKey &key, decltype(Baseline::run) run) {
    add_baseline(key, {run, CUB_VERSION});
}

// Opens a block that runs before main().
#define AT_START __attribute__((constructor)) static void register_baselines()
