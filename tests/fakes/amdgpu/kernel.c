/* SPDX-License-Identifier: MIT */

/* Buffers, the address space, contexts and job submission. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fake.h"

#define MEMORY_SIZE ((sizeof(void *) == 8 ? 64ull : 1ull) << 30) /* all of it is mapped */
#define MAX_BUFFERS 16384
#define ADDRESS_MASK ((1ull << 48) - 1)
#define POINTER(address) ((void *)(uintptr_t)(address))

static struct buffer {
   uint64_t offset, size; /* 0: free */
   bool always_resident;
} buffers[MAX_BUFFERS];

static struct mapping {
   uint64_t address, size, offset;
   uint32_t handle;
} mappings[MAX_BUFFERS];

static unsigned mapping_count;
static int memory_fd = -1;
static char *memory;
static uint64_t memory_used = 4096;
static uint32_t context_count, pstate_reads;
static bool has_vmid;

/* It covers the device, and ends with its one owner. */
struct pstate {
   struct owner owner;
   uint32_t context, value;
};

static struct pstate *
pstate(void)
{
   struct pstate *state = shared_state(0);

   if (state->context && !owner_is_alive(state->owner))
      *state = (struct pstate){0};
   return state;
}

int
kernel_memory_fd(void)
{
   if (memory_fd < 0) {
      memory_fd = memfd_create("fake amdgpu", MFD_CLOEXEC);
      if (ftruncate(memory_fd, MEMORY_SIZE) != 0)
         fail("no memory");
      memory = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, memory_fd, 0);
   }
   return memory_fd;
}

bool
kernel_is_profiling(void)
{
   return (pstate()->value && !(has_quirk("pstate-lapses") && pstate_reads > 1)) ||
          has_quirk("pstate-shared");
}

bool
kernel_has_vmid(void)
{
   return has_vmid;
}

static struct buffer *
buffer_of(uint32_t handle)
{
   if (handle >= MAX_BUFFERS || !buffers[handle].size)
      fail("no buffer %u", handle);
   return &buffers[handle];
}

void *
gpu_memory(uint64_t address, uint64_t size)
{
   address &= ADDRESS_MASK;

   for (unsigned i = 0; i < mapping_count; i++) {
      const struct mapping *mapping = &mappings[i];
      if (address < mapping->address || address + size > mapping->address + mapping->size)
         continue;

      const struct buffer *buffer = buffer_of(mapping->handle);
      if (!buffer->always_resident && !job_lists(running_job, mapping->handle))
         fail("address 0x%" PRIx64 " is not resident", address);
      return memory + buffer->offset + mapping->offset + (address - mapping->address);
   }
   fail("address 0x%" PRIx64 " is not mapped", address);
}

static int
create_buffer(union drm_amdgpu_gem_create *request)
{
   const uint64_t size = (request->in.bo_size + 4095) / 4096 * 4096;
   uint32_t handle = 1;

   if (!size)
      fail("a buffer of no size");
   while (handle < MAX_BUFFERS && buffers[handle].size)
      handle++;
   if (handle == MAX_BUFFERS || memory_used + size > MEMORY_SIZE ||
       size > (uint64_t)chip->vram_mib << 20)
      return -ENOMEM;

   buffers[handle] = (struct buffer){memory_used, size,
                                     request->in.domain_flags & AMDGPU_GEM_CREATE_VM_ALWAYS_VALID};
   memory_used += size;
   request->out.handle = handle;

   FILE *sizes = getenv("FAKE_AMDGPU_BUFFERS") ? fopen(getenv("FAKE_AMDGPU_BUFFERS"), "ae") : NULL;
   if (sizes) {
      fprintf(sizes, "%" PRIu64 "\n", size);
      fclose(sizes);
   }
   return 0;
}

static void
unmap(unsigned index)
{
   trace_check_unmap(mappings[index].address, mappings[index].size);
   mappings[index] = mappings[--mapping_count];
}

static int
close_buffer(uint32_t handle)
{
   struct buffer *buffer = buffer_of(handle);

   jobs_wait_for_buffer(handle);
   for (unsigned i = mapping_count; i-- > 0;) {
      if (mappings[i].handle == handle)
         unmap(i);
   }
   fallocate(memory_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)buffer->offset,
             (off_t)buffer->size);
   buffer->size = 0;
   return 0;
}

