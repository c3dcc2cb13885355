// The parts of the module's host side that only HIP has.
#include "shim.cuh"

#include "built_architectures.h"

#include <cstdio>
#include <cstring>

namespace hipc {

const char *why_no_device(hipError_t) { return "the HIP runtime finds no AMD GPU, or cannot open /dev/kfd"; }

hipError_t query_device(int32_t index, device_t &device) {
    hipDeviceProp_t properties;
    if (const hipError_t code = hipGetDeviceProperties(&properties, index); code != hipSuccess) return code;
    hipc_device_info_t &info = device.info;
    device.shared_bytes = int32_t(properties.sharedMemPerBlock);
    device.reaches_host = properties.pageableMemoryAccess;
    info.processors = properties.multiProcessorCount;
    info.memory_bytes = properties.totalGlobalMem;
    snprintf(info.name, sizeof info.name, "%s", properties.name);

    // The name goes on with features, as in gfx90a:xnack-. BUILT_ARCHITECTURES is like ",gfx90a,gfx1030,".
    const int length = int(strcspn(properties.gcnArchName, ":"));
    snprintf(info.architecture, sizeof info.architecture, "%.*s", length, properties.gcnArchName);
    char listed[sizeof info.architecture + 2];
    snprintf(listed, sizeof listed, ",%s,", info.architecture);
    if (strstr(BUILT_ARCHITECTURES, listed)) info.flags |= HIPC_DEVICE_USABLE;
    return hipSuccess;
}

// HIP loads a source file's kernels together.
hipError_t load_kernels_beside(const void *anchor, const device_t &) {
    hipFuncAttributes attributes;
    return hipFuncGetAttributes(&attributes, anchor);
}

hipError_t enter_device(int32_t index, bool setting_up, visit_t &visit) {
    int current = 0;
    hipError_t code = hipGetDevice(&current);
    if (code == hipSuccess && current != index) code = hipSetDevice(index);
    if (code != hipSuccess) return code;
    visit.previous = reinterpret_cast<void *>(intptr_t(current));
    visit.switched = current != index;

    hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
    visit.relaxed = setting_up && hipThreadExchangeStreamCaptureMode(&mode) == hipSuccess;
    visit.capture_mode = mode;
    return hipSuccess;
}

void leave_device(const visit_t &visit) {
    auto mode = hipStreamCaptureMode(visit.capture_mode);
    if (visit.relaxed) (void)hipThreadExchangeStreamCaptureMode(&mode);
    if (visit.switched) (void)hipSetDevice(int(reinterpret_cast<intptr_t>(visit.previous)));
}

// Before ROCm 6 ordinary host memory is an error here; from then on it has no device address.
const char *unreachable_memory(const device_t &device, const void *pointer) {
    hipPointerAttribute_t attributes = {};
    if (hipPointerGetAttributes(&attributes, pointer) != hipSuccess) (void)hipGetLastError();
    if (!attributes.devicePointer) return device.reaches_host ? nullptr : "host memory";
    const bool elsewhere =
        !attributes.hostPointer && !attributes.isManaged && attributes.device != device.info.index;
    return elsewhere ? "another GPU's memory" : nullptr;
}

} // namespace hipc
