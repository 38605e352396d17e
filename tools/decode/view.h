/* SPDX-License-Identifier: MIT */

/* The ways to print a listing. Each writes as it goes, and keeps no command. */
#pragma once

#include <stdio.h>

#include "formats/stream/listing.h"

struct command_count {
   char *name;
   uint64_t commands, dwords;
};

struct view {
   struct stream_listing listing;

   /* At most once, and in place of the submissions. */
   void (*counts)(struct view *view, const struct command_count *counts, uint32_t count);

   /* Completes the output, if there is any, and frees the view. */
   void (*destroy)(struct view *view);

   uint64_t finding_count;
   struct stream_finding first_finding;
};

struct view *text_view_create(FILE *out);
struct view *json_view_create(FILE *out);

/* Counts the commands of all submissions, and passes the rest on. Owns `output`. */
struct view *stats_view_create(struct view *output);

/* For a view's finding(). */
static inline void
view_count_finding(struct view *view, const struct stream_finding *finding)
{
   if (!view->finding_count++)
      view->first_finding = *finding;
}
