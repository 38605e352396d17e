/* SPDX-License-Identifier: MIT */

/*
 * Finds the command that a hung engine was running.
 *
 * ACTHD is where the engine's parser stands, and IPEHR the last header that it
 * took in. When a command stalls, the parser has often moved past it already.
 * So the two are read together.
 */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "formats/intel/dump.h"

#define NEIGHBOURS 3
#define MAX_LINES 6
#define ADDRESS "0x%012" PRIx64

enum fit {
   FIT_NONE,
   FIT_POSITION,    /* holds ACTHD, but IPEHR has another header */
   FIT_JUST_PASSED, /* ends at ACTHD, and has IPEHR's header */
   FIT_BOTH,        /* holds ACTHD, and IPEHR does not disagree */
};

struct suspect {
   enum fit fit;
   uint64_t index; /* in the walk */
   uint64_t address;
   const char *name;
   uint64_t runs;
   bool follows_its_twin; /* starts at ACTHD, after a command with the same header */
};

struct inquiry {
   const struct dump_engine *engine;
   struct stream_route route;
   uint64_t dword_limit;
   uint64_t position;

   struct stream_verdict verdict;
   const char *lines[MAX_LINES + 1];
   char text[MAX_LINES][256];
   unsigned line_count;
};

static void GT_PRINTF(2, 3) say(struct inquiry *inquiry, const char *format, ...)
{
   char *line = inquiry->text[inquiry->line_count];
   va_list arguments;

   va_start(arguments, format);
   vsnprintf(line, sizeof(inquiry->text[0]), format, arguments);
   va_end(arguments);
   inquiry->lines[inquiry->line_count++] = line;
}

static enum fit
fit_of(const struct inquiry *inquiry, const struct stream_command *command)
{
   const struct dump_engine *engine = inquiry->engine;
   const bool is_in_ring = inquiry->position & INTEL_GLOBAL;
   const uint64_t offset = (inquiry->position - command->address) & STREAM_ADDRESS_MASK;
   const bool has_header = command->dwords[0] == engine->registers[DUMP_IPEHR];

   if (is_in_ring != (command->level == INTEL_LEVEL_RING))
      return FIT_NONE;
   if (offset < 4ull * command->count)
      return has_header || !engine->has[DUMP_IPEHR] ? FIT_BOTH : FIT_POSITION;
   return offset == 4ull * command->count && has_header && engine->has[DUMP_IPEHR] ? FIT_JUST_PASSED
                                                                                   : FIT_NONE;
}

static struct suspect
find_suspect(const struct inquiry *inquiry)
{
   struct suspect best = {FIT_NONE};
   enum fit last_fit = FIT_NONE;
   struct stream_walk walk;

   stream_walk_init(&walk, &inquiry->route, inquiry->dword_limit);
   for (uint64_t index = 0; stream_walk_to_command(&walk); index++) {
      const struct stream_command *command = &walk.command;
      const enum fit fit = fit_of(inquiry, command);

      if (fit > best.fit)
         best = (struct suspect){fit, index, command->address & STREAM_ADDRESS_MASK, command->name,
                                 .follows_its_twin = last_fit == FIT_JUST_PASSED};
      best.runs += fit == best.fit;
      last_fit = fit;
   }
   stream_walk_finish(&walk);
   return best;
}

/* Counts the suspect's namesakes, and names the last draw or dispatch before it. */
static void
place_in_walk(struct inquiry *inquiry, const struct suspect *suspect)
{
   struct stream_verdict *verdict = &inquiry->verdict;
   struct stream_command work = {0};
   uint64_t work_count = 0;
   struct stream_walk walk;

   stream_walk_init(&walk, &inquiry->route, inquiry->dword_limit);
   for (uint64_t index = 0; stream_walk_to_command(&walk); index++) {
      verdict->total += !strcmp(walk.command.name, suspect->name);
      if (index == suspect->index)
         verdict->ordinal = verdict->total;
      if (index <= suspect->index && walk.command.is_work) {
         work = index < suspect->index ? walk.command : (struct stream_command){0};
         work_count++;
      }
   }
   const bool is_whole = !walk.finding.has_address;
   stream_walk_finish(&walk);

   say(inquiry, "%s hung at " ADDRESS " in %s, number %" PRIu64 " of %s%" PRIu64, verdict->engine,
       suspect->address, suspect->name, verdict->ordinal, is_whole ? "" : "at least ",
       verdict->total);
   if (work.name)
      say(inquiry, "the last draw or dispatch before it is number %" PRIu64 ", %s at " ADDRESS,
          work_count, work.name, (uint64_t)(work.address & STREAM_ADDRESS_MASK));
   if (suspect->runs > 1)
      say(inquiry, "it runs %" PRIu64 " times, and the dump does not say which; this is the first",
          suspect->runs);
}

