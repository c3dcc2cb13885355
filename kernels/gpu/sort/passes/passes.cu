// The host's side of the sort by passes: a stable pass for each digit, from the least significant, in the manner
// of Onesweep (Adinets and Merrill 2022). docs/sort-internals.md says how its kernels work.
#include "grid.cuh"

namespace hipc::sorting {
namespace {

using namespace passes;
using Params = hipc_radix_sort_params_t;

constexpr u32 STATIC_SHARED_BYTES = 512; // what the kernels declare

// Positions travel as four bytes if they can.
u32 carried_bytes(const Params &params) {
    return params.flags & HIPC_SORT_INDICES && params.max_items <= i64(1) << 32 ? 4 : params.value_bytes;
}

u32 resident_blocks(const device_t &device) { return is_roomy(device) ? RESIDENT_BLOCKS : 1; }

TileShape tile_shape(const spec_t &spec, u32 radix) {
    const device_t &device = *spec.device;
    const u32 room = (device.shared_bytes + DRIVER_SHARED_BYTES) / resident_blocks(device) - DRIVER_SHARED_BYTES;
    return {room - STATIC_SHARED_BYTES, radix, u32(key_bytes_of(spec)), carried_bytes(spec.params.radix_sort)};
}

u32 grid_blocks(const device_t &device, i64 count) {
    const u32 most = lesser(resident_blocks(device) * device.info.processors, MOST_BLOCKS);
    return u32(lesser<i64>(divide_up(count, LEAST_TILE_ITEMS), most));
}

// Few tiles leave the end of the last plane unused.
i64 post_words(u32 radix, i64 tiles) {
    return radix / PLANE_DIGITS * PLANE_WORDS - (RING_ROWS - lesser<i64>(tiles, RING_ROWS)) * PLANE_DIGITS;
}

Buffers buffers(const void *in, void *out, void *spare) {
    return {static_cast<const char *>(in), static_cast<char *>(out), static_cast<char *>(spare),
            item_shape(CHUNK_BYTES, in, out, spare).word_bytes};
}

template <class K>
GridSort<K> plan_grid(const spec_t &spec, const radix_sort_job_t &job, Count count, scratch_t &scratch) {
    const Params &params = spec.params.radix_sort;
    const Digits<K> digits(params);
    const u32 carried = carried_bytes(params);
    // Keys that are not wanted need a second buffer only between three passes.
    const Spares spares = take_spares(spec, job, count.bound, carried, scratch, digits.count > 2);
    const Buffers keys = buffers(job.keys_in, spares.keys_out, spares.keys);
    const Buffers values = buffers(job.values_in, job.values_out, spares.values);
    return {digits,
            tile_shape(spec, digits.radix),
            keys,
            values,
            item_shape(carried, job.values_in, job.values_out, job.values_spare),
            job.keys_out != nullptr,
            i32(carried) < params.value_bytes,
            count,
            grid_blocks(*spec.device, count.bound),
            take<u64>(scratch, digits.cells() + digits.count),
            take<u32>(scratch, post_words(digits.radix, digits.count * (count.bound / TILE_STEP + 1)))};
}

template <class K> void launch_grid(Queue &queue, const GridSort<K> &sort) {
    queue.clear(sort.totals, sort.counters() * sizeof(u64));
    queue.early_kernel(count_digits<K>, sort.blocks, THREADS,
                       DigitCounts<K>::copies(sort.digits) * sort.digits.cells() * sizeof(u32), sort);
    if (sort.keys.may_be_in_the_way() || sort.values.may_be_in_the_way())
        queue.early_kernel(make_way<K>, sort.blocks, THREADS, 0, sort);
    for (u32 pass = 0; pass < sort.digits.count; pass++)
        queue.early_kernel(make_pass<K>, sort.blocks, THREADS, sort.shape.bytes, sort, pass);
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    scratch_t scratch = scratch_at(nullptr);
    with_width(dtype_bytes(spec->params.radix_sort.key_type), [&](auto key) {
        plan_grid<decltype(key)>(*spec, {}, {count, nullptr}, scratch);
    });
    return scratch.used;
}

const char *describe(const spec_t *, i64) { return "radix passes with look-back"; }

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *untyped_job) {
    const auto &job = *static_cast<const radix_sort_job_t *>(untyped_job);
    Queue queue(*spec, *launch);
    scratch_t scratch = scratch_at(launch->scratch);
    with_width(dtype_bytes(spec->params.radix_sort.key_type),
               [&](auto key) { launch_grid(queue, plan_grid<decltype(key)>(*spec, job, queue.count(), scratch)); });
    return queue.status();
}

} // namespace

DEFINE_NAMED_PRIMITIVE(pass_sort, load_kernels, scratch_bytes, nullptr, describe, run);

u32 pass_count(const spec_t &spec) { return digit_count(spec.params.radix_sort); }

} // namespace hipc::sorting
