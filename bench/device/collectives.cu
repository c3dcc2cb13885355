// Times kernels written on <hipc/device.h> beside the same kernels on CUB, and checks that their outputs agree.
// Each block repeats its collective over one tile in registers, so that memory's speed cannot hide a difference.
#include <hipc/device.h>

#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <random>
#include <vector>

constexpr int COUNT = 1 << 23, TRIALS = 9;
constexpr int FOLD_ROUNDS = 64, SORT_ROUNDS = 1;

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
}

template <class T, int THREADS_, int N_, int ROUNDS_> struct Job {
    using Item = T;
    static constexpr int THREADS = THREADS_, N = N_, ROUNDS = ROUNDS_;
};

template <class T, int THREADS, int N, hipc_strategy_t STRATEGY> struct Reduce : Job<T, THREADS, N, FOLD_ROUNDS> {
    static __device__ void hipc(T (&items)[N]) {
        __shared__ hipc_block_reduce_scratch<T, THREADS, STRATEGY> scratch;
        const T total = hipc_block_reduce(scratch, items);
        if (threadIdx.x == 0) items[0] = total;
    }
    static __device__ void cub(T (&items)[N]) {
        using Block = cub::BlockReduce<
            T, THREADS, STRATEGY == HIPC_RAKING ? cub::BLOCK_REDUCE_RAKING : cub::BLOCK_REDUCE_WARP_REDUCTIONS>;
        __shared__ typename Block::TempStorage storage;
        const T total = Block(storage).Sum(items);
        if (threadIdx.x == 0) items[0] = total;
    }
};

// With TOTAL, both kernels use the tile's total. Without, CUB's does not ask for it, and hipc's ignores it.
template <class T, int THREADS, int N, bool EXCLUSIVE, hipc_strategy_t STRATEGY, bool TOTAL = false>
struct Scan : Job<T, THREADS, N, FOLD_ROUNDS> {
    static __device__ void hipc(T (&items)[N]) {
        __shared__ hipc_block_scan_scratch<T, THREADS, STRATEGY> scratch;
        const T total = EXCLUSIVE ? hipc_block_scan_exclusive(scratch, items, 0) : hipc_block_scan(scratch, items);
        if (TOTAL) items[0] += total;
    }
    static __device__ void cub(T (&items)[N]) {
        using Block = cub::BlockScan<T, THREADS,
                                     STRATEGY == HIPC_RAKING ? cub::BLOCK_SCAN_RAKING : cub::BLOCK_SCAN_WARP_SCANS>;
        __shared__ typename Block::TempStorage storage;
        const auto scan = [&](auto &...total) {
            EXCLUSIVE ? Block(storage).ExclusiveSum(items, items, total...)
                      : Block(storage).InclusiveSum(items, items, total...);
            ((items[0] += total), ...);
        };
        T total;
        TOTAL ? scan(total) : scan();
    }
};

// The sorts with values leave them in place of the keys, so that they are not optimized away.
template <class T, int THREADS, int N, class V = void, bool MERGE = false>
struct Sort : Job<T, THREADS, N, SORT_ROUNDS> {
    using CubValue = std::conditional_t<std::is_void_v<V>, cub::NullType, V>;

    template <class Keys, class Pairs> static __device__ void run(T (&items)[N], Keys sort_keys, Pairs sort_pairs) {
        if constexpr (std::is_void_v<V>) {
            sort_keys(items);
        } else {
            V values[N];
            for (int i = 0; i < N; i++) values[i] = V(threadIdx.x * N + i);
            sort_pairs(items, values);
            for (int i = 0; i < N; i++) items[i] += T(values[i]);
        }
    }
    static __device__ void hipc(T (&items)[N]) {
        if constexpr (MERGE) {
            __shared__ hipc_block_merge_sort_scratch<T, THREADS, N, V> scratch;
            run(
                items, [](auto &keys) { hipc_block_merge_sort(scratch, keys); },
                [](auto &keys, auto &values) { hipc_block_merge_sort_pairs(scratch, keys, values); });
        } else {
            __shared__ hipc_block_sort_scratch<T, THREADS, N, V> scratch;
            run(
                items, [](auto &keys) { hipc_block_sort(scratch, keys); },
                [](auto &keys, auto &values) { hipc_block_sort_pairs(scratch, keys, values); });
        }
    }
    static __device__ void cub(T (&items)[N]) {
        if constexpr (MERGE) {
            using Block = cub::BlockMergeSort<T, THREADS, N, CubValue>;
            __shared__ typename Block::TempStorage storage;
            const auto sort = [](auto &...arrays) { Block(storage).StableSort(arrays..., cuda::std::less<T>()); };
            run(items, sort, sort);
        } else {
            using Block = cub::BlockRadixSort<T, THREADS, N, CubValue>;
            __shared__ typename Block::TempStorage storage;
            const auto sort = [](auto &...arrays) { Block(storage).Sort(arrays...); };
            run(items, sort, sort);
        }
    }
};

template <class J>
__global__ void __launch_bounds__(J::THREADS) on_hipc(typename J::Item *in, typename J::Item *out) {
    typename J::Item items[J::N];
    hipc_block_load_direct<J::THREADS>(in + blockIdx.x * J::THREADS * J::N, items);
#pragma unroll 1
    for (int round = 0; round < J::ROUNDS; round++) J::hipc(items), __syncthreads();
    hipc_block_store_direct<J::THREADS>(out + blockIdx.x * J::THREADS * J::N, items);
}

