/* SPDX-License-Identifier: MIT */

/* The command processor. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fake.h"

enum opcode {
   NOP = 0x10,
   SET_BASE = 0x11,
   DISPATCH_DIRECT = 0x15,
   DISPATCH_INDIRECT = 0x16,
   ATOMIC_MEM = 0x1e,
   SET_PREDICATION = 0x20,
   DRAW_INDIRECT = 0x24,
   DRAW_INDEX_2 = 0x27,
   CONTEXT_CONTROL = 0x28,
   DRAW_INDEX_AUTO = 0x2d,
   WRITE_DATA = 0x37,
   WAIT_REG_MEM = 0x3c,
   INDIRECT_BUFFER = 0x3f,
   COPY_DATA = 0x40,
   EVENT_WRITE = 0x46,
   EVENT_WRITE_EOP = 0x47,
   RELEASE_MEM = 0x49,
   DMA_DATA = 0x50,
   SET_CONFIG_REG = 0x68,
   SET_SH_REG = 0x76,
   SET_UCONFIG_REG = 0x79,
   SET_SH_REG_PAIRS = 0xba,
   SET_SH_REG_PAIRS_PACKED = 0xbb,
   SET_SH_REG_PAIRS_PACKED_N = 0xbd,
   SET_UCONFIG_REG_PAIRS = 0xbe,
};

#define ONE_DWORD_NOP 0xffff1000u
#define TYPE_2_NOP 0x80000000u
#define MAX_CHAIN 100000
#define COMPUTE_NUM_THREAD_X 0xb81c
#define USER_DATA 0x30d08
#define ZPASS_DONE 0x15
#define LARGE_DISPATCH 1000

struct pass {
   struct pipe from;
   bool only_looking; /* for a start or a stop, with no effect */
   bool has_start, has_stop, has_work;
   unsigned context_controls;

   bool is_skipping; /* packets that are predicated */
   bool follows_zpass;
   uint32_t threads[3];
   uint64_t indirect_base;
};

static FILE *log_file;

/* Also when a job goes on after others may have run. */
static void
log_job(const struct pass *pass)
{
   const char *path = getenv("FAKE_AMDGPU_LOG");

   if (path && !log_file)
      log_file = fopen(path, "ae");
   if (log_file)
      fprintf(log_file, "job %s\n", pass->from.me ? "compute" : "gfx");
}

static uint64_t
address_at(const uint32_t *words)
{
   return (uint64_t)words[1] << 32 | words[0];
}

static void
store(uint64_t address, uint64_t value, size_t size)
{
   memcpy(gpu_memory(address, size), &value, size);
}

static uint64_t
load(uint64_t address, size_t size)
{
   uint64_t value = 0;
   memcpy(&value, gpu_memory(address, size), size);
   return value;
}

static void
set_register(struct pass *pass, uint32_t reg, uint32_t value, bool unfiltered)
{
   if (reg - COMPUTE_NUM_THREAD_X < sizeof(pass->threads))
      pass->threads[(reg - COMPUTE_NUM_THREAD_X) / 4] = value & 0x1fff;
   trace_write(reg, value, unfiltered ? BY_SET_PACKET_UNFILTERED : BY_SET_PACKET, pass->from);
}

static void
set_registers(struct pass *pass, uint32_t base, const uint32_t *packet, unsigned size)
{
   const uint32_t first = base + (packet[1] & 0xffff) * 4;

   /* For user data, RADV 22 sets the header's lowest bit to the same end. */
   const bool unfiltered = packet[0] & (first == USER_DATA ? 5 : 4);

   if ((packet[0] & 4) && pass->from.me)
      fail("RESET_FILTER_CAM hangs a compute queue");
   for (unsigned i = 2, reg = first; i < size; i++, reg += 4)
      set_register(pass, reg, packet[i], unfiltered);
}

/* From GFX11: an index and a value, again and again. */
static void
set_pairs(struct pass *pass, uint32_t base, const uint32_t *packet, unsigned size)
{
   if (chip->gfx < 110 || size % 2 == 0)
      fail("malformed register pairs 0x%08x", packet[0]);
   for (unsigned i = 1; i < size; i += 2)
      set_register(pass, base + (packet[i] & 0xffff) * 4, packet[i + 1], packet[0] & 4);
}

