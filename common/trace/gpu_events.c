/* SPDX-License-Identifier: MIT */

/* Slices, as render stage events, and the GPUs, queues and clocks that they refer to. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "clock/host.h"
#include "trace/snapshot.h"
#include "trace/writer_private.h"
#include "util/software.h"

#define GPU_KEY_PREFIX 17 /* the identity in hex, and a space */
#define ID_BLOCK 1024

struct gpu_key {
   char text[GT_GPU_KEY_SIZE];
};

/* What a slice shares with all of its likeness, ready encoded. */
struct stencil {
   uint64_t likeness;
   uint32_t queue, size;
   uint8_t bytes[64];
};

static struct {
   uint32_t contexts, gpus;
   struct gpu_key gpu_keys[GT_MAX_GPUS];
   struct stencil stencils[256];
   uint64_t next_id, end_id;
} state;

void
gpu_events_begin_segment(void)
{
   if (writer.segment == writer.first_segment) {
      state.contexts = state.gpus = 0;
      state.next_id = state.end_id = 0;
   }
   memset(state.stencils, 0, sizeof(state.stencils));
}

static void
write_gpu_list(void)
{
   struct pb_packet packet = open_packet(0, 0, PB_PACKET_GPU_INFO);
   for (unsigned i = 0; i < state.gpus; i++) {
      uint8_t *gpu = pb_open(&packet.at, PB_GPU_INFO_GPU);
      pb_text(&packet.at, PB_GPU_NAME, state.gpu_keys[i].text + GPU_KEY_PREFIX);
      pb_close(&packet.at, gpu);
   }
   close_packet(&packet);
}

static uint32_t
find_gpu_id(const struct gt_gpu *gpu)
{
   struct gpu_key key = {0};
   snprintf(key.text, sizeof(key.text), "%016" PRIx64 " %s", gpu->identity, gpu->name);

   uint32_t id = 0;
   for (; id < GT_MAX_GPUS - 1; id++) {
      if (id == state.gpus) {
         state.gpu_keys[state.gpus++] = key;
         gt_file_claim_gpu(writer.file, id, state.gpu_keys[id].text);
      }
      if (strcmp(state.gpu_keys[id].text, key.text) == 0)
         break;
   }
   return id;
}

static void
describe_gpu(struct gt_gpu *gpu)
{
   if (gpu->segment == writer.segment)
      return;

   if (!has_own_ids(gpu->segment)) {
      gpu->id = find_gpu_id(gpu);
      gpu->context = ++state.contexts;
   }
   gpu->segment = writer.segment;
   gpu->clock_method = NULL;
   writer.cpu_readings.are_wanted |= gt_is_software_device(gpu->name);
   write_gpu_list();

   struct pb_packet packet = open_packet(0, PB_FLAG_USES_STATE, PB_PACKET_INTERNED);
   uint8_t *context = pb_open(&packet.at, PB_INTERNED_CONTEXT);
   pb_uint(&packet.at, PB_ENTRY_ID, gpu->context);
   pb_uint(&packet.at, PB_CONTEXT_PID, gt_recorder.pid);
   pb_uint(&packet.at, PB_CONTEXT_API, gpu->api);
   pb_close(&packet.at, context);
   close_packet(&packet);
}

/* Perfetto puts queues of one id and name on one track, even from two processes. */
void
name_queue(char out[QUEUE_NAME_SIZE], const struct gt_queue *queue)
{
   snprintf(out, QUEUE_NAME_SIZE, "%s [%.64s %d]", queue->name, program_invocation_short_name,
            gt_recorder.pid);
}

static GT_COLD void
describe_queue(struct gt_queue *queue)
{
   char name[QUEUE_NAME_SIZE];

   name_queue(name, queue);
   describe_gpu(queue->gpu);
   if (!has_own_ids(queue->segment))
      queue->id = ++writer.specifications;
   queue->segment = writer.segment;
   intern(PB_INTERNED_SPECIFICATION, queue->id, name, 0);
}

