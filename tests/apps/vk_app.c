/* SPDX-License-Identifier: MIT */
#include "vk_app.h"

#include "count.comp.h"

#define MAX_FAMILIES 8

const VkShaderModuleCreateInfo counter_code = MODULE(count_comp);

static void
create_instance(struct app *app, struct app_options options)
{
   const char *const extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                     VK_KHR_SURFACE_EXTENSION_NAME, "VK_KHR_xcb_surface"};
   const VkApplicationInfo application = {
      TYPE(APPLICATION_INFO), .apiVersion = VK_MAKE_API_VERSION(0, 1, options.minor, 0)};
   const VkInstanceCreateInfo info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application,
                                      .enabledExtensionCount =
                                         options.has_windows ? 3 : !options.no_extensions,
                                      .ppEnabledExtensionNames = extensions};

   OK(vkCreateInstance(&info, NULL, &app->instance));
   EXPECT(vkEnumeratePhysicalDevices(app->instance, &(uint32_t){1}, &app->physical) >= 0 &&
          app->physical);
   app->group[0] = app->group[1] = app->physical;
}

bool
device_offers(const char *extension)
{
   static VkExtensionProperties offered[1024];
   uint32_t count = COUNT(offered);
   struct app app;

   create_instance(&app, (struct app_options){.minor = 1});
   OK(vkEnumerateDeviceExtensionProperties(app.physical, NULL, &count, offered));
   vkDestroyInstance(app.instance, NULL);

   while (count && strcmp(offered[count - 1].extensionName, extension) != 0)
      count--;
   return count > 0;
}

static void
create_device(struct app *app, struct app_options options)
{
   /* In read-only memory, as a program may well keep them. */
   static const VkPhysicalDeviceVulkan11Features features11 = {
      TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), .multiview = true};
   static const VkPhysicalDeviceVulkan12Features features12 = {
      TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), (void *)&features11, .timelineSemaphore = true};
   static const VkPhysicalDeviceVulkan13Features features13 = {
      TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), (void *)&features12, .dynamicRendering = true,
      .synchronization2 = true};
   static const float priorities[2] = {1, 1};

   VkQueueFamilyProperties families[MAX_FAMILIES];
   VkDeviceQueueCreateInfo queues[MAX_FAMILIES];
   uint32_t count = MAX_FAMILIES;

   vkGetPhysicalDeviceQueueFamilyProperties(app->physical, &(uint32_t){0}, NULL);
   vkGetPhysicalDeviceQueueFamilyProperties(app->physical, &count, families);
   for (uint32_t i = 0; i < count; i++)
      queues[i] = (VkDeviceQueueCreateInfo){
         TYPE(DEVICE_QUEUE_CREATE_INFO),
         .flags = options.queue_flags,
         .queueFamilyIndex = i,
         .queueCount = options.all_queues && families[i].queueCount > 1 ? 2 : 1,
         .pQueuePriorities = priorities,
      };

   uint32_t extension_count = 0;
   while (extension_count < COUNT(options.extensions) && options.extensions[extension_count])
      extension_count++;

   const VkDeviceCreateInfo info = {
      TYPE(DEVICE_CREATE_INFO),
      options.device_chain ? options.device_chain
      : options.minor >= 3 ? &features13
                           : NULL,
      .queueCreateInfoCount = options.all_queues ? count : 1,
      .pQueueCreateInfos = queues,
      .enabledExtensionCount = extension_count,
      .ppEnabledExtensionNames = options.extensions,
   };
   OK(vkCreateDevice(app->physical, &info, NULL, &app->device));

   if (options.queue_flags)
      vkGetDeviceQueue2(app->device,
                        &(VkDeviceQueueInfo2){TYPE(DEVICE_QUEUE_INFO_2), .flags = queues[0].flags},
                        &app->queue);
   else
      app->queue = app_queue(app, 0, 0);
}

VkDeviceMemory
app_memory(struct app *app, VkMemoryRequirements needs, VkMemoryPropertyFlags flags)
{
   VkPhysicalDeviceMemoryProperties properties;
   VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size};
   VkDeviceMemory memory;

   vkGetPhysicalDeviceMemoryProperties(app->physical, &properties);
   while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) ||
          (properties.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) != flags)
      info.memoryTypeIndex++;
   OK(vkAllocateMemory(app->device, &info, NULL, &memory));
   return memory;
}

