/* SPDX-License-Identifier: MIT */
#include "formats/rgp/generation.h"

#include <ctype.h>
#include <strings.h>

#include "formats/rgp/support.h"

const struct tt_class_name tt_class_names[TT_CLASS_COUNT] = {
   [TT_CLASS_VALU] = {"valu", "vector arithmetic"},
   [TT_CLASS_IMMEDIATE] = {"immed", "waits, barriers and no-ops"},
   [TT_CLASS_SALU] = {"salu", "scalar arithmetic"},
   [TT_CLASS_SMEM] = {"smem", "scalar memory"},
   [TT_CLASS_VMEM] = {"vmem", "vector memory and images"},
   [TT_CLASS_FLAT] = {"flat", "flat memory"},
   [TT_CLASS_LDS] = {"lds", "local data share"},
   [TT_CLASS_BVH] = {"bvh", "ray tracing"},
   [TT_CLASS_EXPORT] = {"export", "exports"},
   [TT_CLASS_JUMP] = {"jump", "branches taken"},
   [TT_CLASS_NEXT] = {"next", "branches not taken"},
   [TT_CLASS_MESSAGE] = {"message", "messages and program ends"},
   [TT_CLASS_TRAP] = {"trap", "traps"},
};

/* clang-format off */

/* Deltas count four cycles each. */
static const struct tt_format gcn_formats[] = {
   /* token                   prefix     bits  delta */
   {TT_TOKEN_MISC,             0, 4,      16,   4, 8},
   {TT_TOKEN_TIMESTAMP,        1, 4,      64,   0, 0},
   {TT_TOKEN_REGISTER,         2, 4,      64,   4, 1},
   {TT_TOKEN_WAVE_START,       3, 4,      32,   4, 1},
   {TT_TOKEN_OTHER,            4, 4,      16,   4, 1}, /* wave allocation */
   {TT_TOKEN_COMPUTE_REGISTER, 5, 4,      48,   4, 1},
   {TT_TOKEN_WAVE_END,         6, 4,      16,   4, 1},
   {TT_TOKEN_OTHER,            7, 4,      16,   4, 1}, /* event */
   {TT_TOKEN_OTHER,            8, 4,      16,   4, 1}, /* compute event */
   {TT_TOKEN_OTHER,            9, 4,      16,   4, 1}, /* event of the second graphics pipe */
   {TT_TOKEN_INSTRUCTION,      10, 4,     16,   4, 1},
   {TT_TOKEN_NEW_PC,           11, 4,     64,   4, 1},
   {TT_TOKEN_OTHER,            12, 4,     48,   4, 1}, /* shader data */
   {TT_TOKEN_ISSUE,            13, 4,     32,   4, 1},
   {TT_TOKEN_OTHER,            14, 4,     64,   4, 1}, /* counters */
   {TT_TOKEN_COMPUTE_REGISTER, 15, 4,     48,   4, 1},
   {0},
};

/* The deltas of timestamps and of misc tokens are too long for these tables. */
static const struct tt_format gfx10_formats[] = {
   {TT_TOKEN_INVALID,          0x07, 4,   4,    0, 0},
   {TT_TOKEN_INVALID,          0x41, 7,   4,    0, 0},
   {TT_TOKEN_PADDING,          0x00, 4,   4,    0, 0},
   {TT_TOKEN_SHORT_TIME,       0x08, 4,   8,    4, 4},
   {TT_TOKEN_TIMESTAMP,        0x01, 7,   64,   0, 0},
   {TT_TOKEN_OTHER,            0x11, 7,   64,   0, 0}, /* header */
   {TT_TOKEN_NEW_PC,           0x21, 7,   64,   8, 3},
   {TT_TOKEN_OTHER,            0x31, 7,   64,   7, 2}, /* utilisation */
   {TT_TOKEN_MISC,             0x51, 7,   24,   0, 0},
   {TT_TOKEN_OTHER,            0x61, 8,   24,   8, 3}, /* event */
   {TT_TOKEN_OTHER,            0xe1, 8,   32,   8, 3}, /* long event */
   {TT_TOKEN_INITIATOR,        0x71, 7,   64,   7, 3},
   {TT_TOKEN_REGISTER,         0x09, 4,   64,   4, 3},
   {TT_TOKEN_WAVE_START,       0x0c, 5,   32,   5, 2},
   {TT_TOKEN_LONG_WAVE_START,  0x1c, 5,   48,   5, 2},
   {TT_TOKEN_OTHER,            0x05, 5,   20,   5, 3}, /* wave allocation */
   {TT_TOKEN_WAVE_END,         0x15, 5,   20,   5, 3},
   {TT_TOKEN_INSTRUCTION,      0x02, 3,   20,   4, 3},
   {TT_TOKEN_VALU,             0x03, 3,   12,   3, 3},
   {TT_TOKEN_IMMEDIATE,        0x0d, 4,   12,   4, 3},
   {TT_TOKEN_IMMEDIATE_SET,    0x04, 5,   24,   5, 3},
   {TT_TOKEN_READY_SET,        0x14, 5,   24,   5, 3},
   {TT_TOKEN_OTHER,            0x06, 5,   52,   5, 3}, /* shader data */
   {TT_TOKEN_OTHER,            0x16, 5,   28,   5, 3}, /* short shader data */
   {TT_TOKEN_OTHER,            0x0e, 4,   8,    4, 2}, /* an ALU instruction executes */
   {TT_TOKEN_OTHER,            0x0f, 4,   8,    4, 2}, /* a memory instruction executes */
   {0},
};

