// The few runtime calls that kernels/gpu/ makes. runtime.cpp has the memory, and streams.cpp the rest.
#pragma once

#include <cstddef>
#include <cstring>

#define GPU(name) emulated##name

enum emulatedError_t {
    emulatedSuccess,
    emulatedErrorMemoryAllocation,
    emulatedErrorInvalidConfiguration,
    emulatedErrorInvalidValue,
    emulatedErrorNotReady,
    emulatedErrorStreamCaptureImplicit,
    emulatedErrorStreamCaptureUnsupported
};
enum { emulatedMemcpyDefault, emulatedStreamDefault, emulatedStreamNonBlocking, emulatedEventDisableTiming };
enum emulatedStreamCaptureMode { emulatedStreamCaptureModeGlobal, emulatedStreamCaptureModeRelaxed };
enum emulatedStreamCaptureStatus { emulatedStreamCaptureStatusNone, emulatedStreamCaptureStatusActive };
using emulatedStream_t = struct EmulatedStream *;
using emulatedEvent_t = struct EmulatedEvent *;

// A test can make each of these fail: see runtime.cpp.
emulatedError_t emulatedMalloc(void **out, size_t bytes);
emulatedError_t emulatedStreamCreateWithFlags(emulatedStream_t *out, int flags);
emulatedError_t emulatedEventCreateWithFlags(emulatedEvent_t *out, int flags);
emulatedError_t emulatedEventRecord(emulatedEvent_t event, emulatedStream_t stream);
emulatedError_t emulatedMemsetAsync(void *to, int byte, size_t bytes, emulatedStream_t stream);

emulatedError_t emulatedFree(void *pointer);
emulatedError_t emulatedStreamDestroy(emulatedStream_t stream);
emulatedError_t emulatedEventDestroy(emulatedEvent_t event);
emulatedError_t emulatedStreamSynchronize(emulatedStream_t stream);
emulatedError_t emulatedStreamWaitEvent(emulatedStream_t stream, emulatedEvent_t event, unsigned flags);
emulatedError_t emulatedStreamGetCaptureInfo(emulatedStream_t stream, emulatedStreamCaptureStatus *status,
                                             unsigned long long *id);
emulatedError_t emulatedThreadExchangeStreamCaptureMode(emulatedStreamCaptureMode *mode);
emulatedError_t emulatedEventQuery(emulatedEvent_t event);
emulatedError_t emulatedEventSynchronize(emulatedEvent_t event);
emulatedError_t emulatedMemGetInfo(size_t *free_bytes, size_t *total_bytes);
inline emulatedError_t emulatedGetSymbolAddress(void **address, void *symbol) {
    *address = symbol;
    return emulatedSuccess;
}

inline const char *emulatedGetErrorName(emulatedError_t) { return "emulated"; }
inline const char *emulatedGetErrorString(emulatedError_t code) {
    return code == emulatedErrorMemoryAllocation ? "out of memory" : "invalid launch or argument";
}

template <class T> emulatedError_t emulated_answer(T *out, T value) {
    *out = value;
    return emulatedSuccess;
}

inline emulatedError_t emulatedGetDevice(int *index) { return emulated_answer(index, 0); }

inline emulatedError_t emulatedGetLastError() { return emulatedSuccess; }

inline emulatedError_t emulatedMemcpyAsync(void *to, const void *from, size_t bytes, int, emulatedStream_t) {
    memcpy(to, from, bytes);
    return emulatedSuccess;
}
