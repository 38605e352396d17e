/* SPDX-License-Identifier: MIT */

/* Lists a hang dump: finds where each engine's commands start, and walks them. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/intel/commands.h"
#include "formats/intel/dump.h"

/* Routes */

static bool
starts_batch(struct stream_bytes ring, uint32_t offset)
{
   const uint32_t header = stream_dword_at(ring.data, offset / 4);

   /* An operand can look like the opcode, but hardly like the length as well. */
   return intel_opcode(header) == MI_BATCH_BUFFER_START && (header & 0x3e) == 0;
}

/* Without the kernel's word, the request is the last start before HEAD and up to the next. */
static bool
find_request(struct stream_bytes ring, uint32_t *head, uint32_t *tail)
{
   uint32_t end = *head;

   while (end != *tail && !starts_batch(ring, end))
      end = (end + 4) % ring.size;
   *tail = end;

   for (size_t back = 4; back < ring.size; back += 4) {
      const uint32_t offset = (*head + ring.size - back) % ring.size;
      if (starts_batch(ring, offset)) {
         *head = offset;
         return true;
      }
   }
   return false;
}

/* The ring knows where in its buffer a batch starts. The heading gives only the buffer. */
static bool
route_through_ring(const struct dump_engine *engine, struct stream_route *route)
{
   const struct stream_bytes ring = dump_ring_of(engine);
   const uint64_t *registers = engine->registers;
   const bool is_stated = registers[DUMP_REQUEST_HEAD] != registers[DUMP_REQUEST_TAIL] &&
                          engine->has[DUMP_REQUEST_HEAD] && engine->has[DUMP_REQUEST_TAIL];
   uint32_t head = registers[is_stated ? DUMP_REQUEST_HEAD : DUMP_HEAD] & INTEL_RING_OFFSET_MASK;
   uint32_t tail = registers[is_stated ? DUMP_REQUEST_TAIL : DUMP_TAIL] & INTEL_RING_OFFSET_MASK;

   if (!engine->has[DUMP_HEAD] || !engine->has[DUMP_TAIL] || head >= ring.size ||
       tail >= ring.size || (!is_stated && !find_request(ring, &head, &tail)))
      return false;

   intel_route_ring(route, INTEL_GLOBAL | engine->ring, ring.size, head, tail);
   return head != tail;
}

/* Whether the ring's commands start a batch that was captured. A stale ring's do not. */
static bool
reaches_batch(const struct dump_engine *engine, struct stream_route route, uint64_t dword_limit)
{
   struct stream_walk walk;
   bool reaches = false;

   stream_walk_init(&walk, &route, dword_limit);
   while (!reaches && stream_walk_to_command(&walk))
      reaches = walk.command.level != INTEL_LEVEL_RING &&
                dump_bytes_at(engine->memory, walk.command.address & ~INTEL_GLOBAL).size;
   stream_walk_finish(&walk);
   return reaches;
}

/* Also sets the dialect to the engine. The route's start is empty if there is nothing to walk. */
static struct stream_route
route_of(const struct dump_engine *engine, struct intel_dialect *intel, uint64_t dword_limit)
{
   const struct stream_route empty = {
      .dialect = &intel->base,
      .memory = &engine->memory->base,
      .level = INTEL_LEVEL_BATCH,
      .keeps_going = intel->options->keeps_going,
   };
   struct stream_route route = empty;

   intel_dialect_set_engine(intel, &engine->id, engine->registers[DUMP_MI_MODE]);
   if (route_through_ring(engine, &route) &&
       (!engine->has_batch || reaches_batch(engine, route, dword_limit)))
      return route;

   route = empty;
   if (engine->has_batch)
      route.start = (struct stream_range){engine->batch, STREAM_NO_END};
   return route;
}

/* Listing */

