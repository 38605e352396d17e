/* SPDX-License-Identifier: MIT */
#include "trace/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "clock/host.h"
#include "trace/encode.h"
#include "trace/loss.h"
#include "util/text.h"

/* Together with PB_MAX_TEXT and GT_MAX_FIELDS, these keep an event within MAX_EVENT. */
#define MAX_LINKS 1024u
#define MAX_GPUS 64
#define MAX_EVENT (64u << 10) /* with the packets that describe what it refers to */

/* Blocks are kept small. Only a slow file makes one grow, and touch more of its buffer. */
#define BLOCK_SIZE (128u << 10)
#define BUFFER_SIZE (4u << 20)
#define STALL_PATIENCE GT_SECOND

#define GPU_KEY_PREFIX 17 /* the identity in hex, and a space */
#define PROCESS_TRACK 1
#define ID_BLOCK 1024

struct gpu_key {
   char text[GPU_KEY_PREFIX + sizeof(((struct gt_gpu *)0)->name)];
};

struct dimensions {
   uint32_t size[3];
   bool is_known;
};

/* The fields that most slices share with the last one of their name, ready encoded. */
struct likeness {
   uint32_t name, queue;
   enum gt_stage stage;
   struct dimensions grid, workgroup;

   uint32_t size;
   uint8_t bytes[80];
};

static struct {
   struct gt_file *file;

   /* An object whose `file` differs is not yet described in this one. Grows with each fork. */
   uint32_t generation;
   uint32_t names, tracks, specifications, contexts, gpus;
   struct gpu_key gpu_keys[MAX_GPUS];
   struct likeness likenesses[256];
   uint64_t next_id, end_id;

   /* What follows the low bits of a timestamp stays the same for a quarter of a second. */
   uint64_t epoch;
   uint8_t after_time[16];
   size_t after_time_size;

   /* One buffer is being filled while the file writes the other. */
   uint8_t *start, *at;
   uint8_t *look_at; /* where to see again whether the file is idle */
   uint64_t events, events_given;

   uint64_t unwritable, ended_at;
} writer;

static uint8_t buffers[2][BUFFER_SIZE];

/* A packet and the one message in it that matters, both still open. */
struct packet {
   uint8_t *at, *body, *payload;
};

static void write_loss(enum gt_loss loss, uint64_t time, uint64_t count);

/* Buffers */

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

   if (writer.file->has_ended)
      replace_with_count();
   writer.events_given = writer.events;

   if (writer.at > writer.start) {
      gt_file_give(writer.file, writer.start, writer.at - writer.start);
      start_block(buffers[writer.start == buffers[0]]);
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
   const uint64_t stalled = writer.file->is_busy ? writer.events_given + writer.events : 0;
   const uint64_t count = writer.unwritable + stalled + gt_losses_pending();

   if (writer.unwritable || stalled)
      gt_message("%s lacks %" PRIu64 " events%s", writer.file->path, count,
                 stalled ? ": a write does not return" : "");
}

