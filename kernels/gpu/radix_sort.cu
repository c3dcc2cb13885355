// Radix sort: gives each call to the vendor's sort if that can serve it as it is, and else to the portable one.
// Either needs one spare copy of the keys and of the values, or none if it may overwrite the input.
#include "radix_sort_permute.cuh"
#include "radix_sort_portable.cuh"
#include "radix_sort_vendor.cuh"

namespace hipc {
namespace {

using Params = hipc_radix_sort_params_t;
using portable_sort::Array;

constexpr u32 THREADS = 256, ITEMS_PER_THREAD = 4, TILE = THREADS * ITEMS_PER_THREAD;

// Wider values are gathered once by sorted positions, rather than moved in every pass.
constexpr i32 WIDEST_CARRIED = 16;

bool has(const Params &params, u32 flag) { return params.flags & flag; }

// ---- Scratch ----

// Room for the vendor's counters. Its own figure may fall as the count rises, and takes a call to the runtime. A
// run that finds this too little takes the portable sort.
size_t vendor_table_bytes(const Params &params, i64 count) {
    const size_t item_bytes =
        size_t(dtype_bytes(params.key_type)) + size_t(lesser(params.value_bytes, WIDEST_CARRIED));
    return (32 << 10) + 4 * size_t(lesser<i64>(count, 1 << 20)) + size_t(count) / 16 * (item_bytes + 2);
}

struct Buffers {
    Array keys, values;
    portable_sort::Tables tables;
    // The vendor's storage ends with the scratch, and starts at the tables or, to hold its own copies, the spares.
    size_t spares_at, tables_at, end;
};

Buffers lay_out(const Params &params, const radix_sort_job_t &job, i64 count, void *base) {
    Buffers buffers{};
    Array &keys = buffers.keys = {job.keys_in, job.keys_out, nullptr, dtype_bytes(params.key_type)};
    Array &values = buffers.values = {job.values_in, job.values_out, nullptr, params.value_bytes};
    const bool overwrite = has(params, HIPC_SORT_OVERWRITE_INPUT), indices = has(params, HIPC_SORT_INDICES);
    scratch_t scratch = scratch_at(base);
    if (indices && !overwrite && !keys.out) keys.out = scratch_take(&scratch, count, keys.bytes);

    buffers.spares_at = scratch.used;
    keys.spare = overwrite ? const_cast<void *>(keys.in) : scratch_take(&scratch, count, keys.bytes);
    if (values.bytes)
        values.spare =
            overwrite && !indices ? const_cast<void *>(values.in) : scratch_take(&scratch, count, values.bytes);

    buffers.tables_at = scratch.used;
    scratch_t vendor_scratch = scratch;
    scratch_take(&vendor_scratch, vendor_table_bytes(params, count), 1);
    buffers.tables = portable_sort::take_tables(scratch, count, greater<i64>(1, params.max_segments), keys.bytes);
    buffers.end = greater(scratch.used, vendor_scratch.used);
    return buffers;
}

// ---- On the vendor's sort ----

// Turns keys into unsigned integers that rise in the plan's order, or back; with no order, copies them.
template <class K> struct Recoder {
    SortCode<K> codes;
    K reverse;
    bool back;

    __device__ K operator()(K item) const {
        return back ? codes.decode(K(item ^ reverse)) : K(codes.encode(item) ^ reverse);
    }
};

// `to` may be `from`. Also numbers the items into `positions`, unless that is nullptr.
template <class K>
__global__ void __launch_bounds__(THREADS)
    recode(Recoder<K> recoder, const K *from, K *to, void *positions, bool wide, i64 count) {
    for (i64 first = i64(blockIdx.x) * TILE + threadIdx.x; first < count; first += i64(gridDim.x) * TILE) {
        K held[ITEMS_PER_THREAD];
#pragma unroll
        for (u32 r = 0; r < ITEMS_PER_THREAD; r++)
            held[r] = first + r * THREADS < count ? from[first + r * THREADS] : 0;
#pragma unroll
        for (u32 r = 0; r < ITEMS_PER_THREAD; r++) {
            const i64 i = first + r * THREADS;
            if (i < count) to[i] = recoder(held[r]);
            if (i < count && positions) store_index(positions, wide, i, i);
        }
    }
}

bool needs_recoding(const Params &params) {
    const key_order_t order = sort_order(&params);
    return !vendor_sort_knows_order() && (order.sign || order.reverse);
}

bool vendor_serves_plan(const Params &params) {
    // No recoding can be undone that makes different keys equal.
    const bool folds = params.key_type == HIPC_BOOL || (dtype_is_float(params.key_type) && params.value_bytes);
    return params.begin_bit < params.end_bit && vendor_sort_takes(params) && (!folds || vendor_sort_knows_order());
}

bool vendor_serves_call(const Params &params, const launch_t &launch, const radix_sort_job_t &job) {
    return job.form == FORM_WHOLE && !launch.device_count && vendor_serves_plan(params) &&
           item_shape(params.value_bytes, job.values_in, job.values_out).words <= 1;
}

class VendorRun {
public:
    VendorRun(Queue &queue, const Params &params, const Buffers &buffers, void *scratch)
        : queue_(queue), params_(params), keys_(buffers.keys), values_(buffers.values) {
        const bool apart = keys_.in != keys_.out && (!values_.bytes || (values_.in && values_.in != values_.out));
        const bool direct = apart && !needs_recoding(params) && !has(params, HIPC_SORT_OVERWRITE_INPUT);
        sort_ = {&params, queue.count().bound, {}, {}, !direct, queue.stream()};
        choose_buffers(keys_, sort_.keys);
        choose_buffers(values_, sort_.values);
        const size_t storage_at = direct ? buffers.spares_at : buffers.tables_at;
        storage_ = static_cast<char *>(scratch) + storage_at;
        storage_bytes_ = buffers.end - storage_at;
    }

