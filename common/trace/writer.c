/* SPDX-License-Identifier: MIT */
#include "trace/writer.h"

#include <inttypes.h>

#include "clock/host.h"
#include "trace/loss.h"
#include "trace/writer_private.h"
#include "util/text.h"

/* Blocks are kept small. Only a slow file makes one grow, and touch more of its buffer. */
#define BLOCK_SIZE (128u << 10)
#define STALL_PATIENCE GT_SECOND

struct writer writer;
static struct gt_name loss_name = {.text = GT_EVENT_LOSS};
static uint8_t own_buffers[2 * GT_BUFFER_SIZE];

/* Buffers */

static struct gt_block *
block_of(const uint8_t *buffer)
{
   return &gt_recorder.mailbox->blocks[buffer != writer.buffers];
}

void
gt_writer_publish(void)
{
   if (!gt_recorder.mailbox->is_cut) {
      atomic_store_explicit(&block_of(writer.start)->size, writer.at - writer.start,
                            memory_order_release);
      atomic_store_explicit(&gt_recorder.mailbox->written, writer.work, memory_order_release);
   }
}

void
gt_work_written(uint32_t count)
{
   writer.work += count;
}

bool
gt_writer_is_behind(void)
{
   return (size_t)(writer.at - writer.start) > GT_BUFFER_SIZE / 2;
}

static void
start_block(uint8_t *buffer)
{
   writer.start = writer.at = buffer;
   writer.look_at = buffer + BLOCK_SIZE;
   writer.events = 0;
}

/* Once the file has ended, a block is replaced by the count of all that it did not take. */
static void
replace_with_count(void)
{
   const uint64_t more = writer.events_given + writer.events;

   writer.unwritable += more;
   writer.ended_at = writer.ended_at ? writer.ended_at : gt_now();
   start_block(writer.start);
   if (more)
      write_loss(GT_LOSS_UNWRITABLE, writer.ended_at, writer.unwritable);
}

/* False if the file is still busy with the block before. */
static bool
hand_over(uint64_t patience)
{
   if (!gt_file_wait(writer.file, patience))
      return false;

   /* `record` is reading the shared buffers for the last time. */
   if (gt_recorder.mailbox->is_cut) {
      gt_file_finish(writer.file);
      start_block(own_buffers);
      return true;
   }

   if (writer.file->has_ended)
      replace_with_count();
   writer.events_given = writer.events;

   if (writer.at > writer.start) {
      uint8_t *other = writer.buffers + (writer.start == writer.buffers ? GT_BUFFER_SIZE : 0);

      gt_writer_publish();
      gt_file_give(writer.file, writer.start, writer.at - writer.start, writer.begins_segment);
      writer.begins_segment = false;
      writer.offset += writer.at - writer.start;
      block_of(other)->size = 0;
      block_of(other)->offset = writer.offset;
      start_block(other);
   }
   return true;
}

bool
gt_writer_flush(void)
{
   const bool any = writer.at > writer.start;
   hand_over(0);
   return any;
}

void
gt_writer_drain(uint64_t patience)
{
   while (hand_over(patience) && writer.file->is_busy)
      continue;
}

void
gt_writer_report_unwritten(void)
{
   const bool is_stalled = writer.file->is_busy && !gt_recorder.buffers;
   const uint64_t stalled = is_stalled ? writer.events_given + writer.events : 0;
   const uint64_t count = writer.unwritable + stalled + gt_losses_pending();

   if (writer.unwritable || stalled)
      gt_message("%s lacks %" PRIu64 " events%s", writer.file->path, count,
                 stalled ? ": a write does not return" : "");
}

GT_COLD bool
make_room(void)
{
   uint8_t *const last = writer.start + GT_BUFFER_SIZE - MAX_EVENT;
   const bool is_full = writer.at >= last;

   if (hand_over(is_full ? STALL_PATIENCE : 0))
      return true;

   writer.look_at = is_full ? last : writer.at + MIN2((size_t)(last - writer.at), BLOCK_SIZE);
   return !is_full;
}

bool
gt_writer_has_room(void)
{
   return writer.at < writer.look_at || make_room();
}

void
writer_reset(struct gt_file *file)
{
   writer = (struct writer){
      .file = file,
      .segment = writer.segment,
      .first_segment = writer.segment + 1,
      .tracks = PROCESS_TRACK,
      .specifications = GT_STAGE_COUNT,
      .lasting_end = &writer.lasting,
      .epoch = UINT64_MAX,
      .buffers = gt_recorder.buffers ? gt_recorder.buffers : own_buffers,
   };
   start_block(writer.buffers);
}

bool
writer_end_segment(void)
{
   /* Only an idle file can say whether it has ended. */
   if (!gt_file_wait(writer.file, 0) || writer.file->has_ended || gt_recorder.mailbox->is_cut)
      return false;

   hand_over(0);
   assert(writer.at == writer.start);
   return writer.begins_segment = true;
}

/* Packets */

struct pb_packet
open_packet(uint64_t time, unsigned flags, unsigned payload_field)
{
   return pb_open_packet(writer.at, writer.file->part + 1, time ? &time : NULL, flags,
                         payload_field);
}

GT_COLD bool
enter_epoch(uint64_t epoch)
{
   uint8_t *at = writer.after_time;
   if (!epoch)
      return false;

   pb_varint(&at, epoch);
   pb_uint(&at, PB_PACKET_SEQUENCE, writer.file->part + 1);
   pb_uint(&at, PB_PACKET_FLAGS, PB_FLAG_USES_STATE);
   writer.after_time_size = at - writer.after_time;
   writer.epoch = epoch;
   return true;
}

struct pb_packet
open_track(uint32_t number)
{
   struct pb_packet packet = open_packet(0, 0, PB_PACKET_TRACK);
   pb_uint(&packet.at, PB_TRACK_UUID, track_uuid(number));
   return packet;
}

/* Interned data */

GT_COLD void
intern(unsigned table, uint32_t id, const char *text, unsigned category)
{
   struct pb_packet packet = open_packet(0, PB_FLAG_USES_STATE, PB_PACKET_INTERNED);
   pb_interned_name(&packet.at, table, id, text, category);
   close_packet(&packet);
}

GT_COLD void
describe_name(struct gt_name *name)
{
   adopt(name);
   name->described |= AS_EVENT;
   name->id = name->id ? name->id : ++writer.names;
   intern(PB_INTERNED_EVENT_NAME, name->id, name->text, 0);
}

/* Instants */

void
write_instant(struct gt_name *name, uint64_t time, const struct gt_field *fields,
              unsigned field_count)
{
   struct pb_packet packet = open_event(track_uuid(PROCESS_TRACK), PB_TYPE_INSTANT, time, name);
   for (unsigned i = 0; i < MIN2(field_count, GT_MAX_FIELDS); i++)
      annotate(&packet, &fields[i]);
   close_packet(&packet);
}

void
write_loss(enum gt_loss loss, uint64_t time, uint64_t count)
{
   const struct gt_field fields[] = {
      {"reason", .text = gt_loss_reasons[loss].key},
      {"text", .text = gt_loss_reasons[loss].text},
      {"count", .number = count},
   };
   write_instant(&loss_name, time, fields, ARRAY_SIZE(fields));
}

void
writer_begin_segment(void)
{
   /* The file's last word has no room to do this. */
   name_id(&loss_name);
}
