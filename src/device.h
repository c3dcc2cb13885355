// Which devices there are, and which one a new context takes.
#pragma once

#include "api.h"

hipc_status_t choose_device(const hipc_context_params_t *params, const backend_t **backend, device_t *device);
