// Tests <hipc/device.h> on the current GPU against plain loops on the host.
#include "support.cuh"

#include <cstdio>

static int lanes_in_warp;
static vector<void *> allocations;

int warp_size() { return lanes_in_warp; }

void *allocate(size_t bytes) {
    void *device = nullptr;
    CHECK(Malloc(&device, bytes));
    allocations.push_back(device);
    return device;
}

int free_all(void **) {
    int failures = 0;
    for (void *device : allocations) failures += GPU(Free)(device) != GPU(Success);
    allocations.clear();
    return failures;
}

void expect_bytes(const void *device, const void *wanted, size_t count, size_t item_bytes, const char *what,
                  int line) {
    const vector<char> got = download(static_cast<const char *>(device), count * item_bytes);
    const auto wrong = std::mismatch(got.begin(), got.end(), static_cast<const char *>(wanted)).first;
    if (wrong != got.end())
        fail_msg("item %zu of %zu is wrong, at line %d in %s", (wrong - got.begin()) / item_bytes, count, line,
                 what);
}

int main() {
#ifdef __HIP__
    const auto status = hipDeviceGetAttribute(&lanes_in_warp, hipDeviceAttributeWarpSize, 0);
#else
    const auto status = cudaDeviceGetAttribute(&lanes_in_warp, cudaDevAttrWarpSize, 0);
#endif
    if (status != GPU(Success)) {
        printf("skipped: these tests need a GPU (%s)\n", GPU(GetErrorString)(status));
        return 77;
    }
    return run_threads() + run_folds() + run_moves() + run_sorts() != 0;
}
