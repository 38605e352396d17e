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
#define MAX_LINES 8
#define ADDRESS "0x%012" PRIx64

/* Further from the batch's start, an address is likelier in another buffer. */
#define NEAR_BATCH (1u << 20)

/* Of the kernels that print no HEAD. */
#define OLD_RING_SIZE (128u << 10)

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
   struct dump_position position;
   char subject[32]; /* "rcs0 hung" */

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
   const bool is_in_ring = inquiry->position.address & INTEL_GLOBAL;
   const uint64_t offset = (inquiry->position.address - command->address) & STREAM_ADDRESS_MASK;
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

   say(inquiry, "%s at " ADDRESS " in %s, number %" PRIu64 " of %s%" PRIu64, inquiry->subject,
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
   const struct dump_engine *engine = inquiry->engine;
   struct stream_command command = {0};

   /* A register that was reset is no MI_NOOP. */
   if (!engine->registers[DUMP_IPEHR] && !engine->registers[DUMP_ACTHD])
      return NULL;
   return engine->has[DUMP_IPEHR] &&
                dialect->identify(dialect, engine->registers[DUMP_IPEHR], &command)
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

static bool
may_be_old_ring_position(const struct inquiry *inquiry)
{
   const uint64_t acthd = inquiry->position.address;

   return !inquiry->engine->has[DUMP_HEAD] && inquiry->position.has_address &&
          acthd <= UINT32_MAX && (acthd & INTEL_RING_OFFSET_MASK) < OLD_RING_SIZE &&
          !dump_find_blob(inquiry->engine->memory, acthd);
}

static void
say_where(struct inquiry *inquiry)
{
   const struct dump_engine *engine = inquiry->engine;
   const struct dump_position *position = &inquiry->position;
   const uint64_t address = inquiry->verdict.address;
   const uint64_t batch =
      engine->has_batch ? engine->batch : engine->registers[DUMP_BATCH_START] & STREAM_ADDRESS_MASK;
   char text[32] = "";

   if (position->is_in_ring) {
      if (position->has_address)
         snprintf(text, sizeof(text), " (0x%" PRIx64 ")", address);
      say(inquiry, "%s in its ring, outside any batch, at offset 0x%x%s", inquiry->subject,
          position->ring_offset, text);
   } else if (!position->has_address) {
      say(inquiry, "%s, but %s to say where", inquiry->subject,
          engine->has[DUMP_ACTHD] ? "its ACTHD is 0, so there is nothing"
          : engine->lacks_capture ? "the GuC captured no registers"
                                  : "the dump has no ACTHD");
   } else if (batch && address - batch < NEAR_BATCH) {
      say(inquiry, "%s at " ADDRESS ", 0x%" PRIx64 " bytes past the batch's start at " ADDRESS,
          inquiry->subject, address, address - batch, batch);
   } else {
      say(inquiry, "%s at " ADDRESS, inquiry->subject, address);
   }
}

static void
explain_absence(struct inquiry *inquiry)
{
   const struct dump_memory *memory = inquiry->engine->memory;
   const struct blob *blob = dump_find_blob(inquiry->engine->memory, inquiry->position.address);
   char error[32];

   if (blob && blob->error) {
      dump_name_error(error, sizeof(error), blob->error);
      say(inquiry, "the kernel could not capture the buffer there (%s, on line %" PRIu64 ")", error,
          blob->line);
   } else if (blob && blob->damage) {
      say(inquiry, "the buffer on line %" PRIu64 " %s", blob->line, blob->damage);
   } else if (*memory->why_empty) {
      say(inquiry, "%s", memory->why_empty);
   } else {
      say(inquiry, "the dump lacks that address");
   }

   if (may_be_old_ring_position(inquiry))
      say(inquiry, "with no HEAD in the dump, it may instead mean offset 0x%" PRIx64 " of the ring",
          inquiry->position.address & INTEL_RING_OFFSET_MASK);
}

/* For a command that is in none of the dump's buffers. */
static void
tell_from_registers(struct inquiry *inquiry)
{
   const char *name = inquiry->verdict.name = name_in_ipehr(inquiry);

   say_where(inquiry);
   if (inquiry->position.has_address && !inquiry->position.is_in_ring)
      explain_absence(inquiry);
   if (name && !strcmp(name, "UNKNOWN"))
      say(inquiry, "IPEHR says that its last command was UNKNOWN, with the header 0x%08" PRIx64,
          inquiry->engine->registers[DUMP_IPEHR]);
   else if (name)
      say(inquiry, "IPEHR says that its last command was %s", name);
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
   const struct blob *blob = dump_find_blob(inquiry->engine->memory, inquiry->position.address);

   if (!blob || inquiry->position.address - blob->address > blob->size)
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

static struct suspect
search(struct inquiry *inquiry)
{
   const struct suspect suspect = find_suspect(inquiry);

   return suspect.fit ? suspect : search_buffer(inquiry);
}

/* Without HEAD, only IPEHR's header at that offset shows that ACTHD is a position in the ring. */
static struct suspect
search_old_ring(struct inquiry *inquiry)
{
   const struct dump_engine *engine = inquiry->engine;
   const uint32_t offset = inquiry->position.address & INTEL_RING_OFFSET_MASK;
   struct inquiry trial = *inquiry;

   if (!engine->has_ring || !engine->registers[DUMP_IPEHR])
      return (struct suspect){FIT_NONE};

   trial.position =
      (struct dump_position){true, INTEL_GLOBAL | (engine->ring + offset), true, offset};
   const struct suspect suspect = search(&trial);
   if (suspect.fit < FIT_JUST_PASSED)
      return (struct suspect){FIT_NONE};

   *inquiry = trial;
   return suspect;
}

static void
tell_of_suspect(struct inquiry *inquiry, const struct suspect *suspect)
{
   inquiry->verdict.address = suspect->address;
   inquiry->verdict.name = suspect->name;
   if (inquiry->route.is_straight) {
      say(inquiry, "%s at " ADDRESS " in %s", inquiry->subject, suspect->address, suspect->name);
      say(inquiry, "the walk does not come there, so this reads its buffer from the start");
   } else {
      place_in_walk(inquiry, suspect);
   }
   if (inquiry->position.is_in_ring)
      say(inquiry, "that is in its ring, outside any batch");
   weigh_registers(inquiry, suspect);
}

void
dump_list_verdict(const struct dump_engine *engine, const struct stream_route *route, bool is_sure,
                  struct stream_listing *listing)
{
   struct inquiry inquiry = {engine, *route, listing->dwords_left, dump_engine_position(engine)};
   struct stream_verdict *verdict = &inquiry.verdict;
   struct suspect suspect = {FIT_NONE};

   snprintf(inquiry.subject, sizeof(inquiry.subject), "%s %s", engine->id.name,
            is_sure ? "hung" : "may have hung");
   if (inquiry.position.has_address)
      suspect = search(&inquiry);
   if (!suspect.fit && may_be_old_ring_position(&inquiry))
      suspect = search_old_ring(&inquiry);

   verdict->engine = engine->id.name;
   verdict->lines = inquiry.lines;
   verdict->has_address = inquiry.position.has_address;
   verdict->address = inquiry.position.address & STREAM_ADDRESS_MASK;

   if (suspect.fit)
      tell_of_suspect(&inquiry, &suspect);
   else
      tell_from_registers(&inquiry);
   if (!is_sure)
      say(&inquiry, "the dump does not say which engine hung");

   listing->verdict(listing, verdict);
   if (suspect.fit)
      list_neighbours(&inquiry, suspect.index, listing);
}
