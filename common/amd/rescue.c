/* SPDX-License-Identifier: MIT */
#include "amd/rescue.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "amd/sqtt.h"
#include "clock/host.h"
#include "util/text.h"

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

/* A socket's path is short, so the folder is named by a descriptor. */
static int
open_socket(const char *folder, bool listens)
{
   const int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
   if (folder_fd < 0)
      return -1;

   struct sockaddr_un address = {.sun_family = AF_UNIX};
   snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/guardian", folder_fd);

   int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
   if (fd >= 0 && (listens ? bind(fd, &address, sizeof(address)) || listen(fd, SOMAXCONN)
                           : connect(fd, &address, sizeof(address)))) {
      close(fd);
      fd = -1;
   }
   close(folder_fd);
   return fd;
}

int
amd_guardian_listen(const char *folder)
{
   return open_socket(folder, true);
}

struct request {
   struct iovec data;
   struct msghdr message;
   _Alignas(struct cmsghdr) char control[CMSG_SPACE(2 * sizeof(int))];
};

static struct cmsghdr *
request_init(struct request *request, const struct amd_ward *ward)
{
   *request = (struct request){
      .data = {(void *)ward, sizeof(*ward)},
      .message =
         {
            .msg_iov = &request->data,
            .msg_iovlen = 1,
            .msg_control = request->control,
            .msg_controllen = sizeof(request->control),
         },
   };
   return (struct cmsghdr *)request->control;
}

int
amd_guardian_enlist(const char *folder, const struct amd_ward *ward, int device_fd)
{
   /* A closed connection is no proof of death: programs close descriptors that are not theirs. */
   const int fds[] = {device_fd, (int)syscall(SYS_pidfd_open, getpid(), 0)};
   if (fds[1] < 0)
      return -1;

   struct request request;
   struct cmsghdr *rights = request_init(&request, ward);
   rights->cmsg_len = CMSG_LEN(sizeof(fds));
   rights->cmsg_level = SOL_SOCKET;
   rights->cmsg_type = SCM_RIGHTS;
   memcpy(CMSG_DATA(rights), fds, sizeof(fds));

   int connection = open_socket(folder, false);
   if (connection >= 0 && sendmsg(connection, &request.message, MSG_NOSIGNAL) < 0) {
      close(connection);
      connection = -1;
   }
   close(fds[1]);
   return connection;
}

bool
amd_guardian_receive(int connection, struct amd_ward *ward, int *device_fd, int *process_fd)
{
   struct request request;
   const struct cmsghdr *rights = request_init(&request, ward);
   int fds[2];

   if (recvmsg(connection, &request.message, MSG_CMSG_CLOEXEC) != sizeof(*ward) ||
       rights->cmsg_len != CMSG_LEN(sizeof(fds)))
      return false;

   memcpy(fds, CMSG_DATA(rights), sizeof(fds));
   ward->render_node[sizeof(ward->render_node) - 1] = '\0';
   *device_fd = fds[0];
   *process_fd = fds[1];
   return true;
}
