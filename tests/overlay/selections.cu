#include "support.cuh"

template <class T>
static std::vector<T> kept(const std::vector<T> &items, const std::vector<char> &flags, bool wanted = true) {
    std::vector<T> made;
    for (size_t i = 0; i < items.size(); i++)
        if (bool(flags[i]) == wanted) made.push_back(items[i]);
    return made;
}

static void test_flags() {
    const std::vector<float> items = numbers<float>(-1000, 1000);
    const std::vector<char> flags = numbers<char>(-1, 1);
    const std::vector<float> chosen = kept(items, flags), rest = kept(items, flags, false);
    const Device<float> in(items), out(COUNT);
    const Device<char> by(flags);
    const Device<int> narrow({-1, -1});
    const Device<int64_t> wide(1), places(COUNT);
    RUN(HIPC, DeviceSelect, Flagged, in.data, by.data, out.data, narrow.data, COUNT);
    expect(out.data, chosen), expect(narrow.data, {int(chosen.size()), -1});
    RUN(HIPC, DeviceSelect, Flagged, Counting<int64_t>(0), by.data, places.data, wide.data, int64_t(COUNT),
        nullptr);
    expect(places.data, kept(positions<int64_t>(), flags)), expect_count(wide.data, chosen.size());
    if (const Device<float> a(items); RUN(HIPC, DeviceSelect, Flagged, a.data, by.data, narrow.data, COUNT))
        expect(a.data, chosen), expect_count(narrow.data, chosen.size());

    RUN(HIPC, DevicePartition, Flagged, in.data, by.data, out.data, narrow.data, COUNT, 0);
    expect(out.data, chosen), expect(out.data + chosen.size(), {rest.rbegin(), rest.rend()});
    expect_count(narrow.data, chosen.size());
}

static void test_runs() {
    const std::vector<int> items = numbers<int>(0, 20, 4);
    std::vector<char> heads;
    std::vector<int> lengths, long_starts, long_lengths;
    for (int i = 0; i < COUNT; i++) {
        heads.push_back(i == 0 || items[i] != items[i - 1]);
        if (heads.back()) lengths.push_back(0);
        if (++lengths.back() == 2) long_starts.push_back(i - 1);
    }
    std::copy_if(lengths.begin(), lengths.end(), std::back_inserter(long_lengths), [](int n) { return n > 1; });

    const Device<int> in(items), out(COUNT), values(positions<int>()), more(COUNT), runs(1);
    RUN(HIPC, DeviceSelect, Unique, in.data, out.data, runs.data, COUNT, 0);
    expect(out.data, kept(items, heads)), expect_count(runs.data, lengths.size());
    RUN(HIPC, DeviceSelect, UniqueByKey, in.data, values.data, out.data, more.data, runs.data, COUNT);
    expect(out.data, kept(items, heads)), expect(more.data, kept(positions<int>(), heads));
    RUN(HIPC, DeviceRunLengthEncode, NonTrivialRuns, in.data, out.data, more.data, runs.data, COUNT);
    expect(out.data, long_starts), expect(more.data, long_lengths), expect_count(runs.data, long_starts.size());
    RUN(HIPC, DeviceRunLengthEncode, Encode, in.data, out.data, more.data, runs.data, COUNT);
    expect(out.data, kept(items, heads)), expect(more.data, lengths), expect_count(runs.data, lengths.size());
    RUN(HIPC, DeviceSelect, UniqueByKey, in.data, Counting<int>(0), out.data, more.data, runs.data, COUNT, Equal{});
    expect(more.data, kept(positions<int>(), heads));
}

static void test_differences() {
    const std::vector<int> items = numbers<int>(-1000, 1000);
    std::vector<int> left = items, right = items;
    for (int i = 1; i < COUNT; i++) left[i] -= items[i - 1], right[i - 1] -= items[i];
    const Device<int> in(items), out(COUNT);
    RUN(HIPC, DeviceAdjacentDifference, SubtractLeftCopy, in.data, out.data, COUNT);
    expect(out.data, left);
    RUN(HIPC, DeviceAdjacentDifference, SubtractRightCopy, in.data, out.data, COUNT, {}, nullptr);
    expect(out.data, right);
    if (const Device<int> a(items); RUN(HIPC, DeviceAdjacentDifference, SubtractLeft, a.data, COUNT))
        expect(a.data, left);
    if (const Device<int> a(items); RUN(HIPC, DeviceAdjacentDifference, SubtractRight, a.data, COUNT))
        expect(a.data, right);
}

void test_selections() {
    test_flags();
    test_runs();
    test_differences();
}

void test_histograms() {
    const std::vector<int> items = numbers<int>(-150, 150);
    const Device<int> in(items), counts(20);
    std::vector<int> wanted(20);
    for (const int item : items)
        if (item >= -100 && item < 100) wanted[(item + 100) / 10]++;
    RUN(HIPC, DeviceHistogram, HistogramEven, in.data, counts.data, 21, -100, 100, COUNT);
    expect(counts.data, wanted);

    std::vector<float> levels;
    for (int i = 0; i <= 20; i++) levels.push_back(float(10 * i - 100));
    const Device<float> floats({items.begin(), items.end()}), edges(levels);
    if (const Device<int> a(20);
        RUN(VENDOR, DeviceHistogram, HistogramRange, floats.data, a.data, 21, edges.data, COUNT))
        expect(a.data, wanted);
    constexpr int FEW = 4000;
    for (int i = FEW; i < COUNT; i++)
        if (items[i] >= -100 && items[i] < 100) wanted[(items[i] + 100) / 10]--;
    if (const Device<int> a(20);
        RUN(HIPC, DeviceHistogram, HistogramRange, floats.data, a.data, 21, edges.data, FEW))
        expect(a.data, wanted);
    if (const Device<int> a(1);
        RUN(VENDOR, DeviceHistogram, HistogramEven, floats.data, a.data, 2, -512.f, 512.f, COUNT))
        expect_count(a.data, COUNT);
}
