// How a tile learns, within one launch, what all earlier tiles add up to.
//
// Tiles post their totals on a board. WARP tiles make a group, whose last tile posts the group's total; WARP groups
// make a stage, whose last tile posts the total of everything so far. A tile's prefix is the previous stage's post,
// then the earlier groups of its stage, then the earlier tiles of its group. Unlike in the decoupled look-back of
// Merrill and Garland (2016), that order does not depend on timing, so floats give the same bits on every run.
//
// Tiles are handed out by ticket, so a block waits only for blocks that are running. Every word of a post carries
// the number of its launch: it needs no fence, and the board needs clearing only when that number runs out.
#pragma once

#include "collectives.cuh"
#include "launch.cuh"

namespace hipc {

// Word 0 counts tickets, below the last launch's number. Word 1 counts the tiles that are done with launch
// LAST_LAUNCH. The slots follow. All is zero at first.
struct Board {
    u64 *words;
    size_t bytes;
};

constexpr u32 BOARD_HEADER_WORDS = 32;
constexpr u32 PIECE_BYTES = 6, PIECE_BITS = 8 * PIECE_BYTES; // of a post in each word, below the launch's number
constexpr u32 LAST_LAUNCH = 0xffff;

// A slot has whole 32-byte sectors to itself, which is much faster than packing them.
__host__ __device__ constexpr u32 slot_words(u32 total_bytes) {
    return divide_up(total_bytes, 4 * PIECE_BYTES) * 4;
}

inline size_t board_bytes(i64 tiles, u32 total_bytes = 4 * PIECE_BYTES) {
    return tiles > 1 ? (BOARD_HEADER_WORDS + size_t(tiles + tiles / 16 + 2) * slot_words(total_bytes)) * 8 : 0;
}

// The plan's state, or else `spare`, cleared. It serves any number of launches, one after another.
inline Board open_board(Queue &queue, const launch_t &launch, size_t state_bytes, Board spare) {
    if (launch.state) return {static_cast<u64 *>(launch.state), state_bytes};
    queue.clear(spare.words, spare.bytes);
    return spare;
}

inline Board take_board(scratch_t &scratch, size_t bytes) { return {take<u64>(scratch, i64(bytes / 8)), bytes}; }

struct Ticket {
    u32 tile, tiles, launch;