/* A count, and then two indices in one dword and their values, again and again. */
static void
set_packed_pairs(struct pass *pass, const uint32_t *packet, unsigned size)
{
   if (chip->gfx < 110 || size % 3 != 2)
      fail("malformed register pairs 0x%08x", packet[0]);
   for (unsigned i = 2; i < size; i += 3) {
      set_register(pass, 0xb000 + (packet[i] & 0xffff) * 4, packet[i + 1], packet[0] & 4);
      set_register(pass, 0xb000 + (packet[i] >> 16) * 4, packet[i + 2], packet[0] & 4);
   }
}

static void
write_data(const struct pass *pass, const uint32_t *body, unsigned count)
{
   const bool to_one_address = body[0] >> 16 & 1;

   if (body[0] >> 8 & 0xf) {
      memcpy(gpu_memory(address_at(&body[1]), count * 4ull), &body[3], count * 4ull);
      return;
   }
   for (unsigned i = 0; i < count; i++)
      trace_write((body[1] + (to_one_address ? 0 : i)) * 4, body[3 + i], BY_COPY_TO_REGISTER,
                  pass->from);
}

static void
copy_data(const struct pass *pass, const uint32_t *body)
{
   const unsigned from = body[0] & 0xf, to = body[0] >> 8 & 0xf;
   const size_t size = body[0] >> 16 & 1 ? 8 : 4;

   const uint64_t value = from == 0 || from == 4 ? trace_read(body[1] * 4)
                          : from == 5            ? address_at(&body[1])
                          : from == 9            ? chip_counter()
                          : from == 3            ? 0 /* GDS */
                                                 : load(address_at(&body[1]), size);
   if (to == 0 || to == 4)
      trace_write(body[3] * 4, value, to ? BY_COPY_TO_PERF : BY_COPY_TO_REGISTER, pass->from);
   else if (to != 3)
      store(address_at(&body[3]), value, size);
}

/* The job's own work is done by now, so what is not true yet never will be. */
static void
wait_reg_mem(const uint32_t *body)
{
   const bool in_memory = body[0] >> 4 & 1;
   const uint32_t value =
      (in_memory ? load(address_at(&body[1]), 4) : trace_read(body[1] * 4)) & body[4];
   const uint32_t reference = body[3];
   const bool holds[8] = {
      true,
      value<reference, value <= reference, value == reference, value != reference,
            value >= reference, value>
         reference,
   };

   if (!holds[body[0] & 7])
      fail("a wait on %s 0x%x can never end", in_memory ? "memory" : "register",
           in_memory ? body[1] : body[1] * 4);
}

static void
end_of_pipe(unsigned select, uint64_t address, uint64_t data)
{
   if (select == 1 || select == 2)
      store(address, data, select == 1 ? 4 : 8);
   else if (select == 3)
      store(address, chip_counter(), 8);
}

static void
dma_data(const uint32_t *body)
{
   const unsigned to = body[0] >> 20 & 3, from = body[0] >> 29 & 3;
   const uint32_t size = body[5] & (chip->gfx >= 90 ? 0x3ffffff : 0x1fffff);

   /* A prefetch goes nowhere, or onto itself. */
   if (!size || to == 1 || to == 2 || from == 1 ||
       (from != 2 && address_at(&body[1]) == address_at(&body[3])))
      return;

   uint32_t *target = gpu_memory(address_at(&body[3]), size);
   if (from != 2)
      memmove(target, gpu_memory(address_at(&body[1]), size), size);
   for (uint32_t i = 0; from == 2 && i < size / 4; i++)
      target[i] = body[1];
}

