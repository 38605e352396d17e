/* SPDX-License-Identifier: MIT */

/* The ways to print a listing. Each writes as it goes, and keeps no command. */
#pragma once

#include <stdio.h>

#include "formats/stream/listing.h"

struct command_count {
   char *name;
   uint64_t commands, dwords;
};

struct decode_view {
   struct stream_listing listing;

   /* At most once, and in place of the submissions. */
   void (*counts)(struct decode_view *view, const struct command_count *counts, uint32_t count);

   /* Completes the output, if there is any, and frees the view. */
   void (*destroy)(struct decode_view *view);

   uint64_t finding_count;
   struct stream_finding first_finding;
};

struct decode_view *text_view_create(FILE *out);
struct decode_view *json_view_create(FILE *out);

/* Counts the commands of all submissions, and passes the rest on. Owns `output`. */
struct decode_view *stats_view_create(struct decode_view *output);

/* For a view's finding(). */
static inline void
view_count_finding(struct decode_view *view, const struct stream_finding *finding)
{
   if (!view->finding_count++)
      view->first_finding = *finding;
}
