// Gather and scatter.
//
// In a scatter the last item for a position must win, and scratch cannot grow with the output. So it first writes
// in any order, and then checks that each item's bytes are where it put them: if so, the order did not matter. If
// not, it scatters again, a batch at a time and in order, with a hash table that finds a batch's last item for each
// position. The kernels of that second try are always queued, and end at once if it is not needed.
#include "block/chunks.cuh"
#include "block/move_items.cuh"
#include "bucketing.cuh"
#include "values.cuh"

namespace hipc {
namespace {

constexpr u32 THREADS = 256, WORDS_PER_THREAD = 4, TILE_WORDS = THREADS * WORDS_PER_THREAD;
constexpr i64 BLOCKS_PER_PROCESSOR = 256, RETRY_BLOCKS_PER_PROCESSOR = 8;

// More batches take less scratch, and more launches.
constexpr i64 MOST_BATCHES = 8, LEAST_BATCH = 1 << 20, SLOTS_PER_ITEM = 2;

// Up to this size a scatter is one launch.
constexpr i64 FEW_WORDS = 2048;

// A longer scatter is done a span at a time, so that the table can number items in 32 bits.
constexpr i64 SPAN = i64(1) << 31;

// ---- Routes: which item goes where ----

struct Move {
    i64 from, to; // nothing moves if either is negative
};

struct Gathering {
    Positions positions;
    __device__ i64 count() const { return positions.count(); }
    __device__ Move move(i64 i) const { return {positions.at(i), positions.first + i}; }
};

struct Scattering {
    Positions positions;
    __device__ i64 count() const { return positions.count(); }
    __device__ Move move(i64 i) const { return {positions.first + i, positions.at(i)}; }
};

// Open addressing. A slot holds 1 + the number of an item, whose position is the slot's key. Slots that are 0, or
// were filled by an earlier batch, are free.
struct Winners {
    Positions positions;
    const u32 *clash; // holds 0 if the first try was enough; NULL if there was none
    u32 *slots;
    u32 slot_count, batch_begin, batch_end;

    __device__ bool needed() const { return (!clash || *clash) && batch_begin < positions.count(); }
    __device__ bool is_free(u32 entry) const { return entry <= batch_begin; }

    __device__ void enter(u32 item, i64 position) const {
        u64 hash = u64(position) * 0x9e3779b97f4a7c15;
        hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
        for (u32 slot = u32((hash >> 32) * slot_count >> 32);; slot = slot + 1 == slot_count ? 0 : slot + 1) {
            u32 entry = *static_cast<volatile u32 *>(&slots[slot]);
            if (is_free(entry)) {
                entry = atomicCAS(&slots[slot], entry, item + 1);
                if (is_free(entry)) return;
            }
            if (positions.at(entry - 1) != position) continue;
            if (entry <= item) atomicMax(&slots[slot], item + 1);
            return;
        }
    }

    __device__ void clear() const {
        for (i64 slot = grid_thread(), end = count(); slot < end; slot += grid_threads()) slots[slot] = 0;
    }

    // From the last item down, so that most items that lose see it without an atomic.
    __device__ void find() const {
        if (!needed()) return;
        const i64 end = lesser<i64>(batch_end, positions.count());
        for (i64 item = end - 1 - grid_thread(); item >= batch_begin; item -= grid_threads()) {
            const i64 position = positions.at(item);
            if (position >= 0) enter(u32(item), position);
        }
    }

    // Lets the table serve as a route: each slot gives the move of the item that it holds.
    __device__ i64 count() const { return needed() ? slot_count : 0; }

