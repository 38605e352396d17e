/* SPDX-License-Identifier: MIT */
#include "decode/formats.h"

#include "formats/intel/formats.h"
#include "formats/pm4/formats.h"
#include "formats/stream/bare.h"

/* Those with a mark of their own come first. */
static const struct stream_format *const formats[] = {
   &intel_aub_format, &intel_xe_format, &intel_i915_format, &amd_pm4_format, &intel_batch_format,
};

bool
decode_input(const struct input *input, const struct stream_options *options,
             struct stream_listing *listing)
{
   for (unsigned i = 0; i < ARRAY_SIZE(formats); i++) {
      if (formats[i]->recognises(input, options))
         return formats[i]->list(input, options, listing);
   }

   if (!input->size)
      gt_message("%s is empty", input->path);
   else if (!stream_bare_first_dword(input, &(uint32_t){0}))
      gt_message("%s is no AUB file or hang dump, and holds no dwords; as text each needs eight "
                 "hex digits or 0x, as xxd -e prints them",
                 input->path);
   else
      gt_message("%s is no AUB file or hang dump, and does not start like a command stream; if it "
                 "is one, give --gen for Intel or --gfx for AMD",
                 input->path);
   return false;
}
