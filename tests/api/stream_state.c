// Calls with lent scratch may share a state that the module keeps for their stream. Only a process's first streams
// get one, so the test that uses up the most comes last.
#include "harness/graph.h"
#include "harness/kernels.h"
#include "harness/streams.h"

#include <pthread.h>
#include <string.h>

enum { TURNS = 12 };

static const stream_driver_t *streams;

typedef struct {
    entry_case_t c;
    hipc_plan plan;
    hipc_call_t call;
    hipc_status_t status;
} lent_call_t;

// Of several tiles.
static int64_t some_count(void) { return 9000 + up_to(target->emulated ? 9000 : 300000); }

static bool keeps_state(const entry_point_t *entry) {
    const plan_kind_t kind = entry->kind;
    return kind == PLAN_select || kind == PLAN_partition || kind == PLAN_reduce || kind == PLAN_scan ||
           kind == PLAN_run_length;
}

static const entry_point_t *next_entry(void) {
    static int next;
    while (!keeps_state(&entry_points[next % ENTRY_POINTS])) next++;
    return &entry_points[next++ % ENTRY_POINTS];
}

static lent_call_t lend(const entry_point_t *entry, int64_t count, void *stream) {
    lent_call_t lent = {plain_entry_case(entry, count), .status = HIPC_OK};
    lent.plan =
        case_keep_plan(create_entry_plan(&lent.c, case_new_plan(), target->context, HIPC_PLAN_CALLER_SCRATCH));
    lent.call = lending_call(&lent.c, lent.plan, stream);
    expect_ok(hipc_context_synchronize(target->context));
    return lent;
}

static void run(lent_call_t *lent) { lent->status |= run_entry(&lent->c, lent->plan, &lent->call); }

static void expect_right(const lent_call_t *calls, int count) {
    for (int i = 0; i < count; i++) {
        expect_ok(calls[i].status);
        expect_entry_results(&calls[i].c);
    }
}

static const entry_point_t *whole_scan(void) {
    const entry_point_t *entry = entry_points;
    while (entry->kind != PLAN_scan) entry++;
    return entry;
}

// A scan on a stream that has a state leaves its scratch alone.
static void *stream_with_state(void) {
    streams = require_streams();
    void *const stream = streams->create(false);
    case_begin_plain("a new stream");
    lent_call_t scan = lend(whole_scan(), 40000, stream);
    run(&scan);
    streams->wait(stream);
    expect_right(&scan, 1);
    const bool cleared =
        memchr(download(scan.call.scratch, (int64_t)scan.call.scratch_bytes, 1), 0, scan.call.scratch_bytes);
    case_end();
    if (!cleared) return stream;
    streams->destroy(stream);
    skip_because("earlier tests have used up the streams' states");
}

static void *run_often(void *lent) {
    for (int turn = 0; turn < (target->emulated ? 2 : 20 * TURNS); turn++) run(lent);
    return NULL;
}

static void threads_and_primitives_share_a_stream(void **state) {
    (void)state;
    enum { THREADS = 6, GROUPS = 4 };
    void *const stream = stream_with_state();
    for (int group = 0; group < GROUPS; group++) {
        case_begin_plain("group %d", group);
        lent_call_t calls[THREADS];
        pthread_t threads[THREADS];
        for (int t = 0; t < THREADS; t++) calls[t] = lend(next_entry(), some_count(), stream);
        for (int t = 0; t < THREADS; t++)
            assert_int_equal(pthread_create(&threads[t], NULL, run_often, &calls[t]), 0);
        for (int t = 0; t < THREADS; t++) pthread_join(threads[t], NULL);
        streams->wait(stream);
        expect_right(calls, THREADS);
        case_end();
    }
    streams->destroy(stream);
}

static void *driver_context;

static void *run_often_and_wait(void *lent) {
    cuda_call("cuCtxSetCurrent", driver_context, 0, 0);
    run_often(lent);
    streams->wait(((lent_call_t *)lent)->call.stream);
    return NULL;
}

