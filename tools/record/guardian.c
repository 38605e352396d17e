/* SPDX-License-Identifier: MIT */
#include "record/guardian.h"

#include <amdgpu_drm.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "amd/rescue.h"
#include "record/child.h"
#include "tool.h"
#include "util/array.h"

#define REQUEST_PATIENCE_MS 1000

struct ward {
   struct amd_ward request;
   int connection; /* -1 once the other end is closed */
   int device, process;
   const struct amd_progress *progress;
};

struct guardian {
   pthread_t thread;
   int listener, ending;
   GT_ARRAY(struct ward) wards;
};

static bool
is_readable(int fd, int timeout_ms)
{
   return poll(&(struct pollfd){fd, POLLIN}, 1, timeout_ms) > 0;
}

static void
release(struct ward *ward)
{
   if (ward->progress != MAP_FAILED)
      munmap((void *)ward->progress, sizeof(*ward->progress));
   close(ward->connection);
   close(ward->device);
   close(ward->process);
}

static void
admit(struct guardian *guardian)
{
   for (int connection;
        (connection = accept4(guardian->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
      struct ward ward = {
         .connection = connection, .device = -1, .process = -1, .progress = MAP_FAILED};

      if (is_readable(connection, REQUEST_PATIENCE_MS) &&
          amd_guardian_receive(connection, &ward.request, &ward.device, &ward.process))
         ward.progress = mmap(NULL, sizeof(*ward.progress), PROT_READ, MAP_SHARED, ward.device,
                              (off_t)ward.request.progress_offset);

      if (ward.progress == MAP_FAILED)
         release(&ward);
      else
         need_memory(gt_array_push(&guardian->wards, ward));
   }
}

static void
rescue(const struct ward *ward)
{
   /* The kernel drops a dead process's jobs, but not those that are already on a ring. */
   amd_progress_wait(ward->progress);
   if (!amd_progress_may_be_armed(ward->progress))
      return;

   struct amd_gpu gpu;
   struct amd_buffer commands = {0};
   int error = amd_gpu_init(&gpu, ward->request.render_node);

   if (!error)
      error = gpu.chip.model
                 ? amd_buffer_init(&commands, &gpu, sizeof(struct pm4), AMDGPU_GEM_DOMAIN_GTT)
                 : -ENODEV;

   /* A gputap that has armed the trace since then will also stop it. */
   if (error)
      gt_message("the thread trace could not be switched off: %s", strerror(-error));
   else if (flock(gpu.fd, LOCK_EX | LOCK_NB) == 0 &&
            amd_disarm(&gpu, ward->progress->queue, &commands))
      gt_message("the program died in the middle of a thread trace, which is now switched off");

   flock(gpu.fd, LOCK_UN);
   amd_buffer_finish(&commands);
   amd_gpu_finish(&gpu);
}

/* Whether the ward needs no more watching. */
static bool
look_after(struct ward *ward)
{
   if (is_readable(ward->process, 0)) {
      rescue(ward);
      return true;
   }

   if (is_readable(ward->connection, 0)) {
      close(ward->connection);
      ward->connection = -1;
   }
   return ward->connection < 0 && !amd_progress_may_be_armed(ward->progress);
}

static void
await_news(const struct guardian *guardian)
{
   struct pollfd *fds = calloc(2 + 2 * guardian->wards.count, sizeof(*fds)), *end = fds;
   need_memory(fds);

   *end++ = (struct pollfd){guardian->listener, POLLIN};
   *end++ = (struct pollfd){guardian->ending, POLLIN};
   gt_array_foreach(ward, &guardian->wards) {
      *end++ = (struct pollfd){ward->connection, POLLIN};
      *end++ = (struct pollfd){ward->process, POLLIN};
   }
   poll(fds, end - fds, -1);
   free(fds);
}

static void *
watch(void *data)
{
   struct guardian *guardian = data;

   for (bool is_last = false; !is_last;) {
      await_news(guardian);
      is_last = is_readable(guardian->ending, 0);
      admit(guardian);

      for (uint32_t i = guardian->wards.count; i-- > 0;) {
         struct ward *ward = &guardian->wards.items[i];

         if (look_after(ward) || is_last) {
            release(ward);
            *ward = guardian->wards.items[--guardian->wards.count];
         }
      }
   }
   return NULL;
}

struct guardian *
guardian_create(const char *folder)
{
   struct guardian *guardian = calloc(1, sizeof(*guardian));
   need_memory(guardian);

   guardian->ending = eventfd(0, EFD_CLOEXEC);
   guardian->listener = amd_guardian_listen(folder);
   const int error = guardian->listener < 0 || guardian->ending < 0
                        ? errno
                        : start_deaf_thread(&guardian->thread, watch, guardian);
   if (!error)
      return guardian;

   gt_message("cannot watch over the thread trace from %s: %s", folder, strerror(error));
   close(guardian->listener);
   close(guardian->ending);
   free(guardian);
   return NULL;
}

void
guardian_destroy(struct guardian *guardian)
{
   if (!guardian)
      return;

   eventfd_write(guardian->ending, 1);
   pthread_join(guardian->thread, NULL);
   close(guardian->listener);
   close(guardian->ending);
   gt_array_finish(&guardian->wards);
   free(guardian);
}
