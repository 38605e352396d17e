/* SPDX-License-Identifier: MIT */
#include "model.h"

#define BIT(n) (1u << (n))
#define CYCLE_COUNTER BIT(31)

enum {
   RUNNING = BIT(0),
   INTERRUPTED = BIT(1),
   RESETTING = BIT(3),
   BAD_COMMAND = BIT(4),
   FINISHED = BIT(5),
   PMU_INTERRUPTED = BIT(6),
};

static unsigned
counters(const struct model *model)
{
   return model->product == 85 ? 8 : 4;
}

static bool
has_event(const struct model *model, uint32_t number)
{
   struct range {
      uint16_t first, last;
   };
   static const struct range older[] = {
      {17, 17}, {32, 35}, {48, 58}, {64, 72}, {80, 91}, {160, 166}, {176, 177}, {433, 433}, {0},
   };
   static const struct range newer[] = {
      {17, 17}, {32, 33}, {35, 35}, {48, 48},  {51, 55},   {64, 64},   {67, 72},
      {80, 81}, {83, 85}, {89, 91}, {96, 123}, {160, 166}, {176, 181}, {0},
   };
   const bool is_new = model->product == 85;
   const uint32_t port = number / 16, of_port = number % 16;

   if (port == 8 || port == 24 || (is_new && ((port >= 32 && port <= 35) || port / 2 == 20)))
      return of_port <= 9 || of_port == 12 || of_port >= 14;

   for (const struct range *range = is_new ? newer : older; range->first; range++) {
      if (number >= range->first && number <= range->last)
         return true;
   }
   return number == 0;
}

static void
flag_overflow(struct model *model, uint32_t mask)
{
   model->pmu.overflowed |= mask;
   if (mask & model->pmu.interrupting)
      model->job.status |= INTERRUPTED | PMU_INTERRUPTED;
}

/* How often an event comes in the next cycles, during which no command ends. */
static uint64_t
occurrences(const struct model *model, uint32_t number, uint64_t cycles)
{
   const bool running = model->job.status & RUNNING;
   const uint64_t before = model->job.cycles, rate = MODEL_RATE(number);

   if (number == 17 || number == (running ? 35 : 32))
      return cycles;
   if (number == 0 || number == 32 || !running)
      return 0;
   return (before + cycles) * rate / 16 - before * rate / 16;
}

static void
count(struct model *model, uint64_t cycles)
{
   struct model_pmu *pmu = &model->pmu;

   if (!(pmu->control & BIT(0)) || ((pmu->control & BIT(3)) && pmu->masked))
      return;

   for (unsigned i = 0; i < counters(model); i++) {
      if (!(pmu->enabled & BIT(i)))
         continue;

      const uint64_t sum = pmu->counts[i] + occurrences(model, pmu->events[i] & 0x3ff, cycles);
      pmu->counts[i] = (uint32_t)sum;
      flag_overflow(model, sum >> 32 ? BIT(i) : 0);
   }

   /* Whether a cycle counter without a start event runs is not known, so here it does not. */
   if (occurrences(model, pmu->triggers >> 16 & 0x3ff, cycles))
      pmu->triggered = false;
   else if (occurrences(model, pmu->triggers & 0x3ff, cycles))
      pmu->triggered = true;

   if (pmu->triggered && (pmu->enabled & CYCLE_COUNTER)) {
      const uint64_t sum = pmu->cycles + cycles;
      pmu->cycles = sum & 0xffffffffffff;
      flag_overflow(model, sum >> 48 ? CYCLE_COUNTER : 0);
   }
}

static void
clear(void *object, unsigned size)
{
   while (size--)
      ((char *)object)[size] = 0;
}

static void
finish_command(struct model *model)
{
   struct model_job *job = &model->job;
   const uint32_t command = *(const uint32_t *)(uintptr_t)(job->stream + job->position);
   const uint32_t code = command & 0xffff, argument = command >> 16;

   job->position += 4;
   job->command_left = model->cycles_per_command;

   if (code == 0x13) /* NPU_OP_PMU_MASK */
      model->pmu.masked = !(argument & 1);
   else if (code == 0) /* NPU_OP_STOP */
      job->status = (job->status & ~RUNNING) | INTERRUPTED | FINISHED;
   else if (code != 0x11 && code != 0x12) /* the two waits */
      job->status = (job->status & ~RUNNING) | INTERRUPTED | BAD_COMMAND;

   if ((job->status & RUNNING) && job->position >= job->size)
      model_fail("the stream has no stop");
}

void
model_advance(struct model *model, uint64_t cycles)
{
   struct model_job *job = &model->job;

   model->time += cycles;
   model->reset_left -= cycles < model->reset_left ? cycles : model->reset_left;

   while (cycles && (job->status & RUNNING)) {
      const uint64_t step = cycles < job->command_left ? cycles : job->command_left;

      count(model, step);
      cycles -= step;
      job->cycles += step;
      job->command_left -= step;
      if (!job->command_left)
         finish_command(model);
   }

   /* An idle NPU gives up its power and its clock as soon as it may. */
   if (cycles && !job->holds_power)
      clear(&model->pmu, sizeof(model->pmu));
   else if (cycles && job->holds_clock)
      count(model, cycles);
}

/* The offset within the PMU's page. */
static uint32_t
pmu_offset(const struct model *model, uint32_t offset)
{
   const uint32_t page = model->product == 85 ? 0x1000 : 0;

   if (offset % 4 || offset < page + 0x180)
      model_fail("no such register");
   return offset - page;
}

