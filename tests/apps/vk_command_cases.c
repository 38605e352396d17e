/* SPDX-License-Identifier: MIT */

/* Cases about what is inside command buffers. */
#include "vk_app.h"

#define SUSPENDING VK_RENDERING_SUSPENDING_BIT
#define RESUMING VK_RENDERING_RESUMING_BIT

static struct app app;
static struct target target;

static const VkCommandBufferInheritanceInfo no_pass = {TYPE(COMMAND_BUFFER_INHERITANCE_INFO)};

static void
start(bool with_pass, uint32_t view_mask)
{
   app_init(&app, (struct app_options){.minor = 3});
   target_init(&target, &app, with_pass, view_mask);
}

static void
finish(void)
{
   target_finish(&target, &app);
   app_finish(&app);
}

/* One of each kind of work, through vkQueueSubmit2. */
static void
kinds(void)
{
   start(true, 0);
   const VkDispatchIndirectCommand indirect = {5, 1, 1};
   VkCommandBuffer commands = begin(&app, ONCE);

   vkCmdUpdateBuffer(commands, app.buffer, 256, sizeof(indirect), &indirect);
   vkCmdFillBuffer(commands, app.buffer, 512, 64, 1);
   barrier(commands);
   vkCmdCopyBuffer(commands, app.buffer, app.buffer, 1, &(VkBufferCopy){512, 1024, 64});
   dispatch(&app, commands, 3, 0);
   vkCmdDispatchIndirect(commands, app.buffer, 256);
   barrier(commands);
   begin_pass(&target, commands, VK_SUBPASS_CONTENTS_INLINE);
   draw(&target, commands);
   draw(&target, commands);
   vkCmdEndRenderPass(commands);

   const VkCommandBufferSubmitInfo info = {TYPE(COMMAND_BUFFER_SUBMIT_INFO),
                                           .commandBuffer = end(commands)};
   const VkSubmitInfo2 batch = {TYPE(SUBMIT_INFO_2), .commandBufferInfoCount = 1,
                                .pCommandBufferInfos = &info};
   OK(vkQueueSubmit2(app.queue, 1, &batch, VK_NULL_HANDLE));
   OK(vkQueueWaitIdle(app.queue));
   finish();
}

static void
names(void)
{
   start(true, 0);
   app_name(&app, VK_OBJECT_TYPE_PIPELINE, (uint64_t)app.pipeline, "blur \033[31m\n\xff");
   app_name(&app, VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)target.pass, "shadows");

   VkCommandBuffer commands = begin(&app, ONCE);
   dispatch(&app, commands, 1, 0);
   begin_pass(&target, commands, VK_SUBPASS_CONTENTS_INLINE);
   vkCmdEndRenderPass(commands);
   app_name(&app, VK_OBJECT_TYPE_COMMAND_BUFFER, (uintptr_t)end(commands), "frame");
   RUN(&app, commands);
   finish();
}

/* More stamps inside one pass than any block of queries holds. */
static void
long_pass(void)
{
   start(true, 0);
   VkCommandBuffer commands = begin(&app, 0);

   begin_pass(&target, commands, VK_SUBPASS_CONTENTS_INLINE);
   for (unsigned i = 0; i < 600; i++)
      draw(&target, commands);
   vkCmdEndRenderPass(commands);
   barrier(commands);
   RUN(&app, end(commands));
   RUN(&app, commands);
   finish();
}

static VkCommandBuffer
drawing_secondary(VkCommandBufferUsageFlags usage)
{
   const VkCommandBufferInheritanceInfo inherited = {TYPE(COMMAND_BUFFER_INHERITANCE_INFO),
                                                     .renderPass = target.pass};
   VkCommandBuffer commands = begin_in(&app, app.pool, usage | IN_PASS, &inherited);

   push_label(&app, commands, "in a secondary");
   draw(&target, commands);
   pop_label(&app, commands);
   return end(commands);
}

