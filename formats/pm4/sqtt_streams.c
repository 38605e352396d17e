/* SPDX-License-Identifier: MIT */

/* Runs the layer's own stream builders for a chip that need not be present. */
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "amd/sqtt.h"
#include "formats/pm4/dialect.h"
#include "formats/pm4/formats.h"
#include "formats/pm4/names.h"
#include "formats/stream/image.h"

/* libdrm picks the real one, from GFX9 in the upper half of the address space. */
#define BUFFER_ADDRESS 0x100200000ull
#define UPPER_HALF 0xffff800000000000ull

/* Each with nothing fused off. */
/* clang-format off */
static const struct known_chip {
   const char *name;
   uint8_t family, revision;
   uint8_t engines, arrays, cus_per_array;
} chips[] = {
   {"polaris10", 0x82, 0x51, 4, 1,  9},
   {"polaris11", 0x82, 0x5a, 2, 1,  8},
   {"vega10",    0x8d, 0x01, 4, 1, 16},
   {"vega20",    0x8d, 0x28, 4, 1, 16},
   {"raven",     0x8e, 0x01, 1, 1, 11},
   {"renoir",    0x8e, 0x91, 1, 1,  8},
   {"navi10",    0x8f, 0x03, 2, 2, 10},
   {"navi14",    0x8f, 0x14, 1, 2, 12},
   {"navi21",    0x8f, 0x29, 4, 2, 10},
   {"navi22",    0x8f, 0x32, 2, 2, 10},
   {"navi23",    0x8f, 0x3c, 2, 2,  8},
   {"vangogh",   0x90, 0x01, 1, 1,  8},
   {"rembrandt", 0x92, 0x01, 1, 2,  6},
   {"navi31",    0x91, 0x01, 6, 2,  8},
   {"navi32",    0x91, 0x20, 3, 2, 10},
   {"navi33",    0x91, 0x10, 2, 2,  8},
   {"phoenix",   0x94, 0x01, 1, 2,  6},
   {"gfx1150",   0x96, 0x11, 1, 2,  8},
   {"gfx1151",   0x96, 0xc0, 2, 2, 10},
   {"gfx1200",   0x98, 0x40, 2, 2,  8},
   {"gfx1201",   0x98, 0x51, 4, 2,  8},
};
/* clang-format on */

static const struct known_chip *
find_chip(const char *name)
{
   struct stream_detail names = {0};

   for (unsigned i = 0; i < ARRAY_SIZE(chips); i++) {
      if (!strcasecmp(name, chips[i].name))
         return &chips[i];
   }

   for (unsigned i = 0; i < ARRAY_SIZE(chips); i++) {
      detail_add(&names, i ? ", " : "");
      detail_add(&names, chips[i].name);
   }
   gt_message("--sqtt-streams %s: expected one of %s", name, detail_string(&names));
   gt_array_finish(&names.text);
   return NULL;
}

static void
list_stream(struct stream_listing *listing, const struct pm4 *pm4, const char *title)
{
   const struct stream_bytes bytes = {(const uint8_t *)pm4->dwords, pm4->count * sizeof(uint32_t)};
   const struct pm4_dialect dialect = pm4_dialect(pm4->chip->level);
   struct stream_image image;

   stream_image_init(&image);
   stream_image_add(&image, 0, bytes);
   listing->submission(listing, pm4->queue == AMD_QUEUE_GRAPHICS ? "graphics" : "compute", title);
   stream_list_route(listing,
                     &(struct stream_route){&dialect.base, &image.memory, {0, bytes.size}});
   stream_image_finish(&image);
}

static void
list_queue(struct stream_listing *listing, const struct amd_chip *chip, enum amd_queue queue,
           const struct amd_sqtt_buffer *buffer)
{
   struct pm4 start = {chip, queue}, stop = start, disarm = start;

   amd_sqtt_start(&start, buffer);
   amd_sqtt_stop(&stop, buffer);
   amd_sqtt_disarm(&disarm);
   pm4_pad(&disarm);

   list_stream(listing, &start, "start");
   list_stream(listing, &stop, "stop");
   list_stream(listing, &disarm, "disarm");
}

bool
amd_list_sqtt_streams(const char *chip_name, uint64_t live_engines, uint32_t slot_size,
                      struct stream_listing *listing)
{
   const struct known_chip *known = find_chip(chip_name);
   if (!known)
      return false;
   if (live_engines >> known->engines) {
      gt_message("--shader-engines 0x%" PRIx64 ": %s has only %u", live_engines, known->name,
                 known->engines);
      return false;
   }
   if (!live_engines)
      live_engines = (1u << known->engines) - 1;

   const struct amd_model *model = amd_model_find(known->family, known->revision);
   const struct amd_sqtt_buffer buffer = {
      BUFFER_ADDRESS | (model->level >= AMD_GFX9 ? UPPER_HALF : 0), slot_size};
   struct amd_chip chip = {
      .model = model,
      .level = model->level,
      .engine_count = known->engines,
      .arrays_per_engine = known->arrays,
   };
   char text[128];

   for (unsigned engine = 0; engine < known->engines; engine++) {
      for (unsigned array = 0; array < known->arrays && (live_engines >> engine & 1); array++)
         chip.cu_mask[engine][array] = (1u << known->cus_per_array) - 1;
   }

   listing->fact(listing, "format", "SQTT streams");
   snprintf(text, sizeof(text), "%s, %s, shader engines 0x%" PRIx64 ", %u CUs in each array",
            model->name, amd_level_name(chip.level), live_engines, known->cus_per_array);
   listing->fact(listing, "device", text);
   snprintf(text, sizeof(text), "taken to be at 0x%" PRIx64 ", with 0x%x bytes for each engine",
            buffer.address, slot_size);
   listing->fact(listing, "buffer", text);

   list_queue(listing, &chip, AMD_QUEUE_GRAPHICS, &buffer);
   list_queue(listing, &chip, AMD_QUEUE_COMPUTE, &buffer);
   return true;
}
