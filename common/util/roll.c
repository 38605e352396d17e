/* SPDX-License-Identifier: MIT */
#include "util/roll.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/channel.h"
#include "util/options.h"

#define PATIENCE_MS 3000

bool
gt_roll_find(struct gt_roll_address *address)
{
   const char *key = secure_getenv(GT_ROLL_VARIABLE), *folder = secure_getenv(GT_PARTS_VARIABLE);

   memset(address, 0, sizeof(*address));
   if (!key || !folder || strlen(key) >= sizeof(address->key))
      return false;

   memcpy(&address->key, key, strlen(key));
   return gt_path_absolute(address->folder, folder);
}

bool
gt_roll_ask(const struct gt_roll_address *address, struct gt_roll_request request,
            struct gt_roll_reply *reply, int fds[GT_ROLL_FDS], int *connection)
{
   memcpy(request.password, address->key.request, GT_ROLL_WORD);
   snprintf(request.name, sizeof(request.name), "%s", program_invocation_short_name);

   int fd = gt_channel_open(NULL, address->key.socket, false);
   if (fd < 0)
      fd = gt_channel_open(address->folder, GT_ROLL_SOCKET, false);
   if (fd < 0)
      return false;

   if (gt_channel_send(fd, &request, sizeof(request), NULL, 0) &&
       TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, POLLIN}, 1, PATIENCE_MS)) > 0 &&
       gt_channel_receive(fd, reply, sizeof(*reply), fds, GT_ROLL_FDS)) {
      *connection = fd;
      if (memcmp(reply->password, address->key.reply, GT_ROLL_WORD) == 0)
         return true;

      for (unsigned i = 0; i < GT_ROLL_FDS && fds[i] >= 0; i++)
         close(fds[i]);
   }
   close(fd);
   return false;
}
