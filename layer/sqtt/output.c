/* SPDX-License-Identifier: MIT */

/* What becomes of a capture: the file, its slice in the trace, and what the user is told. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "clock/host.h"
#include "sqtt/marks.h"
#include "sqtt/private.h"
#include "util/patience.h"

#define MAX_FINISHED (1u << 20)
#define MAX_LISTED_CUTS 8

/* When a run began or ended, in ticks; 0 if it has not. */
static uint64_t
ticks_at(const struct execution *execution, uint32_t stamp)
{
   return execution->reading == READ_RAW && stamp != STAMP_UNWANTED
             ? atomic_load((_Atomic uint64_t *)&execution->script->copy.words[1 + stamp])
             : 0;
}

void
capture_add_execution(struct capture *capture, const struct vulkan_queue *queue,
                      const struct execution *execution)
{
   struct rgp_queue_event event = {
      .kind = RGP_QUEUE_EVENT_SUBMIT,
      .frame = execution->frame,
      .queue = queue - queue->device->queues,
      .api_id = execution->submission,
      .cpu_time = execution->submitted,
   };

   gt_array_foreach(run, &execution->runs) {
      if (!run->is_primary || !marks_in(run->recording))
         continue;

      /* The buffers of a suspended pass share their times. */
      if (!run->merged) {
         event.gpu_start = ticks_at(execution, run->before);
         event.gpu_end = ticks_at(execution, run->after);
      }
      event.command_buffer = marks_in(run->recording)->id;

      if (capture->finished.count < MAX_FINISHED &&
          gt_array_push(
             &capture->finished,
             (struct finished_buffer){event, execution->reading == READ_RAW, run->recording}))
         recording_ref(run->recording);
      else
         gt_record_loss(GT_LOSS_MEMORY, 1);
      event.index_in_submit++;
   }
}

void
capture_forget(struct capture *capture)
{
   gt_array_foreach(buffer, &capture->finished)
      recording_unref(buffer->recording);
   gt_array_finish(&capture->finished);
}

/* Work on another queue may have begun in the capture and still be running. */
static void
add_unfinished(struct capture *capture, struct vulkan_device *device)
{
   for (struct vulkan_queue *queue = device->queues; queue < device->queues + device->queue_count;
        queue++) {
      pthread_mutex_lock(&queue->harvest_lock);
      for (struct gt_link *link = queue->pending.first; link; link = link->next)
         capture_add_execution(capture, queue, container_of(link, struct execution, link));
      for (struct gt_link *link = queue->harvested.first; link; link = link->next)
         capture_add_execution(capture, queue, container_of(link, struct execution, link));
      pthread_mutex_unlock(&queue->harvest_lock);
   }
}

struct contents {
   struct amd_sqtt_stream streams[AMD_MAX_ENGINES];
   uint32_t stream_count;
   GT_ARRAY(struct rgp_queue) queues;
   GT_ARRAY(struct rgp_queue_event) events;
   GT_ARRAY(struct amd_pipeline) pipelines;
   struct gt_map listed; /* the set of those */
   bool is_short_of_memory;

   struct amd_spm_samples counters;
   enum amd_spm_outcome counters_outcome;

   bool overflowed;
   uint32_t scattered, passed_over, without_code; /* pipelines */
   uint32_t cut_count;
   const struct rgp_queue_event *cuts[MAX_LISTED_CUTS];
};

static bool
gather_streams(struct contents *contents, const struct capture *capture,
               const struct amd_chip *chip)
{
   amd_foreach_live_engine(engine, chip) {
      struct amd_sqtt_stream *stream = &contents->streams[contents->stream_count++];

      if (!amd_sqtt_read(chip, &capture->buffer, engine, stream))
         return REFUSE("shader engine %u reports more data than its buffer holds", engine);
      contents->overflowed |= stream->overflowed;
   }
   return true;
}

static void
gather_queues(struct contents *contents, const struct vulkan_device *device)
{
   for (const struct vulkan_queue *queue = device->queues;
        queue < device->queues + device->queue_count; queue++) {
      const uint8_t type = queue->family->flags & VK_QUEUE_GRAPHICS_BIT ? RGP_QUEUE_UNIVERSAL
                           : queue->family->can_copy                    ? RGP_QUEUE_COMPUTE
                                                                        : 0;
      const struct rgp_queue record = {(uintptr_t)queue->handle, (uintptr_t)device->handle, type,
                                       type};

      contents->is_short_of_memory |= !gt_array_push(&contents->queues, record);
   }
}

