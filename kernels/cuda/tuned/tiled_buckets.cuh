// One step of a sample sort, with no pass to count first. Each tile is grouped by bucket where it lies, and a table
// notes where its groups start. Whoever sorts a bucket then collects its piece of every tile.
#pragma once

#include "tiled_block.cuh"

namespace hipc::tiled {

// Items that are grouped tile by tile. A row of the table has each bucket's start in its tile, and the tile's end.
struct Groups {
    Span items;
    u32 tile_items, buckets;
    u16 *table;

    __device__ u32 tiles() const { return divide_up(items.length, tile_items); }
    __device__ u16 *row(u32 tile) const { return table + tile * (buckets + 1); }
    __device__ Span tile(u32 tile) const {
        return {items.begin + tile * tile_items, lesser(tile_items, items.length - tile * tile_items)};
    }
};

// Groups a block's tile, and keeps the order within each bucket.
template <class Block> class TileGrouping {
    using R = typename Block::R;

public:
    // The tile and the tree must be in place, behind a barrier. The splitters' tags are indices into the arrays.
    __device__ __forceinline__ TileGrouping(const Block &block, SplitterTree<R> tree, Span items)
        : block(block), tree(tree), items(items), rows(divide_up(items.length, Block::THREADS)) {
        count_in_warp();
        __syncthreads();
    }

    // Writes the table's row. Thread b gets the size of bucket b.
    __device__ __forceinline__ u32 place_groups(u16 *table_row, u32 buckets) const {
        const u32 b = threadIdx.x;
        u32 size = 0;
        if (b < buckets) {
#pragma unroll
            for (u32 warp = 0; warp < Block::WARPS; warp++) {
                const u32 in_warp = counters(warp)[b];
                counters(warp)[b] = u16(size);
                size += in_warp;
            }
        }
        const u16 start = u16(block.scan(size).before);
        if (b < buckets) counters(Block::WARPS)[b] = start;
        if (b <= buckets) table_row[b] = start;
        __syncthreads();
        return size;
    }

    // Ends with a barrier.
    __device__ __forceinline__ void store(Arrays<typename Block::K> to) {
        u16 *const order = block.fixed.bins;
        for_own_items([&](u32 row, u32 p) {
            if (p >= items.length) return;
            const u32 b = seats[row] >> 16;
            order[counters(Block::WARPS)[b] + counters(warp_id())[b] + (seats[row] & 0xffff)] = u16(p);
        });
        __syncthreads();
        with_value_type(block.value_bytes, [&](auto value) {
#pragma unroll 2
            for (u32 place = threadIdx.x; place < items.length; place += Block::THREADS)
                block.tile.template store<decltype(value)>(order[place], to, items.begin + place);
        });
        __syncthreads();
    }

private:
    const Block &block;
    const SplitterTree<R> tree;
    const Span items;
    const u32 rows;
    u32 seats[TILE_ROWS] = {}; // the bucket, and below it how many of the warp's items came to that bucket before

    // A row for each warp, and a last one for the groups' starts.
    __device__ u16 *counters(u32 warp) const { return reinterpret_cast<u16 *>(block.work) + warp * Block::BUCKETS; }

    // Each warp has one stretch of the tile. All its lanes are called, also those past the end.
    template <class Visit> __device__ __forceinline__ void for_own_items(Visit visit) {
#pragma unroll
        for (u32 row = 0; row < TILE_ROWS; row++)
            if (row < rows) visit(row, (warp_id() * rows + row) * WARP + lane_id());
    }

    // Lanes that take the same turns through the tree share a bucket, so votes on the way down find them.
    __device__ __forceinline__ void count_in_warp() {
        u16 *const counted = counters(warp_id());
#pragma unroll 1
        for (u32 b = lane_id(); b < tree.leaves(); b += WARP) counted[b] = 0;
        for_own_items([&](u32 row, u32 p) {
            const bool exists = p < items.length;
            LaneMask peers = ballot(exists);
            const Entry<R> entry = Entry<R>::of(block.rank(exists ? p : 0), items.begin + p);
            const u32 b = tree.bucket(entry, [&](bool above) {
                const LaneMask votes = ballot(above);
                peers &= above ? votes : ~votes;
            });
            sync_warp();
            const u32 number = counted[b] + count_ones(peers & lanes_below());
            sync_warp();
            if (peers >> lane_id() == 1) counted[b] = u16(number + 1);
            seats[row] = b << 16 | number;
        });
    }
};

// The pieces that the buckets [first, end) have in up to one tile for each thread, from `first_tile` on.
template <class Block> class Pieces {
public:
    u32 items;        // in the pieces
    u32 items_before; // in those tiles' earlier buckets

    // Ends with a barrier. The pieces last until the block's work space is next used.
    __device__ __forceinline__ Pieces(const Block &block, const Groups &groups, u32 first, u32 end,
                                      u32 first_tile = 0)
        : block(block), steps(log2_up(lesser(groups.tiles() - first_tile, Block::THREADS))) {
        const u32 tile = first_tile + threadIdx.x;
        u32 start = 0, length = 0;
        if (tile < groups.tiles()) {
            start = groups.row(tile)[first];
            length = groups.row(tile)[end] - start;
        }
        const Prefix<u64> sums = block.scan(u64(start) << 32 | length);
        items = u32(sums.total);
        items_before = u32(sums.total >> 32);
        starts()[threadIdx.x] = u32(sums.before);
        shifts()[threadIdx.x] = groups.tile(tile).begin + start - u32(sums.before);
        __syncthreads();
    }

    // Starts to fill the tile with some of the pieces' items. A thread fetches the places equal to it modulo
    // THREADS.
    __device__ __forceinline__ void fetch(Arrays<typename Block::K> from, Span wanted) const {
        with_value_type(block.value_bytes, [&](auto value) {
#pragma unroll 1
            for (u32 p = threadIdx.x; p < wanted.length; p += Block::THREADS)
                block.tile.template fetch<decltype(value)>(p, from, source(wanted.begin + p), 0);
        });
    }

private:
    const Block &block;
    const u32 steps;

    __device__ u32 *starts() const { return reinterpret_cast<u32 *>(block.work); }
    __device__ u32 *shifts() const { return starts() + Block::THREADS; }

    __device__ u32 source(u32 item) const {
        u32 piece = 0;
#pragma unroll 1
        for (u32 step = 1u << steps >> 1; step; step /= 2)
            if (starts()[piece + step] <= item) piece += step;
        return item + shifts()[piece];
    }
};

} // namespace hipc::tiled