    __device__ Move move(i64 slot) const {
        const u32 entry = slots[slot];
        return is_free(entry) ? Move{-1, -1} : Scattering{positions}.move(entry - 1);
    }
};

// ---- Kernels ----

// Calls visit(word, place) for each word of each item that moves, with its place in the output. Neighbouring
// threads take neighbouring words, whether of one wide item or of several narrow ones.
template <class Word, class Route, class Visit>
__device__ void for_each_word(const Word *in, u32 item_words, const Route &route, Visit visit) {
    const i64 items = route.count();
    const bool narrow = item_words == 1;
    for (i64 tile = i64(blockIdx.x) * TILE_WORDS; tile < items * item_words; tile += i64(gridDim.x) * TILE_WORDS) {
        const i64 first_item = narrow ? tile : tile / item_words;
        const u32 first_word = u32(tile - first_item * item_words);
        Move moves[WORDS_PER_THREAD];
        u32 within[WORDS_PER_THREAD];
        Word words[WORDS_PER_THREAD] = {};
#pragma unroll
        for (u32 w = 0; w < WORDS_PER_THREAD; w++) {
            const u32 word = first_word + w * THREADS + threadIdx.x, item = narrow ? word : word / item_words;
            within[w] = word - item * item_words;
            moves[w] = route.move(lesser(first_item + item, items - 1));
            if (first_item + item >= items) within[w] = item_words;
        }
        const auto moving = [&](u32 w) { return (moves[w].from | moves[w].to) >= 0 && within[w] < item_words; };
#pragma unroll
        for (u32 w = 0; w < WORDS_PER_THREAD; w++)
            if (moving(w)) words[w] = in[moves[w].from * item_words + within[w]];
#pragma unroll
        for (u32 w = 0; w < WORDS_PER_THREAD; w++)
            if (moving(w)) visit(words[w], moves[w].to * item_words + within[w]);
    }
}

// It also clears `clash` for the next kernel, unless that is NULL.
template <class Word, class Route>
__global__ __launch_bounds__(THREADS) void copy_words(const Word *in, Word *out, u32 item_words, Route route,
                                                      u32 *clash) {
    if (clash && grid_thread() == 0) *clash = 0;
    if constexpr (!std::is_same_v<Route, Gathering>) in = route.positions.choose_source(in);
    if constexpr (std::is_same_v<Route, Scattering>)
        if (threadIdx.x == 0 && route.positions.are_bucketed())
            Bucketer::prefetch_output(out, route.positions.limit * item_words * i64(sizeof(Word)), blockIdx.x,
                                      gridDim.x);
    for_each_word(in, item_words, route, [&](Word word, i64 place) { out[place] = word; });
}

template <class Word> __device__ bool differ(Word a, Word b) { return a != b; }
__device__ bool differ(uint4 a, uint4 b) { return (a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z) | (a.w ^ b.w); }

template <class Word>
__global__ __launch_bounds__(THREADS) void find_clash(const Word *in, const Word *out, u32 item_words,
                                                      Scattering route, u32 *clash) {
    in = route.positions.choose_source(in);
    bool found = false;
    for_each_word(in, item_words, route, [&](Word word, i64 place) { found |= differ(word, out[place]); });
    if (found && !*static_cast<volatile u32 *>(clash)) *clash = 1;
}

__global__ void clear_winners(Winners winners) { winners.clear(); }
__global__ void find_winners(Winners winners) {
    winners.positions.choose_source<u8>(nullptr);
    winners.find();
}

// One block, which goes straight to a table in shared memory.
template <class Word>
__global__ __launch_bounds__(THREADS) void scatter_few(const Word *in, Word *out, u32 item_words,
                                                       Positions positions) {
    __shared__ u32 slots[SLOTS_PER_ITEM * FEW_WORDS];
    const Winners winners{positions, nullptr, slots, u32(SLOTS_PER_ITEM * positions.most), 0, u32(positions.most)};
    winners.clear();
    __syncthreads();
    winners.find();
    __syncthreads();
    for_each_word(in, item_words, winners, [&](Word word, i64 place) { out[place] = word; });
}

// ---- The host ----

struct Table {
    i64 batch;
    u32 *clash, *slots;

