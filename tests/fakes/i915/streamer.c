/* SPDX-License-Identifier: MIT */

/* The render engine of Gen8 to Gen12, as far as time and memory writes go. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fake.h"

#define COMMAND_NS 10
#define GROUP_NS 10000
#define DRAW_NS 5000
#define MAX_COMMANDS 10000000

#define ENGINE_BASE 0x2000
#define REGISTER_MASK 0x7ffffc
#define GENERAL_REGISTERS 0x2600
#define DISPATCH_SIZE_REGISTERS 0x2500
#define FORMAT_R32_UINT 0xd7
#define RECTANGLE_LIST 0xf

/* The top nine bits of the header. */
enum {
   MI_NOOP = 0x00,
   MI_ARB_CHECK = 0x05,
   MI_BATCH_BUFFER_END = 0x0a,
   MI_PREDICATE = 0x0c,
   MI_MATH = 0x1a,
   MI_SEMAPHORE_WAIT = 0x1c,
   MI_STORE_DATA_IMM = 0x20,
   MI_LOAD_REGISTER_IMM = 0x22,
   MI_STORE_REGISTER_MEM = 0x24,
   MI_LOAD_REGISTER_MEM = 0x29,
   MI_LOAD_REGISTER_REG = 0x2a,
   MI_COPY_MEM_MEM = 0x2e,
   MI_BATCH_BUFFER_START = 0x31,
};

/* The top sixteen. */
enum {
   STATE_BASE_ADDRESS = 0x6101,
   VF_STATISTICS = 0x680b,
   PIPELINE_SELECT = 0x6904,
   GPGPU_WALKER = 0x7105,
   VERTEX_BUFFERS = 0x7808,
   BINDING_TABLE_POINTERS_PS = 0x782a,
   VF_TOPOLOGY = 0x784b,
   BINDING_TABLE_POOL_ALLOC = 0x7919,
   PIPE_CONTROL = 0x7a00,
   PRIMITIVE = 0x7b00,
};

static struct {
   uint64_t at, returns_to;
   uint64_t now, pipe_done; /* the streamer's time, and the shaders' */
   uint32_t registers[(REGISTER_MASK + 4) / 4];

   uint64_t surface_base, table_pool, second_vertex_buffer;
   uint32_t pixel_table, topology;
   FILE *log;
} engine;

static void
note(char letter)
{
   if (engine.log)
      fputc(letter, engine.log);
}

static uint64_t
address_at(const uint32_t *words)
{
   return (words[0] | (uint64_t)words[1] << 32) & ~3ull;
}

static uint32_t *
register_at(uint32_t word)
{
   return &engine.registers[(word & REGISTER_MASK) / 4];
}

/* Reading the low half of the counter holds the high half for the next read. */
static uint32_t
read_register(uint32_t word)
{
   if ((word & REGISTER_MASK) == TIMESTAMP_REGISTER) {
      const uint64_t ticks = counter_at(engine.now);
      memcpy(register_at(word), &ticks, sizeof(ticks));
      note('T');
   }
   return *register_at(word);
}

static void
wait_for_memory(const uint32_t *words)
{
   const uint32_t equal = 4, polls_register = 1 << 16;

   if (!(words[0] & polls_register) &&
       ((words[0] >> 12 & 7) != equal || *gpu_memory(address_at(words + 2), 4) != words[1]))
      fail("a wait that nothing will end");
}

/* Each instruction has an operation and two operands. */
static void
calculate(const uint32_t *words, uint32_t length)
{
   enum {
      LOAD = 0x80,
      LOAD_ZERO,
      ADD = 0x100,
      SUBTRACT,
      AND,
      OR,
      STORE = 0x180,
      INVERTED = 0x400
   };
   enum {
      SOURCE_A = 0x20,
      SOURCE_B,
      RESULT = 0x31,
      ZERO_FLAG,
      CARRY_FLAG
   };
   uint64_t values[0x400] = {0};

   memcpy(values, register_at(GENERAL_REGISTERS), 16 * sizeof(*values));
   for (uint32_t i = 1; i < length; i++) {
      const uint32_t operation = words[i] >> 20 & ~INVERTED, to = words[i] >> 10 & 0x3ff;
      const uint64_t inversion = words[i] >> 20 & INVERTED ? UINT64_MAX : 0;
      const uint64_t a = values[SOURCE_A], b = values[SOURCE_B];

      if (operation == LOAD || operation == LOAD_ZERO || operation == STORE) {
         values[to] = (operation == LOAD_ZERO ? 0 : values[words[i] & 0x3ff]) ^ inversion;
      } else if (operation >= ADD && operation <= OR) {
         values[RESULT] = (uint64_t[]){a + b, a - b, a & b, a | b}[operation - ADD];
         values[ZERO_FLAG] = values[RESULT] ? 0 : UINT64_MAX;
         values[CARRY_FLAG] =
            (operation == ADD ? a + b < a : operation == SUBTRACT && a < b) ? UINT64_MAX : 0;
      } else {
         fail("an unknown calculation 0x%08x", words[i]);
      }
   }
   memcpy(register_at(GENERAL_REGISTERS), values, 16 * sizeof(*values));
}

