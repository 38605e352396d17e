/* SPDX-License-Identifier: MIT */
#include "formats/trace/recognise.h"

/* Our traces start with it. Perfetto's own put their configuration first. */
#define MAX_PACKETS_BEFORE_SNAPSHOT 16

/*
 * An empty line is a packet's tag, and much text parses as fields, 'P' as a
 * sequence id. So this asks for the clock snapshot that every trace needs.
 */
bool
gt_packets_recognise(struct pb_message bytes)
{
   struct pb_field packet;

   for (unsigned i = 0; i < MAX_PACKETS_BEFORE_SNAPSHOT; i++) {
      if (!pb_size(bytes) || *bytes.at != PB_PACKET_TAG || !pb_next(&bytes, &packet) ||
          !pb_is_well_formed(packet.bytes))
         return false;

      const struct pb_message snapshot = pb_find(packet.bytes, PB_PACKET_CLOCK_SNAPSHOT).bytes;
      const struct pb_message clock = pb_find(snapshot, PB_SNAPSHOT_CLOCK).bytes;
      if (pb_find(clock, PB_CLOCK_ID).number && pb_find(clock, PB_CLOCK_TIME).id)
         return pb_is_well_formed(snapshot) && pb_is_well_formed(clock);
   }
   return false;
}
