/* SPDX-License-Identifier: MIT */

/* Just enough Vulkan for the cases to be a few lines each. Any failure ends the program. */
#pragma once

#include <stdbool.h>
#include <vulkan/vulkan.h>

#include "check.h"

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define ONCE VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
#define IN_PASS VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT
#define SIDE 64
#define MODULE(words)                                                                              \
   {                                                                                               \
      TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = sizeof(words), .pCode = (words)                 \
   }

struct app_options {
   unsigned minor; /* of the API version. From 3 on, the features that the cases use are on. */
   bool no_extensions;
   bool all_queues;
   bool has_windows;
   VkDeviceQueueCreateFlags queue_flags;
   const char *extensions[4]; /* of the device */
   const void *device_chain;  /* instead of the usual features */
};

struct app {
   VkInstance instance;
   VkPhysicalDevice physical, group[2]; /* the same one */
   VkDevice device;
   VkQueue queue;
   VkCommandPool pool;
   VkFence fence;

   VkBuffer buffer; /* the counter, and room for transfers after it */
   VkDeviceMemory memory;
   uint32_t *counter;
   VkDescriptorSetLayout set_layout;
   VkDescriptorPool set_pool;
   VkDescriptorSet set;
   VkPipelineLayout layout;
   VkPipeline pipeline; /* workgroups of 4x2x1 */
};

/* Something to draw on. Without a render pass it is for dynamic rendering. */
struct target {
   VkImage image;
   VkDeviceMemory memory;
   VkImageView view;
   VkRenderPass pass;
   VkFramebuffer framebuffer;
   VkPipeline pipeline, libraries[4];
   uint32_t view_mask;
};

extern const VkShaderModuleCreateInfo counter_code, vertex_code, fragment_code;

bool device_offers(const char *extension);

void app_init(struct app *app, struct app_options options);
void app_finish(struct app *app);

VkShaderModule app_shader(struct app *app, const uint32_t *code, size_t size);
VkDeviceMemory app_memory(struct app *app, VkMemoryRequirements needs, VkMemoryPropertyFlags flags);
VkCommandPool app_pool(struct app *app, uint32_t family, VkCommandPoolCreateFlags flags);
VkPipeline app_pipeline(struct app *app, uint32_t workgroup_width);
VkQueue app_queue(struct app *app, uint32_t family, uint32_t index);
void app_name(struct app *app, VkObjectType type, uint64_t handle, const char *name);

/* A new command buffer that has been begun. With `inherited` it is a secondary. */
VkCommandBuffer begin_in(struct app *app, VkCommandPool pool, VkCommandBufferUsageFlags usage,
                         const VkCommandBufferInheritanceInfo *inherited);
VkCommandBuffer begin(struct app *app, VkCommandBufferUsageFlags usage);
VkCommandBuffer end(VkCommandBuffer commands);

/* The pipeline whose workgroups each add 1 to the counter, and what it needs. */
void bind_counter(struct app *app, VkCommandBuffer commands, uint32_t spin);

/* Dispatches `groups` workgroups, and makes the result visible to whatever follows. */
void dispatch(struct app *app, VkCommandBuffer commands, uint32_t groups, uint32_t spin);
void barrier(VkCommandBuffer commands);
void push_label(struct app *app, VkCommandBuffer commands, const char *text);
void pop_label(struct app *app, VkCommandBuffer commands);

/* One batch, and a wait for it. */
void run_on(struct app *app, VkQueue queue, const void *chain, uint32_t count,
            const VkCommandBuffer *commands);
#define RUN(app, ...)                                                                              \
   do {                                                                                            \
      const VkCommandBuffer list[] = {__VA_ARGS__};                                                \
      run_on(app, (app)->queue, NULL, COUNT(list), list);                                          \
   } while (0)

/* Records one dispatch for one submit, runs it and frees the buffer. */
void run_one_dispatch(struct app *app, uint32_t spin);

void target_init(struct target *target, struct app *app, bool with_pass, uint32_t view_mask);
void target_link_libraries(struct target *target, struct app *app, const char *fragment_name);
void target_use_every_stage(struct target *target, struct app *app);
void target_finish(struct target *target, struct app *app);
void begin_pass(struct target *target, VkCommandBuffer commands, VkSubpassContents contents);
void begin_rendering(struct target *target, VkCommandBuffer commands, VkRenderingFlags flags);
void draw(struct target *target, VkCommandBuffer commands);

#define FUNCTION(app, name) ((PFN_##name)vkGetInstanceProcAddr((app)->instance, #name))

extern const struct test_case vk_command_cases[], vk_queue_cases[], vk_process_cases[],
   vk_sqtt_cases[], vk_timing_cases[], vk_name_cases[], vk_ray_cases[];
