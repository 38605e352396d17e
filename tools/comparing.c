/* SPDX-License-Identifier: MIT */
#include "comparing.h"

#include <string.h>

#include "tool.h"

#define SEPARATORS ", "

void
gate_flags_print(void)
{
   puts("  --fail-above PERCENT   exit with 1 if work is slower by more than this and its noise\n"
        "  --gate LIST            what that fails on: execution (the default), total, count,\n"
        "                         new, frames, memory, or all");
}

static bool
set_limit(double *limit, const char *value)
{
   char *end;

   *limit = strtod(value, &end);
   if (end != value && !end[strspn(end, " %")] && *limit >= 0 && isfinite(*limit))
      return true;
   gt_message("--fail-above %s: expected a percentage, such as 5 or 2.5%%", value);
   return false;
}

static unsigned
gates_named(const char *word)
{
   for (enum gate gate = 0; gate < GATE_KINDS; gate++) {
      if (strcasecmp(word, gate_name(gate)) == 0)
         return 1u << gate;
   }
   return strcasecmp(word, "all") == 0 ? ALL_GATES : 0;
}

static bool
add_gates(unsigned *gates, const char *list)
{
   char *words = format("%s", list), *rest, *word = strtok_r(words, SEPARATORS, &rest);
   bool is_valid = word;

   for (; word; word = strtok_r(NULL, SEPARATORS, &rest)) {
      is_valid &= gates_named(word) != 0;
      *gates |= gates_named(word);
   }
   free(words);

   if (!is_valid)
      gt_message("--gate %s: expected some of execution, total, count, new, frames and memory, "
                 "with commas between them; or all",
                 list);
   return is_valid;
}

bool
gate_flags_set(struct comparison_rules *rules, int code, const char *value)
{
   return code == 'f' ? set_limit(&rules->limit, value) : add_gates(&rules->gates, value);
}

bool
gate_flags_settle(struct comparison_rules *rules)
{
   if (rules->gates && !isfinite(rules->limit)) {
      gt_message("--gate needs --fail-above, which sets the limit");
      return false;
   }
   if (!rules->gates)
      rules->gates = 1u << GATE_EXECUTION;
   return true;
}

struct document *
comparison_document_create(const char *kind, const char *before, const char *after)
{
   char *title = format("%s vs %s", before, after);
   struct document *document = document_create(title, kind);

   document_add_fact(document, (struct column){"before", NULL, VALUE_TEXT}, TEXT_VALUE(before));
   document_add_fact(document, (struct column){"after", NULL, VALUE_TEXT}, TEXT_VALUE(after));
   free(title);
   return document;
}

int
comparison_exit_status(const struct comparison *comparison)
{
   if (comparison->chosen.checked || !isfinite(comparison->rules.limit))
      return comparison->chosen.above ? EXIT_FINDING : EXIT_SUCCESS;

   gt_message("the runs have no %s, so --fail-above has nothing to check",
              comparison->changes.count ? "figures for that gate" : "work in common");
   return EXIT_UNUSABLE;
}
