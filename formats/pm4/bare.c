/* SPDX-License-Identifier: MIT */
#include "formats/stream/bare.h"

#include <strings.h>

#include "formats/pm4/dialect.h"
#include "formats/pm4/formats.h"
#include "formats/pm4/names.h"

/*
 * Mesa's hang reports print each buffer where it runs, and without addresses: a
 * called one between two marks, and a chained one straight after the chain.
 */
struct report {
   struct stream_bare bare;
   bool is_mesas;
   uint32_t dwords_seen;
   uint64_t returns[STREAM_LEVELS];
   unsigned depth;
};

/* The INDIRECT_BUFFER that the reader has just finished, or NULL. */
static const uint32_t *
last_jump(const struct hex_reader *hex)
{
   const uint32_t *packet =
      hex->dwords.count >= PM4_IB_DWORDS ? gt_array_last(&hex->dwords) + 1 - PM4_IB_DWORDS : NULL;

   return packet &&
                (packet[0] & ~0xffu) == PM4_HEADER(PM4_LISTED_INDIRECT_BUFFER, PM4_IB_DWORDS - 1)
             ? packet
             : NULL;
}

static void
place_report_line(struct stream_bare *bare, struct hex_reader *hex, struct text_span line)
{
   struct report *report = container_of(bare, struct report, bare);
   const uint32_t *jump = last_jump(hex);
   const uint64_t target = jump ? (uint64_t)jump[2] << 32 | (jump[1] & ~3u) : 0;

   if (report->is_mesas && jump && (jump[3] & PM4_IB_CHAIN) &&
       report->dwords_seen != hex->dwords.count)
      hex->next = target;
   report->dwords_seen = hex->dwords.count;

   if (!span_take(&line, "----"))
      return;
   if (span_find(&line, "nested begin") && jump && report->depth < STREAM_LEVELS) {
      report->returns[report->depth++] = hex->next;
      hex->next = target;
   } else if (span_find(&line, "nested end") && report->depth) {
      hex->next = report->returns[--report->depth];
   } else if (span_find(&line, "begin")) {
      report->is_mesas = true;
   }
}

static bool
parse_level(const char *text, enum amd_level *level)
{
   const size_t prefix = strlen("GFX");

   for (*level = 0; *level < AMD_LEVEL_COUNT; ++*level) {
      if (!strcasecmp(text, amd_level_name(*level)) ||
          !strcmp(text, amd_level_name(*level) + prefix))
         return true;
   }
   gt_message("--gfx %s: expected 8, 9, 10, 10.3, 11, 11.5 or 12", text);
   return false;
}

/* No Intel command has the top bit of its header set, and every packet has. */
static bool
recognises(const struct input *input, const struct stream_options *options)
{
   uint32_t header;

   if (options->gen || !stream_bare_first_dword(input, &header))
      return false;

   const struct pm4_dialect pm4 = pm4_dialect(AMD_ANY_LEVEL);
   struct stream_command command;
   return options->gfx ||
          (pm4.base.identify(&pm4.base, header, &command) && strcmp(command.name, "UNKNOWN") != 0);
}

static bool
list(const struct input *input, const struct stream_options *options,
     struct stream_listing *listing)
{
   struct pm4_dialect pm4 = pm4_dialect(AMD_ANY_LEVEL);

   if (options->gfx && !parse_level(options->gfx, &pm4.level))
      return false;

   struct report report = {{
      .name = "PM4",
      .device = options->gfx ? amd_level_name(pm4.level) : NULL,
      .dialect = &pm4.base,
      .has_size = true,
      .before_line = place_report_line,
   }};
   return stream_list_bare(listing, &report.bare, input, options);
}

const struct stream_format amd_pm4_format = {recognises, list};
