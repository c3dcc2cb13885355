// The jobs that sort.
#include "jobs.h"

namespace {

hipc_plan sort_plan(Trial &trial, hipc_dtype_t type, Payload payload, int64_t segments = 0) {
    auto params = defaults<hipc_radix_sort_params_t>();
    params.max_segments = segments;
    params.key_type = type;
    params.value_bytes = payload == Payload::none ? 0 : 4;
    params.flags = payload == Payload::positions ? HIPC_SORT_INDICES : 0;
    return trial.plan(hipc_radix_sort_plan_create, params);
}

Input file_windows(Trial &trial) {
    if (trial.bench.file_bytes < 8) throw Skipped("needs --file");
    trial.count = std::min(trial.count, trial.bench.file_bytes - 7);
    return {Shape::windows, 0, trial.bench.file};
}

// CUB's top-k is in no order, so it is sorted for the comparison. Without one, the whole input is.
void compare_topk(Trial &trial, const void *in, const void *ours, int64_t k) {
    Arguments sort = from_to(in, nullptr);
    sort.count = int(trial.count);
    if (find_baseline({"top-k", HIPC_F32})) {
        Arguments largest = from_to(in, trial.array(HIPC_F32, k));
        largest.other_count = int(k);
        trial.theirs({"top-k", HIPC_F32}, largest);
        sort.in = largest.out;
        sort.count = int(k);
    }
    sort.out = trial.array(HIPC_F32, sort.count);
    trial.prepare({"sort keys", HIPC_F32}, sort).run(sort);
    trial.expect_same("items", {ours, static_cast<float *>(sort.out) + sort.count - k, k, HIPC_F32, 0, true});
}

// Keep the flagged records, sort them by key, and find each key's number of records and the sum of their values.
struct Pipeline {
    hipc_dtype_t key_type;
    const void *keys, *values;
    const uint8_t *flags;
    void *kept_keys, *kept_values, *sorted_keys, *sorted_values; // both sides use these in turn
    Outputs kept, distinct_keys, lengths, sums, runs;

    Pipeline(Trial &trial, hipc_dtype_t key_type) : key_type(key_type) {
        const int64_t count = trial.count;
        keys = trial.input(key_type, {Shape::ids, uint64_t(count / 16 + 1)});
        values = trial.input(HIPC_F32, {Shape::normal});
        flags = static_cast<const uint8_t *>(trial.input(HIPC_U8, {Shape::percent, 50}));
        kept_keys = trial.array(key_type, count);
        kept_values = trial.array(HIPC_F32, count);
        sorted_keys = trial.array(key_type, count);
        sorted_values = trial.array(HIPC_F32, count);
        kept = trial.outputs(HIPC_I64, 1);
        distinct_keys = trial.outputs(key_type, count);
        lengths = trial.outputs(HIPC_I32, count);
        sums = trial.outputs(HIPC_F32, count);
        runs = trial.outputs(HIPC_I64, 1);
    }
};

Work hipc_pipeline(Trial &trial, const Pipeline &p) {
    auto select_params = defaults<hipc_select_params_t>();
    auto encode_params = defaults<hipc_run_length_params_t>();
    auto reduce_params = defaults<hipc_reduce_params_t>();
    select_params.type = encode_params.type = reduce_params.key_type = p.key_type;
    select_params.value_bytes = 4;
    encode_params.index_type = HIPC_I32;
    reduce_params.type = HIPC_F32;
    const hipc_plan select = trial.plan(hipc_select_plan_create, select_params);
    const hipc_plan encode = trial.plan(hipc_run_length_plan_create, encode_params);
    const hipc_plan reduce = trial.plan(hipc_reduce_plan_create, reduce_params);
    const hipc_plan sort = sort_plan(trial, p.key_type, Payload::values);

    auto chained = defaults<hipc_call_t>();
    chained.device_count = number(p.kept.ours);
    return trial.bench.machine->recorded([=, count = trial.count] {
        check(hipc_select_flagged(select, p.keys, p.kept_keys, p.values, p.kept_values, count, p.flags,
                                  number(p.kept.ours), nullptr));
        check(hipc_radix_sort(sort, p.kept_keys, p.sorted_keys, p.kept_values, p.sorted_values, count, &chained));
        check(hipc_run_length_encode(encode, p.sorted_keys, p.distinct_keys.ours, p.lengths.ours, count,
                                     number(p.runs.ours), &chained));
        check(hipc_reduce_by_key(reduce, p.sorted_keys, nullptr, p.sorted_values, p.sums.ours, nullptr, count,
                                 nullptr, number(p.runs.ours), &chained));
    });
}

// CUB takes counts from the host, which has to wait once, for the selection.
NamedWork cub_pipeline(Trial &trial, const Pipeline &p) {
    Arguments select = from_to(p.keys, p.kept_keys, p.values, p.kept_values);
    Arguments sort = from_to(p.kept_keys, p.sorted_keys, p.kept_values, p.sorted_values);
    Arguments encode = from_to(p.sorted_keys, p.distinct_keys.theirs);
    Arguments reduce = from_to(p.sorted_values, p.sums.theirs);
    select.count = sort.count = encode.count = reduce.count = int(trial.count);
    select.flags = p.flags;
    select.number_out = number(p.kept.theirs);
    encode.indices_out = static_cast<int32_t *>(p.lengths.theirs);
    encode.number_out = reduce.number_out = number(p.runs.theirs);
    reduce.keys_in = p.sorted_keys;
    reduce.keys_out = p.distinct_keys.theirs;

    const Trial::Call selection = trial.prepare({"select pairs flagged", p.key_type}, select);
    const std::pair<Trial::Call, Arguments> later_steps[] = {
        {trial.prepare({"sort pairs", p.key_type}, sort), sort},
        {trial.prepare({"run-length encode", p.key_type}, encode), encode},
        {trial.prepare({"reduce by key", HIPC_F32, HIPC_OP_SUM, p.key_type}, reduce), reduce}};
    return {selection.library, [=, cuda = trial.bench.cuda] {
                selection.run(select);
                const int kept = int(cuda->read(select.number_out));
                for (const auto &step : later_steps) {
                    Arguments arguments = step.second;
                    arguments.count = kept;
                    step.first.run(arguments);
                }
            }};
}

} // namespace

