// Loads and stores of any type in global memory, with a hint for the caches. A GPU may ignore all but
// HIPC_CACHE_NONE. An item moves in pieces as wide as its alignment, up to 16 bytes.
#pragma once

#include "tile.h"

enum hipc_cache_t {
    HIPC_CACHE_DEFAULT,
    HIPC_CACHE_L2,        // not worth a place in the first level
    HIPC_CACHE_STREAMING, // used once
    HIPC_CACHE_READ_ONLY, // nothing writes it while the kernel runs; a store takes this for the default
    HIPC_CACHE_NONE       // volatile: each call reaches the memory that all blocks share
};

namespace hipc_detail {

#ifdef __HIP__

typedef uint32_t word8 __attribute__((ext_vector_type(2)));
typedef uint32_t word16 __attribute__((ext_vector_type(4)));

template <class Word> HIPC_INLINE Word load_word(const Word *from, hipc_cache_t hint) {
    if (hint == HIPC_CACHE_NONE) return *static_cast<const volatile Word *>(from);
    return hint == HIPC_CACHE_STREAMING ? __builtin_nontemporal_load(from) : *from;
}

template <class Word> HIPC_INLINE void store_word(Word *to, Word word, hipc_cache_t hint) {
    switch (hint) {
    case HIPC_CACHE_STREAMING: __builtin_nontemporal_store(word, to); break;
    case HIPC_CACHE_NONE: *static_cast<volatile Word *>(to) = word; break;
    default: *to = word;
    }
}

#else

using word8 = uint2;
using word16 = uint4;

// CUDA's vectors cannot be volatile, so they go in parts.
template <class Word> using volatile_part = std::conditional_t<sizeof(Word) >= 8, uint64_t, Word>;

template <class Word> HIPC_INLINE Word load_volatile(const Word *from) {
    using Part = volatile_part<Word>;
    Part parts[sizeof(Word) / sizeof(Part)];
    for (size_t i = 0; i < sizeof(Word) / sizeof(Part); i++)
        parts[i] = reinterpret_cast<const volatile Part *>(from)[i];
    Word word;
    __builtin_memcpy(&word, parts, sizeof word);
    return word;
}

template <class Word> HIPC_INLINE void store_volatile(Word *to, Word word) {
    using Part = volatile_part<Word>;
    Part parts[sizeof(Word) / sizeof(Part)];
    __builtin_memcpy(parts, &word, sizeof word);
    for (size_t i = 0; i < sizeof(Word) / sizeof(Part); i++) reinterpret_cast<volatile Part *>(to)[i] = parts[i];
}

template <class Word> HIPC_INLINE Word load_word(const Word *from, hipc_cache_t hint) {
    switch (hint) {
    case HIPC_CACHE_L2: return __ldcg(from);
    case HIPC_CACHE_STREAMING: return __ldcs(from);
    case HIPC_CACHE_READ_ONLY: return __ldg(from);
    case HIPC_CACHE_NONE: return load_volatile(from);
    default: return *from;
    }
}

template <class Word> HIPC_INLINE void store_word(Word *to, Word word, hipc_cache_t hint) {
    switch (hint) {
    case HIPC_CACHE_L2: __stcg(to, word); break;
    case HIPC_CACHE_STREAMING: __stcs(to, word); break;
    case HIPC_CACHE_NONE: store_volatile(to, word); break;
    default: *to = word;
    }
}

#endif

// The widest word that divides BYTES.
template <size_t BYTES>
using word_for = std::conditional_t<
    BYTES % 16 == 0, word16,
    std::conditional_t<
        BYTES % 8 == 0, word8,
        std::conditional_t<BYTES % 4 == 0, uint32_t, std::conditional_t<BYTES % 2 == 0, uint16_t, uint8_t>>>>;

template <class Word, class T> HIPC_INLINE void load_words(const void *from, T &to, hipc_cache_t hint) {
    Word words[sizeof(T) / sizeof(Word)];
#pragma unroll
    for (size_t i = 0; i < sizeof(T) / sizeof(Word); i++)
        words[i] = load_word(static_cast<const Word *>(from) + i, hint);
    __builtin_memcpy(static_cast<void *>(&to), words, sizeof(T));
}

template <class Word, class T> HIPC_INLINE void store_words(void *to, const T &from, hipc_cache_t hint) {
    Word words[sizeof(T) / sizeof(Word)];
    __builtin_memcpy(words, &from, sizeof(T));
#pragma unroll
    for (size_t i = 0; i < sizeof(T) / sizeof(Word); i++) store_word(static_cast<Word *>(to) + i, words[i], hint);
}

} // namespace hipc_detail

template <class T> HIPC_INLINE T hipc_load(const T *from, hipc_cache_t hint) {
    T item;
    hipc_detail::load_words<hipc_detail::word_for<alignof(T)>>(from, item, hint);
    return item;
}

template <class T> HIPC_INLINE void hipc_store(T *to, hipc_detail::same<T> item, hipc_cache_t hint) {
    hipc_detail::store_words<hipc_detail::word_for<alignof(T)>>(to, item, hint);
}