// All threads pass one handle, which means another stream on each.
static void per_thread_streams_run_at_once(void **state) {
    (void)state;
    enum { THREADS = 3 };
    require_cuda("per-thread streams");
    streams = require_streams();
    case_begin_plain("per-thread streams");
    cuda_call("cuCtxGetCurrent", &driver_context, 0, 0);
    const entry_point_t *const entry = next_entry();
    lent_call_t calls[THREADS];
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++) calls[t] = lend(entry, 300000, (void *)2);
    for (int t = 0; t < THREADS; t++)
        assert_int_equal(pthread_create(&threads[t], NULL, run_often_and_wait, &calls[t]), 0);
    for (int t = 0; t < THREADS; t++) pthread_join(threads[t], NULL);
    expect_right(calls, THREADS);
    case_end();
}

static void a_graph_runs_beside_the_stream_that_captured_it(void **state) {
    (void)state;
    require_cuda("work that runs at once");
    void *const home = stream_with_state(), *const away = streams->create(false);
    FOR_EACH_ENTRY_POINT(entry) {
        if (!keeps_state(entry)) continue;
        case_begin_plain("%s", entry->name);
        lent_call_t calls[] = {lend(entry, 300000, home), lend(entry, 200000, home), lend(entry, 100000, away)};
        streams->capture_begin(home);
        run(&calls[0]);
        run(&calls[2]); // the first of these gets its stream a state, which must not break the capture
        void *const graph = streams->capture_end(home);
        assert_non_null(graph);
        for (int turn = 0; turn < 10 * TURNS; turn++) {
            streams->graph_launch(graph, away);
            run(&calls[1]);
        }
        streams->wait(home), streams->wait(away);
        streams->graph_destroy(graph);
        expect_right(calls, COUNT_OF(calls));
        case_end();
    }
    streams->destroy(home), streams->destroy(away);
}

// Launches are numbered in 16 bits. What a long scan left must not pass for new when its number recurs.
static void a_stream_outlasts_its_launch_numbers(void **state) {
    (void)state;
    enum { PERIOD = 65535, LONG = 4000000 };
    require_cuda("65,536 launches");
    void *const stream = stream_with_state();
    const entry_point_t *const scan = whole_scan();
    case_begin_plain("launch numbers");
    lent_call_t calls[] = {lend(scan, LONG, stream), lend(scan, 40000, stream), lend(scan, LONG, stream)};
    for (int launch = 0; launch <= PERIOD; launch++) run(&calls[launch == 0 ? 0 : launch < PERIOD ? 1 : 2]);
    streams->wait(stream);
    streams->destroy(stream);
    expect_right(calls, COUNT_OF(calls));
    case_end();
}

// Each is destroyed with its work in flight, so the next may get its handle. There are more than there are states.
static void short_lived_streams_run_at_once(void **state) {
    (void)state;
    enum { STREAMS = 8, GROUPS = 5 };
    streams = require_streams();
    for (int group = 0; group < GROUPS; group++) {
        case_begin_plain("group %d", group);
        const entry_point_t *const entry = next_entry();
        lent_call_t calls[STREAMS];
        for (int s = 0; s < STREAMS; s++) calls[s] = lend(entry, some_count(), NULL);
        for (int s = 0; s < STREAMS; s++) {
            calls[s].call.stream = streams->create(false);
            for (int turn = 0; turn < (target->emulated ? 1 : TURNS); turn++) run(&calls[s]);
            streams->destroy(calls[s].call.stream);
        }
        if (!target->own_emulator) cuda_call("cuCtxSynchronize", NULL, 0, 0);
        expect_right(calls, STREAMS);
        case_end();
    }
}

SUITE(stream_state, cmocka_unit_test(threads_and_primitives_share_a_stream),
      cmocka_unit_test(per_thread_streams_run_at_once),
      cmocka_unit_test(a_graph_runs_beside_the_stream_that_captured_it),
      cmocka_unit_test(a_stream_outlasts_its_launch_numbers), cmocka_unit_test(short_lived_streams_run_at_once))
