// The kinds of column in a scatter-reduce of scalars: how items become terms of integer cells, and cells results.
//
// Each has put_terms(batch, table, put), which calls put(group, plane, value) for each of an item's TERMS, and
// result(table, group). In a sum of floats, the plane that is CARRY_PLANES up counts in units of 2^32. BUSY_PLANES
// are likely to be in use.
#pragma once

#include "batch.cuh"
#include "block/quad_operators.cuh"
#include "exact_sum.h"

namespace hipc {
namespace {

// Plane c holds cell c of each group.
struct Table {
    u32 *used; // a bit for each plane that a sum has touched
    i64 *cells;
    u32 groups;
};

// Also counts, as the sum of ones.
struct IntegerSum {
    using Word = u64;
    static constexpr u32 TERMS = 1, PLANES = 1, BUSY_PLANES = 1, CARRY_PLANES = 0;
    static constexpr bool GREATEST = false;
    IntegerFold integers;
    bool counts;

    template <class Put> __device__ void put_terms(Batch<Word> batch, const Table &, Put put) const {
        batch.for_each([&](u32 group, Word item) { put(group, 0, counts ? 1 : integers.widen(item)); });
    }
    __device__ u64 result(const Table &table, u32 group) const { return u64(table.cells[group]); }
};

// With `kept_bits` it also finds the greatest exponent field of f64s.
struct GreatestRank {
    using Word = u64;
    static constexpr u32 TERMS = 1, PLANES = 1, BUSY_PLANES = 1, CARRY_PLANES = 0;
    static constexpr bool GREATEST = true;
    Ranking<u64> ranking;
    u64 kept_bits;

    template <class Put> __device__ void put_terms(Batch<Word> batch, const Table &, Put put) const {
        batch.for_each([&](u32 group, Word item) { put(group, 0, ranking.rank(item & kept_bits)); });
    }
    __device__ u64 result(const Table &table, u32 group) const { return ranking.item(u64(table.cells[group])); }
};

struct F32Sum {
    using Word = u32;
    static constexpr u32 TERMS = 1, PLANES = F32_CELLS, BUSY_PLANES = 4, CARRY_PLANES = 32 / F32_DIGIT_BITS;
    static constexpr bool GREATEST = false;
    RealMap<float> reals;

    // As term_of_f32(), in a third of the instructions: a power of two takes a finite number to its digit's unit.
    // That may be too great for an f32, so its root is applied twice.
    template <class Put> __device__ void put_terms(Batch<Word> batch, const Table &, Put put) const {
        constexpr u32 DIGIT_SHIFT = 27, DIGIT_MASK = 0xf, ROOT_OF_LOWEST = u32(127 - F32_UNIT_EXPONENT / 2) << 23;
        if (reals.type != HIPC_F32)
            batch.for_each([&](u32, Word &item) { item = bit_cast<u32>(reals.widen(item)); });
        float nan_unless_finite = 0;
        batch.for_each([&](u32, Word bits) { nan_unless_finite += 0 * bit_cast<float>(bits); });
        if (nan_unless_finite != 0)
            batch.for_each([&](u32 group, Word &bits) {
                if (fabsf(bit_cast<float>(bits)) < INFINITY) return;
                put(group, term_of_f32(bits).cell, 1);
                bits = 0;
            });
        batch.for_each([&](u32 group, Word bits) {
            const u32 digit = bits >> DIGIT_SHIFT & DIGIT_MASK;
            const float root = bit_cast<float>(ROOT_OF_LOWEST - (digit << (DIGIT_SHIFT - 1)));
            put(group, digit, u64(i64(bit_cast<float>(bits) * root * root)));
        });
    }

    __device__ u64 result(const Table &table, u32 group) const {
        const cell_layout_t layout = {table.groups, F32_DIGIT_BITS, F32_DIGITS, *table.used};
        return round_cells(&layout, table.cells + group, F32_UNIT_EXPONENT, reals.output_type);
    }
};

// The last plane has each group's greatest exponent field, in its place.
struct F64Sum {
    using Word = u64;
    static constexpr u32 DIGIT_BITS = 32, DIGITS = 3, SPARE_BITS = 18, FRACTION_BITS = 52, SPECIAL_FIELD = 2047;
    static constexpr u32 TERMS = 2, PLANES = DIGITS + SPECIAL_CELLS + 1, BUSY_PLANES = 2,
                         CARRY_PLANES = 32 / DIGIT_BITS;
    static constexpr bool GREATEST = false;

    __host__ __device__ static i64 *exponents(const Table &table) {
        return table.cells + i64(PLANES - 1) * table.groups;
    }
    __device__ static i32 top_exponent(const Table &table, u32 group) {
        return greater(i32(exponents(table)[group] >> FRACTION_BITS), 1);
    }

    template <class Put> __device__ void put_terms(Batch<Word> batch, const Table &table, Put put) const {
        batch.for_each([&](u32 group, Word item) { put_item(group, item, table, put); });
    }

    template <class Put> __device__ static void put_item(u32 group, Word item, const Table &table, Put put) {
        const u32 field = u32(item >> FRACTION_BITS) & SPECIAL_FIELD;
        const u64 fraction = item & low_bits(FRACTION_BITS), significand = fraction | u64(field != 0)
                                                                                          << FRACTION_BITS;
        const i32 below_top =
            greater(top_exponent(table, lesser(group, table.groups - 1)) - i32(greater(field, 1u)), 0);
        const i32 shift = i32(SPARE_BITS) - below_top;
        const u64 kept = significand >> lesser(greater(-shift, 0), 63);
        const u64 low = u32(kept << greater(shift, 0)), high = kept >> (DIGIT_BITS - greater(shift, 0));
        const bool special = field == SPECIAL_FIELD, negative = item >> 63;
        const u32 low_plane = special ? DIGITS + (fraction ? u32(CELL_NAN) : u32(negative)) : 0;
        put(group, low_plane, special ? 1 : negative ? 0 - low : low);
        put(group, 1, negative ? 0 - high : high, 1);
    }

    __device__ u64 result(const Table &table, u32 group) const {
        const cell_layout_t layout = {table.groups, DIGIT_BITS, DIGITS, *table.used};
        return round_cells(&layout, table.cells + group,
                           top_exponent(table, group) - 1023 - i32(FRACTION_BITS + SPARE_BITS), HIPC_F64);
    }
};

} // namespace
} // namespace hipc
