// Lists the back ends and their devices, says why one is missing, and shows what a default context takes.
#include <hipc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_last_error(const char *label) {
    char message[512];
    hipc_last_error(message, sizeof message);
    printf("%s: %s\n", label, message);
}

static const char *kernels_of(const hipc_device_info_t *info) {
    if (!(info->flags & HIPC_DEVICE_USABLE)) return "no kernels in this build";
    if (info->backend == HIPC_BACKEND_CPU) return "CPU kernels";
    return info->flags & HIPC_DEVICE_TUNED ? "tuned kernels" : "vendor path";
}

static void list_devices(hipc_backend_t backend) {
    const char *const name = hipc_backend_name(backend);
    int32_t count = 0;
    if (hipc_device_count(backend, &count) != HIPC_OK) print_last_error(name);
    for (int32_t index = 0; index < count; index++) {
        hipc_device_info_t info = {.size = sizeof info};
        if (hipc_device_query(backend, index, &info) != HIPC_OK)
            print_last_error(name);
        else
            printf("%s %d: %s (%s), %d processors, %.1f GiB, %s\n", name, index, info.name, info.architecture,
                   info.processors, (double)info.memory_bytes / (1 << 30), kernels_of(&info));
    }
}

int main(int argc, char **argv) {
    const uint32_t version = hipc_version();
    const int asked_version = argc == 2 && strcmp(argv[1], "--version") == 0;
    if (argc > 1 && !asked_version) {
        const int asked_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
        fputs("usage: hipc-info [--version]\nLists hipc's back ends and devices.\n", asked_help ? stdout : stderr);
        return asked_help ? EXIT_SUCCESS : 2;
    }
    printf("hipc %u.%u.%u\n", version / 10000, version / 100 % 100, version % 100);
    if (asked_version) return EXIT_SUCCESS;

    list_devices(HIPC_BACKEND_CPU);
    list_devices(HIPC_BACKEND_CUDA);
    list_devices(HIPC_BACKEND_HIP);

    hipc_context_t context = NULL;
    hipc_device_info_t info = {.size = sizeof info};
    if (hipc_context_create(&context, NULL) != HIPC_OK || hipc_context_query(context, &info) != HIPC_OK) {
        print_last_error("default");
        return EXIT_FAILURE;
    }
    printf("default: %s %d\n", hipc_backend_name(info.backend), info.index);
    hipc_context_destroy(context);
    return EXIT_SUCCESS;
}