static void
gather_pipelines(struct contents *contents, const struct marks *marks)
{
   gt_array_foreach(code, &marks->pipelines) {
      if (gt_map_get(&contents->listed, (uintptr_t)*code))
         continue;

      struct amd_pipeline pipeline;
      const enum code_state state = code_describe(*code, &pipeline);

      if (state == CODE_SCATTERED)
         contents->scattered++;
      else if (state != CODE_COPIED && (*code)->was_passed_over)
         contents->passed_over++;
      else if (state != CODE_COPIED && (*code)->was_run)
         contents->without_code++;
      contents->is_short_of_memory |= !gt_map_put(&contents->listed, (uintptr_t)*code, *code) ||
                                      !gt_array_push(&contents->pipelines, pipeline);
   }
}

static void
note_cut(struct contents *contents, const struct rgp_queue_event *event)
{
   for (uint32_t i = 0; i < MIN2(contents->cut_count, MAX_LISTED_CUTS); i++) {
      if (contents->cuts[i]->api_id == event->api_id)
         return;
   }
   if (contents->cut_count++ < MAX_LISTED_CUTS)
      contents->cuts[contents->cut_count - 1] = event;
}

static void
gather_work(struct contents *contents, const struct capture *capture,
            const struct vulkan_device *device)
{
   const struct capture_times times = *capture_times(capture);
   const uint32_t own_queue = capture->queue - device->queues;

   /* The trace stops somewhere between the end of its own queue's work and the stop's timestamp. */
   uint64_t surely_traced = times.started;
   gt_array_foreach(buffer, &capture->finished) {
      if (buffer->event.queue == own_queue && buffer->event.gpu_end < times.stopped)
         surely_traced = MAX2(surely_traced, buffer->event.gpu_end);
   }

   gt_array_foreach(buffer, &capture->finished) {
      const struct rgp_queue_event *event = &buffer->event;
      const uint64_t end = event->gpu_end ? event->gpu_end : UINT64_MAX;
      const bool overlaps =
         event->gpu_start && event->gpu_start < times.stopped && end > times.started;

      /* A bind marker needs its record, even where its command buffer has no times. */
      if (overlaps || !buffer->is_timed)
         gather_pipelines(contents, marks_in(buffer->recording));
      if (overlaps && event->gpu_end)
         contents->is_short_of_memory |= !gt_array_push(&contents->events, *event);
      if (overlaps && event->queue != own_queue &&
          (event->gpu_start < times.started || end > surely_traced))
         note_cut(contents, event);
   }
}

static int
compare_events(const void *a, const void *b)
{
   const struct rgp_queue_event *first = a, *second = b;

   if (first->cpu_time != second->cpu_time)
      return first->cpu_time < second->cpu_time ? -1 : 1;
   return (first->gpu_start > second->gpu_start) - (first->gpu_start < second->gpu_start);
}

static bool
write_file(const struct contents *contents, const struct capture *capture, struct sqtt *sqtt,
           char path[PATH_MAX])
{
   const struct amd_clock_pair clocks[] = {capture->clock_before, claim_read_clocks(sqtt->claim)};
   const struct amd_capture whole = {
      .chip = sqtt->chip,
      .has_instructions = amd_sqtt_has_instructions(sqtt->chip, &capture->buffer),
      .streams = contents->streams,
      .stream_count = contents->stream_count,
      .pipelines = contents->pipelines.items,
      .pipeline_count = contents->pipelines.count,
      .queues = contents->queues.items,
      .queue_count = contents->queues.count,
      .events = contents->events.items,
      .event_count = contents->events.count,
      .clocks = clocks,
      .clock_count = !clocks[0].cpu_time   ? 0
                     : !clocks[1].cpu_time ? 1
                                           : 2,
      .counters = contents->counters,
   };
   char suffix[64];

   snprintf(suffix, sizeof(suffix), "-%s%" PRIu64 ".rgp", span_unit_name(&capture->span),
            capture->span.range.first);

   /* Through memory, so that a disk that hangs holds up neither the trace nor the next capture. */
   char *bytes = NULL;
   size_t size = 0;
   FILE *file = open_memstream(&bytes, &size);
   const bool is_whole = file && amd_rgp_write(file, &whole);
   const int error = errno;

   if (file)
      fclose(file);
   if (!is_whole) {
      free(bytes);
      return REFUSE("cannot put its file together: %s", strerror(error));
   }
   return gt_trace_write_sibling(suffix, path, bytes, size) ||
          REFUSE("cannot write %s: %s", path, strerror(errno));
}

