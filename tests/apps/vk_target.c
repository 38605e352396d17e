/* SPDX-License-Identifier: MIT */
#include "vk_app.h"

#include "patch.geom.h"
#include "patch.tesc.h"
#include "patch.tese.h"
#include "triangle.frag.h"
#include "triangle.vert.h"

#define LAYERS 3

const VkShaderModuleCreateInfo vertex_code = MODULE(triangle_vert),
                               fragment_code = MODULE(triangle_frag);

static const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
static const VkRect2D area = {.extent = {SIDE, SIDE}};
static const VkImageSubresourceRange whole = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, LAYERS};

static void
create_image(struct target *target, struct app *app)
{
   const VkImageCreateInfo image = {TYPE(IMAGE_CREATE_INFO),
                                    .imageType = VK_IMAGE_TYPE_2D,
                                    .format = format,
                                    .extent = {SIDE, SIDE, 1},
                                    .mipLevels = 1,
                                    .arrayLayers = LAYERS,
                                    .samples = VK_SAMPLE_COUNT_1_BIT,
                                    .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
   VkMemoryRequirements needs;

   OK(vkCreateImage(app->device, &image, NULL, &target->image));
   vkGetImageMemoryRequirements(app->device, target->image, &needs);
   target->memory = app_memory(app, needs, 0);
   OK(vkBindImageMemory(app->device, target->image, target->memory, 0));

   const VkImageViewCreateInfo view = {TYPE(IMAGE_VIEW_CREATE_INFO), .image = target->image,
                                       .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY, .format = format,
                                       .subresourceRange = whole};
   OK(vkCreateImageView(app->device, &view, NULL, &target->view));

   const VkImageMemoryBarrier to_general = {
      TYPE(IMAGE_MEMORY_BARRIER),
      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
      .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = target->image, .subresourceRange = whole};
   VkCommandBuffer commands = begin(app, ONCE);

   app_name(app, VK_OBJECT_TYPE_COMMAND_BUFFER, (uintptr_t)commands, "set-up");
   vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                        VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &to_general);
   RUN(app, end(commands));
}

static void
create_pass(struct target *target, struct app *app)
{
   const VkAttachmentDescription attachment = {.format = format,
                                               .samples = VK_SAMPLE_COUNT_1_BIT,
                                               .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                               .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                                               .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
   const VkSubpassDescription subpass = {.colorAttachmentCount = 1,
                                         .pColorAttachments =
                                            &(VkAttachmentReference){0, VK_IMAGE_LAYOUT_GENERAL}};
   const VkRenderPassMultiviewCreateInfo multiview = {
      TYPE(RENDER_PASS_MULTIVIEW_CREATE_INFO), .subpassCount = 1, .pViewMasks = &target->view_mask};
   const VkRenderPassCreateInfo pass = {TYPE(RENDER_PASS_CREATE_INFO),
                                        target->view_mask ? &multiview : NULL,
                                        .attachmentCount = 1,
                                        .pAttachments = &attachment,
                                        .subpassCount = 1,
                                        .pSubpasses = &subpass};
   OK(vkCreateRenderPass(app->device, &pass, NULL, &target->pass));

   const VkFramebufferCreateInfo framebuffer = {
      TYPE(FRAMEBUFFER_CREATE_INFO), NULL, 0, target->pass, 1, &target->view, SIDE, SIDE, 1};
   OK(vkCreateFramebuffer(app->device, &framebuffer, NULL, &target->framebuffer));
}

#define STAGE(name, code)                                                                          \
   {                                                                                               \
      TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), NULL, 0, VK_SHADER_STAGE_##name##_BIT,              \
         app_shader(app, code, sizeof(code)), "main"                                               \
   }

/* With `part`, that part of a library. */
static void
create_pipeline(struct target *target, struct app *app,
                const VkPipelineShaderStageCreateInfo *stages, uint32_t count,
                VkGraphicsPipelineLibraryFlagsEXT part)
{
   const VkGraphicsPipelineLibraryCreateInfoEXT library = {
      TYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT), NULL, part};
   const VkPipelineTessellationStateCreateInfo patches = {
      TYPE(PIPELINE_TESSELLATION_STATE_CREATE_INFO), .patchControlPoints = 3};
   const VkPipelineRenderingCreateInfo rendering = {TYPE(PIPELINE_RENDERING_CREATE_INFO), NULL,
                                                    target->view_mask, 1, &format};
   const VkPipelineVertexInputStateCreateInfo input = {
      TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)};
   const VkPipelineInputAssemblyStateCreateInfo assembly = {
      TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
      .topology =
         count > 2 ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
   const VkPipelineViewportStateCreateInfo viewport = {
      TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), NULL, 0,    1,
      &(VkViewport){0, 0, SIDE, SIDE, 0, 1},     1,    &area};
   const VkPipelineRasterizationStateCreateInfo raster = {
      TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1};
   const VkPipelineMultisampleStateCreateInfo samples = {
      TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
   const VkPipelineColorBlendStateCreateInfo blend = {
      TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
      .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf}};
   const VkGraphicsPipelineCreateInfo info = {TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
                                              part           ? &library
                                              : target->pass ? NULL
                                                             : (const void *)&rendering,
                                              part ? VK_PIPELINE_CREATE_LIBRARY_BIT_KHR : 0,
                                              count,
                                              stages,
                                              &input,
                                              &assembly,
                                              &patches,
                                              &viewport,
                                              &raster,
                                              &samples,
                                              NULL,
                                              &blend,
                                              NULL,
                                              app->layout,
                                              target->pass};

   OK(vkCreateGraphicsPipelines(app->device, VK_NULL_HANDLE, 1, &info, NULL, &target->pipeline));
   for (unsigned i = 0; i < count; i++)
      vkDestroyShaderModule(app->device, stages[i].module, NULL);
}

