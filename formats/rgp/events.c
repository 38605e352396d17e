/* SPDX-License-Identifier: MIT */

/*
 * From register writes to events, and which event a pipe's waves belong to.
 *
 * A wave does not say who launched it. A dispatch's launch token is in order with
 * its waves, so that is exact. A draw has only its marker, which the command
 * processor can write while earlier draws are still launching waves.
 */
#include "formats/rgp/decoder.h"

#define R_USERDATA_2 0xc342
#define R_USERDATA_3 0xc343
#define R_NUM_THREAD_X (TT_COMPUTE_REGISTERS + 0x07)
#define R_PGM_LO (TT_COMPUTE_REGISTERS + 0x0c)

/* ROCm opens another protocol on the same registers with this. */
#define ROCM_MAGIC 0x434f5200

/* A dispatch that leaves an engine empty for so long has no more waves for it. */
#define IDLE_CYCLES 4096

/* A barrier's end says what it waited for: the end of the pipe, compute shaders, a timestamp. */
#define WAITS_FOR_COMPUTE(dwords) ((dwords)[0] & (1u << 27 | 1u << 30) || (dwords)[1] & 1u << 27)

static struct tt_event *
event_at(struct tt_decoder *decoder, uint32_t index)
{
   return &decoder->stream->events.items[index];
}

/* Waves point to their events, which saves a tenth of what a wave costs. */
static void
grow_events(struct tt_decoder *decoder)
{
   tt_events *events = &decoder->stream->events, grown = *events;

   grown.capacity *= 2;
   grown.items = tt_allocate(grown.capacity, sizeof(struct tt_event));
   memcpy(grown.items, events->items, events->count * sizeof(struct tt_event));

   for (unsigned i = 0; i < TT_PIPES; i++)
      decoder->owners[i] = grown.items + (decoder->owners[i] - events->items);
   for (struct tt_place *place = decoder->places; place < decoder->places + TT_PLACES; place++)
      place->owner = place->owner ? grown.items + (place->owner - events->items) : NULL;

   gt_array_finish(events);
   *events = grown;
}

/* Returns its index, or 0 if there are too many. */
static uint32_t
add_event(struct tt_decoder *decoder, int64_t time, struct tt_pipe *pipe, struct tt_event event)
{
   struct tt_stream *stream = decoder->stream;

   if (stream->events.count > TT_MAX_RECORDS) {
      stream->has_too_many_events = true;
      free(event.text);
      return 0;
   }

   event.pipe = pipe - decoder->pipes;
   event.label = pipe->label;
   event.buffer = pipe->buffer;
   event.issued = event.closed = event.start = event.end = time;
   if (stream->events.count == stream->events.capacity)
      grow_events(decoder);
   tt_push(&stream->events, event);
   return stream->events.count - 1;
}

static void
give_waves(struct tt_decoder *decoder, struct tt_pipe *pipe, uint32_t index)
{
   struct tt_event *before = decoder->owners[pipe - decoder->pipes];
   struct tt_event *event = event_at(decoder, index);

   /* A draw whose waves still run may launch more. */
   if (pipe->has_owner && before != event && before->resident && !before->is_launched)
      event->is_approximate = true;

   /* A pipe with no event of its own most likely has a number that we misread. */
   pipe->has_owner = true;
   for (unsigned i = 0; i < TT_PIPES; i++) {
      if (&decoder->pipes[i] == pipe || !decoder->pipes[i].has_owner)
         decoder->owners[i] = event;
   }
}

static bool
awaits_launch(const struct tt_event *event)
{
   if (event->has_grid)
      return event->kind != TT_EVENT_DRAW && event->grid[0] && event->grid[1] && event->grid[2];
   return event->kind == TT_EVENT_DISPATCH;
}

