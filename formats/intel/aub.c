/* SPDX-License-Identifier: MIT */

/*
 * An AUB file is a script for Intel's simulator: writes to memory and to
 * registers. Memory changes between submissions, so each is walked when it is
 * made. One file can mix legacy and memtrace records.
 */
#include <inttypes.h>
#include <stdio.h>

#include "formats/intel/aub_memory.h"
#include "formats/intel/dialect.h"
#include "formats/intel/formats.h"

/* The upper half of a record's first dword. */
enum aub_record_kind {
   LEGACY_HEADER = 0xe085,
   LEGACY_BLOCK = 0xe0c1,
   MEMTRACE_REGISTER_WRITE = 0xf703,
   MEMTRACE_MEMORY_WRITE = 0xf706,
   MEMTRACE_SCATTERED_WRITE = 0xf70b,
   MEMTRACE_VERSION = 0xf70e,
};

#define FAMILY_OF(kind) ((kind) >> 7)
#define LEGACY_HEADER_TEXT 13 /* dwords before it */
#define VERSION_TEXT 5
#define MEMORY_WRITE_DATA 5
#define SCATTERED_SLOTS 63

#define BLOCK_DATA 1
#define BLOCK_RING 2
#define BLOCK_SPACE_FLAT 0
#define BLOCK_FIRST_RING_TYPE 2

/* From an engine's base. */
#define MI_MODE 0x09c
#define SUBMIT_PORT 0x230
#define SUBMIT_QUEUE 0x510
#define SUBMIT_CONTROL 0x550
#define ENGINE_REGISTERS 0x800u

/* Dwords of a context's register image, which follows its first page. */
enum context_dword {
   CONTEXT_HEAD = 5,
   CONTEXT_TAIL = 7,
   CONTEXT_RING = 9,
   CONTEXT_RING_CONTROL = 11,
   CONTEXT_ROOT_HIGH = 49,
   CONTEXT_ROOT_LOW = 51,
};

#define RING_SIZE(control) (((control)&0x1ff000) + AUB_PAGE)

static const struct engine_row {
   uint32_t base;
   uint16_t first_gen, end_gen;
   struct intel_engine engine;
} engine_rows[] = {
   /* The first three are in the order of the legacy rings. */
   {0x002000, 0, UINT16_MAX, {"rcs0"}},
   {0x012000, 0, UINT16_MAX, {"vcs0", INTEL_CODEC}},
   {0x022000, 0, UINT16_MAX, {"bcs0"}},
   {0x01a000, 0, 110, {"vecs0", INTEL_VEBOX}},
   {0x01c000, 0, 110, {"vcs1", INTEL_CODEC}},
   {0x01a000, 120, UINT16_MAX, {"ccs0"}},
   {0x01c000, 120, UINT16_MAX, {"ccs1"}},
   {0x01e000, 120, UINT16_MAX, {"ccs2"}},
   {0x026000, 120, UINT16_MAX, {"ccs3"}},
   {0x1c0000, 110, UINT16_MAX, {"vcs0", INTEL_CODEC}},
   {0x1c4000, 110, UINT16_MAX, {"vcs1", INTEL_CODEC}},
   {0x1c8000, 110, UINT16_MAX, {"vecs0", INTEL_VEBOX}},
   {0x1d0000, 110, UINT16_MAX, {"vcs2", INTEL_CODEC}},
};

struct engine_state {
   uint32_t mi_mode;
   uint32_t descriptor; /* its low half, which holds the context's address */
   unsigned port_writes;
};

struct aub {
   const struct input *input;
   const struct stream_options *options;
   struct stream_listing *listing;
   struct intel_dialect intel;
   struct aub_memory memory;
   struct engine_state engines[ARRAY_SIZE(engine_rows)];
   uint64_t submissions;
   bool has_failed, is_over_limit;
};

/* A record's bytes, with a legacy block's payload. */
static uint32_t
field(struct stream_bytes record, size_t index)
{
   return index < record.size / 4 ? stream_dword_at(record.data, index) : 0;
}

static uint64_t
wide_field(struct stream_bytes record, size_t index)
{
   return (uint64_t)field(record, index + 1) << 32 | field(record, index);
}

/* At most `size` bytes from a dword on. */
static struct stream_bytes
payload(struct stream_bytes record, uint64_t index, size_t size)
{
   const size_t offset = MIN2(4 * index, record.size);
   return (struct stream_bytes){record.data + offset, MIN2(size, record.size - offset)};
}

static size_t
counted_dwords(uint32_t header)
{
   return (header & 0xffff) + (FAMILY_OF(header >> 16) == FAMILY_OF(LEGACY_HEADER) ? 2 : 1);
}

