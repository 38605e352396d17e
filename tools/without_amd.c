/* SPDX-License-Identifier: MIT */

/*
 * Stands for the command's AMD parts in a build without them. It still knows
 * their inputs, so that the user learns that the build is at fault, not the file.
 */
#include <string.h>

#include "doctor/self_test.h"
#include "formats/pm4/formats.h"
#include "record/guardian.h"
#include "source.h"
#include "tool.h"

static int
refuse(const char *what)
{
   gt_message("this build has no AMD support, so it cannot %s", what);
   return EXIT_UNUSABLE;
}

static bool
starts_with(const struct input *input, const char *magic)
{
   return input->size >= strlen(magic) && memcmp(input->data, magic, strlen(magic)) == 0;
}

static bool
is_thread_trace(const struct input *input, const struct source_options *options)
{
   return !input->is_folder && (options->gfx || starts_with(input, "B00P") ||
                                starts_with(input, "AMD_RDF ") || starts_with(input, "RTA_DATA"));
}

static int
report(const struct input *input, const struct source_options *options, struct document *document)
{
   return refuse("read thread traces");
}

static int
measure(const struct input *input, const struct source_options *options, struct costs *costs)
{
   return refuse("read thread traces");
}

static int
convert(const struct input *input, const struct source_options *options,
        struct output_timeline *timeline)
{
   return refuse("read thread traces");
}

const struct source_kind thread_trace_source = {"thread-trace", is_thread_trace, report, measure,
                                                convert};

static bool
is_pm4(const struct input *input, const struct stream_options *options)
{
   return options->gfx;
}

static bool
list_pm4(const struct input *input, const struct stream_options *options,
         struct stream_listing *listing)
{
   refuse("list PM4");
   return false;
}

const struct stream_format amd_pm4_format = {is_pm4, list_pm4};

bool
amd_list_sqtt_streams(const char *chip_name, uint64_t live_engines, uint32_t slot_size,
                      struct stream_listing *listing)
{
   refuse("list PM4");
   return false;
}

int
run_self_test(void)
{
   return refuse("take thread traces");
}

/* The layer arms nothing, and says so itself. */
struct guardian *
guardian_create(const char *folder)
{
   return NULL;
}

void
guardian_destroy(struct guardian *guardian)
{
}
