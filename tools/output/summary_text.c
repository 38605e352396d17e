/* SPDX-License-Identifier: MIT */
#include "output/summary_text.h"

#include <inttypes.h>

#include "util/text.h"

/* Returned by value, so that several can stand in one printf. */
struct text {
   char chars[4200];
};

struct figure {
   char chars[32];
};

static struct text
escaped(const char *name)
{
   struct text text;
   gt_text_escape(text.chars, sizeof(text.chars), name);
   return text;
}

static struct figure
duration(uint64_t ns)
{
   static const char *const units[] = {"ns", "us", "ms", "s"};
   struct figure figure;
   double value = (double)ns;
   unsigned unit = 0;

   for (; value >= 999.995 && unit < ARRAY_SIZE(units) - 1; unit++)
      value /= 1000;
   snprintf(figure.chars, sizeof(figure.chars), "%.*f %s", unit ? 2 : 0, value, units[unit]);
   return figure;
}

static double
percent(uint64_t part, uint64_t whole)
{
   return whole ? 100 * (double)part / (double)whole : 0;
}

static const char *
plural(uint64_t count)
{
   return count == 1 ? "" : "s";
}

static void
print_heading(FILE *out, const struct summary *summary)
{
   fprintf(out, "%s:", escaped(summary->path).chars);
   gt_array_foreach(process, &summary->processes.rows) {
      fprintf(out, "%s %s", process == summary->processes.rows.items ? "" : ",",
              escaped((*process)->name).chars);
      if ((*process)->count > 1)
         fprintf(out, " (%" PRIu64 " processes)", (*process)->count);
   }

   if (summary->frame_count)
      fprintf(out, "; %" PRIu64 " frame%s, mean %s", summary->frame_count,
              plural(summary->frame_count),
              duration(summary->frames_ns / summary->frame_count).chars);
   fputs(summary->slice_count ? "\n" : "; no GPU work\n", out);
}

void
summary_print_devices(FILE *out, const struct summary *summary)
{
   gt_array_foreach(device, &summary->devices.rows) {
      fprintf(out, "  %s\n    clock: %s, error %s\n", escaped((*device)->name).chars,
              escaped((*device)->method).chars, duration((*device)->error_ns).chars);
   }
}

static void
print_work_row(FILE *out, const struct summary *summary, const struct row *row)
{
   fprintf(
      out, "%9" PRIu64 " %10s %10s %5.1f%%  %-14s  %s", row->count, duration(row->total_ns).chars,
      duration(row->count ? row->total_ns / row->count : 0).chars,
      percent(row->total_ns, summary->busy_ns), gt_stage_name(row->kind), escaped(row->name).chars);

   if (row->bytes && row->total_ns)
      fprintf(out, "  (%" PRIu64 " bytes, %.3g GB/s)", row->bytes,
              (double)row->bytes / (double)row->total_ns);
   if (row->approximate)
      fputs("  (approximate)", out);
   if (row->untimed)
      fprintf(out, "  (%" PRIu64 " untimed)", row->untimed);
   fputc('\n', out);
}

/* Command buffers and labels contain other work, so their shares do not add up with its. */
static void
print_work(FILE *out, const struct summary *summary, bool containers, uint32_t max_rows)
{
   uint64_t seen = 0;

   gt_array_foreach(row, &summary->work.rows) {
      if (((*row)->kind == GT_STAGE_COMMAND_BUFFER || (*row)->kind == GT_STAGE_LABEL) != containers)
         continue;

      if (!seen)
         fprintf(out, "\n%9s %10s %10s %6s  %-14s  %s\n", "count", "total", "mean", "share",
                 containers ? "container" : "work", "name");
      if (seen++ < max_rows)
         print_work_row(out, summary, *row);
   }
   if (seen > max_rows)
      fprintf(out, "%9s and %" PRIu64 " more: see 'gputap report'\n", "", seen - max_rows);
}

static void
print_queues(FILE *out, const struct summary *summary)
{
   if (!summary->queues.rows.count)
      return;

   const uint64_t span = summary->last_ns - summary->first_ns;
   fprintf(out, "\n%20s %17s  queue\n", "busy", "of the run");
   gt_array_foreach(queue, &summary->queues.rows) {
      fprintf(out, "%20s %16.1f%%  %s\n", duration((*queue)->total_ns).chars,
              percent((*queue)->total_ns, span), escaped((*queue)->name).chars);
   }
}

void
summary_print_losses(FILE *out, const struct summary *summary)
{
   gt_array_foreach(loss, &summary->losses.rows)
      fprintf(out, "  left out: %" PRIu64 " x %s\n", (*loss)->count, escaped((*loss)->name).chars);
}

static void
print_caveats(FILE *out, const struct summary *summary, uint32_t max_rows)
{
   const struct gt_packets_result *file = &summary->file;

   if (summary->losses.rows.count || summary->unfinished.rows.count || summary->notes.rows.count ||
       file->cut || file->damaged)
      fputc('\n', out);

   summary_print_losses(out, summary);
   for (uint32_t i = 0; i < MIN2(summary->unfinished.rows.count, max_rows); i++) {
      const struct row *row = summary->unfinished.rows.items[i];
      fprintf(out, "  unfinished: %" PRIu64 " x %s %s\n", row->count, gt_stage_name(row->kind),
              escaped(row->name).chars);
   }
   gt_array_foreach(note, &summary->notes.rows)
      fprintf(out, "  note: %s\n", escaped((*note)->name).chars);

   if (file->cut)
      fputs("  note: the trace is cut short inside a packet; all before it was read\n", out);
   if (file->damaged)
      fputs("  note: the trace is damaged; only what precedes the damage was read\n", out);
}

void
summary_print(FILE *out, const struct summary *summary, uint32_t max_rows)
{
   print_heading(out, summary);
   summary_print_devices(out, summary);
   print_work(out, summary, false, max_rows);
   print_work(out, summary, true, max_rows);
   print_queues(out, summary);
   print_caveats(out, summary, max_rows);
}