static void
add_work(struct tt_decoder *decoder, int64_t time, struct tt_pipe *pipe, const uint32_t *dwords)
{
   const bool has_grid = dwords[0] >> 31;
   const struct tt_call call = tt_call_find(tt_bits(dwords[0], 30, 7), has_grid);
   struct tt_event event = {
      .kind = call.kind,
      .call = call.name,
      .is_marked = true,
      .has_grid = has_grid,
      .buffer_id = tt_bits(dwords[1], 19, 0),
      .command_id = dwords[2],
   };

   if (has_grid)
      memcpy(event.grid, &dwords[3], sizeof(event.grid));
   if (call.kind == TT_EVENT_DRAW || call.kind == TT_EVENT_DISPATCH)
      event.api_hash = pipe->bound[call.kind == TT_EVENT_DISPATCH];

   const uint32_t index = pipe->latest = add_event(decoder, time, pipe, event);
   if (index && awaits_launch(&event)) {
      *(pipe->first_waiting ? &event_at(decoder, pipe->last_waiting)->next_waiting
                            : &pipe->first_waiting) = index;
      pipe->last_waiting = index;
   }

   /* Until the first launch token, nothing says that this stream has them. */
   const bool by_launch = awaits_launch(&event) || event.kind == TT_EVENT_DISPATCH;
   if (!by_launch || !decoder->stream->launches) {
      struct tt_event *before = decoder->owners[pipe - decoder->pipes];

      /* A dispatch that is still running may lose its last waves to this event. */
      before->is_approximate |= pipe->has_owner && before->resident;
      give_waves(decoder, pipe, index);
   }
}

void
tt_launch(struct tt_decoder *decoder, int64_t time, unsigned number)
{
   struct tt_pipe *pipe = &decoder->pipes[number];
   const enum tt_event_kind latest = event_at(decoder, pipe->latest)->kind;
   uint32_t index = pipe->first_waiting;

   decoder->stream->launches++;
   if (index) {
      /* With several waiting, the first may be one that a predicate skipped. See grids.c. */
      pipe->first_waiting = event_at(decoder, index)->next_waiting;
      event_at(decoder, index)->is_approximate |= pipe->first_waiting != 0;
   } else if (latest == TT_EVENT_TRANSFER || latest == TT_EVENT_OTHER) {
      index = pipe->latest; /* which can take any number of dispatches */
   } else {
      index = add_event(decoder, time, pipe,
                        (struct tt_event){.kind = TT_EVENT_DISPATCH, .call = "launch"});
   }

   struct tt_event *event = event_at(decoder, index);
   event->is_launched = true;
   event->end = MAX2(event->end, time);
   event->entry = tt_pipe_entry(pipe);
   memcpy(event->workgroup, pipe->workgroup, sizeof(event->workgroup));
   give_waves(decoder, pipe, index);
}

static void
suspect(struct tt_decoder *decoder, struct tt_suspect suspect)
{
   if (suspect.kind != TT_SUSPECT_BIND && decoder->barrier_faults++ > TT_MAX_FINDINGS)
      return;
   if (decoder->stream->suspects.count < TT_MAX_RECORDS)
      tt_push(&decoder->stream->suspects, suspect);
}

static void
bind(struct tt_decoder *decoder, struct tt_pipe *pipe, const uint32_t *dwords)
{
   const uint64_t hash = (uint64_t)dwords[2] << 32 | dwords[1];

   /* AMD's drivers give their own pipelines a hash of all ones, and no record. */
   pipe->bound[tt_bits(dwords[0], 7, 7)] = hash == UINT64_MAX ? 0 : hash;
   if (hash && hash != UINT64_MAX && decoder->binds.count < TT_MAX_RECORDS &&
       !tt_map_get(&decoder->binds, hash)) {
      tt_map_put(&decoder->binds, hash, 1);
      suspect(decoder, (struct tt_suspect){TT_SUSPECT_BIND, pipe->marker_offset, hash});
   }
}

