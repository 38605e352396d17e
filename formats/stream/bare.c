/* SPDX-License-Identifier: MIT */
#include "formats/stream/bare.h"

#include <inttypes.h>
#include <stdio.h>

bool
stream_bare_first_dword(const struct input *input, uint32_t *dword)
{
   if (stream_input_is_text(input))
      return hex_first_dword(input, dword);
   if (input->size < sizeof(*dword))
      return false;

   *dword = stream_dword_at(input->data, 0);
   return true;
}

static bool
read_hex(struct stream_bare *bare, struct hex_reader *hex, struct stream_image *image)
{
   for (struct text_span line; line_reader_next(&hex->lines, &line);) {
      if (bare->before_line)
         bare->before_line(bare, hex, line);
      if (!hex_reader_add_line(hex, line))
         return false;
   }

   gt_array_foreach(run, &hex->runs) {
      if (run->address % 4) {
         gt_message("%s: the address 0x%" PRIx64 " is not a multiple of 4; a line's address must "
                    "count bytes, in hex",
                    hex->lines.input->path, run->address);
         return false;
      }
   }
   hex_reader_fill_image(hex, image);
   return true;
}

/* The first buffer is the stream. It may go on after others that were printed in its middle. */
static struct stream_range
extent_of_stream(struct stream_image *image, uint64_t address)
{
   struct stream_range range = {address, address};

   for (size_t size; (size = image->memory.map(&image->memory, range.end).size);)
      range.end += size;
   return range;
}

static bool
list_image(struct stream_listing *listing, const struct stream_bare *bare,
           struct stream_image *image, const char *path, const struct stream_options *options)
{
   const uint32_t own_buffers = image->buffers.count;
   const uint64_t start = image->buffers.items[0].address;
   uint64_t conflict;
   char title[128];

   stream_image_sort(image);
   struct stream_route route = {
      .dialect = bare->dialect,
      .memory = &image->memory,
      .start = bare->has_size ? extent_of_stream(image, start)
                              : (struct stream_range){start, STREAM_NO_END},
      .level = bare->level,
      .keeps_going = options->keeps_going,
   };

   gt_array_foreach(extra, &options->extras)
      stream_image_add(image, extra->address, extra->bytes);
   stream_image_sort(image);
   if (stream_image_conflicts(image, &conflict)) {
      gt_message("%s: two buffers disagree about what is at 0x%" PRIx64
                 "; give each its own address",
                 path, conflict);
      return false;
   }

   listing->fact(listing, "format", bare->name);
   if (bare->device)
      listing->fact(listing, "device", bare->device);
   snprintf(title, sizeof(title),
            own_buffers > 1 ? "from 0x%012" PRIx64 ", the first of %u pieces"
                            : "from 0x%012" PRIx64,
            start, own_buffers);
   listing->submission(listing, bare->engine, title);

   const unsigned kinds = stream_list_route(listing, &route);
   if ((kinds & 1u << STREAM_MISSING_TARGET) && !options->keeps_going)
      stream_set_last_word(listing,
                           "for a missing target, see --address, --buffer and --keep-going");
   return true;
}

bool
stream_list_bare(struct stream_listing *listing, struct stream_bare *bare,
                 const struct input *input, const struct stream_options *options)
{
   struct hex_reader hex = {0};
   struct stream_image image;
   bool usable = true;

   stream_image_init(&image);
   if (stream_input_is_text(input)) {
      hex_reader_init(&hex, input, options->address);
      usable = read_hex(bare, &hex, &image);
   } else {
      stream_image_add(&image, options->address, (struct stream_bytes){input->data, input->size});
   }

   usable =
      usable && image.buffers.count && list_image(listing, bare, &image, input->path, options);
   stream_image_finish(&image);
   hex_reader_finish(&hex);
   return usable;
}
