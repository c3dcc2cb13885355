// The tuned sort: gives each call to the first engine that wins it, and the rest to CUB.
#include "sort_engine.cuh"

namespace hipc {
namespace {

const SortEngine *const ENGINES[] = {&counting_sort, &small_sort, &segmented_sort, &large_sort};

// With no job, the route that ordinary arrays take.
const primitive_t &route(const spec_t &spec, form_t form, i64 count, const radix_sort_job_t *job) {
    for (const SortEngine *engine : ENGINES)
        if (engine->wins(spec, form, count) && (!job || !engine->takes || engine->takes(spec, *job)))
            return engine->primitive;
    return gpu_radix_sort;
}

// The start of the range of counts that an engine wins, given one count inside it.
i64 first_count_won(const SortEngine &engine, const spec_t &spec, form_t form, i64 won) {
    for (i64 lost = -1; won - lost > 1;) {
        const i64 middle = lost + (won - lost) / 2;
        (engine.wins(spec, form, middle) ? won : lost) = middle;
    }
    return won;
}

// The greatest count up to the one given at which a call can reach CUB, or -1.
i64 last_vendor_count(const spec_t &spec, form_t form, i64 count) {
    for (const SortEngine *engine : ENGINES)
        if (count >= 0 && !engine->takes && engine->wins(spec, form, count))
            return last_vendor_count(spec, form, first_count_won(*engine, spec, form, count) - 1);
    return count;
}

hipc_status_t prepare(const spec_t *spec, message_t *error) {
    for (const SortEngine *engine : ENGINES)
        if (const auto prepare_engine = engine->primitive.prepare)
            if (const hipc_status_t status = prepare_engine(spec, error)) return status;
    return gpu_radix_sort.prepare(spec, error);
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    i64 vendor_count = last_vendor_count(*spec, FORM_WHOLE, count);
    if (spec->params.radix_sort.max_segments)
        vendor_count = greater(vendor_count, last_vendor_count(*spec, FORM_SEGMENTED, count));
    size_t bytes = vendor_count < 0 ? 0 : gpu_radix_sort.scratch_bytes(spec, vendor_count);
    for (const SortEngine *engine : ENGINES)
        if (const auto engine_bytes = engine->primitive.scratch_bytes)
            bytes = greater(bytes, engine_bytes(spec, count));
    return bytes;
}

const char *describe(const spec_t *spec, i64 count) {
    const form_t form = spec->params.radix_sort.max_segments ? FORM_SEGMENTED : FORM_WHOLE;
    return route(*spec, form, count, nullptr).describe(spec, count);
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *untyped_job) {
    const auto *job = static_cast<const radix_sort_job_t *>(untyped_job);
    return route(*spec, job->form, launch->count, job).run(spec, launch, job);
}

} // namespace

extern const primitive_t tuned_radix_sort = {prepare, scratch_bytes, nullptr, describe, run};

} // namespace hipc