static const struct tt_format gfx11_formats[] = {
   {TT_TOKEN_TIMESTAMP,        0x01, 7,   48,   0, 0},
   {TT_TOKEN_OTHER,            0x31, 7,   48,   7, 2}, /* utilisation */
   {0},
};

static const struct tt_format gfx12_formats[] = {
   {TT_TOKEN_TIMESTAMP,        0x01, 7,   64,   0, 0},
   {TT_TOKEN_NEW_PC,           0x21, 7,   72,   8, 3},
   {TT_TOKEN_LONG_WAVE_START,  0x1c, 5,   40,   5, 2},
   {TT_TOKEN_OTHER,            0x05, 5,   24,   5, 3}, /* wave allocation */
   {TT_TOKEN_INSTRUCTION,      0x02, 3,   20,   3, 3},
   {TT_TOKEN_OTHER,            0x06, 7,   56,   7, 3}, /* shader data */
   {TT_TOKEN_OTHER,            0x46, 7,   32,   7, 3}, /* short shader data */
   {TT_TOKEN_OTHER,            0x66, 7,   24,   7, 3}, /* active lanes of one wave */
   {TT_TOKEN_OTHER,            0x16, 6,   48,   6, 3}, /* active lanes of three */
   {0},
};

/* Left out: export grants and replays, which repeat an instruction. */
static const struct tt_class_range gcn_classes[] = {
   {0, 0, TT_CLASS_SMEM},      {1, 1, TT_CLASS_SALU},      {2, 3, TT_CLASS_VMEM},
   {4, 4, TT_CLASS_FLAT},      {5, 5, TT_CLASS_VALU},      {6, 6, TT_CLASS_LDS},
   {7, 7, TT_CLASS_SALU},      {8, 9, TT_CLASS_EXPORT},    {12, 12, TT_CLASS_JUMP},
   {13, 13, TT_CLASS_NEXT},    {14, 14, TT_CLASS_FLAT},    {15, 15, TT_CLASS_MESSAGE},
   {16, 16, TT_CLASS_SMEM},    {17, 17, TT_CLASS_SALU},    {18, 18, TT_CLASS_VALU},
   {25, 25, TT_CLASS_TRAP},    {28, 28, TT_CLASS_VALU},    {29, 29, TT_CLASS_TRAP},
   {0},
};

/* Left out: the memory instructions of the neighbouring SIMD, which shares the bus. */
static const struct tt_class_range rdna_classes[] = {
   {0, 0, TT_CLASS_SALU},      {1, 2, TT_CLASS_SMEM},      {3, 3, TT_CLASS_JUMP},
   {4, 4, TT_CLASS_NEXT},      {5, 5, TT_CLASS_SALU},      {6, 6, TT_CLASS_TRAP},
   {7, 7, TT_CLASS_SALU},      {8, 8, TT_CLASS_TRAP},      {9, 9, TT_CLASS_MESSAGE},
   {10, 18, TT_CLASS_VALU},    {19, 19, TT_CLASS_IMMEDIATE}, {20, 21, TT_CLASS_EXPORT},
   {28, 32, TT_CLASS_FLAT},    {33, 40, TT_CLASS_VMEM},    {41, 46, TT_CLASS_LDS},
   {47, 78, TT_CLASS_VMEM},    {103, 106, TT_CLASS_BVH},   {110, 111, TT_CLASS_LDS},
   {112, 114, TT_CLASS_SALU},  {115, 116, TT_CLASS_VALU},  {117, 117, TT_CLASS_SALU},
   {0},
};

static const struct tt_class_range gfx10_classes[] = {{33, 34, TT_CLASS_FLAT}, {0}};
static const struct tt_class_range gfx11_classes[] = {{118, 118, TT_CLASS_LDS}, {0}};

static const struct tt_class_range gfx12_classes[] = {
   {118, 118, TT_CLASS_BVH},   {121, 121, TT_CLASS_BVH},   {122, 122, TT_CLASS_MESSAGE},
   {135, 137, TT_CLASS_SALU},  {138, 138, TT_CLASS_MESSAGE}, {140, 147, TT_CLASS_VALU},
   {150, 151, TT_CLASS_SMEM},  {152, 152, TT_CLASS_SALU},  {153, 153, TT_CLASS_VALU},
   {155, 156, TT_CLASS_SALU},  {222, 255, TT_CLASS_VMEM},
   {0},
};

