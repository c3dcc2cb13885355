// Links nothing of hipc: cc -D_GNU_SOURCE sort.c $(pkg-config --cflags hipc)
#include <dlfcn.h>
#include <hipc.h>
#include <stdio.h>

// The header gives the function's type, and the version pins its meaning.
#define FIND(name)                                                                                                 \
    __typeof__(hipc_##name) *(name) = NULL;                                                                        \
    *(void **)&(name) = dlvsym(library, "hipc_" #name, "HIPC_1.0");                                                \
    if (!(name)) return fprintf(stderr, "%s\n", dlerror()), 1

int main(void) {
    void *library = dlopen("libhipc.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) return fprintf(stderr, "%s\n", dlerror()), 1;
    FIND(context_create);
    FIND(radix_sort_plan_create);
    FIND(radix_sort);
    FIND(plan_destroy);
    FIND(context_destroy);

    // On the CPU any memory will do.
    int32_t keys[] = {3, -1, 2, 0};
    const hipc_context_params_t on_cpu = {.size = sizeof on_cpu, .backend = HIPC_BACKEND_CPU};
    const hipc_radix_sort_params_t params = {.size = sizeof params, .max_items = 4, .key_type = HIPC_I32};
    hipc_context_t context = NULL;
    hipc_radix_sort_plan plan = NULL;
    const int failed = context_create(&context, &on_cpu) || radix_sort_plan_create(&plan, context, &params) ||
                       radix_sort(plan, keys, keys, NULL, NULL, 4, NULL);
    printf("%d %d %d %d\n", keys[0], keys[1], keys[2], keys[3]);
    plan_destroy(plan);
    context_destroy(context);
    dlclose(library);
    return failed;
}