static void
create_counter(struct app *app, bool is_condition)
{
   const VkBufferCreateInfo info = {
      TYPE(BUFFER_CREATE_INFO), .size = 4096,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               (is_condition ? VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT : 0)};
   VkMemoryRequirements needs;

   OK(vkCreateBuffer(app->device, &info, NULL, &app->buffer));
   vkGetBufferMemoryRequirements(app->device, app->buffer, &needs);
   app->memory = app_memory(
      app, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
   OK(vkBindBufferMemory(app->device, app->buffer, app->memory, 0));
   OK(vkMapMemory(app->device, app->memory, 0, VK_WHOLE_SIZE, 0, (void **)&app->counter));
   memset(app->counter, 0, info.size);
}

static void
create_descriptors(struct app *app)
{
   const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
   const VkDescriptorSetLayoutCreateInfo set_layout = {
      TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 1,
      .pBindings = &(VkDescriptorSetLayoutBinding){0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
   OK(vkCreateDescriptorSetLayout(app->device, &set_layout, NULL, &app->set_layout));

   const VkDescriptorPoolCreateInfo pool = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1,
                                            .poolSizeCount = 1,
                                            .pPoolSizes = &(VkDescriptorPoolSize){type, 1}};
   OK(vkCreateDescriptorPool(app->device, &pool, NULL, &app->set_pool));

   const VkDescriptorSetAllocateInfo set = {
      TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorPool = app->set_pool, .descriptorSetCount = 1,
      .pSetLayouts = &app->set_layout};
   OK(vkAllocateDescriptorSets(app->device, &set, &app->set));

   const VkWriteDescriptorSet write = {
      TYPE(WRITE_DESCRIPTOR_SET), .dstSet = app->set, .descriptorCount = 1, .descriptorType = type,
      .pBufferInfo = &(VkDescriptorBufferInfo){app->buffer, 0, sizeof(uint32_t)}};
   vkUpdateDescriptorSets(app->device, 1, &write, 0, NULL);
}

VkShaderModule
app_shader(struct app *app, const uint32_t *code, size_t size)
{
   const VkShaderModuleCreateInfo info = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = size,
                                          .pCode = code};
   VkShaderModule module;
   OK(vkCreateShaderModule(app->device, &info, NULL, &module));
   return module;
}

static void
create_layout(struct app *app)
{
   const VkPipelineLayoutCreateInfo layout = {
      TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &app->set_layout,
      .pushConstantRangeCount = 1,
      .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 4}};
   OK(vkCreatePipelineLayout(app->device, &layout, NULL, &app->layout));
}

VkPipeline
app_pipeline(struct app *app, uint32_t workgroup_width)
{
   VkPipeline pipeline;
   const VkSpecializationInfo width = {1, &(VkSpecializationMapEntry){7, 0, 4}, 4,
                                       &workgroup_width};
   const VkComputePipelineCreateInfo info = {
      TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = app->layout,
      .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = app_shader(app, count_comp, sizeof(count_comp)), .pName = "main",
                .pSpecializationInfo = &width}};
   OK(vkCreateComputePipelines(app->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
   vkDestroyShaderModule(app->device, info.stage.module, NULL);
   return pipeline;
}

void
app_init(struct app *app, struct app_options options)
{
   *app = (struct app){0};
   create_instance(app, options);
   create_device(app, options);
   create_counter(app, *options.extensions && !strcmp(*options.extensions,
                                                      VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME));
   create_descriptors(app);
   create_layout(app);
   app->pipeline = app_pipeline(app, 4);
   app->pool = app_pool(app, 0, 0);
   OK(vkCreateFence(app->device, &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO)}, NULL, &app->fence));
}

void
app_finish(struct app *app)
{
   printf("counter %u\n", *app->counter);
   vkDestroyFence(app->device, app->fence, NULL);
   vkDestroyCommandPool(app->device, app->pool, NULL);
   vkDestroyPipeline(app->device, app->pipeline, NULL);
   vkDestroyPipelineLayout(app->device, app->layout, NULL);
   vkDestroyDescriptorPool(app->device, app->set_pool, NULL);
   vkDestroyDescriptorSetLayout(app->device, app->set_layout, NULL);
   vkDestroyBuffer(app->device, app->buffer, NULL);
   vkFreeMemory(app->device, app->memory, NULL);
   vkDestroyDevice(app->device, NULL);
   vkDestroyInstance(app->instance, NULL);
}

