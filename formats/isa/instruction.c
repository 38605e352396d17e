/* SPDX-License-Identifier: MIT */

/* The layouts and opcodes are those of AMD's instruction set manuals. GFX8 is read as GFX9. */
#include "formats/isa/instruction.h"

/* Sources that stand for one more word. */
#define LITERAL 255
#define DPP16 250
#define SDWA 249
#define DPP8 233
#define DPP8_FETCH_INACTIVE 234

#define BITS(value, high, low) ((unsigned)tt_bits(value, high, low))
#define WITHIN(value, first, last) ((value) >= (first) && (value) <= (last))

/* An instruction's first two words, and the generation that reads them. */
struct encoding {
   unsigned gfx;
   uint32_t first, second;
};

/* The opcode ends at bit `low` of the first word. */
static struct isa_instruction
make(const struct encoding *e, enum isa_kind kind, unsigned words, unsigned low)
{
   return (struct isa_instruction){.opcode = e->first >> low << low, .kind = kind, .words = words};
}

/* Waits */

static enum isa_counter
store_counter(unsigned gfx)
{
   return gfx >= 10 ? ISA_STORES : ISA_LOADS;
}

static enum isa_counter
scalar_counter(unsigned gfx)
{
   return gfx >= 12 ? ISA_SCALARS : ISA_SHARED;
}

/* A field of all ones waits for nothing. */
static void
set_limit(struct isa_instruction *wait, enum isa_counter counter, unsigned limit, unsigned bits)
{
   if (limit < (1u << bits) - 1) {
      wait->counters |= 1u << counter;
      wait->limits[counter] = limit;
   }
}

static void
read_waitcnt(const struct encoding *e, struct isa_instruction *wait)
{
   const uint32_t word = e->first;

   if (e->gfx >= 11) {
      set_limit(wait, ISA_LOADS, BITS(word, 15, 10), 6);
      set_limit(wait, ISA_SHARED, BITS(word, 9, 4), 6);
   } else {
      const unsigned shared_bits = e->gfx == 10 ? 6 : 4;

      set_limit(wait, ISA_LOADS, BITS(word, 3, 0) | BITS(word, 15, 14) << 4, e->gfx == 8 ? 4 : 6);
      set_limit(wait, ISA_SHARED, BITS(word, 7 + shared_bits, 8), shared_bits);
   }
}

static void
read_gfx12_wait(unsigned op, uint32_t word, struct isa_instruction *wait)
{
   if (op == 72 || op == 73) {
      set_limit(wait, op == 72 ? ISA_LOADS : ISA_STORES, BITS(word, 13, 8), 6);
      set_limit(wait, ISA_SHARED, BITS(word, 5, 0), 6);
   } else if (op == 70 || op == 71) {
      set_limit(wait, op == 70 ? ISA_SHARED : ISA_SCALARS, BITS(word, 5, 0), 6);
   } else if (op <= 67) {
      set_limit(wait, ISA_LOADS + op - 64, BITS(word, 5, 0), 6);
   }
}

/* Scalar encodings */

static enum isa_kind
old_sopp_kind(unsigned op, unsigned gfx)
{
   static const uint8_t kinds[] = {
      [1] = ISA_END,  [2] = ISA_BRANCH, [10] = ISA_BARRIER, [12] = ISA_WAIT, [18] = ISA_TRAP,
      [27] = ISA_END, [30] = ISA_END,   [31] = ISA_PADDING, [34] = ISA_WAIT, [35] = ISA_UNSURE_HINT,
   };

   if (WITHIN(op, 4, 9) || WITHIN(op, 23, 26))
      return ISA_BRANCH;
   if (gfx < 10 && op > 30)
      return ISA_INVALID;
   return op < ARRAY_SIZE(kinds) && kinds[op] ? kinds[op] : ISA_CONTROL;
}

static enum isa_kind
new_sopp_kind(unsigned op, unsigned gfx)
{
   static const uint8_t kinds[] = {
      [7] = ISA_HINT,  [9] = ISA_WAIT,          [10] = ISA_WAIT,    [16] = ISA_TRAP,
      [19] = ISA_HINT, [20] = ISA_BARRIER_WAIT, [31] = ISA_PADDING, [48] = ISA_END,
      [49] = ISA_END,  [50] = ISA_END,          [61] = ISA_BARRIER,
   };

   if (op == 8)
      return gfx >= 12 ? ISA_HINT : ISA_UNSURE_HINT;
   if (WITHIN(op, 32, 42))
      return ISA_BRANCH;
   if (WITHIN(op, 64, 73))
      return ISA_WAIT;
   return op < ARRAY_SIZE(kinds) && kinds[op] ? kinds[op] : ISA_CONTROL;
}