// CUB has no call for positions, and is given them as values, ready made.
Job sort_job(hipc_dtype_t type, Input shape, Payload payload) {
    return [=](Trial &trial) {
        const void *keys = trial.input(type, shape.shape == Shape::windows ? file_windows(trial) : shape);
        const int64_t count = trial.count;
        const bool pairs = payload != Payload::none;
        const hipc_plan plan = sort_plan(trial, type, payload);
        const void *values = pairs ? trial.input(HIPC_U32, {Shape::ramp, 1}) : nullptr;
        const void *our_values = payload == Payload::values ? values : nullptr;
        const Outputs out = trial.outputs(type, count),
                      values_out = pairs ? trial.outputs(HIPC_U32, count) : Outputs{};

        trial.ours(
            [=] { return hipc_radix_sort(plan, keys, out.ours, our_values, values_out.ours, count, nullptr); });
        trial.theirs({pairs ? "sort pairs" : "sort keys", type},
                     from_to(keys, out.theirs, values, values_out.theirs));
        trial.expect_same("keys", out, count);
        if (pairs) trial.expect_same("values", values_out, count);
        trial.traffic = count * (2 * bytes_of(type) + (our_values ? 4 : 0) + (pairs ? 4 : 0));
    };
}

Job merge_sort_job() {
    return [](Trial &trial) {
        const int64_t count = trial.count;
        auto params = defaults<hipc_merge_sort_params_t>();
        params.key_types[0] = HIPC_U64;
        const hipc_plan plan = trial.plan(hipc_merge_sort_plan_create, params);
        const void *keys = trial.input(HIPC_U64, {Shape::uniform});
        const Outputs out = trial.outputs(HIPC_U64, count);

        trial.ours([=] { return hipc_merge_sort(plan, &keys, &out.ours, nullptr, nullptr, count, nullptr); });
        trial.theirs({"merge sort", HIPC_U64}, from_to(keys, out.theirs));
        trial.expect_same("keys", out, count);
        trial.traffic = 16 * count;
    };
}

Job topk_job(int64_t wanted) {
    return [=](Trial &trial) {
        const int64_t count = trial.count, k = std::min(wanted, count);
        auto params = defaults<hipc_topk_params_t>();
        params.type = HIPC_F32;
        params.max_k = k;
        const hipc_plan plan = trial.plan(hipc_topk_plan_create, params);
        const void *in = trial.input(HIPC_F32, {Shape::normal});
        void *out = trial.outputs(HIPC_F32, k).ours;

        trial.ours([=] { return hipc_topk(plan, in, out, nullptr, count, k, nullptr); });
        if (trial.bench.cuda) compare_topk(trial, in, out, k);
        trial.traffic = 4 * (count + k);
    };
}

Job segmented_sort_job(int64_t length) {
    return [=](Trial &trial) {
        const Segments segments = trial.segments(length);
        const int64_t count = trial.count;
        const hipc_plan plan = sort_plan(trial, HIPC_F32, Payload::values, segments.count);
        const void *keys = trial.input(HIPC_F32, {Shape::normal}),
                   *values = trial.input(HIPC_U32, {Shape::ramp, 1});
        const Outputs out = trial.outputs(HIPC_F32, count), values_out = trial.outputs(HIPC_U32, count);

        trial.ours([=] {
            return hipc_radix_sort_segmented(plan, keys, out.ours, values, values_out.ours, count,
                                             &segments.description, nullptr);
        });
        Arguments arguments = from_to(keys, out.theirs, values, values_out.theirs);
        arguments.indices = segments.offsets;
        arguments.other_count = int(segments.count);
        trial.theirs({"segmented sort", HIPC_F32}, arguments);
        // With a block for each segment, this one is slower by far on short ones, and would take seconds to time.
        if (segments.longest > 32) trial.theirs({"segmented radix sort", HIPC_F32}, arguments);
        trial.expect_same("keys", out, count);
        trial.expect_same("values", values_out, count);
        trial.traffic = 16 * count + 4 * segments.count;
    };
}

Job pipeline_job(hipc_dtype_t key_type) {
    return [=](Trial &trial) {
        const Pipeline pipeline(trial, key_type);
        trial.ours([replay = hipc_pipeline(trial, pipeline)] {
            replay();
            return HIPC_OK;
        });
        if (trial.bench.cuda) trial.theirs(cub_pipeline(trial, pipeline));
        const int64_t runs = trial.expect_same_count("number of runs", pipeline.runs);
        trial.expect_same("keys", pipeline.distinct_keys, runs);
        trial.expect_same("lengths", pipeline.lengths, runs);
        trial.expect_same("sums", pipeline.sums, runs, sum_tolerance(HIPC_F32, 64));
        trial.traffic = trial.count * (bytes_of(key_type) + 5) + runs * (bytes_of(key_type) + 8);
    };
}
