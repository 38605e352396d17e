/* SPDX-License-Identifier: MIT */
#include "export/survey.h"

#include "tool.h"

#define MAX_MACHINES 65536u
#define MAX_SNAPSHOT_BYTES 4096

static struct survey_machine *
machine_of(struct survey *survey, uint32_t id)
{
   /* Another tool's machines have their own clocks, and stay as they are. */
   if (!id || survey->is_foreign)
      return survey->own;
   return tally_get(&survey->machines, id, "", sizeof(struct survey_machine));
}

static void
keep_snapshot(struct survey *survey, struct pb_message snapshot)
{
   const size_t size = pb_size(snapshot);
   if (survey->snapshot.count || !size || size > MAX_SNAPSHOT_BYTES)
      return;

   need_memory(gt_array_reserve(&survey->snapshot, size));
   memcpy(survey->snapshot.items, snapshot.at, size);
   survey->snapshot.count = size;
   gt_boot_read_clocks(&survey->own->boot, snapshot);
}

static bool
note_packet(void *data, struct pb_message packet)
{
   struct survey *survey = data;
   struct pb_message label = {0};
   uint32_t id = 0;

   for (struct pb_field field; pb_next(&packet, &field);) {
      if (field.id == PB_PACKET_TIMESTAMP)
         survey->earliest = MIN2(survey->earliest, field.number);
      else if (field.id == PB_PACKET_TRUSTED_UID)
         survey->is_foreign = true;
      else if (field.id == PB_PACKET_CLOCK_SNAPSHOT)
         keep_snapshot(survey, field.bytes);
      else if (field.id == PB_PACKET_SYSTEM_INFO)
         label = pb_find(field.bytes, PB_SYSTEM_MACHINE_NAME).bytes;
      else if (field.id == PB_PACKET_MACHINE)
         id = field.number;
   }

   struct survey_machine *machine = machine_of(survey, id);
   if (pb_size(label) && !machine->label)
      machine->label = format("%.*s", (int)MIN2(pb_size(label), NAME_MAX), label.at);

   if (survey->machines.rows.count > MAX_MACHINES)
      gt_message("%s has more than %u machines", survey->input->path, MAX_MACHINES);
   return survey->machines.rows.count <= MAX_MACHINES;
}

static void
note_instant(void *data, const struct gt_read_instant *instant)
{
   struct survey *survey = data;
   struct survey_machine *machine = machine_of(survey, instant->process->machine.id);
   char text[GT_READ_MAX_TEXT];

   if (strcmp(instant->name, GT_EVENT_FLIGHT) == 0)
      survey->last_flight = MAX2(survey->last_flight, instant->time);
   if (!machine->host && strcmp(instant->name, GT_EVENT_MACHINE) == 0) {
      machine->host = format("%.*s", NAME_MAX, gt_read_text(instant, "name", text));
      gt_boot_read_id(&machine->boot, instant);
   }
}

static void
note_slice(void *data, const struct gt_read_slice *slice)
{
   time_range_widen(&((struct survey *)data)->events, slice->start, slice->start + slice->duration);
}

static void
note_call(void *data, const struct gt_read_span *call)
{
   time_range_widen(&((struct survey *)data)->events, call->start, call->start + call->duration);
}

static void
note_frame(void *data, const struct gt_read_span *frame)
{
   struct survey *survey = data;

   time_range_widen(&survey->events, frame->start, frame->start + frame->duration);
   survey->frames.first = MIN2(survey->frames.first, frame->number);
   survey->frames.last = MAX2(survey->frames.last, frame->number);
   if (frame->number >= survey->wanted_frames.first && frame->number <= survey->wanted_frames.last)
      time_range_widen(&survey->wanted_time, frame->start, frame->start + frame->duration);
}

bool
survey_init(struct survey *survey, const struct input *input, struct gt_range wanted_frames)
{
   static const struct gt_trace_visitor visitor = {
      .packet = note_packet,
      .instant = note_instant,
      .slice = note_slice,
      .call = note_call,
      .frame = note_frame,
   };

   *survey = (struct survey){
      .input = input,
      .earliest = UINT64_MAX,
      .events = NO_TIME_RANGE,
      .wanted_frames = wanted_frames,
      .frames = {UINT64_MAX, 0},
      .wanted_time = NO_TIME_RANGE,
   };
   survey->own = tally_get(&survey->machines, 0, "", sizeof(*survey->own));

   input_expect_another_pass(input);
   return gt_trace_read_from(input, &visitor, survey, &(struct gt_packets_result){0});
}

static void
finish_machine(void *row)
{
   struct survey_machine *machine = row;

   free(machine->host);
   free(machine->label);
}

void
survey_finish(struct survey *survey)
{
   tally_finish(&survey->machines, finish_machine);
   gt_array_finish(&survey->snapshot);
}