/* A request ends with an interrupt, and a drained ring has its head at its tail. */
static bool
looks_idle(const struct dump_engine *engine)
{
   const uint64_t *registers = engine->registers;

   return !registers[DUMP_ACTHD] || intel_opcode(registers[DUMP_IPEHR]) == MI_USER_INTERRUPT ||
          (engine->has[DUMP_HEAD] && engine->has[DUMP_TAIL] &&
           !((registers[DUMP_HEAD] ^ registers[DUMP_TAIL]) & INTEL_RING_OFFSET_MASK));
}

/* How much an engine has to do with the hang. Old kernels print the idle ones too. */
enum {
   HAS_RUN = 1,
   IS_BUSY = 2,
   HAS_WORK = 4,
   IS_HUNG = 8,
};

static unsigned
suspicion(const struct dump_engine *engine)
{
   if (engine->is_hung)
      return IS_HUNG;
   return (engine->has_batch || engine->has_request ? HAS_WORK : 0) |
          (looks_idle(engine) ? 0 : IS_BUSY) | (engine->registers[DUMP_ACTHD] ? HAS_RUN : 0);
}

static void
list_verdicts(struct dump *dump, struct intel_dialect *intel, struct stream_listing *listing)
{
   const struct dump_engine *const end = dump->engines + dump->engine_count;
   unsigned most = 0, suspects = 0;

   for (const struct dump_engine *engine = dump->engines; engine < end; engine++)
      most = MAX2(most, suspicion(engine));
   for (const struct dump_engine *engine = dump->engines; engine < end; engine++)
      suspects += suspicion(engine) == most;

   for (const struct dump_engine *engine = dump->engines; engine < end; engine++) {
      if (suspicion(engine) == most) {
         const struct stream_route route = route_of(engine, intel, listing->dwords_left);
         const bool is_sure = most == IS_HUNG || (suspects == 1 && most != HAS_RUN);

         dump_list_verdict(engine, &route, is_sure, listing);
      }
   }
}

static void
list_span(struct stream_listing *listing, const char *key, struct text_span text)
{
   char value[256];

   span_copy(value, sizeof(value), text);
   if (*value)
      listing->fact(listing, key, value);
}

/* What the dump itself says about buffers that it lacks. Only xe does, and it has one memory. */
static void
list_missing_memory(const struct dump_memory *memory, struct stream_listing *listing)
{
   const struct blob *first = NULL;
   char text[160], error[32];
   unsigned count = 0;

   gt_array_foreach(blob, &memory->blobs) {
      if (blob->error && !count++)
         first = blob;
   }

   if (first) {
      dump_name_error(error, sizeof(error), first->error);
      snprintf(text, sizeof(text),
               "the kernel could not capture %u of the buffers, first that at 0x%012" PRIx64
               " (%s)",
               count, first->address, error);
      listing->fact(listing, "memory", text);
   } else if (*memory->why_empty) {
      listing->fact(listing, "memory", memory->why_empty);
   }
}

static void
list_facts(const struct dump *dump, const struct intel_dialect *intel,
           struct stream_listing *listing)
{
   char origin[96];

   listing->fact(listing, "format", dump->format->name);
   listing->fact(listing, "device", intel_gen_name(intel->gen));
   if (!intel->options->gen && !intel_gen_of_pci_id(dump->pci_id)) {
      snprintf(origin, sizeof(origin), "as line %" PRIu64 " states it, since the PCI id is %s",
               dump->version.line, dump->pci_id ? "unknown" : "missing");
      listing->fact(listing, "generation", origin);
   }
   list_span(listing, "process", dump->process);
   list_span(listing, "reason", dump->reason);
   list_missing_memory(&dump->memories[0], listing);
}

/* False, with a last word, if a buffer was too large. */
static bool
list_damage(const struct dump_memory *memory, struct stream_listing *listing)
{
   gt_array_foreach(blob, &memory->blobs) {
      if (blob->is_over_limit) {
         stream_set_last_word(listing,
                              "line %" PRIu64 ": the buffers to walk unpack to more than %u MiB",
                              blob->line, DUMP_MAX_UNPACKED_MIB);
         return false;
      }
      if (blob->damage)
         stream_list_damage(listing, "the buffer at 0x%012" PRIx64 ", on line %" PRIu64 ", %s",
                            (uint64_t)(blob->address & STREAM_ADDRESS_MASK), blob->line,
                            blob->damage);
   }
   return true;
}

