/* SPDX-License-Identifier: MIT */

/*
 * The recording options. One table gives each its flag, its variable and its
 * help: `gputap record` checks a flag and exports the variable, and the layers
 * read the variables.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How `record` tells the layers where the parts go. Not for users. */
#define GT_PARTS_VARIABLE "GPUTAP_PARTS"

/* After --kill-on-hang, as timeout(1) has it. */
#define GT_EXIT_HUNG 124

enum gt_detail {
   GT_DETAIL_SUBMIT,
   GT_DETAIL_PASS,
   GT_DETAIL_DRAW,
};

/* Counts from 1 and includes both ends. */
struct gt_range {
   uint64_t first, last;
};

enum gt_sqtt_trigger {
   GT_SQTT_OFF,
   GT_SQTT_FRAME,
   GT_SQTT_SUBMIT,
   GT_SQTT_LABEL,
   GT_SQTT_FILE,
};

#define GT_MAX_SQTT_RANGES 32

/* An .rgp file ends at 2 GiB, and six engines must fit. */
#define GT_MAX_SQTT_BUFFER (320u << 20)

struct gt_options {
   char output[PATH_MAX];
   enum gt_detail detail;

   struct gt_range frames;
   uint64_t delay_ns, duration_ns;
   char while_file[PATH_MAX];

   uint64_t hang_after_ns; /* 0: never */
   bool kills_on_hang;

   uint64_t keep_last_ns; /* 0: all */
   struct gt_snapshot_triggers {
      uint64_t frame_ns, work_ns; /* UINT64_MAX: never */
      bool hang;
      char file[PATH_MAX];
   } snapshot_on;
   bool takes_snapshots;
   uint64_t snapshot_limit;

   bool stacks, counters, compresses;
   char shader_folder[PATH_MAX];

   bool cl_host_times;

   enum gt_sqtt_trigger sqtt;
   struct gt_range sqtt_ranges[GT_MAX_SQTT_RANGES]; /* rising, and apart */
   unsigned sqtt_range_count;
   char sqtt_text[PATH_MAX];  /* the label's glob, or the file's absolute path */
   uint64_t sqtt_limit;       /* of captures; 0: the trigger's default */
   uint32_t sqtt_buffer_size; /* for each shader engine */
   bool sqtt_without_instructions, sqtt_counters;
   bool sqtt_code_inside; /* shader code may be copied while a capture runs */
};

/* Asking the driver about a shader can cost a compile. */
static inline bool
gt_wants_statistics(const struct gt_options *options)
{
   return options->counters || *options->shader_folder;
}

struct gt_option {
   const char *flag;
   char letter;
   const char *variable;
   const char *placeholder; /* NULL for a flag with no value, whose variable is then 1 */
   const char *help;
   const char *expected; /* completes "expected ..." in an error */
   bool is_path;
   bool is_list; /* a second flag adds to the first, after a comma */

   /* False, with the options unchanged, for a bad value. */
   bool (*parse)(struct gt_options *options, const char *value);
};

#define GT_OPTION_COUNT 22
extern const struct gt_option gt_option_table[GT_OPTION_COUNT];

/*
 * Defaults, then the variables. One that is bad, or lacks another that it needs, gets a
 * message, is skipped and makes the result false.
 */
bool gt_options_init(struct gt_options *options);

/* Whether GPUTAP_DISABLE is set. As for the Vulkan loader, any value counts. */
bool gt_options_disabled(void);

#define GT_EXPECTED_TIME "a time such as 2.5, 500ms or 1min"
bool gt_parse_time(const char *text, uint64_t *ns);

/* "A..B", or one number. False, with the range unchanged, for a bad value. */
bool gt_parse_range(const char *text, struct gt_range *range);

/* Makes a path independent of the working directory. False if it does not fit. */
bool gt_path_absolute(char out[PATH_MAX], const char *path);
