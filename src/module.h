// Finds a back end's table: the CPU's is built in, and a GPU's is loaded from its module, once and for good.
#pragma once

#include "api.h"

hipc_status_t find_backend(hipc_backend_t which, const backend_t **out);
