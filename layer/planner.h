/* SPDX-License-Identifier: MIT */

/* Puts together the command buffers of a batch: the program's, with ours between them. */
#pragma once

#include "execution.h"

struct planner {
   struct execution *execution;
   struct queue *queue;
   const struct device_table *vk;
   VkCommandBuffer open; /* ours, being recorded */
   bool failed;
};

/* The command buffer of ours at this point in the batch, or NULL. */
VkCommandBuffer planner_commands(struct planner *planner);

/* Ends and places that one, if it is open. */
void planner_close(struct planner *planner);

void planner_place(struct planner *planner, VkCommandBuffer handle, uint32_t original);

/* Plans a batch that is timed by Vulkan's queries. */
void plan_queries(struct planner *planner);
