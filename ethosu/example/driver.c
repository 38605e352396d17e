/* SPDX-License-Identifier: MIT */
#include "driver.h"

#include <stddef.h>

#include "board.h"

#define STATUS 0x004
#define CMD 0x008
#define RESET 0x00c
#define QBASE 0x010
#define QSIZE 0x020

#define CMD_START 0x1
#define CMD_CLEAR_IRQ 0x2
#define CMD_ALLOW_CLOCK_OFF 0x4
#define CMD_ALLOW_POWER_OFF 0x8
#define RESET_SECURE_PRIVILEGED 0x1

static void
put(uint32_t offset, uint32_t value)
{
   board_npu_bus->write(board_npu, offset, value);
}

static uint32_t
get_status(void)
{
   return board_npu_bus->read(board_npu, STATUS);
}

bool
driver_run(const uint32_t *stream, uint32_t size, void *user)
{
   put(RESET, RESET_SECURE_PRIVILEGED);
   while (get_status() & GT_ETHOSU_STATUS_IN_RESET)
      continue;
   put(CMD, 0);

   ethosu_inference_begin(NULL, user);
   put(QBASE, (uintptr_t)stream);
   put(QSIZE, size);
   put(CMD, CMD_START);
   while (!(get_status() & GT_ETHOSU_STATUS_IRQ))
      continue;
   ethosu_inference_end(NULL, user);

   const bool finished = get_status() & GT_ETHOSU_STATUS_STREAM_END;
   put(CMD, CMD_CLEAR_IRQ | CMD_ALLOW_CLOCK_OFF | CMD_ALLOW_POWER_OFF);
   return finished;
}
