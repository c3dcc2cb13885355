#pragma once

#include "../machine.h"

#include <cuda_runtime_api.h>

inline void check_cuda(cudaError_t error) {
    if (error != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}

// cuSPARSE's product, with its analysis of the matrix done and its scratch allocated. Throws Skipped without
// cuSPARSE.
NamedWork cusparse_product(const SparseProduct &product, cudaStream_t stream);
