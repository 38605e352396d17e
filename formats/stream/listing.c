/* SPDX-License-Identifier: MIT */
#include "formats/stream/listing.h"

#include <stdarg.h>
#include <stdio.h>

unsigned
stream_list_route(struct stream_listing *listing, const struct stream_route *route)
{
   struct stream_walk walk;
   unsigned kinds = 0;

   stream_walk_init(&walk, route, listing->dwords_left);
   for (enum stream_step step; (step = stream_walk_step(&walk)) != STREAM_STEP_END;) {
      if (step == STREAM_STEP_COMMAND) {
         listing->command(listing, route->dialect, &walk.command, false);
      } else {
         listing->finding(listing, &walk.finding);
         kinds |= 1u << walk.finding.kind;
      }
   }
   listing->dwords_left = walk.dwords_left;
   stream_walk_finish(&walk);
   return kinds;
}

void
stream_list_damage(struct stream_listing *listing, const char *format, ...)
{
   struct stream_finding finding = {STREAM_DAMAGED};
   va_list arguments;

   va_start(arguments, format);
   vsnprintf(finding.text, sizeof(finding.text), format, arguments);
   va_end(arguments);
   listing->finding(listing, &finding);
}

void
stream_set_last_word(struct stream_listing *listing, const char *format, ...)
{
   va_list arguments;

   va_start(arguments, format);
   vsnprintf(listing->last_word, sizeof(listing->last_word), format, arguments);
   va_end(arguments);
}

void
stream_describe(const struct stream_dialect *dialect, const struct stream_command *command,
                struct stream_detail *detail)
{
   const struct stream_range *target = &command->target;

   if (command->flow == STREAM_CALL || command->flow == STREAM_GOTO) {
      detail_add_address(detail, command->flow == STREAM_CALL ? " call " : " goto ",
                         target->address);
      if (target->end != STREAM_NO_END)
         detail_add_number(detail, " dwords=", (target->end - target->address) / 4);
   }
   dialect->describe(dialect, command, detail);
}

const char *
stream_finding_name(enum stream_finding_kind kind)
{
   static const char *const names[] = {
      [STREAM_LOOP] = "loop",
      [STREAM_MISSING_TARGET] = "missing-target",
      [STREAM_UNDECIDABLE] = "undecidable",
      [STREAM_TOO_DEEP] = "too-deep",
      [STREAM_TRUNCATED] = "truncated",
      [STREAM_NOT_A_COMMAND] = "not-a-command",
      [STREAM_LIMIT] = "limit",
      [STREAM_DAMAGED] = "damaged",
   };
   return names[kind];
}
