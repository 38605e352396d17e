/* SPDX-License-Identifier: MIT */
/* A kernel's sizes, as a trace gives them. */

#pragma once

#include <inttypes.h>
#include <stdio.h>

#include "timing/command.h"

/* Each pointer may be NULL, or point into the struct itself. */
struct kernel_launch {
   const uint32_t *grid, *workgroup;
   const char *global_size; /* only if those two do not say it */

   uint32_t groups[3];
   char text[64];
};

/* Perfetto's grid counts workgroups. Returns whether that says all about the global size. */
static GT_INLINE bool
count_groups(const struct command_size *size, unsigned axis, uint32_t grid[3])
{
   if (size->global[axis] == size->local[axis]) {
      grid[axis] = 1;
      return true;
   }

   const uint64_t whole = size->global[axis] / size->local[axis];
   const bool has_rest = size->global[axis] % size->local[axis];

   grid[axis] = whole;
   if (likely(!has_rest) && likely(whole <= UINT32_MAX))
      return true;

   grid[axis] = MIN2(whole + has_rest, UINT32_MAX);
   return false;
}

static inline bool
find_grid(const struct command_size *size, uint32_t grid[3])
{
   const bool x = count_groups(size, 0, grid), y = count_groups(size, 1, grid);
   return count_groups(size, 2, grid) && x && y;
}

static GT_INLINE void
kernel_launch_init(struct kernel_launch *launch, const struct command_size *size)
{
   const bool has_workgroup = size->local[0] && size->local[1] && size->local[2];

   launch->workgroup = has_workgroup ? size->local : NULL;
   launch->grid = has_workgroup && size->global[0] ? launch->groups : NULL;
   launch->global_size = NULL;

   if (size->global[0] && !(has_workgroup && find_grid(size, launch->groups))) {
      snprintf(launch->text, sizeof(launch->text), "%" PRIu64 "x%" PRIu64 "x%" PRIu64,
               size->global[0], size->global[1], size->global[2]);
      launch->global_size = launch->text;
   }
}
