// Operators and comparators that follow the library's rules. Any functor or lambda can stand in their place.
#pragma once

#include "keys.h"

struct hipc_op_sum {
    template <class T> HIPC_INLINE T operator()(const T &a, const T &b) const { return T(a + b); }
};
struct hipc_op_product {
    template <class T> HIPC_INLINE T operator()(const T &a, const T &b) const { return T(a * b); }
};
struct hipc_op_and {
    template <class T> HIPC_INLINE T operator()(const T &a, const T &b) const { return T(a & b); }
};
struct hipc_op_or {
    template <class T> HIPC_INLINE T operator()(const T &a, const T &b) const { return T(a | b); }
};
struct hipc_op_xor {
    template <class T> HIPC_INLINE T operator()(const T &a, const T &b) const { return T(a ^ b); }
};

// These two are for neighbors, not for folds. As in C, -0 equals +0 and a NaN equals nothing.
struct hipc_op_difference {
    template <class T> HIPC_INLINE T operator()(const T &a, const T &b) const { return T(a - b); }
};
struct hipc_unequal {
    template <class T> HIPC_INLINE bool operator()(const T &a, const T &b) const { return !(a == b); }
};

// The type's own <, but for floats: -0 equals +0, and all NaNs are equal and greatest.
struct hipc_less {
    template <class T> HIPC_INLINE bool operator()(const T &a, const T &b) const {
        if constexpr (std::is_floating_point_v<T>)
            return !(a >= b) && a == a;
        else if constexpr (hipc_detail::is_float<T>)
            return hipc_key_code(a) < hipc_key_code(b);
        else
            return a < b;
    }
};
struct hipc_greater {
    template <class T> HIPC_INLINE bool operator()(const T &a, const T &b) const { return hipc_less()(b, a); }
};

// An item and its position, for the arg operators.
template <class T, class Index = int64_t> struct hipc_indexed {
    T value;
    Index index;
};

namespace hipc_detail {

template <bool GREATEST> struct extreme {
    template <class T> HIPC_INLINE T operator()(const T &a, const T &b) const {
        if constexpr (is_float<T>) {
            using Key = key_bits<T>;
            const bool beyond = GREATEST ? Key::ordinal(a) < Key::ordinal(b) : Key::ordinal(b) < Key::ordinal(a);
            return !Key::is_nan(a) && (Key::is_nan(b) || beyond) ? b : a;
        } else {
            return (GREATEST ? a < b : b < a) ? b : a;
        }
    }

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    HIPC_INLINE float operator()(float a, float b) const {
        float result;
        if constexpr (GREATEST)
            asm("max.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
        else
            asm("min.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
        return result;
    }
#endif
};

template <bool GREATEST> struct arg_extreme {
    template <class T> static HIPC_INLINE bool beats(const T &a, const T &b) {
        if constexpr (is_float<T>) {
            if (key_bits<T>::is_nan(a) || key_bits<T>::is_nan(b)) return !key_bits<T>::is_nan(b);
        }
        return GREATEST ? hipc_less()(b, a) : hipc_less()(a, b);
    }

    template <class Indexed> HIPC_INLINE Indexed operator()(const Indexed &a, const Indexed &b) const {
        return beats(b.value, a.value) || (!beats(a.value, b.value) && b.index < a.index) ? b : a;
    }
};

} // namespace hipc_detail

// A NaN wins, and -0 is less than +0.
struct hipc_op_min : hipc_detail::extreme<false> {};
struct hipc_op_max : hipc_detail::extreme<true> {};

// Over hipc_indexed. A NaN wins, -0 equals +0, and of equal items the one with the least index wins.
struct hipc_op_argmin : hipc_detail::arg_extreme<false> {};
struct hipc_op_argmax : hipc_detail::arg_extreme<true> {};
