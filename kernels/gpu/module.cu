// A GPU module's table: the runtime calls that the host library needs, and the primitives.
#include "launch.cuh"

#include <cstdio>

namespace hipc {

hipc_status_t report(GPU(Error_t) code, const char *doing, message_t *error) {
    if (code == GPU(Success)) return HIPC_OK;
    (void)GPU(GetLastError)(); // or the vendor's next launch would report it again
    snprintf(error->text, sizeof error->text, "%s failed: %s (%s)", doing, GPU(GetErrorString)(code),
             GPU(GetErrorName)(code));
    return code == GPU(ErrorMemoryAllocation) ? HIPC_ERROR_OUT_OF_MEMORY : HIPC_ERROR_DEVICE;
}

const primitive_t *primitive_for(const device_t *device, kind_t kind) {
#define PRIMITIVE_ADDRESS(name) &gpu_##name,
    const primitive_t *const portable[] = {EACH_PRIMITIVE(PRIMITIVE_ADDRESS)};
    const primitive_t *const tuned = device->info.flags & HIPC_DEVICE_TUNED ? tuned_primitive(kind) : nullptr;
    return tuned ? tuned : portable[kind];
}

namespace {

GPU(Stream_t) as_stream(void *stream) { return static_cast<GPU(Stream_t)>(stream); }
GPU(Event_t) as_event(void *event) { return static_cast<GPU(Event_t)>(event); }

// For calls whose failure can change nothing, as in cleaning up.
bool quietly(GPU(Error_t) code) {
    if (code != GPU(Success)) (void)GPU(GetLastError)();
    return code == GPU(Success);
}

hipc_status_t device_count(int32_t *count, message_t *error) {
    int found = 0;
    const GPU(Error_t) code = GPU(GetDeviceCount)(&found);
    *count = quietly(code) ? found : 0;
    if (*count) return HIPC_OK;
    snprintf(error->text, sizeof error->text, "no device: %s (%s)", why_no_device(code), GPU(GetErrorName)(code));
    return HIPC_ERROR_NO_DEVICE;
}

int32_t current_device() {
    int index = 0;
    return quietly(GPU(GetDevice)(&index)) ? index : 0;
}

hipc_status_t query(int32_t index, device_t *device, message_t *error) {
    return report(query_device(index, *device), "querying the device", error);
}

hipc_status_t enter(const device_t *device, bool setting_up, visit_t *visit, message_t *error) {
    *visit = {};
    return report(enter_device(device->info.index, setting_up, *visit), "choosing the device", error);
}

void leave(const visit_t *visit) { leave_device(*visit); }

hipc_status_t allocate(void **out, size_t bytes, message_t *error) {
    char doing[64];
    snprintf(doing, sizeof doing, "allocating %zu bytes", bytes);
    return report(GPU(Malloc)(out, bytes), doing, error);
}

void device_wait() { quietly(GPU(DeviceSynchronize)()); }

void release(void *pointer) {
    device_wait(); // the runtimes' own free is not promised to wait
    quietly(GPU(Free)(pointer));
}

hipc_status_t copy(void *to, const void *from, size_t bytes, void *stream, message_t *error) {
    return report(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyDefault), as_stream(stream)), "copying", error);
}

hipc_status_t clear(void *pointer, size_t bytes, void *stream, message_t *error) {
    return report(GPU(MemsetAsync)(pointer, 0, bytes, as_stream(stream)), "clearing memory", error);
}

hipc_status_t free_memory(size_t *bytes, message_t *error) {
    size_t total = 0;
    return report(GPU(MemGetInfo)(bytes, &total), "asking for free memory", error);
}

const char *unreachable(const device_t *device, const void *pointer) {
    return unreachable_memory(*device, pointer);
}

hipc_status_t stream_create(void **out, bool blocking, message_t *error) {
    GPU(Stream_t) stream = nullptr;
    const GPU(Error_t) code =
        GPU(StreamCreateWithFlags)(&stream, blocking ? GPU(StreamDefault) : GPU(StreamNonBlocking));
    if (code == GPU(Success)) *out = stream;
    return report(code, "making a stream", error);
}

void stream_destroy(void *stream) { quietly(GPU(StreamDestroy)(as_stream(stream))); }

hipc_status_t stream_wait(void *stream, message_t *error) {
    return report(GPU(StreamSynchronize)(as_stream(stream)), "work on the stream", error);
}

void event_destroy(void *event) { quietly(GPU(EventDestroy)(as_event(event))); }

void *event_record(void *stream) {
    GPU(Event_t) event = nullptr;
    if (quietly(GPU(EventCreateWithFlags)(&event, GPU(EventDisableTiming)))) {
        if (quietly(GPU(EventRecord)(event, as_stream(stream)))) return event;
        event_destroy(event);
    }
    device_wait();
    return nullptr;
}

bool event_done(void *event) { return quietly(GPU(EventQuery)(as_event(event))); }

backend_t make_table() {
    backend_t table = {};
    table.version = LIBRARY_VERSION;
    table.device_count = device_count;
    table.current_device = current_device;
    table.query = query;
    table.enter = enter;
    table.leave = leave;
    table.primitive = primitive_for;
    table.allocate = allocate;
    table.release = release;
    table.copy = copy;
    table.clear = clear;
    table.free_memory = free_memory;
    table.unreachable = unreachable;
    table.stream_create = stream_create;
    table.stream_destroy = stream_destroy;
    table.stream_wait = stream_wait;
    table.device_wait = device_wait;
    table.event_record = event_record;
    table.event_done = event_done;
    table.event_destroy = event_destroy;
    return table;
}

} // namespace
} // namespace hipc

extern "C" __attribute__((visibility("default"))) const backend_t *hipc_module_v1() {
    static const backend_t table = hipc::make_table();
    return &table;
}
