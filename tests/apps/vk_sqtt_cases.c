/* SPDX-License-Identifier: MIT */

/* Work for thread traces. These run on RADV, whose second queue family is for compute. */
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "vk_app.h"

#define THREADS 8
#define DISPATCHES_PER_THREAD 1500

static struct app app;

struct script {
   VkCommandPool pools[2];
   uint32_t family;
   VkCommandBuffer open;
   unsigned pipelines;
};

static VkCommandBuffer
open_commands(struct script *script)
{
   if (!script->open)
      script->open = begin_in(&app, script->pools[script->family], ONCE, NULL);
   return script->open;
}

static void
submit_open(struct script *script)
{
   const VkSubmitInfo batch = {TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                               .pCommandBuffers = (VkCommandBuffer[]){end(open_commands(script))}};

   OK(vkQueueSubmit(app_queue(&app, script->family, 0), 1, &batch, VK_NULL_HANDLE));
   script->open = NULL;
}

static void
replace_pipeline(struct script *script)
{
   char name[32];

   snprintf(name, sizeof(name), "kernel %u", ++script->pipelines);
   vkDestroyPipeline(app.device, app.pipeline, NULL);
   app.pipeline = app_pipeline(&app, 4 + script->pipelines);
   app_name(&app, VK_OBJECT_TYPE_PIPELINE, (uint64_t)app.pipeline, name);
}

static void
take_step(struct script *script, const char *word)
{
   const VkDebugUtilsLabelEXT label = {TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = word + 1};
   VkQueue queue = app_queue(&app, script->family, 0);

   switch (*word) {
   case 'g':
   case 'c':
      script->family = *word == 'c';
      break;
   case '[':
      push_label(&app, open_commands(script), word + 1);
      break;
   case ']':
      pop_label(&app, open_commands(script));
      break;
   case '^':
      FUNCTION(&app, vkCmdInsertDebugUtilsLabelEXT)(open_commands(script), &label);
      break;
   case '{':
      FUNCTION(&app, vkQueueBeginDebugUtilsLabelEXT)(queue, &label);
      break;
   case '}':
      FUNCTION(&app, vkQueueEndDebugUtilsLabelEXT)(queue);
      break;
   case ',':
      submit_open(script);
      break;
   case ';':
      submit_open(script);
      OK(vkQueueWaitIdle(queue));
      break;
   case 'p':
      replace_pipeline(script);
      break;
   case '$':
      OK(system(word + 1));
      break;
   case 'K':
      raise(SIGKILL);
      break;
   case 'X':
      exit(0);
   default:
      dispatch(&app, open_commands(script), strtoul(word, NULL, 10), 0);
   }
}

/*
 * Follows SCRIPT, whose steps have | between them: a number of workgroups; g or
 * c for a queue; [NAME, ] and ^NAME for labels; {NAME and } for the queue's; a
 * comma to submit, or a semicolon to wait too; p for a new pipeline; $COMMAND;
 * K to be killed, and X to exit. Returns the pool that it made for the compute queue.
 */
static VkCommandPool
follow_script(void)
{
   const char *text = getenv("SCRIPT");
   EXPECT(text);
   char *steps = strdup(text);
   struct script script = {{app.pool, app_pool(&app, 1, 0)}};

   for (char *rest = steps; rest;)
      take_step(&script, strsep(&rest, "|"));

   free(steps);
   return script.pools[1];
}

static void
scripted(void)
{
   app_init(&app, (struct app_options){.all_queues = true});
   VkCommandPool compute_pool = follow_script();

   OK(vkDeviceWaitIdle(app.device));
   vkDestroyCommandPool(app.device, compute_pool, NULL);
   app_finish(&app);
}

static void *
follow_script_stalled(void *socket)
{
   OK(pthread_setname_np(pthread_self(), "stalled"));
   vkDestroyCommandPool(app.device, follow_script(), NULL);
   OK(close(*(int *)socket));
   return NULL;
}

