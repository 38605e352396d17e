/* SPDX-License-Identifier: MIT */
#include "formats/rgp/container.h"
#include "formats/rgp/files.h"

enum tt_container
tt_container_of(struct tt_bytes bytes)
{
   if (bytes.size >= 4 && !memcmp(bytes.data, "B00P", 4))
      return TT_CONTAINER_B00P;
   /* The format had another name at first, and the same layout. */
   if (bytes.size >= 8 &&
       (!memcmp(bytes.data, "AMD_RDF ", 8) || !memcmp(bytes.data, "RTA_DATA", 8)))
      return TT_CONTAINER_RDF;
   return TT_CONTAINER_RAW;
}

void
tt_capture_init(struct tt_capture *capture, const struct input *input,
                const struct tt_generation *generation)
{
   const struct tt_bytes bytes = {input->data, input->size};

   *capture =
      (struct tt_capture){.input = input, .bytes = bytes, .container = tt_container_of(bytes)};

   if (capture->container == TT_CONTAINER_B00P)
      tt_read_b00p(capture);
   else if (capture->container == TT_CONTAINER_RDF)
      tt_read_rdf(capture);
   else if (!input->is_folder)
      tt_add_payload(capture, (struct tt_payload){.bytes = bytes, .traced_unit = -1});
   if (capture->container == TT_CONTAINER_RAW)
      tt_read_rocprof_files(capture);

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
   gt_array_foreach(object, &capture->objects)
      tt_code_object_finish(object);
   tt_close_files(capture);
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