uint32_t
gt_write_gpu(struct gt_gpu *gpu)
{
   describe_gpu(gpu);
   return gpu->id;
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

static GT_INLINE uint64_t
unused_id(void)
{
   if (unlikely(state.next_id == state.end_id)) {
      state.next_id = gt_trace_reserve_ids(ID_BLOCK);
      state.end_id = state.next_id + ID_BLOCK;
   }
   return state.next_id++;
}

/* Extra data is text only. */
static void
put_extra(struct pb_packet *packet, const struct gt_field *field)
{
   uint8_t *extra = pb_open(&packet->at, PB_STAGE_EXTRA);
   pb_text(&packet->at, PB_EXTRA_NAME, field->key);
   if (field->text)
      pb_text(&packet->at, PB_EXTRA_VALUE, field->text);
   else
      pb_decimal(&packet->at, PB_EXTRA_VALUE, field->number);
   pb_close(&packet->at, extra);
}

static GT_COLD void
notice_slow_work(const struct gt_slice *slice)
{
   const bool holds_finer_work =
      slice->stage == GT_STAGE_LABEL ||
      (slice->stage == GT_STAGE_COMMAND_BUFFER && slice->queue->gpu->api == GT_API_VULKAN &&
       writer.options->detail != GT_DETAIL_SUBMIT);

   if (!holds_finer_work)
      gt_snapshot_ask("the %s %.160s took %" PRIu64 " us", gt_stage_name(slice->stage),
                      slice->name   ? slice->name->text
                      : slice->text ? slice->text
                                    : "",
                      (uint64_t)((slice->end - slice->start) / GT_US));
}

static GT_INLINE struct pb_packet
open_slice(uint64_t id, uint64_t start, uint64_t end)
{
   struct pb_packet packet = open_timed_packet(start, PB_PACKET_RENDER_STAGE);

   pb_uint(&packet.at, PB_STAGE_EVENT_ID, id);
   pb_uint(&packet.at, PB_STAGE_DURATION, end - start);
   return packet;
}

static GT_INLINE void
put_occasion(struct pb_packet *packet, const struct gt_slice *slice)
{
   if (slice->submission)
      pb_uint(&packet->at, PB_STAGE_SUBMISSION, slice->submission);
   for (uint32_t i = 0; unlikely(i < slice->wait_count) && i < MAX_LINKS; i++)
      pb_uint(&packet->at, PB_STAGE_WAITED, slice->waited_for[i]);

   if (slice->has_wait) {
      uint8_t *extra = pb_open(&packet->at, PB_STAGE_EXTRA);
      pb_literal(&packet->at, PB_EXTRA_NAME, GT_EXTRA_WAIT);
      pb_decimal(&packet->at, PB_EXTRA_VALUE, slice->wait_ns);
      pb_close_short(&packet->at, extra);
   }
}

static bool
is_launch(enum gt_stage stage)
{
   return stage == GT_STAGE_DISPATCH || stage == GT_STAGE_KERNEL;
}

static void
describe_parts(const struct gt_slice *slice)
{
   struct gt_name *name = slice->name;

   if (unlikely(slice->queue->segment != writer.segment))
      describe_queue(slice->queue);
   callstack_id(slice->callstack);
   if (!name)
      return;

   const uint32_t id = name_id(name);
   if (name->shader)
      gt_write_shader(name);
   if (is_launch(slice->stage) && !(name->described & AS_KERNEL)) {
      intern(PB_INTERNED_KERNEL, id, name->text, 0);
      name->described |= AS_KERNEL;
   }
}

static void
put_likeness(struct pb_packet *packet, const struct gt_slice *slice)
{
   const struct gt_queue *queue = slice->queue;
   uint8_t *at = packet->at;

   pb_uint(&at, PB_STAGE_QUEUE, queue->id);
   pb_uint(&at, PB_STAGE_STAGE, slice->stage + 1);
   pb_uint(&at, PB_STAGE_CONTEXT, queue->gpu->context);
   pb_uint(&at, PB_STAGE_GPU, queue->gpu->id);
   if (slice->name)
      pb_uint(&at, PB_STAGE_NAME_ID, slice->name->id);
   else
      pb_text(&at, PB_STAGE_NAME, slice->text ? slice->text : gt_stage_name(slice->stage));
   if (slice->name && is_launch(slice->stage))
      pb_uint(&at, PB_STAGE_KERNEL, slice->name->id);

   if (slice->grid || slice->workgroup) {
      uint8_t *launch = pb_open(&at, PB_STAGE_LAUNCH);
      put_dimensions(&at, PB_LAUNCH_GRID, slice->grid);
      put_dimensions(&at, PB_LAUNCH_WORKGROUP, slice->workgroup);
      pb_close_short(&at, launch);
   }

   packet->at = at;
   for (uint32_t i = 0; i < MIN2(slice->field_count, GT_MAX_FIELDS); i++)
      put_extra(packet, &slice->fields[i]);
   if (slice->callstack)
      put_extra(packet, &(struct gt_field){GT_EXTRA_STACK, .number = slice->callstack->id});
}

static GT_INLINE struct stencil *
stencil_of(const struct gt_slice *slice)
{
   return &state.stencils[slice->likeness % ARRAY_SIZE(state.stencils)];
}

void
gt_write_slice(const struct gt_slice *slice)
{
   assert(slice->start <= slice->end && slice->field_count <= GT_MAX_FIELDS);
   if (!admit_event())
      return;

   describe_parts(slice);
   if (unlikely(slice->end - slice->start > writer.slow_work_ns))
      notice_slow_work(slice);

   struct pb_packet packet =
      open_slice(slice->id ? slice->id : unused_id(), slice->start, slice->end);
   struct stencil *stencil = stencil_of(slice);
   const uint8_t *shared = packet.at;

   put_likeness(&packet, slice);
   if (slice->likeness && (size_t)(packet.at - shared) <= sizeof(stencil->bytes)) {
      stencil->likeness = slice->likeness;
      stencil->queue = slice->queue->id;
      stencil->size = packet.at - shared;
      memcpy(stencil->bytes, shared, sizeof(stencil->bytes));
   }
   put_occasion(&packet, slice);
   close_packet(&packet);
}

/* Whatever is out of the ordinary is left to gt_write_slice(), so that this calls nothing. */
bool
gt_write_repeat(const struct gt_slice *slice)
{
   const struct stencil *stencil = stencil_of(slice);

   assert(slice->start <= slice->end);
   if (unlikely(stencil->likeness != slice->likeness || stencil->queue != slice->queue->id ||
                slice->queue->segment != writer.segment || writer.at >= writer.look_at ||
                slice->start >> PB_LOW_BITS != writer.epoch ||
                slice->end - slice->start > writer.slow_work_ns ||
                (!slice->id && state.next_id == state.end_id)))
      return false;

   struct pb_packet packet =
      open_slice(slice->id ? slice->id : state.next_id++, slice->start, slice->end);
   memcpy(packet.at, stencil->bytes, sizeof(stencil->bytes));
   packet.at += stencil->size;
   put_occasion(&packet, slice);
   if (unlikely(packet.at - packet.body > PB_MAX_SHORT))
      return false;

   writer.at = pb_close_short_packet(&packet);
   writer.events++;
   return true;
}