/*
 * One thread follows SCRIPT on the graphics queue, and the device stalls it in every submit and
 * wait. A stall ends only when this thread has made a pipeline, and recorded and run work on the
 * compute queue. Prints the letter of each stall.
 */
static void
stalled(void)
{
   int sockets[2];
   char text[16], letter;
   pthread_t thread;

   OK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
   snprintf(text, sizeof(text), "%d", sockets[1]);
   OK(setenv("FAKE_AMDGPU_STALL", text, 1));

   app_init(&app, (struct app_options){.all_queues = true});
   VkCommandPool pool = app_pool(&app, 1, 0);
   OK(pthread_create(&thread, NULL, follow_script_stalled, &sockets[1]));

   for (uint32_t width = 5; read(sockets[0], &letter, 1) == 1; width++) {
      vkDestroyPipeline(app.device, app_pipeline(&app, width), NULL);

      VkCommandBuffer commands = begin_in(&app, pool, ONCE, NULL);
      dispatch(&app, commands, 100, 0);
      run_on(&app, app_queue(&app, 1, 0), NULL, 1, (VkCommandBuffer[]){end(commands)});

      putchar(letter);
      EXPECT(write(sockets[0], &letter, 1) == 1);
   }

   putchar('\n');
   OK(pthread_join(thread, NULL));
   vkDestroyCommandPool(app.device, pool, NULL);
   app_finish(&app);
}

static void
dispatch_if(VkCommandBuffer commands, VkDeviceSize offset, uint32_t groups)
{
   const VkConditionalRenderingBeginInfoEXT condition = {TYPE(CONDITIONAL_RENDERING_BEGIN_INFO_EXT),
                                                         .buffer = app.buffer, .offset = offset};

   FUNCTION(&app, vkCmdBeginConditionalRenderingEXT)(commands, &condition);
   vkCmdDispatch(commands, groups, 1, 1);
   FUNCTION(&app, vkCmdEndConditionalRenderingEXT)(commands);
}

/* One command buffer with one of everything, and with barriers wherever a driver merges them. */
static void
every_marker(void)
{
   const VkPhysicalDeviceConditionalRenderingFeaturesEXT features = {
      TYPE(PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT), .conditionalRendering = true};
   const VkQueryPoolCreateInfo query_info = {TYPE(QUERY_POOL_CREATE_INFO),
                                             .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
   struct target target;
   VkQueryPool queries;

   app_init(&app,
            (struct app_options){.minor = 1,
                                 .device_chain = &features,
                                 .extensions = {VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME}});
   target_init(&target, &app, true, 0);
   app_name(&app, VK_OBJECT_TYPE_PIPELINE, (uint64_t)app.pipeline, "counter");
   OK(vkCreateQueryPool(app.device, &query_info, NULL, &queries));
   memcpy(app.counter + 16, (uint32_t[]){6, 1, 1}, 12);

   VkCommandBuffer in_pass =
      begin_in(&app, app.pool, IN_PASS,
               &(VkCommandBufferInheritanceInfo){TYPE(COMMAND_BUFFER_INHERITANCE_INFO),
                                                 .renderPass = target.pass});
   draw(&target, in_pass);

   VkCommandBuffer commands = begin(&app, ONCE);
   vkCmdResetQueryPool(commands, queries, 0, 2);
   vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, 0);
   push_label(&app, commands, "outer \"é\"");
   dispatch(&app, commands, 5, 0);
   barrier(commands);
   pop_label(&app, commands);
   vkCmdDispatchIndirect(commands, app.buffer, 64);
   barrier(commands);
   vkCmdFillBuffer(commands, app.buffer, 1024, 1024, 7);
   barrier(commands);
   vkCmdCopyBuffer(commands, app.buffer, app.buffer, 1, &(VkBufferCopy){1024, 2048, 1024});
   barrier(commands);
   dispatch_if(commands, 64, 7);
   dispatch_if(commands, 128, 9);

   begin_pass(&target, commands, VK_SUBPASS_CONTENTS_INLINE);
   draw(&target, commands);
   vkCmdEndRenderPass(commands);
   begin_pass(&target, commands, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
   vkCmdExecuteCommands(commands, 1, (VkCommandBuffer[]){end(in_pass)});
   vkCmdEndRenderPass(commands);

   vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, queries, 1);
   barrier(commands);
   RUN(&app, end(commands));

   vkDestroyQueryPool(app.device, queries, NULL);
   target_finish(&target, &app);
   app_finish(&app);
}