static void
start_barrier(struct tt_decoder *decoder, int64_t time, struct tt_pipe *pipe,
              const uint32_t *dwords)
{
   static const char *const reasons[] = {
      "barrier",
      "pipeline barrier",
      "render pass barrier",
      "wait events",
   };
   const char *reason = dwords[1] >> 31                   ? "internal barrier"
                        : dwords[1] < ARRAY_SIZE(reasons) ? reasons[dwords[1]]
                                                          : reasons[0];

   if (pipe->barrier && !pipe->barriers_in_doubt)
      suspect(decoder, (struct tt_suspect){TT_SUSPECT_NESTED_BARRIER, pipe->marker_offset});

   pipe->barriers_in_doubt = false;
   pipe->barrier = add_event(decoder, time, pipe,
                             (struct tt_event){
                                .kind = TT_EVENT_BARRIER,
                                .call = reason,
                                .is_marked = true,
                                .buffer_id = tt_bits(dwords[0], 26, 7),
                             });
}

static void
end_barrier(struct tt_decoder *decoder, int64_t time, struct tt_pipe *pipe, const uint32_t *dwords)
{
   event_at(decoder, pipe->barrier)->closed = time;
   pipe->barrier = pipe->latest = 0;
   pipe->barriers_in_doubt = false;
   if (WAITS_FOR_COMPUTE(dwords))
      pipe->first_waiting = 0;
}

/* A secondary command buffer starts and ends inside its primary. */
static void
start_buffer(struct tt_decoder *decoder, int64_t time, struct tt_pipe *pipe, uint32_t id)
{
   pipe->buffer = add_event(decoder, time, pipe,
                            (struct tt_event){
                               .kind = TT_EVENT_BUFFER,
                               .call = "command buffer",
                               .is_marked = true,
                               .buffer_id = id,
                            });
   pipe->latest = 0;
   pipe->bound[0] = pipe->bound[1] = 0;
}

static void
end_buffer(struct tt_decoder *decoder, int64_t time, struct tt_pipe *pipe, uint32_t id)
{
   struct tt_event *open = event_at(decoder, pipe->buffer);

   /* The secondary's own end was lost. */
   if (open->buffer_id != id && open->buffer && event_at(decoder, open->buffer)->buffer_id == id) {
      open->closed = time;
      open = event_at(decoder, open->buffer);
   }
   open->closed = time;
   pipe->buffer = open->buffer;
   pipe->latest = 0;
}

static void
read_user_marker(struct tt_decoder *decoder, int64_t time, struct tt_pipe *pipe)
{
   const enum tt_user_marker kind = tt_bits(pipe->marker.dwords[0], 19, 12);

   if (kind == TT_USER_POP) {
      event_at(decoder, pipe->label)->closed = time;
      pipe->label = event_at(decoder, pipe->label)->label;
   } else if (kind == TT_USER_PUSH || kind == TT_USER_TRIGGER) {
      const uint32_t index = add_event(decoder, time, pipe,
                                       (struct tt_event){
                                          .kind = TT_EVENT_LABEL,
                                          .call = "label",
                                          .is_marked = true,
                                          .text = tt_marker_text(&pipe->marker),
                                       });
      pipe->label = kind == TT_USER_PUSH ? index : pipe->label;
   }
}

/* Drivers also draw with no marker, as for a clear. Those waves must not prolong a dispatch. */
static void
retire_dispatch(struct tt_decoder *decoder, int64_t time)
{
   const struct tt_event *owner = decoder->owners[0];

   if (owner->kind == TT_EVENT_DISPATCH && owner->is_launched && !decoder->resident &&
       time - owner->end >= IDLE_CYCLES)
      give_waves(decoder, &decoder->pipes[0], 0);
}

