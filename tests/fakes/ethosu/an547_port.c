/* SPDX-License-Identifier: MIT */

/* The model as the NPU of ethosu/example, running on the board's clock. -DPRODUCT chooses it. */
#include "board.h"
#include "model.h"

#ifndef PRODUCT
#define PRODUCT 55
#endif

static struct model npu = {.product = PRODUCT, .log2_macs = 8, .cycles_per_command = 16000};

/* An access to hardware is one instruction, so no interrupt may come in between. */
static void
begin_access(void)
{
   __asm__ volatile("cpsid i" : : : "memory");
   model_advance(&npu, (uint32_t)(board_ticks() - npu.time));
}

static void
end_access(void)
{
   __asm__ volatile("cpsie i" : : : "memory");
}

static uint32_t
read_register(void *device, uint32_t offset)
{
   begin_access();
   const uint32_t value = model_read(device, offset);
   end_access();
   return value;
}

static void
write_register(void *device, uint32_t offset, uint32_t value)
{
   begin_access();
   model_write(device, offset, value);
   end_access();
}

static const struct gt_ethosu_bus bus = {.read = read_register, .write = write_register};

const struct gt_ethosu_bus *const board_npu_bus = &bus;
void *const board_npu = &npu;

void
model_fail(const char *why)
{
   board_print(why);
   board_exit(99);
}