VkCommandPool
app_pool(struct app *app, uint32_t family, VkCommandPoolCreateFlags flags)
{
   const VkCommandPoolCreateInfo info = {
      TYPE(COMMAND_POOL_CREATE_INFO),
      .flags = flags | VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, .queueFamilyIndex = family};
   VkCommandPool pool;
   OK(vkCreateCommandPool(app->device, &info, NULL, &pool));
   return pool;
}

VkQueue
app_queue(struct app *app, uint32_t family, uint32_t index)
{
   VkQueue queue;
   vkGetDeviceQueue(app->device, family, index, &queue);
   return queue;
}

void
app_name(struct app *app, VkObjectType type, uint64_t handle, const char *name)
{
   const VkDebugUtilsObjectNameInfoEXT info = {TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), NULL, type,
                                               handle, name};
   OK(FUNCTION(app, vkSetDebugUtilsObjectNameEXT)(app->device, &info));
}

VkCommandBuffer
begin_in(struct app *app, VkCommandPool pool, VkCommandBufferUsageFlags usage,
         const VkCommandBufferInheritanceInfo *inherited)
{
   const VkCommandBufferAllocateInfo allocation = {
      TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool, .commandBufferCount = 1,
      .level = inherited ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY};
   const VkCommandBufferBeginInfo info = {TYPE(COMMAND_BUFFER_BEGIN_INFO), NULL, usage, inherited};
   VkCommandBuffer commands;

   OK(vkAllocateCommandBuffers(app->device, &allocation, &commands));
   OK(vkBeginCommandBuffer(commands, &info));
   return commands;
}

VkCommandBuffer
begin(struct app *app, VkCommandBufferUsageFlags usage)
{
   return begin_in(app, app->pool, usage, NULL);
}

VkCommandBuffer
end(VkCommandBuffer commands)
{
   OK(vkEndCommandBuffer(commands));
   return commands;
}

void
barrier(VkCommandBuffer commands)
{
   const VkMemoryBarrier all = {TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
   vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                        VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all,
                        0, NULL, 0, NULL);
}

void
bind_counter(struct app *app, VkCommandBuffer commands, uint32_t spin)
{
   vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, app->pipeline);
   vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, app->layout, 0, 1, &app->set,
                           0, NULL);
   vkCmdPushConstants(commands, app->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(spin), &spin);
}

void
dispatch(struct app *app, VkCommandBuffer commands, uint32_t groups, uint32_t spin)
{
   bind_counter(app, commands, spin);
   vkCmdDispatch(commands, groups, 1, 1);
   barrier(commands);
}

void
push_label(struct app *app, VkCommandBuffer commands, const char *text)
{
   /* The program's string does not outlive the call. */
   char *copy = strdup(text);
   FUNCTION(app, vkCmdBeginDebugUtilsLabelEXT)
   (commands, &(VkDebugUtilsLabelEXT){TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = copy});
   free(copy);
}

void
pop_label(struct app *app, VkCommandBuffer commands)
{
   FUNCTION(app, vkCmdEndDebugUtilsLabelEXT)(commands);
}

void
run_on(struct app *app, VkQueue queue, const void *chain, uint32_t count,
       const VkCommandBuffer *commands)
{
   const VkSubmitInfo batch = {TYPE(SUBMIT_INFO), chain, .commandBufferCount = count,
                               .pCommandBuffers = commands};

   OK(vkQueueSubmit(queue, 1, &batch, app->fence));
   OK(vkWaitForFences(app->device, 1, &app->fence, true, UINT64_MAX));
   OK(vkResetFences(app->device, 1, &app->fence));
}

void
run_one_dispatch(struct app *app, uint32_t spin)
{
   VkCommandBuffer commands = begin(app, ONCE);

   dispatch(app, commands, 1, spin);
   RUN(app, end(commands));
   vkFreeCommandBuffers(app->device, app->pool, 1, &commands);
}
