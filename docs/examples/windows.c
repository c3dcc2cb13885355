// Counts the distinct 8-byte windows of a file and shows the most repeated ones: one sort and one select.
#include <errno.h>
#include <hipc.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define STOP(...) (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), exit(1))
#define CHECK(call) ((call) == HIPC_OK ? (void)0 : (hipc_last_error(text, sizeof text), STOP("%s", text)))
static char text[512];

// The first byte of a window is its most significant, so the keys sort as text does.
static uint64_t *read_windows(const char *path, int64_t *count) {
    FILE *file = fopen(path, "rb");
    uint64_t *windows = NULL, window = 0;
    size_t bytes = 0, room = 0;
    for (int byte = 0; file && (byte = getc(file)) != EOF; bytes++) {
        if (bytes == room && !(windows = realloc(windows, 8 * (room = 2 * room + 4096)))) STOP("out of memory");
        window = window << 8 | (uint64_t)byte;
        if (bytes >= 7) windows[bytes - 7] = window;
    }
    if (!file || ferror(file)) STOP("%s: %s", path, strerror(errno));
    if (bytes < 8)
        STOP("%s is %s: it has %zu bytes, and a window needs 8", path, bytes ? "too short" : "empty", bytes);
    fclose(file);
    *count = (int64_t)bytes - 7;
    return windows;
}

int main(int argc, char **argv) {
    const int vendor = argc > 1 && strcmp(argv[1], "--vendor-kernels") == 0;
    if (argc != 2 + vendor) STOP("usage: windows [--vendor-kernels] FILE");
    int64_t n = 0, distinct = 0;
    uint64_t *host = read_windows(argv[argc - 1], &n);

    hipc_context_t context = NULL;
    hipc_plan sort = NULL, select = NULL;
    const hipc_context_params_t params = {.size = sizeof params, .flags = vendor ? HIPC_CONTEXT_VENDOR_KERNELS : 0};
    const hipc_radix_sort_params_t sorting = {sizeof sorting, n, 0, HIPC_U64, 8, .flags = HIPC_SORT_INDICES};
    const hipc_select_params_t selecting = {sizeof selecting, n, HIPC_U64, 8, .flags = HIPC_SELECT_INDICES};
    CHECK(hipc_context_create(&context, &params));
    CHECK(hipc_radix_sort_plan_create(&sort, context, &sorting));
    CHECK(hipc_select_plan_create(&select, context, &selecting));
    void *memory = NULL;
    CHECK(hipc_malloc(context, &memory, 8 * (size_t)(3 * n + 1)));
    int64_t *windows = memory, *sorted = windows + n, *positions = sorted + n, *found = positions + n;
    CHECK(hipc_copy(context, windows, host, 8 * (size_t)n));

    // The select keeps each distinct window in place, and says where its run started.
    struct timespec began, ended;
    timespec_get(&began, TIME_UTC);
    CHECK(hipc_radix_sort(sort, windows, sorted, NULL, positions, n, NULL));
    CHECK(hipc_select_unique(select, sorted, sorted, NULL, windows, n, found, NULL));
    CHECK(hipc_copy(context, &distinct, found, 8));
    timespec_get(&ended, TIME_UTC);

    int64_t *starts = (int64_t *)host, best[6] = {0}, times[6] = {0};
    CHECK(hipc_copy(context, starts, windows, 8 * (size_t)distinct));
    for (int64_t run = 0, i = 5; run < distinct; run++) {
        const int64_t length = (run + 1 < distinct ? starts[run + 1] : n) - starts[run];
        for (i = 5; i > 0 && times[i - 1] < length; i--) best[i] = best[i - 1], times[i] = times[i - 1];
        best[i] = run, times[i] = length;
    }
    printf("%" PRId64 " windows, %" PRId64 " distinct. The most repeated:\n", n, distinct);
    for (int i = 0; i < 5 && times[i]; i++) {
        uint64_t window = 0, first = 0; // the sort is stable, so a run starts with its first position
        CHECK(hipc_copy(context, &window, sorted + best[i], 8));
        CHECK(hipc_copy(context, &first, positions + starts[best[i]], 8));
        for (int j = 0; j < 8; j++) text[j] = (char)(window >> (56 - 8 * j));
        for (int j = 0; j < 8; j++) text[j] = text[j] >= ' ' && text[j] <= '~' ? text[j] : '.';
        printf("  %016" PRIx64 " |%.8s| %" PRId64 " times, first at %" PRIu64 "\n", window, text, times[i], first);
    }
    hipc_device_info_t device = {.size = sizeof device};
    CHECK(hipc_context_query(context, &device));
    hipc_plan_describe(sort, n, text, sizeof text);
    const double ms = (double)(ended.tv_sec - began.tv_sec) * 1e3 + (double)(ended.tv_nsec - began.tv_nsec) / 1e6;
    printf("device: %s\nalgorithm: %s\ntime: %.3f ms to sort and select\n", device.name, text, ms);
    hipc_plan_destroy(sort);
    hipc_plan_destroy(select);
    hipc_context_destroy(context);
    free(host);
}
