// A tile that is sorted by the digits of its keys, least significant first. Its time follows the number of compared
// bits and not the keys, and it takes values of any width at any address.
//
// Keys and values stay where they were fetched to. What moves is a label for each item: two digits of its rank,
// and below them its place in the tile.
#pragma once

#include "all_pairs.cuh"
#include "any_values.cuh"
#include "block.cuh"

namespace hipc::sorting::tiled {

constexpr u32 DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS;

// One kernel serves all types, so the keys' width is known only at run time. Arrays of them are Arrays<char>.
struct DigitJob {
    key_order_t order;
    u32 key_bytes, first_bit, passes; // an empty bit range takes one pass, in which every digit is 0
    u32 minus_one = ~0U;              // for match_byte()
    ItemShape value_shape;
    Arrays<char> in, out;

    DigitJob(const spec_t &spec, const radix_sort_job_t &job)
        : order(sort_order(&spec.params.radix_sort)), key_bytes(dtype_bytes(spec.params.radix_sort.key_type)),
          first_bit(first_compared_bit(spec.params.radix_sort)),
          passes(greater(1, divide_up(compared_bits(spec), DIGIT_BITS))),
          value_shape(
              item_shape(spec.params.radix_sort.value_bytes, job.values_in, job.values_out, job.values_spare)),
          in{static_cast<char *>(const_cast<void *>(job.keys_in)), const_cast<void *>(job.values_in)},
          out{static_cast<char *>(job.keys_out), job.values_out} {
        // Only a value of one word moves 16 bytes at a time.
        if (value_shape.words > 1 && value_shape.word_bytes == 16) value_shape = {2 * value_shape.words, 8};
    }

    __host__ __device__ u32 value_bytes() const { return u32(value_shape.bytes()); }
    __device__ u32 bit(u32 pass) const { return first_bit + pass * DIGIT_BITS; }

    // Calls visit(keys, order) with both in the keys' own type.
    template <class Visit> __device__ __forceinline__ void with_keys(const char *keys, Visit visit) const {
        with_word_type<8>(key_bytes, [&](auto key) {
            using K = decltype(key);
            visit(reinterpret_cast<const K *>(keys), KeyOrder<K>(order));
        });
    }
};

// For a block whose size is a multiple of DIGITS.
class DigitTile {
    static constexpr u32 ROWS = digit_policy::ROWS, ROWS_AT_ONCE = digit_policy::ROWS_AT_ONCE, VECTOR = 16;
    static constexpr u32 STEP = ROWS_AT_ONCE * WARP;
    static_assert(ROWS % ROWS_AT_ONCE == 0 && MOST_THREADS * ROWS < 1 << 16);

public:
    struct alignas(16) Fixed {
        u32 by_digit[DIGITS]; // for the tile's user
        u32 warp_totals[WARP], notes[2], tasks[2];
    };

    Fixed &fixed;
    const u32 capacity;

    __device__ DigitTile(const DigitJob &job, u32 capacity)
        : fixed(*reinterpret_cast<Fixed *>(dynamic_shared())), capacity(capacity), job(job) {}

    // An item is a key and its value.
    static size_t shared_bytes(BlockShape shape, u32 item_bytes) {
        return sizeof(Fixed) + shape.threads / WARP * DIGITS * sizeof(u16) + 2 * VECTOR +
               shape.capacity * (sizeof(u32) + item_bytes);
    }

    static BlockShape shape_within(size_t bytes, u32 threads, u32 item_bytes) {
        const size_t items = (bytes - shared_bytes({threads, 0}, 0)) / (sizeof(u32) + item_bytes);
        return {threads, lesser(u32(items) / STEP * STEP, threads * ROWS)};
    }

    // Fills the tile with at least one item. Positions count from `origin`. Ends with a barrier.
    __device__ __forceinline__ void fetch(Arrays<char> from, Span items, u32 origin) {
        count = items.length;
        const u32 key_bytes = job.key_bytes, value_bytes = job.value_bytes();
        char *const key_room = reinterpret_cast<char *>(labels() + capacity);
        char *const value_room = key_room + capacity * key_bytes + VECTOR;
        keys = stage(key_room, from.keys + size_t(items.begin) * key_bytes, count * key_bytes, 0);
        values = value_room;
        if (from.values)
            values = stage(value_room, static_cast<const char *>(from.values) + size_t(items.begin) * value_bytes,
                           count * value_bytes, 1);
        else if (value_bytes)
#pragma unroll 1
            for (u32 p = threadIdx.x; p < count; p += blockDim.x)
                store_index(value_room, value_bytes == 8, p, items.begin - origin + p);

        // The shuffle tells the compiler that the warp's lanes agree.
        const u32 rows = divide_up(count, blockDim.x * ROWS_AT_ONCE) * ROWS_AT_ONCE;
        const u32 warp_begin = shuffle(warp_id(), 0) * rows * WARP;
        first_place = warp_begin + lane_id();
        warp_items = lesser(i32(count - warp_begin), i32(rows * WARP));
        await_fetches();
    }

