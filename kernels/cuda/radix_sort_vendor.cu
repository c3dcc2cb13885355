// CUB's radix sort, with the key type and direction as run-time masks.
//
// CUB hands a "decomposer" object to every place where it reads a key of a custom type. Ours carries the masks, and
// the traits below put them to use. So one instance serves all types of a width in both directions, and NaNs and
// zeros are folded where digits are read, with no pass of their own.
#include <cub/device/device_radix_sort.cuh>

#include "radix_sort_vendor.cuh"

namespace hipc {
namespace {

// A key as CUB sees it. `Order` says how to read its digits.
template <class Order> struct Key { typename Order::Bits bits; };

template <class K> struct Decomposer {
    using Bits = K;

    // CUB checks that this is declared. It has no body, so a CUB that ignored our traits would not build.
    template <class Order> __host__ __device__ cuda::std::tuple<K &> operator()(Key<Order> &key) const;
};

// Integers alone, at no cost over CUB's own reading of them.
template <class K> struct IntegerOrder : Decomposer<K> {
    K flip;

    explicit IntegerOrder(const key_order_t &order) : flip(K(order.sign ^ order.reverse)) {}

    __device__ K encode(K key) const { return key; }
    __device__ K decode(K code) const { return code; }
    __device__ K last_key() const { return K(~flip); }
    __device__ uint32_t digits_from(K code, int bit) const { return uint32_t(code >> bit) ^ uint32_t(flip >> bit); }
};

// Any type. With FOLD, keys that are equal but for their bits get the same digits, and so stay in order.
template <class K, bool FOLD> struct AnyOrder : Decomposer<K> {
    SortCode<K> codes;
    K reverse;
    K last_distinct; // the codes above it, of NaNs or true bools, are all equal
    K minus_zero, zero;

    explicit AnyOrder(const key_order_t &order) : codes(order), reverse(K(order.reverse)) {
        const bool is_float = order.negative_flip != 0;
        last_distinct = is_float ? codes.encode(K(order.infinity)) : order.ceiling == 1 ? K(0) : K(order.ones);
        zero = codes.encode(0);
        minus_zero = is_float ? codes.encode(K(order.sign)) : zero;
    }

    __device__ K encode(K key) const { return codes.encode(key); }
    __device__ K decode(K code) const { return codes.decode(code); }
    __device__ K last_key() const { return decode(K(~reverse)); }

    __device__ uint32_t digits_from(K code, int bit) const {
        uint32_t digits = uint32_t(code >> bit);
        if (FOLD && sizeof(K) > 1 && code == minus_zero) digits = uint32_t(zero >> bit);
        if (FOLD && code > last_distinct) digits = ~0u;
        return digits ^ uint32_t(reverse);
    }
};

template <class Order> struct DigitReader {
    Order order;
    int bit;
    uint32_t mask;

    __device__ uint32_t Digit(typename Order::Bits code) const { return order.digits_from(code, bit) & mask; }
};

} // namespace
} // namespace hipc

CUB_NAMESPACE_BEGIN
namespace detail::radix {

template <class Order> struct traits_t<hipc::Key<Order>, false> {
    using bit_ordered_type = typename Order::Bits;

    struct bit_ordered_conversion_policy {
        static __device__ auto to_bit_ordered(Order order, bit_ordered_type key) { return order.encode(key); }
        static __device__ auto from_bit_ordered(Order order, bit_ordered_type code) { return order.decode(code); }
    };

    // CUB pads its last tile with this. We never ask it to descend, so the other two are not used.
    static __device__ bit_ordered_type max_raw_binary_key(Order order) { return order.last_key(); }
    static __device__ bit_ordered_type min_raw_binary_key(Order order) { return order.last_key(); }
    struct bit_ordered_inversion_policy {};

    template <class, class> using digit_extractor_t = hipc::DigitReader<Order>;

    template <class> static __device__ hipc::DigitReader<Order> digit_extractor(int bit, int bits, Order order) {
        return {order, bit, (1u << bits) - 1};
    }
};

} // namespace detail::radix
CUB_NAMESPACE_END

