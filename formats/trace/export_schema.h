/* SPDX-License-Identifier: MIT */

/* The names and Perfetto fields, beyond those of trace/schema.h, that only `export` deals in. */
#pragma once

#define GT_EVENT_CUT "gputap.cut"

enum {
   PB_PACKET_TRUSTED_UID = 3,
   PB_PACKET_SYSTEM_INFO = 45,
   PB_PACKET_MACHINE = 98,
   PB_PACKET_CLOCK_SYNC = 107,

   PB_SYSTEM_MACHINE_NAME = 17,

   PB_SYNC_ROUND = 1,
   PB_ROUND_CLIENT = 2,
   PB_ROUND_HOST = 3,
};
