/* SPDX-License-Identifier: MIT */

/*
 * Work that does not finish: `hangs CASE [ENDING]`. Once it is submitted the program prints
 * its pid and waits for SIGUSR1. It then ends by `exit` or `abort`, or with `release` lets
 * blocked work go and waits for it.
 */
#include <signal.h>
#include <unistd.h>

#include "cl_app.h"
#include "vk_app.h"

/* Hours on lavapipe, which ends any loop after 65,535 turns; and an hour on the fake amdgpu. */
#define ENDLESS 60000

static struct app vulkan;
static struct cl_app opencl;
static const char *ending = "exit";

static void
await_ending(void)
{
   sigset_t only;

   sigemptyset(&only);
   sigaddset(&only, SIGUSR1);
   printf("pid %d\n", getpid());
   fflush(stdout);
   sigwait(&only, &(int){0});

   if (strcmp(ending, "abort") == 0)
      abort();
   if (strcmp(ending, "exit") == 0)
      exit(0);
}

/* Vulkan */

static void
start_vulkan(void)
{
   app_init(&vulkan, (struct app_options){.minor = 3, .all_queues = true});
   run_one_dispatch(&vulkan, 0);
}

static VkPipeline
named_pipeline(const char *name)
{
   VkPipeline pipeline = app_pipeline(&vulkan, 4);

   app_name(&vulkan, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, name);
   return pipeline;
}

static void
add_dispatch(VkCommandBuffer commands, const char *name, uint32_t side)
{
   bind_counter(&vulkan, commands, side == ENDLESS ? ENDLESS : 0);
   vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, named_pipeline(name));
   vkCmdDispatch(commands, side, side, 1);
   barrier(commands);
}

static VkCommandBuffer
one_dispatch(const char *name, uint32_t side)
{
   VkCommandBuffer commands = begin(&vulkan, 0);

   add_dispatch(commands, name, side);
   return end(commands);
}

static void
submit_to(VkQueue queue, VkCommandBuffer commands, VkSemaphore wait, VkSemaphore signal)
{
   const VkSubmitInfo2 batch = {
      TYPE(SUBMIT_INFO_2),
      .waitSemaphoreInfoCount = wait != VK_NULL_HANDLE,
      .pWaitSemaphoreInfos = &(VkSemaphoreSubmitInfo){TYPE(SEMAPHORE_SUBMIT_INFO), NULL, wait, 7,
                                                      VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT},
      .commandBufferInfoCount = commands != NULL,
      .pCommandBufferInfos =
         &(VkCommandBufferSubmitInfo){TYPE(COMMAND_BUFFER_SUBMIT_INFO), NULL, commands},
      .signalSemaphoreInfoCount = signal != VK_NULL_HANDLE,
      .pSignalSemaphoreInfos = &(VkSemaphoreSubmitInfo){TYPE(SEMAPHORE_SUBMIT_INFO), NULL, signal,
                                                        7, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT},
   };
   OK(vkQueueSubmit2(queue, 1, &batch, VK_NULL_HANDLE));
}

static void
submit(VkCommandBuffer commands)
{
   submit_to(vulkan.queue, commands, VK_NULL_HANDLE, VK_NULL_HANDLE);
}

static VkSemaphore
named_semaphore(const char *name, VkSemaphoreType type)
{
   const VkSemaphoreTypeCreateInfo kind = {TYPE(SEMAPHORE_TYPE_CREATE_INFO), NULL, type, 0};
   VkSemaphore semaphore;

   OK(vkCreateSemaphore(vulkan.device, &(VkSemaphoreCreateInfo){TYPE(SEMAPHORE_CREATE_INFO), &kind},
                        NULL, &semaphore));
   app_name(&vulkan, VK_OBJECT_TYPE_SEMAPHORE, (uint64_t)semaphore, name);
   return semaphore;
}

static void
three_dispatches(VkCommandBufferUsageFlags usage, bool in_secondary)
{
   start_vulkan();
   VkCommandBuffer later = one_dispatch("later", 3), commands = begin(&vulkan, usage);
   VkCommandBuffer inner = commands;

   app_name(&vulkan, VK_OBJECT_TYPE_COMMAND_BUFFER, (uint64_t)(uintptr_t)commands, "step");
   push_label(&vulkan, commands, "frame");
   add_dispatch(commands, "before", 1);
   if (in_secondary)
      inner = begin_in(&vulkan, vulkan.pool, usage,
                       &(VkCommandBufferInheritanceInfo){TYPE(COMMAND_BUFFER_INHERITANCE_INFO)});
   push_label(&vulkan, inner, "physics");
   add_dispatch(inner, "spin", ENDLESS);
   pop_label(&vulkan, inner);
   if (in_secondary)
      vkCmdExecuteCommands(commands, 1, (VkCommandBuffer[]){end(inner)});
   add_dispatch(commands, "after", 2);
   pop_label(&vulkan, commands);

   submit(end(commands));
   submit(later);
   await_ending();
}

