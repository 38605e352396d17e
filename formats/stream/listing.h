/* SPDX-License-Identifier: MIT */

/*
 * Between the formats, which find streams in a file, and the views, which print them.
 *
 * A format gives its verdicts, then its facts, then its submissions. Commands
 * belong to the verdict or submission before them. Findings can come at any
 * point. Nothing that a view is given outlives the call. Facts, titles and
 * findings may hold any bytes from the file; names and details are printable.
 */
#pragma once

#include "formats/stream/walk.h"

/* Another file that a bare stream can jump to. */
struct stream_extra {
   uint64_t address;
   struct stream_bytes bytes;
};

enum stream_nesting {
   STREAM_NESTING_AS_CAPTURED,
   STREAM_NESTING_OFF,
   STREAM_NESTING_ON,
};

/* The command line. Each vendor reads its own words, which are NULL unless given. */
struct stream_options {
   bool keeps_going;
   uint64_t address;
   GT_ARRAY(struct stream_extra) extras;

   const char *gen, *engine, *genxml;
   enum stream_nesting nesting;

   const char *gfx;
};

/* What an engine was doing when it hung. */
struct stream_verdict {
   const char *engine;
   bool has_address;
   uint64_t address; /* of the command if it was found, or else where the engine stood */
   const char *name; /* of the command; NULL if not known */

   /* Among the commands of that name, from 1. 0 if the walk did not reach it. */
   uint64_t ordinal, total;

   const char *const *lines; /* all of the above and more, for people; NULL ends them */
};

struct stream_listing {
   void (*verdict)(struct stream_listing *listing, const struct stream_verdict *verdict);
   void (*fact)(struct stream_listing *listing, const char *key, const char *value);
   void (*submission)(struct stream_listing *listing, const char *engine, const char *title);
   void (*command)(struct stream_listing *listing, const struct stream_dialect *dialect,
                   const struct stream_command *command, bool was_running);
   void (*finding)(struct stream_listing *listing, const struct stream_finding *finding);

   uint64_t dwords_left; /* for all submissions together */

   /* A message that waits until the listing has ended, so as not to land in one of its lines. */
   char last_word[256];
};

struct stream_format {
   bool (*recognises)(const struct input *input, const struct stream_options *options);

   /* False, after a message or with a last word, if the input or an option is unusable. */
   bool (*list)(const struct input *input, const struct stream_options *options,
                struct stream_listing *listing);
};

/* Lists the commands and findings of a route. Returns a bit for each kind of finding. */
unsigned stream_list_route(struct stream_listing *listing, const struct stream_route *route);

/* A finding about the file. */
void stream_list_damage(struct stream_listing *listing, const char *format, ...) GT_PRINTF(2, 3);

void stream_set_last_word(struct stream_listing *listing, const char *format, ...) GT_PRINTF(2, 3);

/* The command's flow and detail, each part after a space. */
void stream_describe(const struct stream_dialect *dialect, const struct stream_command *command,
                     struct stream_detail *detail);

const char *stream_finding_name(enum stream_finding_kind kind);
