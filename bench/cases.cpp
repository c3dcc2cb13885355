// The table of cases. The groups `sort`, `calls`, `streaming` and `shapes` have rows in targets.csv.
#include "case_table.h"

namespace {

using ::name_of;

std::string name_of(Fold fold) {
    static const char *const operators[] = {"sum", "product", "min", "max", "argmin", "argmax", "and", "or", "xor"};
    return operators[fold.op] + (" " + name_of(fold.type));
}

void add_streaming_targets(Table &table) {
    table.count = MEDIUM;
    for (int64_t length : SEGMENT_LENGTHS)
        table.add("segmented sum f32 " + name_of_length(length), segmented_reduce_job({HIPC_F32}, length));
    for (int exponent : {10, 17, 22, 28}) {
        table.count = power(exponent);
        table.add("exclusive sum i32", scan_job({HIPC_I32}));
        table.add("sum f32", reduce_job({HIPC_F32}));
        table.add("select flagged f32 50%", select_flagged_job(HIPC_F32, 50));
    }
    for (hipc_dtype_t type : {HIPC_F32, HIPC_I64, HIPC_F64, HIPC_U8})
        table.add("exclusive sum " + name_of(type), scan_job({type}));
    table.add("argmax f32", reduce_job({HIPC_F32, HIPC_OP_ARGMAX}));
    table.add("select flagged f32 1%", select_flagged_job(HIPC_F32, 1));
    table.add("select if f32 50%", select_if_job(HIPC_F32));
    table.add("partition if f32 50%", partition_job(HIPC_F32));
    table.add("unique i32 runs of 8", unique_job(HIPC_I32, 8));
    table.add("run-length encode i32 runs of 8", encode_job(HIPC_I32, 8));
    table.add("sum by key i32 f32 runs of 8", reduce_by_key_job({HIPC_F32, HIPC_OP_SUM, HIPC_I32}, 8));
    table.add("scan by key i32 f32 runs of 8", scan_by_key_job({HIPC_F32, HIPC_OP_SUM, HIPC_I32}, 8));
    table.add("histogram u8 256 bins", histogram_job(HIPC_U8, 256, {Shape::uniform}));
    for (int exponent : {8, 12, 15, 20}) {
        const int64_t bins = power(exponent);
        const std::string name = "histogram i32 " + std::to_string(bins) + " bins ";
        table.add(name + "uniform", histogram_job(HIPC_I32, bins, {Shape::below, uint64_t(bins)}));
        table.add(name + "skewed", histogram_job(HIPC_I32, bins, {Shape::skewed, uint64_t(bins)}));
    }
}

void add_row_sums(Table &table) {
    table.count = MEDIUM;
    for (int64_t length : {2, 3, 4, 6, 8, 10, 15, 16, 17, 32, 100, 768, 4096})
        table.add("row sum f32 length " + std::to_string(length), row_sum_job(length));
}

void add_hostile_streams(Table &table) {
    constexpr Fold by_key{HIPC_F32, HIPC_OP_SUM, HIPC_I32};
    table.count = MEDIUM + 12345;
    table.add("exclusive sum i32 unaligned", unaligned(scan_job({HIPC_I32})));
    table.add("exclusive sum u8 unaligned", unaligned(scan_job({HIPC_U8})));
    table.add("sum f32 unaligned", unaligned(reduce_job({HIPC_F32})));
    table.add("select flagged f32 50% unaligned", unaligned(select_flagged_job(HIPC_F32, 50)));
    table.add("select flagged f32 0%", select_flagged_job(HIPC_F32, 0));
    table.add("select flagged f32 100%", select_flagged_job(HIPC_F32, 100));
    for (uint64_t length : {1, 1 << 24}) {
        const std::string runs = " runs of " + std::to_string(length);
        table.add("unique i32" + runs, unique_job(HIPC_I32, length));
        table.add("run-length encode i32" + runs, encode_job(HIPC_I32, length));
        table.add("sum by key i32 f32" + runs, reduce_by_key_job(by_key, length));
        table.add("scan by key i32 f32" + runs, scan_by_key_job(by_key, length));
    }
    table.add("segmented sum f32 length 1025 unaligned", unaligned(segmented_reduce_job({HIPC_F32}, 1025)));
    table.add("histogram u8 256 bins unaligned", unaligned(histogram_job(HIPC_U8, 256, {Shape::uniform})));
    table.add("histogram u8 256 bins all in one", histogram_job(HIPC_U8, 256, {Shape::below, 1}));
    for (int64_t bins : {power(8), power(15), power(20)})
        table.add("histogram i32 " + std::to_string(bins) + " bins all in one",
                  histogram_job(HIPC_I32, bins, {Shape::below, 1}));
}

// Each row needs its baseline in cuda/cub_fold.cu.
void add_fold_sweep(Table &table) {
    constexpr hipc_op_t SUM = HIPC_OP_SUM, MIN = HIPC_OP_MIN, MAX = HIPC_OP_MAX;
    constexpr Fold folds[] = {{HIPC_U8},
                              {HIPC_I16},
                              {HIPC_I32},
                              {HIPC_I64},
                              {HIPC_F32},
                              {HIPC_F64},
                              {HIPC_I8, SUM, HIPC_I32},
                              {HIPC_U32, SUM, HIPC_U64},
                              {HIPC_F16, SUM, HIPC_F32},
                              {HIPC_BF16, SUM, HIPC_F32},
                              {HIPC_F32, SUM, HIPC_F64},
                              {HIPC_U64, HIPC_OP_PRODUCT},
                              {HIPC_F32, HIPC_OP_PRODUCT},
                              {HIPC_I8, MIN},
                              {HIPC_I32, MIN},
                              {HIPC_F16, MIN},
                              {HIPC_F64, MIN},
                              {HIPC_U16, MAX},
                              {HIPC_I64, MAX},
                              {HIPC_BF16, MAX},
                              {HIPC_F32, MAX},
                              {HIPC_U64, HIPC_OP_AND},
                              {HIPC_U8, HIPC_OP_OR},
                              {HIPC_U32, HIPC_OP_XOR},
                              {HIPC_BOOL, SUM, HIPC_I32},
                              {HIPC_BOOL, HIPC_OP_XOR}};
    constexpr Fold extremes[] = {{HIPC_U8, HIPC_OP_ARGMAX},
                                 {HIPC_I16, HIPC_OP_ARGMIN},
                                 {HIPC_I64, HIPC_OP_ARGMAX},
                                 {HIPC_F32, HIPC_OP_ARGMAX},
                                 {HIPC_F64, HIPC_OP_ARGMIN}};
    for (Fold fold : folds) {
        const std::string name = name_of(fold) + (fold.other_type ? " into " + name_of(fold.other_type) : "");
        table.add("reduce " + name, reduce_job(fold));
        table.add("scan " + name, scan_job(fold));
    }
    for (Fold fold : extremes) table.add("reduce " + name_of(fold), reduce_job(fold));
}

void add_sweep(Table &table) {
    table.count = MEDIUM;
    add_fold_sweep(table);
    for (hipc_dtype_t type : {HIPC_U8, HIPC_I32, HIPC_F32, HIPC_F64})
        for (Fold fold : {Fold{type, HIPC_OP_SUM}, Fold{type, HIPC_OP_MAX}, Fold{type, HIPC_OP_ARGMAX}})
            table.add("segmented " + name_of(fold) + " length 16384", segmented_reduce_job(fold, 16384));
    for (Fold fold : {Fold{HIPC_F64, HIPC_OP_SUM, HIPC_I64}, Fold{HIPC_I32, HIPC_OP_MAX, HIPC_U8},
                      Fold{HIPC_U8, HIPC_OP_MIN, HIPC_I16}}) {
        const std::string name = " by key " + name_of(fold.other_type) + " " + name_of(fold) + " runs of 8";
        table.add("reduce" + name, reduce_by_key_job(fold, 8));
        table.add("scan" + name, scan_by_key_job(fold, 8));
    }
    for (Fold fold : {Fold{HIPC_F32, HIPC_OP_ARGMIN, HIPC_I32}, Fold{HIPC_F64, HIPC_OP_ARGMIN, HIPC_I64}})
        table.add("reduce by key " + name_of(fold.other_type) + " " + name_of(fold) + " runs of 8",
                  reduce_by_key_job(fold, 8));
    for (hipc_dtype_t type : {HIPC_U32, HIPC_U64})
        table.add("select flagged " + name_of(type) + " + u32 50%", select_pairs_job(type));
    for (hipc_dtype_t type : {HIPC_U8, HIPC_F16, HIPC_I64}) {
        table.add("select flagged " + name_of(type) + " 50%", select_flagged_job(type, 50));
        table.add("select if " + name_of(type) + " 50%", select_if_job(type));
        table.add("partition if " + name_of(type) + " 50%", partition_job(type));
    }
    for (hipc_dtype_t type : {HIPC_U8, HIPC_I16, HIPC_F64})
        table.add("unique " + name_of(type) + " runs of 8", unique_job(type, 8));
    for (hipc_dtype_t type : {HIPC_U8, HIPC_U64})
        table.add("run-length encode " + name_of(type) + " runs of 8", encode_job(type, 8));
    for (hipc_dtype_t type : {HIPC_U16, HIPC_I64, HIPC_F32, HIPC_F64})
        table.add("histogram " + name_of(type) + " 256 bins", histogram_job(type, 256, {Shape::below, 256}));
    for (hipc_dtype_t type : {HIPC_U8, HIPC_F32, HIPC_I64}) {
        table.add("adjacent difference " + name_of(type), difference_job(type, false));
        table.add("adjacent difference " + name_of(type) + " in place", difference_job(type, true));
    }
}

// Calls that CUB lacks, beside the nearest that CUB or Thrust has.
void add_others(Table &table) {
    table.count = MEDIUM;
    for (int64_t length : {int64_t(8), int64_t(2048), power(22), POWER_LAW})
        table.add("segmented scan f32 " + name_of_length(length), segmented_scan_job(length));
    for (hipc_dtype_t type : {HIPC_U32, HIPC_U64}) {
        for (int exponent : {10, 20, 25})
            table.add("search " + name_of(type) + " in 2^" + std::to_string(exponent),
                      search_job(type, power(exponent)));
        for (Shape shape : {Shape::ramp, Shape::shuffled}) {
            const std::string name = name_of(type) + (shape == Shape::ramp ? " in order" : " shuffled");
            table.add("gather " + name, gather_job(type, shape));
            table.add("scatter distinct " + name, scatter_job(type, shape, HIPC_GATHER_DISTINCT));
            table.add("scatter last wins " + name, scatter_job(type, shape, 0));
        }
    }
}

void add_spmv(Table &table) {
    table.count = MEDIUM;
    for (hipc_dtype_t type : {HIPC_F32, HIPC_F64}) {
        table.add("spmv " + name_of(type) + " stencil", spmv_job(type, Matrix::stencil));
        table.add("spmv " + name_of(type) + " uniform", spmv_job(type, Matrix::uniform));
        table.add("spmv " + name_of(type) + " power law", spmv_job(type, Matrix::power_law));
    }
}

void add_pipelines(Table &table) {
    for (int exponent : {16, 26}) {
        table.count = power(exponent);
        for (hipc_dtype_t type : {HIPC_U32, HIPC_U64})
            table.add("pipeline " + name_of(type) + " ids + f32", pipeline_job(type));
    }
}

} // namespace

std::vector<Case> all_cases() {
    const std::pair<const char *, void (*)(Table &)> groups[] = {{"sort", add_sort_targets},
                                                                 {"streaming", add_streaming_targets},
                                                                 {"calls", add_calls},
                                                                 {"shapes", add_row_sums},
                                                                 {"ranges", add_bit_ranges},
                                                                 {"keys", add_keys},
                                                                 {"hostile", add_hostile_sorts},
                                                                 {"hostile", add_hostile_streams},
                                                                 {"options", add_sort_options},
                                                                 {"segments", add_segmented_sorts},
                                                                 {"sweep", add_sweep},
                                                                 {"other", add_others},
                                                                 {"spmv", add_spmv},
                                                                 {"pipeline", add_pipelines}};
    Table table;
    for (const auto &[group, add_cases] : groups) {
        table.group = group;
        add_cases(table);
    }
    return table.cases;
}
