/* SPDX-License-Identifier: MIT */
#include "trace/brief.h"

#include <string.h>

#include "output/views.h"
#include "trace/tables.h"

#define BRIEF_ROWS 10

static bool
goes_on(void *found, struct pb_message packet)
{
   return !*(bool *)found;
}

static void
find_slice(void *found, const struct gt_read_slice *slice)
{
   *(bool *)found = true;
}

static void
find_loss(void *found, const struct gt_read_loss *loss)
{
   *(bool *)found = true;
}

static void
find_stall(void *found, const struct gt_read_instant *instant)
{
   *(bool *)found |= strcmp(instant->name, GT_EVENT_FLIGHT) == 0;
}

bool
trace_holds_work(const char *path)
{
   static const struct gt_trace_visitor visitor = {
      .packet = goes_on,
      .slice = find_slice,
      .loss = find_loss,
      .instant = find_stall,
   };
   bool found = false;

   gt_trace_read(path, &visitor, &found, &(struct gt_packets_result){0});
   return found;
}

bool
trace_print_brief(const char *path, FILE *out)
{
   struct summary summary;
   if (!summary_init(&summary, path))
      return false;

   struct document *document = document_create(path, trace_source.name);
   describe_run(document, &summary);
   describe_findings(document, &summary);
   describe_work(document, &summary);
   describe_unfinished(document, &summary);
   describe_queues(document, &summary);
   describe_frames(document, &summary);
   describe_recording(document, &summary);
   document_print_text(document, out, BRIEF_ROWS);

   document_destroy(document);
   summary_finish(&summary);
   return true;
}
