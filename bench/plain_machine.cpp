// A machine that needs nothing but hipc. It serves the CPU, and AMD GPUs by way of copies from the host.
#include "machine.h"

#include <chrono>
#include <vector>

namespace {

class PlainMachine : public Machine {
    hipc_context_t context;

public:
    explicit PlainMachine(hipc_context_t context) : context(context) {}

    void fill(const inputs::Filling &filling) override {
        std::vector<uint8_t> table(table_bytes(filling)), items(size_t(filling.count) * filling.bytes);
        copy(table.data(), filling.input.table, table.size());
        inputs::Filling on_host = filling;
        on_host.array = items.data();
        on_host.input.table = table.data();
        for (int64_t i = 0; i < filling.count; i++) on_host.write(i);
        copy(filling.array, items.data(), items.size());
    }

    void poison(void *, size_t) override {} // nothing is compared here

    void copy(void *to, const void *from, size_t bytes) override { check(hipc_copy(context, to, from, bytes)); }

    int64_t read(const int64_t *number) override {
        int64_t value;
        copy(&value, number, sizeof value);
        return value;
    }

    double microseconds(const Work &work, int repeats) override {
        check(hipc_context_synchronize(context));
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < repeats; i++) work();
        check(hipc_context_synchronize(context));
        return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
    }

    Work recorded(const Work &work) override { return work; }

private:
    static size_t table_bytes(const inputs::Filling &filling) {
        if (filling.input.shape == Shape::windows) return filling.count + 7;
        return filling.input.shape == Shape::segment_numbers ? filling.input.argument * sizeof(int32_t) : 0;
    }
};

} // namespace

std::unique_ptr<Machine> make_plain_machine(hipc_context_t context) {
    return std::make_unique<PlainMachine>(context);
}