    bool fits() {
        size_t wanted = 0;
        return vendor_sort(sort_, nullptr, wanted) == 0 && wanted <= storage_bytes_;
    }

    void run() {
        move_keys(keys_.in, sort_.keys[0], false, values_.in ? nullptr : sort_.values[0]);
        if (values_.in) move_values(values_.in, sort_.values[0]);
        if (queue_.ok()) queue_.check(GPU(Error_t)(vendor_sort(sort_, storage_, storage_bytes_)), "sorting");
        move_keys(sort_.keys[1], keys_.out, true, nullptr);
        move_values(sort_.values[1], values_.out);
    }

private:
    // The sort starts from the input where it may. Else the input is copied to where that makes it end in `out`.
    void choose_buffers(const Array &array, void *(&pair)[2]) const {
        if (!sort_.overwrite || array.in == array.spare) {
            pair[0] = const_cast<void *>(array.in);
            pair[1] = array.out;
            return;
        }
        const bool from_spare = array.in != array.out && vendor_sort_ends_apart(params_, sort_.count);
        pair[0] = from_spare ? array.spare : array.out;
        pair[1] = from_spare ? array.out : array.spare;
    }

    void move_values(const void *from, void *to) {
        if (from != to) queue_.copy(to, from, size_t(sort_.count) * size_t(values_.bytes));
    }

    void move_keys(const void *from, void *to, bool back, void *positions) {
        const bool recoded = needs_recoding(params_);
        if (from == to && !recoded && !positions) return;
        const key_order_t order = recoded ? sort_order(&params_) : key_order(HIPC_U64, false);
        with_width(keys_.bytes, [&](auto key) {
            using K = decltype(key);
            const auto codes =
                SortCode<K>::of(K(order.sign), K(order.negative_flip), K(order.magnitude - order.infinity));
            queue_.kernel(recode<K>, queue_.striding_blocks(sort_.count, TILE, 1024), THREADS,
                          {codes, K(order.reverse), back}, static_cast<const K *>(from), static_cast<K *>(to),
                          positions, values_.bytes == 8, sort_.count);
        });
    }

