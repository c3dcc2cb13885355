// Chooses the engine of each call to the sort. Plans, runs and hipc_plan_describe all read routes().
#include "engine.cuh"

#include "arch/vendor_sort.cuh"

#include <array>

namespace hipc::sorting {
namespace {

// Wider values are better gathered once by sorted positions than moved in every pass.
constexpr i32 WIDEST_CARRIED = 16;

// So are narrower ones that the fastest engines do not take, while the gather finds them in the cache.
constexpr i64 MOST_GATHERED_NARROW = 1 << 22;

// Of the kernels for segments, only the sort by digits moves wide values well. The general sort is a little ahead
// on many items whose values are very wide and of whole words.
CountRange counts_in_digit_tiles(i32 value_bytes) {
    return {0, value_bytes > 64 && value_bytes % 4 == 0 ? 1 << 18 : INT32_MAX};
}

bool has_few_or_long_segments(const spec_t &spec, Count, const radix_sort_job_t &job) {
    using namespace tiled::segment_policy;
    return job.segments.count <= FEW_SEGMENTS ||
           (!job.segments.begin && job.segments.length > 1 << network_log(key_bytes_of(spec)));
}

// CUB keeps more items under way than our passes do, which tells on long arrays of wide items, unless our wider
// digits save one pass of few. rocPRIM would need passes of its own to recode the keys.
CountRange counts_that_the_vendor_wins(const spec_t &spec) {
    constexpr CountRange PAIRS{6 << 20, INT64_MAX}, KEYS{24 << 20, INT64_MAX};
    const hipc_radix_sort_params_t &params = spec.params.radix_sort;
    const i32 bytes = params.value_bytes, bits = compared_bits(spec);
    if (!vendor_sort_knows_order() || (bits <= 32 && i32(pass_count(spec)) < divide_up(bits, 8))) return NO_COUNTS;
    // CUB has to be given its positions, and moves all their bytes.
    if (params.flags & HIPC_SORT_INDICES) return bytes == 4 && bits > 24 ? PAIRS : NO_COUNTS;
    if (bytes > 2) return PAIRS;
    return bits > 16 && !(params.flags & HIPC_SORT_OVERWRITE_INPUT) ? KEYS : NO_COUNTS;
}

// Positions take room, which a plan that overwrites its input does not have for long.
size_t most_gathering_bytes(const spec_t &spec, i64 count) {
    constexpr size_t ALLOWANCE = 24 << 20;
    if (pass_count(spec) == 1) return 0;
    const size_t by_passes = lesser(pass_sort.scratch_bytes(&spec, count), SIZE_MAX / 2);
    return by_passes + by_passes / 4 + ALLOWANCE;
}

bool gathering_pays(const spec_t &spec, Count count, const radix_sort_job_t &) {
    return gathering_sort.scratch_bytes(&spec, count.bound) <= most_gathering_bytes(spec, count.bound);
}

bool has_aligned_values(const spec_t &spec, Count, const radix_sort_job_t &job) {
    return values_are_aligned(spec, job);
}

struct Route {
    const primitive_t &engine;
    bool serves; // the plan's types and options
    CountRange counts;
    bool (*takes)(const spec_t &spec, Count count, const radix_sort_job_t &job); // nullptr: every such call

