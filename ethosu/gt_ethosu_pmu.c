/* SPDX-License-Identifier: MIT */
#include "gt_ethosu_pmu.h"

/* From the NPU's base. */
#define ID 0x000u
#define STATUS 0x004u
#define QREAD 0x018u
#define CONFIG 0x028u

/* From the product's PMU page. */
#define PMCR 0x180u
#define PMCNTENSET 0x184u
#define PMCNTENCLR 0x188u
#define PMOVSSET 0x18cu
#define PMOVSCLR 0x190u
#define PMINTSET 0x194u
#define PMINTCLR 0x198u
#define PMCCNTR_LOW 0x1a0u
#define PMCCNTR_HIGH 0x1a4u
#define PMCCNTR_CFG 0x1a8u
#define PMEVCNTR(counter) (0x300u + 4 * (counter))
#define PMEVTYPER(counter) (0x380u + 4 * (counter))

#define PMCR_ENABLE 0x1u
#define PMCR_RESET_COUNTS 0x2u
#define PMCR_RESET_CYCLES 0x4u
#define PMCR_STREAM_GATING 0x8u

#define PMCCNTR_CFG_START_SHIFT 0
#define PMCCNTR_CFG_STOP_SHIFT 16

#define EVENT_MASK 0x3ffu
#define PORTS_OFF_MASK 0xf000u /* beside an event on the U85: the ports that do not raise it */

static const struct {
   uint16_t pmu_page;
   uint8_t counter_count;
} products[GT_ETHOSU_PRODUCT_COUNT] = {
   [GT_ETHOSU_U55] = {.pmu_page = 0, .counter_count = 4},
   [GT_ETHOSU_U65] = {.pmu_page = 0, .counter_count = 4},
   [GT_ETHOSU_U85] = {.pmu_page = 0x1000, .counter_count = 8},
};

static uint32_t
mmio_read(void *base, uint32_t offset)
{
   return ((volatile uint32_t *)base)[offset / 4];
}

static void
mmio_write(void *base, uint32_t offset, uint32_t value)
{
   ((volatile uint32_t *)base)[offset / 4] = value;
}

const struct gt_ethosu_bus gt_ethosu_mmio = {.read = mmio_read, .write = mmio_write};

static uint32_t
get(const struct gt_ethosu_pmu *pmu, uint32_t offset)
{
   return pmu->bus->read(pmu->device, products[pmu->product].pmu_page + offset);
}

static void
put(const struct gt_ethosu_pmu *pmu, uint32_t offset, uint32_t value)
{
   pmu->bus->write(pmu->device, products[pmu->product].pmu_page + offset, value);
}

static void
put_mask(const struct gt_ethosu_pmu *pmu, uint32_t offset, uint32_t mask)
{
   const uint32_t event_counters = GT_ETHOSU_COUNTER_BIT(pmu->counter_count) - 1;

   put(pmu, offset, mask & (event_counters | GT_ETHOSU_CYCLES_BIT));
}

/* Never writes back a reset bit, whatever it reads as. */
static void
change_control(const struct gt_ethosu_pmu *pmu, uint32_t bit, bool on)
{
   const uint32_t others = get(pmu, PMCR) & (PMCR_ENABLE | PMCR_STREAM_GATING) & ~bit;

   put(pmu, PMCR, on ? others | bit : others);
}

const char *
gt_ethosu_result_text(enum gt_ethosu_result result)
{
   switch (result) {
   case GT_ETHOSU_OK:
      return "no error";
   case GT_ETHOSU_NO_NPU:
      return "there is no NPU at this address";
   case GT_ETHOSU_IN_RESET:
      return "the NPU is being reset";
   case GT_ETHOSU_UNKNOWN_PRODUCT:
      return "the NPU is no Ethos-U55, U65 or U85";
   case GT_ETHOSU_BAD_ARGUMENT:
      break;
   }
   return "an argument is missing or out of range";
}

enum gt_ethosu_result
gt_ethosu_pmu_init(struct gt_ethosu_pmu *pmu, const struct gt_ethosu_bus *bus, void *device)
{
   /* An empty address reads as all zeroes or all ones. In reset, only STATUS reads as more. */
   const uint32_t status = bus->read(device, STATUS);
   if (status == UINT32_MAX)
      return GT_ETHOSU_NO_NPU;
   if (status & GT_ETHOSU_STATUS_IN_RESET)
      return GT_ETHOSU_IN_RESET;
   if (bus->read(device, ID) == 0)
      return GT_ETHOSU_NO_NPU;

   const uint32_t config = bus->read(device, CONFIG);
   if (GT_ETHOSU_CONFIG_PRODUCT(config) >= GT_ETHOSU_PRODUCT_COUNT)
      return GT_ETHOSU_UNKNOWN_PRODUCT;

   pmu->bus = bus;
   pmu->device = device;
   pmu->config = config;
   pmu->product = (enum gt_ethosu_product)GT_ETHOSU_CONFIG_PRODUCT(config);
   pmu->counter_count = products[pmu->product].counter_count;
   return GT_ETHOSU_OK;
}

