// Scan, of whole arrays, of segments and by key. A long span goes in rounds: the team reduces some chunks, and then
// scans them while they are still in the cache.
#include "backend_fold.h"

enum { ROUND_BYTES_PER_THREAD = 2 << 20 };

typedef struct {
    folder_t folder;
    bool exclusive;
} scanner_t;

static accumulator_t scan_window(const scanner_t *scanner, const window_t *window, accumulator_t initial) {
    const folder_t *const folder = &scanner->folder;
    block_t buffer;
    const void *const in = folder->load(folder, window->origin, window->items, &buffer);
    void *const out = folder->stores_as_is ? item_at(folder->out, folder->kernels->bytes, window->origin) : &buffer;
    accumulator_t total = {.u64 = 0};
    folder->kernels->scan(window, in, out, initial, scanner->exclusive, &total);
    if (!folder->stores_as_is) folder->store(folder, &buffer, window->origin, window->items);
    return total;
}

static void scan_blocks(const scanner_t *scanner, span_t span, accumulator_t initial) {
    const fold_kernels_t *const kernels = scanner->folder.kernels;
    accumulator_t total = kernels->neutral;
    for (int64_t begin = span.begin; begin < span.end; begin += BLOCK) {
        const span_t block = {begin, lesser(begin + BLOCK, span.end)};
        const window_t window = {&block, 1, begin, block.end - begin};
        total = kernels->combine(total, scan_window(scanner, &window, kernels->combine(initial, total)));
    }
}

typedef struct {
    const scanner_t *scanner;
    int64_t begin;
    const accumulator_t *carries;
} round_t;

static void scan_task(void *argument, task_t task) {
    const round_t *const round = argument;
    scan_blocks(round->scanner, (span_t){round->begin + task.begin, round->begin + task.end},
                round->carries[task.index]);
}

static void scan_in_rounds(const scanner_t *scanner, team_t team, span_t span) {
    const folder_t *const folder = &scanner->folder;
    const fold_kernels_t *const kernels = folder->kernels;
    const int64_t chunks_per_thread = ROUND_BYTES_PER_THREAD / (CHUNK * (int64_t)kernels->bytes);
    const int64_t most = CHUNK * (team.threads == 1 ? 1 : lesser(MAX_ROUND, team.threads * chunks_per_thread));
    accumulator_t carries[MAX_ROUND];
    cascade_t cascade;
    cascade.count = 0;
    for (int64_t begin = span.begin; begin < span.end; begin += most) {
        const int64_t count = lesser(most, span.end - begin);
        fold_chunks(folder, team, (span_t){begin, begin + count}, carries);
        for (int64_t c = 0; c * CHUNK < count; c++) {
            const accumulator_t total = carries[c];
            carries[c] = kernels->combine(folder->initial, cascade_total(&cascade, kernels));
            cascade_add(&cascade, kernels, total);
        }
        team_run(team, count, CHUNK, scan_task, &(round_t){scanner, begin, carries});
    }
}

static void scan_long_span(const scanner_t *scanner, team_t team, span_t span) {
    team = team_within(team, span.end - span.begin);
    // One thread needs no totals ahead, unless they are part of how the results round.
    if (span.end - span.begin <= CHUNK || (team.threads == 1 && !scanner->folder.kernels->rounds))
        scan_blocks(scanner, span, scanner->folder.initial);
    else
        scan_in_rounds(scanner, team, span);
}

static void scan_batch(void *argument, const batch_t *batch) {
    const scanner_t *const scanner = argument;
    for (int32_t s = 0; s < batch->count;) {
        const window_t window = next_window(batch, s);
        if (!window.count) scan_long_span(scanner, batch->team, batch->spans[s++]);
        if (window.items) scan_window(scanner, &window, scanner->folder.initial);
        s += window.count;
    }
}

static size_t scratch_bytes(const spec_t *spec, int64_t count) {
    return spec->params.scan.key_type == HIPC_NONE ? 0 : marks_bytes(count);
}

static const char *describe(const spec_t *spec, int64_t count) {
    (void)spec, (void)count;
    return "reduce and then scan, over fixed chunks in the cache";
}

static hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *untyped_job) {
    const scan_job_t *const job = untyped_job;
    const hipc_scan_params_t *const params = &spec->params.scan;
    const team_t team = team_for(spec, form_work(job->form, &job->segments, launch->count));
    scanner_t scanner = {
        make_folder(params->type, params->output_type, params->op, job->initial, job->in, job->out),
        params->flags & HIPC_SCAN_EXCLUSIVE};
    const visitor_t visitor = {scan_batch, &scanner, longest_short_span(team.threads, launch->count)};
    if (job->form != FORM_BY_KEY) {
        visit_form(team, job->form, &job->segments, launch->count, visitor);
        return HIPC_OK;
    }
    scratch_t scratch = scratch_at(launch->scratch);
    const marks_t heads = marks_take(&scratch, launch->count);
    mark_heads(team, &heads, params->key_type, job->keys);
    visit_runs(team, &heads, &heads, visitor);
    return HIPC_OK;
}

const primitive_t cpu_scan = {.scratch_bytes = scratch_bytes, .describe = describe, .run = run};