static void
vk_once(void)
{
   three_dispatches(ONCE, false);
}

static void
vk_reusable(void)
{
   three_dispatches(0, false);
}

static void
vk_secondary(void)
{
   three_dispatches(0, true);
}

static void
vk_alone(void)
{
   start_vulkan();
   submit(one_dispatch("spin", ENDLESS));
   await_ending();
}

/* The first run leaves its timestamps and marks behind, all of them "finished". */
static void
vk_second_run(void)
{
   start_vulkan();
   VkCommandBuffer commands = begin(&vulkan, 0);
   uint32_t *grid = vulkan.counter + 4;

   add_dispatch(commands, "before", 1);
   bind_counter(&vulkan, commands, ENDLESS);
   vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, named_pipeline("spin"));
   vkCmdDispatchIndirect(commands, vulkan.buffer, 4 * sizeof(*grid));
   barrier(commands);
   add_dispatch(commands, "after", 2);

   grid[0] = grid[1] = grid[2] = 1;
   RUN(&vulkan, end(commands));
   grid[0] = grid[1] = ENDLESS;
   submit(commands);
   await_ending();
}

static void
vk_draw(void)
{
   struct target target;

   start_vulkan();
   target_init(&target, &vulkan, true, 0);
   app_name(&vulkan, VK_OBJECT_TYPE_PIPELINE, (uint64_t)target.pipeline, "grass");

   VkCommandBuffer commands = begin(&vulkan, ONCE);
   add_dispatch(commands, "before", 1);
   begin_pass(&target, commands, VK_SUBPASS_CONTENTS_INLINE);
   draw(&target, commands);
   vkCmdDraw(commands, 3, 1u << 30, 0, 0);
   vkCmdEndRenderPass(commands);
   add_dispatch(commands, "after", 2);
   submit(end(commands));
   await_ending();
}

static void
release_gate(VkSemaphore gate)
{
   await_ending();
   OK(vkSignalSemaphore(vulkan.device,
                        &(VkSemaphoreSignalInfo){TYPE(SEMAPHORE_SIGNAL_INFO), NULL, gate, 7}));
   OK(vkDeviceWaitIdle(vulkan.device));
   raise(SIGKILL);
}

/* It has run before, so its queries are not empty. */
static void
vk_semaphore(void)
{
   start_vulkan();
   VkSemaphore gate = named_semaphore("gate", VK_SEMAPHORE_TYPE_TIMELINE);
   VkCommandBuffer commands = one_dispatch("blocked", 1);

   RUN(&vulkan, commands);
   submit_to(vulkan.queue, commands, gate, VK_NULL_HANDLE);
   release_gate(gate);
}

static void
vk_empty_batch_waits(void)
{
   start_vulkan();
   VkSemaphore gate = named_semaphore("gate", VK_SEMAPHORE_TYPE_TIMELINE);
   VkCommandBuffer commands = one_dispatch("blocked", 1);

   submit_to(vulkan.queue, NULL, gate, VK_NULL_HANDLE);
   submit(commands);
   release_gate(gate);
}

static void
vk_other_queue(void)
{
   start_vulkan();
   VkSemaphore done = named_semaphore("done", VK_SEMAPHORE_TYPE_BINARY);
   VkCommandBuffer spin = one_dispatch("spin", ENDLESS);

   vulkan.pool = app_pool(&vulkan, 1, 0);
   VkCommandBuffer blocked = one_dispatch("blocked", 1);
   submit_to(vulkan.queue, spin, VK_NULL_HANDLE, done);
   submit_to(app_queue(&vulkan, 1, 0), blocked, done, VK_NULL_HANDLE);
   await_ending();
}

static void
vk_event(void)
{
   VkEvent event;

   start_vulkan();
   OK(vkCreateEvent(vulkan.device, &(VkEventCreateInfo){TYPE(EVENT_CREATE_INFO)}, NULL, &event));
   app_name(&vulkan, VK_OBJECT_TYPE_EVENT, (uint64_t)event, "gate");

   VkCommandBuffer commands = begin(&vulkan, ONCE);
   add_dispatch(commands, "before", 1);
   vkCmdWaitEvents(commands, 1, &event, VK_PIPELINE_STAGE_HOST_BIT,
                   VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, NULL, 0, NULL, 0, NULL);
   add_dispatch(commands, "blocked", 1);
   submit(end(commands));

   await_ending();
   OK(vkSetEvent(vulkan.device, event));
   OK(vkDeviceWaitIdle(vulkan.device));
   raise(SIGKILL);
}

