/* SPDX-License-Identifier: MIT */
#include "record/gaps.h"

#include <stdarg.h>
#include <string.h>

#include "clock/host.h"
#include "output/timeline.h"
#include "tool.h"

void
gaps_add(struct gaps *gaps, const char *reason, uint64_t count, const char *format, ...)
{
   va_list arguments;

   va_start(arguments, format);
   char *text = format_list(format, arguments);
   va_end(arguments);

   gt_array_foreach(gap, &gaps->list) {
      if (strcmp(gap->text, text) == 0) {
         gap->count += count;
         free(text);
         return;
      }
   }
   need_memory(gt_array_push(&gaps->list, (struct trace_gap){reason, text, count}));
}

void
gaps_write(const struct gaps *gaps, FILE *file, uint32_t part)
{
   struct output_timeline *timeline = timeline_create_as_part(file, part, gt_now());

   gt_array_foreach(gap, &gaps->list)
      timeline_write_loss(timeline, gap->reason, gap->text, gap->count);
   if (gaps->note)
      timeline_write_note(timeline, gaps->note);
   timeline_destroy(timeline);
}

void
gaps_finish(struct gaps *gaps)
{
   gt_array_foreach(gap, &gaps->list)
      free(gap->text);
   gt_array_finish(&gaps->list);
}
