/* SPDX-License-Identifier: MIT */

/*
 * The calls that the layer intercepts. A function in this folder that is named
 * hook_Foo intercepts vkFoo and its aliases. generate/hooks.py makes the table,
 * the prototypes, and a routine hook for every other command that does GPU work.
 */
#pragma once

#include "core/api_tables.h"

enum hook_need {
   HOOK_ALWAYS,
   HOOK_WHEN_TRACED,
   HOOK_FOR_DRAWS, /* only legal inside a pass, so of no interest unless draws are listed */
};

struct hook {
   PFN_vkVoidFunction function; /* NULL: not intercepted */
   enum hook_need need;
};

/* One for each of api_commands. */
extern const struct hook hooks[];

#include "hooks/prototypes.h"