static void
run_mi(const uint32_t *words, uint32_t length)
{
   const uint32_t second_level = 1 << 22;

   /* From Gen11 on, a register may be named by its distance from the engine's first. */
   const uint32_t base = words[0] & 1 << 19 ? ENGINE_BASE : 0;
   const uint32_t source_base = words[0] & 1 << 18 ? ENGINE_BASE : 0;

   switch (words[0] >> 23) {
   case MI_NOOP:
   case MI_ARB_CHECK:
   case MI_PREDICATE:
      break;
   case MI_BATCH_BUFFER_END:
      engine.at = engine.returns_to;
      engine.returns_to = 0;
      break;
   case MI_BATCH_BUFFER_START:
      engine.returns_to = words[0] & second_level ? engine.at : engine.returns_to;
      engine.at = address_at(words + 1);
      break;
   case MI_MATH:
      calculate(words, length);
      break;
   case MI_SEMAPHORE_WAIT:
      wait_for_memory(words);
      break;
   case MI_STORE_DATA_IMM:
      memcpy(gpu_memory(address_at(words + 1), 4ull * (length - 3)), words + 3,
             4ull * (length - 3));
      break;
   case MI_LOAD_REGISTER_IMM:
      for (uint32_t i = 1; i < length; i += 2)
         *register_at(base + words[i]) = words[i + 1];
      break;
   case MI_STORE_REGISTER_MEM:
      *gpu_memory(address_at(words + 2), 4) = read_register(base + words[1]);
      break;
   case MI_LOAD_REGISTER_MEM:
      *register_at(base + words[1]) = *gpu_memory(address_at(words + 2), 4);
      break;
   case MI_LOAD_REGISTER_REG:
      *register_at(base + words[2]) = read_register(source_base + words[1]);
      break;
   case MI_COPY_MEM_MEM:
      *gpu_memory(address_at(words + 1), 4) = *gpu_memory(address_at(words + 3), 4);
      break;
   default:
      fail("an unknown command 0x%08x", words[0]);
   }
}

static void
control_pipe(const uint32_t *words)
{
   enum {
      WRITE_IMMEDIATE = 1,
      WRITE_TIMESTAMP = 3,
      STALLS_STREAMER = 1 << 20
   };
   const unsigned post_sync = words[1] >> 14 & 3;
   const uint64_t ticks = counter_at(engine.pipe_done);

   if (words[1] & STALLS_STREAMER) {
      engine.now = engine.pipe_done;
      note('s');
   }
   if (post_sync == WRITE_TIMESTAMP)
      note('t');
   if (post_sync == WRITE_IMMEDIATE || post_sync == WRITE_TIMESTAMP)
      memcpy(gpu_memory(address_at(words + 2), 8),
             post_sync == WRITE_TIMESTAMP ? (void *)&ticks : words + 4, 8);
}

static void
dispatch(const uint32_t *words)
{
   const uint32_t is_indirect = 1 << 10, *size = register_at(DISPATCH_SIZE_REGISTERS);

   engine.pipe_done +=
      GROUP_NS * (words[0] & is_indirect ? (uint64_t)size[0] * size[1] * size[2]
                                         : (uint64_t)words[7] * words[10] * words[12]);
   note('D');
}

/*
 * The one shader whose result is modelled: the drivers fill a word by clearing
 * a target of one pixel, with a colour that follows a header in the second vertex buffer.
 */
static void
draw(void)
{
   engine.pipe_done += DRAW_NS;
   if (engine.topology != RECTANGLE_LIST)
      return;

   const uint64_t tables = engine.table_pool ? engine.table_pool : engine.surface_base;
   const uint32_t *target =
      gpu_memory(engine.surface_base + *gpu_memory(tables + engine.pixel_table, 4), 40);

   if ((target[0] >> 18 & 0x1ff) == FORMAT_R32_UINT && target[2] == 0)
      *gpu_memory(address_at(target + 8), 4) = *gpu_memory(engine.second_vertex_buffer + 16, 4);
}

static void
run_pipe(const uint32_t *words, uint32_t length)
{
   switch (words[0] >> 16) {
   case PIPE_CONTROL:
      control_pipe(words);
      break;
   case GPGPU_WALKER:
      dispatch(words);
      break;
   case PRIMITIVE:
      draw();
      break;
   case STATE_BASE_ADDRESS:
      if (words[4] & 1)
         engine.surface_base = address_at(words + 4) & ~0xfffull;
      break;
   case BINDING_TABLE_POOL_ALLOC:
      engine.table_pool = words[1] & 1 << 11 ? address_at(words + 1) & ~0xfffull : 0;
      break;
   case BINDING_TABLE_POINTERS_PS:
      engine.pixel_table = words[1];
      break;
   case VF_TOPOLOGY:
      engine.topology = words[1];
      break;
   case VERTEX_BUFFERS:
      for (uint32_t i = 1; i < length; i += 4) {
         if (words[i] >> 26 == 1)
            engine.second_vertex_buffer = address_at(words + i + 1);
      }
      break;
   }
}

static uint32_t
length_of(uint32_t header)
{
   const bool is_short = header >> 29
                            ? header >> 16 == VF_STATISTICS || header >> 16 == PIPELINE_SELECT
                            : header >> 23 < 0x10;
   return is_short ? 1 : (header & 0xff) + 2;
}

uint64_t
streamer_run(uint64_t address)
{
   const char *log_path = getenv("FAKE_I915_LOG");
   const uint64_t now = host_time();

   engine.log = log_path ? fopen(log_path, "ae") : NULL;
   engine.now = engine.pipe_done = now > engine.pipe_done ? now : engine.pipe_done;
   engine.at = address;

   for (unsigned count = 0; engine.at; count++) {
      const uint32_t length = length_of(*gpu_memory(engine.at, 4));
      const uint32_t *words = gpu_memory(engine.at, 4ull * length);

      engine.at += 4ull * length;
      engine.now += COMMAND_NS;
      if (engine.pipe_done < engine.now)
         engine.pipe_done = engine.now;

      if (count == MAX_COMMANDS)
         fail("a batch does not end");
      if (words[0] >> 29 == 3)
         run_pipe(words, length);
      else
         run_mi(words, length);
   }

   note('\n');
   if (engine.log)
      fclose(engine.log);
   return engine.pipe_done;
}
