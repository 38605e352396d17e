/* SPDX-License-Identifier: MIT */
#include "source_options.h"

#include <stddef.h>
#include <string.h>

#include "tool.h"
#include "trace/split.h"
#include "util/array.h"
#include "util/options.h"

#define FIRST_FLAG_CODE 1000
#define FILTER (SOURCE_REPORT | SOURCE_DIFF | SOURCE_BENCH)
#define ANY_USE (SOURCE_REPORT | SOURCE_DIFF | SOURCE_EXPORT)

enum flag_type {
   FLAG_TEXT,
   FLAG_TIME,
   FLAG_SWITCH,
   FLAG_SPLIT,
   FLAG_FRAME,
   FLAG_CODE,
};

#define AT(member) offsetof(struct source_options, member)

static const struct flag {
   const char *name, *placeholder;
   enum flag_type type;
   size_t offset;
   unsigned uses;
   const char *help;
} flags[] = {
   {"name", "GLOB", FLAG_TEXT, AT(name), FILTER, "only work with this name"},
   {"process", "GLOB", FLAG_TEXT, AT(process), FILTER, "only processes with this name or pid"},
   {"queue", "GLOB", FLAG_TEXT, AT(queue), FILTER, "only queues with this name"},
   {"from", "TIME", FLAG_TIME, AT(from_ns), ANY_USE | SOURCE_BENCH,
    "only from this time on, such as 1.5s or 200ms"},
   {"to", "TIME", FLAG_TIME, AT(to_ns), ANY_USE | SOURCE_BENCH, "only before this time"},
   {"by", "WHAT", FLAG_SPLIT, AT(split), SOURCE_REPORT,
    "split the rows of work by size, caller, label or queue"},
   {"frame", "N", FLAG_FRAME, AT(frame), SOURCE_REPORT, "only this frame, in order, as a tree"},
   {"gfx", "GEN", FLAG_TEXT, AT(gfx), ANY_USE, "the generation of a raw thread trace"},
   {"code", "FILE", FLAG_CODE, AT(code), ANY_USE,
    "a code object of its kernels; FILE@ADDRESS says where it was"},
   {"check", "", FLAG_SWITCH, AT(check), SOURCE_REPORT,
    "exit with 1 on a hang, or a capture that breaks its format"},
   {"waves", "", FLAG_SWITCH, AT(waves), SOURCE_EXPORT, "write every wave of a thread trace"},
   {"npu", "PRODUCT", FLAG_TEXT, AT(npu), ANY_USE, "the Ethos-U product, where a log does not say"},
   {"npu-events", "LIST", FLAG_TEXT, AT(npu_events), ANY_USE, "its counters' events, likewise"},
   {"npu-clock", "RATE", FLAG_TEXT, AT(npu_clock), ANY_USE, "its clock rate, likewise"},
};

/* Also takes a time as a report prints it, such as "12.50 ms" or "0 ns". */
static bool
parse_time(const char *text, uint64_t *ns)
{
   const int digits = (int)strspn(text, "0123456789.");
   const char *unit = text + digits + (text[digits] == ' ');
   const bool is_ns = strcmp(unit, "ns") == 0;
   char *joined = format("%.*s%s", digits, text, is_ns ? "us" : unit);
   const bool is_valid = gt_parse_time(joined, ns);

   if (is_valid && is_ns)
      *ns /= 1000;
   free(joined);
   return is_valid;
}

static bool
set_time(const struct flag *flag, uint64_t *time, const char *text)
{
   const bool is_valid = parse_time(text, time);
   if (!is_valid)
      gt_message("--%s %s: expected " GT_EXPECTED_TIME, flag->name, text);
   return is_valid;
}

static bool
set_frame(uint64_t *frame, const char *text)
{
   struct gt_range range;
   const bool is_valid = gt_parse_range(text, &range) && range.first == range.last;

   if (is_valid)
      *frame = range.first;
   else
      gt_message("--frame %s: expected the number of one frame, counted from 1", text);
   return is_valid;
}

static bool
add_code(const char **files, const char *text)
{
   for (unsigned i = 0; i < MAX_CODE_FILES; i++) {
      if (!files[i]) {
         files[i] = text;
         return true;
      }
   }
   gt_message("--code: at most %d files", MAX_CODE_FILES);
   return false;
}

static bool
set_flag(const struct flag *flag, struct source_options *options, const char *text)
{
   void *member = (char *)options + flag->offset;

   if (flag->type == FLAG_TIME)
      return set_time(flag, member, text);
   if (flag->type == FLAG_FRAME)
      return set_frame(member, text);
   if (flag->type == FLAG_CODE)
      return add_code(member, text);
   if (flag->type == FLAG_SPLIT)
      return (options->split = work_split_find(text));
   if (flag->type == FLAG_TEXT)
      *(const char **)member = text;
   else
      *(bool *)member = true;
   return true;
}

int
source_next_flag(int argc, char **argv, const char *letters, const struct option *own_flags,
                 enum source_use use, struct source_options *options)
{
   GT_ARRAY(struct option) all = {0};
   int code;

   for (; own_flags->name; own_flags++)
      need_memory(gt_array_push(&all, *own_flags));
   for (int i = 0; i < (int)ARRAY_SIZE(flags); i++) {
      const struct option option = {flags[i].name, flags[i].type != FLAG_SWITCH, NULL,
                                    FIRST_FLAG_CODE + i};
      need_memory(!(flags[i].uses & use) || gt_array_push(&all, option));
   }
   need_memory(gt_array_push(&all, (struct option){0}));

   do {
      code = getopt_long(argc, argv, letters, all.items, NULL);
   } while (code >= FIRST_FLAG_CODE && set_flag(&flags[code - FIRST_FLAG_CODE], options, optarg));
   gt_array_finish(&all);

   if (code == '?' || code == ':')
      bad_option(argv, code);
   else if (code == -1 && options->from_ns >= options->to_ns)
      gt_message("--to must be later than --from");
   else if (code == -1 && options->frame && (options->split || source_is_filtered_by_time(options)))
      gt_message("--frame does not go with --by, --from or --to");
   else if (code < FIRST_FLAG_CODE)
      return code;
   return '?';
}

bool
source_is_filtered_by_time(const struct source_options *options)
{
   return options->from_ns || options->to_ns != UINT64_MAX;
}

bool
source_is_filtered(const struct source_options *options)
{
   return options->name || options->process || options->queue ||
          source_is_filtered_by_time(options);
}

void
source_print_flags(enum source_use use)
{
   for (unsigned i = 0; i < ARRAY_SIZE(flags); i++) {
      if (flags[i].uses & use)
         printf("  --%s %-*s %s\n", flags[i].name, 19 - (int)strlen(flags[i].name),
                flags[i].placeholder, flags[i].help);
   }
}