static struct isa_instruction
decode_sopp(const struct encoding *e)
{
   const unsigned op = BITS(e->first, 22, 16);
   struct isa_instruction out =
      make(e, e->gfx >= 11 ? new_sopp_kind(op, e->gfx) : old_sopp_kind(op, e->gfx), 1, 16);

   if (out.kind == ISA_BRANCH)
      out.distance = (int16_t)e->first;
   else if (out.kind == ISA_WAIT && op >= 64)
      read_gfx12_wait(op, e->first, &out);
   else if (out.kind == ISA_WAIT && e->gfx < 12 && op == (e->gfx == 11 ? 9 : 12))
      read_waitcnt(e, &out);
   else if (out.kind == ISA_WAIT)
      out.counters = (1u << ISA_COUNTER_COUNT) - 1;
   return out;
}

static struct isa_instruction
decode_sopk(const struct encoding *e)
{
   const unsigned op = BITS(e->first, 27, 23);
   const unsigned set_register = e->gfx < 10 ? 20 : e->gfx == 10 ? 21 : 19;
   const unsigned first_wait = e->gfx == 10 ? 23 : 24;
   struct isa_instruction out = make(e, ISA_SALU, 1 + (op == set_register), 23);

   if (op == set_register + 1) {
      out.kind = ISA_CALL;
      out.distance = (int16_t)e->first;
   } else if (e->gfx >= 10 && op == 1) {
      out.kind = ISA_CONTROL; /* s_version */
   } else if (WITHIN(e->gfx, 10, 11) && WITHIN(op, first_wait, first_wait + 3)) {
      static const int counters[] = {ISA_STORES, ISA_LOADS, -1, ISA_SHARED};

      out.kind = ISA_WAIT;
      if (counters[op - first_wait] >= 0)
         set_limit(&out, counters[op - first_wait], BITS(e->first, 5, 0), 6);
   }
   return out;
}

static struct isa_instruction
decode_sop1(const struct encoding *e)
{
   const unsigned op = BITS(e->first, 15, 8);
   const unsigned get_pc = e->gfx < 10 ? 28 : e->gfx == 10 ? 31 : 71;
   struct isa_instruction out = make(e, ISA_SALU, 1 + (BITS(e->first, 7, 0) == LITERAL), 23);

   out.opcode |= op << 8;
   if (op == get_pc)
      out.kind = ISA_GET_PC;
   else if (WITHIN(op, get_pc + 1, get_pc + 3))
      out.kind = ISA_SET_PC;
   else if (e->gfx >= 11 && WITHIN(op, 76, 88))
      out.kind = ISA_CONTROL; /* messages, and GFX12's barriers */

   /* The source of s_sendmsg_rtn is the message's number. */
   if (e->gfx >= 11 && WITHIN(op, 76, 77))
      out.words = 1;
   return out;
}

static struct isa_instruction
decode_scalar(const struct encoding *e)
{
   const unsigned prefix = BITS(e->first, 31, 23);
   const bool has_literal = BITS(e->first, 7, 0) == LITERAL || BITS(e->first, 15, 8) == LITERAL;

   if (prefix == 0x17f)
      return decode_sopp(e);
   if (prefix == 0x17d)
      return decode_sop1(e);
   if (prefix == 0x17e) {
      const bool is_vskip = e->gfx < 10 && BITS(e->first, 22, 16) == 16;
      return make(e, is_vskip ? ISA_CONTROL : ISA_SALU, 1 + has_literal, 16);
   }
   if (BITS(e->first, 31, 28) == 0xb)
      return decode_sopk(e);

   const bool has_constant = e->gfx >= 11 && WITHIN(BITS(e->first, 29, 23), 69, 70);
   return make(e, ISA_SALU, 1 + (has_literal || has_constant), 23);
}

/* Vector arithmetic */

static bool
adds_word(unsigned gfx, unsigned source)
{
   return source == LITERAL || source == DPP16 || (source == SDWA && gfx <= 10) ||
          (gfx >= 10 && (source == DPP8 || source == DPP8_FETCH_INACTIVE));
}

/* The multiply-adds with a constant. */
static bool
has_constant(unsigned gfx, unsigned op)
{
   if (gfx < 10)
      return WITHIN(op, 23, 24) || WITHIN(op, 36, 37);
   return WITHIN(op, 44, 45) || WITHIN(op, 55, 56) || (gfx == 10 && WITHIN(op, 32, 33));
}

static struct isa_instruction
decode_short_vector(const struct encoding *e)
{
   const unsigned op = BITS(e->first, 30, 25);
   const unsigned words = 1 + (adds_word(e->gfx, BITS(e->first, 8, 0)) || has_constant(e->gfx, op));
   struct isa_instruction out = make(e, ISA_VALU, words, op == 0x3e ? 17 : 25);

   if (op == 0x3f)
      out.opcode |= BITS(e->first, 16, 9);
   return out;
}

