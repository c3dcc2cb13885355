// Bit fields and bytes.
#pragma once

#include "tile.h"

namespace hipc_detail {

template <class T> HIPC_INLINE T low_ones(int count) {
    static_assert(std::is_unsigned_v<T>, "hipc: bit fields are for unsigned integers");
    return count < int(8 * sizeof(T)) ? T((T(1) << count) - 1) : T(~T(0));
}

} // namespace hipc_detail

// Bits [begin, begin + count) of an unsigned integer. `begin` is one of its bits; those past its top are 0.
template <class T> HIPC_INLINE T hipc_bit_extract(T word, int begin, int count) {
    return T(word >> begin & hipc_detail::low_ones<T>(count));
}

// `word`, with those bits replaced by the low bits of `field`.
template <class T> HIPC_INLINE T hipc_bit_insert(T word, hipc_detail::same<T> field, int begin, int count) {
    const T mask = T(hipc_detail::low_ones<T>(count) << begin);
    return T((word & ~mask) | (field << begin & mask));
}

// Byte i of the result is the byte of high:low that hex digit i of `selectors`, modulo 8, names.
HIPC_INLINE uint32_t hipc_byte_permute(uint32_t low, uint32_t high, uint32_t selectors) {
    return __byte_perm(low, high, selectors & 0x7777);
}

HIPC_INLINE int hipc_count_ones(uint64_t mask) { return int(__popcll(mask)); }
