/* SPDX-License-Identifier: MIT */
#include "util/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"

#define SPACES " \t\r\n"
#define KIB 1024ull
#define MIB (KIB * KIB)
#define SECOND 1000000000ull

/* The collector comes every 10 to 40 ms, and cannot keep to much less than this. */
#define LEAST_WATCHED_TIME (SECOND / 10)
#define EXPECTED_WATCHED_TIME "a time of 100ms or more, such as 2.5, 500ms or 1min"

struct option_unit {
   const char *suffix;
   uint64_t factor;
};

static void
skip_spaces(const char **text)
{
   *text += strspn(*text, SPACES);
}

/* Steps over a word in any letter case, and the spaces around it. */
static bool
take_word(const char **text, const char *word)
{
   skip_spaces(text);
   if (strncasecmp(*text, word, strlen(word)) != 0)
      return false;

   *text += strlen(word);
   skip_spaces(text);
   return true;
}

static bool
is_word(const char *text, const char *word)
{
   return take_word(&text, word) && !*text;
}

static bool
parse_switch(const char *text, const char *clearing, const char *setting, bool *flag)
{
   if (!is_word(text, clearing) && !is_word(text, setting))
      return false;

   *flag = is_word(text, setting);
   return true;
}

static bool
take_number(const char **text, uint64_t *number)
{
   skip_spaces(text);
   if (!isdigit((unsigned char)**text))
      return false;

   char *end;
   errno = 0;
   *number = strtoull(*text, &end, 10);
   *text = end;
   skip_spaces(text);
   return errno == 0;
}

static bool
take_range(const char **text, struct gt_range *range)
{
   if (!take_number(text, &range->first))
      return false;

   range->last = range->first;
   return (!take_word(text, "..") || take_number(text, &range->last)) && range->first >= 1 &&
          range->last >= range->first;
}

/* A decimal number and a unit. Not strtod(), which follows the traced program's locale. */
static bool
parse_quantity(const char *text, const struct option_unit *units, uint64_t *out)
{
   uint64_t whole;
   if (!take_number(&text, &whole))
      return false;

   double value = (double)whole, weight = 1;
   if (*text == '.') {
      while (isdigit((unsigned char)*++text)) {
         weight /= 10;
         value += weight * (*text - '0');
      }
   }

   for (; units->suffix; units++) {
      const double scaled = value * (double)units->factor + 0.5;
      if (is_word(text, units->suffix) && scaled < 0x1p62) {
         *out = (uint64_t)scaled;
         return true;
      }
   }
   return false;
}

bool
gt_parse_time(const char *text, uint64_t *ns)
{
   static const struct option_unit units[] = {
      {"", SECOND},
      {"s", SECOND},
      {"ms", SECOND / 1000},
      {"us", SECOND / 1000000},
      {"min", 60 * SECOND},
      {"h", 3600 * SECOND},
      {0},
   };
   return parse_quantity(text, units, ns);
}