static int
change_mapping(const struct drm_amdgpu_gem_va *request)
{
   const uint64_t address = request->va_address & ADDRESS_MASK;
   unsigned i = 0;

   jobs_wait_for_buffer(request->handle);
   while (i < mapping_count && (address >= mappings[i].address + mappings[i].size ||
                                address + request->map_size <= mappings[i].address))
      i++;

   if (request->operation == AMDGPU_VA_OP_MAP && i == mapping_count && i < MAX_BUFFERS)
      mappings[mapping_count++] =
         (struct mapping){address, request->map_size, request->offset_in_bo, request->handle};
   else if (request->operation == AMDGPU_VA_OP_UNMAP && i < mapping_count)
      unmap(i);
   else
      return -EINVAL;
   return 0;
}

static bool
owns_pstate(uint32_t context)
{
   return pstate()->context == context && pstate()->owner.pid == getpid();
}

static int
set_pstate(uint32_t context, uint32_t wanted)
{
   if (has_quirk("pstate-held") || has_quirk("pstate-shared") ||
       (pstate()->context && !owns_pstate(context)))
      return -EBUSY;
   if (!wanted)
      trace_check_off("the pstate was given back");

   *pstate() =
      (struct pstate){this_owner(), wanted ? context : 0, has_quirk("pstate-ignored") ? 0 : wanted};
   return 0;
}

static int
change_context(union drm_amdgpu_ctx *request)
{
   const struct drm_amdgpu_ctx_in in = request->in;

   memset(request, 0, sizeof(*request));
   switch (in.op) {
   case AMDGPU_CTX_OP_ALLOC_CTX:
      request->out.alloc.ctx_id = ++context_count;
      return 0;
   case AMDGPU_CTX_OP_FREE_CTX:
      return owns_pstate(in.ctx_id) ? set_pstate(in.ctx_id, 0) : 0;
   case AMDGPU_CTX_OP_GET_STABLE_PSTATE:
      pstate_reads++;
      request->out.pstate.flags = kernel_is_profiling() ? AMDGPU_CTX_STABLE_PSTATE_PEAK : 0;
      return 0;
   case AMDGPU_CTX_OP_SET_STABLE_PSTATE:
      return set_pstate(in.ctx_id, in.flags);
   default:
      return 0;
   }
}

static int
change_vmid(const union drm_amdgpu_vm *request)
{
   if (has_quirk("vmid-held"))
      return -EINVAL;

   has_vmid = request->in.op == AMDGPU_VM_OP_RESERVE_VMID;
   if (!has_vmid)
      trace_check_off("the VMID was given back");
   return 0;
}

static void
list_buffers(struct job *job, const struct drm_amdgpu_bo_list_in *list)
{
   const struct drm_amdgpu_bo_list_entry *entries = POINTER(list->bo_info_ptr);

   free(job->listed);
   job->listed = calloc(list->bo_number + 1, sizeof(*job->listed));
   for (job->listed_count = 0; job->listed_count < list->bo_number; job->listed_count++) {
      buffer_of(entries[job->listed_count].bo_handle);
      job->listed[job->listed_count] = entries[job->listed_count].bo_handle;
   }
}

static void
wait_before(struct job *job, uint32_t handle, uint64_t point)
{
   job_depend(job, sync_fence(handle, point));
}

static void
signal_after(struct job *job, uint32_t handle, uint64_t point)
{
   sync_attach(handle, point, job->number);
}

/* Calls `each` for the sync objects of the chunks of two kinds. */
static void
for_sync_objects(struct job *job, const struct drm_amdgpu_cs_in *request, uint32_t binary,
                 uint32_t timeline, void (*each)(struct job *job, uint32_t handle, uint64_t point))
{
   for (uint32_t c = 0; c < request->num_chunks; c++) {
      const struct drm_amdgpu_cs_chunk *chunk = POINTER(((uint64_t *)POINTER(request->chunks))[c]);
      const struct drm_amdgpu_cs_chunk_sem *handles = POINTER(chunk->chunk_data);
      const struct drm_amdgpu_cs_chunk_syncobj *points = POINTER(chunk->chunk_data);

      for (size_t i = 0; chunk->chunk_id == binary && i < chunk->length_dw; i++)
         each(job, handles[i].handle, 0);
      for (size_t i = 0;
           chunk->chunk_id == timeline && i < chunk->length_dw / (sizeof(*points) / 4); i++)
         each(job, points[i].handle, points[i].point);
   }
}