    // Sorts by the digits of the passes [first, end), and ends with a barrier. In each, thread d calls
    // on_digit(start, count) for digit d; the last digit's count is too high unless the tile is full.
    template <class OnDigit> __device__ __forceinline__ void sort(u32 first, u32 end, OnDigit on_digit) const {
#pragma unroll 1
        for (u32 pass = first; pass < end; pass++) {
            const u32 which = (pass - first) % 2;
            if (which == 0) write_labels(job.bit(pass), pass == first);
            split(which, on_digit);
        }
    }

    // Sorts up to ALL_PAIRS_ITEMS by all their digits, and ends with a barrier.
    __device__ __forceinline__ void sort_by_all_pairs() const {
        static_assert(digit_policy::ALL_PAIRS_ITEMS <= STEP && STEP <= DIGITS);
        u64 *const ranks = reinterpret_cast<u64 *>(counters(0));
        if (threadIdx.x < STEP) labels()[threadIdx.x] = 0;
        if (threadIdx.x < count)
            job.with_keys(keys,
                          [&](auto typed, auto order) { ranks[threadIdx.x] = rank_of(order, typed[threadIdx.x]); });
        place_by_all_pairs(ranks, count, fixed.by_digit, 0, 1, [&](u32 p, u32 place) { labels()[place] = p; });
        __syncthreads();
    }

    // Writes the item that is number j in the order to index(j, digit), and ends with a barrier. The digit is right
    // after a sort by one pass.
    template <class Index> __device__ __forceinline__ void store(Arrays<char> to, Index index) const {
        const ItemShape shape = job.value_shape;
#pragma unroll 1
        for (u32 turn = !to.keys; turn <= (shape.words == 1); turn++)
            with_word_type<16>(turn ? shape.word_bytes : job.key_bytes, [&](auto word) {
                store_words<decltype(word), true>(turn ? to.values : to.keys, turn ? values : keys, index);
            });
        if (shape.words > 1)
            with_word_type<8>(shape.word_bytes,
                              [&](auto word) { store_words<decltype(word), false>(to.values, values, index); });
        __syncthreads();
    }

    // Thread d gives a count of digit d, and gets the sum of those before it. Holds one barrier.
    __device__ __forceinline__ u32 scan_digits(u32 own) const {
        u32 through = 0;
        if (has_digit()) {
            through = warp_running_sum(own);
            if (lane_id() == WARP - 1) fixed.warp_totals[warp_id()] = through;
        }
        __syncthreads();
        return has_digit() ? through - own + warp_sum(lane_id() < warp_id() ? fixed.warp_totals[lane_id()] : 0) : 0;
    }

    __device__ static bool has_digit() { return threadIdx.x < DIGITS; }

private:
    const DigitJob &job;
    const char *keys = nullptr, *values = nullptr;
    u32 count = 0, first_place = 0;
    i32 warp_items = 0;

    __device__ u16 *counters(u32 warp) const { return reinterpret_cast<u16 *>(&fixed + 1) + warp * DIGITS; }
    __device__ u32 *labels() const { return reinterpret_cast<u32 *>(counters(blockDim.x / WARP)); }
    __device__ static u32 digit_of(u32 label, u32 which) { return __byte_perm(label, 0, 0x4442 + which); }

    // Starts to copy bytes into `room`, shifted so that whole vectors line up. One warp copies the loose ends.
    __device__ __forceinline__ static const char *stage(char *room, const char *from, u32 bytes, u32 ends_warp) {
        const u32 skew = reinterpret_cast<uintptr_t>(from) % VECTOR, head = lesser(-skew % VECTOR, bytes);
        const u32 tail = bytes - (bytes - head) % VECTOR;
        char *const to = room + skew;
#pragma unroll 2
        for (u32 at = head + threadIdx.x * VECTOR; at < tail; at += blockDim.x * VECTOR)
            copy_async<VECTOR>(to + at, from + at);
        if (const u32 at = lane_id() < head ? lane_id() : tail + lane_id() - head;
            warp_id() == ends_warp && at < bytes)
            to[at] = from[at];
        return to;
    }

