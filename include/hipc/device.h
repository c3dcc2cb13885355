/* hipc's warp and block collectives, for kernels of your own: header-only, and the same under nvcc and hipcc.
 * SPDX-License-Identifier: MIT
 *
 *     __shared__ hipc_block_scan_scratch<int, 256> scratch;
 *     int items[4];
 *     hipc_block_load_direct<256>(in, items);
 *     const int total = hipc_block_scan(scratch, items);
 *
 * Callers.  Every thread of the block, or lane of the logical warp, makes a call together, with the same counts and
 *           options.
 * Items.    Each thread brings an array of items, or a single one. Together they are the tile, in which a thread's
 *           items are neighbors unless a layout says otherwise. They are copied as bytes.
 * Counts.   Only the first clamp(count, 0, the tile's size) items exist. The default, HIPC_ALL, costs no checks.
 * Scratch.  Declare it __shared__; it may be in a union. Put a __syncthreads() between a block's call and the next
 *           use of the same memory. Calls on one warp scratch may follow each other at once.
 * Folds.    An operator must be associative, need not commute, and gets the earlier operand first.
 * Order.    Sorts are stable and change no bits. -0 equals +0, and all NaNs are equal and greatest.
 */
#pragma once

#if !defined(__CUDACC__) && !defined(__HIP__)
#error "<hipc/device.h> is for GPU kernels: compile this file with nvcc or hipcc. Host code needs only <hipc.h>"
#elif __cplusplus < 201703L
#error "<hipc/device.h> needs C++17: pass -std=c++17"
#else

#include "device/adjacent.h"
#include "device/bits.h"
#include "device/cache.h"
#include "device/exchange.h"
#include "device/grid.h"
#include "device/histogram.h"
#include "device/lane_folds.h"
#include "device/lanes.h"
#include "device/load_store.h"
#include "device/merge_sort.h"
#include "device/operators.h"
#include "device/radix_sort.h"
#include "device/rank.h"
#include "device/reduce.h"
#include "device/run_length.h"
#include "device/scan.h"
#include "device/shuffle.h"
#include "device/thread.h"

#endif
