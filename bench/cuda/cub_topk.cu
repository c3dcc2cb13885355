// CUB's top-k, which came with CCCL 3.2. Its result is in no order.
#include "register.cuh"

#if CUB_VERSION >= 300200
#include <cub/device/device_topk.cuh>
#include <cuda/stream>

static int largest(void *scratch, size_t &bytes, const Arguments &a) {
    namespace execution = cuda::execution;
    const auto freedoms =
        execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
    const auto environment = cuda::std::execution::env{cuda::stream_ref{stream_of(a)}, freedoms};
    return cub::DeviceTopK::MaxKeys(scratch, bytes, read_as<float>(a.in), write_as<float>(a.out), a.count,
                                    a.other_count, environment);
}

AT_START { add({"top-k", HIPC_F32}, largest); }
#endif
