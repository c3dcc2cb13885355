// Runs a task's passes over each row. One block takes a row through all of them, in one launch. A row that is too
// long for that is cut into slices, with a launch for each pass: their blocks add up their bins, and the last to
// arrive draws the conclusion, so no block waits for another.
//
// A task has:
//   Key, BIN_BITS, CUTS_BEST          constants. The last says that it keeps the best items, with their positions
//   State                             in shared memory, with a flag `done`
//   span(segment)                     the row's items
//   begin(state, row)                 the rest are called by the whole block, between barriers
//   guess(state, row, slice, bins)    with CUTS_BEST, for a row that is not split. True if that finishes it
//   pass(state, row, slice, bins)
//   conclude(state, row, bins)
#pragma once

#include "launch.cuh"
#include "search.cuh"

namespace hipc::selection {

// ---- Tuning ----

constexpr i64 BLOCKS_PER_PROCESSOR = 2, LEAST_SLICE = 4096, MOST_SLICE = 1 << 29;
constexpr u32 ITEMS_PER_BIN = 16;
constexpr i64 SCRATCH_SHARE = 16;                // of the input's bytes
constexpr i64 LEAST_SPLIT_PAST_A_GUESS = 160000; // below this, one block and a guess beat the launches of slices
constexpr u32 LEAST_THREADS = 64, SLICE_THREADS = MOST_THREADS / BLOCKS_PER_PROCESSOR; // a processor holds the most
constexpr u32 SKEWED_THREADS = 256; // offsets may hide a segment that is long, but too short to be split

constexpr u32 bin_bits_for(size_t key_bytes) { return key_bytes == 1 ? 8 : key_bytes == 2 ? 10 : 11; }

// ---- Rows and slices ----

// Of some items, the measure of those with a lesser rank than a cut's, and the number that tie with it.
struct Tally {
    u64 lesser, tied;