    Table(scratch_t &scratch, i64 count)
        : batch(greater(lesser(count, LEAST_BATCH), divide_up(lesser(count, SPAN), MOST_BATCHES))),
          clash(take<u32>(scratch, 1)), slots(take<u32>(scratch, SLOTS_PER_ITEM * batch)) {}
};

template <class Word> struct Mover {
    Queue &queue;
    const Word *in;
    Word *out;
    u32 item_words;

    i64 blocks(i64 items, i64 per_processor = BLOCKS_PER_PROCESSOR) const {
        return queue.striding_blocks(items * item_words, TILE_WORDS, per_processor);
    }

    template <class Route> void move(Route route, i64 blocks, u32 *clash = nullptr) const {
        queue.kernel(copy_words<Word, Route>, blocks, THREADS, in, out, item_words, route, clash);
    }

    void scatter_span(Positions span, const Table &table) const {
        // Buckets are written in their order, so no block strides.
        move(Scattering{span},
             span.bucketed ? divide_up<i64>(span.most * item_words, TILE_WORDS) : blocks(span.most), table.clash);
        queue.kernel(find_clash<Word>, blocks(span.most), THREADS, in, out, item_words, Scattering{span},
                     table.clash);

        Winners winners{span, table.clash, table.slots, u32(SLOTS_PER_ITEM * table.batch), 0, 0};
        const i64 batch_blocks = queue.striding_blocks(table.batch, THREADS, RETRY_BLOCKS_PER_PROCESSOR);
        queue.kernel(clear_winners, batch_blocks, THREADS, winners);
        for (i64 begin = 0; begin < span.most; begin += table.batch) {
            winners.batch_begin = u32(begin);
            winners.batch_end = u32(begin + table.batch);
            queue.kernel(find_winners, batch_blocks, THREADS, winners);
            move(winners, blocks(winners.slot_count, RETRY_BLOCKS_PER_PROCESSOR));
        }
    }
};

template <size_t WORD_BYTES>
void queue_moves_as(Queue &queue, const spec_t &spec, const gather_job_t &job, void *scratch_base) {
    const hipc_gather_params_t &params = spec.params.gather;
    using Word = WordOf<WORD_BYTES>;
    const Mover<Word> mover{queue, static_cast<const Word *>(job.in), static_cast<Word *>(job.out),
                            u32(params.value_bytes / WORD_BYTES)};
    const i64 count = queue.count().bound;
    Positions positions{job.positions, params.index_type == HIPC_I64, job.limit, queue.count(), 0, count};
    if (job.task == MOVE_GATHER) return mover.move(Gathering{positions}, mover.blocks(count));
    if (params.flags & HIPC_GATHER_DISTINCT) return mover.move(Scattering{positions}, mover.blocks(count));
    if (count * mover.item_words <= FEW_WORDS)
        return queue.kernel(scatter_few<Word>, 1, THREADS, mover.in, mover.out, mover.item_words, positions);

    scratch_t scratch = scratch_at(scratch_base);
    const Table table(scratch, count);
    const BucketScratch room(scratch, spec, count);
    const i64 even_span = room.bucketed ? divide_up(count, divide_up(count, room.most_items)) : 0;
    const bool buckets_pay = Bucketer::pays(queue.device, even_span, job.limit, params.value_bytes);
    for (const i64 span = buckets_pay ? even_span : SPAN; positions.first < count; positions.first += span) {
        positions.most = lesser(count - positions.first, span);
        mover.scatter_span(buckets_pay ? queue_bucketing(queue, spec, job.in, positions, room) : positions, table);
    }
}

void queue_moves(Queue &queue, const spec_t &spec, const gather_job_t &job, void *scratch) {
    switch (item_shape(spec.params.gather.value_bytes, job.in, job.out).word_bytes) {
    case 1: return queue_moves_as<1>(queue, spec, job, scratch);
    case 2: return queue_moves_as<2>(queue, spec, job, scratch);
    case 4: return queue_moves_as<4>(queue, spec, job, scratch);
    case 8: return queue_moves_as<8>(queue, spec, job, scratch);
    default: return queue_moves_as<16>(queue, spec, job, scratch);
    }
}

hipc_status_t prepare(const spec_t *spec, message_t *error) {
    const hipc_gather_params_t &params = spec->params.gather;
    hipc_status_t status = load_kernels(spec, error);
    if (status == HIPC_OK && !(params.flags & HIPC_GATHER_DISTINCT) &&
        Bucketer::may_pay(*spec->device, params.max_items, params.value_bytes))
        status = Bucketer(*spec, dtype_bytes(params.index_type), params.value_bytes).prepare(error);
    return status == HIPC_OK ? load_value_kernels(spec, error) : status;
}

size_t scratch_bytes(const spec_t *spec, i64 count) {
    if (spec->params.gather.flags & HIPC_GATHER_DISTINCT) return 0;
    scratch_t scratch = scratch_at(nullptr);
    const Table table(scratch, count);
    const BucketScratch room(scratch, *spec, count);
    return scratch.used;
}

const char *describe(const spec_t *spec, i64) {
    return spec->params.gather.flags & HIPC_GATHER_DISTINCT
               ? "one pass"
               : "one pass; a scatter checks its result, and settles clashes with a hash table";
}

hipc_status_t run(const spec_t *spec, const launch_t *launch, const void *arguments) {
    const hipc_gather_params_t &params = spec->params.gather;
    const auto &job = *static_cast<const gather_job_t *>(arguments);
    if (launch->count == 0) return HIPC_OK;
    Queue queue(*spec, *launch);
    switch (job.task) {
    case MOVE_FILL: queue_fill(queue, params, job); break;
    case MOVE_IOTA: queue_iota(queue, params, job); break;
    case MOVE_CONVERT: queue_convert(queue, params, job); break;
    default: queue_moves(queue, *spec, job, launch->scratch);
    }
    return queue.status();
}

} // namespace

DEFINE_PRIMITIVE(gather, prepare, scratch_bytes, nullptr, describe, run);

} // namespace hipc
