/* SPDX-License-Identifier: MIT */

/* --counters: a GPU's clock, power, temperature and throttling, as counter tracks. */
#pragma once

#include "trace/trace.h"

static inline void
gt_format_pci_address(char out[16], unsigned domain, unsigned bus, unsigned device,
                      unsigned function)
{
   snprintf(out, 16, "%04x:%02x:%02x.%x", domain & 0xffff, bus & 0xff, device & 0x1f, function & 7);
}

/* Samples the GPU at its PCI address from now on. Does nothing without the flag. Thread safe. */
GT_EXPORT void gt_sensors_watch(const struct gt_gpu *gpu);
