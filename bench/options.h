#pragma once

#include "cases.h"

struct Options {
    std::vector<std::string> names, excluded, groups;
    std::vector<std::pair<int64_t, int64_t>> sizes; // the least and the greatest count
    std::vector<int64_t> counts;                    // in place of the cases' own
    std::string file;
    bool help = false, list = false, csv = false, quick = false, quiet = false, describe = false;
    bool vendor_kernels = false, hipc_only = false;
};

extern const char *const USAGE;

// Throws std::invalid_argument.
Options parse_options(int argc, char **argv);

// The cases that the filters leave, each once at each count. No case's own count is above `most_items`.
std::vector<Case> choose_cases(const Options &options, int64_t most_items);

// As 2^k where it is one.
std::string count_text(int64_t count);
