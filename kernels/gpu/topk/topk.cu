// Top-k. A whole array is taken as one segment, and the way is chosen by k and by the segments' lengths:
//
//   k up to 32, short segments    a logical warp for each segment             warp_topk.cuh
//   larger k, short rows          radix selection in registers, and a sort    large_k.cu
//   k that is small beside them   a block for each, which descends a pyramid  block_topk.cuh
//   larger k                      radix selection, and a sort                 large_k.cu
#include "block_topk.cuh"

namespace hipc::topk {
namespace {

// ---- Tuning ----

// Past the first k, the pyramid needs so many items for each result to save a second read of them.
constexpr i64 MOST_BLOCK_K = 4096, ITEMS_PER_BLOCK_RESULT = 512;

// Logical warps take rows up to the first length, and up to the second if there are enough to fill the device.
constexpr i64 ALWAYS_WARP_LENGTH = 256, MOST_WARP_LENGTH = 2048, WARPS_PER_PROCESSOR = 8;
constexpr i64 ITEMS_PER_LANE = 16, MOST_ITEMS_PER_LANE = 128;

// Up to this many items in all, a launch to build a level costs more than it saves.
constexpr i64 MOST_ITEMS_WITHOUT_PYRAMID = 16384;

// ---- Choosing ----

// Below this count, positions from the start of level 0 fit 32 bits.
constexpr i64 NARROW_COUNT = UINT32_MAX - GROUP;

u32 most_block_k(const spec_t &spec, i64 count) {
    const size_t entry_bytes = dtype_bytes(spec.params.topk.type) == 8 || count > NARROW_COUNT ? 16 : 8;
    const size_t available = size_t(spec.device->shared_bytes) - sizeof(BlockSelector<u128>);
    u32 k = MOST_BLOCK_K;
    while (block_shared_bytes(k, MOST_BLOCK_THREADS, entry_bytes) > available) k /= 2;
    return k;
}

// What the host knows of the segments' lengths.
struct Lengths {
    i64 longest, typical;
};

Lengths lengths_of(const segments_t &segments, i64 count) {
    const i64 longest = longest_segment(segments, count);
    return {longest, segments.begin ? divide_up(count, segments.count) : longest};
}

bool warps_pay(const device_t &device, i64 segments, i64 length, u32 k) {
    const bool fills_device = segments >= WARPS_PER_PROCESSOR * device.info.processors;
    return k <= MOST_LANES && length <= (fills_device ? MOST_WARP_LENGTH : ALWAYS_WARP_LENGTH);
}

u32 pyramid_height(i64 count, i64 longest, u32 k) {
    u32 height = 0;
    while (height < MOST_LEVELS && count >> height * GROUP_BITS > MOST_ITEMS_WITHOUT_PYRAMID &&
           worth_climbing(longest >> height * GROUP_BITS, k))
        height++;
    return height;
}

// Few segments want all the threads that can help, and many want few, as each thread repeats some of the work.
u32 block_threads(const device_t &device, i64 segments, i64 length, u32 k, bool climbs) {
    const i64 entries = climbs && worth_climbing(length, k) ? greater<i64>(i64(k) * GROUP, 2048) : length;
    const i64 threads = segments <= 2 * device.info.processors
                            ? entries / 4
                            : lesser<i64>(entries / 8, greater<i64>(entries / 32, 2 * k));
    return power_of_two_from(u32(lesser<i64>(greater<i64>(threads, 64), MOST_BLOCK_THREADS)));
}

// ---- Launching ----

struct Scratch {
    void *levels[MOST_LEVELS + 1];
    LongSegments long_segments;
};

Scratch carve(scratch_t &scratch, const hipc_topk_params_t &params, i64 count) {
    Scratch carved{};
    for (u32 level = pyramid_height(count, count, 1); level; level--)
        carved.levels[level] = take_level(scratch, count, level, dtype_bytes(params.type));
    if (params.max_segments) {
        const i64 capacity = lesser(params.max_segments, count / ALWAYS_WARP_LENGTH);
        carved.long_segments = {take<u64>(scratch, 1), take<i64>(scratch, capacity), capacity};
    }
    return carved;
}

// Returns the list of segments that are left for blocks, if there may be any.
template <class K>
LongSegments launch_warps(Queue &queue, const Run<K> &run, u32 k, Lengths lengths, LongSegments room) {
    const u32 lanes = power_of_two_from(
        u32(lesser<i64>(greater<i64>(greater(k, 2u), lengths.typical / ITEMS_PER_LANE), MOST_LANES)));
    const i64 most_length =
        run.segments.begin ? greater(ALWAYS_WARP_LENGTH, lanes * MOST_ITEMS_PER_LANE) : lengths.longest;
    const LongSegments left_over = lengths.longest > most_length ? room : LongSegments{};
    if (left_over.count) queue.clear(left_over.count, sizeof(u64));
    queue.kernel(select_by_warps<K>, queue.striding_blocks(run.segments.count, WARP_TOPK_THREADS / lanes, 64),
                 WARP_TOPK_THREADS, run, k, lanes, u32(most_length), left_over);
    return left_over;
}

template <class K>
void launch_blocks(Queue &queue, const Run<K> &run, u32 k, Lengths lengths, const Scratch &scratch,
                   LongSegments listed) {
    Pyramid<K> pyramid{{run.level_0()}, pyramid_height(run.count.bound, lengths.longest, k)};
    for (u32 level = 1; level <= pyramid.height; level++) {
        K *const entries = static_cast<K *>(scratch.levels[level]);
        build_level(queue, run, level, pyramid.levels[level - 1], entries, listed.count);
        pyramid.levels[level] = entries;
    }
    const u32 threads =
        listed.count ? 128 : block_threads(queue.device, run.segments.count, lengths.typical, k, pyramid.height);
    const i64 blocks =
        queue.striding_blocks(listed.count ? listed.capacity : run.segments.count, 1, listed.count ? 16 : 256);
    const auto launch = [&](auto entry) {
        queue.kernel_with_shared(select_by_blocks<K, decltype(entry)>, blocks, threads,
                                 block_shared_bytes(k, threads, sizeof entry), run, pyramid, k, listed);
    };
    if constexpr (sizeof(K) < 8)
        if (run.count.bound <= NARROW_COUNT) return launch(u64{});
    launch(u128{});
}

template <class K> void launch_job(Queue &queue, const spec_t &spec, const topk_job_t &job, void *scratch_base) {
    const Run<K> run = make_run<K>(spec.params.topk, queue.count(), job);
    if (!run.k || !run.segments.count) return;
    const Lengths lengths = lengths_of(run.segments, run.count.bound);
    // One block would be slow to pad a whole array's result.
    const i64 wanted = job.form == FORM_WHOLE ? run.k : greater<i64>(lesser(run.k, lengths.longest), 1);
    const bool held =
        job.form == FORM_SEGMENTED && wanted > MOST_LANES && !run.segments.begin && block_holds_rows(run);
    if (held || wanted > most_block_k(spec, run.count.bound) ||
        wanted > greater(ALWAYS_BLOCK_K, lengths.typical / ITEMS_PER_BLOCK_RESULT))
        return run_large(queue, spec, job, scratch_base);

    scratch_t scratch = scratch_at(scratch_base);
    const Scratch carved = carve(scratch, spec.params.topk, run.count.bound);
    LongSegments listed{};
    if (warps_pay(queue.device, run.segments.count, lengths.typical, u32(wanted))) {
        listed = launch_warps(queue, run, u32(wanted), lengths, carved.long_segments);
        if (!listed.count) return;
    }
    launch_blocks(queue, run, u32(wanted), lengths, carved, listed);
}

// ---- The primitive ----

bool may_be_large(const spec_t &spec) {
    return spec.params.topk.max_k > (spec.params.topk.max_segments ? MOST_LANES : ALWAYS_BLOCK_K);
}

hipc_status_t prepare(const spec_t *spec, message_t *error) {
    hipc_status_t status = load_kernels(spec, error);
    if (status == HIPC_OK) status = prepare_pyramid(spec, error);
    return status == HIPC_OK && may_be_large(*spec) ? prepare_large(spec, error) : status;
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    scratch_t scratch = scratch_at(nullptr);
    carve(scratch, spec->params.topk, count);
    return greater(scratch.used, may_be_large(*spec) ? large_scratch_bytes(*spec, count) : 0);
}

const char *describe(const spec_t *spec, i64) {
    return may_be_large(*spec) ? "a pyramid of group maxima, or radix selection if k is large"
                               : "a pyramid of group maxima, searched by one block for each segment";
}

hipc_status_t run_job(const spec_t *spec, const launch_t *launch, const void *job) {
    Queue queue(*spec, *launch);
    with_width(dtype_bytes(spec->params.topk.type), [&](auto key) {
        launch_job<decltype(key)>(queue, *spec, *static_cast<const topk_job_t *>(job), launch->scratch);
    });
    return queue.status();
}

} // namespace
} // namespace hipc::topk

namespace hipc {
DEFINE_PRIMITIVE(topk, topk::prepare, topk::scratch_bytes, nullptr, topk::describe, topk::run_job);
}