static uint32_t *
counter_register(struct model *model, uint32_t offset)
{
   if (offset >= 0x300 && offset < 0x300 + 4 * counters(model))
      return &model->pmu.counts[(offset - 0x300) / 4];
   if (offset >= 0x380 && offset < 0x380 + 4 * counters(model))
      return &model->pmu.events[(offset - 0x380) / 4];
   model_fail("no such register");
}

static uint32_t
read_pmu(struct model *model, uint32_t offset)
{
   const struct model_pmu *pmu = &model->pmu;

   switch (offset) {
   case 0x180:
      return pmu->control | counters(model) << 11;
   case 0x184:
   case 0x188:
      return pmu->enabled;
   case 0x18c:
   case 0x190:
      return pmu->overflowed;
   case 0x194:
   case 0x198:
      return pmu->interrupting;
   case 0x1a0:
      return (uint32_t)pmu->cycles;
   case 0x1a4:
      return (uint32_t)(pmu->cycles >> 32);
   case 0x1a8:
      return pmu->triggers;
   default:
      return *counter_register(model, offset);
   }
}

uint32_t
model_read(void *device, uint32_t offset)
{
   struct model *model = device;
   const uint32_t product = model->product == 55 ? 0 : model->product == 65 ? 1 : 2;

   model->accesses++;
   model_advance(model, model->cycles_per_access);
   if (model->reset_left)
      return offset == 0x004 ? RESETTING : 0;

   switch (offset) {
   case 0x000:
      return product == 0 ? 0x10104201 : product == 1 ? 0x10066001 : 0x20007001;
   case 0x004:
      return model->job.status;
   case 0x008:
      return (model->job.holds_clock ? 0 : BIT(2)) | (model->job.holds_power ? 0 : BIT(3));
   case 0x018:
      return model->job.position;
   case 0x028:
      return product << 28 | model->log2_macs;
   default:
      return read_pmu(model, pmu_offset(model, offset));
   }
}

static void
check_event(const struct model *model, uint32_t field)
{
   if (!has_event(model, model->product == 85 ? field & ~0xf000u : field))
      model_fail("no such event");
}

static void
write_pmu(struct model *model, uint32_t offset, uint32_t value)
{
   struct model_pmu *pmu = &model->pmu;

   if (offset >= 0x184 && offset <= 0x198 && (value & ~CYCLE_COUNTER) >> counters(model))
      model_fail("no such counter");
   if ((offset == 0x1a0 || offset == 0x1a4) && (pmu->enabled & CYCLE_COUNTER))
      model_fail("the cycle counter was written while enabled");
   if ((offset == 0x180 && (value & ~0xf80fu)) || (offset == 0x1a4 && value >> 16))
      model_fail("a reserved bit was written");

   switch (offset) {
   case 0x180:
      pmu->control = value & (BIT(0) | BIT(3));
      clear(pmu->counts, value & BIT(1) ? sizeof(pmu->counts) : 0);
      pmu->cycles = value & BIT(2) ? 0 : pmu->cycles;
      break;
   case 0x184:
      pmu->enabled |= value;
      break;
   case 0x188:
      pmu->enabled &= ~value;
      break;
   case 0x18c:
      flag_overflow(model, value);
      break;
   case 0x190:
      pmu->overflowed &= ~value;
      break;
   case 0x194:
      pmu->interrupting |= value;
      break;
   case 0x198:
      pmu->interrupting &= ~value;
      break;
   case 0x1a0:
      pmu->cycles = pmu->cycles >> 32 << 32 | value;
      break;
   case 0x1a4:
      pmu->cycles = (uint64_t)value << 32 | (uint32_t)pmu->cycles;
      break;
   case 0x1a8:
      check_event(model, value & 0xffff);
      check_event(model, value >> 16);
      pmu->triggers = value;
      break;
   default:
      *counter_register(model, offset) = value;
      if (offset >= 0x380)
         check_event(model, value);
   }
}

static void
write_command(struct model *model, uint32_t value)
{
   struct model_job *job = &model->job;

   job->holds_clock = !(value & BIT(2));
   job->holds_power = !(value & BIT(3));
   if (value & BIT(1))
      job->status &= ~(INTERRUPTED | PMU_INTERRUPTED);

   if (value & BIT(0)) {
      if (!job->stream || job->stream % 16 || !job->size || (job->status & (RUNNING | BAD_COMMAND)))
         model_fail("this job cannot start");
      job->status = (job->status & ~FINISHED) | RUNNING;
      job->position = 0;
      job->cycles = 0;
      job->command_left = model->cycles_per_command;
   }
}

void
model_write(void *device, uint32_t offset, uint32_t value)
{
   struct model *model = device;

   model->accesses++;
   model_advance(model, model->cycles_per_access);
   if (model->reset_left)
      return;

   switch (offset) {
   case 0x008:
      write_command(model, value);
      break;
   case 0x00c:
      clear(&model->job, sizeof(model->job));
      clear(&model->pmu, sizeof(model->pmu));
      model->reset_left = MODEL_RESET_CYCLES;
      break;
   case 0x010:
      model->job.stream = model->job.stream >> 32 << 32 | value;
      break;
   case 0x014:
      model->job.stream = (uint64_t)value << 32 | (uint32_t)model->job.stream;
      break;
   case 0x020:
      model->job.size = value;
      break;
   default:
      write_pmu(model, pmu_offset(model, offset), value);
   }
}
