/* SPDX-License-Identifier: MIT */
#include "decode/formats.h"

#include "formats/intel/formats.h"
#include "formats/pm4/formats.h"
#include "formats/stream/bare.h"

/* Those with a mark of their own come first. */
static const struct stream_format *const formats[] = {
   &intel_aub_format, &intel_xe_format, &intel_i915_format, &amd_pm4_format, &intel_batch_format,
};

/* Without a byte order mark: every other byte is zero, and the rest are letters. */
static bool
starts_like_utf16(const struct input *input)
{
   const size_t sample = 32, zero = input->size && input->data[0];

   for (size_t i = 0; i < sample; i++) {
      const uint8_t byte = i < input->size ? input->data[i] : UINT8_MAX;

      if (i % 2 == zero ? byte : byte < '\t' || byte > '~')
         return false;
   }
   return true;
}

/* How dumps get saved and attached. As dwords, some of these would pass for commands. */
static const char *
wrapping_of(const struct input *input)
{
   static const struct {
      const char *magic;
      uint16_t size, offset;
      const char *name;
   } wrappings[] = {
      {"\xff\xfe\0\0", 4, 0, "UTF-32 text"},
      {"\0\0\xfe\xff", 4, 0, "UTF-32 text"},
      {"\xff\xfe", 2, 0, "UTF-16 text"},
      {"\xfe\xff", 2, 0, "UTF-16 text"},
      {"BZh", 3, 0, "packed with bzip2"},
      {"\xfd"
       "7zXZ",
       5, 0, "packed with xz"},
      {"\x28\xb5\x2f\xfd", 4, 0, "packed with zstd"},
      {"PK\3\4", 4, 0, "a zip archive"},
      {"7z\xbc\xaf", 4, 0, "a 7z archive"},
      {"ustar", 5, 257, "a tar archive"},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(wrappings); i++) {
      if (input->size >= wrappings[i].offset + wrappings[i].size &&
          !memcmp(input->data + wrappings[i].offset, wrappings[i].magic, wrappings[i].size))
         return wrappings[i].name;
   }
   return starts_like_utf16(input) ? "UTF-16 text" : NULL;
}

bool
decode_input(const struct input *input, const struct stream_options *options,
             struct stream_listing *listing)
{
   const char *const wrapping = wrapping_of(input);
   uint32_t dword;

   if (wrapping) {
      gt_message("%s is %s; expected %s", input->path, wrapping,
                 strstr(wrapping, "UTF") ? "ASCII or UTF-8, which iconv can make of it"
                                         : "one file, plain or gzipped");
      return false;
   }

   for (unsigned i = 0; i < ARRAY_SIZE(formats); i++) {
      if (formats[i]->recognises(input, options))
         return formats[i]->list(input, options, listing);
   }

   if (!input->size)
      gt_message("%s is empty", input->path);
   else if (!stream_bare_first_dword(input, &dword))
      gt_message("%s is no AUB file or hang dump, and holds no dwords; as text each needs eight "
                 "hex digits or 0x, as xxd -e prints them",
                 input->path);
   else
      gt_message("%s is no AUB file or hang dump, and does not start like a command stream: its "
                 "first dword is 0x%08x; if it is one, give --gen for Intel or --gfx for AMD",
                 input->path, dword);
   return false;
}
