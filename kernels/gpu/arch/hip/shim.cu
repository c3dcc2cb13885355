// The parts of the module's host side that only HIP has.
#include "arch/host.h"
#include "stream_state.cuh"

#include "built_architectures.h"

#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <mutex>
#include <string_view>

// Before 5.7 the runtime cannot bear a module that lacks code for any of the visible GPUs: it ends the process, or
// stops loading the program's other kernels.
#define NEEDS_CODE_FOR_EVERY_GPU (HIP_VERSION < 50700000)

#define HIP_TRY(expression)                                                                                        \
    if (const hipError_t code = (expression); code != hipSuccess) return code

namespace hipc {
namespace {

// Takes the text up to the next separator off the front.
std::string_view next_part(std::string_view &text, char separator) {
    const std::string_view part = text.substr(0, text.find(separator));
    text.remove_prefix(part.size() + (part.size() < text.size()));
    return part;
}

// Both are like gfx90a:sramecc+:xnack-. Code serves either setting of a feature that it does not name.
bool runs_on(std::string_view code, std::string_view device) {
    if (next_part(code, ':') != next_part(device, ':')) return false;
    while (!code.empty())
        if (device.find(next_part(code, ':')) == device.npos) return false;
    return true;
}

bool has_code_for(const hipDeviceProp_t &properties) {
    for (std::string_view built = BUILT_ARCHITECTURES; !built.empty();)
        if (runs_on(next_part(built, ','), properties.gcnArchName)) return true;
    return false;
}

bool has_code_for_every_gpu() {
    int count = 0;
    if (hipGetDeviceCount(&count) != hipSuccess) return true;
    for (int index = 0; index < count; index++) {
        hipDeviceProp_t properties;
        if (hipGetDeviceProperties(&properties, index) != hipSuccess || !has_code_for(properties)) return false;
    }
    return true;
}

bool runtime_takes_kernels() {
    static const bool takes = !NEEDS_CODE_FOR_EVERY_GPU || has_code_for_every_gpu();
    return takes;
}

// 0 for memory that is no longer allocated.
uint64_t buffer_id(void *pointer) {
    uint64_t id = 0;
    if (hipPointerGetAttribute(&id, HIP_POINTER_ATTRIBUTE_BUFFER_ID, pointer) == hipSuccess) return id + 1;
    (void)hipGetLastError();
    return 0;
}

// Of the current device. HIP says so only to one who tries to enable it, so a try that succeeds is undone.
bool has_peer_access(int peer) {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    const hipError_t code = hipDeviceEnablePeerAccess(peer, 0);
    (void)(code == hipSuccess ? hipDeviceDisablePeerAccess(peer) : hipGetLastError());
    return code == hipErrorPeerAccessAlreadyEnabled;
}

// Older runtimes take no flag that makes a captured wait or record a node.
template <class AddNode> hipError_t capture_node(hipStream_t stream, hipEvent_t event, AddNode add_node) {
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    unsigned long long id = 0;
    hipGraph_t graph = nullptr;
    const hipGraphNode_t *earlier = nullptr;
    size_t count = 0;
    hipGraphNode_t node = nullptr;
    HIP_TRY(hipStreamGetCaptureInfo_v2(stream, &status, &id, &graph, &earlier, &count));
    HIP_TRY(add_node(&node, graph, earlier, count, event));
    return hipStreamUpdateCaptureDependencies(stream, &node, 1, hipStreamSetCaptureDependencies);
}

} // namespace

hipError_t count_devices(int &count) { return hipGetDeviceCount(&count); }

std::string why_no_device(hipError_t) { return "the HIP runtime finds no AMD GPU, or cannot open /dev/kfd"; }

hipError_t query_device(int32_t index, device_t &device) {
    hipDeviceProp_t properties;
    HIP_TRY(hipGetDeviceProperties(&properties, index));
    hipc_device_info_t &info = device.info;
    device.cache_bytes = properties.l2CacheSize;
    device.shared_bytes = int32_t(properties.sharedMemPerBlock);
    device.reaches_host = properties.pageableMemoryAccess;
    info.processors = properties.multiProcessorCount;
    info.memory_bytes = properties.totalGlobalMem;
    snprintf(info.name, sizeof info.name, "%s", properties.name);

    const int length = int(strcspn(properties.gcnArchName, ":"));
    snprintf(info.architecture, sizeof info.architecture, "%.*s", length, properties.gcnArchName);
    if (!has_code_for(properties)) return hipSuccess;
    info.flags |= HIPC_DEVICE_USABLE | HIPC_DEVICE_TUNED;
    return runtime_takes_kernels() ? hipSuccess : hipErrorNoBinaryForGpu;
}

// HIP loads a source file's kernels together.
hipError_t load_kernels_beside(const void *anchor, const device_t &) {
    hipFuncAttributes attributes;
    return hipFuncGetAttributes(&attributes, anchor);
}

// HIP has no contexts. One byte on each device stands for one, since a reset frees it.
hipError_t find_driver_context(device_t &device) {
    constexpr int32_t MAX_DEVICES = 256;
    static std::mutex mutex;
    static driver_context_t known[MAX_DEVICES];
    const int32_t index = device.info.index;
    if (index >= MAX_DEVICES) return hipErrorInvalidDevice;
    const std::lock_guard lock(mutex);
    if (!known[index].handle || has_ended(known[index])) {
        visit_t visit = {};
        void *byte = nullptr;
        HIP_TRY(enter_device(device, visit));
        const hipError_t code = hipMalloc(&byte, 1);
        leave_device(visit);
        if (code != hipSuccess) return code;
        known[index] = {byte, buffer_id(byte)};
    }
    device.driver = known[index];
    return device.driver.id ? hipSuccess : hipErrorNotSupported;
}

bool has_ended(driver_context_t driver) { return buffer_id(driver.handle) != driver.id; }

hipError_t enter_device(const device_t &device, visit_t &visit) {
    int current = 0;
    HIP_TRY(hipGetDevice(&current));
    visit.previous = reinterpret_cast<void *>(intptr_t(current));
    visit.switched = current != device.info.index;
    return visit.switched ? hipSetDevice(device.info.index) : hipSuccess;
}

void leave_device(const visit_t &visit) {
    if (visit.switched) (void)hipSetDevice(int(reinterpret_cast<intptr_t>(visit.previous)));
}

// Destroying a stream waits for its work here, so the handle will do.
uint64_t identify_stream(hipStream_t stream) {
    thread_local char per_thread;
    return stream == hipStreamPerThread ? uintptr_t(&per_thread) : uintptr_t(stream);
}

// No stream has a state here. Results would rest on how the runtime reuses handles, which no test has seen.
StreamState *find_stream_state(Queue &) { return nullptr; }
hipc_status_t load_stream_states(const spec_t *, message_t *) { return HIPC_OK; }

hipError_t capture_event_wait(hipStream_t stream, hipEvent_t event) {
    return capture_node(stream, event, hipGraphAddEventWaitNode);
}

hipError_t capture_event_record(hipEvent_t event, hipStream_t stream) {
    return capture_node(stream, event, hipGraphAddEventRecordNode);
}

hipError_t allocate_and_free_pinned_byte() {
    void *byte = nullptr;
    HIP_TRY(hipHostMalloc(&byte, 1, hipHostMallocDefault));
    return hipHostFree(byte);
}

// Before ROCm 6 ordinary host memory is an error here; from then on it has no device address.
const char *unreachable_memory(const device_t &device, const void *pointer) {
    hipPointerAttribute_t attributes = {};
    if (hipPointerGetAttributes(&attributes, pointer) != hipSuccess) (void)hipGetLastError();
    if (!attributes.devicePointer) return device.reaches_host ? nullptr : "host memory";
    const bool elsewhere =
        !attributes.hostPointer && !attributes.isManaged && attributes.device != device.info.index;
    return elsewhere && !has_peer_access(attributes.device) ? "another GPU's memory" : nullptr;
}

} // namespace hipc

// As the module loads, the compiler's code for each source file calls these. They stand in front of the runtime's
// own, for this module alone, and keep from it the kernels that it could not bear.
#if NEEDS_CODE_FOR_EVERY_GPU
#define IN_RUNTIME(name) reinterpret_cast<decltype(name) *>(dlsym(RTLD_DEFAULT, #name))

extern "C" void **__hipRegisterFatBinary(const void *code) {
    return hipc::runtime_takes_kernels() ? IN_RUNTIME(__hipRegisterFatBinary)(code) : nullptr;
}

extern "C" void __hipRegisterFunction(void **file, const void *stub, char *symbol, const char *name, unsigned limit,
                                      void *thread, void *block, void *threads, void *blocks, int *warp) {
    if (file)
        IN_RUNTIME(__hipRegisterFunction)(file, stub, symbol, name, limit, thread, block, threads, blocks, warp);
}

extern "C" void __hipRegisterVar(void **file, void *shadow, char *symbol, char *name, int external, size_t bytes,
                                 int constant, int global) {
    if (file) IN_RUNTIME(__hipRegisterVar)(file, shadow, symbol, name, external, bytes, constant, global);
}
#endif
