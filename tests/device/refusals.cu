// Misuse that must stop the compiler. refusals.sh expects one error for each case, with the words that follow
// "refused". There are two groups because nvcc looks into no call once a declaration has failed.
#include <hipc/device.h>

struct Pair {
    int a, b;
};

__global__ void misuse(int *out) {
    int items[4] = {};
#if GROUP == 1
    __shared__ hipc_block_scan_scratch<int, 2000> too_many; // refused 1: a block must have 1 to 1024 threads
    out[0] = hipc_block_scan(too_many, items);

    out[1] = hipc_warp_reduce<12>(items); // refused 1: must be a power of two

    __shared__ hipc_warp_sort_scratch<int, 20, 4, 8> ragged; // refused 1: whole logical warps
    hipc_warp_sort(ragged, items);

    Pair pairs[4] = {};
    __shared__ hipc_block_sort_scratch<Pair, 64, 4> for_structs; // refused 1: radix keys must be
    hipc_block_sort(for_structs, pairs);

    __shared__ hipc_block_rank_scratch<64, 20> wide_digits; // refused 1: 1 to 11 bits
    hipc_block_rank(wide_digits, items, items);
#else
    float floats[4] = {};
    __shared__ hipc_block_reduce_scratch<int, 64> for_ints;
    out[0] = hipc_block_reduce(for_ints, floats); // refused 2: not of the type

    out[1] = hipc_block_reduce(for_ints, items, 100); // refused 2: an operator must be callable

    __shared__ hipc_block_exchange_scratch<int, 64, 3> for_three;
    hipc_block_load(for_three, out, items); // refused 2: not as long as

    hipc_block_store_direct<64>(out, items, 100);                       // refused 2: a layout must be
    hipc_block_load_direct<64>(out, items, HIPC_BLOCKED, HIPC_STRIPED); // refused 2: a count must be
    hipc_block_histogram<64>(out, 10, floats);                          // refused 2: histogram must be integers

    __shared__ hipc_block_sort_scratch<float, 64, 4> radix;
    hipc_block_sort(radix, floats, HIPC_ASCENDING, HIPC_ALL, hipc_bit_range{0, 8}); // refused 2: for integer keys

    __shared__ hipc_block_merge_sort_scratch<int, 64, 4, int> with_values;
    hipc_block_merge_sort(with_values, items); // refused 2: it is for the _pairs call
#endif
}
