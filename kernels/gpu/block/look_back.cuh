// How a tile learns, within one launch, what all earlier tiles add up to.
//
// Tiles post their totals in the tile states. WARP tiles make a group, whose last tile posts the group's total;
// WARP groups make a stage, whose last tile posts the total of everything so far. A tile's prefix is the previous
// stage's post, then the earlier groups of its stage, then the earlier tiles of its group. Unlike in the decoupled
// look-back of Merrill and Garland (2016), that order does not depend on timing, so floats give the same bits on
// every run.
//
// Tiles are handed out by ticket, so a block waits only for blocks that are running. Every word of a post carries
// the number of its launch: it needs no fence, and the states need clearing only when that number runs out.
#pragma once

#include "launch.cuh"
#include "stream_state.cuh"
#include "tile_loader.cuh"

namespace hipc {

// Word 0 counts tickets, below the last launch's number. Word 1 counts the tiles that are done with launch
// LAST_LAUNCH. The slots follow. All is zero at first.
struct TileStates {
    u64 *words;
    size_t bytes;
};

constexpr u32 STATE_HEADER_WORDS = 32;
constexpr u32 NARROWEST_WARP = 32, WIDEST_WARP = 64;         // for the host, which does not know WARP
constexpr u32 PIECE_BYTES = 6, PIECE_BITS = 8 * PIECE_BYTES; // of a post in each word, below the launch's number
constexpr u32 LAST_LAUNCH = 0xffff;

// A slot has whole 32-byte sectors to itself, which is much faster than packing them.
__host__ __device__ constexpr u32 slot_words(u32 total_bytes) {
    return divide_up(total_bytes, 4 * PIECE_BYTES) * 4;
}

// Each tile has a slot for its total, and one for a copy of what the previous group posts.
inline size_t tile_state_bytes(i64 tiles, u32 total_bytes = 4 * PIECE_BYTES) {
    return tiles > 1 ? (STATE_HEADER_WORDS + size_t(2 * tiles + WIDEST_WARP) * slot_words(total_bytes)) * 8 : 0;
}

// The plan's state, the stream's, or else `spare`, cleared. It serves any number of launches, one after another.
inline TileStates open_tile_states(Queue &queue, const launch_t &launch, size_t state_bytes, TileStates spare) {
    if (launch.state) return {static_cast<u64 *>(launch.state), state_bytes};
    if (spare.bytes && spare.bytes <= sizeof StreamState::tile_states)
        if (StreamState *const state = find_stream_state(queue))
            return {state->tile_states, sizeof state->tile_states};
    queue.clear(spare.words, spare.bytes);
    return spare;
}

inline TileStates take_tile_states(scratch_t &scratch, size_t bytes) {
    return {take<u64>(scratch, i64(bytes / 8)), bytes};
}

__device__ inline u64 count_up(u64 *word) { return atomicAdd(reinterpret_cast<unsigned long long *>(word), 1ull); }

// ---- Posts ----

// In place of a total's size: it is made of 64-bit counts, each below 2^48.
constexpr u32 ONLY_COUNTS = 0;

// A total in the tile states. Only its first BYTES pass, and the others must be zero or padding.
template <class T, u32 BYTES> struct Post {
    static constexpr u32 PIECES = BYTES == ONLY_COUNTS ? sizeof(T) / 8 : divide_up(BYTES, PIECE_BYTES);
    static constexpr u32 SLOT_WORDS = slot_words(PIECES * PIECE_BYTES);

    __device__ static void write(u64 *slot, T total, u32 launch) {
        // From whole words: LLVM 22 would join two thirds in an unaligned load, and take that from scratch memory.
        u32 words[divide_up<u32>(sizeof(Thirds), 4)] = {};
        __builtin_memcpy(words, &total, sizeof total);
        const auto third = [&](u32 t) { return u64(u16(words[t / 2] >> t % 2 * 16)); };
#pragma unroll
        for (u32 p = 0, t = 0; p < PIECES; p++, t += STEP)
            store_relaxed(slot + p, third(t) | third(t + 1) << 16 | third(t + 2) << 32 | u64(launch) << PIECE_BITS);
    }

    // Gives `total` its value if it is there.
    __device__ static bool read(const u64 *slot, T &total, u32 launch) {
        u64 words[PIECES];
#pragma unroll
        for (u32 p = 0; p < PIECES; p++) words[p] = load_relaxed(slot + p);
        bool there = true;
#pragma unroll
        for (u32 p = 0; p < PIECES; p++) there &= u32(words[p] >> PIECE_BITS) == launch;
        Thirds thirds = {};
#pragma unroll
        for (u32 t = 0; t < 3 * PIECES; t++) thirds.of[t / 3 * STEP + t % 3] = u16(words[t / 3] >> t % 3 * 16);
        if (there) __builtin_memcpy(&total, &thirds, sizeof total);
        return there;
    }

private:
    // A piece is three 16-bit thirds.
    static constexpr u32 STEP = BYTES == ONLY_COUNTS ? 4 : 3;
    struct Thirds {
        u16 of[greater<u32>(STEP * PIECES, sizeof(T) / 2)];
    };
};

// ---- The look-back ----

// Gives every lane the lanes' total. Every later tile waits on it, so totals that know a shorter way overload it.
template <class T, class Op> __device__ T sum_lanes(T value, const Op &op) {
    return shuffle(warp_inclusive(value, op), WARP - 1);
}

// For counts below 2^48.
__device__ inline u64 sum_counts(u64 count) {
    return (u64(warp_sum(u32(count >> 24))) << 24) + warp_sum(u32(count) & 0xffffff);
}

// Whether Op::restarts(total) may say that nothing before a total counts. No tile then waits for what does not.
template <class Op> constexpr bool CAN_RESTART = false;

// Whether the sums over warps, tiles, groups and stages must stay apart, as a scan of floats needs them.
template <class Op> constexpr bool KEEPS_LEVELS = false;

// Sums over the warps of a grid, in order. `Op` gets the earlier operand first. BYTES is as in Post.
//
// Exactly `tiles` blocks make one of these; the others leave first. All of a block's threads then call post() and
// a wait, once each, and may do other work in between. Every later tile waits on these steps, so they are dealt
// out: the last warp posts, the first reads the group's posts, and the second the stage's.
template <class T, class Op, u32 THREADS, u32 BYTES = sizeof(T)> class LookBack {
public:
    __device__ LookBack(TileStates tile_states, u32 tiles, T identity = T(), Op op = Op())
        : tile_states_(tile_states), identity_(identity), op_(op), tiles_(tiles) {
        if (tiles > 1) draw_ticket();
    }

    __device__ u32 tile() const { return tile_; }

    // One thread of the grid: the one to write the grand total.
    __device__ bool closes() const { return last() && threadIdx.x == 0; }

    // The last lane gives its warp's total. Short of a restart, a later tile's wait() ends only after this.
    __device__ void post(T warp_total) const {
        if (lane_id() == WARP - 1) shared().warps[warp_] = warp_total;
        __syncthreads();
        if (warp_ != WARPS - 1) return;
        const T total = first_warps(WARPS);
        if (lane_id() == 0) shared().tile = total;
        if (!last()) publish(total);
    }

    // After post(): the total of this tile's earlier warps.
    __device__ T earlier_warps() const { return first_warps(warp_); }

    // The total of all earlier warps.
    __device__ T wait() const {
        const T in_tile = earlier_warps();
        await_earlier_tiles();
        return op_(earlier_tiles(), in_tile);
    }

    // The earlier tiles of this group, the earlier groups of this stage, and the earlier stages.
    struct Levels {
        T in_group, in_stage, stages;
    };

    __device__ Levels wait_by_level() const {
        await_earlier_tiles();
        return {shared().earlier[0], shared().earlier[1], shared().earlier[2]};
    }

    // After a wait: the total of this tile and all earlier ones.
    __device__ T through_tile() const {
        const T *const earlier = shared().earlier;
        if constexpr (KEEPS_LEVELS<Op>)
            return op_(earlier[2], op_(earlier[1], op_(earlier[0], shared().tile)));
        else
            return op_(earlier_tiles(), shared().tile);
    }

private:
    static constexpr u32 WARPS = THREADS / WARP, STAGE = WARP * WARP;
    static_assert(WARPS >= 2 && WARP >= NARROWEST_WARP && WARP <= WIDEST_WARP);
    using Posts = Post<T, BYTES>;

    struct Shared {
        u64 ticket;
        T warps[WARPS], tile, earlier[2 + KEEPS_LEVELS<Op>]; // the last: as in Levels, or its last two as one
    };

    __device__ static Shared &shared() {
        __shared__ Shared memory;
        return memory;
    }

    __device__ bool last() const { return tile_ + 1 == tiles_; }
    __device__ T earlier_tiles() const { return op_(shared().earlier[1], shared().earlier[0]); }

    __device__ T first_warps(u32 count) const {
        if constexpr (KEEPS_LEVELS<Op>) {
            T total = identity_;
#pragma unroll
            for (u32 warp = 0; warp < WARPS; warp++)
                if (warp < count) total = op_(total, shared().warps[warp]);
            return total;
        } else {
            T own = identity_; // with ?: clang would choose between two addresses, and put this in scratch memory
            if (lane_id() < count) own = shared().warps[lane_id()];
            return sum_lanes(own, op_);
        }
    }

    __device__ u64 *slot(u32 index) const {
        return tile_states_.words + STATE_HEADER_WORDS + u64(index) * Posts::SLOT_WORDS;
    }

    // Whoever draws the last ticket sets the counter up for the next launch.
    __device__ void draw_ticket() {
        if (threadIdx.x == 0) {
            const u64 drawn = count_up(tile_states_.words) + (u64(1) << 32);
            if (u32(drawn) + 1 == tiles_) store_relaxed(tile_states_.words, drawn >> 32 << 32);
            shared().ticket = drawn;
        }
        // Or the first poll of a slot would go to memory.
        if (threadIdx.x - WARP < 2) prefetch(slot(lane_id() * tiles_ + blockIdx.x));
        __syncthreads();
        tile_ = u32(shared().ticket);
        launch_ = u32(shared().ticket >> 32);
    }

    // There is a copy for each place in a group, or all tiles of a stage would queue up to poll one address.
    __device__ void post_to_next_group(T total) const {
        Posts::write(slot(tiles_ + tile_ + 1 + lane_id()), total, launch_);
    }

    // A post in each lane: of the earlier tiles of this group, or of the earlier stages and then this stage's
    // groups.
    __device__ T read_posts(bool of_stage) const {
        const u32 place = tile_ % WARP, group_start = tile_ - place;
        const u32 lanes_group = tile_ - tile_ % STAGE + lane_id() * WARP;
        const u64 *const watched = slot(of_stage ? tiles_ + lanes_group + place : group_start + lane_id());
        T posted = identity_;
        for (bool pending = of_stage ? lanes_group && lanes_group <= group_start : lane_id() < place;; back_off()) {
            if (pending) pending = !Posts::read(watched, posted, launch_);
            if constexpr (CAN_RESTART<Op>) pending &= ballot(Op::restarts(posted)) >> lane_id() == 0;
            if (!any_lane(pending)) return posted;
        }
    }

    // Sums the posts into shared memory, and returns the lowest level's sum.
    __device__ T keep_sum(bool of_stage, T posted) const {
        if constexpr (KEEPS_LEVELS<Op>) {
            if (of_stage && lane_id() == 0) shared().earlier[2] = posted, posted = identity_;
        }
        const T sum = sum_lanes(posted, op_);
        if (lane_id() == 0) shared().earlier[of_stage] = sum;
        return sum;
    }

    __device__ void keep_nothing(bool of_stage) const {
        if (lane_id() != 0) return;
        shared().earlier[of_stage] = identity_;
        if constexpr (KEEPS_LEVELS<Op>)
            if (of_stage) shared().earlier[2] = identity_;
    }

    __device__ void await_earlier_tiles() const {
        if constexpr (CAN_RESTART<Op>) { // the stage's posts are seldom needed
            if (warp_ == 0) {
                if (Op::restarts(keep_sum(false, read_posts(false))))
                    keep_nothing(true);
                else
                    keep_sum(true, read_posts(true));
            }
        } else if (warp_ < 2) {
            if (tile_)
                keep_sum(warp_ == 1, read_posts(warp_ == 1));
            else
                keep_nothing(warp_ == 1);
        }
        __syncthreads();
        if (warp_ != 0) return;
        if ((tile_ + 1) % STAGE == 0 && !last()) post_to_next_group(through_tile());
        if (launch_ == LAST_LAUNCH) retire();
    }

    __device__ void publish(T total) const {
        if ((tile_ + 1) % WARP) {
            if (lane_id() == 0) Posts::write(slot(tile_), total, launch_);
        } else if ((tile_ + 1) % STAGE) {
            post_to_next_group(op_(sum_lanes(read_posts(false), op_), total));
        }
    }

    // The launch numbers are used up. The last tile to be done with the states clears them.
    __device__ void retire() const {
        __threadfence();
        sync_warp();
        if (!any_lane(lane_id() == 0 && count_up(tile_states_.words + 1) + 1 == tiles_)) return;
        __threadfence();
        sync_warp();
#pragma unroll 1
        for (size_t i = lane_id(); i < tile_states_.bytes / 8; i += WARP) store_relaxed(tile_states_.words + i, 0);
    }

    TileStates tile_states_;
    T identity_;
    Op op_;
    u32 tiles_, tile_ = 0, launch_ = 0, warp_ = uniform_warp_id();
};

} // namespace hipc