static void
atomic_mem(const uint32_t *body)
{
   enum {
      SWAP = 0x07,
      COMPARE_SWAP = 0x08,
      ADD = 0x0f,
      SUBTRACT = 0x10
   };
   uint32_t *target = gpu_memory(address_at(&body[1]), 4);

   switch (body[0] & 0x1f) {
   case COMPARE_SWAP:
      *target = *target == body[5] ? body[3] : *target;
      break;
   case SWAP:
      *target = body[3];
      break;
   case ADD:
      *target += body[3];
      break;
   case SUBTRACT:
      *target -= body[3];
      break;
   default:
      fail("unknown atomic operation 0x%x", body[0]);
   }
}

static void
set_predication(struct pass *pass, const uint32_t *body)
{
   enum {
      BOOL_64 = 3,
      BOOL_32 = 4
   };
   const uint32_t control = chip->gfx >= 90 ? body[0] : body[1], operation = control >> 16 & 7;
   const uint64_t address =
      chip->gfx >= 90 ? address_at(&body[1]) : (uint64_t)(body[1] & 0xff) << 32 | body[0];
   const bool runs_if_set = control >> 8 & 1;

   pass->is_skipping = (operation == BOOL_64 || operation == BOOL_32) &&
                       (load(address, operation == BOOL_64 ? 8 : 4) != 0) != runs_if_set;
}

static void
dispatch(struct pass *pass, const uint32_t *grid, uint32_t initiator)
{
   const unsigned wave_size = initiator >> 15 & 1 ? 32 : 64;
   const unsigned threads = pass->threads[0] * pass->threads[1] * pass->threads[2];
   const uint64_t groups = (uint64_t)grid[0] * grid[1] * grid[2];

   pass->has_work = true;
   trace_work(pass->from, initiator, groups, (threads + wave_size - 1) / wave_size);
   if (groups >= LARGE_DISPATCH) {
      job_spend(groups);
      log_job(pass);
   }
}

static void
execute(struct pass *pass, const uint32_t *packet, unsigned size)
{
   const uint32_t *body = packet + 1;

   switch (packet[0] >> 8 & 0xff) {
   case SET_CONFIG_REG:
      set_registers(pass, 0x8000, packet, size);
      break;
   case SET_SH_REG:
      set_registers(pass, 0xb000, packet, size);
      break;
   case SET_UCONFIG_REG:
      set_registers(pass, 0x30000, packet, size);
      break;
   case SET_SH_REG_PAIRS:
      set_pairs(pass, 0xb000, packet, size);
      break;
   case SET_UCONFIG_REG_PAIRS:
      set_pairs(pass, 0x30000, packet, size);
      break;
   case SET_SH_REG_PAIRS_PACKED:
   case SET_SH_REG_PAIRS_PACKED_N:
      set_packed_pairs(pass, packet, size);
      break;
   case COPY_DATA:
      copy_data(pass, body);
      break;
   case WRITE_DATA:
      write_data(pass, body, size - 4);
      break;
   case WAIT_REG_MEM:
      wait_reg_mem(body);
      break;
   case EVENT_WRITE:
      trace_event(body[0] & 0x3f, pass->from);
      break;
   case EVENT_WRITE_EOP:
      end_of_pipe(body[2] >> 29, (uint64_t)(body[2] & 0xffff) << 32 | body[1],
                  address_at(&body[3]));
      break;
   case RELEASE_MEM:
      if (chip->gfx == 90 && !pass->from.me && body[1] >> 29 == 3 && !pass->follows_zpass)
         fail("a timestamp that follows no ZPASS_DONE hangs GFX9");
      end_of_pipe(body[1] >> 29, address_at(&body[2]), address_at(&body[4]));
      break;
   case DMA_DATA:
      dma_data(body);
      break;
   case ATOMIC_MEM:
      atomic_mem(body);
      break;
   case CONTEXT_CONTROL:
      pass->context_controls++;
      break;
   case SET_PREDICATION:
      set_predication(pass, body);
      break;
   case SET_BASE:
      pass->indirect_base = address_at(&body[1]);
      break;
   case DISPATCH_DIRECT:
      dispatch(pass, body, body[3]);
      break;
   case DISPATCH_INDIRECT:
      dispatch(pass,
               gpu_memory(pass->from.me ? address_at(body) : pass->indirect_base + body[0], 12),
               body[size - 2]);
      break;
   case DRAW_INDIRECT:
   case DRAW_INDEX_2:
   case DRAW_INDEX_AUTO:
      pass->has_work = true;
      trace_work(pass->from, 0, 1, 2); /* a wave of vertices, and one of pixels */
      break;
   }
   pass->follows_zpass = (packet[0] >> 8 & 0xff) == EVENT_WRITE && (body[0] & 0x3f) == ZPASS_DONE;
}

