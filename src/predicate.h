// Turns a caller's predicate into the one range test that the kernels know.
#pragma once

#include "api.h"

hipc_status_t read_predicate(const char *name, const hipc_predicate_t *given, hipc_dtype_t type,
                             range_test_t *test);
