/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "util/macros.h"

/* Whether the device of this name does its work on the CPU. */
static inline bool
gt_is_software_device(const char *name)
{
   /* Mesa's and Google's, PoCL's under its three names, and Intel's and others' for the CPU. */
   static const char *const starts[] = {"llvmpipe", "SwiftShader", "pthread-", "basic-", "cpu-"};

   for (unsigned i = 0; i < ARRAY_SIZE(starts); i++) {
      if (strncmp(name, starts[i], strlen(starts[i])) == 0)
         return true;
   }
   return strstr(name, " CPU") || strstr(name, " Processor");
}
