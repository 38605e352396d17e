/* SPDX-License-Identifier: MIT */
#include "top/ended.h"

#include "clock/host.h"
#include "export/survey.h"
#include "formats/progress.h"
#include "source.h"
#include "tool.h"
#include "top/update.h"

/* False after a message. */
static bool
find_last_second(const struct input *input, struct gt_time_range *range)
{
   struct survey survey;
   const bool is_read = survey_init(&survey, input, (struct gt_range){0});

   *range = gt_excerpt_range(input);
   if (!gt_is_excerpt(*range))
      *range =
         (struct gt_time_range){survey.events.from, MAX2(survey.events.to, survey.last_flight)};
   range->from = CLAMP(range->from, range->to - MIN2(range->to, (uint64_t)GT_SECOND), range->to);

   survey_finish(&survey);
   return is_read;
}

static bool
print_last_second(const struct input *input, const char *subject)
{
   struct gt_packets_result file;
   struct gt_time_range range;

   if (!find_last_second(input, &range))
      return false;

   struct meter *meter = meter_create(range.from, range.to);
   const bool is_read =
      gt_trace_read_from(input, &meter_visitor, &(struct meter_feed){meter}, &file);

   if (file.cut || file.damaged)
      meter_add_loss(meter, "the rest of a file that breaks off or is damaged");

   struct metered_second *second = meter_close_second(meter, range.to);
   char *title = format("%s has ended", subject);

   progress_end();
   if (is_read)
      update_print(second, title, (struct update_room){0}, stdout);
   free(title);
   metered_second_destroy(second);
   meter_destroy(meter);
   return is_read;
}

bool
top_print_ended(const char *path, const char *subject)
{
   struct input input;
   const struct source_kind *kind = source_open(&input, path, &SOURCE_DEFAULTS);
   if (!kind)
      return false;

   if (kind != &trace_source)
      gt_message("%s is not a trace of a program; 'gputap report' reads it", path);

   const bool is_printed = kind == &trace_source && print_last_second(&input, subject);
   input_close(&input);
   return is_printed;
}