static bool
read_device(struct aub *aub, struct stream_bytes record)
{
   const bool is_legacy = field(record, 0) >> 16 == LEGACY_HEADER;
   const struct stream_bytes bytes =
      payload(record, is_legacy ? LEGACY_HEADER_TEXT : VERSION_TEXT, SIZE_MAX);
   struct text_span text = {(const char *)bytes.data, (const char *)bytes.data + bytes.size};
   const unsigned simulator_id = is_legacy ? 0 : field(record, 2) >> 8 & 0xff;
   uint64_t pci_id = 0;
   char why[96];

   if (span_find(&text, "PCI-ID="))
      span_take_hex(&text, &pci_id);
   snprintf(why, sizeof(why), "unknown device (PCI id 0x%04" PRIx64 ", simulator id %u)", pci_id,
            simulator_id);

   const unsigned gen = intel_gen_of_pci_id(pci_id);
   return intel_dialect_init(&aub->intel, aub->options,
                             gen ? gen : intel_gen_of_simulator_id(simulator_id), aub->input->path,
                             why);
}

static void
write_memory(struct aub *aub, enum aub_space space, uint64_t address, struct stream_bytes bytes,
             bool must_copy)
{
   if (!aub->has_failed && !aub_memory_write(&aub->memory, space, address, bytes, must_copy)) {
      stream_set_last_word(
         aub->listing, "the file writes more than %u MiB of memory in pieces smaller than a page",
         AUB_MAX_COPIED_MIB);
      aub->has_failed = true;
   }
}

/* The spaces above 4 name the levels of the page tables, which are physical memory. */
static enum aub_space
memtrace_space(uint32_t dword)
{
   const unsigned space = dword >> 28;
   return space == 0   ? AUB_GLOBAL
          : space == 1 ? AUB_LOCAL
          : space == 4 ? AUB_GLOBAL_ENTRIES
                       : AUB_SYSTEM;
}

static void
write_scattered(struct aub *aub, struct stream_bytes record)
{
   uint64_t data = 2 + 3 * SCATTERED_SLOTS;

   for (unsigned slot = 2; slot < 2 + 3 * SCATTERED_SLOTS; slot += 3) {
      const uint64_t size = field(record, slot + 2);

      write_memory(aub, memtrace_space(field(record, 1)), wide_field(record, slot),
                   payload(record, data, size), false);
      data += DIV_ROUND_UP(size, 4);
   }
}

static void
list_submission(struct aub *aub, unsigned engine, struct stream_route *route, const char *title)
{
   intel_dialect_set_engine(&aub->intel, &engine_rows[engine].engine, aub->engines[engine].mi_mode);
   route->dialect = &aub->intel.base;
   route->keeps_going = aub->options->keeps_going;

   aub->submissions++;
   aub->listing->submission(aub->listing, engine_rows[engine].engine.name, title);
   aub->is_over_limit = stream_list_route(aub->listing, route) & 1u << STREAM_LIMIT;
}

static void
read_block(struct aub *aub, struct stream_bytes record)
{
   const size_t length = counted_dwords(field(record, 0));
   const unsigned operation = field(record, 1) & 0xff, type = field(record, 1) >> 8 & 0xff;
   const unsigned space = field(record, 1) >> 16 & 0xff, ring = type - BLOCK_FIRST_RING_TYPE;
   const uint64_t address =
      ((length > 5 ? (uint64_t)field(record, 5) << 32 : 0) | field(record, 3)) &
      STREAM_ADDRESS_MASK;
   const struct stream_bytes bytes = payload(record, length, field(record, 4));

   if (operation == BLOCK_RING || (operation == BLOCK_DATA && space == BLOCK_SPACE_FLAT))
      write_memory(aub, AUB_FLAT, address, bytes, false);
   if (operation != BLOCK_RING || aub->has_failed)
      return;

   struct aub_view view = aub_view_flat(&aub->memory);
   struct stream_route route = {.memory = &view.base, .start = {address, address + bytes.size}};
   aub->intel.has_two_spaces = false;
   list_submission(aub, ring < 3 ? ring : 0, &route, "legacy ring");
}

static void
submit_context(struct aub *aub, unsigned engine)
{
   const uint64_t context = aub->engines[engine].descriptor & ~(AUB_PAGE - 1);
   const uint64_t image = context + AUB_PAGE;
   uint32_t dwords[CONTEXT_ROOT_LOW + 1] = {0};
   bool is_whole = true;
   char title[64];

   for (unsigned i = CONTEXT_HEAD; i < ARRAY_SIZE(dwords); i++)
      is_whole = is_whole && aub_memory_read_global(&aub->memory, image + 4ull * i, &dwords[i]);

   const uint32_t head = dwords[CONTEXT_HEAD] & INTEL_RING_OFFSET_MASK;
   const uint32_t tail = dwords[CONTEXT_TAIL] & INTEL_RING_OFFSET_MASK;
   const uint32_t size = RING_SIZE(dwords[CONTEXT_RING_CONTROL]);
   const char *fault = !is_whole ? "was never written"
                       : !dwords[CONTEXT_RING] && !dwords[CONTEXT_RING_CONTROL]
                          ? "has no ring; something has overwritten it"
                       : head > size || tail > size ? "its head or tail is outside its ring"
                                                    : NULL;
   if (fault) {
      aub->submissions++;
      stream_list_damage(aub->listing, "the context at 0x%" PRIx64 " is submitted to %s, but %s",
                         context, engine_rows[engine].engine.name, fault);
      return;
   }

   struct aub_view view = aub_view_context(&aub->memory, (uint64_t)dwords[CONTEXT_ROOT_HIGH] << 32 |
                                                            dwords[CONTEXT_ROOT_LOW]);
   struct stream_route route = {.memory = &view.base};
   intel_route_ring(&route, INTEL_GLOBAL | (dwords[CONTEXT_RING] & ~(AUB_PAGE - 1)), size, head,
                    tail);
   snprintf(title, sizeof(title), "head=0x%x tail=0x%x", head, tail);
   aub->intel.has_two_spaces = true;
   list_submission(aub, engine, &route, title);

   /* As the hardware does. NEO relies on it, and only ever moves the tail. */
   write_memory(aub, AUB_GLOBAL, image + 4ull * CONTEXT_HEAD,
                (struct stream_bytes){(const uint8_t *)&tail, sizeof(tail)}, true);
}