    __device__ Tally operator+(Tally other) const { return {lesser + other.lesser, tied + other.tied}; }
    __device__ Tally operator-(Tally other) const { return {lesser - other.lesser, tied - other.tied}; }
};

__device__ inline Tally warp_total(Tally own) { return {warp_total(own.lesser), warp_total(own.tied)}; }

struct SliceRecord {
    u32 row; // among the split ones
    u32 copied;
    Tally tally;
};

// What a block knows of its row.
struct Row {
    i64 segment, begin, length;
    SliceRecord *slices; // nullptr if one block has the whole row
    u32 slice;
};

template <class Task> struct SplitRow {
    i64 segment, begin, length;
    u32 first_slice, slices, arrivals;
    Hull hull;
    typename Task::State state;
    Atomic64 bins[1 << Task::BIN_BITS];
};

constexpr u32 NO_ROW = UINT32_MAX;

template <class Task> struct Splits {
    Atomic64 *listed; // rows above slices. They outnumber the room only if segments overlap
    SplitRow<Task> *rows;
    SliceRecord *slices;
    u32 most_rows, most_slices;
    i64 least_length, slice_length;
    Room<typename Task::Key> rooms; // one after another
};

// ---- Kernels ----

template <class T> __device__ void copy_state(T &to, const T &from) {
    static_assert(sizeof(T) % sizeof(u64) == 0);
    for (u32 at = threadIdx.x * sizeof(u64); at < sizeof(T); at += blockDim.x * sizeof(u64))
        __builtin_memcpy(__builtin_assume_aligned(reinterpret_cast<char *>(&to) + at, sizeof(u64)),
                         __builtin_assume_aligned(reinterpret_cast<const char *>(&from) + at, sizeof(u64)),
                         sizeof(u64));
}

template <class Task>
__device__ void list_split_row(const Splits<Task> &splits, const Row &row, const typename Task::State &state) {
    __shared__ Atomic64 earlier;
    const u32 slices = u32(row.length / splits.slice_length);
    if (threadIdx.x == 0) earlier = atomicAdd(splits.listed, Atomic64(1) << 32 | slices);
    __syncthreads();
    const u32 index = u32(earlier >> 32);
    const u64 first = u32(earlier);
    const bool fits = index < splits.most_rows && first + slices <= splits.most_slices;
    for (u64 slice = first + threadIdx.x; slice < lesser<u64>(first + slices, splits.most_slices);
         slice += blockDim.x)
        splits.slices[slice] = {fits ? index : NO_ROW, NOT_COPIED, {}};
    if (!fits) return;
    SplitRow<Task> &split = splits.rows[index];
    if (threadIdx.x == 0) {
        split.segment = row.segment, split.begin = row.begin, split.length = row.length;
        split.first_slice = u32(first), split.slices = slices, split.arrivals = 0;
        split.hull = Hull{};
    }
    copy_state(split.state, state);
    for (u32 bin = threadIdx.x; bin < 1U << Task::BIN_BITS; bin += blockDim.x) split.bins[bin] = 0;
}

// Dynamic shared memory holds the bins and the marks, and for whole rows then the copy's keys and positions.
constexpr size_t working_bytes(u32 bin_bits, u32 threads) { return Bins::bytes(bin_bits) + threads * sizeof(u32); }

template <class Task>
__global__ void __launch_bounds__(MOST_THREADS)
    take_rows(const __grid_constant__ Task task, const __grid_constant__ Splits<Task> splits, i64 segments,
              u32 bin_bits, u32 capacity) {
    using K = typename Task::Key;
    __shared__ typename Task::State state;
    __shared__ Atomic64 hull[2];
    const Bins bins{reinterpret_cast<u32 *>(dynamic_shared()), bin_bits, reinterpret_cast<Hull *>(hull)};
    K *const keys = reinterpret_cast<K *>(bins.end() + blockDim.x);
    const Room<K> room{keys, Task::CUTS_BEST ? reinterpret_cast<u32 *>(keys + capacity) : nullptr, capacity,
                       bins.end()};
    begin_early_kernel();
    if (segments == 1 && splits.listed && threadIdx.x == 0) *splits.listed = 0;
    for (i64 segment = blockIdx.x; segment < segments; segment += gridDim.x) {
        const span_t span = task.span(segment);
        const Row row{segment, span.begin, span.end - span.begin, nullptr, 0};
        __syncthreads();
        task.begin(state, row);
        __syncthreads();
        if (!state.done && row.length >= splits.least_length) {
            list_split_row(splits, row, state);
            continue;
        }
        Slice<K> slice{task.items() + row.begin, 0, u32(row.length), room, NOT_COPIED};
        if constexpr (Task::CUTS_BEST)
            if (!state.done && task.guess(state, row, slice, bins)) continue;
        while (!state.done) {
            bins.clear();
            __syncthreads();
            task.pass(state, row, slice, bins);
            __syncthreads();
            task.conclude(state, row, bins);
            __syncthreads();
        }
    }
}

// True in the row's last block, whose bins are then the whole row's.
template <class Task> __device__ bool merge_bins(SplitRow<Task> &split, const Bins &bins) {
    for (u32 bin = threadIdx.x; bin < bins.size(); bin += blockDim.x)
        if (const u64 sum = bins.get(bin)) atomicAdd(split.bins + bin, Atomic64(sum));
    if (threadIdx.x == 0) {
        atomicMin(&split.hull.least, bins.hull->least);
        atomicMax(&split.hull.greatest, bins.hull->greatest);
    }
    __threadfence();
    __syncthreads();
    if (!__syncthreads_or(threadIdx.x == 0 && atomicInc(&split.arrivals, split.slices - 1) == split.slices - 1))
        return false;
    __threadfence();
    // The whole grid waits for these, so all are under way at once.
    constexpr u32 BINS = 1U << Task::BIN_BITS, EACH = divide_up(BINS, SLICE_THREADS);
    Atomic64 sums[EACH] = {};
#pragma unroll
    for (u32 j = 0, bin = threadIdx.x; j < EACH; j++, bin += SLICE_THREADS)
        if (bin < BINS) sums[j] = atomicExch(split.bins + bin, Atomic64(0));
    if (threadIdx.x == 0)
        *bins.hull = {atomicExch(&split.hull.least, Hull{}.least),
                      atomicExch(&split.hull.greatest, Hull{}.greatest)};
#pragma unroll
    for (u32 j = 0, bin = threadIdx.x; j < EACH; j++, bin += SLICE_THREADS)
        if (bin < BINS) bins.set(bin, sums[j]);
    __syncthreads();
    return true;
}

template <class Task>
__global__ void __launch_bounds__(SLICE_THREADS, room_for(SLICE_THREADS, BLOCKS_PER_PROCESSOR))
    take_slices(const __grid_constant__ Task task, const __grid_constant__ Splits<Task> splits) {
    using K = typename Task::Key;
    __shared__ typename Task::State state;
    __shared__ Atomic64 hull[2];
    const Bins bins{reinterpret_cast<u32 *>(dynamic_shared()), Task::BIN_BITS, reinterpret_cast<Hull *>(hull)};
    bins.clear();
    begin_early_kernel();
    if (blockIdx.x >= u32(*splits.listed) || splits.slices[blockIdx.x].row == NO_ROW) return;
    SliceRecord &record = splits.slices[blockIdx.x];
    SplitRow<Task> &split = splits.rows[record.row];
    copy_state(state, split.state);
    const Row row{split.segment, split.begin, split.length, splits.slices + split.first_slice,
                  blockIdx.x - split.first_slice};
    const i64 share = divide_up(row.length, split.slices), offset = lesser(row.length, share * row.slice);
    const size_t room_at = size_t(blockIdx.x) * splits.rooms.capacity;
    const Room<K> room{splits.rooms.keys + room_at, Task::CUTS_BEST ? splits.rooms.positions + room_at : nullptr,
                       splits.rooms.capacity, bins.end()};
    Slice<K> slice{task.items() + row.begin + offset, offset, u32(lesser(share, row.length - offset)), room,
                   record.copied};
    __syncthreads();
    if (state.done) return;
    task.pass(state, row, slice, bins);
    __syncthreads();
    if (threadIdx.x == 0) record.copied = slice.copied;
    if (!merge_bins(split, bins)) return;
    task.conclude(state, row, bins);
    __syncthreads();
    copy_state(split.state, state);
}

// ---- The host's side ----

template <class Task> class Rows {
    using K = typename Task::Key;

public:
    static size_t scratch_bytes(const device_t &device, i64 count, i64 segments) {
        if (count < LEAST_SPLIT) return 0;
        scratch_t scratch = scratch_at(nullptr);
        take_tables(scratch, device, count, segments);
        return greater(scratch.used, share_of(count));
    }

    // `passes` is the most that a row can take, and the bins have at least `least_bin_bits`. `guess_pays` says that
    // a guess is likely to leave only the copy to work on.
    static void run(Queue &queue, const Task &task, i64 count, const segments_t &segments, void *scratch,
                    u32 passes, bool guess_pays, u32 least_bin_bits = 0) {
        const i64 longest = longest_segment(segments, count);
        if (!segments.count) return;
        const Splits<Task> splits = carve(queue.device, count, segments.count, longest, guess_pays, scratch);
        if (splits.listed && segments.count > 1) queue.clear(splits.listed, sizeof *splits.listed);

        const i64 usual = lesser(segments.begin ? count / segments.count : longest, splits.least_length);
        const i64 processors = queue.device.info.processors;
        const bool fills_device = segments.count > BLOCKS_PER_PROCESSOR * processors;
        const u32 most_threads = segments.count > processors ? SLICE_THREADS : MOST_THREADS;
        const bool may_be_skewed = segments.begin && count >= LEAST_SPLIT && usual >= LEAST_THREADS;
        const u32 threads = u32(
            greater<i64>(may_be_skewed ? SKEWED_THREADS : LEAST_THREADS,
                         lesser<i64>(most_threads, i64(1) << bit_length(u64(usual) / (fills_device ? 128 : 32)))));
        const u32 bin_bits =
            lesser(Task::BIN_BITS, greater(greater(least_bin_bits, 7U), bit_length(u64(usual) / ITEMS_PER_BIN)));
        const u32 capacity = shared_capacity(queue.device, threads, bin_bits, usual);
        queue.early_kernel(take_rows<Task>, queue.striding_blocks(segments.count, 1, 256), threads,
                           working_bytes(bin_bits, threads) + capacity * ENTRY_BYTES, task, splits, segments.count,
                           bin_bits, capacity);
        for (u32 pass = 0; splits.listed && pass < passes; pass++)
            queue.early_kernel(take_slices<Task>, splits.most_slices, SLICE_THREADS,
                               working_bytes(Task::BIN_BITS, SLICE_THREADS), task, splits);
    }

private:
    static constexpr size_t ENTRY_BYTES = sizeof(K) + (Task::CUTS_BEST ? sizeof(u32) : 0);
    static constexpr u32 CAPACITY_STEP = CHUNK_BYTES; // keeps every room aligned

    // The tables of a shorter row would take more than their share.
    static constexpr i64 LEAST_SPLIT = (sizeof(SplitRow<Task>) * 5 / 4 + 1024) * SCRATCH_SHARE / sizeof(K);

    static size_t share_of(i64 count) {
        return size_t(count) * sizeof(K) / SCRATCH_SHARE / SCRATCH_ALIGNMENT * SCRATCH_ALIGNMENT -
               SCRATCH_ALIGNMENT;
    }

    static Splits<Task> take_tables(scratch_t &scratch, const device_t &device, i64 count, i64 segments) {
        const i64 slices = lesser(count / LEAST_SLICE, greater(BLOCKS_PER_PROCESSOR * device.info.processors,
                                                               divide_up(count, MOST_SLICE)));
        const i64 rows = lesser(lesser(greater<i64>(segments, 1), count / LEAST_SPLIT), divide_up(slices, 2));
        const i64 slice_length = count / (slices + 1) + 1;
        return {take<Atomic64>(scratch, 1),
                take<SplitRow<Task>>(scratch, rows),
                take<SliceRecord>(scratch, slices),
                u32(rows),
                u32(slices),
                greater(LEAST_SPLIT, 2 * slice_length),
                slice_length,
                {}};
    }

    static Splits<Task> carve(const device_t &device, i64 count, i64 segments, i64 longest, bool guess_pays,
                              void *base) {
        const Splits<Task> none{nullptr, nullptr, nullptr, 0, 0, INT64_MAX, 0, {}};
        if (count < LEAST_SPLIT) return none;
        scratch_t scratch = scratch_at(base);
        Splits<Task> splits = take_tables(scratch, device, count, segments);
        if (guess_pays) splits.least_length = greater(splits.least_length, LEAST_SPLIT_PAST_A_GUESS);
        if (longest < splits.least_length) return none;
        const size_t taken = scratch.used + 2 * SCRATCH_ALIGNMENT, left = greater(share_of(count), taken) - taken;
        splits.rooms.capacity = u32(left / ENTRY_BYTES / splits.most_slices / CAPACITY_STEP * CAPACITY_STEP);
        splits.rooms.keys = take<K>(scratch, i64(splits.rooms.capacity) * splits.most_slices);
        if (Task::CUTS_BEST)
            splits.rooms.positions = take<u32>(scratch, i64(splits.rooms.capacity) * splits.most_slices);
        return splits;
    }

    // A copy is made once, so it should be much shorter than the row.
    static u32 shared_capacity(const device_t &device, u32 threads, u32 bin_bits, i64 length) {
        const size_t share = size_t(device.shared_bytes) / MOST_THREADS * threads;
        const size_t taken = working_bytes(bin_bits, threads) + sizeof(typename Task::State) + 3072;
        return u32(lesser((greater(share, taken) - taken) / ENTRY_BYTES, size_t(length) / 4) / CAPACITY_STEP *
                   CAPACITY_STEP);
    }
};

} // namespace hipc::selection
