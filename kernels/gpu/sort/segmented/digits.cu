// Long segments by radix sort, for keys with few bits and for values that the sample sort does not carry.
//
// A block sorts a segment that fits its tile in shared memory, and a longer one by a pass through device memory for
// each digit. Segments that would keep one block busy for too long are cut into chunks, and the grid
// makes their passes together: it counts each chunk's digits, sums the counts, and moves the chunks' items.
#include "segments.cuh"
#include "sort/tile/digit_tile.cuh"

namespace hipc::sorting::tiled {
namespace {

using namespace digit_policy;
using segment_policy::LEAST_THREADS, segment_policy::USUAL_THREADS, segment_policy::MIDDLE_MOST;

// One of the chunks [first, end) of a segment.
struct alignas(16) Chunk {
    Span segment;
    u32 first, end;
};

struct Progress {
    unsigned long long chunks; // that were asked for
    Phase segments;
    struct {
        Phase counting, summing, moving;
    } passes[64 / DIGIT_BITS];
};

struct DigitSort : SpareArrays<char> {
    DigitJob job;
    Segments segments;
    u32 list;
    BlockShape shape;
    u32 chunk_items = 0, uncut_items = 0; // a longer segment than the latter is cut into chunks
    bool only_counts = false;             // the keys are bare bytes
    bool phased = false;                  // the progress has been cleared

    // The passes write `spare` and `between` by turns, so that the last writes `between`. They start from the
    // input, or from a copy of it if the first pass would overwrite that.
    Arrays<char> start{};
    PhaseCounters<Progress> *progress{};
    Chunk *chunks{};
    u32 chunk_room = 0;
    u32 *table{}; // for each digit, a row with one count more than there is room for chunks

    __host__ __device__ Arrays<char> written_by(u32 pass) const {
        return (job.passes - pass) % 2 ? between : spare;
    }
    __device__ Arrays<char> from(u32 pass) const { return pass ? written_by(pass - 1) : start; }
    __device__ Arrays<char> to(u32 pass) const { return pass + 1 < job.passes ? written_by(pass) : job.out; }
    __device__ u32 *row(u32 digit) const { return table + digit * (chunk_room + 1); }

