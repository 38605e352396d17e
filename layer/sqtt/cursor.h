/* SPDX-License-Identifier: MIT */

/*
 * Puts raw PM4 into a RADV command buffer, for which Vulkan has no call.
 *
 * vkCmdWriteBufferMarkerAMD at the top of the pipe makes the driver end its
 * stream with one packet that holds a value of our choice. That is the
 * placeholder. We find it just behind the driver's write cursor, check it, and
 * overwrite it.
 *
 * Where the cursor lives differs between releases, so it is searched for once
 * a device. The search only reads, and only through a system call that cannot
 * fault. Not thread safe.
 */
#pragma once

#include "amd/pm4.h"
#include "device.h"

/* From the command buffer object to the driver's {buffer, dwords used}. All byte offsets. */
struct cursor_path {
   unsigned hops[2], hop_count;
   unsigned buffer, used;
};

struct injector {
   struct device *device;
   int pipe[2];
   struct mapped_buffer target; /* of the placeholders, none of which ever runs */
   uint64_t target_address;
   uint32_t next_tag;
   struct cursor_path path;
};

/* False if no cursor is found. Call injector_finish() either way. */
bool injector_init(struct injector *injector, struct device *device, uint32_t family);
void injector_finish(struct injector *injector);

/* Appends a stream. After a failure the command buffer must not be submitted. */
bool injector_write(struct injector *injector, VkCommandBuffer commands, const struct pm4 *pm4);