static struct isa_instruction
decode_long_vector(const struct encoding *e)
{
   const unsigned source = BITS(e->second, 8, 0);
   const bool has_literal =
      source == LITERAL || BITS(e->second, 17, 9) == LITERAL || BITS(e->second, 26, 18) == LITERAL;

   return make(e, ISA_VALU, 2 + (has_literal || (e->gfx >= 11 && adds_word(e->gfx, source))), 16);
}

static struct isa_instruction
decode_dual_vector(const struct encoding *e)
{
   const bool has_literal = BITS(e->first, 8, 0) == LITERAL || BITS(e->second, 8, 0) == LITERAL ||
                            WITHIN(BITS(e->first, 25, 22), 1, 2) ||
                            WITHIN(BITS(e->first, 21, 17), 1, 2);

   return make(e, ISA_VALU, 2 + has_literal, 17);
}

/* Memory */

static struct isa_instruction
make_access(const struct encoding *e, enum isa_kind kind, unsigned words, unsigned low,
            enum isa_counter counter)
{
   struct isa_instruction out = make(e, kind, words, low);

   out.counters = 1u << counter;
   return out;
}

/* Buffer and flat instructions share their opcodes. An atomic that returns nothing is a store. */
static bool
is_store(unsigned gfx, unsigned op, bool returns)
{
   if (gfx == 10) {
      return WITHIN(op, 4, 7) || WITHIN(op, 23, 31) || op == 39 || WITHIN(op, 132, 135) ||
             (WITHIN(op, 48, 112) && !returns);
   }
   if (op == 83 || WITHIN(op, 87, 88))
      return false;
   return WITHIN(op, 4, 7) || WITHIN(op, 12, 15) || WITHIN(op, 24, 29) || WITHIN(op, 36, 37) ||
          op == 39 || op == 41 || op == 44 || op == 79 || op == 84 || (op >= 51 && !returns);
}

static bool
is_image_store(unsigned gfx, unsigned op, bool returns)
{
   if (gfx == 10)
      return WITHIN(op, 8, 11) || (WITHIN(op, 15, 31) && !returns);
   return WITHIN(op, 6, 9) || ((WITHIN(op, 10, 22) || WITHIN(op, 131, 135)) && !returns);
}

static struct isa_instruction
make_vmem(const struct encoding *e, unsigned words, unsigned low, bool stores)
{
   return make_access(e, ISA_VMEM, words, low, stores ? store_counter(e->gfx) : ISA_LOADS);
}

static struct isa_instruction
decode_buffer(const struct encoding *e)
{
   const unsigned op = BITS(e->first, 25, 18);
   const bool invalidates =
      e->gfx == 10 ? WITHIN(op, 113, 114) : e->gfx == 11 && WITHIN(op, 43, 44);

   return invalidates ? make(e, ISA_VMEM, 2, 18)
                      : make_vmem(e, 2, 18, is_store(e->gfx, op, BITS(e->first, 14, 14)));
}

/* A flat address can be in the LDS, so both counters rise. */
static struct isa_instruction
decode_flat(const struct encoding *e)
{
   const bool returns = e->gfx == 11 ? BITS(e->first, 14, 14) : BITS(e->first, 16, 16);
   const unsigned segment = e->gfx == 11 ? BITS(e->first, 17, 16) : BITS(e->first, 15, 14);
   struct isa_instruction out =
      make_vmem(e, 2, 18, is_store(e->gfx, BITS(e->first, 24, 18), returns));

   out.counters |= !segment << ISA_SHARED;
   return out;
}

static struct isa_instruction
decode_image(const struct encoding *e)
{
   const uint32_t word = e->first;

   if (e->gfx == 10) {
      const unsigned op = BITS(word, 24, 18) | BITS(word, 0, 0) << 7;
      return make_vmem(e, 2 + BITS(word, 2, 1), 18, is_image_store(10, op, BITS(word, 13, 13)));
   }
   return make_vmem(e, 2 + (e->gfx == 11 && word & 1), 18,
                    is_image_store(11, BITS(word, 25, 18), BITS(word, 14, 14)));
}

/* The encodings with a prefix of six bits */

static struct isa_instruction
decode_gfx9(const struct encoding *e, unsigned prefix)
{
   /* gfx950 puts the scales of a matrix product before it, and the pair is one instruction. */
   const bool is_scaled = e->first >> 16 == 0xd3ac;

   switch (prefix) {
   case 0x30:
      return make_access(e, ISA_SMEM, 2, 18, ISA_SHARED);
   case 0x31:
      return make(e, ISA_EXPORT, 2, 26);
   case 0x34:
      return make(e, ISA_VALU, is_scaled ? 4 : 2, 16);
   case 0x35:
      return make(e, ISA_VALU, 1, 26);
   case 0x36:
      return make_access(e, ISA_LDS, 2, 17, ISA_SHARED);
   case 0x37:
      return decode_flat(e);
   case 0x38:
   case 0x3a:
   case 0x3c:
      return make_vmem(e, 2, 18, false);
   default:
      return make(e, ISA_INVALID, 1, 0);
   }
}

