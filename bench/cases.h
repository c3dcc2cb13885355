#pragma once

#include "jobs.h"

struct Case {
    std::string group, name;
    int64_t count;
    Job job;
};

// A group's cases stand together.
std::vector<Case> all_cases();
