// cuSPARSE is loaded when a case first needs it, so the benchmark starts quickly, and runs without it.
#include "cusparse_product.h"

#if __has_include(<cusparse.h>)
#include <cusparse.h>
#include <dlfcn.h>

namespace {

void *find_symbol(const char *name) {
    static const std::string file = "libcusparse.so." + std::to_string(CUSPARSE_VER_MAJOR);
    static void *library = dlopen(file.c_str(), RTLD_LAZY);
    if (!library) library = dlopen(("/usr/local/cuda/lib64/" + file).c_str(), RTLD_LAZY);
    if (!library) throw Skipped(file + " cannot be loaded");
    void *symbol = dlsym(library, name);
    if (!symbol) throw Skipped(file + " has no " + name);
    return symbol;
}

void check_cusparse(cusparseStatus_t status) {
    if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error("cuSPARSE: status " + std::to_string(status));
}

#define FIND(name) reinterpret_cast<decltype(&name)>(find_symbol(#name))
#define CALL(name, ...) check_cusparse(FIND(name)(__VA_ARGS__))

cusparseHandle_t make_handle() {
    cusparseHandle_t handle;
    CALL(cusparseCreate, &handle);
    return handle;
}

std::string library_name() {
    int major, minor;
    CALL(cusparseGetProperty, MAJOR_VERSION, &major);
    CALL(cusparseGetProperty, MINOR_VERSION, &minor);
    return "cuSPARSE " + std::to_string(major) + "." + std::to_string(minor);
}

struct Product {
    cusparseHandle_t handle;
    cudaDataType type;
    cusparseSpMatDescr_t matrix = nullptr;
    cusparseDnVecDescr_t x = nullptr, y = nullptr;
    void *scratch = nullptr;

    ~Product() {
        if (matrix) FIND(cusparseDestroySpMat)(matrix);
        if (x) FIND(cusparseDestroyDnVec)(x);
        if (y) FIND(cusparseDestroyDnVec)(y);
        cudaFree(scratch);
    }

    // The scratch query, the analysis and the product differ in their last argument alone.
    template <class Function, class Last> void call(Function function, Last last) const {
        const float singles[] = {1, 0};
        const double doubles[] = {1, 0};
        const auto scalar = [&](int i) { return type == CUDA_R_32F ? (const void *)&singles[i] : &doubles[i]; };
        check_cusparse(function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, scalar(0), matrix, x, scalar(1), y, type,
                                CUSPARSE_SPMV_ALG_DEFAULT, last));
    }
};

} // namespace

NamedWork cusparse_product(const SparseProduct &job, cudaStream_t stream) {
    static const cusparseHandle_t handle = make_handle();
    CALL(cusparseSetStream, handle, stream);

    const auto product = std::make_shared<Product>();
    const hipc_csr_t &csr = job.matrix;
    product->handle = handle;
    product->type = job.type == HIPC_F32 ? CUDA_R_32F : CUDA_R_64F;
    CALL(cusparseCreateCsr, &product->matrix, csr.rows, csr.columns, csr.entries,
         const_cast<void *>(csr.row_offsets), const_cast<void *>(csr.column_indices),
         const_cast<void *>(csr.values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
         product->type);
    CALL(cusparseCreateDnVec, &product->x, csr.columns, const_cast<void *>(job.x), product->type);
    CALL(cusparseCreateDnVec, &product->y, csr.rows, job.y, product->type);

    size_t bytes;
    product->call(FIND(cusparseSpMV_bufferSize), &bytes);
    check_cuda(cudaMalloc(&product->scratch, bytes));
#if CUSPARSE_VERSION >= 12300
    product->call(FIND(cusparseSpMV_preprocess), product->scratch);
#endif
    return {library_name(),
            [product, multiply = FIND(cusparseSpMV)] { product->call(multiply, product->scratch); }};
}
#else
NamedWork cusparse_product(const SparseProduct &, cudaStream_t) { throw Skipped("built without cusparse.h"); }
#endif