static bool
list_engines(struct dump *dump, struct intel_dialect *intel, struct stream_listing *listing)
{
   const struct dump_engine *const end = dump->engines + dump->engine_count;
   unsigned submissions = 0;

   list_verdicts(dump, intel, listing);
   list_facts(dump, intel, listing);

   for (const struct dump_engine *engine = dump->engines; engine < end; engine++) {
      if (!engine->has_batch && !engine->is_hung)
         continue;

      const struct stream_route route = route_of(engine, intel, listing->dwords_left);
      if (route.start.end && dump->bytes_left) {
         listing->submission(listing, engine->id.name,
                             route.level == INTEL_LEVEL_RING ? "from the ring" : "from the batch");
         stream_list_route(listing, &route);
         submissions++;
      }
   }

   for (unsigned i = 0; i < DUMP_MAX_ENGINES; i++) {
      if (!list_damage(&dump->memories[i], listing))
         return false;
   }
   if (dump->stray_line)
      stream_list_damage(listing, "the data on line %" PRIu64 " has lost its heading",
                         dump->stray_line);
   if (dump->unread_heading.number)
      stream_list_damage(listing,
                         "the buffer on line %" PRIu64
                         " is left out: its heading names no engine that we know",
                         dump->unread_heading.number);
   if (!submissions)
      stream_list_damage(listing, "the dump holds no batch; expected %s",
                         dump->format->expected_batch);
   return true;
}

/* False after a message. */
static bool
is_readable(const struct dump *dump, const char *path)
{
   const struct dump_unread_line *unread =
      dump->unread_title.number ? &dump->unread_title : &dump->unread_heading;
   char text[120];

   span_copy(text, sizeof(text), unread->text);
   if (dump->quoted_printable_line)
      gt_message("%s, line %" PRIu64 ": found \"=3D\" for \"=\", as in a quoted-printable mail; "
                 "expected the text as a mail program saves it",
                 path, dump->quoted_printable_line);
   else if (dump->engine_count)
      return true;
   else if (unread->number)
      gt_message("%s, line %" PRIu64
                 ": found \"%s\"; expected an engine's name, such as rcs0, with "
                 "no prefix but a mail's quote marks or those of the kernel's log",
                 path, unread->number, text);
   else if (dump->says_empty)
      gt_message("%s says \"no error state collected\"; expected the state that i915 saves there "
                 "after a hang, which lasts until it is cleared or the machine restarts",
                 path);
   else
      gt_message("%s ends at line %" PRIu64 " and has named no engine; expected %s", path,
                 dump->line_count, dump->format->expected_engine);
   return false;
}

static bool
list_dump(struct dump *dump, const char *path, const struct stream_options *options,
          struct stream_listing *listing)
{
   const struct dump_version *version = &dump->version;
   const unsigned gen =
      intel_gen_of_pci_id(dump->pci_id) ?: intel_gen_of_version(version->major, version->minor);
   struct intel_dialect intel;
   char why[64] = "the dump has no \"PCI ID\" line";

   if (version->line)
      snprintf(why, sizeof(why), "line %" PRIu64 " states an unknown generation, %u", version->line,
               version->major);
   else if (dump->pci_id)
      snprintf(why, sizeof(why), "unknown device (PCI id 0x%04" PRIx64 ")", dump->pci_id);
   if (!is_readable(dump, path) || !intel_dialect_init(&intel, options, gen, path, why))
      return false;

   intel.has_two_spaces = intel.gen >= 80;
   const bool usable = list_engines(dump, &intel, listing);
   intel_dialect_finish(&intel);
   return usable;
}

bool
dump_list(dump_reader *read, const struct input *input, const struct stream_options *options,
          struct stream_listing *listing)
{
   struct dump dump;

   dump_init(&dump, read, input);
   const bool usable = list_dump(&dump, input->path, options, listing);
   dump_finish(&dump);
   return usable;
}
