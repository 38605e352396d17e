/* SPDX-License-Identifier: MIT */
#include "formats/stream/walk.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "formats/stream/input.h"

/* A stretch has a bit for each of its dwords, and its bits are a value in a map. */
#define STRETCH_DWORDS (8 * sizeof(uintptr_t))

/* Past this a trail starts afresh, and a loop that is longer still runs into the limit. */
#define MAX_STRETCHES (1u << 21)

#define ADDRESS "0x%012" PRIx64

void
stream_walk_init(struct stream_walk *walk, const struct stream_route *route, uint64_t dword_limit)
{
   assert(route->dialect->deepest_level < STREAM_LEVELS);
   assert(route->level <= route->dialect->deepest_level);

   *walk = (struct stream_walk){.route = *route, .level = route->level, .dwords_left = dword_limit};
   walk->stack[walk->level] = route->start;
}

static void
forget_trail(struct stream_trail *trail)
{
   gt_map_finish(&trail->stretches, NULL);
   trail->key = trail->commands = 0;
}

void
stream_walk_finish(struct stream_walk *walk)
{
   for (unsigned level = 0; level < STREAM_LEVELS; level++)
      forget_trail(&walk->trails[level]);
   stream_overlay_finish(&walk->overlay);
   gt_array_finish(&walk->dwords);
}

/* Notes that the current level has come to its next command. True if it was there before. */
static bool
visit(struct stream_walk *walk)
{
   const struct stream_range *range = &walk->stack[walk->level];
   struct stream_trail *trail = &walk->trails[walk->level];
   const uint64_t dword = range->address / 4;
   const uint64_t state = stream_mix(stream_mix(walk->overlay.digest, range->end), walk->mode);
   const uint64_t key = stream_mix(state, dword / STRETCH_DWORDS) | 1;

   if (key != trail->key) {
      if (trail->stretches.count == MAX_STRETCHES)
         forget_trail(trail);
      if (trail->commands)
         need_memory(gt_map_put(&trail->stretches, trail->key, (void *)trail->commands));
      trail->key = key;
      trail->commands = (uintptr_t)gt_map_get(&trail->stretches, key);
   }

   const uintptr_t bit = (uintptr_t)1 << dword % STRETCH_DWORDS;
   const bool seen = trail->commands & bit;
   trail->commands |= bit;
   return seen;
}

/* False unless all of them were captured. */
static bool
read_dwords(struct stream_walk *walk, uint64_t address, uint32_t *out, uint32_t count)
{
   for (size_t done = 0, size = count * sizeof(*out); done < size;) {
      if (address + done - walk->window_address >= walk->window.size) {
         walk->window_address = address + done;
         walk->window = walk->route.memory->map(walk->route.memory, walk->window_address);
         if (!walk->window.size)
            return false;
      }

      const size_t offset = address + done - walk->window_address;
      const size_t part = MIN2(size - done, walk->window.size - offset);
      memcpy((char *)out + done, walk->window.data + offset, part);
      done += part;
   }
   return true;
}

/* Ends the walk. Returns false, for its callers to pass on. */
static bool GT_PRINTF(4, 5) find(struct stream_walk *walk, enum stream_finding_kind kind,
                                 uint64_t address, const char *format, ...)
{
   va_list arguments;

   walk->finding = (struct stream_finding){kind, true, address & STREAM_ADDRESS_MASK};
   va_start(arguments, format);
   vsnprintf(walk->finding.text, sizeof(walk->finding.text), format, arguments);
   va_end(arguments);
   walk->has_ended = true;
   return false;
}

static void
go_up(struct stream_walk *walk)
{
   if (walk->level == walk->route.level) {
      walk->has_ended = true;
      return;
   }
   forget_trail(&walk->trails[walk->level]);
   walk->level--;
}

/* Leaves every buffer that has reached its end. */
static void
leave_spent_buffers(struct stream_walk *walk)
{
   struct stream_range *wrapped = &walk->route.wrapped;

   while (!walk->has_ended && walk->stack[walk->level].address >= walk->stack[walk->level].end) {
      if (walk->level == walk->route.level && wrapped->address < wrapped->end) {
         walk->stack[walk->level] = *wrapped;
         wrapped->end = 0;
      } else {
         go_up(walk);
      }
   }
}

