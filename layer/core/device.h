/* SPDX-License-Identifier: MIT */

/*
 * How the Vulkan layer times a program.
 *
 * While the program records a command buffer, the hooks note its commands, and
 * timestamps are added between them: that is a recording (recording/recording.h).
 *
 * Each submitted batch becomes an execution (timing/execution.h). It refers to
 * its recordings, and arranges for their queries to be reset before and read after.
 *
 * When its results are in, an execution is harvested (timing/queue.h): by the
 * collector, or by the program's thread as it returns from a wait.
 *
 * The collector then replays it against the labels and the pass that are open
 * on its queue, converts the times and writes the slices (timing/timeline.h).
 */
#pragma once

#include "core/extras.h"
#include "core/instrument.h"
#include "core/objects.h"
#include "util/map.h"

struct family {
   uint32_t index;
   VkQueueFlags flags;
   uint32_t valid_bits;
   uint32_t queue_count; /* that the program created */
   bool can_copy; /* and reset: not transfer and video queues, nor if copies cannot be read */
   bool timed;
   enum gt_loss why_untimed;
};

/* Immutable after creation, except where noted. */
struct vulkan_device {
   VkDevice handle;
   VkPhysicalDevice physical;
   struct vulkan_instance *instance;
   struct device_table vk; /* the next layer's */
   struct extras extras;
   bool has_layer_below;
   bool traced;
   unsigned number;        /* in the process */
   atomic_bool is_watched; /* the collector has it, until it or its instance is destroyed */
   uint64_t key;
   struct vulkan_device *next;

   VkPhysicalDeviceProperties properties;
   VkPhysicalDeviceMemoryProperties memory;
   struct gt_heap *heaps[VK_MAX_MEMORY_HEAPS], *all_heaps;
   VkDriverId driver; /* 0 if it does not say */
   bool is_group;     /* of several GPUs */
   struct family *families;
   uint32_t family_count;

   enum gt_detail detail;
   bool lists_draws; /* they get entries, whether or not they are timed */
   bool has_mesh_shaders;
   bool may_suspend; /* dynamic rendering is enabled */

   const struct instrument *instruments[INSTRUMENT_COUNT]; /* NULL for those that take no part */
   instrument_lists listeners;
   void *state[INSTRUMENT_COUNT];
   VkPipelineCreateFlags added_pipeline_flags; /* so that the driver tells us about them */

   /* If an instrument has put functions of its own into `vk`: what was there before. */
   const struct device_table *below;

   /* The parts that recording/ and timing/ look after. */
   struct command_pools *pools;
   struct query_store *queries;
   struct device_clock *clock;
   struct vulkan_queue *queues;
   uint32_t queue_count;

   /* Thread safe. */
   struct objects objects;
   atomic_bool lost, has_asked_for_fault;
   atomic_bool has_unknown_work; /* it offers a command that is newer than the build */

   /* The collector's. */
   struct gt_source source;
   struct gt_gpu gpu;
};

static inline bool
draws_are_listed(const struct gt_options *options)
{
   return options->detail == GT_DETAIL_DRAW ||
          (options->detail == GT_DETAIL_PASS &&
           (options->hang_after_ns || gt_wants_statistics(options)));
}

/* Makes device_of() find it. False if memory is short: that then takes too long to trace it. */
bool device_register(struct vulkan_device *device);
void device_unregister(struct vulkan_device *device);

/* From a device, or one of its queues or command buffers. */
struct vulkan_device *device_of(const void *handle);

/* Clears `is_watched` of one device of the instance, and returns it. NULL if there is none. */
struct vulkan_device *device_unwatch_any(const struct vulkan_instance *instance);

/* Fills in what the driver and the create info say. False when memory is short. */
bool device_describe(struct vulkan_device *device, const VkDeviceCreateInfo *info);