/* On the fake amdgpu, 2 s in steps of 90 ms. */
static void
vk_long_batch(void)
{
   start_vulkan();
   VkCommandBuffer commands = begin(&vulkan, ONCE);

   bind_counter(&vulkan, commands, 0);
   for (unsigned i = 0; i < 22; i++)
      vkCmdDispatch(commands, 300, 300, 1);
   RUN(&vulkan, end(commands));
}

/* OpenCL */

static cl_kernel spin;

static void
launch_spin(size_t groups, cl_event *event)
{
   OK(clEnqueueNDRangeKernel(opencl.queue, spin, 2, NULL, (size_t[]){2 * groups, groups},
                             (size_t[]){2, 1}, 0, NULL, event));
}

static void
set_spin_flag(cl_uint value)
{
   OK(clEnqueueWriteBuffer(opencl.queue, opencl.buffer, CL_TRUE, sizeof(value), sizeof(value),
                           &value, 0, NULL, NULL));
}

static void
start_opencl(cl_command_queue_properties flags)
{
   const char *source = "kernel void spin(global volatile uint *flag) { while (!flag[1]); }";

   cl_app_init(&opencl, flags);
   cl_program program = clCreateProgramWithSource(opencl.context, 1, &source, NULL, NULL);
   OK(clBuildProgram(program, 1, &opencl.device, "", NULL, NULL));
   EXPECT(spin = clCreateKernel(program, "spin", NULL));
   OK(clSetKernelArg(spin, 0, sizeof(cl_mem), &opencl.buffer));

   /* PoCL compiles a kernel at its first launch, which on a busy machine is a stall of its own. */
   set_spin_flag(1);
   launch_spin(1, NULL);
   bump(&opencl, opencl.queue, NULL, NULL);
   OK(clFinish(opencl.queue));
   set_spin_flag(0);
}

static void
enqueue_spin(cl_event *event)
{
   cl_int (*push)(cl_command_queue, const char *) =
      clGetExtensionFunctionAddressForPlatform(opencl.platform, "clPushLabelGPUTAP");
   cl_int (*pop)(cl_command_queue) =
      clGetExtensionFunctionAddressForPlatform(opencl.platform, "clPopLabelGPUTAP");

   /* llvmpipe ends any loop, so there it is the size that takes hours. */
   const size_t groups = getenv("RUSTICL_ENABLE") ? ENDLESS : 1;

   OK(push(opencl.queue, "physics"));
   launch_spin(groups, event);
   OK(pop(opencl.queue));
}

static void
cl_in_order(void)
{
   start_opencl(0);
   bump(&opencl, opencl.queue, NULL, NULL);
   enqueue_spin(NULL);
   bump(&opencl, opencl.queue, NULL, NULL);
   bump(&opencl, opencl.queue, NULL, NULL);
   OK(clFlush(opencl.queue));
   await_ending();
}

static void
cl_alone(void)
{
   start_opencl(0);
   enqueue_spin(NULL);
   OK(clFlush(opencl.queue));
   await_ending();
}

static void
cl_out_of_order(void)
{
   cl_event event;

   start_opencl(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
   enqueue_spin(&event);
   bump(&opencl, opencl.queue, event, NULL);
   OK(clFlush(opencl.queue));
   await_ending();
}

static void
cl_other_queue(void)
{
   cl_event event;

   start_opencl(0);
   cl_command_queue other = clCreateCommandQueue(opencl.context, opencl.device, 0, NULL);
   enqueue_spin(&event);
   bump(&opencl, other, event, NULL);
   OK(clFlush(opencl.queue));
   OK(clFlush(other));
   await_ending();
}

static void
cl_user_event(void)
{
   start_opencl(0);
   cl_event gate = clCreateUserEvent(opencl.context, NULL);

   bump(&opencl, opencl.queue, gate, NULL);
   OK(clFlush(opencl.queue));
   await_ending();
   OK(clSetUserEventStatus(gate, CL_COMPLETE));
   OK(clFinish(opencl.queue));
   raise(SIGKILL);
}

int
main(int argc, char **argv)
{
   static const struct test_case cases[] = {
      CASE(vk_once),
      CASE(vk_reusable),
      CASE(vk_secondary),
      CASE(vk_alone),
      CASE(vk_second_run),
      CASE(vk_draw),
      CASE(vk_semaphore),
      CASE(vk_empty_batch_waits),
      CASE(vk_other_queue),
      CASE(vk_event),
      CASE(vk_long_batch),
      CASE(cl_in_order),
      CASE(cl_alone),
      CASE(cl_out_of_order),
      CASE(cl_other_queue),
      CASE(cl_user_event),
      {0},
   };
   sigset_t only;

   sigemptyset(&only);
   sigaddset(&only, SIGUSR1);
   sigprocmask(SIG_BLOCK, &only, NULL);
   if (argc > 2)
      ending = argv[2];
   return argc > 1 && run_case(cases, argv[1]) ? 0 : 2;
}
