// What the tests of <hipc/device.h> share: device arrays, launches, inputs and the host's reference order.
#pragma once

#include <hipc/device.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include <setjmp.h>
#include <stdarg.h>
extern "C" {
#include <cmocka.h>
}

#ifdef __HIP__
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif
#define CHECK(call) assert_int_equal(GPU(call), GPU(Success))

using std::vector;

int run_folds(), run_moves(), run_sorts(), run_threads();

// The device's. As a test's LANES, 0 stands for it.
int warp_size();
template <int LANES> int lanes_on_host() { return LANES ? LANES : warp_size(); }
template <int LANES> constexpr int lanes_on_device = LANES ? LANES : HIPC_WARP_SIZE;

// A device array that a lambda can capture. It lasts until its test ends.
void *allocate(size_t bytes);
int free_all(void **);
#define TEST(name) cmocka_unit_test_teardown(name, free_all)

template <class T> T *upload(const vector<T> &host) {
    void *device = allocate(host.size() * sizeof(T));
    CHECK(Memcpy(device, host.data(), host.size() * sizeof(T), GPU(MemcpyHostToDevice)));
    return static_cast<T *>(device);
}

template <class T> T *zeros(size_t count) { return upload(vector<T>(count)); }

template <class T> vector<T> download(const T *device, size_t count) {
    vector<T> host(count);
    CHECK(Memcpy(static_cast<void *>(host.data()), device, count * sizeof(T), GPU(MemcpyDeviceToHost)));
    return host;
}

void expect_bytes(const void *device, const void *wanted, size_t count, size_t item_bytes, const char *what,
                  int line);
template <class T> void expect_at(const T *device, const vector<T> &wanted, const char *what, int line) {
    expect_bytes(device, wanted.data(), wanted.size(), sizeof(T), what, line);
}
#define EXPECT(device, ...) expect_at(device, __VA_ARGS__, __PRETTY_FUNCTION__, __LINE__)

template <int THREADS, class Body> __global__ void __launch_bounds__(THREADS) run_body(Body body) { body(); }

template <int X, int Y = 1, int Z = 1> struct Shape {
    static constexpr int ID = Y * Z == 1 ? X : hipc_shape(X, Y, Z), THREADS = X * Y * Z;

    template <class Body> static void launch(size_t blocks, Body body) {
        run_body<THREADS><<<unsigned(blocks), dim3(X, Y, Z)>>>(body);
        CHECK(GetLastError());
        CHECK(DeviceSynchronize());
    }
};

__device__ inline int grid_thread() {
    return int(blockIdx.x * blockDim.x * blockDim.y * blockDim.z) + hipc_thread_id();
}

// A thread's blocked items, moved without the code under test.
template <class T, int N> __device__ void get(const T *from, T (&items)[N]) {
    for (int i = 0; i < N; i++) items[i] = from[grid_thread() * N + i];
}
template <class T, int N> __device__ void put(T *to, const T (&items)[N]) {
    for (int i = 0; i < N; i++) to[grid_thread() * N + i] = items[i];
}

inline std::mt19937_64 &generator() {
    static std::mt19937_64 numbers(1);
    return numbers;
}

template <class T> vector<T> random_bits(size_t count) {
    vector<T> items(count);
    for (size_t i = 0; i < count * sizeof(T); i++)
        reinterpret_cast<uint8_t *>(items.data())[i] = uint8_t(generator()());
    return items;
}

template <class T> vector<T> random_below(size_t count, uint64_t limit) {
    vector<T> items(count);
    for (T &item : items) item = T(generator()() % limit);
    return items;
}

// A count for each of `tiles` tiles: the edges first, some of them outside the tile, then random ones.
inline vector<int64_t> counts_for(size_t tiles, int tile) {
    vector<int64_t> counts = {tile, tile - 1, 1, 0, -3, (int64_t(1) << 32) + 1, tile / 2, tile / 2 + 1};
    while (counts.size() < tiles) counts.push_back(int64_t(generator()() % (tile + 1)));
    counts.resize(tiles);
    return counts;
}
inline int clamped(int64_t count, int tile) { return int(std::clamp<int64_t>(count, 0, tile)); }

// x -> scale * x + shift. Its composition does not commute, it has a constructor, and it is no whole number of
// words.
struct Affine {
    uint16_t scale = 1, shift = 0, steps = 0;
};
struct Compose {
    __host__ __device__ Affine operator()(Affine a, Affine b) const {
        // Odd scales, so that no product forgets what came before it.
        const unsigned first = a.scale | 1u, second = b.scale | 1u;
        return {uint16_t(first * second), uint16_t(a.shift * second + b.shift), uint16_t(a.steps + b.steps)};
    }
};

// Where the thread's item i is in a tile, by the documented formulas.
inline int place_of(hipc_blocked_t, int, int items, int thread, int i) { return thread * items + i; }
inline int place_of(hipc_striped_t, int threads, int, int thread, int i) { return i * threads + thread; }
inline int place_of(hipc_warp_striped_t, int threads, int items, int thread, int i) {
    const int first = thread / warp_size() * warp_size();
    return first * items + i * std::min(warp_size(), threads - first) + thread - first;
}

// Tiles as the threads hold them in a layout, one thread after the other.
template <class T, class Layout> vector<T> held(const vector<T> &tiles, Layout layout, int threads, int items) {
    vector<T> result(tiles.size());
    const int tile = threads * items;
    for (int i = 0; i < int(tiles.size()); i++)
        result[i] = tiles[i / tile * tile + place_of(layout, threads, items, i % tile / items, i % items)];
    return result;
}

template <class T> bool sorts_before(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        return a < b;
    } else {
        using Wide = std::conditional_t<sizeof(T) == 8, double, float>;
        return std::isnan(Wide(b)) ? !std::isnan(Wide(a)) : Wide(a) < Wide(b);
    }
}
