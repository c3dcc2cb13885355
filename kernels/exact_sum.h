// Sums of floats as integers, which add exactly and so in any order.
//
// A sum is held in cells of i64. Cell d counts in units of 2^(d * digit_bits), and a float is a term of at most 39
// bits in one cell or two. A full cell carries into one that is 32 or 64 bits higher. Three cells after the
// digits count the infinities of each sign and the NaNs.
#pragma once

#include "convert.h"

__extension__ typedef __int128 int128_t;

enum { CELL_PLUS_INFINITY, CELL_MINUS_INFINITY, CELL_NAN, SPECIAL_CELLS };

// Any f32 is a whole number of 2^-150, in one of the first 16 digits.
enum { F32_DIGIT_BITS = 16, F32_DIGITS = 20, F32_UNIT_EXPONENT = -150, F32_CELLS = F32_DIGITS + SPECIAL_CELLS };

typedef struct {
    uint32_t cell;
    int64_t integer;
} term_t;

// A zero goes to the cell of the numbers near 1, which is likely to be in use anyway.
SHARED_INLINE term_t term_of_f32(uint32_t bits) {
    const uint32_t magnitude = bits & 0x7FFFFFFF, field = magnitude >> 23, exponent = field ? field : 1;
    const int64_t size = (int64_t)((bits & 0x7FFFFF) | (field ? 0x800000 : 0)) << exponent % F32_DIGIT_BITS;
    term_t term = {(magnitude ? exponent : 127) / F32_DIGIT_BITS, bits >> 31 ? -size : size};
    if (field == 255) {
        term.cell = F32_DIGITS + (magnitude > 0x7F800000 ? (uint32_t)CELL_NAN : bits >> 31);
        term.integer = 1;
    }
    return term;
}

// What all the sums in a table share. Cell d of a sum is `stride` after cell d - 1.
typedef struct {
    int64_t stride;
    int32_t digit_bits, digits;
    uint32_t used; // a bit for each cell; the others count as 0 and are not read
} cell_layout_t;

SHARED_INLINE int64_t cell_of(const cell_layout_t *layout, const int64_t *cells, int32_t d) {
    return layout->used >> d & 1 ? cells[d * layout->stride] : 0;
}

SHARED_INLINE double power_of_two(int32_t exponent) { return real_from_bits((uint64_t)(exponent + 1023) << 52); }

// Rounds integer * 2^exponent once. Dropped bits are kept as an odd last bit, as in double_to_odd_float().
SHARED_INLINE uint64_t round_integer(hipc_dtype_t type, int128_t integer, int32_t exponent) {
    uint128_t wide = integer < 0 ? 0 - (uint128_t)integer : (uint128_t)integer;
    if (wide >> 64) {
        const int32_t dropped = 64 - __builtin_clzll((uint64_t)(wide >> 64));
        wide = wide >> dropped | (((uint64_t)wide & low_bits(dropped)) != 0);
        exponent += dropped;
    }
    const double size = type == HIPC_F64 ? (double)(uint64_t)wide : u64_to_odd_double((uint64_t)wide);
    const double scaled = size * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
    return item_from_double(type, integer < 0 ? -scaled : scaled);
}

// The sum as an item of `type`. Cell 0 counts in units of 2^unit_exponent.
SHARED_INLINE uint64_t round_cells(const cell_layout_t *layout, const int64_t *cells, int32_t unit_exponent,
                                   hipc_dtype_t type) {
    if (layout->used >> layout->digits) {
        const bool plus = cell_of(layout, cells, layout->digits + CELL_PLUS_INFINITY);
        const bool minus = cell_of(layout, cells, layout->digits + CELL_MINUS_INFINITY);
        if (cell_of(layout, cells, layout->digits + CELL_NAN) || (plus && minus))
            return item_from_double(type, __builtin_nan(""));
        if (plus || minus) return item_from_double(type, plus ? __builtin_inf() : -__builtin_inf());
    }
    const uint64_t used_digits = layout->used & low_bits(layout->digits);
    if (!used_digits) return 0;
    const int32_t lowest = 63 - __builtin_clzll(used_digits & (0 - used_digits)), bits = layout->digit_bits;

    // From the top, until the sum has many more bits than any float.
    const int128_t enough = (int128_t)1 << 90;
    int32_t d = 63 - __builtin_clzll(used_digits);
    int128_t sum = cell_of(layout, cells, d);
    while (d > lowest && sum < enough && sum > -enough)
        sum = (int128_t)((uint128_t)sum << bits) + cell_of(layout, cells, --d);

    // Of the cells below that, only their carry matters, and whether anything is left.
    int128_t rest = 0;
    bool inexact = false;
    for (int32_t low = lowest; low < d; low++) {
        rest += cell_of(layout, cells, low);
        inexact |= ((uint64_t)rest & low_bits(bits)) != 0;
        rest >>= bits;
    }
    return round_integer(type, (sum + rest) | inexact, unit_exponent + d * bits);
}
