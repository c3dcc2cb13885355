// A stable sort across MPI ranks: mpirun -n 4 distributed_sort [ITEMS_PER_RANK [PERCENT_EQUAL]]
// Each rank sorts its items, the ranks agree on splitters from samples, exchange the parts, and merge what they
// get. Messages go through host memory, so any MPI will do.
#include "../example.h"

#include <inttypes.h>
#include <mpi.h>

enum { SAMPLES_PER_RANK_PAIR = 64, MESSAGE_ITEMS = 1 << 26 /* MPI counts in int */ };

// An item's origin is its place in the whole input.
typedef struct {
    uint32_t *keys;
    int64_t *origins;
} items_t;

// Rank and position break ties, which keeps the parts even however many keys are equal.
typedef struct {
    int64_t key, rank, position;
} sample_t;

static int rank, ranks;
static uint64_t percent_equal;
static hipc_context_t context;

static uint32_t key_at(int64_t origin) {
    uint64_t x = (uint64_t)origin * 0x9e3779b97f4a7c15u;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93u;
    return (x >> 8 & 0xffffff) * 100 >> 24 < percent_equal ? 1u << 31 : (uint32_t)(x >> 32);
}

static void *on_host(int64_t count, size_t item_bytes) {
    void *memory = calloc((size_t)count + 1, item_bytes);
    if (!memory) fputs("out of memory\n", stderr), exit(1);
    return memory;
}

static items_t host_items(int64_t count) { return (items_t){on_host(count, 4), on_host(count, 8)}; }

static items_t device_items(int64_t count) {
    return (items_t){on_device(context, NULL, 4 * (size_t)count + 4),
                     on_device(context, NULL, 8 * (size_t)count + 8)};
}

static void copy_items(items_t to, items_t from, int64_t count) {
    check(hipc_copy(context, to.keys, from.keys, 4 * (size_t)count));
    check(hipc_copy(context, to.origins, from.origins, 8 * (size_t)count));
}

static void sort_locally(items_t items, int64_t count) {
    const hipc_radix_sort_params_t params = {sizeof params, count, .key_type = HIPC_U32, .value_bytes = 8};
    hipc_radix_sort_plan plan = NULL;
    check(hipc_radix_sort_plan_create(&plan, context, &params));
    check(hipc_radix_sort(plan, items.keys, items.keys, items.origins, items.origins, count, NULL));
    hipc_plan_destroy(plan);
}

static int compare_samples(const void *left, const void *right) {
    const sample_t *a = left, *b = right;
    const int64_t order = a->key != b->key     ? a->key - b->key
                          : a->rank != b->rank ? a->rank - b->rank
                                               : a->position - b->position;
    return (order > 0) - (order < 0);
}

// Part r of this rank's sorted items is [cuts[r], cuts[r + 1]).
static int64_t *find_cuts(const uint32_t *device_keys, const uint32_t *host_keys, int64_t count) {
    const int each = SAMPLES_PER_RANK_PAIR * ranks;
    sample_t *samples = on_host((int64_t)each * ranks, sizeof *samples);
    for (int i = 0; i < each; i++)
        samples[rank * each + i] = (sample_t){host_keys[i * count / each], rank, i * count / each};
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, samples, 3 * each, MPI_INT64_T, MPI_COMM_WORLD);
    qsort(samples, (size_t)each * ranks, sizeof *samples, compare_samples);

    uint32_t *splitters = on_host(ranks, 4);
    for (int r = 0; r < ranks; r++) splitters[r] = (uint32_t)samples[r * each].key;
    const hipc_search_params_t params = {sizeof params, ranks, .type = HIPC_U32};
    hipc_search_plan plan = NULL;
    check(hipc_search_plan_create(&plan, context, &params));
    int64_t *found = on_device(context, NULL, 16 * (size_t)ranks), *bounds = on_host(ranks, 16);
    check(hipc_search(plan, device_keys, count, NULL, on_device(context, splitters, 4 * (size_t)ranks), found,
                      found + ranks, ranks, NULL));
    check(hipc_copy(context, bounds, found, 16 * (size_t)ranks));

    // Keys equal to a splitter come before it on earlier ranks, and after it on later ones.
    int64_t *cuts = on_host(ranks + 1, 8);
    for (int r = 1; r < ranks; r++) {
        const sample_t splitter = samples[r * each];
        cuts[r] = rank == splitter.rank ? splitter.position : rank < splitter.rank ? bounds[ranks + r] : bounds[r];
    }
    cuts[ranks] = count;
    hipc_plan_destroy(plan);
    free(samples), free(splitters), free(bounds);
    return cuts;
}

// What comes from rank r goes to [starts[r], starts[r + 1]).
static int64_t *find_starts(const int64_t *cuts) {
    int64_t *starts = on_host(ranks + 1, 8);
    for (int r = 0; r < ranks; r++) starts[r + 1] = cuts[r + 1] - cuts[r];
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, starts + 1, 1, MPI_INT64_T, MPI_COMM_WORLD);
    for (int r = 0; r < ranks; r++) starts[r + 1] += starts[r];
    return starts;
}

static int message_items(int64_t at, int64_t end) {
    return (int)(end - at < MESSAGE_ITEMS ? end - at : MESSAGE_ITEMS);
}

