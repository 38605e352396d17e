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
gt_roll_enrol(bool is_recorder, struct gt_roll_reply *reply, int fds[GT_ROLL_FDS], int *connection)
{
   const char *text = secure_getenv(GT_ROLL_VARIABLE), *folder = secure_getenv(GT_PARTS_VARIABLE);
   struct gt_roll_request request = {.is_recorder = is_recorder};
   struct gt_roll_key key = {0};

   if (!text || !folder || strlen(text) >= sizeof(key))
      return false;
   memcpy(&key, text, strlen(text));
   memcpy(request.password, key.request, GT_ROLL_WORD);
   snprintf(request.name, sizeof(request.name), "%s", program_invocation_short_name);

   int fd = gt_channel_open(NULL, key.socket, false);
   if (fd < 0)
      fd = gt_channel_open(folder, GT_ROLL_SOCKET, false);
   if (fd < 0)
      return false;

   if (gt_channel_send(fd, &request, sizeof(request), NULL, 0) &&
       TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, POLLIN}, 1, PATIENCE_MS)) > 0 &&
       gt_channel_receive(fd, reply, sizeof(*reply), fds, GT_ROLL_FDS)) {
      *connection = fd;
      if (memcmp(reply->password, key.reply, GT_ROLL_WORD) == 0)
         return true;

      for (unsigned i = 0; i < GT_ROLL_FDS && fds[i] >= 0; i++)
         close(fds[i]);
   }
   close(fd);
   return false;
}
