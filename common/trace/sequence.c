/* SPDX-License-Identifier: MIT */

/*
 * The start of a sequence, and of each segment in it. A segment describes all
 * that it refers to, so a trace can begin at any of them.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "clock/host.h"
#include "trace/writer_private.h"

static void
write_process(void)
{
   struct pb_packet packet = open_track(PROCESS_TRACK);
   uint8_t *process = pb_open(&packet.at, PB_TRACK_PROCESS);
   pb_uint(&packet.at, PB_PROCESS_PID, gt_recorder.pid);
   pb_text(&packet.at, PB_PROCESS_NAME, program_invocation_short_name);
   pb_close(&packet.at, process);
   close_packet(&packet);
}

static void
write_defaults(void)
{
   struct pb_packet packet = open_packet(0, PB_FLAG_STARTS_STATE, PB_PACKET_DEFAULTS);
   pb_uint(&packet.at, PB_DEFAULTS_CLOCK, PB_CLOCK_MONOTONIC);
   uint8_t *track_event = pb_open(&packet.at, PB_DEFAULTS_TRACK_EVENT);
   pb_uint(&packet.at, PB_EVENT_TRACK, track_uuid(PROCESS_TRACK));
   pb_close(&packet.at, track_event);
   close_packet(&packet);
}

static void
write_clock_snapshot(void)
{
   static const struct {
      unsigned id;
      clockid_t clock;
   } clocks[] = {
      {PB_CLOCK_MONOTONIC, CLOCK_MONOTONIC},
      {PB_CLOCK_BOOTTIME, CLOCK_BOOTTIME},
      {PB_CLOCK_REALTIME, CLOCK_REALTIME},
   };

   struct pb_packet packet = open_packet(0, 0, PB_PACKET_CLOCK_SNAPSHOT);
   for (unsigned i = 0; i < ARRAY_SIZE(clocks); i++)
      pb_clock_reading(&packet.at, clocks[i].id, gt_host_clock(clocks[i].clock));
   pb_uint(&packet.at, PB_SNAPSHOT_PRIMARY, PB_CLOCK_MONOTONIC);
   close_packet(&packet);
}

/* So that `export` can tell whose clock this is. */
static void
write_machine(void)
{
   static struct utsname system;
   static char boot[40];

   /* Only at first: the program may lock itself in later. */
   if (writer.segment == writer.first_segment) {
      const int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

      if (fd >= 0 && read(fd, boot, sizeof(boot) - 1) > 0)
         boot[strcspn(boot, "\n")] = '\0';
      if (fd >= 0)
         close(fd);
      uname(&system);
   }

   const struct gt_field fields[] = {{"name", .text = system.nodename}, {"boot", .text = boot}};
   write_instant(GT_STATIC_NAME(GT_EVENT_MACHINE), gt_now(), fields, ARRAY_SIZE(fields));
}

static void
begin_segment(void)
{
   static const unsigned categories[GT_STAGE_COUNT] = {
      [GT_STAGE_PASS] = PB_CATEGORY_GRAPHICS,
      [GT_STAGE_DRAW] = PB_CATEGORY_GRAPHICS,
      [GT_STAGE_DISPATCH] = PB_CATEGORY_COMPUTE,
      [GT_STAGE_KERNEL] = PB_CATEGORY_COMPUTE,
   };

   writer.segment++;
   write_clock_snapshot();
   write_defaults();
   write_process();
   for (unsigned stage = 0; stage < GT_STAGE_COUNT; stage++)
      intern(PB_INTERNED_SPECIFICATION, stage + 1, gt_stage_name(stage), categories[stage]);

   writer_begin_segment();
   write_machine();
   gpu_events_begin_segment();
   host_events_begin_segment(gt_now());
}

static void
plan_next_segment(void)
{
   const uint64_t length = gt_segment_length(writer.options), now = gt_now();

   /* On a fixed grid, so that the collector's lateness does not add up. */
   if (!length)
      writer.segment_due = UINT64_MAX;
   else if (writer.segment_due && now - writer.segment_due < length / 4)
      writer.segment_due += length;
   else
      writer.segment_due = now + length;
}

void
gt_writer_init(struct gt_file *file, const struct gt_options *options)
{
   writer_reset(file);
   writer.options = options;
   writer.slow_work_ns = options->snapshot_on.work_ns;
   begin_segment();
   plan_next_segment();

   if (options->keep_last_ns)
      gt_write_note(GT_STATIC_NAME("--keep-last has kept only the end of the run"), gt_now());
}

void
gt_writer_begin_segment_if_due(void)
{
   const uint64_t now = gt_now();

   gt_recorder.mailbox->alive_at = now;
   if (now >= writer.segment_due && writer_end_segment()) {
      begin_segment();
      plan_next_segment();
   }
}

uint32_t
gt_writer_segment(void)
{
   return writer.segment;
}
