/* SPDX-License-Identifier: MIT */

/* What generate/tables.py makes from vk.xml, and the types that it needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

/* The little that the layer uses of extensions that Debian 12's headers lack. */
#ifndef VK_EXT_shader_object
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)
#define VK_OBJECT_TYPE_SHADER_EXT 1000482000
#define VK_SHADER_CODE_TYPE_SPIRV_EXT 1
typedef struct VkShaderCreateInfoEXT {
   VkStructureType sType;
   const void *pNext;
   VkFlags flags;
   VkShaderStageFlagBits stage;
   VkShaderStageFlags nextStage;
   uint32_t codeType;
   size_t codeSize;
   const void *pCode;
   const char *pName;
   uint32_t setLayoutCount;
   const VkDescriptorSetLayout *pSetLayouts;
   uint32_t pushConstantRangeCount;
   const VkPushConstantRange *pPushConstantRanges;
   const VkSpecializationInfo *pSpecializationInfo;
} VkShaderCreateInfoEXT;
#endif
#ifndef VK_KHR_pipeline_binary
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkPipelineBinaryKHR)
#define VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR 1000483002
#define VK_STRUCTURE_TYPE_PIPELINE_BINARY_KEY_KHR 1000483003
#define VK_STRUCTURE_TYPE_PIPELINE_BINARY_DATA_INFO_KHR 1000483006
typedef struct VkPipelineBinaryKeyKHR {
   VkStructureType sType;
   void *pNext;
   uint32_t keySize;
   uint8_t key[32];
} VkPipelineBinaryKeyKHR;
typedef struct VkPipelineBinaryCreateInfoKHR {
   VkStructureType sType;
   const void *pNext;
   const void *pKeysAndDataInfo;
   VkPipeline pipeline;
   const VkBaseInStructure *pPipelineCreateInfo;
} VkPipelineBinaryCreateInfoKHR;
typedef struct VkPipelineBinaryInfoKHR {
   VkStructureType sType;
   const void *pNext;
   uint32_t binaryCount;
   const VkPipelineBinaryKHR *pPipelineBinaries;
} VkPipelineBinaryInfoKHR;
typedef struct VkPipelineBinaryDataInfoKHR {
   VkStructureType sType;
   void *pNext;
   VkPipelineBinaryKHR pipelineBinary;
} VkPipelineBinaryDataInfoKHR;
typedef struct VkPipelineBinaryHandlesInfoKHR {
   VkStructureType sType;
   const void *pNext;
   uint32_t pipelineBinaryCount;
   VkPipelineBinaryKHR *pPipelineBinaries;
} VkPipelineBinaryHandlesInfoKHR;
#endif
#ifndef VK_KHR_maintenance5
#define VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR 1000470005
typedef struct VkPipelineCreateFlags2CreateInfoKHR {
   VkStructureType sType;
   const void *pNext;
   VkFlags64 flags;
} VkPipelineCreateFlags2CreateInfoKHR;
#endif
#ifndef VK_EXT_present_mode_fifo_latest_ready
#define VK_PRESENT_MODE_FIFO_LATEST_READY_EXT 1000361000
#endif
#ifndef VK_EXT_nested_command_buffer
#define VK_RENDERING_CONTENTS_INLINE_BIT_EXT 0x10
#endif

struct api_command {
   const char *name;
   unsigned slot; /* offset in its table. The aliases of a device's command share it */
   bool on_device;
   bool is_alias;
};

/* Sorted by name. */
extern const struct api_command api_commands[];
extern const size_t api_command_count;

/* For structures that extend VkDeviceCreateInfo or VkSubmitInfo. 0 if unknown. */
size_t api_structure_size(VkStructureType type);

/* An instance and its physical devices share one key; so do a device and its children. */
static inline uint64_t
dispatch_key(const void *handle)
{
   return *(const uintptr_t *)handle;
}

/*
 * An object that has bypassed the loader lacks the pointer that the next layer reads. The loader's
 * callback would set it under a global lock, which vkDestroyDevice holds while our hook waits for
 * the collector.
 */
static inline void
dispatch_inherit(void *child, const void *parent)
{
   *(uintptr_t *)child = dispatch_key(parent);
}
