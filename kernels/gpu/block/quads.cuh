// The one loader of inputs whose type, mask and map are known only at run time. A thread reads four neighbouring
// items, a quad, in one access where they are aligned, and gets each zero-extended in a Word of 32 or 64 bits.
//
// Starting a load and unpacking it are two steps, so that a thread can have several loads in flight.
#pragma once

#include "chunks.cuh"
#include "collectives.cuh"

namespace hipc {

constexpr u32 QUAD = 4, WHOLE_QUAD = 0xf;

// The quads that a thread loads at once: 64 bytes of the widest items.
template <class Word> constexpr u32 QUADS_IN_FLIGHT = 16 / sizeof(Word);

template <class Word> struct Quad { Word of[QUAD]; };

// A bit for each item of a quad that is among the next `left`.
__device__ inline u32 quad_bits(i64 left) {
    return left >= i64(QUAD) ? WHOLE_QUAD : left > 0 ? (1u << left) - 1 : 0;
}

// Packs the wanted ones of four items of up to 4 bytes. It is out of line: inside a kernel's loop, it
// takes nvcc minutes.
[[maybe_unused]] static __device__ __noinline__ uint4 load_singly(const void *from, u32 bytes, u32 wanted) {
    u64 low = 0, high = 0;
#pragma unroll
    for (u32 j = 0; j < QUAD; j++) {
        if (!(wanted >> j & 1)) continue;
        const u64 item = bytes == 4   ? static_cast<const u32 *>(from)[j]
                         : bytes == 2 ? static_cast<const u16 *>(from)[j]
                                      : static_cast<const u8 *>(from)[j];
        const u32 shift = 8 * bytes * j;
        low |= shift < 64 ? item << shift % 64 : 0;
        high |= shift < 64 ? 0 : item << shift % 64;
    }
    return {u32(low), u32(low >> 32), u32(high), u32(high >> 32)};
}

struct Items {
    const void *data;
    u32 bytes;

    __device__ const u8 *address(i64 i) const { return static_cast<const u8 *>(data) + i * bytes; }

    __device__ u64 at(i64 i) const {
        const void *const item = address(i);
        if (bytes == 8) return *static_cast<const u64 *>(item);
        if (bytes == 4) return *static_cast<const u32 *>(item);
        return bytes == 2 ? *static_cast<const u16 *>(item) : *static_cast<const u8 *>(item);
    }

    __device__ bool aligns_quad(i64 first) const {
        return !(reinterpret_cast<uintptr_t>(address(first)) & (lesser(QUAD * bytes, 16u) - 1));
    }

    template <class Word> __device__ Quad<Word> start_aligned_load(i64 first) const {
        const void *const from = address(first);
        uint4 vectors[sizeof(Quad<Word>) / 16] = {};
        if (bytes >= 4) {
            vectors[0] =
                bytes == 4 ? load_streaming(static_cast<const uint4 *>(from)) : *static_cast<const uint4 *>(from);
            if constexpr (sizeof(Word) == 8)
                if (bytes == 8) vectors[1] = static_cast<const uint4 *>(from)[1];
        } else if (bytes == 2) {
            const uint2 halves = load_streaming(static_cast<const uint2 *>(from));
            vectors[0].x = halves.x, vectors[0].y = halves.y;
        } else {
            vectors[0].x = *static_cast<const u32 *>(from);
        }
        Quad<Word> packed;
        __builtin_memcpy(static_cast<void *>(&packed), vectors, sizeof packed);
        return packed;
    }

    // Gives the quad's bytes as they lie in memory. Only the `wanted` items are read.
    template <class Word> __device__ Quad<Word> start_load(i64 first, u32 wanted) const {
        const void *const from = address(first);
        Quad<Word> packed = {};
        if (wanted == WHOLE_QUAD && aligns_quad(first)) {
            packed = start_aligned_load<Word>(first);
        } else if (bytes == sizeof(Word)) {
#pragma unroll
            for (u32 j = 0; j < QUAD; j++)
                if (wanted >> j & 1) packed.of[j] = static_cast<const Word *>(from)[j];
        } else {
            const uint4 vector = load_singly(from, bytes, wanted);
            __builtin_memcpy(static_cast<void *>(&packed), &vector, sizeof vector);
        }
        return packed;
    }

