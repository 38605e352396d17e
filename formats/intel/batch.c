/* SPDX-License-Identifier: MIT */

/* A batch buffer on its own. */
#include <stdio.h>

#include "formats/intel/commands.h"
#include "formats/intel/dialect.h"
#include "formats/intel/formats.h"
#include "formats/stream/bare.h"

static bool
recognises(const struct input *input, const struct stream_options *options)
{
   uint32_t header;

   if (options->gfx || !stream_bare_first_dword(input, &header))
      return false;

   /* Without the flag, this only decides which message the user gets. */
   return options->gen || intel_identify(header, 40, INTEL_NOT_VIDEO).name ||
          intel_identify(header, 90, INTEL_NOT_VIDEO).name ||
          intel_identify(header, 125, INTEL_NOT_VIDEO).name;
}

static bool
list(const struct input *input, const struct stream_options *options,
     struct stream_listing *listing)
{
   const char *engine_name = options->engine ? options->engine : "rcs";
   struct text_span text = {engine_name, engine_name + strlen(engine_name)};
   struct intel_engine engine;
   struct intel_dialect intel;
   uint32_t header = 0;
   char why[128];

   if (!intel_engine_take(&text, &engine) || !span_is_empty(text)) {
      gt_message("--engine %s: expected render, compute, copy, video or vebox", engine_name);
      return false;
   }

   stream_bare_first_dword(input, &header);
   snprintf(why, sizeof(why),
            "found no AUB header or hang dump, but a first dword, 0x%08x, that is an Intel command",
            header);
   if (!intel_dialect_init(&intel, options, 0, input->path, why))
      return false;
   intel_dialect_set_engine(&intel, &engine, 0);

   struct stream_bare bare = {
      .name = "Intel batch",
      .engine = engine.name,
      .device = intel_gen_name(intel.gen),
      .dialect = &intel.base,
      .level = INTEL_LEVEL_BATCH,
   };
   const bool usable = stream_list_bare(listing, &bare, input, options);
   intel_dialect_finish(&intel);
   return usable;
}

const struct stream_format intel_batch_format = {recognises, list};