static struct isa_instruction
decode_gfx10_memory(const struct encoding *e, unsigned prefix)
{
   switch (prefix) {
   case 0x37:
      return decode_flat(e);
   case 0x38:
      return decode_buffer(e);
   case 0x3a:
      return make_vmem(e, 2, 15, e->first >> (e->gfx == 10 ? 18 : 17) & 1);
   case 0x3c:
      return decode_image(e);
   default:
      return make(e, ISA_INVALID, 1, 0);
   }
}

static struct isa_instruction
decode_gfx12_memory(const struct encoding *e, unsigned prefix)
{
   const unsigned op = BITS(e->first, 21, 14);
   const bool returns = BITS(e->second, 20, 20);
   struct isa_instruction out;

   switch (prefix) {
   case 0x31:
      return make_vmem(e, 3, 14, WITHIN(op, 128, 143) ? op & 4 : is_store(12, op, returns));
   case 0x34:
      return WITHIN(op, 25, 26) || WITHIN(op, 128, 130)
                ? make_access(e, ISA_VMEM, 3, 14, ISA_RAYS)
                : make_vmem(e, 3, 14, is_image_store(12, op, returns));
   case 0x39:
      return make_access(e, ISA_VMEM, 3, 14, ISA_SAMPLES);
   case 0x3b:
      out = make_vmem(e, 3, 14, is_store(12, op, returns));
      out.counters |= !BITS(e->first, 25, 24) << ISA_SHARED;
      return out;
   default:
      return make(e, ISA_INVALID, 1, 0);
   }
}

static struct isa_instruction
decode_rdna(const struct encoding *e, unsigned prefix)
{
   const unsigned variant = BITS(e->first, 25, 24);

   switch (prefix) {
   case 0x32:
      return e->gfx == 10 ? make(e, ISA_VALU, 1, 26) : decode_dual_vector(e);
   case 0x33:
      if (e->gfx == 10 || variant == 0)
         return decode_long_vector(e);
      return variant == 1   ? make(e, ISA_VALU, 2, 16)
             : variant == 2 ? make(e, ISA_LDS, 1, 20)
                            : make(e, ISA_INVALID, 1, 0);
   case 0x35:
      return decode_long_vector(e);
   case 0x36:
      return make_access(e, ISA_LDS, 2, 18, ISA_SHARED);
   case 0x3d:
      return make_access(e, ISA_SMEM, 2, e->gfx >= 12 ? 13 : 18, scalar_counter(e->gfx));
   case 0x3e:
      return make(e, ISA_EXPORT, 2, 26);
   default:
      return (e->gfx >= 12 ? decode_gfx12_memory : decode_gfx10_memory)(e, prefix);
   }
}

struct isa_instruction
isa_decode(unsigned generation, struct tt_bytes code)
{
   const struct encoding e = {generation, tt_u32(code, 0), tt_u32(code, 4)};
   const unsigned prefix = BITS(e.first, 31, 26);
   const struct isa_instruction out = prefix < 0x20     ? decode_short_vector(&e)
                                      : prefix < 0x30   ? decode_scalar(&e)
                                      : generation < 10 ? decode_gfx9(&e, prefix)
                                                        : decode_rdna(&e, prefix);

   return out.words <= code.size / 4 ? out : make(&e, ISA_INVALID, 1, 0);
}

const char *
isa_kind_name(enum isa_kind kind)
{
   static const char *const names[ISA_KIND_COUNT] = {
      [ISA_INVALID] = "invalid", [ISA_VALU] = "valu",
      [ISA_SALU] = "salu",       [ISA_SMEM] = "smem",
      [ISA_VMEM] = "vmem",       [ISA_LDS] = "lds",
      [ISA_EXPORT] = "export",   [ISA_BRANCH] = "branch",
      [ISA_CALL] = "call",       [ISA_SET_PC] = "call",
      [ISA_GET_PC] = "salu",     [ISA_WAIT] = "wait",
      [ISA_BARRIER] = "barrier", [ISA_CONTROL] = "control",
      [ISA_TRAP] = "control",    [ISA_END] = "end",
      [ISA_HINT] = "hint",       [ISA_UNSURE_HINT] = "hint",
      [ISA_PADDING] = "padding", [ISA_BARRIER_WAIT] = "barrier",
   };
   return names[kind];
}
