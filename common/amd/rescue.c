/* SPDX-License-Identifier: MIT */
#include "amd/rescue.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "amd/sqtt.h"
#include "clock/host.h"
#include "util/channel.h"
#include "util/text.h"

#define SOCKET_NAME "guardian"

bool
amd_progress_wait(const struct amd_progress *progress)
{
   for (const uint64_t deadline = gt_now() + AMD_PATIENCE;
        progress->reached < progress->submitted;) {
      if (gt_now() > deadline)
         return false;
      usleep(1000);
   }
   return true;
}

bool
amd_disarm(struct amd_gpu *gpu, enum amd_queue queue, struct amd_buffer *commands)
{
   struct pm4 pm4 = {.chip = &gpu->chip, .queue = queue};

   amd_sqtt_disarm(&pm4);
   pm4_pad(&pm4);
   const int error = amd_gpu_run(gpu, &pm4, commands);
   if (error)
      gt_message("the thread trace could not be switched off: %s", strerror(-error));
   return !error;
}

int
amd_guardian_listen(const char *folder)
{
   return gt_channel_open(folder, SOCKET_NAME, true);
}

int
amd_guardian_enlist(const char *folder, const struct amd_ward *ward, int device_fd)
{
   /* A closed connection is no proof of death: programs close descriptors that are not theirs. */
   const int fds[] = {device_fd, (int)syscall(SYS_pidfd_open, getpid(), 0)};
   if (fds[1] < 0)
      return -1;

   int connection = gt_channel_open(folder, SOCKET_NAME, false);
   if (connection >= 0 && !gt_channel_send(connection, ward, sizeof(*ward), fds, ARRAY_SIZE(fds))) {
      close(connection);
      connection = -1;
   }
   close(fds[1]);
   return connection;
}

bool
amd_guardian_receive(int connection, struct amd_ward *ward, int *device_fd, int *process_fd)
{
   int fds[2];
   if (!gt_channel_receive(connection, ward, sizeof(*ward), fds, ARRAY_SIZE(fds)))
      return false;

   ward->render_node[sizeof(ward->render_node) - 1] = '\0';
   *device_fd = fds[0];
   *process_fd = fds[1];
   return fds[1] >= 0;
}
