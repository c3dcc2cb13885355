// The tests' own kernels, and a look at the library's. The former are PTX, which NVIDIA's driver compiles, so that
// the tests need no toolkit.
#pragma once

#include "entry_case.h"

void require_cuda(const char *for_what);

// Allocator callbacks that ask the driver for exactly the bytes.
void *cuda_allocate(void *user, size_t bytes, void *stream);
void cuda_deallocate(void *user, void *pointer, size_t bytes, void *stream);

// The kernel that a PTX text calls `kernel`. It stays loaded.
void *cuda_compile(const char *ptx);

// The kernel's parameters are one struct.
void cuda_launch(void *kernel, int blocks, int threads, int shared_bytes, void *stream, void *parameters);

// One thread with no parameters, which may start once the kernel before it admits that.
void cuda_launch_early(void *kernel, void *stream);

typedef struct {
    int count;
    int steps; // also counts those that clear or copy memory
    struct {
        const char *name; // mangled
        bool cooperative;
    } kernels[128];
} launches_t;

// The kernels that a run of the case would launch, from a graph that never runs.
launches_t launches_of(const entry_case_t *c, hipc_plan plan, bool lends_scratch);
