/* SPDX-License-Identifier: MIT */

/*
 * Tells a running number, as in "frame 17", from one that is part of a name, as in "layer 17".
 * A running number has many values, and none of them comes back once later ones have been used.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The name with N for its numbers, allocated; or NULL if it has none. */
char *numbering_pattern(const char *name);

/* Of the names of one pattern. All zeroes is a fresh one. */
struct numbering {
   uint32_t names;
   uint64_t firsts, returns, executions; /* in this run */
   bool is_running;                      /* which is final */
};

/* Where a name was first used. All zeroes is nowhere. */
struct numbering_mark {
   uint32_t run, process;
   uint64_t place;
};

void numbering_add(struct numbering *numbering, struct numbering_mark *mark, uint32_t run,
                   uint32_t process);
void numbering_end_run(struct numbering *numbering, bool is_container);