    template <class Word> __device__ Quad<Word> unpack(const Quad<Word> &packed) const {
        if (bytes == sizeof(Word)) return packed;
        const u32 bits = 8 * bytes;
        const Word ones = (Word(1) << bits) - 1,
                   late = 2 * bytes == sizeof(Word) ? packed.of[1] : packed.of[0] >> 2 * bits;
        return {{packed.of[0] & ones, packed.of[0] >> bits & ones, late & ones, late >> bits & ones}};
    }
};

__device__ inline void store_item(void *items, u32 bytes, i64 i, u64 bits) {
    if (bytes == 8)
        static_cast<u64 *>(items)[i] = bits;
    else if (bytes == 4)
        static_cast<u32 *>(items)[i] = u32(bits);
    else if (bytes == 2)
        static_cast<u16 *>(items)[i] = u16(bits);
    else
        static_cast<u8 *>(items)[i] = u8(bits);
}

template <class Word>
__device__ void store_quad(void *items, u32 bytes, i64 first, u32 wanted, const Quad<Word> &quad) {
    u32 *const narrow = static_cast<u32 *>(items) + first;
    if (bytes == 4 && wanted == WHOLE_QUAD && is_aligned(narrow, 16))
        return Chunk<u32, QUAD>{{u32(quad.of[0]), u32(quad.of[1]), u32(quad.of[2]), u32(quad.of[3])}}.store_aligned(
            narrow);
#pragma unroll
    for (u32 j = 0; j < QUAD; j++)
        if (wanted >> j & 1) store_item(items, bytes, first + j, quad.of[j]);
}

struct Mask {
    mask_t mask;

    __device__ bool aligns_quad(i64 first) const {
        return !mask.data || mask.bitmap || Items{mask.data, 1}.aligns_quad(first);
    }

    __device__ u32 start_aligned_load(i64 first) const {
        if (!mask.data) return 0;
        return mask.bitmap ? load_bits(first, WHOLE_QUAD)
                           : Items{mask.data, 1}.start_aligned_load<u32>(first).of[0];
    }

    __device__ u32 start_load(i64 first, u32 wanted) const {
        if (!mask.data || !wanted) return 0;
        return mask.bitmap ? load_bits(first, wanted) : Items{mask.data, 1}.start_load<u32>(first, wanted).of[0];
    }

    __device__ u32 load_bits(i64 first, u32 wanted) const {
        const u64 bit = u64(first + mask.bit_offset);
        const u8 *const from = mask.data + bit / 8;
        if (wanted << bit % 8 <= 0xff) return from[0]; // joining two bytes would wait for them
        return from[0] | u32(from[1]) << 8;
    }

    // Those of the wanted items that the mask keeps. The product lines up the top bits of the bytes that are not 0.
    __device__ u32 unpack(u32 packed, i64 first, u32 wanted) const {
        if (!mask.data) return wanted;
        if (mask.bitmap) return packed >> u32(first + mask.bit_offset) % 8 & wanted;
        return ((((packed & 0x7f7f7f7f) + 0x7f7f7f7f) | packed) & 0x80808080) * 0x00204081 >> 28 & wanted;
    }
};

// Where a quad starts, and a bit for each of its items that exists.
struct QuadPlace {
    i64 first;
    u32 wanted;
};

// The quads that one thread has in flight.
template <class Word> struct QuadPlaces {
    static constexpr u32 N = QUADS_IN_FLIGHT<Word>;
    QuadPlace of[N];

    // From `first` on, `step` items apart and before `end`. Each has at most the items of `lanes`.
    __device__ static QuadPlaces strided(i64 first, i64 step, i64 end, u32 lanes = WHOLE_QUAD) {
        QuadPlaces places;
#pragma unroll
        for (u32 n = 0; n < N; n++) places.of[n] = {first + n * step, lanes};
        if (places.of[N - 1].first + QUAD > end)
#pragma unroll
            for (QuadPlace &place : places.of) place.wanted &= quad_bits(end - place.first);
        return places;
    }

    // Loads them all, and then calls visit(n, quad, kept) for each, with a bit for each item that the mask keeps.
    template <class Visit> __device__ void load(Items items, Mask mask, Visit visit) const {
        Quad<Word> packed[N];
        u32 flags[N];
#pragma unroll
        for (u32 n = 0; n < N; n++) {
            packed[n] = items.start_load<Word>(of[n].first, of[n].wanted);
            flags[n] = mask.start_load(of[n].first, of[n].wanted);
        }
#pragma unroll
        for (u32 n = 0; n < N; n++)
            visit(n, items.unpack(packed[n]), mask.unpack(flags[n], of[n].first, of[n].wanted));
    }
};

} // namespace hipc
