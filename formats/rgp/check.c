/* SPDX-License-Identifier: MIT */

/* RGP is closed. These rules are what the writers of .rgp files have found that it needs. */
#include <inttypes.h>

#include "formats/rgp/analysis.h"
#include "formats/rgp/container.h"

#define MAX_SHADER_GAP (64 << 10) /* Mesa warns from here on */
#define LDS_BYTES_PER_CU (64 << 10)

#define HASH_FORMAT "%016" PRIx64 ":%016" PRIx64
#define HASH_ARGUMENTS(hash) (hash).low, (hash).high

const struct tt_rule_name tt_rule_names[TT_RULE_COUNT] = {
   [TT_RULE_STRUCTURE] = {"structure", "may not open the file"},
   [TT_RULE_LIMIT] = {"limit", NULL},
   [TT_RULE_CHUNKS] = {"chunks", "may not open the file"},
   [TT_RULE_CLOCKS] = {"clocks", "makes nothing of the trace"},
   [TT_RULE_INSTRUMENTATION] = {"instrumentation", "shows barriers wrongly"},
   [TT_RULE_BINDS] = {"binds", "crashes"},
   [TT_RULE_BARRIERS] = {"barriers", "crashes, or mismatches barriers"},
   [TT_RULE_ADJACENT] = {"adjacent", "may not load the file"},
   [TT_RULE_HASHES] = {"hashes", "shows no ISA"},
   [TT_RULE_METADATA] = {"metadata", "rejects the code object"},
   [TT_RULE_UNITS] = {"units", "shows wrong figures"},
   [TT_RULE_TIMESTAMP] = {"timestamp", "ignores the engine"},
   [TT_RULE_RDNA] = {"rdna", "refuses it after the 2023-10 release"},
   [TT_RULE_EVENTS] = {"events", "has refused such files"},
};

static void
check_device(struct tt_capture *capture)
{
   const struct tt_device *device = &capture->device;

   if (!capture->api)
      tt_capture_note(capture, TT_RULE_CHUNKS, (struct tt_site){0}, "there is no API info");
   if (!capture->payloads.count)
      tt_capture_note(capture, TT_RULE_CHUNKS, (struct tt_site){0}, "there is no SQTT data");
   if (!device->site.chunk) {
      tt_capture_note(capture, TT_RULE_CHUNKS, (struct tt_site){0}, "there is no ASIC info");
      return;
   }

   if (!device->shader_hz)
      tt_capture_note(capture, TT_RULE_CLOCKS, device->clocks_site, "the shader clock is 0");
   if (!device->memory_hz)
      tt_capture_note(capture, TT_RULE_CLOCKS, tt_site_at(device->clocks_site, 8),
                      "the memory clock is 0");
   if (device->lds_bytes > LDS_BYTES_PER_CU && device->major >= 10)
      tt_capture_note(capture, TT_RULE_UNITS, device->lds_site,
                      "%u bytes of LDS is the size for a workgroup processor, not for a CU",
                      device->lds_bytes);
   if (!device->major)
      tt_capture_note(capture, TT_RULE_STRUCTURE, device->level_site,
                      "the GPU's generation is not a known one");
   else if (device->major < 10)
      tt_capture_note(capture, TT_RULE_RDNA, device->level_site, "GFX%u is older than RDNA",
                      device->major);
}

static void
check_object(struct tt_capture *capture, const struct tt_code_object *object, struct gt_map *loaded,
             struct gt_map *used)
{
   const uint64_t key = tt_hash_key(object->hash);

   if (object->widest_gap > MAX_SHADER_GAP)
      tt_capture_note(capture, TT_RULE_ADJACENT, object->site,
                      "two shaders of the code object lie %" PRIu64 " bytes apart",
                      object->widest_gap);

   /* Of a pipeline's several objects only one need have metadata, and HSA's has other keys. */
   if (object->is_for_pal && (object->has_metadata || !capture->links.count)) {
      if (!object->has_spill_threshold)
         tt_capture_note(capture, TT_RULE_METADATA, object->site,
                         "the metadata lacks .spill_threshold");
      if (!object->has_user_data_limit)
         tt_capture_note(capture, TT_RULE_METADATA, object->site,
                         "the metadata lacks .user_data_limit");
   }

   if (!key) {
      tt_capture_note(capture, TT_RULE_HASHES, object->site, "the code object has no hash");
      return;
   }
   if (!tt_map_get(loaded, key))
      tt_capture_note(capture, TT_RULE_HASHES, object->site,
                      "no loader event has the code object's hash " HASH_FORMAT,
                      HASH_ARGUMENTS(object->hash));
   if (!tt_map_get(used, key))
      tt_capture_note(capture, TT_RULE_HASHES, object->site,
                      "no correlation record has the code object's hash " HASH_FORMAT,
                      HASH_ARGUMENTS(object->hash));
}

