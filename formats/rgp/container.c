/* SPDX-License-Identifier: MIT */
#include "formats/rgp/container.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

void
tt_capture_note(struct tt_capture *capture, enum tt_rule rule, struct tt_site site,
                const char *format, ...)
{
   assert(rule < TT_RULE_COUNT);

   struct tt_finding finding = {.rule = rule, .site = site};
   va_list arguments;

   if (capture->finding_counts[rule]++ >= TT_MAX_FINDINGS)
      return;

   va_start(arguments, format);
   need_memory(vasprintf(&finding.text, format, arguments) >= 0);
   va_end(arguments);
   tt_push(&capture->findings, finding);
}

const char *
tt_chunk_name(const struct tt_capture *capture, struct tt_site site)
{
   assert(site.chunk <= capture->chunks.count);

   return site.chunk ? capture->chunks.items[site.chunk - 1].name : "file";
}

bool
tt_has_room(struct tt_capture *capture, uint32_t count, uint32_t limit, const char *what,
            struct tt_site site)
{
   if (count >= limit && !capture->finding_counts[TT_RULE_LIMIT])
      tt_capture_note(capture, TT_RULE_LIMIT, site, "more than %u %s; the rest is not read", limit,
                      what);
   return count < limit;
}

void
tt_add_payload(struct tt_capture *capture, struct tt_payload payload)
{
   if (!payload.is_compressed)
      payload.size = payload.bytes.size;
   if (tt_has_room(capture, capture->payloads.count, TT_MAX_STREAMS, "streams", payload.site))
      tt_push(&capture->payloads, payload);
}

const struct tt_generation *
tt_generation_of_version(uint32_t version)
{
   static const uint8_t numbers[] = {[5] = 8, [6] = 9, [7] = 10, [11] = 11, [12] = 12};

   return version < ARRAY_SIZE(numbers) ? tt_generation_find(numbers[version]) : NULL;
}

void
tt_read_cu_masks(struct tt_device *device, struct tt_bytes masks)
{
   for (size_t i = 0; i < ARRAY_SIZE(device->cu_masks); i++)
      device->cu_masks[i] = tt_u16(masks, 4 * i) | tt_u16(masks, 4 * i + 2);
}