    __device__ bool last() const { return tile + 1 == tiles; }
};

__device__ inline u64 count_up(u64 *word) { return atomicAdd(reinterpret_cast<unsigned long long *>(word), 1ull); }

// Sums over the warps of a grid, in order. `Op` gets the earlier operand first, and need not commute. Only the
// first BYTES of a total pass between tiles, and the others must be zero or padding.
//
// Exactly `tiles` blocks make one of these; the others leave first. All of a block's threads then call post() and
// wait(), once each, and may do other work in between.
template <class T, class Op, u32 THREADS, u32 BYTES = sizeof(T)> class LookBack {
public:
    __device__ LookBack(Board board, u32 tiles, T identity = T(), Op op = Op())
        : board_(board), identity_(identity), op_(op), ticket_{0, tiles, 0} {
        if (tiles > 1) draw_ticket();
    }

    __device__ u32 tile() const { return ticket_.tile; }

    // One thread of the grid: the one to write the grand total.
    __device__ bool closes() const { return ticket_.last() && threadIdx.x == 0; }

    // The last lane gives its warp's total. A later tile's wait() ends only after this.
    __device__ void post(T warp_total) const {
        T *const sums = shared().sums;
        if (lane_id() == WARP - 1) sums[warp_id() + 1] = warp_total;
        __syncthreads();
        if (warp_id() != 0) return;
        T through = lane_id() < WARPS ? sums[lane_id() + 1] : identity_;
#pragma unroll
        for (u32 by = 1; by < WARPS; by *= 2) {
            const T earlier = shuffle_up(through, by);
            if (lane_id() >= by) through = op_(earlier, through);
        }
        if (lane_id() < WARPS) sums[lane_id() + 1] = through;
        if (!ticket_.last()) publish(shuffle(through, WARPS - 1));
    }

    // The total of all earlier warps.
    __device__ T wait() const {
        T *const sums = shared().sums;
        if (warp_id() == 0) {
            const T prefix = ticket_.tile ? earlier_tiles() : identity_;
            const T through = op_(prefix, lane_id() < WARPS ? sums[lane_id() + 1] : identity_);
            if (lane_id() < WARPS) sums[lane_id() + 1] = through;
            if (lane_id() == 0) sums[0] = prefix;
            if (lane_id() == WARPS - 1 && (ticket_.tile + 1) % STAGE == 0 && !ticket_.last())
                write(stage_slot(ticket_.tile / STAGE), through);
            if (ticket_.launch == LAST_LAUNCH) retire();
        }
        __syncthreads();
        return sums[warp_id()];
    }

    // After wait(): the total of this tile and all earlier ones.
    __device__ T through_tile() const { return shared().sums[WARPS]; }

private:
    static constexpr u32 WARPS = THREADS / WARP, STAGE = WARP * WARP;
    static constexpr u32 PIECES = divide_up(BYTES, PIECE_BYTES), SLOT_WORDS = slot_words(BYTES);

    struct Shared {
        u64 ticket;
        T sums[WARPS + 1];
    };

    __device__ static Shared &shared() {
        __shared__ Shared memory;
        return memory;
    }

    __device__ u64 *slot(u64 index) const { return board_.words + BOARD_HEADER_WORDS + index * SLOT_WORDS; }
    __device__ u64 *tile_slot(u32 tile) const { return slot(tile); }
    __device__ u64 *group_slot(u32 group) const { return slot(ticket_.tiles + group); }
    __device__ u64 *stage_slot(u32 stage) const { return group_slot(ticket_.tiles / WARP + 1 + stage); }

    // Whoever draws the last ticket sets the counter up for the next launch.
    __device__ void draw_ticket() {
        if (threadIdx.x == 0) {
            const u64 drawn = count_up(board_.words) + (u64(1) << 32);
            if (u32(drawn) + 1 == ticket_.tiles) store_relaxed(board_.words, drawn >> 32 << 32);
            shared().ticket = drawn;
        }
        // Or the first poll of a slot would go to memory.
        if (threadIdx.x == WARP) prefetch(tile_slot(blockIdx.x));
        if (threadIdx.x == WARP && blockIdx.x % WARP == 0) prefetch(group_slot(blockIdx.x / WARP));
        __syncthreads();
        ticket_.tile = u32(shared().ticket);
        ticket_.launch = u32(shared().ticket >> 32);
    }

    __device__ void write(u64 *to, T total) const {
#pragma unroll
        for (u32 p = 0; p < PIECES; p++) store_relaxed(to + p, u64(ticket_.launch) << PIECE_BITS | piece(total, p));
    }

    // A post as 16-bit thirds of its pieces.
    struct Thirds {
        u16 of[greater<u32>(3 * PIECES, sizeof(T) / 2)];
    };

    __device__ static u64 piece(T total, u32 p) {
        Thirds thirds = {};
        __builtin_memcpy(&thirds, &total, sizeof total);
        return thirds.of[3 * p] | u64(thirds.of[3 * p + 1]) << 16 | u64(thirds.of[3 * p + 2]) << 32;
    }

    // One lane's watch on one slot, or on none.
    struct Watch {
        const u64 *slot;
        bool pending = slot != nullptr;
        u64 words[PIECES] = {};

        __device__ void look() {
#pragma unroll
            for (u32 p = 0; p < PIECES; p++)
                if (pending) words[p] = load_relaxed(slot + p);
        }

        __device__ bool arrived(u32 launch) {
            bool all = true;
#pragma unroll
            for (u32 p = 0; p < PIECES; p++) all &= words[p] >> PIECE_BITS == launch;
            pending &= !all;
            return !pending;
        }

        __device__ T total(T otherwise) const {
            Thirds thirds = {};
#pragma unroll
            for (u32 t = 0; t < 3 * PIECES; t++) thirds.of[t] = u16(words[t / 3] >> t % 3 * 16);
            T posted;
            __builtin_memcpy(&posted, &thirds, sizeof posted);
            return slot ? posted : otherwise;
        }
    };

    __device__ Watch watch_group() const {
        const u32 place = ticket_.tile % WARP;
        return {lane_id() < place ? tile_slot(ticket_.tile - place + lane_id()) : nullptr};
    }

    // The first lane takes the previous stage.
    __device__ Watch watch_stage() const {
        const u32 stage = ticket_.tile / STAGE, place = ticket_.tile / WARP % WARP;
        if (lane_id() == 0) return {stage ? stage_slot(stage - 1) : nullptr};
        return {lane_id() <= place ? group_slot(stage * WARP + lane_id() - 1) : nullptr};
    }

    __device__ T sum_lanes(T value) const { return shuffle(warp_inclusive(value, op_), WARP - 1); }

    __device__ void publish(T total) const {
        if (ticket_.tile % WARP != WARP - 1) {
            if (lane_id() == 0) write(tile_slot(ticket_.tile), total);
            return;
        }
        Watch group = watch_group();
        for (group.look(); !all_lanes(group.arrived(ticket_.launch)); group.look()) back_off();
        const T group_total = op_(sum_lanes(group.total(identity_)), total);
        if (lane_id() == 0) write(group_slot(ticket_.tile / WARP), group_total);
    }

    __device__ T earlier_tiles() const {
        Watch stage = watch_stage(), group = watch_group();
        for (;; back_off()) {
            stage.look();
            group.look();
            const bool far = stage.arrived(ticket_.launch), near = group.arrived(ticket_.launch);
            if (all_lanes(far && near)) break;
        }
        return op_(sum_lanes(stage.total(identity_)), sum_lanes(group.total(identity_)));
    }

    // The launch numbers are used up. The last tile to be done with the board makes it as new.
    __device__ void retire() const {
        __threadfence();
        sync_warp();
        const bool last = lane_id() == 0 && count_up(board_.words + 1) + 1 == ticket_.tiles;
        if (!any_lane(last)) return;
        __threadfence();
#pragma unroll 1
        for (size_t i = lane_id(); i < board_.bytes / 8; i += WARP) store_relaxed(board_.words + i, 0);
    }

    Board board_;
    T identity_;
    Op op_;
    Ticket ticket_;
};

} // namespace hipc
