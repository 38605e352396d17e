/* SPDX-License-Identifier: MIT */
#include "formats/intel/dialect.h"

#include <assert.h>

#include "formats/intel/commands.h"
#include "formats/intel/genxml.h"

#define START_IN_CONTEXT (1u << 8)
#define START_PREDICATED (1u << 15)
#define START_ADDS_OFFSET (1u << 16)

#define STORE_GLOBAL (1u << 22)
#define COPY_TO_GLOBAL (1u << 21)
#define ATOMIC_SIZE(header) ((header) >> 19 & 3) /* 1, 2 or 4 dwords */

/* The walker's mode is MI_SET_PREDICATE's. The other values test a register. */
#define PREDICATE_MASK 0xfu
#define SKIP_NEVER 0
#define SKIP_ALWAYS 15

static const struct intel_dialect *
intel_of(const struct stream_dialect *dialect)
{
   return container_of(dialect, const struct intel_dialect, base);
}

static bool
is_video(const struct intel_dialect *intel)
{
   return intel->engine != INTEL_NOT_VIDEO;
}

static bool
identify(const struct stream_dialect *dialect, uint32_t header, struct stream_command *command)
{
   const struct intel_dialect *intel = intel_of(dialect);
   const struct intel_identity identity = intel_identify(header, intel->gen, intel->engine);
   const char *name =
      intel->genxml ? genxml_command_name(intel->genxml, header, is_video(intel)) : NULL;

   command->count = identity.dwords;
   command->name = name ? name : identity.name ? identity.name : "UNKNOWN";
   command->is_work = identity.is_work;
   return identity.dwords;
}

static uint64_t
space_of(const struct intel_dialect *intel, bool is_global)
{
   return intel->has_two_spaces && is_global ? INTEL_GLOBAL : 0;
}

static void
interpret_start(const struct intel_dialect *intel, struct stream_command *command)
{
   const uint32_t header = command->dwords[0];
   const bool has_levels = intel->gen >= 75;
   const bool has_room = command->level == INTEL_LEVEL_BATCH || intel->is_nested;
   const bool calls = has_levels && (header & INTEL_START_SECOND_LEVEL) && has_room;

   /* A batch in the context's address space cannot leave it. */
   const bool is_global = !(header & START_IN_CONTEXT) && (command->address & INTEL_GLOBAL);

   command->flow = calls || command->level == INTEL_LEVEL_RING ? STREAM_CALL : STREAM_GOTO;
   command->target.address = intel_address(intel, command, 1) | space_of(intel, is_global);
   command->target.end = STREAM_NO_END;

   if (has_levels && (header & START_PREDICATED))
      command->depends_on = "the predicate";
   else if (has_levels && intel->gen <= 90 && (header & START_ADDS_OFFSET))
      command->depends_on = "the BB_OFFSET register";
}

/* Where a command writes, and what, if the stream says. */
static struct stream_store
store_of(const struct intel_dialect *intel, const struct stream_command *command)
{
   const uint32_t header = command->dwords[0];
   const uint64_t space = space_of(intel, header & STORE_GLOBAL);

   switch (intel_opcode(header)) {
   case MI_STORE_DATA_IMM:
      /* The length decides, as ANV has sent two dwords without saying "store qword". */
      if (command->count <= 3)
         break;
      return (struct stream_store){space | intel_address(intel, command, intel->gen >= 80 ? 1 : 2),
                                   command->count - 3, &command->dwords[3]};
   case MI_STORE_REGISTER_MEM:
      return (struct stream_store){space | intel_address(intel, command, 2), 1};
   case MI_COPY_MEM_MEM:
      return (struct stream_store){
         space_of(intel, header & COPY_TO_GLOBAL) | intel_address(intel, command, 1), 1};
   case MI_ATOMIC:
      return (struct stream_store){space | intel_address(intel, command, 1),
                                   1u << ATOMIC_SIZE(header)};
   default:
      break;
   }
   return (struct stream_store){0};
}

static void
interpret(const struct stream_dialect *dialect, struct stream_command *command, uint32_t *predicate)
{
   const struct intel_dialect *intel = intel_of(dialect);
   const unsigned opcode = intel_opcode(command->dwords[0]);

   if (opcode == MI_SET_PREDICATE && intel->gen >= 75) {
      *predicate = command->dwords[0] & PREDICATE_MASK;
   } else if (opcode == MI_BATCH_BUFFER_END) {
      command->flow = STREAM_RETURN;
   } else if (*predicate == SKIP_ALWAYS) {
      return;
   } else if (opcode == MI_BATCH_BUFFER_START) {
      interpret_start(intel, command);
      if (*predicate != SKIP_NEVER)
         command->depends_on = "the predicate";
   } else if (opcode == MI_CONDITIONAL_BATCH_BUFFER_END) {
      command->depends_on = "a value in memory when it runs";
   } else {
      command->store = store_of(intel, command);
      if (*predicate != SKIP_NEVER)
         command->store.values = NULL;
   }
}

static void
list_fields(const struct stream_dialect *dialect, const struct stream_command *command,
            stream_field_sink *sink, void *data)
{
   const struct intel_dialect *intel = intel_of(dialect);
   genxml_list_fields(intel->genxml, command, is_video(intel), sink, data);
}

bool
intel_dialect_init(struct intel_dialect *intel, const struct stream_options *options, unsigned gen,
                   const char *path, const char *why_unknown)
{
   static const char examples[] = "such as 9, 12.5, xe2, tgl or a PCI id like 0x9a49";

   *intel = (struct intel_dialect){
      .base = {STREAM_LEVELS - 1, identify, interpret, intel_describe},
      .options = options,
      .gen = options->gen ? intel_gen_of_name(options->gen) : gen,
   };

   if (intel->gen < INTEL_FIRST_GEN) {
      if (options->gen)
         gt_message("--gen %s: expected a generation from 4 on, %s", options->gen, examples);
      else if (gen)
         gt_message("%s is from a %s GPU; expected Gen4 or later", path, intel_gen_name(gen));
      else
         gt_message("%s: %s; name the generation with --gen, %s", path, why_unknown, examples);
      return false;
   }
   if (!options->genxml)
      return true;

   intel->base.list_fields = list_fields;
   intel->genxml = genxml_create(options->genxml, intel->gen);
   return intel->genxml;
}

void
intel_dialect_finish(struct intel_dialect *intel)
{
   genxml_destroy(intel->genxml);
}

void
intel_dialect_set_engine(struct intel_dialect *intel, const struct intel_engine *engine,
                         uint32_t mi_mode)
{
   const enum stream_nesting nesting = intel->options->nesting;

   /* Before Gen12 the bit means something else. */
   intel->is_nested = nesting == STREAM_NESTING_AS_CAPTURED
                         ? intel->gen >= 120 && (mi_mode & INTEL_MI_MODE_NESTED)
                         : nesting == STREAM_NESTING_ON;
   intel->engine = engine->kind;
}

void
intel_route_ring(struct stream_route *route, uint64_t ring, uint32_t size, uint32_t head,
                 uint32_t tail)
{
   assert(head <= size && tail <= size);

   route->level = INTEL_LEVEL_RING;
   route->start = (struct stream_range){ring + head, ring + (head <= tail ? tail : size)};
   route->wrapped = (struct stream_range){ring, ring + (head <= tail ? 0 : tail)};
}
