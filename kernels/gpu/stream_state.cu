#include <mutex>

// Last, since the emulator's shim defines __noinline__, which the standard headers use.
#include "arch/host.h"
#include "launch.cuh"
#include "stream_state.cuh"

namespace hipc {
namespace {

constexpr u32 STREAMS = 32, DEVICES = 16;

__device__ StreamState states[STREAMS];

// A state is never given back, since nothing tells when a destroyed stream's last kernel has ended.
class Owners {
public:
    StreamState *find(Queue &queue) {
        const u64 driver_id = queue.device.driver.id, stream_id = identify_stream(queue.stream());
        if (!stream_id) return nullptr;
        if (StreamState *const state = owned_by(driver_id, stream_id)) return state;

        const std::lock_guard lock(claiming_);
        if (StreamState *const state = owned_by(driver_id, stream_id); state || count_ == STREAMS) return state;
        void *first = nullptr;
        queue.check(GPU(GetSymbolAddress)(&first, states), "finding the stream's state");
        if (!queue.ok()) return nullptr;
        owners_[count_] = {driver_id, stream_id, static_cast<StreamState *>(first) + count_};
        return owners_[count_++].state;
    }

private:
    struct Owner {
        u64 driver_id, stream_id;
        StreamState *state;
    };

    StreamState *owned_by(u64 driver_id, u64 stream_id) const {
        for (u32 i = 0, count = count_; i < count; i++)
            if (owners_[i].driver_id == driver_id && owners_[i].stream_id == stream_id) return owners_[i].state;
        return nullptr;
    }

    Owner owners_[STREAMS] = {};
    std::atomic<u32> count_{0}; // an owner is counted once it is whole, so reading takes no lock
    std::mutex claiming_;
};

} // namespace

// A device's driver contexts may have one copy of `states` between them, so they share its list of owners.
StreamState *find_stream_state(Queue &queue) {
    static Owners of_device[DEVICES];
    auto capture = GPU(StreamCaptureStatusNone);
    unsigned long long capture_id = 0;
    queue.check(GPU(StreamGetCaptureInfo)(queue.stream(), &capture, &capture_id), "asking about the stream");
    if (!queue.ok() || capture != GPU(StreamCaptureStatusNone)) return nullptr;
    return of_device[u32(queue.device.info.index) % DEVICES].find(queue);
}

hipc_status_t load_stream_states(const spec_t *spec, message_t *error) {
    static LoadedContexts loaded;
    return load_kernels_once(reinterpret_cast<const void *>(anchor_kernel), loaded, spec, error);
}

} // namespace hipc
