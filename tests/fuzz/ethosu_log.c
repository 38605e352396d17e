/* SPDX-License-Identifier: MIT */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "analysis/costs.h"
#include "fuzz.h"
#include "output/timeline.h"
#include "source.h"

/* No mutation would get past a checksum, so "*########" becomes the right one. */
static void
fill_in_checksums(char *text, size_t size)
{
   static const char blank[] = "*########";

   for (size_t i = 0, mark = 0; i + strlen(blank) <= size; i++) {
      char checksum[sizeof(blank)];

      mark = text[i] == '@' ? i : mark;
      if (memcmp(text + i, blank, strlen(blank)) == 0) {
         snprintf(checksum, sizeof(checksum), "*%08lx", crc32(0, (Bytef *)text + mark, i - mark));
         memcpy(text + i, checksum, sizeof(blank) - 1);
      }
   }
}

/* A first line of "?PRODUCT;EVENTS;CLOCK" gives the flags. Returns what they point into. */
static char *
take_flags(const char *text, size_t size, struct source_options *options)
{
   const char **flags[] = {&options->npu, &options->npu_events, &options->npu_clock};
   char *copy = strndup(text, size), *rest = *copy == '?' ? copy + 1 : NULL;

   for (unsigned i = 0; i < ARRAY_SIZE(flags); i++) {
      const char *word = strsep(&rest, ";\n");
      *flags[i] = word && *word ? word : NULL;
   }
   return copy;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
   char *text = memcpy(malloc(size ?: 1), data, size);
   const struct input input = {.path = "log", .data = (const uint8_t *)text, .size = size};
   struct source_options options = SOURCE_DEFAULTS;
   char *flags = take_flags(text, size, &options);

   fill_in_checksums(text, size);
   if (ethosu_source.recognises(&input, &options)) {
      FILE *nowhere = fopen("/dev/null", "w");
      struct document *document = document_create(input.path, ethosu_source.name);
      struct output_timeline *timeline = timeline_create(nowhere);
      struct costs *costs = costs_create();
      const int status = ethosu_source.report(&input, &options, document);

      if (ethosu_source.export(&input, &options, timeline) != status ||
          ethosu_source.measure(&input, &options, costs) != status)
         abort();

      costs_destroy(costs);
      timeline_destroy(timeline);
      document_destroy(document);
      fclose(nowhere);
   }
   free(flags);
   free(text);
   return 0;
}