template <class J>
__global__ void __launch_bounds__(J::THREADS) on_cub(typename J::Item *in, typename J::Item *out) {
    using T = typename J::Item;
    T items[J::N];
    cub::BlockLoad<T, J::THREADS, J::N, cub::BLOCK_LOAD_VECTORIZE>().Load(in + blockIdx.x * J::THREADS * J::N,
                                                                          items);
#pragma unroll 1
    for (int round = 0; round < J::ROUNDS; round++) J::cub(items), __syncthreads();
    cub::BlockStore<T, J::THREADS, J::N, cub::BLOCK_STORE_VECTORIZE>().Store(out + blockIdx.x * J::THREADS * J::N,
                                                                             items);
}

// Items from [0, 2^32), or zeros for float folds, whose results then do not depend on the order of adding.
// Each tile starts with `odd_item`, if there is one.
template <class J> static std::vector<typename J::Item> inputs(std::optional<float> odd_item) {
    using T = typename J::Item;
    std::vector<T> items(COUNT);
    std::mt19937 generator(1);
    if (std::is_integral_v<T> || J::ROUNDS == SORT_ROUNDS)
        std::generate(items.begin(), items.end(), [&] { return T(generator()); });
    for (int i = 0; odd_item && i < COUNT; i += J::THREADS * J::N) items[i] = T(*odd_item);
    return items;
}

template <class J> static void compare(const char *name, std::optional<float> odd_item = {}) {
    using T = typename J::Item;
    constexpr int BLOCKS = COUNT / (J::THREADS * J::N);
    constexpr size_t BYTES = sizeof(T) * BLOCKS * J::THREADS * J::N;
    void (*const kernels[])(T *, T *) = {on_hipc<J>, on_cub<J>};
    T *in = nullptr, *out = nullptr;
    cudaEvent_t start, stop;
    check(cudaMalloc(&in, BYTES)), check(cudaMalloc(&out, BYTES));
    check(cudaEventCreate(&start)), check(cudaEventCreate(&stop));
    check(cudaMemcpy(in, inputs<J>(odd_item).data(), BYTES, cudaMemcpyHostToDevice));

    // The kernels take turns, and each timed launch follows another, so that no launch's delay is counted.
    float times[2][TRIALS];
    std::vector<T> results[2];
    for (int trial = 0; trial < TRIALS; trial++)
        for (int k = 0; k < 2; k++) {
            kernels[k]<<<BLOCKS, J::THREADS>>>(in, out);
            check(cudaEventRecord(start));
            kernels[k]<<<BLOCKS, J::THREADS>>>(in, out);
            check(cudaEventRecord(stop)), check(cudaEventSynchronize(stop));
            check(cudaEventElapsedTime(&times[k][trial], start, stop));
            if (trial > 0) continue;
            results[k].resize(BYTES / sizeof(T));
            check(cudaMemcpy(results[k].data(), out, BYTES, cudaMemcpyDeviceToHost));
        }
    if (memcmp(results[0].data(), results[1].data(), BYTES) != 0)
        fprintf(stderr, "%s: the results differ\n", name), exit(1);

    for (auto &row : times) std::sort(row, row + TRIALS);
    const float ours = times[0][TRIALS / 2], theirs = times[1][TRIALS / 2];
    printf("%-36s %4d x %-2d %9.1f %9.1f %8.3f\n", name, J::THREADS, J::N, 1000 * ours, 1000 * theirs,
           ours / theirs);
    check(cudaFree(in)), check(cudaFree(out)), check(cudaEventDestroy(start)), check(cudaEventDestroy(stop));
}

int main() {
    cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, 0));
    printf("%-36s %9s %9s %9s %8s\n", device.name, "tile", "hipc us", "CUB us", "ratio");
    compare<Reduce<uint32_t, 256, 4, HIPC_BY_WARPS>>("reduce u32");
    compare<Reduce<float, 512, 8, HIPC_BY_WARPS>>("reduce f32");
    compare<Reduce<float, 512, 8, HIPC_RAKING>>("reduce f32, raking");
    compare<Scan<uint32_t, 256, 4, true, HIPC_RAKING>>("exclusive scan u32");
    compare<Scan<uint32_t, 256, 4, true, HIPC_RAKING, true>>("exclusive scan u32, with the total");
    compare<Scan<uint32_t, 256, 4, true, HIPC_BY_WARPS>>("exclusive scan u32, by warps");
    compare<Scan<uint64_t, 512, 4, true, HIPC_RAKING>>("exclusive scan u64");
    compare<Scan<float, 256, 4, true, HIPC_RAKING>>("exclusive scan f32");
    compare<Scan<uint32_t, 256, 4, false, HIPC_RAKING>>("inclusive scan u32");
    compare<Scan<float, 128, 8, false, HIPC_RAKING>>("inclusive scan f32");
    compare<Scan<float, 128, 8, false, HIPC_BY_WARPS>>("inclusive scan f32, by warps");
    compare<Sort<uint32_t, 256, 8>>("radix sort u32");
    compare<Sort<uint64_t, 128, 8, uint32_t>>("radix sort u64, with values");
    compare<Sort<float, 256, 8>>("radix sort f32");
    compare<Sort<float, 256, 8>>("radix sort f32, a -0 in each tile", -0.f);
    compare<Sort<float, 256, 8>>("radix sort f32, a NaN in each tile", NAN);
    compare<Sort<float, 128, 16, uint32_t>>("radix sort f32, with values");
    compare<Sort<double, 128, 8>>("radix sort f64");
    compare<Sort<uint32_t, 256, 11, void, true>>("merge sort u32");
    compare<Sort<uint64_t, 128, 8, uint32_t, true>>("merge sort u64, with values");
}