static GT_COLD bool
make_room(void)
{
   uint8_t *const last = writer.start + BUFFER_SIZE - MAX_EVENT;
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

/* Counts an event, as written or as lost. */
static GT_INLINE bool
admit_event(void)
{
   if (unlikely(writer.at >= writer.look_at) && !make_room()) {
      gt_record_loss(GT_LOSS_BACKLOG, 1);
      return false;
   }
   writer.events++;
   return true;
}

/* Packets */

static struct packet
open_packet(uint64_t time, unsigned flags, unsigned payload_field)
{
   struct packet packet = {.at = writer.at};
   packet.body = pb_open(&packet.at, PB_TRACE_PACKET);
   if (time)
      pb_uint(&packet.at, PB_PACKET_TIMESTAMP, time);
   pb_uint(&packet.at, PB_PACKET_SEQUENCE, writer.file->part + 1);
   if (flags)
      pb_uint(&packet.at, PB_PACKET_FLAGS, flags);
   if (flags == PB_FLAG_STARTS_STATE)
      pb_uint(&packet.at, PB_PACKET_FIRST, true);
   packet.payload = pb_open(&packet.at, payload_field);
   return packet;
}

static GT_COLD bool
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

/* The same bytes as open_packet(), for the packets of which there are millions. */
static GT_INLINE struct packet
open_timed_packet(uint64_t time, unsigned payload_field)
{
   if (unlikely(time >> PB_LOW_BITS != writer.epoch) && !enter_epoch(time >> PB_LOW_BITS))
      return open_packet(time, PB_FLAG_USES_STATE, payload_field);

   struct packet packet = {.at = writer.at};
   packet.body = pb_open(&packet.at, PB_TRACE_PACKET);
   pb_varint(&packet.at, PB_PACKET_TIMESTAMP << 3 | PB_WIRE_VARINT);
   pb_varint_low(&packet.at, time);
   memcpy(packet.at, writer.after_time, sizeof(writer.after_time));
   packet.at += writer.after_time_size;
   packet.payload = pb_open(&packet.at, payload_field);
   return packet;
}

static GT_INLINE void
close_packet(struct packet *packet)
{
   pb_close(&packet->at, packet->payload);
   pb_close(&packet->at, packet->body);
   writer.at = packet->at;
}

/* Tracks */

static uint64_t
track_uuid(uint32_t track)
{
   return (uint64_t)writer.file->part << 32 | track;
}

static struct packet
open_track(void)
{
   struct packet packet = open_packet(0, 0, PB_PACKET_TRACK);
   pb_uint(&packet.at, PB_TRACK_UUID, track_uuid(++writer.tracks));
   return packet;
}

static void
write_process(void)
{
   struct packet packet = open_track();
   uint8_t *process = pb_open(&packet.at, PB_TRACK_PROCESS);
   pb_uint(&packet.at, PB_PROCESS_PID, getpid());
   pb_text(&packet.at, PB_PROCESS_NAME, program_invocation_short_name);
   pb_close(&packet.at, process);
   close_packet(&packet);
}

static GT_COLD void
describe_thread(struct gt_thread_track *track)
{
   struct packet packet = open_track();
   uint8_t *thread = pb_open(&packet.at, PB_TRACK_THREAD);
   pb_uint(&packet.at, PB_THREAD_PID, getpid());
   pb_uint(&packet.at, PB_THREAD_TID, track->tid);
   pb_text(&packet.at, PB_THREAD_NAME, track->name);
   pb_close(&packet.at, thread);
   close_packet(&packet);
   track->uuid = track_uuid(writer.tracks);
}

/* Interned data */

static GT_COLD void
intern(unsigned table, uint32_t id, const char *text, unsigned category)
{
   struct packet packet = open_packet(0, PB_FLAG_USES_STATE, PB_PACKET_INTERNED);
   uint8_t *entry = pb_open(&packet.at, table);
   pb_uint(&packet.at, PB_ENTRY_ID, id);
   pb_text(&packet.at, PB_ENTRY_NAME, text);
   if (category)
      pb_uint(&packet.at, PB_SPECIFICATION_CATEGORY, category);
   pb_close(&packet.at, entry);
   close_packet(&packet);
}

static void
adopt(struct gt_name *name)
{
   if (name->file == writer.generation)
      return;

   name->file = writer.generation;
   name->id = name->track = 0;
   name->is_kernel = name->noted = false;
}

static GT_INLINE uint32_t
name_id(struct gt_name *name)
{
   if (unlikely(name->file != writer.generation || !name->id)) {
      adopt(name);
      name->id = ++writer.names;
      intern(PB_INTERNED_EVENT_NAME, name->id, name->text, 0);
   }
   return name->id;
}

/* The track of this name under the process. */
static uint64_t
named_track(struct gt_name *name, bool counts_bytes)
{
   adopt(name);
   if (name->track)
      return track_uuid(name->track);

   struct packet packet = open_track();
   pb_text(&packet.at, PB_TRACK_NAME, name->text);
   pb_uint(&packet.at, PB_TRACK_PARENT, track_uuid(PROCESS_TRACK));
   if (counts_bytes) {
      uint8_t *counter = pb_open(&packet.at, PB_TRACK_COUNTER);
      pb_uint(&packet.at, PB_COUNTER_UNIT, PB_UNIT_BYTES);
      pb_close(&packet.at, counter);
   }
   close_packet(&packet);
   name->track = writer.tracks;
   return track_uuid(name->track);
}

/* The start of a sequence */

static void
write_defaults(void)
{
   struct packet packet = open_packet(0, PB_FLAG_STARTS_STATE, PB_PACKET_DEFAULTS);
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

   struct packet packet = open_packet(0, 0, PB_PACKET_CLOCK_SNAPSHOT);
   for (unsigned i = 0; i < ARRAY_SIZE(clocks); i++) {
      uint8_t *clock = pb_open(&packet.at, PB_SNAPSHOT_CLOCK);
      pb_uint(&packet.at, PB_CLOCK_ID, clocks[i].id);
      pb_uint(&packet.at, PB_CLOCK_TIME, gt_host_clock(clocks[i].clock));
      pb_close(&packet.at, clock);
   }
   pb_uint(&packet.at, PB_SNAPSHOT_PRIMARY, PB_CLOCK_MONOTONIC);
   close_packet(&packet);
}

static struct gt_name loss_name = {.text = GT_EVENT_LOSS};

void
gt_writer_init(struct gt_file *file)
{
   static const unsigned categories[GT_STAGE_COUNT] = {
      [GT_STAGE_PASS] = PB_CATEGORY_GRAPHICS,
      [GT_STAGE_DRAW] = PB_CATEGORY_GRAPHICS,
      [GT_STAGE_DISPATCH] = PB_CATEGORY_COMPUTE,
      [GT_STAGE_KERNEL] = PB_CATEGORY_COMPUTE,
   };

   writer.file = file;
   writer.generation++;
   writer.names = writer.tracks = writer.specifications = writer.contexts = writer.gpus = 0;
   memset(writer.likenesses, 0, sizeof(writer.likenesses));
   writer.next_id = writer.end_id = 0;
   writer.epoch = UINT64_MAX;
   writer.events_given = writer.unwritable = writer.ended_at = 0;
   start_block(buffers[0]);

   write_clock_snapshot();
   write_defaults();
   write_process();
   for (unsigned stage = 0; stage < GT_STAGE_COUNT; stage++)
      intern(PB_INTERNED_SPECIFICATION, ++writer.specifications, gt_stage_name(stage),
             categories[stage]);

   /* The file's last word has no room to do this. */
   name_id(&loss_name);
}

/* Host events */

static GT_INLINE struct packet
open_event(uint64_t track, unsigned type, uint64_t time, struct gt_name *name)
{
   const uint32_t id = name ? name_id(name) : 0;

   struct packet packet = open_timed_packet(time, PB_PACKET_TRACK_EVENT);
   pb_uint(&packet.at, PB_EVENT_TYPE, type);
   pb_uint(&packet.at, PB_EVENT_TRACK, track);
   if (name)
      pb_uint(&packet.at, PB_EVENT_NAME_ID, id);
   return packet;
}

static GT_INLINE void
annotate(struct packet *packet, const struct gt_field *field)
{
   uint8_t *annotation = pb_open(&packet->at, PB_EVENT_ANNOTATION);
   pb_word(&packet->at, PB_ANNOTATION_NAME, field->key);
   if (field->text)
      pb_text(&packet->at, PB_ANNOTATION_STRING, field->text);
   else
      pb_uint(&packet->at, PB_ANNOTATION_UINT, field->number);
   pb_close(&packet->at, annotation);
}

static GT_INLINE void
write_end(uint64_t track, uint64_t time)
{
   struct packet packet = open_event(track, PB_TYPE_END, time, NULL);
   pb_close_short(&packet.at, packet.payload);
   pb_close_short(&packet.at, packet.body);
   writer.at = packet.at;
}

void
gt_write_call(struct gt_thread_track *thread, const struct gt_call *call)
{
   if (!admit_event())
      return;
   if (unlikely(!thread->uuid))
      describe_thread(thread);

   const uint64_t track = thread->uuid;
   struct packet packet = open_event(track, PB_TYPE_BEGIN, call->begin, call->name);
   if (call->submission)
      annotate(&packet, &(struct gt_field){"submission", .number = call->submission});

   if (call->caused_count || call->waited_for) {
      uint8_t *correlation = pb_open(&packet.at, PB_EVENT_CORRELATION);
      const uint64_t end = call->first_caused + MIN2(call->caused_count, MAX_LINKS);
      for (uint64_t id = call->first_caused; id < end; id++)
         pb_uint(&packet.at, PB_CORRELATION_SUBMITTED, id);
      if (call->waited_for)
         pb_uint(&packet.at, PB_CORRELATION_WAITED, call->waited_for);
      pb_close(&packet.at, correlation);
   }
   close_packet(&packet);
   write_end(track, call->end);
}

void
gt_write_frame(uint64_t frame, uint64_t begin, uint64_t end)
{
   if (!admit_event())
      return;

   const uint64_t track = named_track(GT_STATIC_NAME("frames"), false);

   struct packet packet = open_event(track, PB_TYPE_BEGIN, begin, GT_STATIC_NAME(GT_EVENT_FRAME));
   annotate(&packet, &(struct gt_field){"number", .number = frame});
   close_packet(&packet);
   write_end(track, end);
}

void
gt_write_counter(struct gt_name *track, uint64_t time, uint64_t bytes)
{
   if (!admit_event())
      return;

   struct packet packet = open_event(named_track(track, true), PB_TYPE_COUNTER, time, NULL);
   pb_uint(&packet.at, PB_EVENT_VALUE, bytes);
   close_packet(&packet);
}

/* On the process's own track. */
static void
write_instant(struct gt_name *name, uint64_t time, const struct gt_field *fields,
              unsigned field_count)
{
   struct packet packet = open_event(track_uuid(PROCESS_TRACK), PB_TYPE_INSTANT, time, name);
   for (unsigned i = 0; i < MIN2(field_count, GT_MAX_FIELDS); i++)
      annotate(&packet, &fields[i]);
   close_packet(&packet);
}

void
gt_write_note(struct gt_name *note, uint64_t time)
{
   adopt(note);
   if (note->noted || !admit_event())
      return;

   write_instant(GT_STATIC_NAME(GT_EVENT_NOTE), time,
                 &(struct gt_field){"text", .text = note->text}, 1);
   note->noted = true;
}

static void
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
gt_write_loss(enum gt_loss loss, uint64_t count)
{
   /* If this packet is lost, so is the count in it. */
   writer.events += count;
   write_loss(loss, gt_now(), count);
}

/* GPU events */

static void
write_gpu_list(void)
{
   struct packet packet = open_packet(0, 0, PB_PACKET_GPU_INFO);
   for (unsigned i = 0; i < writer.gpus; i++) {
      uint8_t *gpu = pb_open(&packet.at, PB_GPU_INFO_GPU);
      pb_text(&packet.at, PB_GPU_NAME, writer.gpu_keys[i].text + GPU_KEY_PREFIX);
      pb_close(&packet.at, gpu);
   }
   close_packet(&packet);
}

static uint32_t
find_gpu_id(const struct gt_gpu *gpu)
{
   struct gpu_key key;
   snprintf(key.text, sizeof(key.text), "%016" PRIx64 " %s", gpu->identity, gpu->name);

   uint32_t id = 0;
   for (; id < MAX_GPUS - 1; id++) {
      if (id == writer.gpus) {
         writer.gpu_keys[writer.gpus++] = key;
         gt_file_claim_gpu(writer.file, id, writer.gpu_keys[id].text, sizeof(key.text));
      }
      if (strcmp(writer.gpu_keys[id].text, key.text) == 0)
         break;
   }
   return id;
}

static void
describe_gpu(struct gt_gpu *gpu)
{
   if (gpu->file == writer.generation)
      return;

   gpu->file = writer.generation;
   gpu->id = find_gpu_id(gpu);
   gpu->context = ++writer.contexts;
   gpu->clock_method = NULL;
   write_gpu_list();

   struct packet packet = open_packet(0, PB_FLAG_USES_STATE, PB_PACKET_INTERNED);
   uint8_t *context = pb_open(&packet.at, PB_INTERNED_CONTEXT);
   pb_uint(&packet.at, PB_ENTRY_ID, gpu->context);
   pb_uint(&packet.at, PB_CONTEXT_PID, getpid());
   pb_uint(&packet.at, PB_CONTEXT_API, gpu->api);
   pb_close(&packet.at, context);
   close_packet(&packet);
}

static GT_COLD void
describe_queue(struct gt_queue *queue)
{
   /* Perfetto puts queues of one id and name on one track, even from two processes. */
   char name[256];
   snprintf(name, sizeof(name), "%s [%.64s %d]", queue->name, program_invocation_short_name,
            getpid());

   describe_gpu(queue->gpu);
   queue->file = writer.generation;
   queue->id = ++writer.specifications;
   intern(PB_INTERNED_SPECIFICATION, queue->id, name, 0);
}

void
gt_write_clock(struct gt_gpu *gpu, const char *method, uint64_t error_ns)
{
   if (!gt_writer_has_room())
      return;

   describe_gpu(gpu);
   if (gpu->clock_method == method && error_ns <= gpu->clock_error + gpu->clock_error / 4)
      return;

   gpu->clock_method = method;
   gpu->clock_error = error_ns;

   const struct gt_field fields[] = {
      {"gpu", .number = gpu->id},
      {"device", .text = gpu->name},
      {"api", .text = gpu->api == GT_API_VULKAN ? "Vulkan" : "OpenCL"},
      {"driver", .text = gpu->driver},
      {"method", .text = method},
      {"error_ns", .number = error_ns},
   };
   write_instant(GT_STATIC_NAME(GT_EVENT_CLOCK), gt_now(), fields, ARRAY_SIZE(fields));
}

static void
put_dimensions(uint8_t **at, unsigned field, const uint32_t *size)
{
   if (!size)
      return;

   uint8_t *dimensions = pb_open(at, field);
   pb_uint(at, 1, size[0]);
   pb_uint(at, 2, size[1]);
   pb_uint(at, 3, size[2]);
   pb_close_short(at, dimensions);
}

static void
keep_dimensions(struct dimensions *kept, const uint32_t *size)
{
   kept->is_known = size != NULL;
   if (size)
      memcpy(kept->size, size, sizeof(kept->size));
}

static GT_INLINE bool
has_dimensions(const struct dimensions *kept, const uint32_t *size)
{
   return size ? kept->is_known && memcmp(kept->size, size, sizeof(kept->size)) == 0
               : !kept->is_known;
}

static void
encode_likeness(struct likeness *likeness, const struct gt_slice *slice, uint32_t name)
{
   const struct gt_queue *queue = slice->queue;
   uint8_t *at = likeness->bytes;

   pb_uint(&at, PB_STAGE_QUEUE, queue->id);
   pb_uint(&at, PB_STAGE_STAGE, slice->stage + 1);
   pb_uint(&at, PB_STAGE_CONTEXT, queue->gpu->context);
   pb_uint(&at, PB_STAGE_GPU, queue->gpu->id);
   if (name)
      pb_uint(&at, PB_STAGE_NAME_ID, name);

   if (name && (slice->stage == GT_STAGE_DISPATCH || slice->stage == GT_STAGE_KERNEL)) {
      if (!slice->name->is_kernel)
         intern(PB_INTERNED_KERNEL, name, slice->name->text, 0);
      slice->name->is_kernel = true;
      pb_uint(&at, PB_STAGE_KERNEL, name);
   }

   if (slice->grid || slice->workgroup) {
      uint8_t *launch = pb_open(&at, PB_STAGE_LAUNCH);
      put_dimensions(&at, PB_LAUNCH_GRID, slice->grid);
      put_dimensions(&at, PB_LAUNCH_WORKGROUP, slice->workgroup);
      pb_close_short(&at, launch);
   }

   likeness->size = at - likeness->bytes;
   likeness->name = name;
   likeness->queue = queue->id;
   likeness->stage = slice->stage;
   keep_dimensions(&likeness->grid, slice->grid);
   keep_dimensions(&likeness->workgroup, slice->workgroup);
}

static GT_INLINE const struct likeness *
likeness_of(const struct gt_slice *slice)
{
   const uint32_t name = slice->name ? name_id(slice->name) : 0;
   struct likeness *last = &writer.likenesses[name % ARRAY_SIZE(writer.likenesses)];

   if (unlikely(last->name != name || last->queue != slice->queue->id ||
                last->stage != slice->stage || !has_dimensions(&last->grid, slice->grid) ||
                !has_dimensions(&last->workgroup, slice->workgroup)))
      encode_likeness(last, slice, name);
   return last;
}

static GT_INLINE uint64_t
unused_id(void)
{
   if (unlikely(writer.next_id == writer.end_id)) {
      writer.next_id = gt_trace_reserve_ids(ID_BLOCK);
      writer.end_id = writer.next_id + ID_BLOCK;
   }
   return writer.next_id++;
}

/* Extra data is text only. */
static GT_INLINE void
put_extra(struct packet *packet, const struct gt_field *field)
{
   uint8_t *extra = pb_open(&packet->at, PB_STAGE_EXTRA);
   pb_word(&packet->at, PB_EXTRA_NAME, field->key);
   if (field->text)
      pb_text(&packet->at, PB_EXTRA_VALUE, field->text);
   else
      pb_decimal(&packet->at, PB_EXTRA_VALUE, field->number);
   pb_close(&packet->at, extra);
}

void
gt_write_slice(const struct gt_slice *slice)
{
   if (!admit_event())
      return;

   if (unlikely(slice->queue->file != writer.generation))
      describe_queue(slice->queue);

   const uint64_t id = slice->id ? slice->id : unused_id();
   const struct likeness *likeness = likeness_of(slice);

   struct packet packet = open_timed_packet(slice->start, PB_PACKET_RENDER_STAGE);
   pb_uint(&packet.at, PB_STAGE_EVENT_ID, id);
   pb_uint(&packet.at, PB_STAGE_DURATION, slice->end - slice->start);
   memcpy(packet.at, likeness->bytes, sizeof(likeness->bytes));
   packet.at += likeness->size;

   if (slice->submission)
      pb_uint(&packet.at, PB_STAGE_SUBMISSION, slice->submission);
   if (!slice->name)
      pb_text(&packet.at, PB_STAGE_NAME, slice->text ? slice->text : gt_stage_name(slice->stage));
   for (uint32_t i = 0; i < MIN2(slice->wait_count, MAX_LINKS); i++)
      pb_uint(&packet.at, PB_STAGE_WAITED, slice->waited_for[i]);
   for (uint32_t i = 0; i < MIN2(slice->field_count, GT_MAX_FIELDS); i++)
      put_extra(&packet, &slice->fields[i]);
   close_packet(&packet);
}