static void
write_engine_register(struct aub *aub, unsigned engine, uint32_t offset, uint32_t value)
{
   struct engine_state *state = &aub->engines[engine];

   if (offset == MI_MODE) {
      /* The upper half says which bits to change. */
      state->mi_mode = (state->mi_mode & ~(value >> 16)) | (value & value >> 16);
   } else if (offset == SUBMIT_QUEUE) {
      state->descriptor = value;
   } else if (offset == SUBMIT_CONTROL && (value & 1)) {
      submit_context(aub, engine);
   } else if (offset == SUBMIT_PORT && ++state->port_writes % 4 == 0) {
      /* Two descriptors, the second first, and each with its high half first. */
      state->descriptor = value;
      submit_context(aub, engine);
   }
}

static void
write_register(struct aub *aub, uint32_t offset, uint32_t value)
{
   for (unsigned i = 0; i < ARRAY_SIZE(engine_rows); i++) {
      const struct engine_row *row = &engine_rows[i];

      if (offset - row->base < ENGINE_REGISTERS && aub->intel.gen >= row->first_gen &&
          aub->intel.gen < row->end_gen)
         write_engine_register(aub, i, offset - row->base, value);
   }
}

static void
read_record(struct aub *aub, struct stream_bytes record)
{
   switch (field(record, 0) >> 16) {
   case LEGACY_BLOCK:
      read_block(aub, record);
      break;
   case MEMTRACE_MEMORY_WRITE:
      write_memory(aub, memtrace_space(field(record, 3)), wide_field(record, 1),
                   payload(record, MEMORY_WRITE_DATA, field(record, 4)), false);
      break;
   case MEMTRACE_SCATTERED_WRITE:
      write_scattered(aub, record);
      break;
   case MEMTRACE_REGISTER_WRITE:
      write_register(aub, field(record, 1), field(record, 5));
      break;
   default:
      break;
   }
}

/* The size that the record at the start of `rest` claims, or 0 if none starts there. */
static uint64_t
record_size(struct stream_bytes rest)
{
   const uint32_t header = field(rest, 0), family = FAMILY_OF(header >> 16);

   if (rest.size < 4)
      return 4;
   if (family != FAMILY_OF(LEGACY_HEADER) && family != FAMILY_OF(MEMTRACE_VERSION))
      return 0;
   return 4 * counted_dwords(header) +
          (header >> 16 == LEGACY_BLOCK ? ALIGN_UP((uint64_t)field(rest, 4), 4) : 0);
}

static void
read_records(struct aub *aub)
{
   const struct input *input = aub->input;
   size_t released = 0;

   for (size_t offset = 0; offset < input->size && !aub->has_failed && !aub->is_over_limit;) {
      const struct stream_bytes rest = {input->data + offset, input->size - offset};
      const uint64_t size = record_size(rest);

      if (!size || size > rest.size) {
         stream_list_damage(aub->listing,
                            size ? "the file is cut short, in the record at byte %zu"
                                 : "no record starts at byte %zu of the file",
                            offset);
         return;
      }
      read_record(aub, (struct stream_bytes){rest.data, size});
      offset += size;
      stream_input_advance(input, &released, offset);
   }

   if (!aub->submissions && !aub->has_failed)
      stream_list_damage(aub->listing, "the file submits nothing to an engine that we know");
}

static bool
recognises(const struct input *input, const struct stream_options *options)
{
   const uint32_t kind = field((struct stream_bytes){input->data, input->size}, 0) >> 16;
   return kind == LEGACY_HEADER || kind == MEMTRACE_VERSION;
}

static bool
list(const struct input *input, const struct stream_options *options,
     struct stream_listing *listing)
{
   const struct stream_bytes file = {input->data, input->size};
   struct aub aub = {.input = input, .options = options, .listing = listing};

   if (!read_device(&aub, payload(file, 0, record_size(file))))
      return false;

   aub.memory.has_local_bits = aub.intel.gen >= 120;
   listing->fact(listing, "format", "AUB");
   listing->fact(listing, "device", intel_gen_name(aub.intel.gen));
   read_records(&aub);

   aub_memory_finish(&aub.memory);
   intel_dialect_finish(&aub.intel);
   return !aub.has_failed;
}

const struct stream_format intel_aub_format = {recognises, list};