static void
check_pipelines(struct tt_capture *capture)
{
   struct gt_map loaded = {0}, used = {0};

   gt_array_foreach(pipeline, &capture->pipelines) {
      tt_map_put(&used, tt_hash_key(pipeline->hash), 1);
      if (!tt_hash_key(pipeline->hash))
         tt_capture_note(capture, TT_RULE_HASHES, pipeline->site, "the pipeline's hash is 0");
      else if (!pipeline->object)
         tt_capture_note(capture, TT_RULE_HASHES, pipeline->site,
                         "no code object has the pipeline's hash " HASH_FORMAT,
                         HASH_ARGUMENTS(pipeline->hash));
   }
   gt_array_foreach(link, &capture->links)
      tt_map_put(&used, tt_hash_key(link->object), 1);

   gt_array_foreach(load, &capture->loads) {
      tt_map_put(&loaded, tt_hash_key(load->hash), 1);
      if (!tt_find_object(capture, load->hash))
         tt_capture_note(capture, TT_RULE_HASHES, load->site,
                         "no code object has the loader event's hash " HASH_FORMAT,
                         HASH_ARGUMENTS(load->hash));
   }
   gt_array_foreach(object, &capture->objects) {
      if (object->is_elf)
         check_object(capture, object, &loaded, &used);
   }

   gt_map_finish(&loaded, NULL);
   gt_map_finish(&used, NULL);
}

/* A description counts CUs where it should count workgroup processors, which are pairs of them. */
static bool
names_a_cu(const struct tt_device *device, const struct tt_stream *stream)
{
   const struct tt_payload *payload = stream->payload;
   const unsigned cus =
      payload->engine < ARRAY_SIZE(device->cu_masks) ? device->cu_masks[payload->engine] : 0;

   if (!stream->generation || !stream->generation->is_rdna || payload->traced_unit <= 0)
      return false;
   if (stream->header.present && stream->header.unit &&
       stream->header.unit == payload->traced_unit / 2)
      return true;
   return cus && !((uint64_t)cus >> MIN2(2 * payload->traced_unit, 32));
}

static void
check_stream(struct tt_capture *capture, const struct tt_stream *stream)
{
   const struct tt_payload *payload = stream->payload;

   if (payload->description.chunk && payload->instrumentation != 1)
      tt_capture_note(capture, TT_RULE_INSTRUMENTATION, payload->description,
                      "the instrumentation specification is %u, not 1", payload->instrumentation);
   if (names_a_cu(&capture->device, stream))
      tt_capture_note(capture, TT_RULE_UNITS, payload->description,
                      "traced unit %" PRId64 " is a CU, not a workgroup processor",
                      payload->traced_unit);

   if (stream->state != TT_STREAM_DECODED)
      tt_capture_note(capture, TT_RULE_TIMESTAMP, payload->site,
                      "the stream of engine %u is undecodable", payload->engine);
   else if (!stream->is_anchored)
      tt_capture_note(capture, TT_RULE_TIMESTAMP, payload->site,
                      "the stream of engine %u has lost its start, with the first timestamp",
                      payload->engine);
}

/* Every engine has the same markers, and one finding for each is enough. */
static void
check_markers(struct tt_analysis *analysis)
{
   struct tt_capture *capture = &analysis->capture;
   struct gt_map binds = {0};

   gt_array_foreach(engine, &analysis->engines) {
      const struct tt_payload *payload = engine->stream.payload;
      const bool barriers_are_noted = capture->finding_counts[TT_RULE_BARRIERS];

      gt_array_foreach(suspect, &engine->stream.suspects) {
         const struct tt_site site =
            tt_site_at(payload->site, payload->is_compressed ? 0 : suspect->offset);

         if (suspect->kind != TT_SUSPECT_BIND) {
            if (!barriers_are_noted)
               tt_capture_note(capture, TT_RULE_BARRIERS, site,
                               suspect->kind == TT_SUSPECT_NESTED_BARRIER
                                  ? "a barrier starts inside another"
                                  : "a layout transition is outside any barrier");
         } else if (capture->container != TT_CONTAINER_RAW &&
                    !tt_find_pipeline(capture, suspect->value) &&
                    !tt_map_get(&binds, suspect->value)) {
            tt_map_put(&binds, suspect->value, 1);
            tt_capture_note(capture, TT_RULE_BINDS, site,
                            "pipeline %016" PRIx64 " is bound, and has no correlation record",
                            suspect->value);
         }
      }
   }
   gt_map_finish(&binds, NULL);
}

void
tt_check(struct tt_analysis *analysis)
{
   struct tt_capture *capture = &analysis->capture;
   bool has_work = false;

   if (capture->container != TT_CONTAINER_RAW) {
      check_device(capture);
      check_pipelines(capture);
   }
   gt_array_foreach(engine, &analysis->engines)
      check_stream(capture, &engine->stream);
   check_markers(analysis);

   gt_array_foreach(event, &analysis->events)
      has_work |= tt_is_work(event);
   if (!has_work && capture->payloads.count)
      tt_capture_note(capture, TT_RULE_EVENTS, capture->payloads.items[0].site,
                      "no stream has a draw or a dispatch");
}
