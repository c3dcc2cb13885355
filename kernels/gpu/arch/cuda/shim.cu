// The parts of the module's host side that only CUDA has.
#include "arch/host.h"
#include "feature_mask.h"

#include <algorithm>
#include <cstdio>
#include <cuda.h>
#include <initializer_list>

namespace hipc {
namespace {

// CUDA 12.4 is the first that lists a module's functions. Past that, a runtime takes any driver of its major
// version.
constexpr int DRIVER_API = 12040, OLDEST_DRIVER = std::max(DRIVER_API, CUDART_VERSION / 1000 * 1000);

// The module does not link the driver, so that it loads, and can say why it is idle, where there is none.
template <class Function> Function *driver_function(const char *name) {
    void *address = nullptr;
#if CUDART_VERSION >= 12050
    (void)cudaGetDriverEntryPointByVersion(name, &address, DRIVER_API, cudaEnableDefault);
#else
    (void)cudaGetDriverEntryPoint(name, &address, cudaEnableDefault);
#endif
    return reinterpret_cast<Function *>(address);
}

// The driver's codes have the runtime's numbers.
#define DRIVER(name, ...)                                                                                          \
    [&] {                                                                                                          \
        static const auto function = driver_function<decltype(name)>(#name);                                       \
        return function ? cudaError_t(function(__VA_ARGS__)) : cudaErrorInsufficientDriver;                        \
    }()

#define CUDA_TRY(expression)                                                                                       \
    if (const cudaError_t code = (expression); code != cudaSuccess) return code

// The architecture whose code a device would run, or 0: machine code of its own family, else the newest one's PTX.
int code_architecture(int capability) {
    int best = 0, newest = 0;
    for (int built : {__CUDA_ARCH_LIST__}) {
        built /= 10;
        if (built / 10 == capability / 10 && built <= capability && built > best) best = built;
        if (built > newest) newest = built;
    }
    return best ? best : newest <= capability ? newest : 0;
}

// Code for an older GPU has neither the instructions nor the shapes of a newer one.
void limit_to_sm86(device_t &device) {
    constexpr int32_t SM86_SHARED_BYTES = 99 << 10;
    device.capability = 86;
    if (device.shared_bytes > SM86_SHARED_BYTES) device.shared_bytes = SM86_SHARED_BYTES;
}

#if CUDART_VERSION >= 13000
// A CUkernel serves every device and context, so each thread can keep those that it used last.
cudaError_t find_kernel(const void *entry, CUkernel &kernel) {
    constexpr uintptr_t SLOTS = 61;
    thread_local struct {
        const void *entry;
        CUkernel kernel;
    } recent[SLOTS];
    auto &slot = recent[uintptr_t(entry) % SLOTS];
    kernel = slot.kernel;
    if (slot.entry == entry) return cudaSuccess;
    CUDA_TRY(cudaGetKernel(&kernel, entry));
    slot = {entry, kernel};
    return cudaSuccess;
}

// Through the driver, which costs the host less than through the runtime.
cudaError_t launch_kernel(const void *entry, unsigned blocks, unsigned threads, size_t shared_bytes, bool early,
                          cudaStream_t stream, void **params) {
    CUkernel kernel = nullptr;
    CUDA_TRY(find_kernel(entry, kernel));
    CUlaunchAttribute overlap{};
    overlap.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    overlap.value.programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig config{blocks, 1, 1, threads, 1, 1, unsigned(shared_bytes), stream, &overlap, early};
    return DRIVER(cuLaunchKernelEx, &config, reinterpret_cast<CUfunction>(kernel), params, nullptr);
}
#else
// The driver does not take the handle that CUDA 12.4's cudaGetKernel gives.
cudaError_t launch_kernel(const void *entry, unsigned blocks, unsigned threads, size_t shared_bytes, bool early,
                          cudaStream_t stream, void **params) {
    cudaLaunchAttribute overlap{};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{blocks, threads, shared_bytes, stream, &overlap, early};
    return cudaLaunchKernelExC(&config, entry, params);
}
#endif

// Of the current context. Outside MPS the driver has no answer, and all processors serve it.
void limit_to_mps_share(hipc_device_info_t &info) {
    CUexecAffinityParam share{};
    if (DRIVER(cuCtxGetExecAffinity, &share, CU_EXEC_AFFINITY_TYPE_SM_COUNT) != cudaSuccess) return;
    if (share.param.smCount.val) info.processors = std::min(info.processors, int32_t(share.param.smCount.val));
}

int driver_version() {
    int version = 0;
    (void)cudaDriverGetVersion(&version);
    return version;
}

std::string version_name(int version) {
    return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

} // namespace

cudaError_t count_devices(int &count) {
    CUDA_TRY(cudaGetDeviceCount(&count));
    return driver_version() < OLDEST_DRIVER ? cudaErrorInsufficientDriver : cudaSuccess;
}

std::string why_no_device(cudaError_t code) {
    if (code != cudaErrorInsufficientDriver) return cudaGetErrorString(code);
    if (!driver_version()) return "no NVIDIA driver is installed";
    const char *const release = OLDEST_DRIVER == 12040   ? ", which is release 550 or later"
                                : OLDEST_DRIVER == 13000 ? ", which is release 580 or later"
                                                         : "";
    return "the NVIDIA driver is for CUDA " + version_name(driver_version()) +
           ", but this build needs one for CUDA " + version_name(OLDEST_DRIVER) + " or newer" + release;
}

cudaError_t query_device(int32_t index, device_t &device) {
    cudaDeviceProp properties;
    CUDA_TRY(cudaGetDeviceProperties(&properties, index));
    hipc_device_info_t &info = device.info;
    device.capability = 10 * properties.major + properties.minor;
    device.cache_bytes = properties.l2CacheSize;
    device.shared_bytes = int32_t(properties.sharedMemPerBlockOptin);
    device.reaches_host = properties.pageableMemoryAccess;
    info.processors = properties.multiProcessorCount;
    info.memory_bytes = properties.totalGlobalMem;
    snprintf(info.name, sizeof info.name, "%s", properties.name);
    snprintf(info.architecture, sizeof info.architecture, "sm_%d", device.capability);

    const int code = code_architecture(device.capability);
    if (code) info.flags |= HIPC_DEVICE_USABLE;
    if (code >= 80) info.flags |= HIPC_DEVICE_TUNED;
    if (device.capability >= 90 && code < 90) limit_to_sm86(device);
    return cudaSuccess;
}

cudaError_t load_kernels_beside(const void *anchor, const device_t &device) {
    CUfunction anchor_function = nullptr;
    CUmodule module = nullptr;
    unsigned count = 0;
    int shared_bytes = 0; // the card's own, since every context on it shares these kernels
    CUDA_TRY(cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device.info.index));
    CUDA_TRY(cudaGetFuncBySymbol(&anchor_function, anchor));
    CUDA_TRY(DRIVER(cuFuncGetModule, &module, anchor_function));
    CUDA_TRY(DRIVER(cuModuleGetFunctionCount, &count, module));
    constexpr unsigned MAX_KERNELS_IN_A_FILE = 2048;
    CUfunction functions[MAX_KERNELS_IN_A_FILE];
    if (count > MAX_KERNELS_IN_A_FILE) return cudaErrorNotSupported;
    CUDA_TRY(DRIVER(cuModuleEnumerateFunctions, functions, count, module));
    for (unsigned i = 0; i < count; i++) {
        int static_bytes = 0;
        CUDA_TRY(DRIVER(cuFuncLoad, functions[i]));
        CUDA_TRY(DRIVER(cuFuncGetAttribute, &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, functions[i]));
        CUDA_TRY(DRIVER(cuFuncSetAttribute, functions[i], CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                        shared_bytes - static_bytes));
    }
    return cudaSuccess;
}

cudaError_t launch_entry(const void *entry, unsigned blocks, unsigned threads, size_t shared_bytes, bool early,
                         const device_t &device, cudaStream_t stream, void **params) {
    if (device.hidden_features & (FEATURE_SHARED_99K | FEATURE_SHARED_227K)) { // the card would allow more
        cudaFuncAttributes declared;
        CUDA_TRY(cudaFuncGetAttributes(&declared, entry));
        if (declared.sharedSizeBytes + shared_bytes > size_t(device.shared_bytes)) return cudaErrorInvalidValue;
    }
    return launch_kernel(entry, blocks, threads, shared_bytes, early && device.capability >= 90, stream, params);
}

// The way back goes through the driver: cudaSetDevice would start a context on a GPU that the thread never used.
cudaError_t find_driver_context(device_t &device) {
    const int32_t index = device.info.index;
    int current = 0;
    CUcontext previous = nullptr, context = nullptr;
    unsigned long long id = 0;
    CUDA_TRY(cudaGetDevice(&current));
    CUDA_TRY(DRIVER(cuCtxGetCurrent, &previous));
    if (current != index || !previous || DRIVER(cuCtxGetId, previous, &id) != cudaSuccess)
        CUDA_TRY(cudaSetDevice(index));
    CUDA_TRY(DRIVER(cuCtxGetCurrent, &context));
    limit_to_mps_share(device.info);
    if (current != index) CUDA_TRY(DRIVER(cuCtxSetCurrent, previous));
    CUDA_TRY(DRIVER(cuCtxGetId, context, &id));
    device.driver = {context, id + 1};
    return cudaSuccess;
}

// The primary context keeps its handle over a reset, and gets a new id.
bool has_ended(driver_context_t driver) {
    unsigned long long id = 0;
    return DRIVER(cuCtxGetId, static_cast<CUcontext>(driver.handle), &id) != cudaSuccess || id + 1 != driver.id;
}

cudaError_t enter_device(const device_t &device, visit_t &visit) {
    CUcontext previous = nullptr;
    CUDA_TRY(DRIVER(cuCtxGetCurrent, &previous));
    visit.previous = previous;
    visit.switched = previous != device.driver.handle;
    return visit.switched ? DRIVER(cuCtxSetCurrent, static_cast<CUcontext>(device.driver.handle)) : cudaSuccess;
}

void leave_device(const visit_t &visit) {
    if (visit.switched) (void)DRIVER(cuCtxSetCurrent, static_cast<CUcontext>(visit.previous));
}

uint64_t identify_stream(cudaStream_t stream) {
    unsigned long long id = 0;
    (void)DRIVER(cuStreamGetId, stream, &id);
    return id;
}

cudaError_t capture_event_wait(cudaStream_t stream, cudaEvent_t event) {
    return cudaStreamWaitEvent(stream, event, cudaEventWaitExternal);
}

cudaError_t capture_event_record(cudaEvent_t event, cudaStream_t stream) {
    return cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal);
}

cudaError_t allocate_and_free_pinned_byte() {
    void *byte = nullptr;
    CUDA_TRY(cudaMallocHost(&byte, 1));
    return cudaFreeHost(byte);
}

const char *unreachable_memory(const device_t &device, const void *pointer) {
    CUdeviceptr reached = 0; // asking for this alone is quicker, and mostly enough
    if (DRIVER(cuPointerGetAttribute, &reached, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CUdeviceptr(pointer)) ==
            cudaSuccess &&
        reached)
        return nullptr;

    cudaPointerAttributes attributes;
    if (cudaPointerGetAttributes(&attributes, pointer) != cudaSuccess) {
        (void)cudaGetLastError();
        return nullptr;
    }
    if (attributes.type == cudaMemoryTypeUnregistered) return device.reaches_host ? nullptr : "host memory";
    const bool elsewhere = attributes.type == cudaMemoryTypeDevice && attributes.device != device.info.index;
    return elsewhere && !attributes.devicePointer ? "another GPU's memory" : nullptr;
}

} // namespace hipc
