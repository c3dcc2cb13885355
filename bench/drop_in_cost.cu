// Times each kind of call that the drop-in headers forward beside the vendor's own class, from few items to many.
// Calls are queued back to back, so each time is the host's or the GPU's, whichever is longer.
// At sizes that the headers leave to the vendor, the two times differ only by the cost of deciding that.
#include <cub/cub.cuh>
#if CUB_VERSION >= 300200
#include <cub/device/device_topk.cuh>
#endif

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <vector>

namespace {

constexpr int COUNTS[] = {1 << 8, 1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 24};
constexpr int MOST_ITEMS = 1 << 24, CALLS = 40, ROUNDS = 15, BINS = 256;
constexpr size_t STORAGE_BYTES = size_t(1) << 30;

void check(cudaError_t code) {
    if (code == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(code));
    exit(1);
}

template <class T, class Make> T *device_array(int count, Make make) {
    std::vector<T> items(count);
    for (int i = 0; i < count; i++) items[i] = T(make(i));
    T *array = nullptr;
    check(cudaMalloc(&array, count * sizeof(T)));
    check(cudaMemcpy(array, items.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    return array;
}

using Call = std::function<cudaError_t(void *storage, size_t &bytes, int n)>;

struct Job {
    std::string name;
    Call vendor, drop_in;
};

#define JOB(name, Class, Name, ...)                                                                                \
    Job {                                                                                                          \
        name,                                                                                                      \
            [=](void *temp, size_t &bytes, int n) { return cub::Vendor##Class::Name(temp, bytes, __VA_ARGS__); },  \
            [=](void *temp, size_t &bytes, int n) { return cub::Class::Name(temp, bytes, __VA_ARGS__); }           \
    }

// For each count, the offsets of this many even segments.
std::function<const int *(int n)> even_offsets(int segments) {
    std::vector<const int *> offsets;
    for (const int64_t n : COUNTS)
        offsets.push_back(device_array<int>(segments + 1, [=](int s) { return n * s / segments; }));
    return [=](int n) { return offsets[std::find(COUNTS, std::end(COUNTS), n) - COUNTS]; };
}

std::vector<Job> make_jobs() {
    std::mt19937 random(1);
    const int *const keys = device_array<int>(MOST_ITEMS, [&](int) { return random(); });
    const int *const small = device_array<int>(MOST_ITEMS, [&](int) { return random() % BINS; });
    const int *const runs =
        device_array<int>(MOST_ITEMS, [&, run = 0](int) mutable { return run += random() % 8 == 0; });
    const float *const reals = device_array<float>(MOST_ITEMS, [&](int) { return random() / 1e9; });
    const uint8_t *const flags = device_array<uint8_t>(MOST_ITEMS, [&](int) { return random() % 2; });
    const int *const levels = device_array<int>(BINS + 1, [](int i) { return i; });
    const auto zero = [](int) { return 0; };
    int *const out = device_array<int>(MOST_ITEMS, zero), *const more = device_array<int>(MOST_ITEMS, zero);
    int *const kept = device_array<int>(1, zero);
    float *const sums = device_array<float>(MOST_ITEMS, zero);
    const cuda::std::plus<> plus;
    std::vector<Job> jobs = {
        JOB("Sort of pairs", DeviceRadixSort, SortPairs, keys, out, small, more, n),
        JOB("Merge sort", DeviceMergeSort, SortKeysCopy, keys, out, n, cuda::std::less<>()),
        JOB("Exclusive sum", DeviceScan, ExclusiveSum, small, out, n),
        JOB("Inclusive sum by key", DeviceScan, InclusiveSumByKey, runs, reals, sums, n),
        JOB("Sum", DeviceReduce, Sum, reals, sums, n),
        JOB("Sum by key", DeviceReduce, ReduceByKey, runs, out, reals, sums, kept, plus, n),
        JOB("Select flagged", DeviceSelect, Flagged, keys, flags, out, kept, n),
        JOB("Unique", DeviceSelect, Unique, runs, out, kept, n),
        JOB("Unique by key", DeviceSelect, UniqueByKey, runs, keys, out, more, kept, n),
        JOB("Partition flagged", DevicePartition, Flagged, keys, flags, out, kept, n),
        JOB("Run-length encode", DeviceRunLengthEncode, Encode, runs, out, more, kept, n),
        JOB("Non-trivial runs", DeviceRunLengthEncode, NonTrivialRuns, runs, out, more, kept, n),
        JOB("Histogram, even", DeviceHistogram, HistogramEven, small, out, BINS + 1, 0, BINS, n),
        JOB("Histogram by levels", DeviceHistogram, HistogramRange, small, out, BINS + 1, levels, n),
        JOB("Adjacent difference", DeviceAdjacentDifference, SubtractLeftCopy, keys, out, n),
    };
#if CUB_VERSION >= 300200
    const auto any_order = cuda::execution::require(cuda::execution::determinism::not_guaranteed,
                                                    cuda::execution::output_ordering::unsorted);
    jobs.push_back(JOB("Top 100 with values", DeviceTopK, MaxPairs, reals, sums, keys, out, n, 100, any_order));
    jobs.push_back(JOB("Sums of rows of 8", DeviceSegmentedReduce, Sum, reals, sums, n / 8, 8));
    jobs.push_back(JOB("Sums of rows of 256", DeviceSegmentedReduce, Sum, reals, sums, n / 256, 256));
#endif
    for (const int segments : {4, 32, 8192}) {
        const auto at = even_offsets(segments);
        const std::string of = " of " + std::to_string(segments) + " segments";
        jobs.push_back(JOB("Sums" + of, DeviceSegmentedReduce, Sum, reals, sums, segments, at(n), at(n) + 1));
        jobs.push_back(
            JOB("Sort" + of, DeviceSegmentedRadixSort, SortKeys, keys, out, n, segments, at(n), at(n) + 1));
    }
    return jobs;
}

// Slow calls are timed singly.
double time_us(const Call &call, void *storage, int n) {
    const auto time_of = [&](int calls) {
        size_t bytes = STORAGE_BYTES;
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < calls; i++) check(call(storage, bytes, n));
        check(cudaDeviceSynchronize());
        return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / calls;
    };
    const double single = time_of(1);
    return single > 1000 ? single : time_of(CALLS);
}

double median(std::vector<double> &times) {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

} // namespace

int main() {
    void *storage = nullptr;
    check(cudaMalloc(&storage, STORAGE_BYTES));
    printf("call,items,vendor_us,drop_in_us,ratio\n");
    for (const Job &job : make_jobs()) {
        for (const int n : COUNTS) {
            std::vector<double> vendor, drop_in;
            for (int round = 0; round < ROUNDS; round++) { // in turns, so that a drift falls on both alike
                vendor.push_back(time_us(job.vendor, storage, n));
                drop_in.push_back(time_us(job.drop_in, storage, n));
            }
            printf("\"%s\",%d,%.2f,%.2f,%.2f\n", job.name.c_str(), n, median(vendor), median(drop_in),
                   median(vendor) / median(drop_in));
        }
    }
}
