// hipc-test: finds the targets, and runs the chosen tests on each.
#include "kernels.h"
#include "state.h"

#include <fnmatch.h>
#include <getopt.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SUITES = 64, MAX_TESTS = 128, EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

static const char usage[] =
    "usage: hipc-test [--target=WORD] [--huge] [--slow] [--bare] [--seed=N] [--rounds=N] [SUITE[/TEST]]...\n"
    "Runs every test, or those that match the shell patterns, on the target WORD, or on each\n"
    "whose name holds it. "
    "The targets are cpu, cuda-tuned, cuda-sm86, cuda-vendor, hip and hip-vendor.\n"
    "--huge adds tests of billions of items.\n"
    "--slow is for an emulated GPU: fewer cases, most of up to 70,000 items.\n"
    "--bare is for compute-sanitizer: on CUDA each array is an allocation of its exact size, with no guards.\n"
    "--seed gives every case other data, and --rounds runs that many seeds, counting up from it.\n"
    "HIPC_TEST_THREADS sets the CPU's number of threads, and HIPC_FEATURE_MASK hides features from every target.\n";

const target_t *target;
bool huge_wanted, bare_wanted;
uint64_t seed_offset;
size_t tests_skipped;

static bool slow_wanted;
static uint32_t hidden_by_test;
static suite_t suites[MAX_SUITES];
static size_t suite_count;

void register_suite(suite_t suite) {
    if (suite_count == MAX_SUITES || suite.count > MAX_TESTS) abort();
    suites[suite_count++] = suite;
}

static bool chosen(const suite_t *suite, const char *test, char **patterns) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", suite->name, test);
    bool matched = !*patterns;
    for (; *patterns; patterns++)
        matched |= fnmatch(*patterns, strchr(*patterns, '/') ? path : suite->name, 0) == 0;
    return matched;
}

static int clean_up(void **state) {
    (void)state;
    case_clean_up();
    if (hidden_by_test) hide_features(0);
    return 0;
}

// Returns the number of tests that failed.
static int run_suite(const suite_t *suite, char **patterns, size_t *tests_run) {
    struct CMUnitTest tests[MAX_TESTS];
    size_t count = 0;
    for (size_t i = 0; i < suite->count; i++) {
        if (!chosen(suite, suite->tests[i].name, patterns)) continue;
        tests[count] = suite->tests[i];
        if (!tests[count].teardown_func) tests[count].teardown_func = clean_up;
        count++;
    }
    if (!count) return 0;
    *tests_run += count;
    printf("== %s on %s\n", suite->name, target->name);
    return _cmocka_run_group_tests(suite->name, tests, count, NULL, NULL);
}

static void set_feature_mask(uint32_t mask) {
    char text[16];
    snprintf(text, sizeof text, "%" PRIu32, mask);
    setenv("HIPC_FEATURE_MASK", text, 1);
}

// False, with the reason printed, if the machine has no such target.
static bool open_target(target_t *opened) {
    if (bare_wanted && opened->params.backend == HIPC_BACKEND_CUDA)
        opened->params.allocate = cuda_allocate, opened->params.deallocate = cuda_deallocate;
    const uint32_t given = feature_mask();
    opened->features = given & ~opened->hidden_features & ~hidden_by_test;
    set_feature_mask(opened->features);
    const hipc_status_t status = hipc_context_create(&opened->context, &opened->params);
    set_feature_mask(given);
    hipc_device_info_t info = {.size = sizeof info};
    char why[512] = "the tuned kernels do not serve this device";
    if (status != HIPC_OK || hipc_context_query(opened->context, &info) != HIPC_OK) {
        hipc_last_error(why, sizeof why);
    } else if (opened->tuned == !!(info.flags & HIPC_DEVICE_TUNED)) {
        opened->gpu = info.backend != HIPC_BACKEND_CPU;
        opened->own_emulator = strcmp(info.name, "emulator") == 0;
        opened->emulated = opened->own_emulator || (opened->gpu && slow_wanted);
        opened->most_items = opened->emulated ? 70000 : opened->gpu ? 5000000 : 2200000;
        printf("== %s is %s (%s)\n", opened->name, info.name, info.architecture);
        return true;
    }
    printf("== %s is skipped: %s\n", opened->name, why);
    hipc_context_destroy(opened->context);
    return false;
}

