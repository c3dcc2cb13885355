// One call of the vendor's two-call protocol, offered to hipc. Without temporary storage it only learns how much
// hipc needs. Whatever hipc does not take goes to the vendor, with nothing written but temporary storage.
#pragma once

#include "plans.h"
#include "process.h"

namespace hipc::overlay {

// Why a call goes to the vendor.
constexpr const char *UNKNOWN_ARRAY = "an array is not contiguous, or has a type that hipc does not take there";
constexpr const char *UNKNOWN_OPERATOR = "the operator is not one that hipc knows for this type";
constexpr const char *NO_GAIN = "hipc is not known to be faster at this size";

class Call {
public:
    Call(const char *name, void *storage, size_t bytes, Stream stream)
        : name_(name), storage_(static_cast<char *>(storage)), bytes_(bytes) {
        *detail_ = '\0';
        options_.size = sizeof options_;
        options_.stream = stream;
        options_.flags = HIPC_CALL_STREAM;
    }

    Call(const Call &) = delete;
    Call &operator=(const Call &) = delete;

    ~Call() {
        for (KeptPlan *const kept : plans_) KeptPlan::put_back(kept);
        if (storage_) report();
    }

    // The first reason stands.
    void require(bool condition, const char *otherwise) {
        if (!condition && !reason_) reason_ = otherwise;
    }

    // Where the call writes a count of selected items or runs.
    int64_t *count_output(const Array &count) {
        require(count.has_indices(), UNKNOWN_ARRAY);
        if (count.bytes == 4) options_.flags |= HIPC_CALL_I32_COUNTS;
        return static_cast<int64_t *>(count.data);
    }

    // Temporary storage for what one step hands to the next.
    void *take(size_t bytes) {
        constexpr size_t alignment = 256;
        const uintptr_t start = reinterpret_cast<uintptr_t>(storage_) + taken_;
        taken_ += bytes + alignment;
        return reinterpret_cast<void *>((start + alignment - 1) / alignment * alignment);
    }

    // Fills in the parameters that all plans share. A call has at most two plans.
    template <class Params>
    hipc_plan plan(hipc_status_t (*create)(hipc_plan *, hipc_context_t, const Params *), Params params,
                   int64_t count) {
        require(count > 0, "there are no items");
        const hipc_context_t context = reason_ ? nullptr : Device::current_context(reason_);
        if (!context) return nullptr;
        params.size = sizeof params;
        params.max_items = count;
        params.plan_flags = HIPC_PLAN_CALLER_SCRATCH;
        KeptPlan *&kept = plans_[plans_[0] != nullptr];
        kept = KeptPlan::take(create, context, params);
        if (!kept) {
            note_refusal();
            return nullptr;
        }
        if (options_.scratch_bytes < kept->scratch_bytes) options_.scratch_bytes = kept->scratch_bytes;
        return kept->plan;
    }

    // Calls a function of the C API, unless the call is only a query, is the vendor's, or has failed.
    template <class Function, class... Arguments> void run(Function *function, Arguments... arguments) {
        require(!storage_ || wanted_bytes() <= bytes_, "the temporary storage is too short for hipc");
        if (!storage_ || reason_ || failed_) return;
        options_.scratch = storage_ + taken_;
        const hipc_status_t status = function(arguments..., &options_);
        failed_ = status == HIPC_ERROR_DEVICE;
        if (status != HIPC_OK && !failed_) note_refusal();
    }

    void report() const { Report::note(name_, reason_, detail_); }
    bool is_declined() const { return reason_ != nullptr; }
    bool is_done() const { return storage_ && !reason_; }
    Error error() const { return failed_ ? VENDOR_FAILURE : VENDOR_SUCCESS; }
    size_t wanted_bytes() const { return reason_ ? 0 : taken_ + options_.scratch_bytes; }

private:
    void note_refusal() {
        reason_ = "hipc refuses it";
        hipc_last_error(detail_, sizeof detail_);
    }

    const char *name_, *reason_ = nullptr;
    Message detail_;
    char *storage_;
    size_t bytes_, taken_ = 0;
    hipc_call_t options_{};
    KeptPlan *plans_[2] = {};
    bool failed_ = false;
};

inline Stream stream_of(Stream stream) { return stream; }

} // namespace hipc::overlay
