// usage: hipc-test-unloading LIBHIPC
// Loads, uses and unloads the library over and over, on the default device, and then exits in the middle of its
// work.
#include <dirent.h>
#include <dlfcn.h>
#include <hipc.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 200000, ROUNDS = 50, MOST_GROWTH = 16 << 10 };

#define CALL(name, ...) ((__typeof__(name) *)dlsym(library, #name))(__VA_ARGS__)

#define REQUIRE(condition)                                                                                         \
    do {                                                                                                           \
        if (condition) break;                                                                                      \
        fprintf(stderr, "FAILED: %s\n", #condition);                                                               \
        exit(EXIT_FAILURE);                                                                                        \
    } while (0)

static void load_sort_and_unload(const char *path, bool cleaning_up) {
    static uint32_t keys[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) keys[i] = i * 7919 % COUNT;
    void *const library = dlopen(path, RTLD_NOW);
    REQUIRE(library);

    const hipc_context_params_t wanted = {.size = sizeof wanted, .cpu_threads = 3};
    const hipc_radix_sort_params_t params = {sizeof params, COUNT, .key_type = HIPC_U32};
    hipc_context_t context = NULL;
    hipc_plan plan = NULL;
    void *data = NULL;
    REQUIRE(CALL(hipc_context_create, &context, &wanted) == HIPC_OK);
    REQUIRE(CALL(hipc_radix_sort_plan_create, &plan, context, &params) == HIPC_OK);
    REQUIRE(CALL(hipc_malloc, context, &data, sizeof keys) == HIPC_OK);
    REQUIRE(CALL(hipc_copy, context, data, keys, sizeof keys) == HIPC_OK);
    REQUIRE(CALL(hipc_radix_sort, plan, data, data, NULL, NULL, COUNT, NULL) == HIPC_OK);
    if (cleaning_up) {
        REQUIRE(CALL(hipc_copy, context, keys, data, sizeof keys) == HIPC_OK);
        for (uint32_t i = 0; i < COUNT; i++) REQUIRE(keys[i] == i);
        CALL(hipc_plan_destroy, plan);
        CALL(hipc_context_destroy, context);
    }
    REQUIRE(dlclose(library) == 0);
}

static int entries_in(const char *path) {
    DIR *const folder = opendir(path);
    REQUIRE(folder);
    int entries = 0;
    while (readdir(folder)) entries++;
    closedir(folder);
    return entries;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    for (int round = 0; round < ROUNDS / 5; round++) load_sort_and_unload(argv[1], true);
    const int threads = entries_in("/proc/self/task"), files = entries_in("/proc/self/fd");
    const size_t heap = mallinfo2().uordblks;
    for (int round = 0; round < ROUNDS; round++) load_sort_and_unload(argv[1], true);
    REQUIRE(entries_in("/proc/self/task") <= threads + 2); // threads that were joined may still be listed
    REQUIRE(entries_in("/proc/self/fd") == files);
    REQUIRE(mallinfo2().uordblks <= heap + MOST_GROWTH);
    load_sort_and_unload(argv[1], false);
    return EXIT_SUCCESS;
}
