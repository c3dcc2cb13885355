// Keeps the plans of recent calls, since making one would add a fifth to a small call's time. They lend their
// scratch, so they hold no device memory. A call takes its plan out of the table, and so shares it with no other.
#pragma once

#include <cstring>
#include <hipc.h>

namespace hipc::overlay {

class KeptPlan {
public:
    hipc_plan plan = nullptr;
    size_t scratch_bytes = 0;

    // nullptr if hipc refuses the parameters.
    template <class Params>
    static KeptPlan *take(hipc_status_t (*create)(hipc_plan *, hipc_context_t, const Params *),
                          hipc_context_t context, const Params &params) {
        static_assert(sizeof params <= sizeof Key::params);
        Key key{reinterpret_cast<uintptr_t>(create), context, {}};
        std::memcpy(key.params, &params, sizeof params);
        KeptPlan *const kept = exchange(key, nullptr);
        if (kept && std::memcmp(&kept->key_, &key, sizeof key) == 0) return kept;
        delete kept;

        hipc_plan made = nullptr;
        if (create(&made, context, &params) != HIPC_OK) return nullptr;
        return new KeptPlan(key, made, hipc_plan_scratch_bytes(made, params.max_items));
    }

    static void put_back(KeptPlan *kept) {
        if (kept) delete exchange(kept->key_, kept);
    }

private:
    struct Key {
        uintptr_t create;
        hipc_context_t context;
        uint64_t params[8];
    };

    KeptPlan(const Key &key, hipc_plan made, size_t bytes) : plan(made), scratch_bytes(bytes), key_(key) {}
    KeptPlan(const KeptPlan &) = delete;
    ~KeptPlan() { hipc_plan_destroy(plan); }

    static KeptPlan *exchange(const Key &key, KeptPlan *with) {
        constexpr int place_bits = 6;
        constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;
        static KeptPlan *table[1 << place_bits];
        uint64_t hash = (key.create ^ reinterpret_cast<uintptr_t>(key.context)) * multiplier;
        for (const uint64_t word : key.params) hash = (hash ^ word) * multiplier;
        return __atomic_exchange_n(&table[hash >> (64 - place_bits)], with, __ATOMIC_ACQ_REL);
    }

    Key key_;
};

} // namespace hipc::overlay