    __device__ Span items_of(Chunk chunk, u32 c) const {
        const u32 each = divide_up(chunk.segment.length, greater(chunk.end - chunk.first, 1u));
        const u32 skipped = lesser((c - chunk.first) * each, chunk.segment.length);
        return {chunk.segment.begin + skipped, lesser(each, chunk.segment.length - skipped)};
    }
};

// ---- One pass ----

__device__ OUT_OF_LINE void copy_items(ItemShape shape, const void *from, void *to, Span items) {
    const auto offset = [=](u32 j) { return (items.begin + j) * shape.bytes(); };
    block_move(
        shape, items.length, [=](u32 j) { return static_cast<const char *>(from) + offset(j); },
        [=](u32 j) { return static_cast<char *>(to) + offset(j); });
}

// Ends with a barrier.
__device__ void copy_to_start(const DigitSort &sort, Span items) {
    const Arrays<char> in = sort.job.in;
    if (sort.start.keys != in.keys) copy_items({1, sort.job.key_bytes}, in.keys, sort.start.keys, items);
    if (sort.start.values != in.values) copy_items(sort.job.value_shape, in.values, sort.start.values, items);
    __syncthreads();
}

// Thread d gets the count of digit d.
__device__ __forceinline__ u32 count_digits(const DigitTile &tile, const DigitSort &sort, const char *from,
                                            u32 pass, Span items) {
    u32 *const counts = tile.fixed.by_digit;
    if (tile.has_digit()) counts[threadIdx.x] = 0;
    __syncthreads();
    const u32 bit = sort.job.bit(pass);
    sort.job.with_keys(from, [&](auto keys, auto order) {
#pragma unroll 1
        for (u32 first = warp_id() * COUNTED_AT_ONCE * WARP + lane_id(); first < items.length;
             first += COUNTED_AT_ONCE * blockDim.x) {
            Rank<decltype(order.sign)> ranks[COUNTED_AT_ONCE];
            const auto *const own = keys + items.begin + first;
            const u32 left = items.length - first;
#pragma unroll
            for (u32 k = 0; k < COUNTED_AT_ONCE; k++) ranks[k] = k * WARP < left ? own[k * WARP] : 0;
            to_ranks(order, ranks);
#pragma unroll
            for (u32 k = 0; k < COUNTED_AT_ONCE; k++)
                if (k * WARP < left) atomicAdd(counts + u32(ranks[k] >> bit) % DIGITS, 1);
        }
    });
    __syncthreads();
    return tile.has_digit() ? counts[threadIdx.x] : 0;
}

// Moves some of a segment's items. Thread d gives the place in the segment of the first one with digit d.
__device__ __forceinline__ void distribute(DigitTile &tile, const DigitSort &sort, u32 pass, Span segment,
                                           Span items, u32 next_place) {
    u32 *const shifts = tile.fixed.by_digit; // from a place in the tile to one in the segment
#pragma unroll 1
    for (u32 done = 0; done < items.length; done += tile.capacity) {
        tile.fetch(sort.from(pass), {items.begin + done, lesser(tile.capacity, items.length - done)},
                   segment.begin);
        tile.sort(pass, pass + 1, [&](u32 start, u32 count) {
            shifts[threadIdx.x] = next_place - start;
            next_place += count;
        });
        // Where segments overlap, keys can change after they were counted, and would then overshoot.
        tile.store(sort.to(pass),
                   [&](u32 j, u32 digit) { return segment.begin + lesser(shifts[digit] + j, segment.length - 1); });
    }
}

// ---- A block's own segments ----

__device__ __forceinline__ void sort_in_tile(DigitTile &tile, const DigitJob &job, Span segment) {
    tile.fetch(job.in, segment, segment.begin);
    if (segment.length <= ALL_PAIRS_ITEMS)
        tile.sort_by_all_pairs();
    else
        tile.sort(0, job.passes, [](u32, u32) {});
    tile.store(job.out, [&](u32 j, u32) { return segment.begin + j; });
}

// Bytes that are their own digits are not moved, but written anew from their counts. Ends with a barrier.
__device__ __forceinline__ void sort_by_counting(const DigitTile &tile, const DigitSort &sort, Span segment) {
    u32 *const ends = tile.fixed.by_digit;
    const u32 count = count_digits(tile, sort, sort.job.in.keys, 0, segment), end = tile.scan_digits(count) + count;
    if (tile.has_digit()) ends[threadIdx.x] = end;
    __syncthreads();
    char *const out = sort.job.out.keys + segment.begin;
    const u32 flip = u32(sort.job.order.sign ^ sort.job.order.reverse);
#pragma unroll 4
    for (u32 digit = warp_id(); digit < DIGITS; digit += blockDim.x / WARP) {
        const u32 stop = ends[digit];
#pragma unroll 1
        for (u32 j = (digit ? ends[digit - 1] : 0) + lane_id(); j < stop; j += WARP) out[j] = char(digit ^ flip);
    }
    __syncthreads();
}

__device__ __forceinline__ void sort_uncut(DigitTile &tile, const DigitSort &sort, Span segment) {
    copy_to_start(sort, segment);
#pragma unroll 1
    for (u32 pass = 0; pass < sort.job.passes; pass++)
        distribute(tile, sort, pass, segment, segment,
                   tile.scan_digits(count_digits(tile, sort, sort.from(pass).keys, pass, segment)));
}

// Overlapping segments can ask for more room than there is, and then get empty chunks or none.
__device__ void list_chunks(const DigitTile &tile, const DigitSort &sort, Span segment) {
    const u32 wanted = divide_up(segment.length, sort.chunk_items);
    if (threadIdx.x == 0)
        tile.fixed.notes[0] = u32(lesser<u64>(atomicAdd(&sort.progress->counters.chunks, wanted), sort.chunk_room));
    __syncthreads();
    const u32 first = tile.fixed.notes[0], end = first + wanted;
    for (u32 c = first + threadIdx.x; c < lesser(end, sort.chunk_room); c += blockDim.x)
        sort.chunks[c] = end <= sort.chunk_room ? Chunk{segment, first, end} : Chunk{{}, c, c};
}

// ---- Chunks ----

// A warp sums one digit's counts over the chunks of all segments. A segment's own sums are differences of these.
__device__ void sum_counts(u32 *row, u32 chunks) {
    constexpr u32 AT_ONCE = 8;
    u32 sum = 0;
#pragma unroll 1
    for (u32 first = 0; first <= chunks; first += AT_ONCE * WARP) {
        u32 counts[AT_ONCE];
#pragma unroll
        for (u32 k = 0, c = first + lane_id(); k < AT_ONCE; k++, c += WARP) counts[k] = c < chunks ? row[c] : 0;
#pragma unroll
        for (u32 k = 0, c = first + lane_id(); k < AT_ONCE; k++, c += WARP) {
            const u32 through = sum + warp_running_sum(counts[k]);
            if (c <= chunks) row[c] = through - counts[k];
            sum = shuffle(through, WARP - 1);
        }
    }
}

__device__ __forceinline__ void sort_chunks(DigitTile &tile, const DigitSort &sort, u32 chunks) {
    constexpr u32 SUMMING_WARPS = LEAST_THREADS / WARP;
    u32 *const row = sort.row(threadIdx.x % DIGITS);
#pragma unroll 1
    for (u32 pass = 0; pass < sort.job.passes; pass++) {
        auto &phases = sort.progress->counters.passes[pass];
        run_phase(tile.fixed.tasks, chunks, &phases.counting, [&](u32 c) {
            const Span items = sort.items_of(sort.chunks[c], c);
            if (pass == 0) copy_to_start(sort, items);
            const u32 count = count_digits(tile, sort, sort.from(pass).keys, pass, items);
            if (tile.has_digit()) row[c] = count;
        });
        run_phase(tile.fixed.tasks, DIGITS / SUMMING_WARPS, &phases.summing, [&](u32 task) {
            if (warp_id() < SUMMING_WARPS) sum_counts(sort.row(task * SUMMING_WARPS + warp_id()), chunks);
        });
        run_phase(tile.fixed.tasks, chunks, &phases.moving, [&](u32 c) {
            const Chunk chunk = sort.chunks[c];
            if (chunk.segment.length == 0) return;
            const u32 in_earlier_segments = row[chunk.first], in_earlier_chunks = row[c] - in_earlier_segments;
            const u32 in_lesser_digits = tile.scan_digits(row[chunk.end] - in_earlier_segments);
            distribute(tile, sort, pass, chunk.segment, sort.items_of(chunk, c),
                       in_lesser_digits + in_earlier_chunks);
        });
    }
}

// A whole array that fits a tile.
__global__ void __launch_bounds__(MOST_THREADS)
    sort_one_tile(const __grid_constant__ DigitJob job, Count count, u32 capacity) {
    begin_early_kernel();
    DigitTile tile(job, capacity);
    if (const u32 items = u32(count.get())) sort_in_tile(tile, job, {0, items});
}

__global__ void __launch_bounds__(MOST_THREADS) sort_by_digits(const __grid_constant__ DigitSort sort) {
    await_earlier_work(); // admitted early, the next grid would get some processors twice and others not at all
    const Segments &segments = sort.segments;
    DigitTile tile(sort.job, sort.shape.capacity);
    const bool phased = sort.phased && segments.needs_phases(sort.list, sort.uncut_items);
    run_phase(tile.fixed.tasks, segments.size_of(sort.list), phased ? &sort.progress->counters.segments : nullptr,
              [&](u32 s) {
                  const Span segment = segments.segment_of(sort.list, s);
                  if (segment.length > sort.uncut_items)
                      list_chunks(tile, sort, segment);
                  else if (sort.only_counts && segment.length >= LEAST_COUNTED)
                      sort_by_counting(tile, sort, segment);
                  else if (segment.length > tile.capacity)
                      sort_uncut(tile, sort, segment);
                  else if (segment.length)
                      sort_in_tile(tile, sort.job, segment);
              });
    if (!phased) return;
    if (const u32 chunks = u32(lesser<u64>(sort.progress->counters.chunks, sort.chunk_room)))
        sort_chunks(tile, sort, chunks);
    sort.progress->leave();
}

// ---- The host's side ----

u32 item_bytes(const spec_t &spec) {
    return dtype_bytes(spec.params.radix_sort.key_type) + spec.params.radix_sort.value_bytes;
}

BlockShape block_shape(const spec_t &spec, u32 threads) {
    return DigitTile::shape_within(shared_bytes_of_each(*spec.device, threads), threads, item_bytes(spec));
}

// The smallest blocks whose tiles should hold whole segments. With a multiprocessor each, well-filled ones are too
// slow.
BlockShape choose_shape(const spec_t &spec, const Segments &segments, u32 list) {
    const i64 length = list == MIDDLE_LIST ? MIDDLE_MOST : segments.usual_length;
    const BlockShape least = block_shape(spec, LEAST_THREADS), usual = block_shape(spec, USUAL_THREADS),
                     most = block_shape(spec, MOST_THREADS);
    if (length > usual.capacity) return length <= most.capacity ? most : usual;
    const bool few = segments.segments.count <= spec.device->info.processors;
    return length <= least.capacity && !(few && length > least.capacity / 2) ? least : usual;
}

DigitSort plan_sort(const spec_t &spec, const radix_sort_job_t &job, const Segments &segments, u32 list,
                    BlockShape shape, scratch_t &scratch) {
    DigitSort sort{{}, DigitJob(spec, job), segments, list, shape};
    const u32 count = u32(segments.items.bound);
    const u32 resident = blocks_per_processor(*spec.device, shape.threads) * spec.device->info.processors,
              most_chunks = resident * CHUNKS_PER_BLOCK;
    sort.chunk_items = greater(divide_up(count, most_chunks * shape.capacity), 1u) * shape.capacity;
    sort.uncut_items =
        greater(greater(sort.chunk_items, UNCUT_TILES * shape.capacity), count / resident / 100 * UNCUT_PERCENT);
    sort.chunk_room = 2 * lesser(most_chunks, count / shape.capacity); // each segment's count of them is rounded up

    sort.progress = take<PhaseCounters<Progress>>(scratch, 1);
    sort.chunks = take<Chunk>(scratch, sort.chunk_room);
    sort.table = take<u32>(scratch, DIGITS * (sort.chunk_room + 1));
    const Arrays<char> in = sort.job.in;
    sort.take(spec, job, count, scratch);
    const Arrays<char> first = sort.written_by(0), other = sort.written_by(1);
    sort.start = {in.keys == first.keys ? other.keys : in.keys,
                  in.values && in.values == first.values ? other.values : in.values};
    return sort;
}

// A block that has a processor to itself.
BlockShape one_tile_shape(const spec_t &spec, i64 count) {
    const u32 threads = count <= LEAST_THREADS * ROWS_AT_ONCE   ? LEAST_THREADS
                        : count <= USUAL_THREADS * ROWS_AT_ONCE ? USUAL_THREADS
                                                                : MOST_THREADS;
    return DigitTile::shape_within(spec.device->shared_bytes, threads, item_bytes(spec));
}

const char *describe_one_tile(const spec_t *, i64) { return "radix passes in one block"; }

hipc_status_t run_one_tile(const spec_t *spec, const launch_t *launch, const void *job) {
    Queue queue(*spec, *launch);
    const BlockShape shape = one_tile_shape(*spec, launch->count);
    queue.early_kernel(sort_one_tile, 1, shape.threads, DigitTile::shared_bytes(shape, item_bytes(*spec)),
                       DigitJob(*spec, *static_cast<const radix_sort_job_t *>(job)), queue.count(), shape.capacity);
    return queue.status();
}

} // namespace

// The smallest blocks need the most chunks.
size_t digit_bytes(const spec_t &spec, const Segments &segments) {
    scratch_t scratch = scratch_at(nullptr);
    plan_sort(spec, {}, segments, LONG_LIST, block_shape(spec, LEAST_THREADS), scratch);
    return scratch.used;
}

void sort_segments_by_digits(const spec_t &spec, Queue &queue, const radix_sort_job_t &job,
                             const Segments &segments, u32 list, scratch_t scratch) {
    const BlockShape shape = choose_shape(spec, segments, list);
    DigitSort sort = plan_sort(spec, job, segments, list, shape, scratch);
    if (list == MIDDLE_LIST) sort.uncut_items = segments.longest();
    sort.only_counts =
        has_bare_keys(spec) && sort.job.key_bytes == 1 && !dtype_is_fp8(spec.params.radix_sort.key_type);
    const bool may_cut = segments.longest() > sort.uncut_items;
    sort.phased = may_cut || segments.listed;
    const i64 resident =
        spread_blocks(queue.device, segments, shape.capacity, blocks_per_processor(queue.device, shape.threads));
    const i64 blocks = may_cut           ? resident
                       : segments.listed ? lesser<i64>(resident, segments.lists[list].room)
                                         : segments.segments.count;
    if (sort.phased) sort.progress = zeroed(queue, segments.state, sort.progress);
    queue.early_kernel(sort_by_digits, blocks, shape.threads, DigitTile::shared_bytes(shape, item_bytes(spec)),
                       sort);
}

hipc_status_t load_digit_kernels(const spec_t *spec, message_t *error) { return load_kernels(spec, error); }

} // namespace hipc::sorting::tiled

namespace hipc::sorting {

bool digit_tiles_have_room(const spec_t &spec) {
    using namespace tiled;
    return block_shape(spec, LEAST_THREADS).capacity > digit_policy::ALL_PAIRS_ITEMS;
}

CountRange digit_tile_counts(const spec_t &spec) {
    return {0, lesser(tiled::one_tile_shape(spec, INT64_MAX).capacity, tiled::digit_policy::MOST_IN_ONE_BLOCK)};
}

DEFINE_NAMED_PRIMITIVE(digit_tile_sort, load_kernels, nullptr, nullptr, tiled::describe_one_tile,
                       tiled::run_one_tile);

} // namespace hipc::sorting