static void
read_chunk(struct job *job, const struct drm_amdgpu_cs_chunk *chunk)
{
   const struct drm_amdgpu_cs_chunk_ib *buffer = POINTER(chunk->chunk_data);
   const struct drm_amdgpu_cs_chunk_fence *fence = POINTER(chunk->chunk_data);

   if (chunk->chunk_id == AMDGPU_CHUNK_ID_IB) {
      if (job->buffer_count == MAX_IBS)
         fail("a job has too many buffers");
      job->buffers[job->buffer_count++] = *buffer;
      job->type = buffer->ip_type;
      job->ring = buffer->ring;
   } else if (chunk->chunk_id == AMDGPU_CHUNK_ID_BO_HANDLES) {
      list_buffers(job, POINTER(chunk->chunk_data));
   } else if (chunk->chunk_id == AMDGPU_CHUNK_ID_FENCE) {
      job->user_fence = (uint64_t *)(memory + buffer_of(fence->handle)->offset + fence->offset);
   }
}

static int
submit(union drm_amdgpu_cs *request)
{
   const struct drm_amdgpu_cs_in in = request->in;
   struct job *job = calloc(1, sizeof(*job));

   job->context = in.ctx_id;
   for (uint32_t i = 0; i < in.num_chunks; i++)
      read_chunk(job, POINTER(((uint64_t *)POINTER(in.chunks))[i]));

   const int error = !job->buffer_count ? -EINVAL : !processor_accepts(job) ? -ECANCELED : 0;
   if (error) {
      job_destroy(job);
      return error;
   }

   for_sync_objects(job, &in, AMDGPU_CHUNK_ID_SYNCOBJ_IN, AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT,
                    wait_before);
   request->out.handle = job_submit(job);
   for_sync_objects(job, &in, AMDGPU_CHUNK_ID_SYNCOBJ_OUT, AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL,
                    signal_after);
   return 0;
}

static void
put_text(char *buffer, __kernel_size_t *size, const char *text)
{
   for (size_t i = 0; buffer && i < *size && text[i]; i++)
      buffer[i] = text[i];
   *size = strlen(text);
}

static int
describe_driver(struct drm_version *version)
{
   version->version_major = 3;
   version->version_minor = chip_drm_minor();
   put_text(version->name, &version->name_len, "amdgpu");
   put_text(version->date, &version->date_len, "0");
   put_text(version->desc, &version->desc_len, "fake");
   return 0;
}

int
kernel_ioctl(unsigned long request, void *argument)
{
   stall_if_asked(request, argument);

   if (_IOC_NR(request) == _IOC_NR(DRM_IOCTL_AMDGPU_INFO))
      return chip_answer(argument);
   if (_IOC_NR(request) == _IOC_NR(DRM_IOCTL_AMDGPU_GEM_VA))
      return change_mapping(argument);

   switch (request) {
   case DRM_IOCTL_VERSION:
      return describe_driver(argument);
   case DRM_IOCTL_GET_CAP:
      ((struct drm_get_cap *)argument)->value = 1;
      return 0;
   case DRM_IOCTL_AMDGPU_GEM_CREATE:
      return create_buffer(argument);
   case DRM_IOCTL_GEM_CLOSE:
      return close_buffer(((struct drm_gem_close *)argument)->handle);
   case DRM_IOCTL_AMDGPU_GEM_MMAP: {
      union drm_amdgpu_gem_mmap *map = argument;
      map->out.addr_ptr = buffer_of(map->in.handle)->offset;
      return 0;
   }
   case DRM_IOCTL_AMDGPU_CTX:
      return change_context(argument);
   case DRM_IOCTL_AMDGPU_VM:
      return change_vmid(argument);
   case DRM_IOCTL_AMDGPU_CS:
      return submit(argument);
   case DRM_IOCTL_AMDGPU_WAIT_CS:
      return job_wait(argument);
   case DRM_IOCTL_AMDGPU_GEM_METADATA:
      return 0;
   case DRM_IOCTL_AMDGPU_GEM_USERPTR:
      return -ENODEV;
   default:
      return sync_ioctl(request, argument);
   }
}