bool
gt_path_absolute(char out[PATH_MAX], const char *path)
{
   char folder[PATH_MAX] = "";
   if (!*path || (*path != '/' && !getcwd(folder, sizeof(folder))))
      return false;
   if (strlen(folder) + strlen(path) + 2 > PATH_MAX)
      return false;

   return snprintf(out, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", path) > 0;
}

static bool
parse_output(struct gt_options *options, const char *value)
{
   return gt_path_absolute(options->output, value);
}

static bool
parse_detail(struct gt_options *options, const char *value)
{
   static const char *const names[] = {
      [GT_DETAIL_SUBMIT] = "submit",
      [GT_DETAIL_PASS] = "pass",
      [GT_DETAIL_DRAW] = "draw",
   };

   for (unsigned i = 0; i < ARRAY_SIZE(names); i++) {
      if (is_word(value, names[i])) {
         options->detail = i;
         return true;
      }
   }
   return false;
}

bool
gt_parse_range(const char *text, struct gt_range *range)
{
   struct gt_range taken;
   if (!take_range(&text, &taken) || *text)
      return false;

   *range = taken;
   return true;
}

static bool
parse_frames(struct gt_options *options, const char *value)
{
   return gt_parse_range(value, &options->frames);
}

static bool
parse_delay(struct gt_options *options, const char *value)
{
   return gt_parse_time(value, &options->delay_ns);
}

static bool
parse_time_from(const char *text, uint64_t least, uint64_t *out)
{
   uint64_t ns;
   if (!gt_parse_time(text, &ns) || ns < least)
      return false;

   *out = ns;
   return true;
}

static bool
parse_count(const char *text, uint64_t *out)
{
   uint64_t count;
   if (!take_number(&text, &count) || *text || !count)
      return false;

   *out = count;
   return true;
}

static bool
parse_duration(struct gt_options *options, const char *value)
{
   return parse_time_from(value, 1, &options->duration_ns);
}

static bool
parse_hang_after(struct gt_options *options, const char *value)
{
   return parse_time_from(value, LEAST_WATCHED_TIME, &options->hang_after_ns);
}

static bool
parse_flag(const char *value, bool *flag)
{
   return parse_switch(value, "0", "1", flag) || parse_switch(value, "off", "on", flag);
}

static bool
parse_stacks(struct gt_options *options, const char *value)
{
   return parse_flag(value, &options->stacks);
}

static bool
parse_shaders(struct gt_options *options, const char *value)
{
   return gt_path_absolute(options->shader_folder, value);
}

static bool
parse_compress(struct gt_options *options, const char *value)
{
   return parse_flag(value, &options->compresses);
}

static bool
parse_counters(struct gt_options *options, const char *value)
{
   return parse_flag(value, &options->counters);
}

static bool
parse_kill_on_hang(struct gt_options *options, const char *value)
{
   return parse_flag(value, &options->kills_on_hang);
}

static bool
parse_keep_last(struct gt_options *options, const char *value)
{
   return parse_time_from(value, LEAST_WATCHED_TIME, &options->keep_last_ns);
}

static bool
starts_with(const char *text, const char *word, const char *sign)
{
   return take_word(&text, word) && take_word(&text, sign);
}

/* A path may hold commas, so only one that a trigger follows ends an item. */
static size_t
trigger_length(const char *list)
{
   const char *end = strchrnul(list, ',');
   const bool is_path = starts_with(list, "file", "=");

   while (is_path && *end && !starts_with(end + 1, "frame", ">") &&
          !starts_with(end + 1, "work", ">") && !starts_with(end + 1, "file", "=") &&
          !starts_with(end + 1, "hang", ",") && !is_word(end + 1, "hang"))
      end = strchrnul(end + 1, ',');
   return end - list;
}

/* Copies `length` bytes, less any spaces at their end. False if none are left, or too many. */
static bool
copy_trimmed(char out[PATH_MAX], const char *text, size_t length)
{
   while (length && strchr(SPACES, text[length - 1]))
      length--;
   if (!length || length >= PATH_MAX)
      return false;

   *(char *)mempcpy(out, text, length) = '\0';
   return true;
}

static bool
parse_trigger(struct gt_snapshot_triggers *triggers, const char *text)
{
   if (take_word(&text, "frame"))
      return take_word(&text, ">") && parse_time_from(text, 1, &triggers->frame_ns);
   if (take_word(&text, "work"))
      return take_word(&text, ">") && parse_time_from(text, 1, &triggers->work_ns);
   if (take_word(&text, "file"))
      return take_word(&text, "=") && gt_path_absolute(triggers->file, text);
   return triggers->hang = is_word(text, "hang");
}

static bool
parse_snapshot_on(struct gt_options *options, const char *value)
{
   struct gt_snapshot_triggers triggers = options->snapshot_on;

   do {
      const size_t length = trigger_length(value);
      char text[PATH_MAX];

      if (!copy_trimmed(text, value, length) || !parse_trigger(&triggers, text))
         return false;
      value += length;
   } while (*value++);

   options->snapshot_on = triggers;
   return options->takes_snapshots = true;
}

static bool
parse_snapshot_limit(struct gt_options *options, const char *value)
{
   return parse_count(value, &options->snapshot_limit);
}

static bool
parse_while_file(struct gt_options *options, const char *value)
{
   return gt_path_absolute(options->while_file, value);
}

static bool
parse_cl_profiling(struct gt_options *options, const char *value)
{
   return parse_switch(value, "native", "host", &options->cl_host_times);
}

static bool
parse_sqtt_ranges(struct gt_options *options, const char *text)
{
   struct gt_range ranges[GT_MAX_SQTT_RANGES];
   unsigned count = 0;

   do {
      if (count == ARRAY_SIZE(ranges) || !take_range(&text, &ranges[count]) ||
          (count && ranges[count].first <= ranges[count - 1].last))
         return false;
      count++;
   } while (take_word(&text, ","));
   if (*text)
      return false;

   memcpy(options->sqtt_ranges, ranges, count * sizeof(*ranges));
   options->sqtt_range_count = count;
   return true;
}

static bool
parse_sqtt_text(struct gt_options *options, const char *value, bool is_path)
{
   char text[PATH_MAX];

   if (!is_path)
      return copy_trimmed(options->sqtt_text, value, strlen(value));
   return copy_trimmed(text, value, strlen(value)) && gt_path_absolute(options->sqtt_text, text);
}

static bool
parse_sqtt(struct gt_options *options, const char *value)
{
   const enum gt_sqtt_trigger trigger = take_word(&value, "frame")    ? GT_SQTT_FRAME
                                        : take_word(&value, "submit") ? GT_SQTT_SUBMIT
                                        : take_word(&value, "label")  ? GT_SQTT_LABEL
                                        : take_word(&value, "file")   ? GT_SQTT_FILE
                                                                      : GT_SQTT_OFF;
   if (!trigger || !take_word(&value, "=") ||
       !(trigger == GT_SQTT_FRAME || trigger == GT_SQTT_SUBMIT
            ? parse_sqtt_ranges(options, value)
            : parse_sqtt_text(options, value, trigger == GT_SQTT_FILE)))
      return false;

   options->sqtt = trigger;
   return true;
}

static bool
parse_sqtt_limit(struct gt_options *options, const char *value)
{
   return parse_count(value, &options->sqtt_limit);
}

static bool
parse_sqtt_instructions(struct gt_options *options, const char *value)
{
   return parse_switch(value, "on", "off", &options->sqtt_without_instructions);
}

static bool
parse_sqtt_counters(struct gt_options *options, const char *value)
{
   return parse_switch(value, "off", "on", &options->sqtt_counters);
}

static bool
parse_sqtt_code(struct gt_options *options, const char *value)
{
   return parse_switch(value, "outside", "always", &options->sqtt_code_inside);
}

static bool
parse_sqtt_buffer(struct gt_options *options, const char *value)
{
   static const struct option_unit units[] = {
      {"", 1}, {"k", KIB}, {"kb", KIB}, {"kib", KIB}, {"m", MIB}, {"mb", MIB}, {"mib", MIB}, {0},
   };

   uint64_t size;
   if (!parse_quantity(value, units, &size) || size < 4 * KIB || size > GT_MAX_SQTT_BUFFER)
      return false;

   options->sqtt_buffer_size = ALIGN_UP(size, 4 * KIB);
   return true;
}

const struct gt_option gt_option_table[GT_OPTION_COUNT] = {
   {
      .flag = "output",
      .letter = 'o',
      .variable = "GPUTAP_OUTPUT",
      .placeholder = "FILE",
      .help = "the trace file (default gputap.pftrace)",
      .expected = "a file name",
      .is_path = true,
      .parse = parse_output,
   },
   {
      .flag = "detail",
      .variable = "GPUTAP_DETAIL",
      .placeholder = "LEVEL",
      .help = "what Vulkan work is timed: submit, pass (default) or draw",
      .expected = "submit, pass or draw",
      .parse = parse_detail,
   },
   {
      .flag = "frames",
      .variable = "GPUTAP_FRAMES",
      .placeholder = "A..B",
      .help = "record only these frames, counted from 1",
      .expected = "N or A..B, counted from 1",
      .parse = parse_frames,
   },
   {
      .flag = "delay",
      .variable = "GPUTAP_DELAY",
      .placeholder = "TIME",
      .help = "start this long after the program first uses either API",
      .expected = GT_EXPECTED_TIME,
      .parse = parse_delay,
   },
   {
      .flag = "duration",
      .variable = "GPUTAP_DURATION",
      .placeholder = "TIME",
      .help = "stop this long after the delay has passed",
      .expected = "a time above zero, such as 2.5, 500ms or 1min",
      .parse = parse_duration,
   },
   {
      .flag = "while-file",
      .variable = "GPUTAP_WHILE_FILE",
      .placeholder = "PATH",
      .help = "record only while this file exists",
      .expected = "a file name",
      .is_path = true,
      .parse = parse_while_file,
   },
   {
      .flag = "stacks",
      .variable = "GPUTAP_STACKS",
      .help = "record where in the program each piece of work was issued",
      .expected = "1 or 0",
      .parse = parse_stacks,
   },
   {
      .flag = "shaders",
      .variable = "GPUTAP_SHADERS",
      .placeholder = "DIR",
      .help = "save the code of what ran in this folder, and ask the driver about it",
      .expected = "the name of a folder",
      .is_path = true,
      .parse = parse_shaders,
   },
   {
      .flag = "counters",
      .variable = "GPUTAP_COUNTERS",
      .help = "count shader invocations, and sample the GPU's clock, power and temperature",
      .expected = "1 or 0",
      .parse = parse_counters,
   },
   {
      .flag = "compress",
      .variable = "GPUTAP_COMPRESS",
      .help = "write compressed packets, for a trace of about a sixth the size",
      .expected = "1 or 0",
      .parse = parse_compress,
   },
   {
      .flag = "hang-after",
      .variable = "GPUTAP_HANG_AFTER",
      .placeholder = "TIME",
      .help = "name on stderr any work that has been stuck for this long",
      .expected = EXPECTED_WATCHED_TIME,
      .parse = parse_hang_after,
   },
   {
      .flag = "kill-on-hang",
      .variable = "GPUTAP_KILL_ON_HANG",
      .help = "with --hang-after: then end the program, and exit with 124",
      .expected = "1 or 0",
      .parse = parse_kill_on_hang,
   },
   {
      .flag = "keep-last",
      .variable = "GPUTAP_KEEP_LAST",
      .placeholder = "TIME",
      .help = "keep only the end of the run: at least this much, and at most twice that",
      .expected = EXPECTED_WATCHED_TIME,
      .parse = parse_keep_last,
   },
   {
      .flag = "snapshot-on",
      .variable = "GPUTAP_SNAPSHOT_ON",
      .placeholder = "WHEN",
      .help = "with --keep-last: save that much on 'frame>TIME', 'work>TIME', hang or file=PATH",
      .expected = "'frame>TIME' or 'work>TIME' (quoted, or the shell takes the >), hang or "
                  "file=PATH; or several, with commas",
      .is_list = true,
      .parse = parse_snapshot_on,
   },
   {
      .flag = "snapshot-limit",
      .variable = "GPUTAP_SNAPSHOT_LIMIT",
      .placeholder = "COUNT",
      .help = "save at most this many snapshots (default 10)",
      .expected = "a number above zero",
      .parse = parse_snapshot_limit,
   },
   {
      .flag = "cl-profiling",
      .variable = "GPUTAP_CL_PROFILING",
      .placeholder = "CLOCK",
      .help = "the times that OpenCL gives the program: native (default) or host",
      .expected = "native or host",
      .parse = parse_cl_profiling,
   },
   {
      .flag = "sqtt",
      .variable = "GPUTAP_SQTT",
      .placeholder = "WHEN",
      .help = "AMD: capture a thread trace of frame=N[..M], submit=N[..M], label=GLOB or file=PATH",
      .expected = "frame=N[..M] or submit=N[..M], counted from 1 and rising if there are commas; "
                  "label=GLOB; or file=PATH",
      .parse = parse_sqtt,
   },
   {
      .flag = "sqtt-buffer",
      .variable = "GPUTAP_SQTT_BUFFER",
      .placeholder = "SIZE",
      .help = "thread-trace memory for each shader engine (default 32M)",
      .expected = "a size from 4K to 320M",
      .parse = parse_sqtt_buffer,
   },
   {
      .flag = "sqtt-limit",
      .variable = "GPUTAP_SQTT_LIMIT",
      .placeholder = "COUNT",
      .help = "take at most this many thread traces (default 1 for label=, else no limit)",
      .expected = "a number above zero",
      .parse = parse_sqtt_limit,
   },
   {
      .flag = "sqtt-instructions",
      .variable = "GPUTAP_SQTT_INSTRUCTIONS",
      .placeholder = "on|off",
      .help = "instruction timing, which takes most of the buffer (default on)",
      .expected = "on or off",
      .parse = parse_sqtt_instructions,
   },
   {
      .flag = "sqtt-counters",
      .variable = "GPUTAP_SQTT_COUNTERS",
      .placeholder = "on|off",
      .help = "sample the cache counters during a thread trace (default off)",
      .expected = "on or off",
      .parse = parse_sqtt_counters,
   },
   {
      .flag = "sqtt-code",
      .variable = "GPUTAP_SQTT_CODE",
      .placeholder = "outside|always",
      .help = "when shader code is copied: outside a capture (default), or always",
      .expected = "outside or always",
      .parse = parse_sqtt_code,
   },
};

static const struct gt_snapshot_triggers no_triggers = {UINT64_MAX, UINT64_MAX};

/* False if there was any. */
static bool
drop_what_lacks_a_need(struct gt_options *options)
{
   const bool lacks_time = options->kills_on_hang && !options->hang_after_ns;
   const bool lacks_length = options->takes_snapshots && !options->keep_last_ns;

   if (lacks_time) {
      gt_message("--kill-on-hang needs --hang-after, to know what a hang is");
      options->kills_on_hang = false;
   }
   if (lacks_length) {
      gt_message("--snapshot-on needs --keep-last, to know how much to save");
      options->snapshot_on = no_triggers;
      options->takes_snapshots = false;
   }
   return !lacks_time && !lacks_length;
}

bool
gt_options_init(struct gt_options *options)
{
   *options = (struct gt_options){
      .detail = GT_DETAIL_PASS,
      .frames = {1, UINT64_MAX},
      .snapshot_on = no_triggers,
      .snapshot_limit = 10,
      .sqtt_buffer_size = 32 * MIB,
   };
   parse_output(options, "gputap.pftrace");

   bool valid = true;
   for (unsigned i = 0; i < GT_OPTION_COUNT; i++) {
      const struct gt_option *option = &gt_option_table[i];
      const char *value = secure_getenv(option->variable);

      if (value && *value && !option->parse(options, value)) {
         gt_message("%s=%s: expected %s", option->variable, value, option->expected);
         valid = false;
      }
   }
   return drop_what_lacks_a_need(options) && valid;
}

bool
gt_options_disabled(void)
{
   return getenv("GPUTAP_DISABLE") != NULL;
}
