/* SPDX-License-Identifier: MIT */
#include <stdarg.h>
#include <stdio.h>

#include "formats/rgp/container.h"

enum tt_container
tt_container_of(struct tt_bytes bytes)
{
   if (bytes.size >= 4 && !memcmp(bytes.data, "B00P", 4))
      return TT_CONTAINER_B00P;
   if (bytes.size >= 8 && !memcmp(bytes.data, "AMD_RDF ", 8))
      return TT_CONTAINER_RDF;
   return TT_CONTAINER_RAW;
}

void
tt_capture_note(struct tt_capture *capture, enum tt_rule rule, struct tt_site site,
                const char *format, ...)
{
   struct tt_finding finding = {.rule = rule, .site = site};
   va_list arguments;

   if (capture->finding_counts[rule]++ >= TT_MAX_FINDINGS)
      return;

   va_start(arguments, format);
   tt_need(vasprintf(&finding.text, format, arguments) >= 0);
   va_end(arguments);
   tt_push(&capture->findings, finding);
}

const char *
tt_chunk_name(const struct tt_capture *capture, struct tt_site site)
{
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

void
tt_capture_init(struct tt_capture *capture, const struct tt_file *file,
                const struct tt_generation *generation)
{
   *capture = (struct tt_capture){.file = *file, .container = tt_container_of(file->bytes)};

   if (capture->container == TT_CONTAINER_B00P)
      tt_read_b00p(capture);
   else if (capture->container == TT_CONTAINER_RDF)
      tt_read_rdf(capture);
   else
      tt_add_payload(capture, (struct tt_payload){.bytes = file->bytes, .traced_unit = -1});

   gt_array_foreach(payload, &capture->payloads) {
      if (!payload->generation)
         payload->generation = tt_generation_find(capture->device.major);
      if (!payload->generation)
         payload->generation = generation;
   }
   tt_join_pipelines(capture);
}

void
tt_capture_finish(struct tt_capture *capture)
{
   gt_array_foreach(object, &capture->objects) {
      gt_array_foreach(function, &object->functions)
         free(function->name);
      gt_array_finish(&object->functions);
   }
   gt_array_foreach(finding, &capture->findings)
      free(finding->text);

   gt_array_finish(&capture->chunks);
   gt_array_finish(&capture->payloads);
   gt_array_finish(&capture->objects);
   gt_array_finish(&capture->loads);
   gt_array_finish(&capture->links);
   gt_array_finish(&capture->pipelines);
   gt_array_finish(&capture->submits);
   gt_array_finish(&capture->samples);
   gt_array_finish(&capture->findings);
   gt_map_finish(&capture->by_api_hash, NULL);
   gt_map_finish(&capture->by_object_hash, NULL);
   gt_map_finish(&capture->by_object, NULL);
}
