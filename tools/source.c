/* SPDX-License-Identifier: MIT */
#include "source.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analysis/costs.h"
#include "output/views.h"
#include "tool.h"

static const struct source_kind *
find_kind(const struct input *input, const struct source_options *options)
{
   /* A raw thread trace has no signature, so it is asked last. Any folder passes for a trace's. */
   const struct source_kind *const kinds[] = {&trace_source, &ethosu_source, &thread_trace_source};

   if (input->is_folder && thread_trace_source.recognises(input, options))
      return &thread_trace_source;

   for (unsigned i = 0; i < ARRAY_SIZE(kinds) && (input->size || input->is_folder); i++) {
      if (kinds[i]->recognises(input, options))
         return kinds[i];
   }
   return NULL;
}

const struct source_kind *
source_identify(const struct input *input, const struct source_options *options)
{
   const struct source_kind *kind = find_kind(input, options);

   if (!kind && !input->size)
      gt_message("%s is empty", input->path);
   else if (!kind)
      gt_message("%s is not a trace, an .rgp capture or an Ethos-U log; a raw thread trace needs "
                 "--gfx, and 'gputap decode' reads command streams",
                 input->path);
   return kind;
}

bool
source_may_be_replaced(const char *path, const struct source_kind *by)
{
   struct stat status;
   struct input input;

   if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, R_OK) != 0 ||
       !input_open(&input, path))
      return true;

   /* A log is searched to its end, which a long page is spared. */
   const struct source_kind *kind =
      html_is_our_page(input.data, input.size) ? NULL : find_kind(&input, &SOURCE_DEFAULTS);
   input_close(&input);
   if (kind && kind != by)
      gt_message("%s is a recording (%s) and is not overwritten; the output's name comes first",
                 path, kind->name);
   return !kind || kind == by;
}

const struct source_kind *
source_open(struct input *input, const char *path, const struct source_options *options)
{
   if (!input_open(input, path))
      return NULL;

   const struct source_kind *kind = source_identify(input, options);
   if (!kind)
      input_close(input);
   return kind;
}

bool
source_measure_run(const struct source_kind *kind, const struct input *input,
                   const struct source_options *options, struct costs *costs)
{
   if (kind->measure(input, options, costs) == EXIT_UNUSABLE)
      return false;

   /* A run that crashed at its start must not pass for a fast one. */
   const bool has_work = costs_end_run(costs);
   if (!has_work)
      gt_message("%s has no timed work%s", input->path,
                 source_is_filtered(options) ? " that passes the filters" : "");
   return has_work;
}
