// How numbers order, by their bits.
#pragma once

#include "bits.h"

#ifdef __HIP__
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
struct __hip_bfloat16; // newer ROCm's second type for the same format
using hipc_bf16_t = hip_bfloat16;
using hipc_f16_t = __half;
#elif defined(__CUDACC__)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
using hipc_bf16_t = __nv_bfloat16;
using hipc_f16_t = __half;
#endif

enum hipc_order_t { HIPC_ASCENDING, HIPC_DESCENDING };

namespace hipc_detail {

// The bits of a float type's infinity, and 0 for any other type.
template <class T> inline constexpr uint64_t infinity_of = 0;
template <> inline constexpr uint64_t infinity_of<hipc_f16_t> = 0x7c00;
template <> inline constexpr uint64_t infinity_of<hipc_bf16_t> = 0x7f80;
template <> inline constexpr uint64_t infinity_of<float> = 0x7f800000;
template <> inline constexpr uint64_t infinity_of<double> = 0x7ff0000000000000;
#ifdef __HIP__
template <> inline constexpr uint64_t infinity_of<__hip_bfloat16> = 0x7f80;
#endif

template <class T> constexpr bool is_float = infinity_of<T> != 0;

template <class T> struct key_bits {
    static_assert(
        is_float<T> || (std::is_integral_v<T> && sizeof(T) <= 8),
        "hipc: radix keys must be integers or floats of up to 64 bits; hipc_block_merge_sort takes any type");

    using Bits = std::conditional_t<
        sizeof(T) == 1, uint8_t,
        std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;
    static constexpr Bits ONES = Bits(~Bits(0)), MAGNITUDE = ONES >> 1, TOP = ONES ^ MAGNITUDE;
    static constexpr Bits SIGN = is_float<T> || std::is_signed_v<T> ? TOP : 0;
    static constexpr Bits NEGATIVE_FLIP = is_float<T> ? MAGNITUDE : 0; // a negative float counts backwards

    static HIPC_INLINE Bits of(T key) {
        Bits bits;
        __builtin_memcpy(&bits, &key, sizeof bits);
        return bits;
    }

    static HIPC_INLINE bool is_nan(T key) {
        return is_float<T> && Bits(of(key) & MAGNITUDE) > Bits(infinity_of<T>);
    }
    static HIPC_INLINE bool is_minus_zero(T key) { return is_float<T> && of(key) == TOP; }

    // One to one, and rising with the keys, but -0 is just below +0 and the NaNs are at both ends.
    static HIPC_INLINE Bits ordinal(T key) { return Bits(of(key) ^ SIGN ^ (of(key) & TOP ? NEGATIVE_FLIP : 0)); }

    static HIPC_INLINE T from_ordinal(Bits ordinal) {
        const Bits bits = Bits(ordinal ^ SIGN ^ (ordinal & TOP ? 0 : NEGATIVE_FLIP));
        T key;
        __builtin_memcpy(static_cast<void *>(&key), &bits, sizeof bits);
        return key;
    }
};

} // namespace hipc_detail

// An unsigned integer as wide as the key, which orders as hipc's sorts order the key. Equal keys get one code.
template <class T> HIPC_INLINE auto hipc_key_code(T key, hipc_order_t order = HIPC_ASCENDING) {
    using Key = hipc_detail::key_bits<T>;
    using Bits = typename Key::Bits;
    const Bits rising = Key::is_nan(key)          ? Bits(Key::ONES)
                        : Key::is_minus_zero(key) ? Bits(Key::TOP)
                                                  : Key::ordinal(key);
    return order == HIPC_DESCENDING ? Bits(~rising) : rising;
}
