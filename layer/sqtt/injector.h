/* SPDX-License-Identifier: MIT */

/*
 * Puts raw PM4 into a RADV command buffer, for which Vulkan has no call.
 *
 * vkCmdWriteBufferMarkerAMD at the top of the pipe makes the driver end its
 * stream with one packet that holds a value of our choice. That is the
 * placeholder. We find it just behind the driver's write cursor, check it, and
 * overwrite it. Nothing else of the driver's is ever written to.
 *
 * Where the cursor lives differs between releases, so it is searched for once
 * a device (amd/cursor.h). After that the injector is immutable, and whoever
 * may record a command buffer may write to it.
 */
#pragma once

#include "amd/cursor.h"
#include "core/resources.h"

struct injector {
   struct vulkan_device *device;
   struct mapped_buffer target; /* of the placeholders */
   uint64_t target_address;
   struct amd_cursor_path path;
   unsigned pending_flush; /* offset of the driver's word for it; 0 if that was not found */
};

/*
 * False unless one cursor holds for both levels of command buffer, in every
 * family that has a queue and speaks PM4. Call injector_finish() either way.
 */
bool injector_init(struct injector *injector, struct vulkan_device *device);
void injector_finish(struct injector *injector);

/*
 * The driver gathers the waits and cache flushes that barriers ask for, and
 * emits them together before the next work. A placeholder makes it emit them early.
 */
bool injector_flush_is_pending(const struct injector *injector, VkCommandBuffer commands);

/*
 * Appends a stream. After a failure a placeholder is left in the command buffer,
 * which then must not run without injector_make_harmless().
 */
bool injector_write(const struct injector *injector, VkCommandBuffer commands,
                    const struct pm4 *pm4);

/* Outside a render pass. The driver does not make a placeholder's target resident; this does. */
void injector_make_harmless(const struct injector *injector, VkCommandBuffer commands);
