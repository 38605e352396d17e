/* SPDX-License-Identifier: MIT */

/* The program that ci/demo traces: a few rounds of Vulkan and of OpenCL in one process. */
#include "cl_app.h"
#include "vk_app.h"

int
main(void)
{
   struct app vulkan;
   struct target target;
   struct cl_app opencl;

   app_init(&vulkan, (struct app_options){.minor = 0});
   target_init(&target, &vulkan, true, 0);
   app_name(&vulkan, VK_OBJECT_TYPE_PIPELINE, (uint64_t)vulkan.pipeline, "simulate");
   app_name(&vulkan, VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)target.pass, "scene");
   cl_app_init(&opencl, 0);

   for (unsigned round = 0; round < 20; round++) {
      VkCommandBuffer commands = begin(&vulkan, ONCE);

      push_label(&vulkan, commands, "round");
      dispatch(&vulkan, commands, 64, 2000);
      begin_pass(&target, commands, VK_SUBPASS_CONTENTS_INLINE);
      draw(&target, commands);
      vkCmdEndRenderPass(commands);
      barrier(commands);
      pop_label(&vulkan, commands);
      RUN(&vulkan, end(commands));

      OK(clEnqueueNDRangeKernel(opencl.queue, opencl.kernel, 1, NULL, &(size_t){65536},
                                &(size_t){64}, 0, NULL, NULL));
      OK(clFinish(opencl.queue));
   }

   cl_app_finish(&opencl);
   target_finish(&target, &vulkan);
   app_finish(&vulkan);
   return 0;
}
