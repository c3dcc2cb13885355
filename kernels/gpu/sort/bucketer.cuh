// Sorts items by the top digit of their positions, as a step before they are scattered. A lone write costs memory a
// read and a write of its whole sector; those of one bucket meet in the cache first.
#pragma once

#include "engine.cuh"

namespace hipc {

class Bucketer {
public:
    static constexpr i64 SECTOR_BYTES = 32;

    // For an output of `limit` items: it outgrows the cache, and each of its sectors is likely to get two.
    static bool pays(const device_t &device, i64 count, i64 limit, i32 item_bytes) {
        return may_pay(device, count, item_bytes) && limit > 2 * i64(device.cache_bytes) / item_bytes &&
               limit <= count * (SECTOR_BYTES / 2) / item_bytes;
    }

    // For some output.
    static bool may_pay(const device_t &device, i64 count, i32 item_bytes) {
        return sorting::is_tuned(device) && item_bytes <= SECTOR_BYTES / 2 &&
               count * (SECTOR_BYTES / 2) > 2 * i64(device.cache_bytes);
    }

    // Scratch does not depend on the limit. Positions outside it may land in any bucket.
    Bucketer(const spec_t &of, i32 position_bytes, i32 item_bytes, i64 limit = 0) : spec_{of.device, {}} {
        hipc_radix_sort_params_t &params = spec_.params.radix_sort;
        params.key_type = position_bytes == 4 ? HIPC_U32 : HIPC_U64;
        params.value_bytes = item_bytes;
        params.end_bit = lesser(8 * position_bytes, 64 - __builtin_clzll(u64(greater<i64>(limit, BUCKETS) - 1)));
        params.begin_bit = params.end_bit - DIGIT_BITS;
        params.flags =
            HIPC_SORT_BIT_RANGE | HIPC_SORT_OVERWRITE_INPUT; // it takes one pass, and so no spare buffers
    }

    hipc_status_t prepare(message_t *error) const { return sorting::pass_sort.prepare(&spec_, error); }

    struct Buckets {
        void *positions, *items, *tables;
    };

    Buckets take_buckets(scratch_t &scratch, i64 count) const {
        return {scratch_take(&scratch, count, sorting::key_bytes_of(spec_)),
                scratch_take(&scratch, count, spec_.params.radix_sort.value_bytes),
                scratch_take(&scratch, sorting::pass_sort.scratch_bytes(&spec_, count), 1)};
    }

    // For one thread of each of the tiles in which the buckets are written. A write that misses the cache is slow,
    // so it asks for a share of the output that a little later tiles are likely to write.
    __device__ static void prefetch_output(const void *out, i64 bytes, i64 tile, i64 tiles) {
        constexpr i64 GRAIN = 16, MOST_SHARE = 64 << 10;
        const i64 skew = i64(-reinterpret_cast<uintptr_t>(out) % GRAIN),
                  share = bytes / tiles / GRAIN * GRAIN + GRAIN;
        const i64 later_tile = tile + tiles / (BUCKETS / 2);
        const i64 begin = skew + i64(double(bytes) * double(later_tile) / double(tiles)) / GRAIN * GRAIN;
        if (share <= MOST_SHARE && begin + share <= bytes)
            prefetch_range(static_cast<const char *>(out) + begin, u32(share));
    }

    // It is stable, and only reads its inputs.
    void run(Queue &queue, Count count, const void *positions, const void *items, const Buckets &to) const {
        const radix_sort_job_t job{FORM_WHOLE, positions, items,        to.positions,
                                   to.items,   {},        to.positions, to.items};
        queue.run(sorting::pass_sort, spec_, count, to.tables, &job);
    }

private:
    static constexpr i32 DIGIT_BITS = 8, BUCKETS = 1 << DIGIT_BITS;

    spec_t spec_;
};

} // namespace hipc
