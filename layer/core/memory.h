/* SPDX-License-Identifier: MIT */

/* An allocation is called by its own debug name, or else by that of the one resource in it. */
#pragma once

#include "core/device.h"

/* `kind` is OBJECT_BUFFER or OBJECT_IMAGE. */
void memory_note_binding(struct vulkan_device *device, enum object_kind kind, uint64_t resource,
                         VkDeviceMemory memory);

/* After the debug name of memory, a buffer or an image has changed. */
void memory_note_name(struct vulkan_device *device, enum object_kind kind, uint64_t handle,
                      const struct object *named);
