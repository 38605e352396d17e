/* SPDX-License-Identifier: MIT */

/*
 * How the Vulkan layer times a program.
 *
 * While the program records a command buffer, the hooks add timestamps and
 * note what lies between them: that is a recording (recording.h).
 *
 * Each submitted batch becomes an execution (execution.h). It refers to its
 * recordings, and arranges for their queries to be reset before and read after.
 *
 * When its results are in, an execution is harvested (queue.h): by the
 * collector, or by the program's thread as it returns from a wait.
 *
 * The collector then replays it against the labels and the pass that are open
 * on its queue, converts the times and writes the slices (timeline.h).
 */
#pragma once

#include "clock.h"
#include "extras.h"
#include "objects.h"
#include "recording.h"
#include "trace/trace.h"
#include "util/map.h"

struct queue;
struct sqtt;

/* Immutable after creation, except where noted. */
struct device {
   VkDevice handle;
   VkPhysicalDevice physical;
   struct instance *instance;
   struct device_table vk; /* the next layer's */
   PFN_vkSetDeviceLoaderData set_loader_data;
   struct extras extras;
   bool has_layer_below;
   bool traced;
   struct device *next; /* in the list of traced devices, or of unmapped ones */

   VkPhysicalDeviceProperties properties;
   VkPhysicalDeviceMemoryProperties memory;
   VkDriverId driver; /* 0 if it does not say */
   bool is_group;     /* of several GPUs */
   struct family *families;
   uint32_t family_count;
   struct queue *queues;
   uint32_t queue_count;

   enum gt_detail detail;
   bool may_suspend;                    /* dynamic rendering is enabled */
   struct sqtt *sqtt;                   /* NULL unless a thread trace is configured and possible */
   const struct device_table *unmarked; /* with one: what `vk` leads to after the markers */

   /* Thread safe. */
   struct objects objects;
   struct command_pools pools;
   struct query_store queries;
   struct command_buffer untracked; /* stands in for one that we had no memory for */
   _Atomic uint64_t memory_in_use;
   struct gt_name *memory_track;
   atomic_bool lost;
   atomic_bool has_unknown_work; /* it offers a command that is newer than the build */

   /* The collector's. */
   struct gt_source source;
   struct gt_gpu gpu;
   struct device_clock clock;
   bool window_was_open;
};

/* From a device, or one of its queues or command buffers. */
struct device *device_of(const void *handle);

/* Stops collecting from devices that the program leaks when it destroys their instance. */
void devices_abandon(const struct instance *instance);

/* Passes a result on. If the device is lost, first writes out what was in flight. */
VkResult device_check(struct device *device, VkResult result);

/* A buffer in memory that the host sees coherently, mapped. */
struct mapped_buffer {
   VkBuffer handle;
   VkDeviceMemory memory;
   void *data;
};

bool mapped_buffer_init(struct mapped_buffer *buffer, struct device *device, VkDeviceSize size);
void mapped_buffer_finish(struct mapped_buffer *buffer, struct device *device);

/* A command buffer of the layer's own, or NULL. It is freed with its pool. */
VkCommandBuffer device_allocate_commands(struct device *device, VkCommandPool pool,
                                         VkCommandBufferLevel level);

bool device_begin_commands(struct device *device, VkCommandBuffer commands,
                           VkCommandBufferUsageFlags usage);

/* VK_NULL_HANDLE on failure. */
VkCommandPool device_create_command_pool(struct device *device, uint32_t family,
                                         const VkAllocationCallbacks *allocator);
VkFence device_create_fence(struct device *device);
