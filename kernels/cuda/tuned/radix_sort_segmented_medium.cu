// Segments of up to 2,048 items: a block pads as many as fill its tile to one power of two, and runs the network.
#include "tiled_network.cuh"
#include "tiled_segments.cuh"

namespace hipc::tiled {
namespace {

using namespace network;
using segment_tuning::network_blocks;
using segment_tuning::NETWORK_LEAST_LOG;
using segment_tuning::network_log;

// The tile's values follow it.
template <class K, class Item> struct alignas(16) Shared {
    typename Network<Item>::Exchange exchange;
    K keys[TILE + TILE / ITEMS];
    Span spans[TILE >> NETWORK_LEAST_LOG];
    u32 ticket;
};

// Lets each thread read its 16 neighbouring keys without bank conflicts.
template <class K> __device__ u32 padded(u32 p) { return p + p / (sizeof(K) == 8 ? ITEMS : 2 * ITEMS); }

// Calls visit(j, p, span, i) if the tile's place p = j * THREADS + threadIdx.x holds item i of a span.
template <class Visit> __device__ __forceinline__ void for_own_places(const Span *spans, u32 log, Visit visit) {
#pragma unroll
    for (u32 j = 0; j < ITEMS; j++) {
        const u32 p = j * THREADS + threadIdx.x, position = p & ((1u << log) - 1);
        const Span span = spans[p >> log];
        visit(j, p, span, span.begin + position, position < span.length);
    }
}

template <class K, class Item>
__device__ __forceinline__ void sort_tile(const Job<K> &job, Shared<K, Item> &shared, u32 log, K padding) {
    const auto tile_at = [&](u32 p) { return Tile<K>{shared.keys + (padded<K>(p) - p), &shared + 1}; };
    with_value_type(job.value_bytes, [&](auto value) {
        for_own_places(shared.spans, log, [&](u32, u32 p, Span span, u32 i, bool exists) {
            if (exists)
                tile_at(p).template fetch<decltype(value)>(p, job.in, i, span.begin);
            else
                tile_at(p).keys[p] = padding;
        });
    });
    await_fetches();

    Network<Item> network(shared.exchange, log);
    const u32 first = threadIdx.x * ITEMS;
#pragma unroll
    for (u32 j = 0; j < ITEMS; j++)
        network.items[j] = Item::of(job.order.rank(tile_at(first).keys[first + j]), first + j);
    network.sort();

    with_value_type(job.value_bytes, [&](auto value) {
        for_own_places(shared.spans, log, [&](u32 j, u32, Span, u32 i, bool exists) {
            const u32 p = network.items[j].position();
            if (exists) tile_at(p).template store<decltype(value)>(p, job.out, i);
        });
    });
}

// Walks the lists from the longest segments down, numbering their tiles. Rows are one such list.
template <class K> class TileWalk {
public:
    u32 log;

    __device__ explicit TileWalk(const SegmentJob<K> &job) : job(job) {
        log = job.listed ? network_log(sizeof(K)) : log2_up(u32(lesser(job.segments.length, job.count.bound)));
        segments = job.listed ? list().size() : u32(job.segments.count);
    }

    // Moves on to a tile, and returns whether there is one.
    __device__ bool reach(u32 tile) {
        for (u32 tiles; tile - first_tile >=
                        (tiles = (segments + (TILE >> log) - 1) >> (segment_tuning::NETWORK_MOST_LOG - log));
             first_tile += tiles) {
            if (!job.listed || --log < NETWORK_LEAST_LOG) return false;
            segments = list().size();
        }
        return true;
    }

    __device__ Span span(u32 tile, u32 index) const {
        const u32 s = (tile - first_tile) * (TILE >> log) + index;
        if (!job.listed) return job.segment(s, job.count.get());
        return s < segments ? list().spans[s] : Span{};
    }

private:
    const SegmentJob<K> &job;
    u32 segments, first_tile = 0;

    __device__ const SpanList &list() const { return job.lists[log - NETWORK_LEAST_LOG]; }
};

// `padding` is a key of the greatest rank.
template <class K, class Item>
__global__ void __launch_bounds__(THREADS, network_blocks(sizeof(K)))
    sort_medium(const __grid_constant__ SegmentJob<K> job, K padding) {
    auto &shared = *reinterpret_cast<Shared<K, Item> *>(dynamic_shared());
    TileWalk walk(job);
    for (u32 tile = blockIdx.x; walk.reach(tile); tile = gridDim.x + shared.ticket) {
        const u32 ticket = !job.listed ? tile : threadIdx.x == 0 ? atomicAdd(job.ticket, 1) : 0;
        if (threadIdx.x < TILE >> walk.log) shared.spans[threadIdx.x] = walk.span(tile, threadIdx.x);
        __syncthreads();
        sort_tile(job, shared, walk.log, padding);
        if (threadIdx.x == 0) shared.ticket = ticket;
        __syncthreads();
    }
}

// Rising, that is a NaN or the greatest integer. Falling, it is minus infinity or the least integer.
template <class K> K last_key(const KeyOrder<K> &order) {
    if (!order.reverse) return K(~order.sign);
    return order.negative_flip ? K(order.sign | order.infinity) : order.sign;
}

template <class Item, class K> void launch(Queue &queue, const SegmentJob<K> &job) {
    // A tile that is not a list's last is more than half full.
    const i64 most_tiles = lesser(job.segments.count, 2 * job.count.bound / TILE + NETWORK_LISTS);
    queue.kernel_with_shared(sort_medium<K, Item>, queue.striding_blocks(most_tiles, 1, network_blocks(sizeof(K))),
                             THREADS, sizeof(Shared<K, Item>) + TILE * job.value_bytes, job, last_key(job.order));
}

} // namespace

template <class K> void sort_medium_segments(Queue &queue, const SegmentJob<K> &job) {
    if constexpr (sizeof(K) == 2)
        launch<PackedItem<u32>>(queue, job);
    else if constexpr (sizeof(K) == 8)
        launch<WideItem>(queue, job);
    else if (segment_tuning::has_fast_doubles(queue.device.capability))
        launch<DoubleItem>(queue, job);
    else
        launch<PackedItem<u64>>(queue, job);
}

template void sort_medium_segments(Queue &, const SegmentJob<u16> &);
template void sort_medium_segments(Queue &, const SegmentJob<u32> &);
template void sort_medium_segments(Queue &, const SegmentJob<u64> &);

hipc_status_t load_medium_segment_kernels(const spec_t *spec, message_t *error) {
    return load_kernels(spec, error);
}

} // namespace hipc::tiled