    Queue &queue_;
    const Params &params_;
    const Array &keys_, &values_;
    VendorSort sort_;
    void *storage_;
    size_t storage_bytes_;
};

// ---- Wide values ----

bool gathers(const Params &params) { return params.value_bytes > WIDEST_CARRIED; }

// The plan that sorts the same keys with their positions.
spec_t positions_spec(const spec_t &spec) {
    spec_t inner = spec;
    Params &params = inner.params.radix_sort;
    params.value_bytes = params.max_items > INT32_MAX ? 8 : 4;
    params.flags |= HIPC_SORT_INDICES;
    params.max_segments = 0;
    return inner;
}

const primitive_t &best_sort(const spec_t &spec) { return *primitive_for(spec.device, KIND_radix_sort); }

struct GatherBuffers {
    void *positions, *rest; // the rest serves the sort of positions, and then values that are sorted in place
    size_t end;
};

GatherBuffers lay_out_gather(const spec_t &spec, i64 count, void *base) {
    const spec_t inner = positions_spec(spec);
    const Params &params = spec.params.radix_sort;
    scratch_t scratch = scratch_at(base);
    void *const positions = scratch_take(&scratch, count, inner.params.radix_sort.value_bytes);
    scratch_t for_values = scratch;
    if (!has(params, HIPC_SORT_OVERWRITE_INPUT)) scratch_take(&for_values, count, params.value_bytes);
    void *const rest = scratch_take(&scratch, best_sort(spec).scratch_bytes(&inner, count), 1);
    return {positions, rest, greater(scratch.used, for_values.used)};
}

void sort_and_gather(Queue &queue, const spec_t &spec, const radix_sort_job_t &job, void *scratch) {
    const spec_t inner = positions_spec(spec);
    const GatherBuffers buffers = lay_out_gather(spec, queue.count().bound, scratch);
    const radix_sort_job_t positions_job{FORM_WHOLE, job.keys_in, nullptr, job.keys_out, buffers.positions, {}};
    queue.run(best_sort(spec), inner, queue.count(), buffers.rest, &positions_job);
    permute(queue, {buffers.positions, inner.params.radix_sort.value_bytes == 8}, job.values_in, job.values_out,
            spec.params.radix_sort.value_bytes, buffers.rest);
}

// ---- The primitive ----

hipc_status_t prepare(const spec_t *spec, message_t *error) {
    static std::atomic<u64> vendor_devices;
    if (const auto status = load_kernels_once(vendor_sort_anchor(), vendor_devices, spec, error)) return status;
    for (const auto load :
         {load_kernels, load_permute_kernels, portable_sort::load_short_kernels, portable_sort::load_long_kernels})
        if (const hipc_status_t status = load(spec, error)) return status;
    if (!gathers(spec->params.radix_sort)) return HIPC_OK;
    const spec_t inner = positions_spec(*spec);
    return best_sort(*spec).prepare(&inner, error);
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    const Params &params = spec->params.radix_sort;
    const size_t carrying = lay_out(params, {}, count, nullptr).end;
    if (!gathers(params)) return carrying;
    return greater(params.max_segments ? carrying : 0, lay_out_gather(*spec, count, nullptr).end);
}

const char *describe(const spec_t *spec, i64) {
    const Params &params = spec->params.radix_sort;
    if (params.max_segments) return "portable radix sort, by counting, in one block or in chunks by each length";
    if (gathers(params)) return "radix sort of positions, then a gather of the values";
    return vendor_serves_plan(params) ? vendor_sort_name() : "portable radix sort";
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *untyped_job) {
    const auto &job = *static_cast<const radix_sort_job_t *>(untyped_job);
    const Params &params = spec->params.radix_sort;
    const bool whole = job.form == FORM_WHOLE;
    if (launch->count == 0 || (!whole && job.segments.count == 0)) return HIPC_OK;
    Queue queue(*spec, *launch);
    if (whole && gathers(params)) {
        sort_and_gather(queue, *spec, job, launch->scratch);
        return queue.status();
    }

    const Buffers buffers = lay_out(params, job, launch->count, launch->scratch);
    if (vendor_serves_call(params, *launch, job))
        if (VendorRun vendor(queue, params, buffers, launch->scratch); vendor.fits()) {
            vendor.run();
            return queue.status();
        }
    const segments_t one_row{1, launch->count, launch->count, nullptr, nullptr, false};
    const portable_sort::Sort sort{params, whole ? one_row : job.segments, buffers.keys, buffers.values,
                                   buffers.tables};
    sort_short_segments(queue, sort);
    sort_long_segments(queue, sort);
    return queue.status();
}

} // namespace

DEFINE_PRIMITIVE(radix_sort, prepare, scratch_bytes, nullptr, describe, run);

} // namespace hipc
