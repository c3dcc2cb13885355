// The emulated device and its memory.
#include "shim.cuh"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

namespace {

constexpr size_t MEMORY_BYTES = size_t(2) << 30;

std::mutex memory_mutex;
std::map<uintptr_t, size_t> allocations;
size_t used_bytes;

} // namespace

emulatedError_t emulatedMalloc(void **out, size_t bytes) {
    const std::lock_guard lock(memory_mutex);
    if (bytes > MEMORY_BYTES - used_bytes || posix_memalign(out, 256, bytes) != 0)
        return emulatedErrorMemoryAllocation;
    memset(*out, 0xCD, bytes); // no kernel may count on zeros
    allocations[uintptr_t(*out)] = bytes;
    used_bytes += bytes;
    return emulatedSuccess;
}

emulatedError_t emulatedFree(void *pointer) {
    const std::lock_guard lock(memory_mutex);
    const auto found = allocations.find(uintptr_t(pointer));
    if (found == allocations.end()) emulator::fault("freed memory that was not allocated");
    used_bytes -= found->second;
    allocations.erase(found);
    free(pointer);
    return emulatedSuccess;
}

emulatedError_t emulatedMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    const std::lock_guard lock(memory_mutex);
    *total_bytes = MEMORY_BYTES;
    *free_bytes = MEMORY_BYTES - used_bytes;
    return emulatedSuccess;
}

namespace hipc {

emulatedError_t query_device(int32_t, device_t &device) {
    hipc_device_info_t &info = device.info;
    device.shared_bytes = emulator::SHARED_BYTES;
    info.processors = 2;
    info.flags = HIPC_DEVICE_USABLE;
    info.memory_bytes = MEMORY_BYTES;
    snprintf(info.name, sizeof info.name, "emulator");
    snprintf(info.architecture, sizeof info.architecture, "warp%d", EMULATED_WARP);
    return emulatedSuccess;
}

const char *unreachable_memory(const device_t &, const void *pointer) {
    const std::lock_guard lock(memory_mutex);
    auto after = allocations.upper_bound(uintptr_t(pointer));
    if (after == allocations.begin()) return "host memory";
    const auto &[start, bytes] = *--after;
    return uintptr_t(pointer) - start < bytes ? nullptr : "host memory";
}

} // namespace hipc
