/* SPDX-License-Identifier: MIT */

/* The command processor. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fake.h"

enum opcode {
   NOP = 0x10,
   DISPATCH_DIRECT = 0x15,
   DISPATCH_INDIRECT = 0x16,
   ATOMIC_MEM = 0x1e,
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
};

#define ONE_DWORD_NOP 0xffff1000u
#define TYPE_2_NOP 0x80000000u
#define MAX_CHAIN 100000

struct job {
   bool on_graphics;
   bool only_looking; /* for a start, with no effect */
   bool has_start, has_work;
   unsigned context_controls;
};

static FILE *log_file;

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
set_registers(const struct job *job, uint32_t base, const uint32_t *packet, unsigned size)
{
   const bool unfiltered = packet[0] & 4;

   if (unfiltered && !job->on_graphics)
      fail("RESET_FILTER_CAM hangs a compute queue");
   for (unsigned i = 2; i < size; i++)
      trace_write(base + ((packet[1] & 0xffff) + i - 2) * 4, packet[i],
                  unfiltered ? BY_SET_PACKET_UNFILTERED : BY_SET_PACKET, job->on_graphics);
}

static void
copy_data(const struct job *job, const uint32_t *body)
{
   const unsigned from = body[0] & 0xf, to = body[0] >> 8 & 0xf;
   const size_t size = body[0] >> 16 & 1 ? 8 : 4;

   const uint64_t value = from == 0 || from == 4 ? trace_read(body[1] * 4)
                          : from == 5            ? address_at(&body[1])
                          : from == 9            ? chip_counter()
                          : from == 3            ? 0 /* GDS */
                                                 : load(address_at(&body[1]), size);
   if (to == 0 || to == 4)
      trace_write(body[3] * 4, value, to ? BY_COPY_TO_PERF : BY_COPY_TO_REGISTER, job->on_graphics);
   else if (to != 3)
      store(address_at(&body[3]), value, size);
}

/* Nothing runs beside this job, so what is not true now never will be. */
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
execute(struct job *job, const uint32_t *packet, unsigned size)
{
   const uint32_t *body = packet + 1;

   switch (packet[0] >> 8 & 0xff) {
   case SET_CONFIG_REG:
      set_registers(job, 0x8000, packet, size);
      break;
   case SET_SH_REG:
      set_registers(job, 0xb000, packet, size);
      break;
   case SET_UCONFIG_REG:
      set_registers(job, 0x30000, packet, size);
      break;
   case COPY_DATA:
      copy_data(job, body);
      break;
   case WRITE_DATA:
      if (body[0] >> 8 & 0xf)
         memcpy(gpu_memory(address_at(&body[1]), (size - 4) * 4ull), &body[3], (size - 4) * 4ull);
      break;
   case WAIT_REG_MEM:
      wait_reg_mem(body);
      break;
   case EVENT_WRITE:
      trace_event(body[0] & 0x3f, job->on_graphics);
      break;
   case EVENT_WRITE_EOP:
      end_of_pipe(body[2] >> 29, (uint64_t)(body[2] & 0xffff) << 32 | body[1],
                  address_at(&body[3]));
      break;
   case RELEASE_MEM:
      end_of_pipe(body[1] >> 29, address_at(&body[2]), address_at(&body[4]));
      break;
   case DMA_DATA:
      dma_data(body);
      break;
   case ATOMIC_MEM:
      atomic_mem(body);
      break;
   case CONTEXT_CONTROL:
      job->context_controls++;
      break;
   case DISPATCH_DIRECT:
   case DISPATCH_INDIRECT:
   case DRAW_INDEX_2:
   case DRAW_INDEX_AUTO:
      job->has_work = true;
      trace_work();
      break;
   }
}

static void
visit(struct job *job, const uint32_t *packet, unsigned size)
{
   const unsigned opcode = packet[0] >> 8 & 0xff;

   if (job->only_looking) {
      job->has_start |= (opcode == EVENT_WRITE && packet[1] == 0x33) ||
                        (opcode == SET_SH_REG && packet[1] == 0x21e && packet[2] == 1);
      return;
   }

   for (unsigned i = 0; log_file && opcode != NOP && i < size; i++)
      fprintf(log_file, "%08x%c", packet[i], i + 1 < size ? ' ' : '\n');
   execute(job, packet, size);
}

static void
run_buffer(struct job *job, uint64_t address, uint32_t dwords, unsigned depth)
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
            visit(job, at, size);
         } else if (!is_filler && (at[3] >> 20 & 1)) {
            address = address_at(&at[1]);
            dwords = at[3] & 0xfffff;
         } else if (!is_filler) {
            run_buffer(job, address_at(&at[1]), at[3] & 0xfffff, depth + 1);
         }
         at += size;
      }
   }
}

static struct job
run_job(const struct drm_amdgpu_cs_chunk_ib *const *buffers, unsigned count, bool only_looking)
{
   struct job job = {buffers[0]->ip_type == AMDGPU_HW_IP_GFX, only_looking};

   for (unsigned i = 0; i < count; i++) {
      if (buffers[i]->ib_bytes % 32)
         fail("a buffer of %u bytes is not padded", buffers[i]->ib_bytes);

      run_buffer(&job, buffers[i]->va_start, buffers[i]->ib_bytes / 4, 0);
   }
   return job;
}

bool
processor_run(const struct drm_amdgpu_cs_chunk_ib *const *buffers, unsigned count)
{
   const char *log_path = getenv("FAKE_AMDGPU_LOG");

   /* RADV copies a finished frame on the SDMA queue, which speaks another language. */
   if (buffers[0]->ip_type == AMDGPU_HW_IP_DMA)
      return true;
   if (has_quirk("reject-start") && run_job(buffers, count, true).has_start)
      return false;

   if (log_path && !log_file)
      log_file = fopen(log_path, "ae");
   if (log_file)
      fprintf(log_file, "job %s\n", buffers[0]->ip_type == AMDGPU_HW_IP_GFX ? "gfx" : "compute");

   trace_check_resident();
   const struct job job = run_job(buffers, count, false);
   if (log_file)
      fflush(log_file);

   /* The first is the driver's preamble. RADV's own streams add one, but in jobs of their own. */
   if (job.context_controls > 1 && job.has_work)
      fail("CONTEXT_CONTROL inside the program's job switches register shadowing off");
   return true;
}
