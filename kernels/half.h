// f16 and bf16, held as their bits. Widening is exact; narrowing rounds once, to the nearest, ties to even.
// A NaN stays a NaN of the same sign. The float conversions choose by masks, so that loops over them vectorise.
#pragma once

#include "shared.h"

typedef union {
    float value;
    uint32_t bits;
} float_pun_t;

SHARED_INLINE uint32_t float_to_bits(float value) {
    float_pun_t pun;
    pun.value = value;
    return pun.bits;
}

SHARED_INLINE float float_from_bits(uint32_t bits) {
    float_pun_t pun;
    pun.bits = bits;
    return pun.value;
}

SHARED_INLINE uint32_t choose_bits(bool condition, uint32_t yes, uint32_t no) {
    return no ^ ((yes ^ no) & (0U - (uint32_t)condition));
}

SHARED_INLINE float bf16_to_float(uint16_t half) { return float_from_bits((uint32_t)half << 16); }

SHARED_INLINE float f16_to_float(uint16_t half) {
    const int32_t magnitude = half & 0x7FFF;
    const uint32_t bias = choose_bits(magnitude >= 0x7C00, (255U - 31U) << 23, (127U - 15U) << 23);
    const uint32_t normal = ((uint32_t)magnitude << 13) + bias;
    const uint32_t subnormal = float_to_bits((float)magnitude * (1.0F / 16777216.0F));
    return float_from_bits(choose_bits(magnitude < 0x0400, subnormal, normal) | (uint32_t)(half & 0x8000) << 16);
}

SHARED_INLINE uint16_t float_to_bf16(float value) {
    const uint32_t bits = float_to_bits(value), rounded = bits + 0x7FFF + (bits >> 16 & 1);
    return (uint16_t)(choose_bits((int32_t)(bits & 0x7FFFFFFF) > 0x7F800000, bits | 0x00400000, rounded) >> 16);
}

SHARED_INLINE uint16_t float_to_f16(float value) {
    const uint32_t bits = float_to_bits(value), magnitude = bits & 0x7FFFFFFF;
    const uint32_t normal = (magnitude - ((127U - 15U) << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    // Floats just above 1/2 are as far apart as subnormal f16s, so the addition does the rounding.
    const uint32_t subnormal = float_to_bits(float_from_bits(magnitude) + 0.5F) - float_to_bits(0.5F);
    uint32_t half = choose_bits((int32_t)magnitude < 0x38800000, subnormal, normal);
    half = choose_bits((int32_t)magnitude >= 0x47800000, 0x7C00, half);
    half = choose_bits((int32_t)magnitude > 0x7F800000, 0x7E00 | (magnitude >> 13 & 0x3FF), half);
    return (uint16_t)(half | (bits >> 16 & 0x8000));
}

// Rounding to odd: truncates, and sets the last bit if anything was lost. Rounding that to a type at least two bits
// shorter gives what rounding the original would (Boldo and Melquiond, 2008).
SHARED_INLINE float double_to_odd_float(double value) {
    const float nearest = (float)value;
    const bool above = (double)nearest > value, below = (double)nearest < value;
    const bool away_from_zero = value < 0 ? below : above;
    return float_from_bits((float_to_bits(nearest) - (uint32_t)away_from_zero) | (uint32_t)(above || below));
}

// Likewise, on the way from a 64-bit integer's magnitude to any shorter float.
SHARED_INLINE double u64_to_odd_double(uint64_t value) {
    const uint64_t lost = value >> 53 ? value & 0x7FF : 0;
    return (double)((value - lost) | (lost ? 0x800U : 0U));
}

SHARED_INLINE double f16_to_double(uint16_t half) { return (double)f16_to_float(half); }
SHARED_INLINE double bf16_to_double(uint16_t half) { return (double)bf16_to_float(half); }
SHARED_INLINE uint16_t double_to_f16(double value) { return float_to_f16(double_to_odd_float(value)); }
SHARED_INLINE uint16_t double_to_bf16(double value) { return float_to_bf16(double_to_odd_float(value)); }
