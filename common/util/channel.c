/* SPDX-License-Identifier: MIT */
#include "util/channel.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int
gt_channel_open(const char *folder, const char *name, bool listens)
{
   struct sockaddr_un address = {.sun_family = AF_UNIX};
   const int folder_fd = folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

   /* A socket's path is short, so the folder is named by a descriptor. */
   if (folder_fd >= 0)
      snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", folder_fd, name);
   else if (!folder)
      snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "%s", name);
   else
      return -1;

   int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
   if (fd >= 0 && (listens ? bind(fd, &address, sizeof(address)) || listen(fd, SOMAXCONN)
                           : connect(fd, &address, sizeof(address)))) {
      close(fd);
      fd = -1;
   }
   if (folder)
      close(folder_fd);
   return fd;
}

union rights {
   struct cmsghdr header;
   char room[CMSG_SPACE(GT_CHANNEL_MAX_FDS * sizeof(int))];
};

static struct msghdr
message_of(struct iovec *data, union rights *rights, unsigned fd_count)
{
   return (struct msghdr){
      .msg_iov = data,
      .msg_iovlen = 1,
      .msg_control = rights,
      .msg_controllen = fd_count ? CMSG_LEN(fd_count * sizeof(int)) : 0,
   };
}

bool
gt_channel_send(int channel, const void *data, size_t size, const int *fds, unsigned fd_count)
{
   union rights rights = {.room = {0}};
   struct iovec vector = {(void *)data, size};
   const struct msghdr message = message_of(&vector, &rights, fd_count);

   rights.header.cmsg_len = message.msg_controllen;
   rights.header.cmsg_level = SOL_SOCKET;
   rights.header.cmsg_type = SCM_RIGHTS;
   if (fd_count)
      memcpy(CMSG_DATA(&rights.header), fds, fd_count * sizeof(int));
   return sendmsg(channel, &message, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
}

bool
gt_channel_receive(int channel, void *data, size_t size, int *fds, unsigned fd_count)
{
   union rights rights = {.room = {0}};
   struct iovec vector = {data, size};
   struct msghdr message = message_of(&vector, &rights, fd_count);
   const bool is_whole =
      recvmsg(channel, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) == (ssize_t)size;

   for (unsigned i = 0; i < fd_count; i++) {
      fds[i] = -1;
      if (rights.header.cmsg_len >= CMSG_LEN((i + 1) * sizeof(int)))
         memcpy(&fds[i], CMSG_DATA(&rights.header) + i * sizeof(int), sizeof(int));
      if (!is_whole && fds[i] >= 0)
         close(fds[i]);
   }
   return is_whole;
}
