/* SPDX-License-Identifier: MIT */

/* The cycles are those that AMD's rocprof-trace-decoder gives each operation. */
#include "formats/isa/operations.h"

#define GCN_CYCLES 4
#define GCN_NEW_PC 7
#define RDNA_NEW_PC 5
#define RDNA_BARRIER 19

#define SIGN(name) ISA_SIGN(TT_CLASS_##name)

/* Each operation after the first takes a cycle more. Those in no range take one. */
struct cycle_range {
   uint8_t first, last, cycles; /* 0 cycles end a list */
};

static const struct cycle_range rdna_cycles[] = {
   {11, 11, 4}, {13, 13, 2},   {14, 14, 4},    {15, 15, 16},  {28, 32, 2},   {33, 34, 1},
   {35, 40, 1}, {42, 46, 1},   {47, 48, 1},    {49, 54, 1},   {55, 66, 1},   {68, 71, 1},
   {72, 78, 2}, {103, 104, 8}, {105, 106, 11}, {116, 116, 2}, {118, 118, 6}, {0},
};

static const struct cycle_range gfx10_cycles[] = {{30, 34, 1}, {35, 35, 1}, {36, 40, 1}, {0}};

static const struct cycle_range gfx12_cycles[] = {
   {121, 121, 10}, {140, 140, 8}, {141, 141, 16}, {142, 142, 32}, {143, 143, 64},
   {152, 152, 3},  {155, 155, 2}, {156, 156, 5},  {222, 255, 1},  {0},
};

static void
set_cycles(struct isa_operation *table, const struct cycle_range *range)
{
   for (; range->cycles; range++) {
      for (unsigned i = range->first; i <= range->last; i++)
         table[i].cycles = range->cycles + i - range->first;
   }
}

/* The rate of double precision differs between chips, and the header states it. */
static void
set_rdna_cycles(struct isa_operation *table, unsigned generation, const struct tt_header *header)
{
   const unsigned slow = MAX2(header->double_cycles, 1);

   set_cycles(table, rdna_cycles);
   if (generation == 10) {
      set_cycles(table, gfx10_cycles);
      for (unsigned i = 12; i <= 17; i++)
         table[i].cycles *= slow;
   } else if (generation == 11) {
      table[10].cycles = table[15].cycles = slow;
   } else {
      set_cycles(table, gfx12_cycles);
      table[146].cycles = slow;
      table[147].cycles = slow << header->derate_shift;
   }
}

void
isa_operations_init(struct isa_operations *operations, const struct tt_stream *stream)
{
   const struct tt_generation *generation = stream->generation;
   struct isa_operation *table = operations->table;
   uint8_t classes[TT_OPERATION_COUNT] = {
      [TT_OPERATION_VALU] = TT_CLASS_VALU,
      [TT_OPERATION_IMMEDIATE] = TT_CLASS_IMMEDIATE,
   };

   *operations = (struct isa_operations){
      .is_rdna = generation->is_rdna,
      .barriers_linger = generation->is_rdna && generation->number < 12,
      .hides_barrier_waits = stream->header.hides_barrier_waits,
   };
   tt_generation_classes(generation, classes);
   for (unsigned i = 0; i < TT_OPERATION_COUNT; i++) {
      table[i].sign = classes[i] ? ISA_SIGN(classes[i]) : 0;
      table[i].cycles = generation->is_rdna ? 1 : GCN_CYCLES;
   }

   table[generation->is_rdna ? RDNA_NEW_PC : GCN_NEW_PC].sign = ISA_SIGN_NEW_PC;
   if (generation->is_rdna) {
      table[RDNA_BARRIER].sign = ISA_SIGN_BARRIER;
      set_rdna_cycles(table, generation->number, &stream->header);
   }
}

uint16_t
isa_signs_of(enum isa_kind kind, bool is_rdna)
{
   static const uint16_t signs[ISA_KIND_COUNT] = {
      [ISA_VALU] = SIGN(VALU),
      [ISA_SALU] = SIGN(SALU),
      [ISA_SMEM] = SIGN(SMEM) | SIGN(IMMEDIATE),
      [ISA_VMEM] = SIGN(VMEM) | SIGN(FLAT) | SIGN(BVH),
      [ISA_LDS] = SIGN(LDS) | SIGN(BVH),
      [ISA_EXPORT] = SIGN(EXPORT),
      [ISA_BRANCH] = SIGN(JUMP) | SIGN(NEXT),
      [ISA_CALL] = SIGN(JUMP) | ISA_SIGN_NEW_PC,
      [ISA_SET_PC] = ISA_SIGN_NEW_PC,
      [ISA_GET_PC] = SIGN(SALU) | ISA_SIGN_NEW_PC,
      [ISA_WAIT] = SIGN(IMMEDIATE),
      [ISA_BARRIER] = SIGN(IMMEDIATE) | SIGN(MESSAGE) | ISA_SIGN_BARRIER,
      [ISA_CONTROL] = SIGN(IMMEDIATE) | SIGN(MESSAGE) | SIGN(SALU),
      [ISA_TRAP] = SIGN(IMMEDIATE) | SIGN(MESSAGE),
      [ISA_END] = SIGN(IMMEDIATE) | SIGN(MESSAGE),
      [ISA_UNSURE_HINT] = SIGN(IMMEDIATE),
      [ISA_BARRIER_WAIT] = SIGN(IMMEDIATE) | ISA_SIGN_BARRIER,
   };

   /* On RDNA a vector instruction with nothing to do leaves an immediate. */
   const bool may_be_void = kind == ISA_VALU || kind == ISA_VMEM || kind == ISA_LDS;
   return signs[kind] | (is_rdna && may_be_void ? SIGN(IMMEDIATE) : 0);
}
