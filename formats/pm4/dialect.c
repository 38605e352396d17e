/* SPDX-License-Identifier: MIT */
#include "formats/pm4/dialect.h"

#include "formats/pm4/names.h"

#define DEEPEST_LEVEL 2
#define COND_INDIRECT_BUFFER_DWORDS 14
#define TYPE_2_FILLER 0x80000000u

static bool
identify(const struct stream_dialect *dialect, uint32_t header, struct stream_command *command)
{
   if (header == TYPE_2_FILLER) {
      command->count = 1;
      command->name = "NOP";
      return true;
   }

   /* No driver for GFX8 or later sends type 0. Taking it for a packet would hide lost sync. */
   if (PM4_TYPE(header) != 3)
      return false;

   const char *name = pm4_packet_name(PM4_OPCODE(header));
   command->count = pm4_packet_dwords(header);
   command->name = name ? name : "UNKNOWN";
   if (PM4_OPCODE(header) == PM4_LISTED_INDIRECT_BUFFER &&
       command->count == COND_INDIRECT_BUFFER_DWORDS)
      command->name = "COND_INDIRECT_BUFFER";
   return true;
}

static void
interpret_jump(struct stream_command *command, bool is_conditional)
{
   if (command->count == COND_INDIRECT_BUFFER_DWORDS) {
      command->depends_on = "a value in memory when it runs";
      return;
   }

   const uint32_t control = stream_dword(command, 3);
   command->flow = control & PM4_IB_CHAIN ? STREAM_GOTO : STREAM_CALL;
   command->target.address = stream_address(command, 1);
   command->target.end = command->target.address + 4ull * PM4_IB_SIZE(control);
   if (is_conditional)
      command->depends_on = command->dwords[0] & PM4_PREDICATED ? "the predicate" : "a COND_EXEC";
}

/*
 * The walker's mode counts the dwords that a COND_EXEC may still skip. Both of
 * its ways meet again, so it is undecidable only where it holds a jump.
 */
static void
interpret(const struct stream_dialect *dialect, struct stream_command *command, uint32_t *guarded)
{
   const uint32_t header = command->dwords[0], control = stream_dword(command, 1);
   const bool is_conditional = *guarded || (header & PM4_PREDICATED);

   *guarded -= MIN2(*guarded, command->count);
   switch (PM4_OPCODE(header)) {
   case PM4_LISTED_INDIRECT_BUFFER:
   case PM4_LISTED_INDIRECT_BUFFER_CONST:
      interpret_jump(command, is_conditional);
      break;
   case PM4_LISTED_COND_EXEC:
      *guarded = MAX2(*guarded, PM4_COND_EXEC_DWORDS(stream_dword(command, 4)));
      break;
   case PM4_LISTED_WRITE_DATA:
      if (pm4_is_memory(PM4_DESTINATION(control)) && command->count > 4) {
         const uint32_t count = control & PM4_WRITE_ONE_ADDRESS ? 1 : command->count - 4;
         command->store =
            (struct stream_store){stream_address(command, 2), count,
                                  is_conditional ? NULL : &command->dwords[command->count - count]};
      }
      break;
   default:
      break;
   }
}

struct pm4_dialect
pm4_dialect(enum amd_level level)
{
   return (struct pm4_dialect){{DEEPEST_LEVEL, identify, interpret, pm4_describe}, level};
}
