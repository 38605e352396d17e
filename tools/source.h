/* SPDX-License-Identifier: MIT */

/*
 * The kinds of file that report, diff and export read. Each kind is a table of
 * functions that turn a file into something which knows nothing of that kind:
 * a document to print, costs to compare, or tracks to write.
 */
#pragma once

#include "formats/input.h"
#include "source_options.h"

struct costs;
struct document;
struct output_timeline;

/* The functions that take an output return an exit status, after a message if it is 2. */
struct source_kind {
   const char *name; /* "kind" in JSON */

   bool (*recognises)(const struct input *input, const struct source_options *options);
   int (*report)(const struct input *input, const struct source_options *options,
                 struct document *document);
   int (*measure)(const struct input *input, const struct source_options *options,
                  struct costs *costs);
   int (*export)(const struct input *input, const struct source_options *options,
                 struct output_timeline *timeline);
};

extern const struct source_kind trace_source, thread_trace_source, ethosu_source;

/* The kind of this file, by its content. NULL, after a message, if it is of none. */
const struct source_kind *source_identify(const struct input *input,
                                          const struct source_options *options);

/* Opens a file and finds its kind. NULL, after a message and with nothing to close, if it fails. */
const struct source_kind *source_open(struct input *input, const char *path,
                                      const struct source_options *options);

/* Adds the file to the costs as one run. False, after a message, also if it has no timed work. */
bool source_measure_run(const struct source_kind *kind, const struct input *input,
                        const struct source_options *options, struct costs *costs);

/*
 * False, after a message, if the path holds a recording of another kind than the
 * output's (or NULL), as when a user has left out the output's name.
 */
bool source_may_be_replaced(const char *path, const struct source_kind *by);