void
target_init(struct target *target, struct app *app, bool with_pass, uint32_t view_mask)
{
   *target = (struct target){.view_mask = view_mask};
   create_image(target, app);
   if (with_pass)
      create_pass(target, app);

   const VkPipelineShaderStageCreateInfo stages[] = {STAGE(VERTEX, triangle_vert),
                                                     STAGE(FRAGMENT, triangle_frag)};
   create_pipeline(target, app, stages, COUNT(stages), 0);
}

void
target_use_every_stage(struct target *target, struct app *app)
{
   const VkPipelineShaderStageCreateInfo stages[] = {
      STAGE(VERTEX, triangle_vert),
      STAGE(TESSELLATION_CONTROL, patch_tesc),
      STAGE(TESSELLATION_EVALUATION, patch_tese),
      STAGE(GEOMETRY, patch_geom),
      STAGE(FRAGMENT, triangle_frag),
   };

   vkDestroyPipeline(app->device, target->pipeline, NULL);
   create_pipeline(target, app, stages, COUNT(stages), 0);
}

/* Needs a render pass. */
void
target_link_libraries(struct target *target, struct app *app, const char *fragment_name)
{
   const VkPipelineShaderStageCreateInfo stages[4] = {
      [1] = STAGE(VERTEX, triangle_vert), [2] = STAGE(FRAGMENT, triangle_frag)};
   VkPipeline parts[COUNT(stages)];

   app_name(app, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)stages[2].module, fragment_name);
   vkDestroyPipeline(app->device, target->pipeline, NULL);
   for (unsigned i = 0; i < COUNT(parts); i++) {
      create_pipeline(target, app, &stages[i], stages[i].stage != 0, 1u << i);
      parts[i] = target->pipeline;
   }

   const VkPipelineLibraryCreateInfoKHR link = {TYPE(PIPELINE_LIBRARY_CREATE_INFO_KHR), NULL,
                                                COUNT(parts), parts};
   const VkGraphicsPipelineCreateInfo info = {TYPE(GRAPHICS_PIPELINE_CREATE_INFO), &link,
                                              .layout = app->layout, .renderPass = target->pass};
   OK(vkCreateGraphicsPipelines(app->device, VK_NULL_HANDLE, 1, &info, NULL, &target->pipeline));
   memcpy(target->libraries, parts, sizeof(parts));
}

void
target_finish(struct target *target, struct app *app)
{
   vkDestroyPipeline(app->device, target->pipeline, NULL);
   for (unsigned i = 0; i < COUNT(target->libraries); i++)
      vkDestroyPipeline(app->device, target->libraries[i], NULL);
   vkDestroyFramebuffer(app->device, target->framebuffer, NULL);
   vkDestroyRenderPass(app->device, target->pass, NULL);
   vkDestroyImageView(app->device, target->view, NULL);
   vkDestroyImage(app->device, target->image, NULL);
   vkFreeMemory(app->device, target->memory, NULL);
}

void
begin_pass(struct target *target, VkCommandBuffer commands, VkSubpassContents contents)
{
   const VkRenderPassBeginInfo info = {TYPE(RENDER_PASS_BEGIN_INFO),
                                       NULL,
                                       target->pass,
                                       target->framebuffer,
                                       area,
                                       1,
                                       &(VkClearValue){.depthStencil.depth = 0}};
   vkCmdBeginRenderPass(commands, &info, contents);
}

void
begin_rendering(struct target *target, VkCommandBuffer commands, VkRenderingFlags flags)
{
   const VkRenderingAttachmentInfo attachment = {TYPE(RENDERING_ATTACHMENT_INFO),
                                                 .imageView = target->view,
                                                 .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
   const VkRenderingInfo info = {TYPE(RENDERING_INFO), NULL, flags,      area, 1,
                                 target->view_mask,    1,    &attachment};
   vkCmdBeginRendering(commands, &info);
}

void
draw(struct target *target, VkCommandBuffer commands)
{
   vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, target->pipeline);
   vkCmdDraw(commands, 3, 1, 0, 0);
}