static void all_to_all(const void *sent, const int64_t *cuts, void *received, const int64_t *starts,
                       MPI_Datatype type, int bytes) {
    MPI_Request *requests = on_host((cuts[ranks] + starts[ranks]) / MESSAGE_ITEMS + 2 * ranks, sizeof(MPI_Request));
    int posted = 0;
    for (int r = 0; r < ranks; r++) {
        for (int64_t at = starts[r]; at < starts[r + 1]; at += MESSAGE_ITEMS)
            MPI_Irecv((char *)received + at * bytes, message_items(at, starts[r + 1]), type, r, 0, MPI_COMM_WORLD,
                      &requests[posted++]);
        for (int64_t at = cuts[r]; at < cuts[r + 1]; at += MESSAGE_ITEMS)
            MPI_Isend((const char *)sent + at * bytes, message_items(at, cuts[r + 1]), type, r, 0, MPI_COMM_WORLD,
                      &requests[posted++]);
    }
    MPI_Waitall(posted, requests, MPI_STATUSES_IGNORE);
    free(requests);
}

// Neighbouring runs merge in pairs. The earlier rank's items go first among equals, which keeps the sort stable.
static items_t merge_runs(items_t from, const int64_t *starts) {
    const hipc_merge_sort_params_t params = {sizeof params, starts[ranks], .value_bytes = 8,
                                             .key_types = {HIPC_U32}};
    hipc_merge_sort_plan plan = NULL;
    check(hipc_merge_sort_plan_create(&plan, context, &params));
    items_t to = device_items(starts[ranks]);
    for (int width = 1; width < ranks; width *= 2) {
        for (int r = 0; r < ranks; r += 2 * width) {
            const int64_t a = starts[r], b = starts[r + width < ranks ? r + width : ranks];
            const int64_t end = starts[r + 2 * width < ranks ? r + 2 * width : ranks];
            check(hipc_merge(plan, &(const void *){from.keys + a}, &(const void *){from.keys + b},
                             &(void *){to.keys + a}, from.origins + a, from.origins + b, to.origins + a, b - a,
                             end - b, NULL, NULL));
        }
        const items_t merged = to;
        to = from;
        from = merged;
    }
    hipc_plan_destroy(plan);
    return from;
}

// If (key, origin) rises strictly, each key is its origin's, and none is missing, the result is the stable sort.
static int is_right(items_t items, int64_t count, int64_t total) {
    int64_t last[2] = {-1, -1}, wrong = 0, all = count, most = count;
    if (rank > 0) MPI_Recv(last, 2, MPI_INT64_T, rank - 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    const int64_t passed[2] = {count ? items.keys[count - 1] : last[0], count ? items.origins[count - 1] : last[1]};
    if (rank + 1 < ranks) MPI_Send(passed, 2, MPI_INT64_T, rank + 1, 1, MPI_COMM_WORLD);
    for (int64_t i = 0; i < count; i++) {
        const int64_t key = items.keys[i], origin = items.origins[i];
        wrong += key < last[0] || (key == last[0] && origin <= last[1]) || origin < 0 || origin >= total ||
                 key != key_at(origin);
        last[0] = key, last[1] = origin;
    }
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    const int right = !wrong && all == total, balanced = most <= total / ranks + total / ranks / 16 + ranks;
    if (rank == 0)
        printf("%" PRId64 " items on %d %s ranks, at most %" PRId64 " on one: %s and %s\n", total, ranks,
               hipc_backend_name(hipc_context_backend(context)), most, right ? "sorted" : "WRONG",
               balanced ? "balanced" : "UNEVEN");
    return right && balanced;
}

// The ranks of one machine take its GPUs in turn.
static void make_context(void) {
    MPI_Comm machine = MPI_COMM_NULL;
    int neighbour = 0, devices = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &neighbour);
    MPI_Comm_free(&machine);
    if (hipc_device_count(HIPC_BACKEND_CUDA, &devices) != HIPC_OK) hipc_device_count(HIPC_BACKEND_HIP, &devices);
    const hipc_context_params_t params = {sizeof params, .device = devices ? neighbour % devices : 0,
                                          .flags = HIPC_CONTEXT_DEVICE_INDEX};
    check(hipc_context_create(&context, &params));
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int64_t count = argc > 1 ? strtoll(argv[1], NULL, 10) : 1000000;
    percent_equal = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    if (count < 1 || percent_equal > 100)
        fputs("usage: distributed_sort [ITEMS_PER_RANK [PERCENT_EQUAL]]\n", stderr), exit(2);
    make_context();

    const items_t mine = host_items(count), local = device_items(count);
    for (int64_t i = 0; i < count; i++) mine.keys[i] = key_at(mine.origins[i] = rank * count + i);
    copy_items(local, mine, count);
    sort_locally(local, count);
    copy_items(mine, local, count);

    int64_t *cuts = find_cuts(local.keys, mine.keys, count), *starts = find_starts(cuts);
    check(hipc_free(context, local.keys));
    check(hipc_free(context, local.origins));
    const int64_t share = starts[ranks];
    const items_t received = host_items(share), runs = device_items(share);
    all_to_all(mine.keys, cuts, received.keys, starts, MPI_UINT32_T, 4);
    all_to_all(mine.origins, cuts, received.origins, starts, MPI_INT64_T, 8);
    copy_items(runs, received, share);
    copy_items(received, merge_runs(runs, starts), share);

    const int right = is_right(received, share, ranks * count);
    free(mine.keys), free(mine.origins), free(received.keys), free(received.origins), free(cuts), free(starts);
    hipc_context_destroy(context);
    MPI_Finalize();
    return !right;
}