static const struct tt_generation generations[] = {
   {.name = "GFX8", .number = 8, .formats = {gcn_formats}, .classes = {gcn_classes}},
   {.name = "GFX9", .number = 9, .formats = {gcn_formats}, .classes = {gcn_classes}},
   {
      .name = "GFX10", .number = 10, .is_rdna = true,
      .formats = {gfx10_formats},
      .classes = {rdna_classes, gfx10_classes},
      .instruction_slot_shift = 8, .operation_shift = 13, .operation_mask = 0x7f,
      .unit_mask = 0x3f, .start_slot_shift = 13, .start_pipe_shift = 21,
      .time_shift = 16, .time_bits = 48,
      .time_step = {0xc000, 0x4000}, .real_time = {0xc000, 0x8000}, .loss = {0, 1},
      .misc_marks_loss = true,
   },
   {
      .name = "GFX11", .number = 11, .is_rdna = true,
      .formats = {gfx10_formats, gfx11_formats},
      .classes = {rdna_classes, gfx11_classes},
      .instruction_slot_shift = 8, .operation_shift = 13, .operation_mask = 0x7f,
      .unit_mask = 0x3f, .start_slot_shift = 13, .start_pipe_shift = 21,
      .time_shift = 12, .time_bits = 36,
      .time_step = {0x200, 0}, .real_time = {0x300, 0x200}, .loss = {0x300, 0x100},
   },
   {
      .name = "GFX12", .number = 12, .is_rdna = true,
      .formats = {gfx10_formats, gfx11_formats, gfx12_formats},
      .classes = {rdna_classes, gfx12_classes},
      .instruction_slot_shift = 7, .operation_shift = 12, .operation_mask = 0xff,
      .unit_mask = 0x7f, .start_slot_shift = 15, .start_pipe_shift = 20,
      .time_shift = 12, .time_bits = 52,
      .time_step = {0x080, 0}, .real_time = {0x180, 0x080}, .loss = {0x180, 0x100},
      .long_starts_continue = true,
   },
};

/* clang-format on */

const struct tt_generation *
tt_generation_find(unsigned number)
{
   for (unsigned i = 0; i < ARRAY_SIZE(generations); i++) {
      if (generations[i].number == number)
         return &generations[i];
   }
   return NULL;
}

void
tt_generation_classes(const struct tt_generation *generation, uint8_t *classes)
{
   for (unsigned i = 0; i < ARRAY_SIZE(generation->classes) && generation->classes[i]; i++) {
      for (const struct tt_class_range *range = generation->classes[i]; range->class; range++)
         memset(&classes[range->first], range->class, range->last - range->first + 1);
   }
}

const struct tt_generation *
tt_generation_parse(const char *text)
{
   text += strspn(text, " \t");
   if (!strncasecmp(text, "gfx", 3))
      text += 3 + strspn(text + 3, " -");
   if (!isdigit((uint8_t)text[0]))
      return NULL;

   unsigned number = *text++ - '0';
   if (number == 1 && isdigit((uint8_t)*text))
      number = 10 + *text++ - '0';

   /* A minor version, or the last two digits of a chip's name. */
   text += *text == '.' || *text == '_';
   const size_t rest = strspn(text, "0123456789abcdefABCDEF");
   return rest <= 2 && !text[rest + strspn(text + rest, " \t\r\n")] ? tt_generation_find(number)
                                                                    : NULL;
}

struct tt_header
tt_header_parse(uint64_t word)
{
   static const uint8_t numbers[] = {0, 10, 10, 11, 12, 0};
   const unsigned low = tt_bits(word, 12, 0), product = tt_bits(word, 15, 13);
   const unsigned version = tt_bits(word, 12, 7);

   /* GFX9 writes no header, so ROCm and tinygrad put one in front. */
   if ((low == 0 || low == 0x11) && product >= 4 && product <= 6 && !(word >> 33)) {
      return (struct tt_header){
         .present = true,
         .is_prefix = true,
         .generation = tt_generation_find(9),
         .unit = tt_bits(word, 23, 20),
      };
   }

   if (tt_bits(word, 6, 0) != 0x11 || !version || version >= ARRAY_SIZE(numbers))
      return (struct tt_header){0};

   return (struct tt_header){
      .present = true,
      .version = version,
      .generation = tt_generation_find(numbers[version]),
      .simd = tt_bits(word, 14, 13),
      .unit = tt_bits(word, 17, 15),
      .array = tt_bits(word, 19, 19),
      .double_cycles = 1u << tt_bits(word, version < 3 ? 31 : 30, 28) >> 1,
      .derate_shift = tt_bits(word, 35, 33),
      .hides_barrier_waits = version == 4 && tt_bits(word, 59, 59),
   };
}
