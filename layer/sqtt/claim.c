/* SPDX-License-Identifier: MIT */
#include "sqtt/claim.h"

#include <amdgpu_drm.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "clock/host.h"
#include "clock/map.h"
#include "util/options.h"

struct page {
   struct amd_progress progress;
   _Alignas(256) char scratch[PM4_SCRATCH_BYTES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct claim *claims;

static bool
open_gpu(struct claim *claim)
{
   const struct amd_chip *chip = &claim->gpu.chip;

   int error = amd_gpu_init(&claim->gpu, claim->ward.render_node);
   if (error)
      return REFUSE("cannot use %s: %s", claim->ward.render_node, strerror(-error));
   if (!chip->model)
      return REFUSE("unknown chip (family 0x%x, revision 0x%x); GFX8 to GFX12 are supported",
                    claim->gpu.family, claim->gpu.revision);
   if (chip->may_preempt && chip->level < AMD_GFX11)
      return REFUSE("the kernel may preempt command buffers; boot with amdgpu.mcbp=0");

   error = amd_buffer_init(&claim->page, &claim->gpu, sizeof(struct page), AMDGPU_GEM_DOMAIN_GTT);
   if (!error)
      error = amd_buffer_init(&claim->disarm_commands, &claim->gpu, sizeof(struct pm4),
                              AMDGPU_GEM_DOMAIN_GTT);
   if (error)
      return REFUSE("cannot allocate GPU memory: %s", strerror(-error));

   claim->progress = claim->page.data;
   claim->progress_address = claim->page.address + offsetof(struct amd_progress, reached);
   claim->scratch_address = claim->page.address + offsetof(struct page, scratch);
   return true;
}

static void
destroy(struct claim *claim)
{
   amd_buffer_finish(&claim->page);
   amd_buffer_finish(&claim->disarm_commands);
   amd_gpu_finish(&claim->gpu);
   if (claim->guardian >= 0)
      close(claim->guardian);
   free(claim);
}

static struct claim *
create(const struct amd_ward *ward)
{
   struct claim *claim = malloc(sizeof(*claim));
   if (!claim) {
      gt_message(GT_NO_CAPTURE "out of memory");
      return NULL;
   }

   *claim = (struct claim){.next = claims, .process = getpid(), .ward = *ward, .guardian = -1};
   if (open_gpu(claim))
      return claims = claim;

   destroy(claim);
   return NULL;
}

struct claim *
claim_open(int64_t render_minor)
{
   struct amd_ward ward = {0};
   snprintf(ward.render_node, sizeof(ward.render_node), "/dev/dri/renderD%" PRId64, render_minor);

   pthread_mutex_lock(&lock);
   struct claim *claim = claims;
   while (claim &&
          (claim->process != getpid() || strcmp(claim->ward.render_node, ward.render_node) != 0))
      claim = claim->next;

   if (claim || (claim = create(&ward)))
      claim->references++;
   pthread_mutex_unlock(&lock);
   return claim;
}

void
claim_close(struct claim *claim)
{
   pthread_mutex_lock(&lock);
   if (claim && !--claim->references) {
      struct claim **link = &claims;
      while (*link != claim)
         link = &(*link)->next;
      *link = claim->next;
      destroy(claim);
   }
   pthread_mutex_unlock(&lock);
}

static void
find_guardian(struct claim *claim)
{
   const char *folder = secure_getenv(GT_PARTS_VARIABLE);
   if (!folder)
      return;

   if (amd_buffer_file_offset(&claim->page, &claim->gpu, &claim->ward.progress_offset) == 0)
      claim->guardian =
         amd_guardian_enlist(folder, &claim->ward, amdgpu_device_get_fd(claim->gpu.device));
   if (claim->guardian < 0)
      gt_message("gputap record is out of reach (%m): if this process is killed in the middle of a "
                 "thread trace, the GPU goes on tracing");
}

/* Now, and not for each capture: RADV found that changing the pstate late hangs GPUs. */
static bool
take(struct claim *claim)
{
   int error = amd_gpu_take_pstate(&claim->gpu);
   if (!amd_gpu_profiling_pstate(&claim->gpu))
      return REFUSE("the GPU is not in a profiling pstate (%s); write profile_peak to "
                    "power_dpm_force_performance_level",
                    error == -EBUSY ? "another program holds it"
                    : error         ? strerror(-error)
                                    : "the kernel did not apply it");

   error = amd_gpu_reserve_vmid(&claim->gpu);
   if (error)
      return REFUSE("cannot reserve a VMID: %s; close other profilers", strerror(-error));

   find_guardian(claim);
   return true;
}

bool
claim_take(struct claim *claim)
{
   pthread_mutex_lock(&lock);
   const bool taken = claim->gpu.owns_vmid || take(claim);
   pthread_mutex_unlock(&lock);
   return taken;
}

bool
claim_lock(struct claim *claim, const void *holder)
{
   pthread_mutex_lock(&lock);
   if (!claim->holder && (flock(claim->gpu.fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK))
      claim->holder = holder;
   const bool held = claim->holder == holder;
   pthread_mutex_unlock(&lock);

   return held || REFUSE("another gputap is capturing on this GPU; let it finish first");
}

void
claim_unlock(struct claim *claim, const void *holder)
{
   pthread_mutex_lock(&lock);
   if (claim->holder == holder) {
      claim->holder = NULL;
      flock(claim->gpu.fd, LOCK_UN);
   }
   pthread_mutex_unlock(&lock);
}

bool
claim_disarm(struct claim *claim)
{
   struct amd_progress *progress = claim->progress;

   if (!amd_disarm(&claim->gpu, progress->queue, &claim->disarm_commands))
      return false;

   progress->reached = progress->submitted = ALIGN_UP(progress->submitted, 2);
   return true;
}

static bool
read_clock(void *gpu, struct gt_clock_sample *sample)
{
   sample->earliest = gt_now();
   const bool answered = amd_gpu_read_clock(gpu, &sample->ticks) == 0;
   sample->latest = gt_now();
   return answered;
}

struct amd_clock_pair
claim_read_clocks(struct claim *claim)
{
   struct gt_clock_sample sample = {0};

   gt_clock_sample_best(&sample, read_clock, &claim->gpu);
   return (struct amd_clock_pair){(sample.earliest + sample.latest) / 2, sample.ticks};
}
