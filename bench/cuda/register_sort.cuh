// What the files of CUB's sorts share. A Value of void means keys alone.
#pragma once

#include "register.cuh"

template <class Key> int end_bit(const Arguments &a) {
    return a.sorted_bits ? a.sorted_bits : int(8 * sizeof(Key));
}

template <class Key, class Value> static void add_for(const char *call, decltype(Baseline::run) run) {
    size_t value_bytes = 0;
    if constexpr (!std::is_void_v<Value>) value_bytes = sizeof(Value);
    add({with_values(call, value_bytes).c_str(), dtype_of<Key>()}, run);
}