void reopen_target(void) {
    hipc_context_destroy(target->context);
    assert_true(open_target((target_t *)target));
}

void hide_features(uint32_t features) {
    hidden_by_test = features;
    reopen_target();
}

static int run_targets(const char *word, uint64_t first_seed, uint64_t rounds, char **patterns) {
    const char *const threads = getenv("HIPC_TEST_THREADS");
    const size_t size = sizeof(hipc_context_params_t);
    target_t targets[] = {
        {"cpu",
         .params = {size, HIPC_BACKEND_CPU, .cpu_threads = threads ? (int32_t)strtol(threads, NULL, 10) : 0}},
        {"cuda-tuned", .params = {.size = size, .backend = HIPC_BACKEND_CUDA}, .tuned = true},
        {"cuda-sm86", .params = {.size = size, .backend = HIPC_BACKEND_CUDA}, .tuned = true,
         .hidden_features = FEATURE_HOPPER | FEATURE_SHARED_227K},
        {"cuda-vendor", .params = {size, HIPC_BACKEND_CUDA, .flags = HIPC_CONTEXT_VENDOR_KERNELS}},
        {"hip", .params = {.size = size, .backend = HIPC_BACKEND_HIP}, .tuned = true},
        {"hip-vendor", .params = {size, HIPC_BACKEND_HIP, .flags = HIPC_CONTEXT_VENDOR_KERNELS}},
    };
    int failed = 0, opened = 0;
    size_t tests_run = 0;
    bool exact = false;
    for (size_t t = 0; t < COUNT_OF(targets); t++) exact |= strcmp(targets[t].name, word) == 0;
    for (size_t t = 0; t < COUNT_OF(targets); t++) {
        const bool wanted = exact ? strcmp(targets[t].name, word) == 0 : strstr(targets[t].name, word) != NULL;
        if (!wanted || !open_target(&targets[t])) continue;
        target = &targets[t];
        opened++;
        cases_run = 0;
        int failed_here = 0;
        for (seed_offset = first_seed; seed_offset - first_seed < rounds; seed_offset++)
            for (size_t s = 0; s < suite_count; s++) failed_here += run_suite(&suites[s], patterns, &tests_run);
        printf("== %s: %" PRId64 " cases passed, %d tests failed\n", target->name, cases_run, failed_here);
        failed += failed_here;
        hipc_context_destroy(target->context);
    }
    target = NULL;
    if (!opened) return EXIT_SKIPPED;
    if (!tests_run) fputs("hipc-test: no test matches\n", stderr);
    return !tests_run                   ? EXIT_USAGE
           : failed                     ? EXIT_FAILURE
           : tests_skipped == tests_run ? EXIT_SKIPPED
                                        : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    static const struct option options[] = {
        {"target", required_argument, NULL, 't'}, {"huge", no_argument, NULL, 'g'},
        {"slow", no_argument, NULL, 'w'},         {"seed", required_argument, NULL, 's'},
        {"rounds", required_argument, NULL, 'r'}, {"bare", no_argument, NULL, 'b'},
        {"help", no_argument, NULL, 'h'},         {0}};
    const char *word = "";
    uint64_t first_seed = 0, rounds = 1;
    for (int option = 0; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 't': word = optarg; break;
        case 'g': huge_wanted = true; break;
        case 'w': slow_wanted = true; break;
        case 'b': bare_wanted = true; break;
        case 's': first_seed = strtoull(optarg, NULL, 0); break;
        case 'r': rounds = strtoull(optarg, NULL, 0); break;
        default: fputs(usage, option == 'h' ? stdout : stderr); return option == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
        }
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    // Streams that share one of the driver's eight queues may wait for each other.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    // Cases allocate and free megabytes each; keeping them in the heap saves most of the page faults.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    return run_targets(word, first_seed, rounds, argv + optind);
}