namespace hipc {
namespace {

namespace cub = CUB_NS_QUALIFIER;
using NoValue = cub::NullType;

__global__ void vendor_anchor_kernel() {}

template <class Order, class Value> cudaError_t sort_as(VendorSort &sort, void *storage, size_t &bytes) {
    const Order order(sort_order(sort.params));
    const int begin_bit = sort.params->begin_bit, end_bit = sort.params->end_bit;
    const auto stream = static_cast<cudaStream_t>(sort.stream);
    cub::DoubleBuffer<Key<Order>> keys(static_cast<Key<Order> *>(sort.keys[0]),
                                       static_cast<Key<Order> *>(sort.keys[1]));
    cub::DoubleBuffer<Value> values(static_cast<Value *>(sort.values[0]), static_cast<Value *>(sort.values[1]));
    if (!sort.overwrite)
        return cub::DeviceRadixSort::SortPairs(storage, bytes, keys.Current(), keys.Alternate(), values.Current(),
                                               values.Alternate(), sort.count, order, begin_bit, end_bit, stream);

    const cudaError_t code = cub::DeviceRadixSort::SortPairs(storage, bytes, keys, values, sort.count, order,
                                                             begin_bit, end_bit, stream);
    if (storage && keys.selector == 0) std::swap(sort.keys[0], sort.keys[1]);
    if (storage && values.selector == 0) std::swap(sort.values[0], sort.values[1]);
    return code;
}

template <class K, class Value> cudaError_t sort_with(VendorSort &sort, void *storage, size_t &bytes) {
    constexpr bool KEYS_ONLY = std::is_same_v<Value, NoValue>;
    // Only the commonest integer sorts are worth an instance of their own.
    if constexpr (sizeof(K) >= 4 && (KEYS_ONLY || sizeof(Value) == 4 || sizeof(Value) == 8))
        if (dtype_is_integer(sort.params->key_type)) return sort_as<IntegerOrder<K>, Value>(sort, storage, bytes);
    return sort_as<AnyOrder<K, !KEYS_ONLY || sizeof(K) == 1>, Value>(sort, storage, bytes);
}

template <class K> cudaError_t sort_keys(VendorSort &sort, void *storage, size_t &bytes) {
    switch (sort.params->value_bytes) {
    case 0: return sort_with<K, NoValue>(sort, storage, bytes);
    case 1: return sort_with<K, uint8_t>(sort, storage, bytes);
    case 2: return sort_with<K, uint16_t>(sort, storage, bytes);
    case 4: return sort_with<K, uint32_t>(sort, storage, bytes);
    case 8: return sort_with<K, uint64_t>(sort, storage, bytes);
    default: return sort_with<K, uint4>(sort, storage, bytes);
    }
}

} // namespace

bool vendor_sort_takes(const hipc_radix_sort_params_t &params) {
    return params.value_bytes <= 16 && (params.value_bytes & (params.value_bytes - 1)) == 0;
}

bool vendor_sort_knows_order() { return true; }

int vendor_sort(VendorSort &sort, void *storage, size_t &bytes) {
    (void)cudaGetLastError(); // CUB would take an earlier failure for its own
    switch (dtype_bytes(sort.params->key_type)) {
    case 1: return sort_keys<uint8_t>(sort, storage, bytes);
    case 2: return sort_keys<uint16_t>(sort, storage, bytes);
    case 4: return sort_keys<uint32_t>(sort, storage, bytes);
    default: return sort_keys<uint64_t>(sort, storage, bytes);
    }
}

const char *vendor_sort_name() { return "CUB's radix sort"; }

const void *vendor_sort_anchor() { return reinterpret_cast<const void *>(vendor_anchor_kernel); }

} // namespace hipc
