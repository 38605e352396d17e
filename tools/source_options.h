/* SPDX-License-Identifier: MIT */

/* The flags that report, diff and export share. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

struct input;
struct timeline_placement;
struct work_split;

#define MAX_CODE_FILES 64

/* The flags that concern a file's content. A kind ignores those that are not its own. */
struct source_options {
   const char *name, *process, *queue; /* globs, or NULL */
   uint64_t from_ns, to_ns;            /* since the file's first event; 0 and UINT64_MAX: all */

   const char *gfx;                  /* the generation of a raw thread trace, as typed, or NULL */
   const char *code[MAX_CODE_FILES]; /* its code objects, as typed; NULL after the last */
   bool check;                       /* report: apply the format's rules */
   bool waves;                       /* export: every single wave */

   const char *npu;        /* the Ethos-U product, where a log does not say; or NULL */
   const char *npu_events; /* its counters' events, likewise */
   const char *npu_clock;  /* its clock rate, likewise */

   const struct work_split *split; /* report: what splits the rows of work, or NULL */
   uint64_t frame;                 /* report: the one frame to show, or 0 */

   /* report: what will be shown, for a kind that can save the cost of the rest. */
   bool plots;
   const char *table; /* or NULL */
   uint32_t top;      /* 0: the view's default */

   const struct input *trace; /* export: a trace that is merged with this file, or NULL */
   struct timeline_placement *placement; /* export: where this trace goes, or NULL */
};

/* The options before any flag. */
#define SOURCE_DEFAULTS ((struct source_options){.to_ns = UINT64_MAX})

bool source_is_filtered_by_time(const struct source_options *options);
bool source_is_filtered(const struct source_options *options);

/* The subcommands that take a flag. */
enum source_use {
   SOURCE_REPORT = 1,
   SOURCE_DIFF = 2,
   SOURCE_EXPORT = 4,
   SOURCE_BENCH = 8,
};

/*
 * getopt_long() for a subcommand's own flags, which also takes those of the
 * options. Returns '?', after a message, for any mistake.
 */
int source_next_flag(int argc, char **argv, const char *letters, const struct option *own_flags,
                     enum source_use use, struct source_options *options);
void source_print_flags(enum source_use use);
