/* SPDX-License-Identifier: MIT */
#include "trace/filter.h"

#include <fnmatch.h>

#include "formats/trace/reader.h"
#include "tool.h"

static void
note_slice(void *origin, const struct gt_read_slice *slice)
{
   *(uint64_t *)origin = MIN2(*(uint64_t *)origin, slice->start);
}

static void
note_span(void *origin, const struct gt_read_span *span)
{
   *(uint64_t *)origin = MIN2(*(uint64_t *)origin, span->start);
}

bool
filter_init(struct filter *filter, const struct input *input, const struct source_options *options)
{
   static const struct gt_trace_visitor visitor = {
      .slice = note_slice,
      .call = note_span,
      .frame = note_span,
   };
   const struct gt_time_range excerpt = gt_excerpt_range(input);
   uint64_t origin = UINT64_MAX;

   *filter = (struct filter){options, excerpt.from, excerpt.to, excerpt};
   if (!source_is_filtered_by_time(options))
      return true;

   if (gt_is_excerpt(excerpt)) {
      origin = excerpt.from;
   } else {
      input_expect_another_pass(input);
      if (!gt_trace_read_from(input, &visitor, &origin, &(struct gt_packets_result){0}))
         return false;
   }

   filter->from = add_counts(origin, options->from_ns);
   filter->to = MIN2(add_counts(origin, options->to_ns), excerpt.to);
   return true;
}

/* A name that was pasted from a report matches itself, whatever brackets it has. */
bool
filter_matches(const char *glob, const char *text)
{
   return strcmp(glob, text) == 0 || fnmatch(glob, text, 0) == 0;
}

bool
filter_matches_process(const char *glob, const struct gt_read_process *process)
{
   char *end;

   return filter_matches(glob, process->name) ||
          (strtoull(glob, &end, 10) == process->pid && !*end);
}
