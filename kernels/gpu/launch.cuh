// The host side of a GPU primitive: loading kernels, carving scratch and queueing work.
#pragma once

#include "common.cuh"
#include "scratch.h"

#include <atomic>

namespace hipc {

#define DECLARE_PRIMITIVE(name) extern const primitive_t gpu_##name;
EACH_PRIMITIVE(DECLARE_PRIMITIVE)
#undef DECLARE_PRIMITIVE

// hipcc would also emit a constant for the device, where the host's functions do not exist.
#ifdef __HIP_DEVICE_COMPILE__
#define DEFINE_NAMED_PRIMITIVE(name, ...) [[maybe_unused]] static primitive_t host_only_##name = {__VA_ARGS__}
#else
#define DEFINE_NAMED_PRIMITIVE(name, ...) extern const primitive_t name = {__VA_ARGS__}
#endif
#define DEFINE_PRIMITIVE(name, ...) DEFINE_NAMED_PRIMITIVE(gpu_##name, __VA_ARGS__)

// For primitives that are built on others.
const primitive_t *primitive_for(const device_t *device, kind_t kind);

// Turns the runtime's code into a status, and into a message that says what was being done.
hipc_status_t report(GPU(Error_t) code, const char *doing, message_t *error);

template <class T> T *take(scratch_t &scratch, i64 count) {
    return static_cast<T *>(scratch_take(&scratch, size_t(count), sizeof(T)));
}

// Queues one run's work on its stream. After a failure it queues nothing more, so callers check once, at the end.
class Queue {
public:
    Queue(const spec_t &spec, const launch_t &launch) : device(*spec.device), launch_(launch) {}

    const device_t &device;

    Count count() const { return {launch_.count, launch_.device_count}; }
    GPU(Stream_t) stream() const { return static_cast<GPU(Stream_t)>(launch_.stream); }
    hipc_status_t status() const { return status_; }
    bool ok() const { return status_ == HIPC_OK; }

    // Blocks for a loop that strides over `items`: enough to fill the device, and at least one.
    i64 striding_blocks(i64 items, i64 items_per_block, i64 per_processor = 16) const {
        return greater<i64>(1, lesser(divide_up(items, items_per_block), per_processor * device.info.processors));
    }

    // No blocks means no launch. AMD takes fewer than 2^32 threads in a grid, and 64 KB of shared memory.
    template <class... Params>
    void kernel_with_shared(void (*entry)(Params...), i64 blocks, unsigned threads, size_t shared_bytes,
                            std::common_type_t<Params>... params) {
        launch<Params...>(entry, blocks, threads, shared_bytes, false, params...);
    }

    // For a kernel that begins with await_earlier_work().
    template <class... Params>
    void early_kernel(void (*entry)(Params...), i64 blocks, unsigned threads, size_t shared_bytes,
                      std::common_type_t<Params>... params) {
        launch<Params...>(entry, blocks, threads, shared_bytes, true, params...);
    }

    template <class... Params>
    void kernel(void (*entry)(Params...), i64 blocks, unsigned threads, std::common_type_t<Params>... params) {
        kernel_with_shared(entry, blocks, threads, 0, params...);
    }

    void clear(void *address, size_t bytes);

    void copy(void *to, const void *from, size_t bytes) {
        if (ok() && bytes) check(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyDefault), stream()), "copying");
    }

    // Runs another primitive as one step of this one.
    void run(const primitive_t &primitive, const spec_t &spec, Count items, void *scratch, const void *job) {
        const launch_t inner{items.bound, items.on_device, launch_.stream, scratch, nullptr, launch_.error, {}};
        if (ok()) status_ = primitive.run(&spec, &inner, job);
    }

    void check(GPU(Error_t) code, const char *doing) {
        if (ok() && code != GPU(Success)) status_ = report(code, doing, launch_.error);
    }

private:
    template <class... Params>
    void launch(void (*entry)(Params...), i64 blocks, unsigned threads, size_t shared_bytes, bool early,
                const Params &...params) {
        if (!ok() || blocks == 0) return;
        check(blocks > INT32_MAX ? GPU(ErrorInvalidConfiguration)
                                 : launch_kernel<Params...>(entry, unsigned(blocks), threads, shared_bytes, early,
                                                            device, stream(), params...),
              "launching a kernel");
    }

    const launch_t &launch_;
    hipc_status_t status_ = HIPC_OK;
};

// The ids of driver contexts that have a source file's kernels. One that is pushed out only loads them again.
using LoadedContexts = std::atomic<u64>[64];

// Loads the kernels of the source file that `anchor` is in, unless this device's driver context has them.
inline hipc_status_t load_kernels_once(const void *anchor, LoadedContexts &loaded, const spec_t *spec,
                                       message_t *error) {
    const u64 id = spec->device->driver.id;
    std::atomic<u64> &slot = loaded[id % std::extent_v<LoadedContexts>];
    if (slot == id) return HIPC_OK;
    const auto code = load_kernels_beside(anchor, *spec->device);
    if (code == GPU(Success)) slot = id;
    return report(code, "loading kernels", error);
}

hipc_status_t load_clear_kernel(const spec_t *spec, message_t *error);

namespace {

__global__ void anchor_kernel() {}

// Loads the kernels of the including source file. Each file that holds kernels must have this called as a plan is
// prepared: a first launch could otherwise wait, and large shared memory would be refused.
[[maybe_unused]] hipc_status_t load_kernels(const spec_t *spec, message_t *error) {
    static LoadedContexts loaded;
    const hipc_status_t status = load_clear_kernel(spec, error);
    return status == HIPC_OK ? load_kernels_once(reinterpret_cast<const void *>(anchor_kernel), loaded, spec, error)
                             : status;
}

} // namespace
} // namespace hipc