    template <class Word, bool WHOLE, class Index>
    __device__ __forceinline__ void store_words(void *to, const char *from, Index index) const {
        constexpr u32 AT_ONCE = ROWS_AT_ONCE;
        const u32 words = WHOLE ? 1 : job.value_shape.words, reciprocal = INT32_MAX / words + 1,
                  total = count * words;
#pragma unroll 1
        for (u32 first = warp_id() * AT_ONCE * WARP + lane_id(); first < total; first += AT_ONCE * blockDim.x) {
            Word held[AT_ONCE];
            size_t targets[AT_ONCE];
#pragma unroll
            for (u32 k = 0; k < AT_ONCE; k++) {
                // With one word, those past the end still have labels.
                const u32 w = WHOLE ? first + k * WARP : lesser(first + k * WARP, total - 1);
                const u32 j = WHOLE ? w : __umulhi(2 * w, reciprocal), column = w - j * words, label = labels()[j];
                held[k] = reinterpret_cast<const Word *>(from)[(label & 0xffff) * words + column];
                targets[k] = size_t(index(j, digit_of(label, 0))) * words + column;
            }
#pragma unroll
            for (u32 k = 0; k < AT_ONCE; k++)
                if (first + k * WARP < total) static_cast<Word *>(to)[targets[k]] = held[k];
        }
    }

    // Each warp has one stretch of the tile. Calls visit(row) for its rows, and for a few past the tile's end.
    template <class Visit> __device__ __forceinline__ void for_own_rows(Visit visit) const {
#pragma unroll
        for (u32 first = 0; first < ROWS; first += ROWS_AT_ONCE) {
            if (i32(first * WARP) >= warp_items) break;
#pragma unroll
            for (u32 row = first; row < first + ROWS_AT_ONCE; row++) visit(row);
        }
    }

    // Gives this thread's labels the two digits from `bit` on. Those past the end get the greatest, and stay there.
    __device__ __forceinline__ void write_labels(u32 bit, bool unsorted) const {
        job.with_keys(keys, [&](auto typed, auto order) {
            using K = decltype(order.sign);
#pragma unroll 1
            for (u32 first = first_place; i32(first - first_place) < warp_items; first += STEP) {
                u32 places[ROWS_AT_ONCE];
                Rank<K> ranks[ROWS_AT_ONCE];
#pragma unroll
                for (u32 row = 0, p = first; row < ROWS_AT_ONCE; row++, p += WARP) {
                    places[row] = unsorted ? p : labels()[p] & 0xffff;
                    ranks[row] = typed[places[row]];
                }
                to_ranks(order, ranks);
#pragma unroll
                for (u32 row = 0, p = first; row < ROWS_AT_ONCE; row++, p += WARP)
                    labels()[p] = __byte_perm(places[row], p < count ? u32(ranks[row] >> bit) : ~0u, 0x5410);
            }
        });
    }

    // Puts the labels in the order of their first or second digit. Ends with a barrier.
    template <class OnDigit> __device__ __forceinline__ void split(u32 which, OnDigit on_digit) const {
        u16 *const counted = counters(warp_id());
        reinterpret_cast<uint4 *>(counted)[lane_id()] = {0, 0, 0, 0};
        u32 held[ROWS] = {},
            numbers[ROWS] = {}; // how many of the warp's items with that digit have come, with this one
        for_own_rows([&](u32 row) { held[row] = (labels() + first_place)[row * WARP]; });
        const LaneMask above = ~lanes_below() << 1;
        for_own_rows([&](u32 row) {
            const u32 digit = digit_of(held[row], which);
            const LaneMask alike = match_byte(digit, job.minus_one);
            sync_warp();
            numbers[row] = counted[digit] + count_ones(alike & ~above);
            sync_warp();
            if (!(alike & above)) counted[digit] = u16(numbers[row]);
        });
        __syncthreads();
        counts_to_starts(on_digit);
        hide_from_compiler(which); // or it would keep the counters' addresses in registers, and spill
        for_own_rows([&](u32 row) { numbers[row] += counted[digit_of(held[row], which)]; });
        for_own_rows([&](u32 row) { (labels() - 1)[numbers[row]] = held[row]; });
        __syncthreads();
    }

    // Turns each warp's count of each digit into the first place for those items. Ends with a barrier.
    template <class OnDigit> __device__ __forceinline__ void counts_to_starts(OnDigit on_digit) const {
        constexpr u32 AT_ONCE = DIGITS / WARP;
        const u32 warps = has_digit() ? blockDim.x / WARP : 0;
        u32 total = 0;
#pragma unroll 1
        for (u32 first = 0; first < warps; first += AT_ONCE)
#pragma unroll
            for (u32 k = 0; k < AT_ONCE; k++) total += counters(first + k)[threadIdx.x];
        u32 next = scan_digits(total);
        if (has_digit()) on_digit(next, total);
#pragma unroll 1
        for (u32 first = 0; first < warps; first += AT_ONCE) {
            u32 counts[AT_ONCE];
#pragma unroll
            for (u32 k = 0; k < AT_ONCE; k++) counts[k] = counters(first + k)[threadIdx.x];
#pragma unroll
            for (u32 k = 0; k < AT_ONCE; next += counts[k++]) counters(first + k)[threadIdx.x] = u16(next);
        }
        __syncthreads();
    }
};

} // namespace hipc::sorting::tiled