void
gt_ethosu_pmu_enable(const struct gt_ethosu_pmu *pmu)
{
   change_control(pmu, PMCR_ENABLE, true);
}

void
gt_ethosu_pmu_disable(const struct gt_ethosu_pmu *pmu)
{
   change_control(pmu, PMCR_ENABLE, false);
}

bool
gt_ethosu_pmu_is_enabled(const struct gt_ethosu_pmu *pmu)
{
   return get(pmu, PMCR) & PMCR_ENABLE;
}

void
gt_ethosu_pmu_enable_counters(const struct gt_ethosu_pmu *pmu, uint32_t mask)
{
   put_mask(pmu, PMCNTENSET, mask);
}

void
gt_ethosu_pmu_disable_counters(const struct gt_ethosu_pmu *pmu, uint32_t mask)
{
   put_mask(pmu, PMCNTENCLR, mask);
}

uint32_t
gt_ethosu_pmu_get_enabled_counters(const struct gt_ethosu_pmu *pmu)
{
   return get(pmu, PMCNTENSET);
}

void
gt_ethosu_pmu_set_stream_gating(const struct gt_ethosu_pmu *pmu, bool allowed)
{
   change_control(pmu, PMCR_STREAM_GATING, allowed);
}

static enum gt_ethosu_event
get_event_field(const struct gt_ethosu_pmu *pmu, uint32_t offset, unsigned shift)
{
   return gt_ethosu_event_from_number(pmu->product, get(pmu, offset) >> shift & EVENT_MASK);
}

static bool
put_event_field(const struct gt_ethosu_pmu *pmu, uint32_t offset, unsigned shift,
                enum gt_ethosu_event event)
{
   const uint32_t number = gt_ethosu_event_to_number(pmu->product, event);
   if (number == GT_ETHOSU_ABSENT)
      return false;

   put(pmu, offset,
       (get(pmu, offset) & ~((EVENT_MASK | PORTS_OFF_MASK) << shift)) | number << shift);
   return true;
}

bool
gt_ethosu_pmu_set_event(const struct gt_ethosu_pmu *pmu, unsigned counter,
                        enum gt_ethosu_event event)
{
   return counter < pmu->counter_count && put_event_field(pmu, PMEVTYPER(counter), 0, event);
}

enum gt_ethosu_event
gt_ethosu_pmu_get_event(const struct gt_ethosu_pmu *pmu, unsigned counter)
{
   return counter < pmu->counter_count ? get_event_field(pmu, PMEVTYPER(counter), 0)
                                       : GT_ETHOSU_UNKNOWN_EVENT;
}

bool
gt_ethosu_pmu_set_count(const struct gt_ethosu_pmu *pmu, unsigned counter, uint32_t count)
{
   if (counter >= pmu->counter_count)
      return false;

   put(pmu, PMEVCNTR(counter), count);
   return true;
}

uint32_t
gt_ethosu_pmu_get_count(const struct gt_ethosu_pmu *pmu, unsigned counter)
{
   return counter < pmu->counter_count ? get(pmu, PMEVCNTR(counter)) : 0;
}

void
gt_ethosu_pmu_reset_counts(const struct gt_ethosu_pmu *pmu)
{
   change_control(pmu, PMCR_RESET_COUNTS, true);
}

/* Returns those of the counters that were enabled. */
static uint32_t
pause_counters(const struct gt_ethosu_pmu *pmu, uint32_t mask)
{
   const uint32_t enabled = gt_ethosu_pmu_get_enabled_counters(pmu) & mask;

   gt_ethosu_pmu_disable_counters(pmu, enabled);
   return enabled;
}

void
gt_ethosu_pmu_set_cycles(const struct gt_ethosu_pmu *pmu, uint64_t cycles)
{
   /* A running counter could carry between the two writes. */
   const uint32_t paused = pause_counters(pmu, GT_ETHOSU_CYCLES_BIT);

   put(pmu, PMCCNTR_LOW, (uint32_t)cycles);
   put(pmu, PMCCNTR_HIGH, (uint32_t)((cycles & GT_ETHOSU_MAX_CYCLES) >> 32));
   gt_ethosu_pmu_enable_counters(pmu, paused);
}

