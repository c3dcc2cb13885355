// Clears a little memory by a kernel. Unlike a memset, that is launched early, and lets the next kernel be.
#include "launch.cuh"
#include "stream_state.cuh"

namespace hipc {
namespace {

constexpr u32 THREADS = 256;
constexpr size_t MOST_KERNEL_BYTES = 1 << 20;

__global__ void __launch_bounds__(THREADS) clear_words(u32 *words, u32 count) {
    begin_early_kernel();
    if (grid_thread() < count) words[grid_thread()] = 0;
}

} // namespace

void Queue::clear(void *address, size_t bytes) {
    const u32 words = u32(bytes / sizeof(u32));
    if (bytes <= MOST_KERNEL_BYTES && bytes % sizeof(u32) == 0 && is_aligned(address, sizeof(u32)))
        early_kernel(clear_words, divide_up(words, THREADS), THREADS, 0, static_cast<u32 *>(address), words);
    else if (ok())
        check(GPU(MemsetAsync)(address, 0, bytes, stream()), "clearing memory");
}

hipc_status_t load_clear_kernel(const spec_t *spec, message_t *error) {
    static LoadedContexts loaded;
    const hipc_status_t status =
        load_kernels_once(reinterpret_cast<const void *>(clear_words), loaded, spec, error);
    return status == HIPC_OK ? load_stream_states(spec, error) : status;
}

} // namespace hipc