static void
secondaries(void)
{
   start(true, 0);
   VkCommandBuffer computing = begin_in(&app, app.pool, 0, &no_pass);
   dispatch(&app, computing, 2, 0);
   end(computing);
   VkCommandBuffer drawing = drawing_secondary(0);

   /* Reusable secondaries, in one-time primaries. */
   for (unsigned i = 0; i < 2; i++) {
      VkCommandBuffer commands = begin(&app, ONCE);
      vkCmdExecuteCommands(commands, 1, &computing);
      begin_pass(&target, commands, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
      vkCmdExecuteCommands(commands, 1, &drawing);
      vkCmdEndRenderPass(commands);
      barrier(commands);
      RUN(&app, end(commands));
   }
   finish();
}

/* lavapipe runs this, though it is too old to offer VK_EXT_nested_command_buffer. */
static void
nested_secondaries(void)
{
   app_init(&app, (struct app_options){.minor = 2});
   VkCommandBuffer inner = NULL;

   for (uint32_t depth = 3; depth > 0; depth--) {
      VkCommandBuffer commands = begin_in(&app, app.pool, 0, depth > 1 ? &no_pass : NULL);

      dispatch(&app, commands, depth, 0);
      if (inner)
         vkCmdExecuteCommands(commands, 1, &inner);
      dispatch(&app, commands, 7 - depth, 0);
      inner = end(commands);
   }
   RUN(&app, inner);
   RUN(&app, inner);
   app_finish(&app);
}

static void
secondary_twice(void)
{
   start(true, 0);
   VkCommandBuffer drawing = drawing_secondary(SIMULTANEOUS), commands = begin(&app, ONCE);

   begin_pass(&target, commands, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
   vkCmdExecuteCommands(commands, 2, (VkCommandBuffer[]){drawing, drawing});
   vkCmdEndRenderPass(commands);
   RUN(&app, end(commands));
   finish();
}

/* The view mask from a subpass, from inheritance and from VkRenderingInfo. */
static void
multiview(void)
{
   struct target dynamic;
   start(true, 7);
   target_init(&dynamic, &app, false, 5);
   VkCommandBuffer drawing = drawing_secondary(0), commands = begin(&app, 0);

   begin_pass(&target, commands, VK_SUBPASS_CONTENTS_INLINE);
   for (unsigned i = 0; i < 100; i++)
      draw(&target, commands);
   vkCmdEndRenderPass(commands);
   barrier(commands);

   begin_pass(&target, commands, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
   vkCmdExecuteCommands(commands, 1, &drawing);
   vkCmdEndRenderPass(commands);

   begin_rendering(&dynamic, commands, 0);
   draw(&dynamic, commands);
   vkCmdEndRendering(commands);
   RUN(&app, end(commands));

   target_finish(&dynamic, &app);
   finish();
}

static void
piece(VkCommandBuffer commands, VkRenderingFlags flags)
{
   begin_rendering(&target, commands, flags);
   draw(&target, commands);
   vkCmdEndRendering(commands);
}

static void
suspended(void)
{
   start(false, 0);
   VkCommandBuffer first = begin(&app, 0), middle = begin(&app, 0), last = begin(&app, 0);

   piece(first, SUSPENDING);
   push_label(&app, middle, "before a resume");
   piece(middle, RESUMING | SUSPENDING);
   piece(middle, RESUMING | SUSPENDING);
   piece(last, RESUMING);
   pop_label(&app, last);
   dispatch(&app, last, 1, 0);

   RUN(&app, end(first), end(middle), end(last));
   RUN(&app, first, middle, last);
   finish();
}

/* The middle piece runs twice within one pass, and the whole pass twice within one batch. */
static void
suspended_twice(void)
{
   start(false, 0);
   VkCommandBuffer first = begin(&app, SIMULTANEOUS), middle = begin(&app, SIMULTANEOUS);
   VkCommandBuffer last = begin(&app, 0), other_last = begin(&app, 0);

   piece(first, SUSPENDING);
   piece(middle, RESUMING | SUSPENDING);
   piece(last, RESUMING);
   barrier(last);
   piece(other_last, RESUMING);
   RUN(&app, end(first), end(middle), middle, end(last), first, end(other_last));
   finish();
}

static void
suspended_in_secondaries(void)
{
   start(false, 0);
   VkCommandBuffer pieces[2], primaries[2];

   for (unsigned i = 0; i < 2; i++) {
      pieces[i] = begin_in(&app, app.pool, 0, &no_pass);
      piece(pieces[i], i ? RESUMING : SUSPENDING);
      primaries[i] = begin(&app, 0);
      vkCmdExecuteCommands(primaries[i], 1, (VkCommandBuffer[]){end(pieces[i])});
   }
   RUN(&app, end(primaries[0]), end(primaries[1]));
   finish();
}

static void
labels(void)
{
   start(true, 0);
   VkCommandBuffer first = begin(&app, 0), second = begin(&app, 0);

   push_label(&app, first, "across");
   push_label(&app, first, "inner");
   dispatch(&app, first, 1, 0);
   pop_label(&app, first);
   dispatch(&app, second, 2, 0);
   pop_label(&app, second);
   end(first);
   end(second);

   FUNCTION(&app, vkQueueBeginDebugUtilsLabelEXT)
   (app.queue, &(VkDebugUtilsLabelEXT){TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = "on the queue"});
   for (unsigned i = 0; i < 2; i++) {
      RUN(&app, first);
      RUN(&app, second);
   }
   FUNCTION(&app, vkQueueEndDebugUtilsLabelEXT)(app.queue);
   finish();
}

/* Each frame leaves a label open in its command buffer, and one on the queue. */
static void
leaked_labels(void)
{
   app_init(&app, (struct app_options){.minor = 1});
   VkCommandBuffer commands = begin(&app, 0);

   push_label(&app, commands, "leaked");
   push_label(&app, commands, "good");
   barrier(commands);
   pop_label(&app, commands);
   end(commands);

   const unsigned frames = getenv("ONE_FRAME") ? 1 : 1000;
   for (unsigned frame = 0; frame < frames; frame++) {
      char text[32];
      snprintf(text, sizeof(text), "frame %u", frame);
      FUNCTION(&app, vkQueueBeginDebugUtilsLabelEXT)
      (app.queue, &(VkDebugUtilsLabelEXT){TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = text});
      RUN(&app, commands);
   }
   app_finish(&app);
}

static void
deep_labels(void)
{
   app_init(&app, (struct app_options){.minor = 1});
   VkCommandBuffer commands = begin(&app, ONCE);

   for (unsigned i = 0; i < 600; i++)
      push_label(&app, commands, "deep");
   dispatch(&app, commands, 1, 0);
   for (unsigned i = 0; i < 600; i++)
      pop_label(&app, commands);
   RUN(&app, end(commands));
   app_finish(&app);
}

/* Commands that only the skewing layer offers: some newer than the headers, one unknown to all. */
static void
newer_commands(void)
{
   static const char *const working[] = {
      "vkCmdDispatchIndirect2KHR",
      "vkCmdFrobnicateFAKE",
      "vkCmdCopyAccelerationStructureKHR",
      "vkCmdTraceRaysIndirect2KHR",
   };
   typedef void(VKAPI_PTR * command)(VkCommandBuffer, const void *);

   start(false, 0);
   VkCommandBuffer commands = begin(&app, ONCE);

   begin_rendering(&target, commands, 0);
   ((command)vkGetDeviceProcAddr(app.device, "vkCmdEndRendering2EXT"))(commands, NULL);
   for (unsigned i = 0; i < COUNT(working); i++)
      ((command)vkGetDeviceProcAddr(app.device, working[i]))(commands, NULL);
   RUN(&app, end(commands));

   EXPECT(!vkGetDeviceProcAddr(app.device, "vkCmdNobodyHasThis"));
   EXPECT(!vkGetDeviceProcAddr(app.device, "vkCmdDrawMeshTasksEXT"));
   finish();
}

/* Copies a corner of an image into the buffer. */
static void
copy_corner(VkFormat format, VkImageAspectFlags aspect, uint32_t layers)
{
   const VkImageCreateInfo info = {TYPE(IMAGE_CREATE_INFO),
                                   .imageType = VK_IMAGE_TYPE_2D,
                                   .format = format,
                                   .extent = {SIDE, SIDE, 1},
                                   .mipLevels = 1,
                                   .arrayLayers = layers,
                                   .samples = VK_SAMPLE_COUNT_1_BIT,
                                   .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
   VkImageMemoryBarrier ready = {
      TYPE(IMAGE_MEMORY_BARRIER), .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT,
      .newLayout = VK_IMAGE_LAYOUT_GENERAL,
      .subresourceRange = {aspect == VK_IMAGE_ASPECT_COLOR_BIT
                              ? aspect
                              : VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT,
                           0, 1, 0, layers}};
   const VkBufferImageCopy corner = {1024, .imageSubresource = {aspect, 0, 0, layers},
                                     .imageExtent = {8, 4, 1}};
   VkMemoryRequirements needs;

   OK(vkCreateImage(app.device, &info, NULL, &ready.image));
   vkGetImageMemoryRequirements(app.device, ready.image, &needs);
   VkDeviceMemory memory = app_memory(&app, needs, 0);
   OK(vkBindImageMemory(app.device, ready.image, memory, 0));

   VkCommandBuffer commands = begin(&app, ONCE);
   vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT,
                        0, 0, NULL, 0, NULL, 1, &ready);
   vkCmdCopyImageToBuffer(commands, ready.image, ready.newLayout, app.buffer, 1, &corner);
   RUN(&app, end(commands));

   vkDestroyImage(app.device, ready.image, NULL);
   vkFreeMemory(app.device, memory, NULL);
}

static void
transfer_sizes(void)
{
   app_init(&app, (struct app_options){0});

   VkCommandBuffer commands = begin(&app, ONCE);
   vkCmdFillBuffer(commands, app.buffer, 2048, VK_WHOLE_SIZE, 0);
   vkCmdFillBuffer(commands, app.buffer, 16, 24, 0);
   vkCmdCopyBuffer(commands, app.buffer, app.buffer, 2,
                   (VkBufferCopy[]){{100, 200, 5}, {300, 400, 7}});
   RUN(&app, end(commands));

   copy_corner(VK_FORMAT_R16G16B16A16_SFLOAT, VK_IMAGE_ASPECT_COLOR_BIT, 3);
   copy_corner(VK_FORMAT_BC1_RGB_UNORM_BLOCK, VK_IMAGE_ASPECT_COLOR_BIT, 1);
   copy_corner(VK_FORMAT_D32_SFLOAT_S8_UINT, VK_IMAGE_ASPECT_DEPTH_BIT, 1);
   copy_corner(VK_FORMAT_D32_SFLOAT_S8_UINT, VK_IMAGE_ASPECT_STENCIL_BIT, 1);
   app_finish(&app);
}

const struct test_case vk_command_cases[] = {
   CASE(transfer_sizes),
   CASE(kinds),
   CASE(names),
   CASE(long_pass),
   CASE(secondaries),
   CASE(nested_secondaries),
   CASE(secondary_twice),
   CASE(multiview),
   CASE(suspended),
   CASE(suspended_twice),
   CASE(suspended_in_secondaries),
   CASE(labels),
   CASE(leaked_labels),
   CASE(deep_labels),
   CASE(newer_commands),
   {0},
};
