/* SPDX-License-Identifier: MIT */

/*
 * The performance monitor (PMU) of an Arm Ethos-U55, U65 or U85: four or eight
 * 32-bit event counters, and a 48-bit cycle counter. Freestanding C.
 *
 * The NPU forgets every setting and count when it is reset or powered off, and
 * Arm's driver does both between inferences. This library leaves power and
 * reset to that driver, so use it inside the driver's inference hooks, or
 * between ethosu_request_power() and ethosu_release_power().
 *
 * There is no state but the NPU's own, and no lock: calls that change one NPU
 * must not interrupt each other.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gt_ethosu_events.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GT_ETHOSU_MAX_COUNTERS 8

/* The bits of a mask. Those of counters that the product lacks are ignored. */
#define GT_ETHOSU_COUNTER_BIT(counter) (UINT32_C(1) << (counter))
#define GT_ETHOSU_CYCLES_BIT (UINT32_C(1) << 31)

#define GT_ETHOSU_MAX_CYCLES ((UINT64_C(1) << 48) - 1)

/* The STATUS register. */
#define GT_ETHOSU_STATUS_RUNNING 0x001u
#define GT_ETHOSU_STATUS_IRQ 0x002u
#define GT_ETHOSU_STATUS_BUS_FAULT 0x004u
#define GT_ETHOSU_STATUS_IN_RESET 0x008u
#define GT_ETHOSU_STATUS_PARSE_ERROR 0x010u
#define GT_ETHOSU_STATUS_STREAM_END 0x020u
#define GT_ETHOSU_STATUS_PMU_IRQ 0x040u
#define GT_ETHOSU_STATUS_WEIGHT_FAULT 0x080u /* U55 and U65 */
#define GT_ETHOSU_STATUS_ECC_FAULT 0x100u
#define GT_ETHOSU_STATUS_BRANCH_FAULT 0x200u /* U85 */

/* The CONFIG register. */
#define GT_ETHOSU_CONFIG_PRODUCT(config) ((config) >> 28)
#define GT_ETHOSU_CONFIG_MACS(config) (UINT32_C(1) << (0xf & (config)))

/* How to reach the NPU's 32-bit registers, by byte offset. */
struct gt_ethosu_bus {
   uint32_t (*read)(void *device, uint32_t offset);
   void (*write)(void *device, uint32_t offset, uint32_t value);
};

/* Plain loads and stores. The device is the NPU's base address. */
extern const struct gt_ethosu_bus gt_ethosu_mmio;

/* The members may be read. */
struct gt_ethosu_pmu {
   const struct gt_ethosu_bus *bus;
   void *device;

   uint32_t config;
   enum gt_ethosu_product product;
   unsigned counter_count; /* without the cycle counter */
};

enum gt_ethosu_result {
   GT_ETHOSU_OK,
   GT_ETHOSU_NO_NPU,
   GT_ETHOSU_IN_RESET, /* try again */
   GT_ETHOSU_UNKNOWN_PRODUCT,
   GT_ETHOSU_BAD_ARGUMENT,
};

const char *gt_ethosu_result_text(enum gt_ethosu_result result);

/* Finds out which NPU this is, and writes no register. All other calls need its success. */
enum gt_ethosu_result gt_ethosu_pmu_init(struct gt_ethosu_pmu *pmu, const struct gt_ethosu_bus *bus,
                                         void *device);

/* A counter counts while both the PMU and the counter itself are enabled. */
void gt_ethosu_pmu_enable(const struct gt_ethosu_pmu *pmu);
void gt_ethosu_pmu_disable(const struct gt_ethosu_pmu *pmu);
bool gt_ethosu_pmu_is_enabled(const struct gt_ethosu_pmu *pmu);

void gt_ethosu_pmu_enable_counters(const struct gt_ethosu_pmu *pmu, uint32_t mask);
void gt_ethosu_pmu_disable_counters(const struct gt_ethosu_pmu *pmu, uint32_t mask);
uint32_t gt_ethosu_pmu_get_enabled_counters(const struct gt_ethosu_pmu *pmu);

/* Whether the command NPU_OP_PMU_MASK may turn counting on and off. */
void gt_ethosu_pmu_set_stream_gating(const struct gt_ethosu_pmu *pmu, bool allowed);

/*
 * For a counter or an event that the product lacks, the setters change nothing and return false,
 * and the getters return GT_ETHOSU_UNKNOWN_EVENT or 0.
 */
bool gt_ethosu_pmu_set_event(const struct gt_ethosu_pmu *pmu, unsigned counter,
                             enum gt_ethosu_event event);
enum gt_ethosu_event gt_ethosu_pmu_get_event(const struct gt_ethosu_pmu *pmu, unsigned counter);

bool gt_ethosu_pmu_set_count(const struct gt_ethosu_pmu *pmu, unsigned counter, uint32_t count);
uint32_t gt_ethosu_pmu_get_count(const struct gt_ethosu_pmu *pmu, unsigned counter);
void gt_ethosu_pmu_reset_counts(const struct gt_ethosu_pmu *pmu);

/* Both are safe while the counter runs. Bits above the 48th are dropped. */
void gt_ethosu_pmu_set_cycles(const struct gt_ethosu_pmu *pmu, uint64_t cycles);
uint64_t gt_ethosu_pmu_get_cycles(const struct gt_ethosu_pmu *pmu);
void gt_ethosu_pmu_reset_cycles(const struct gt_ethosu_pmu *pmu);

/* The cycle counter runs from one event to another. To count all, start it on GT_ETHOSU_CYCLE. */
bool gt_ethosu_pmu_set_start_event(const struct gt_ethosu_pmu *pmu, enum gt_ethosu_event event);
bool gt_ethosu_pmu_set_stop_event(const struct gt_ethosu_pmu *pmu, enum gt_ethosu_event event);
enum gt_ethosu_event gt_ethosu_pmu_get_start_event(const struct gt_ethosu_pmu *pmu);
enum gt_ethosu_event gt_ethosu_pmu_get_stop_event(const struct gt_ethosu_pmu *pmu);

/* A flag says that its counter wrapped at least once. */
uint32_t gt_ethosu_pmu_get_overflows(const struct gt_ethosu_pmu *pmu);
void gt_ethosu_pmu_clear_overflows(const struct gt_ethosu_pmu *pmu, uint32_t mask);

/* The NPU has one interrupt, and Arm's handler fails the job if it comes before the stream ends. */
void gt_ethosu_pmu_enable_interrupts(const struct gt_ethosu_pmu *pmu, uint32_t mask);
void gt_ethosu_pmu_disable_interrupts(const struct gt_ethosu_pmu *pmu, uint32_t mask);
uint32_t gt_ethosu_pmu_get_enabled_interrupts(const struct gt_ethosu_pmu *pmu);

/* Adds one to each counter, and flags those that wrap. They miss the events of that moment. */
void gt_ethosu_pmu_increment(const struct gt_ethosu_pmu *pmu, uint32_t mask);

/* The byte offset of the current command in its stream. */
uint32_t gt_ethosu_pmu_get_stream_position(const struct gt_ethosu_pmu *pmu);
uint32_t gt_ethosu_pmu_get_status(const struct gt_ethosu_pmu *pmu);

#ifdef __cplusplus
}
#endif
