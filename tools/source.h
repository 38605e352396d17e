/* SPDX-License-Identifier: MIT */

/*
 * The kinds of file that report, diff and export read. Each kind is a table of
 * functions that turn a file into something which knows nothing of that kind:
 * a document to print, costs to compare, or tracks to write.
 */
#pragma once

#include <getopt.h>

#include "input.h"

struct costs;
struct document;
struct timeline;

/* The flags that concern a file's content. A kind ignores those that are not its own. */
struct source_options {
   const char *name, *process, *queue; /* globs, or NULL */
   uint64_t from_ns, to_ns;            /* since the file's first event; 0 and UINT64_MAX: all */

   const char *gfx; /* the generation of a raw thread trace, as typed, or NULL */
   bool check;      /* report: apply the format's rules */
   bool waves;      /* export: every single wave */

   const char *npu;        /* the Ethos-U product, where a log does not say; or NULL */
   const char *npu_events; /* its counters' events, likewise */
   const char *npu_clock;  /* its clock rate, likewise */

   bool plots; /* report: whether plots will be shown, for a kind that can save their cost */

   const char *trace; /* export: the path of a trace that is merged with this file, or NULL */
};

/* The functions that take an output return an exit status, after a message if it is 2. */
struct source_kind {
   const char *name; /* "kind" in JSON */

   bool (*recognises)(const struct input *input, const struct source_options *options);
   int (*report)(const struct input *input, const struct source_options *options,
                 struct document *document);
   int (*measure)(const struct input *input, const struct source_options *options,
                  struct costs *costs);
   int (*export)(const struct input *input, const struct source_options *options,
                 struct timeline *timeline);
};

extern const struct source_kind trace_source, thread_trace_source, ethosu_source;

/* The kind of this file, by its content. NULL, after a message, if it is of none. */
const struct source_kind *source_identify(const struct input *input,
                                          const struct source_options *options);

/* Opens a file and finds its kind. NULL, after a message and with nothing to close, if it fails. */
const struct source_kind *source_open(struct input *input, const char *path,
                                      const struct source_options *options);

/*
 * False, after a message, if the path holds a recording of another kind than the
 * output's (or NULL), as when a user has left out the output's name.
 */
bool source_may_be_replaced(const char *path, const struct source_kind *by);

/* The options before any flag. */
#define SOURCE_DEFAULTS ((struct source_options){.to_ns = UINT64_MAX})

bool source_is_filtered(const struct source_options *options);

/* The subcommands that take a flag. */
enum source_use {
   SOURCE_REPORT = 1,
   SOURCE_DIFF = 2,
   SOURCE_EXPORT = 4,
};

/*
 * getopt_long() for a subcommand's own flags, which also takes those of the
 * options. Returns '?', after a message, for any mistake.
 */
int source_next_flag(int argc, char **argv, const char *letters, const struct option *own_flags,
                     enum source_use use, struct source_options *options);
void source_print_flags(enum source_use use);