static void
every_stage(void)
{
   const VkPhysicalDeviceFeatures2 features = {
      TYPE(PHYSICAL_DEVICE_FEATURES_2),
      .features = {.geometryShader = true, .tessellationShader = true}};
   struct target target;

   app_init(&app, (struct app_options){.minor = 1, .device_chain = &features});
   target_init(&target, &app, true, 0);
   target_use_every_stage(&target, &app);

   VkCommandBuffer commands = begin(&app, ONCE);
   begin_pass(&target, commands, VK_SUBPASS_CONTENTS_INLINE);
   draw(&target, commands);
   vkCmdEndRenderPass(commands);
   RUN(&app, end(commands));

   target_finish(&target, &app);
   app_finish(&app);
}

struct worker {
   pthread_t thread;
   uint32_t groups;
   VkCommandPool pool;
   VkCommandBuffer commands;
};

/* Labels of every length move the markers against the ends of the driver's buffers. */
static void *
record_secondary(void *data)
{
   struct worker *worker = data;
   char label[64];

   worker->pool = app_pool(&app, 0, 0);
   worker->commands =
      begin_in(&app, worker->pool, ONCE,
               &(VkCommandBufferInheritanceInfo){TYPE(COMMAND_BUFFER_INHERITANCE_INFO)});
   for (unsigned i = 0; i < DISPATCHES_PER_THREAD; i++) {
      snprintf(label, sizeof(label), "%u:%0*u", worker->groups, 1 + i % 41, i);
      push_label(&app, worker->commands, label);
      dispatch(&app, worker->commands, worker->groups, 0);
      pop_label(&app, worker->commands);
   }
   end(worker->commands);
   return NULL;
}

static void
marking_threads(void)
{
   struct worker workers[THREADS];

   app_init(&app, (struct app_options){0});
   for (uint32_t i = 0; i < THREADS; i++) {
      workers[i].groups = 1 + i;
      OK(pthread_create(&workers[i].thread, NULL, record_secondary, &workers[i]));
   }

   VkCommandBuffer commands[THREADS];
   for (uint32_t i = 0; i < THREADS; i++) {
      OK(pthread_join(workers[i].thread, NULL));
      commands[i] = workers[i].commands;
   }

   VkCommandBuffer primary = begin(&app, ONCE);
   vkCmdExecuteCommands(primary, THREADS, commands);
   RUN(&app, end(primary));

   for (uint32_t i = 0; i < THREADS; i++)
      vkDestroyCommandPool(app.device, workers[i].pool, NULL);
   app_finish(&app);
}

/* The first device goes while the second is in the middle of submits 1 and 2. */
static void
two_devices(void)
{
   struct app first;

   app_init(&first, (struct app_options){0});
   app_init(&app, (struct app_options){0});
   run_one_dispatch(&app, 0);
   app_finish(&first);
   run_one_dispatch(&app, 0);
   app_finish(&app);
}

static void
performance_query(void)
{
   app_init(&app, (struct app_options){.minor = 1,
                                       .extensions = {VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME}});
   run_one_dispatch(&app, 0);
   app_finish(&app);
}

const struct test_case vk_sqtt_cases[] = {
   CASE(scripted),        CASE(stalled),     CASE(every_marker),      CASE(every_stage),
   CASE(marking_threads), CASE(two_devices), CASE(performance_query), {0},
};