uint64_t
gt_ethosu_pmu_get_cycles(const struct gt_ethosu_pmu *pmu)
{
   /* Nothing latches the halves: the low one is good if the high one stood still around it. */
   uint32_t high = get(pmu, PMCCNTR_HIGH), high_before, low;

   do {
      high_before = high;
      low = get(pmu, PMCCNTR_LOW);
      high = get(pmu, PMCCNTR_HIGH);
   } while (high != high_before);

   return ((uint64_t)high << 32 | low) & GT_ETHOSU_MAX_CYCLES;
}

void
gt_ethosu_pmu_reset_cycles(const struct gt_ethosu_pmu *pmu)
{
   change_control(pmu, PMCR_RESET_CYCLES, true);
}

bool
gt_ethosu_pmu_set_start_event(const struct gt_ethosu_pmu *pmu, enum gt_ethosu_event event)
{
   return put_event_field(pmu, PMCCNTR_CFG, PMCCNTR_CFG_START_SHIFT, event);
}

bool
gt_ethosu_pmu_set_stop_event(const struct gt_ethosu_pmu *pmu, enum gt_ethosu_event event)
{
   return put_event_field(pmu, PMCCNTR_CFG, PMCCNTR_CFG_STOP_SHIFT, event);
}

enum gt_ethosu_event
gt_ethosu_pmu_get_start_event(const struct gt_ethosu_pmu *pmu)
{
   return get_event_field(pmu, PMCCNTR_CFG, PMCCNTR_CFG_START_SHIFT);
}

enum gt_ethosu_event
gt_ethosu_pmu_get_stop_event(const struct gt_ethosu_pmu *pmu)
{
   return get_event_field(pmu, PMCCNTR_CFG, PMCCNTR_CFG_STOP_SHIFT);
}

uint32_t
gt_ethosu_pmu_get_overflows(const struct gt_ethosu_pmu *pmu)
{
   return get(pmu, PMOVSSET);
}

void
gt_ethosu_pmu_clear_overflows(const struct gt_ethosu_pmu *pmu, uint32_t mask)
{
   put_mask(pmu, PMOVSCLR, mask);
}

void
gt_ethosu_pmu_enable_interrupts(const struct gt_ethosu_pmu *pmu, uint32_t mask)
{
   put_mask(pmu, PMINTSET, mask);
}

void
gt_ethosu_pmu_disable_interrupts(const struct gt_ethosu_pmu *pmu, uint32_t mask)
{
   put_mask(pmu, PMINTCLR, mask);
}

uint32_t
gt_ethosu_pmu_get_enabled_interrupts(const struct gt_ethosu_pmu *pmu)
{
   return get(pmu, PMINTSET);
}

/* The hardware has no register for this. */
void
gt_ethosu_pmu_increment(const struct gt_ethosu_pmu *pmu, uint32_t mask)
{
   const uint32_t paused = pause_counters(pmu, mask);
   uint32_t wrapped = 0;

   for (unsigned counter = 0; counter < pmu->counter_count; counter++) {
      if (!(mask & GT_ETHOSU_COUNTER_BIT(counter)))
         continue;

      const uint32_t count = gt_ethosu_pmu_get_count(pmu, counter) + 1;
      gt_ethosu_pmu_set_count(pmu, counter, count);
      wrapped |= count == 0 ? GT_ETHOSU_COUNTER_BIT(counter) : 0;
   }

   if (mask & GT_ETHOSU_CYCLES_BIT) {
      const uint64_t cycles = gt_ethosu_pmu_get_cycles(pmu) + 1;
      gt_ethosu_pmu_set_cycles(pmu, cycles);
      wrapped |= cycles > GT_ETHOSU_MAX_CYCLES ? GT_ETHOSU_CYCLES_BIT : 0;
   }

   put_mask(pmu, PMOVSSET, wrapped);
   gt_ethosu_pmu_enable_counters(pmu, paused);
}

uint32_t
gt_ethosu_pmu_get_stream_position(const struct gt_ethosu_pmu *pmu)
{
   return pmu->bus->read(pmu->device, QREAD);
}

uint32_t
gt_ethosu_pmu_get_status(const struct gt_ethosu_pmu *pmu)
{
   return pmu->bus->read(pmu->device, STATUS);
}
