// The vendor's whole-array radix sort: CUB's in kernels/cuda, rocPRIM's in kernels/hip. Its instances are the
// slowest part of the build, so this header stands on as little as it can. Include the GPU runtime first.
#pragma once

#include "dtype.h"

#include <type_traits>

namespace hipc {

// A one-to-one map from keys to unsigned codes that rise with them. Unlike key_ordinal(), it wraps the negative
// NaNs round to the top, so sorting the codes is right wherever equal keys may come in any order.
template <class K> struct SortCode {
    K negative_flip, offset;

    SortCode() = default;
    explicit SortCode(const key_order_t &order)
        : negative_flip(K(order.negative_flip)), offset(K(order.sign - (order.magnitude - order.infinity))) {}

    __host__ __device__ K encode(K key) const { return K(flip_if_negative(key) + offset); }
    __host__ __device__ K decode(K code) const { return flip_if_negative(K(code - offset)); }

private:
    __host__ __device__ K flip_if_negative(K bits) const {
        return K(bits ^ (K(std::make_signed_t<K>(bits) >> (8 * sizeof(K) - 1)) & negative_flip));
    }
};

// A stable sort from keys[0] and values[0] into keys[1] and values[1]: four arrays apart, each aligned to its item.
struct VendorSort {
    const hipc_radix_sort_params_t *params; // ones that the vendor takes, with at least one bit to sort by
    int64_t count;
    void *keys[2], *values[2];
    bool overwrite; // all four may be written, and each pair is swapped if the result ends in its first array
    void *stream;
};

// Whether there is an instance for these widths, and the vendor is right with this bit range.
bool vendor_sort_takes(const hipc_radix_sort_params_t &params);

// Whether it follows the key type and direction. If not, it sorts the keys' bits as rising unsigned integers.
bool vendor_sort_knows_order();

// With no storage it only sets `bytes`, which without `overwrite` include a copy of the keys and values. Returns
// the runtime's error code.
int vendor_sort(VendorSort &sort, void *storage, size_t &bytes);

const char *vendor_sort_name();

// A kernel of the file that holds the instances.
const void *vendor_sort_anchor();

} // namespace hipc