static bool
jump(struct stream_walk *walk)
{
   const struct stream_command *command = &walk->command;
   const struct stream_range target = command->target;
   const uint64_t shown = target.address & STREAM_ADDRESS_MASK;
   const bool is_call = command->flow == STREAM_CALL;
   uint32_t header;

   if (is_call && walk->level == walk->route.dialect->deepest_level)
      return find(walk, STREAM_TOO_DEEP, command->address,
                  "the call to " ADDRESS " nests deeper than the hardware can", shown);

   if (target.address < target.end && !read_dwords(walk, target.address, &header, 1)) {
      find(walk, STREAM_MISSING_TARGET, command->address,
           "the %s leads to " ADDRESS ", which the input does not hold", is_call ? "call" : "goto",
           shown);
      walk->has_ended = !walk->route.keeps_going;
      if (!is_call)
         go_up(walk);
      return false;
   }

   walk->level += is_call;
   walk->stack[walk->level] = target;
   if (!is_call && visit(walk))
      return find(walk, STREAM_LOOP, command->address,
                  "the goto leads back to " ADDRESS ", and nothing has changed since", shown);
   return true;
}

/* Carries out the last command. False with a finding. */
static bool
follow(struct stream_walk *walk)
{
   const struct stream_command *command = &walk->command;

   if (command->store.count && !stream_overlay_store(&walk->overlay, &command->store))
      return find(walk, STREAM_LIMIT, command->address, "the stream stores to more than %u MiB",
                  STREAM_OVERLAY_MAX_MIB);

   if (command->depends_on) {
      find(walk, STREAM_UNDECIDABLE, command->address, "where %s leads depends on %s",
           command->name, command->depends_on);
      walk->has_ended = !walk->route.keeps_going;
      return false;
   }

   if (command->flow == STREAM_RETURN)
      go_up(walk);
   return command->flow == STREAM_NEXT || command->flow == STREAM_RETURN || jump(walk);
}

/* Reads the next command. False with a finding. */
static bool
fetch(struct stream_walk *walk)
{
   const struct stream_dialect *dialect = walk->route.dialect;
   struct stream_range *range = &walk->stack[walk->level];
   struct stream_command *command = &walk->command;
   const uint64_t address = range->address;
   uint32_t header;

   if (!read_dwords(walk, address, &header, 1))
      return command->count ? find(walk, STREAM_TRUNCATED, address,
                                   "the buffer is cut short, or the stream has no end")
                            : find(walk, STREAM_MISSING_TARGET, address,
                                   "the stream starts at an address that the input does not hold");
   stream_overlay_apply(&walk->overlay, address, &header, 1);

   *command = (struct stream_command){.address = address, .level = walk->level};
   if (!dialect->identify(dialect, header, command)) {
      if (!walk->route.is_straight)
         return find(walk, STREAM_NOT_A_COMMAND, address, "no command starts with 0x%08x", header);
      command->count = 1;
      command->name = "UNKNOWN";
   }

   if (command->count > walk->dwords_left) {
      walk->dwords_left = 0;
      return find(walk, STREAM_LIMIT, address,
                  "the stream runs far longer than the file is large; --limit allows more");
   }
   walk->dwords_left -= command->count;

   need_memory(gt_array_reserve(&walk->dwords, command->count));
   command->dwords = walk->dwords.items;
   if (command->count > (range->end - address) / 4 ||
       !read_dwords(walk, address, walk->dwords.items, command->count))
      return find(walk, STREAM_TRUNCATED, address,
                  "%s (0x%08x) has %u dwords, but its buffer is cut short", command->name, header,
                  command->count);
   const bool is_known =
      stream_overlay_apply(&walk->overlay, address, walk->dwords.items, command->count);

   visit(walk);
   range->address += 4ull * command->count;
   dialect->interpret(dialect, command, &walk->mode);
   if (!is_known && command->flow != STREAM_NEXT)
      command->depends_on = "a value that the GPU writes into it";
   if (!is_known)
      command->store.values = NULL;

   walk->must_follow = !walk->route.is_straight;
   return true;
}

enum stream_step
stream_walk_step(struct stream_walk *walk)
{
   if (walk->must_follow) {
      walk->must_follow = false;
      if (!follow(walk))
         return STREAM_STEP_FINDING;
   }

   leave_spent_buffers(walk);
   if (walk->has_ended)
      return STREAM_STEP_END;
   return fetch(walk) ? STREAM_STEP_COMMAND : STREAM_STEP_FINDING;
}

bool
stream_walk_to_command(struct stream_walk *walk)
{
   enum stream_step step;

   do
      step = stream_walk_step(walk);
   while (step == STREAM_STEP_FINDING);
   return step == STREAM_STEP_COMMAND;
}
