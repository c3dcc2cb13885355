// Inputs, comparisons and the clock on an NVIDIA GPU. No array passes through the host.
#include "cusparse_product.h"

namespace {

constexpr int BLOCKS = 2048, THREADS = 256;

__global__ void fill_kernel(inputs::Filling filling) {
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < filling.count; i += BLOCKS * THREADS) filling.write(i);
}

template <class T> __global__ void compare_kernel(Comparison comparison, unsigned long long *first) {
    const int64_t count = comparison.count;
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += BLOCKS * THREADS) {
        const T ours = static_cast<const T *>(comparison.ours)[i];
        const T theirs = static_cast<const T *>(comparison.theirs)[comparison.reversed ? count - 1 - i : i];
        if (ours == theirs || fabs(double(ours) - double(theirs)) < comparison.tolerance) continue;
        atomicMin(first, i);
        return;
    }
}

auto compare_kernel_for(const Comparison &comparison) {
    if (comparison.tolerance > 0)
        return comparison.type == HIPC_F32 ? compare_kernel<float> : compare_kernel<double>;
    switch (hipc_dtype_bytes(comparison.type)) {
    case 1: return compare_kernel<uint8_t>;
    case 2: return compare_kernel<uint16_t>;
    case 4: return compare_kernel<uint32_t>;
    default: return compare_kernel<uint64_t>;
    }
}

class Gpu : public CudaMachine {
    cudaStream_t stream;
    cudaEvent_t start, stop;
    int64_t *pinned;
    unsigned long long *first;

public:
    explicit Gpu(hipc_context_t context) : stream(static_cast<cudaStream_t>(hipc_context_stream(context))) {
        check(cudaEventCreate(&start));
        check(cudaEventCreate(&stop));
        check(cudaMallocHost(&pinned, sizeof *pinned));
        check(cudaMalloc(&first, sizeof *first));
    }

    ~Gpu() override {
        cudaEventDestroy(start);
        cudaEventDestroy(stop);
        cudaFreeHost(pinned);
        cudaFree(first);
    }

    void fill(const inputs::Filling &filling) override {
        fill_kernel<<<BLOCKS, THREADS, 0, stream>>>(filling);
        check(cudaGetLastError());
    }

    // All ones: a NaN in each float type, which is within no tolerance.
    void poison(void *array, size_t bytes) override { check(cudaMemsetAsync(array, 0xff, bytes, stream)); }

    void copy(void *to, const void *from, size_t bytes) override {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream));
    }

    int64_t read(const int64_t *number) override {
        check(cudaMemcpyAsync(pinned, number, sizeof *pinned, cudaMemcpyDeviceToHost, stream));
        check(cudaStreamSynchronize(stream));
        return *pinned;
    }

    double microseconds(const Work &work, int repeats) override {
        check(cudaEventRecord(start, stream));
        for (int i = 0; i < repeats; i++) work();
        check(cudaEventRecord(stop, stream));
        check(cudaEventSynchronize(stop));
        float milliseconds;
        check(cudaEventElapsedTime(&milliseconds, start, stop));
        return 1000.0 * milliseconds;
    }

    Work recorded(const Work &work) override {
        cudaGraph_t graph;
        check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        try {
            work();
        } catch (...) {
            if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
            cudaGetLastError();
            throw;
        }
        check(cudaStreamEndCapture(stream, &graph));
        cudaGraphExec_t instance;
        const cudaError_t error = cudaGraphInstantiate(&instance, graph);
        cudaGraphDestroy(graph);
        check(error);
        const std::shared_ptr<CUgraphExec_st> shared(instance, cudaGraphExecDestroy);
        return [this, shared] { check(cudaGraphLaunch(shared.get(), stream)); };
    }

    int64_t first_difference(const Comparison &comparison) override {
        poison(first, sizeof *first);
        compare_kernel_for(comparison)<<<BLOCKS, THREADS, 0, stream>>>(comparison, first);
        check(cudaGetLastError());
        return read(reinterpret_cast<const int64_t *>(first));
    }

    void check(int cuda_error) override { check_cuda(cudaError_t(cuda_error)); }

    NamedWork cusparse(const SparseProduct &product) override { return cusparse_product(product, stream); }
};

} // namespace

std::unique_ptr<CudaMachine> make_cuda_machine(hipc_context_t context) { return std::make_unique<Gpu>(context); }