static const char *
name_in_ipehr(const struct inquiry *inquiry)
{
   const struct stream_dialect *dialect = inquiry->route.dialect;
   struct stream_command command = {0};

   return inquiry->engine->has[DUMP_IPEHR] &&
                dialect->identify(dialect, inquiry->engine->registers[DUMP_IPEHR], &command)
             ? command.name
             : NULL;
}

static void
weigh_registers(struct inquiry *inquiry, const struct suspect *suspect)
{
   const char *name = name_in_ipehr(inquiry);

   if (suspect->fit == FIT_JUST_PASSED)
      say(inquiry, "ACTHD is just past it, and IPEHR holds its header");
   else if (suspect->fit == FIT_POSITION)
      say(inquiry, "but IPEHR holds 0x%08" PRIx64 " (%s), so the engine may not have begun it",
          inquiry->engine->registers[DUMP_IPEHR], name ? name : "no command");
   else if (suspect->follows_its_twin)
      say(inquiry, "or in the one before it, which has the same header: ACTHD can be one ahead");
}

static void
explain_absence(struct inquiry *inquiry)
{
   struct stream_verdict *verdict = &inquiry->verdict;
   const struct blob *blob = dump_find_blob(inquiry->engine->memory, inquiry->position);

   verdict->name = name_in_ipehr(inquiry);
   if (!verdict->has_address) {
      say(inquiry, "%s hung, but the dump has no ACTHD to say where", verdict->engine);
   } else {
      say(inquiry, "%s hung at " ADDRESS, verdict->engine, verdict->address);
      if (blob && blob->damage)
         say(inquiry, "the buffer on line %" PRIu64 " %s", blob->line, blob->damage);
      else
         say(inquiry, "the dump lacks that address: the kernel saves only some buffers, or the "
                      "dump is cut short");
   }
   if (verdict->name)
      say(inquiry, "IPEHR says that its last command was %s", verdict->name);
}

static void
list_neighbours(const struct inquiry *inquiry, uint64_t suspect, struct stream_listing *listing)
{
   struct stream_walk walk;

   stream_walk_init(&walk, &inquiry->route, inquiry->dword_limit);
   for (uint64_t i = 0; i <= suspect + NEIGHBOURS && stream_walk_to_command(&walk); i++) {
      if (i + NEIGHBOURS >= suspect)
         listing->command(listing, inquiry->route.dialect, &walk.command, i == suspect);
   }
   stream_walk_finish(&walk);
}

/* For a buffer that the walk does not come to. */
static struct suspect
search_buffer(struct inquiry *inquiry)
{
   const struct blob *blob = dump_find_blob(inquiry->engine->memory, inquiry->position);

   if (!blob || inquiry->position - blob->address > blob->size)
      return (struct suspect){FIT_NONE};

   inquiry->route = (struct stream_route){
      .dialect = inquiry->route.dialect,
      .memory = inquiry->route.memory,
      .start = {blob->address, blob->address + blob->size},
      .level = blob->address & INTEL_GLOBAL ? INTEL_LEVEL_RING : INTEL_LEVEL_BATCH,
      .is_straight = true,
   };
   return find_suspect(inquiry);
}

void
dump_list_verdict(const struct dump_engine *engine, const struct stream_route *route,
                  struct stream_listing *listing)
{
   struct inquiry inquiry = {engine, *route, listing->dwords_left};
   struct stream_verdict *verdict = &inquiry.verdict;
   struct suspect suspect = {FIT_NONE};

   verdict->engine = engine->id.name;
   verdict->lines = inquiry.lines;
   verdict->has_address = dump_engine_position(engine, &inquiry.position);
   verdict->address = inquiry.position & STREAM_ADDRESS_MASK;

   if (verdict->has_address)
      suspect = find_suspect(&inquiry);
   if (verdict->has_address && !suspect.fit)
      suspect = search_buffer(&inquiry);

   if (!suspect.fit) {
      explain_absence(&inquiry);
      listing->verdict(listing, verdict);
      return;
   }

   verdict->address = suspect.address;
   verdict->name = suspect.name;
   if (inquiry.route.is_straight) {
      say(&inquiry, "%s hung at " ADDRESS " in %s", verdict->engine, suspect.address, suspect.name);
      say(&inquiry, "the walk does not come there, so this reads its buffer from the start");
   } else {
      place_in_walk(&inquiry, &suspect);
   }
   weigh_registers(&inquiry, &suspect);
   listing->verdict(listing, verdict);
   list_neighbours(&inquiry, suspect.index, listing);
}
