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

/* How much an engine has to do with the hang. Old kernels print the idle ones too. */
static unsigned
suspicion(const struct dump_engine *engine)
{
   return engine->is_hung ? 3 : engine->has_batch ? 2 : engine->registers[DUMP_ACTHD] ? 1 : 0;
}

static void
list_span(struct stream_listing *listing, const char *key, struct text_span text)
{
   char value[256];

   while (text.at < text.end && (*text.at == ' ' || *text.at == '\t'))
      text.at++;
   if (!span_is_empty(text)) {
      snprintf(value, sizeof(value), "%.*s", (int)MIN2(text.end - text.at, 255), text.at);
      listing->fact(listing, key, value);
   }
}

/* False, after a message, if a buffer was too large. */
static bool
list_damage(const struct dump_memory *memory, const char *path, struct stream_listing *listing)
{
   gt_array_foreach(blob, &memory->blobs) {
      if (blob->is_over_limit) {
         gt_message("%s, line %" PRIu64 ": the buffers to walk unpack to more than %u MiB", path,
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
list_engines(struct dump *dump, struct intel_dialect *intel, const char *path,
             struct stream_listing *listing)
{
   const struct dump_engine *const end = dump->engines + dump->engine_count;
   unsigned most_suspicion = 0, submissions = 0;

   for (const struct dump_engine *engine = dump->engines; engine < end; engine++)
      most_suspicion = MAX2(most_suspicion, suspicion(engine));

   for (const struct dump_engine *engine = dump->engines; engine < end; engine++) {
      if (suspicion(engine) == most_suspicion) {
         const struct stream_route route = route_of(engine, intel, listing->dwords_left);
         dump_list_verdict(engine, &route, listing);
      }
   }

   listing->fact(listing, "format", dump->format);
   listing->fact(listing, "device", intel_gen_name(intel->gen));
   list_span(listing, "process", dump->process);
   list_span(listing, "reason", dump->reason);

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
      if (!list_damage(&dump->memories[i], path, listing))
         return false;
   }
   if (dump->stray_line)
      stream_list_damage(listing, "the data on line %" PRIu64 " has lost its heading",
                         dump->stray_line);
   if (!submissions)
      stream_list_damage(listing, "the dump holds no batch: %s", dump->if_empty);
   return true;
}

static bool
list_dump(struct dump *dump, const char *path, const struct stream_options *options,
          struct stream_listing *listing)
{
   struct intel_dialect intel;
   char why[64] = "the dump has no \"PCI ID\" line";

   if (!dump->engine_count) {
      gt_message("%s names no engine: %s", path, dump->if_empty);
      return false;
   }

   if (dump->pci_id)
      snprintf(why, sizeof(why), "unknown device (PCI id 0x%04" PRIx64 ")", dump->pci_id);
   if (!intel_dialect_init(&intel, options, intel_gen_of_pci_id(dump->pci_id), path, why))
      return false;

   intel.has_two_spaces = intel.gen >= 80;
   const bool usable = list_engines(dump, &intel, path, listing);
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