static void
read_marker(struct tt_decoder *decoder, int64_t time, struct tt_pipe *pipe)
{
   const uint32_t *dwords = pipe->marker.dwords;

   decoder->stream->markers++;
   if (pipe == &decoder->pipes[0])
      retire_dispatch(decoder, time);

   switch (pipe->marker.type) {
   case TT_MARKER_EVENT:
      add_work(decoder, time, pipe, dwords);
      break;
   case TT_MARKER_BUFFER_START:
      start_buffer(decoder, time, pipe, tt_bits(dwords[0], 26, 7));
      break;
   case TT_MARKER_BUFFER_END:
      end_buffer(decoder, time, pipe, tt_bits(dwords[0], 26, 7));
      break;
   case TT_MARKER_BARRIER_START:
      start_barrier(decoder, time, pipe, dwords);
      break;
   case TT_MARKER_BARRIER_END:
      end_barrier(decoder, time, pipe, dwords);
      break;
   case TT_MARKER_USER:
      read_user_marker(decoder, time, pipe);
      break;
   case TT_MARKER_TRANSITION:
      if (!pipe->barrier && !pipe->barriers_in_doubt)
         suspect(decoder, (struct tt_suspect){TT_SUSPECT_STRAY_TRANSITION, pipe->marker_offset});
      break;
   case TT_MARKER_BIND:
      bind(decoder, pipe, dwords);
      break;
   }
}

static void
write_user_data(struct tt_decoder *decoder, int64_t time, struct tt_pipe *pipe, uint32_t dword,
                bool is_second, size_t at)
{
   if (pipe->marker.count == pipe->marker.length) {
      pipe->marker_offset = decoder->window_offset + at / 8;
      decoder->has_foreign_markers |= dword == ROCM_MAGIC;
   }
   if (decoder->has_foreign_markers) {
      if (!is_second)
         tt_feed_load_marker(decoder->stream, &pipe->load_marker, dword);
      return;
   }

   const enum tt_marker_state state = tt_marker_feed(&pipe->marker, dword, is_second);
   if (state == TT_MARKER_COMPLETE)
      read_marker(decoder, time, pipe);
   decoder->stream->broken_markers += state == TT_MARKER_BROKEN;
}

void
tt_write_register(struct tt_decoder *decoder, int64_t time, unsigned number, unsigned address,
                  uint32_t value, size_t at)
{
   struct tt_pipe *pipe = &decoder->pipes[number];

   if (address == R_USERDATA_2 || address == R_USERDATA_3)
      write_user_data(decoder, time, pipe, value, address == R_USERDATA_3, at);
   else if (address - R_NUM_THREAD_X < ARRAY_SIZE(pipe->workgroup))
      pipe->workgroup[address - R_NUM_THREAD_X] = value;
   else if (address - R_PGM_LO < ARRAY_SIZE(pipe->entry))
      pipe->entry[address - R_PGM_LO] = value;
}

void
tt_lose_tokens(struct tt_decoder *decoder)
{
   decoder->stream->losses++;

   for (unsigned i = 0; i < TT_PIPES; i++) {
      struct tt_pipe *pipe = &decoder->pipes[i];

      decoder->owners[i]->is_approximate = true;
      pipe->marker.count = pipe->marker.length = 0;
      pipe->load_marker.awaits_value = false;
      pipe->first_waiting = 0;
      pipe->barriers_in_doubt = true;
   }
}

void
tt_close_events(struct tt_decoder *decoder)
{
   struct tt_stream *stream = decoder->stream;

   for (unsigned i = 0; i < TT_PIPES; i++) {
      const struct tt_pipe *pipe = &decoder->pipes[i];

      for (uint32_t open = pipe->label; open; open = event_at(decoder, open)->label)
         event_at(decoder, open)->closed = stream->cycles;
      for (uint32_t open = pipe->buffer; open; open = event_at(decoder, open)->buffer)
         event_at(decoder, open)->closed = stream->cycles;
   }

   gt_array_foreach(event, &stream->events)
      event->is_approximate |= event->waves && !event->is_launched;
}
