// The public header, with its functions exported. Include it before anything else that includes hipc.h.
#pragma once

#pragma GCC visibility push(default)
#include <hipc.h>
#pragma GCC visibility pop

#include "backend.h"