static void
visit(struct pass *pass, const uint32_t *packet, unsigned size)
{
   const unsigned opcode = packet[0] >> 8 & 0xff;

   if (pass->only_looking) {
      pass->has_start |= (opcode == EVENT_WRITE && packet[1] == 0x33) ||
                         (opcode == SET_SH_REG && packet[1] == 0x21e && packet[2] == 1);
      pass->has_stop |= opcode == EVENT_WRITE && packet[1] == 0x37;
      return;
   }

   for (unsigned i = 0; log_file && opcode != NOP && i < size; i++)
      fprintf(log_file, "%08x%c", packet[i], i + 1 < size ? ' ' : '\n');
   if (!(pass->is_skipping && (packet[0] & 1)))
      execute(pass, packet, size);
}

static void
run_buffer(struct pass *pass, uint64_t address, uint32_t dwords, unsigned depth)
{
   if (depth > 1)
      fail("a called buffer calls another");

   for (unsigned links = 0; dwords; links++) {
      const uint32_t *at = gpu_memory(address, dwords * 4ull), *const end = at + dwords;

      if (links == MAX_CHAIN)
         fail("a chain of buffers never ends");

      for (dwords = 0; at < end && !dwords;) {
         const bool is_filler = *at == ONE_DWORD_NOP || *at == TYPE_2_NOP;
         const unsigned size = is_filler ? 1 : (*at >> 16 & 0x3fff) + 2;

         if (!is_filler && (*at >> 30 != 3 || size > (size_t)(end - at)))
            fail("malformed packet 0x%08x in the buffer at 0x%" PRIx64, *at, address);

         if (!is_filler && (*at >> 8 & 0xff) != INDIRECT_BUFFER) {
            visit(pass, at, size);
         } else if (!is_filler && (at[3] >> 20 & 1)) {
            if (log_file && !pass->only_looking)
               fputs("# chain\n", log_file);
            address = address_at(&at[1]);
            dwords = at[3] & 0xfffff;
         } else if (!is_filler) {
            run_buffer(pass, address_at(&at[1]), at[3] & 0xfffff, depth + 1);
         }
         at += size;
      }
   }
}

static struct pass
run_job(const struct job *job, bool only_looking)
{
   struct pass pass = {{job->type == AMDGPU_HW_IP_COMPUTE, job->ring}, only_looking};

   if (!only_looking)
      log_job(&pass);

   for (unsigned i = 0; i < job->buffer_count; i++) {
      if (job->buffers[i].ib_bytes % 32)
         fail("a buffer of %u bytes is not padded", job->buffers[i].ib_bytes);

      run_buffer(&pass, job->buffers[i].va_start, job->buffers[i].ib_bytes / 4, 0);
   }
   return pass;
}

/* RADV copies a finished frame on the SDMA queue, which speaks another language. */
static bool
speaks_pm4(const struct job *job)
{
   return job->type != AMDGPU_HW_IP_DMA;
}

bool
processor_accepts(const struct job *job)
{
   if (!speaks_pm4(job) || !(has_quirk("reject-start") || has_quirk("reject-stop")))
      return true;

   running_job = job;
   const struct pass pass = run_job(job, true);
   return !(has_quirk("reject-start") ? pass.has_start : pass.has_stop);
}

void
processor_run(const struct job *job)
{
   if (!speaks_pm4(job))
      return;

   trace_check_resident();
   const struct pass pass = run_job(job, false);
   if (log_file)
      fflush(log_file);

   /* The first is the driver's preamble. RADV's own streams add one, but in jobs of their own. */
   if (pass.context_controls > 1 && pass.has_work)
      fail("CONTEXT_CONTROL inside the program's job switches register shadowing off");
}