static void
write_slice(const struct capture *capture, const char *file)
{
   const struct capture_times times = *capture_times(capture);
   const struct gt_field fields[] = {{GT_EXTRA_FILE, file}, {GT_EXTRA_PSTATE, capture->pstate}};
   struct vulkan_queue *queue = capture->queue;
   const uint64_t now = gt_now();

   if (!gt_lock_within(&queue->device->clock->lock, GT_SECOND))
      return;
   const uint64_t start = gt_clock_map_to_host(queue->clock, times.started, now);
   const uint64_t end = gt_clock_map_to_host(queue->clock, MAX2(times.started, times.stopped), now);
   pthread_mutex_unlock(&queue->device->clock->lock);

   gt_write_slice(&(struct gt_slice){
      .queue = queue_track(queue),
      .stage = GT_STAGE_OTHER,
      .submission = capture->submission,
      .start = start,
      .end = end,
      .name = GT_STATIC_NAME(GT_THREAD_TRACE_SLICE),
      .fields = fields,
      .field_count = ARRAY_SIZE(fields),
   });
}

static void
tell_user(const struct contents *contents, const struct capture *capture, const char *file,
          uint32_t next_size)
{
   const struct vulkan_device *device = capture->queue->device;

   gt_message("thread trace in %s", file);
   if (contents->overflowed)
      GT_REMARK(
         "%s is cut short: the buffer was full. %s %u KiB for each engine; see --sqtt-buffer "
         "and --sqtt-instructions",
         file,
         next_size > capture->buffer.slot_size ? "The next capture gets" : "It is at its largest,",
         next_size >> 10);
   if (capture->buffer.counters.layout)
      counters_tell_user(contents->counters_outcome, &contents->counters, file,
                         capture->buffer.counters.size, next_size);
   if (contents->scattered)
      GT_REMARK("%s lacks the code of %u pipelines whose shaders lie too far apart for RGP", file,
                contents->scattered);
   if (contents->passed_over)
      GT_REMARK(
         "%s lacks the code of %u pipelines that first ran in its middle; --sqtt-code always "
         "copies it there",
         file, contents->passed_over);
   if (contents->without_code)
      GT_REMARK("%s lacks the code of %u pipelines, which was not found", file,
                contents->without_code);
   if (capture->code_copied_inside)
      gt_record_note("%s: %u pipelines first ran in its middle, so their code was copied inside it",
                     file, capture->code_copied_inside);

   for (uint32_t i = 0; i < MIN2(contents->cut_count, MAX_LISTED_CUTS); i++)
      GT_REMARK("%s may hold only part of submit %" PRIu64 " on %s", file,
                contents->cuts[i]->api_id, device->queues[contents->cuts[i]->queue].place);
   if (contents->cut_count > MAX_LISTED_CUTS)
      GT_REMARK("%s may hold only part of %u more command buffers", file,
                contents->cut_count - MAX_LISTED_CUTS);
}

uint32_t
capture_write(struct capture *capture, struct sqtt *sqtt)
{
   struct contents contents = {0};
   char path[PATH_MAX];

   if (!gather_streams(&contents, capture, sqtt->chip))
      return 0;

   if (capture->buffer.counters.layout)
      contents.counters_outcome = amd_spm_read(&capture->buffer.counters, &contents.counters);
   add_unfinished(capture, sqtt->device);
   gather_queues(&contents, sqtt->device);
   gather_work(&contents, capture, sqtt->device);
   if (contents.events.count)
      qsort(contents.events.items, contents.events.count, sizeof(*contents.events.items),
            compare_events);

   const bool was_full = contents.overflowed || contents.counters_outcome == AMD_SPM_FULL;
   const uint32_t next_size = MIN2(capture->buffer.slot_size << was_full, GT_MAX_SQTT_BUFFER);
   if (contents.is_short_of_memory) {
      gt_message(GT_NO_CAPTURE "out of memory");
   } else if (write_file(&contents, capture, sqtt, path)) {
      write_slice(capture, basename(path));
      tell_user(&contents, capture, basename(path), next_size);
   }

   free(contents.counters.values);
   gt_array_finish(&contents.queues);
   gt_array_finish(&contents.events);
   gt_array_finish(&contents.pipelines);
   gt_map_finish(&contents.listed, NULL);
   return next_size;
}