    bool covers(i64 count) const { return serves && counts.least <= count && count <= counts.most; }
};

// The first route that covers a call and takes it gets it.
std::array<Route, 11> routes(const spec_t &spec, form_t form) {
    using namespace tiled;
    const hipc_radix_sort_params_t &params = spec.params.radix_sort;
    const i32 key_bytes = key_bytes_of(spec), value_bytes = params.value_bytes;
    const bool tuned = is_tuned(*spec.device), whole = form == FORM_WHOLE;
    const bool segments = tuned && !whole && params.max_segments <= INT32_MAX;
    const bool array = tuned && whole, plain = array && has_plain_width(spec);
    const bool pairs = plain && value_bytes, vendor_serves = vendor_serves_plan(spec);
    // Three passes over 32-bit keys cost about as much as the sample sort. On pairs CUB's are 10% behind it if the
    // keys are random, and 10% ahead if they come in runs. On keys alone ours start sooner.
    const bool three_passes = key_bytes == 4 && compared_bits(spec) <= 24;
    const auto aligned = value_bytes ? has_aligned_values : nullptr;

    const CountRange small = plain && key_bytes >= 2 ? small_sort_counts(spec) : NO_COUNTS;
    const CountRange counted = {key_bytes == 1 ? counting_policy::LEAST_BYTE_KEYS : 0, UINT32_MAX};
    CountRange sampled = plain ? sample_sort_counts(spec) : NO_COUNTS;
    if (three_passes && !pairs) sampled.least *= 4;
    const CountRange one_tile = array && value_bytes <= WIDEST_CARRIED ? digit_tile_counts(spec) : NO_COUNTS;
    const CountRange by_vendor = tuned ? counts_that_the_vendor_wins(spec) : ALL_COUNTS;
    const bool wide = value_bytes > WIDEST_CARRIED;
    const bool odd =
        array && !plain && pass_count(spec) > 2 && !(spec.device->hidden_features & FEATURE_FULL_POLICIES);
    const bool wide_in_tiles = segments && wide && digit_tiles_have_room(spec);
    const CountRange in_tiles = counts_in_digit_tiles(value_bytes);
    const CountRange gathered = {0, wide ? INT64_MAX : MOST_GATHERED_NARROW};
    // clang-format off
    return {{
        // engine         serves                                           counts          takes
        {segmented_sort,  segments && value_bytes <= WIDEST_CARRIED,       {0, INT32_MAX}, nullptr},
        {segmented_sort,  wide_in_tiles,                                   in_tiles,       has_few_or_long_segments},
        {small_sort,      plain,                                           small,          aligned},
        {counting_sort,   array && key_bytes <= 2 && has_bare_keys(spec),  counted,        nullptr},
        {vendor_engine,   pairs && three_passes && vendor_serves,          by_vendor,      vendor_takes_call},
        {sample_sort,     plain && pass_count(spec) > 2,                   sampled,        aligned},
        {digit_tile_sort, array,                                           one_tile,       nullptr},
        {gathering_sort,  whole && (wide || odd),                          gathered,       tuned ? gathering_pays : nullptr},
        {vendor_engine,   whole && vendor_serves,                          by_vendor,      vendor_takes_call},
        {pass_sort,       array,                                           ALL_COUNTS,     nullptr},
        {general_sort,    true,                                            ALL_COUNTS,     nullptr},
    }};
    // clang-format on
}

const primitive_t &choose_engine(const spec_t &spec, Count count, const radix_sort_job_t &job) {
    for (const Route &route : routes(spec, job.form))
        if (route.covers(count.bound) && (!route.takes || route.takes(spec, count, job))) return route.engine;
    __builtin_unreachable(); // the last route takes every call
}

// The greatest count, up to the one given, at which the first routes may leave a call to the others.
i64 most_left(const Route *table, size_t first_routes, i64 count) {
    for (const Route *route = table; route < table + first_routes; route++)
        if (route->covers(count) && !route->takes) return most_left(table, first_routes, route->counts.least - 1);
    return count;
}

// Calls visit(engine, most) for each engine that a call of up to `count` items can reach, with its greatest such
// call.
template <class Visit> void for_each_engine(const spec_t &spec, i64 count, Visit visit) {
    for (const form_t form : {FORM_WHOLE, FORM_SEGMENTED}) {
        if (form == FORM_SEGMENTED && !spec.params.radix_sort.max_segments) continue;
        const auto table = routes(spec, form);
        for (size_t own = 0; own < table.size(); own++) {
            const i64 most = most_left(table.data(), own, lesser(count, table[own].counts.most));
            if (most > 0 && table[own].covers(most)) visit(table[own].engine, most);
        }
    }
}

hipc_status_t prepare(const spec_t *spec, message_t *error) {
    hipc_status_t status = HIPC_OK;
    for_each_engine(*spec, spec->params.radix_sort.max_items, [&](const primitive_t &engine, i64) {
        if (status == HIPC_OK) status = engine.prepare(spec, error);
    });
    return status;
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    size_t bytes = 0;
    for_each_engine(*spec, count, [&](const primitive_t &engine, i64 most) {
        if (!engine.scratch_bytes) return;
        const bool limited = &engine == &gathering_sort && is_tuned(*spec->device);
        const size_t wanted = engine.scratch_bytes(spec, most);
        bytes = greater(bytes, limited ? lesser(wanted, most_gathering_bytes(*spec, most)) : wanted);
    });
    return bytes;
}

size_t state_bytes(const spec_t *spec) {
    return spec->params.radix_sort.max_segments && is_tuned(*spec->device) ? SEGMENTED_STATE_BYTES : 0;
}

// The route of arrays that are aligned, with no device_count.
const char *describe(const spec_t *spec, i64 count) {
    radix_sort_job_t job{};
    job.form = spec->params.radix_sort.max_segments ? FORM_SEGMENTED : FORM_WHOLE;
    return choose_engine(*spec, {count, nullptr}, job).describe(spec, count);
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *untyped_job) {
    const auto &job = *static_cast<const radix_sort_job_t *>(untyped_job);
    if (launch->count == 0) return HIPC_OK;
    return choose_engine(*spec, {launch->count, launch->device_count}, job).run(spec, launch, &job);
}

} // namespace
} // namespace hipc::sorting

namespace hipc {

DEFINE_PRIMITIVE(radix_sort, sorting::prepare, sorting::scratch_bytes, sorting::state_bytes, sorting::describe,
                 sorting::run);

} // namespace hipc
