/* SPDX-License-Identifier: MIT */

/* Buffers, the address space, contexts and job submission. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fake.h"

#define MEMORY_SIZE (64ull << 30)
#define MAX_BUFFERS 16384
#define MAX_IBS 256
#define ADDRESS_MASK ((1ull << 48) - 1)
#define POINTER(address) ((void *)(uintptr_t)(address))

static struct buffer {
   uint64_t offset, size; /* 0: free */
   bool always_resident;
   uint64_t listed_in; /* a job's number */
} buffers[MAX_BUFFERS];

static struct mapping {
   uint64_t address, size, offset;
   uint32_t handle;
} mappings[MAX_BUFFERS];

static unsigned mapping_count;
static int memory_fd = -1;
static char *memory;
static uint64_t memory_used = 4096, job_number;
static uint32_t context_count, pstate, pstate_owner, pstate_reads;
static bool has_vmid;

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
   return (pstate && !(has_quirk("pstate-lapses") && pstate_reads > 1)) ||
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
      if (!buffer->always_resident && buffer->listed_in != job_number)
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

   while (handle < MAX_BUFFERS && buffers[handle].size)
      handle++;
   if (handle == MAX_BUFFERS || memory_used + size > MEMORY_SIZE ||
       size > (uint64_t)chip->vram_mib << 20)
      return -ENOMEM;

   buffers[handle] = (struct buffer){memory_used, size,
                                     request->in.domain_flags & AMDGPU_GEM_CREATE_VM_ALWAYS_VALID};
   memory_used += size;
   request->out.handle = handle;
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

static int
set_pstate(uint32_t context, uint32_t wanted)
{
   if (has_quirk("pstate-held") || has_quirk("pstate-shared") ||
       (pstate_owner && pstate_owner != context))
      return -EBUSY;
   if (!wanted)
      trace_check_off("the pstate was given back");

   pstate = has_quirk("pstate-ignored") ? 0 : wanted;
   pstate_owner = wanted ? context : 0;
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
      return in.ctx_id == pstate_owner ? set_pstate(in.ctx_id, 0) : 0;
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
make_resident(const struct drm_amdgpu_bo_list_in *list)
{
   const struct drm_amdgpu_bo_list_entry *entries = POINTER(list->bo_info_ptr);
   for (uint32_t i = 0; i < list->bo_number; i++)
      buffer_of(entries[i].bo_handle)->listed_in = job_number;
}

/* Calls `each` for the sync objects of a chunk of one of two kinds. */
static void
for_sync_objects(const struct drm_amdgpu_cs_chunk *chunk, uint32_t binary, uint32_t timeline,
                 void (*each)(uint32_t handle, uint64_t point))
{
   const struct drm_amdgpu_cs_chunk_sem *handles = POINTER(chunk->chunk_data);
   const struct drm_amdgpu_cs_chunk_syncobj *points = POINTER(chunk->chunk_data);

   for (size_t i = 0; chunk->chunk_id == binary && i < chunk->length_dw; i++)
      each(handles[i].handle, 0);
   for (size_t i = 0; chunk->chunk_id == timeline && i < chunk->length_dw / (sizeof(*points) / 4);
        i++)
      each(points[i].handle, points[i].point);
}

static int
submit(union drm_amdgpu_cs *request)
{
   const uint64_t *chunks = POINTER(request->in.chunks);
   const struct drm_amdgpu_cs_chunk_ib *ibs[MAX_IBS];
   unsigned ib_count = 0;

   job_number++;
   for (uint32_t i = 0; i < request->in.num_chunks; i++) {
      const struct drm_amdgpu_cs_chunk *chunk = POINTER(chunks[i]);

      if (chunk->chunk_id == AMDGPU_CHUNK_ID_IB && ib_count < MAX_IBS)
         ibs[ib_count++] = POINTER(chunk->chunk_data);
      if (chunk->chunk_id == AMDGPU_CHUNK_ID_BO_HANDLES)
         make_resident(POINTER(chunk->chunk_data));
      for_sync_objects(chunk, AMDGPU_CHUNK_ID_SYNCOBJ_IN, AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT,
                       sync_require);
   }

   if (!ib_count)
      return -EINVAL;
   if (!processor_run(ibs, ib_count))
      return -ECANCELED;

   for (uint32_t i = 0; i < request->in.num_chunks; i++) {
      const struct drm_amdgpu_cs_chunk *chunk = POINTER(chunks[i]);
      const struct drm_amdgpu_cs_chunk_fence *fence = POINTER(chunk->chunk_data);

      if (chunk->chunk_id == AMDGPU_CHUNK_ID_FENCE)
         memcpy(memory + buffer_of(fence->handle)->offset + fence->offset, &job_number, 8);
      for_sync_objects(chunk, AMDGPU_CHUNK_ID_SYNCOBJ_OUT, AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL,
                       sync_signal);
   }
   request->out.handle = job_number;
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
   /* Debian 12's kernel. */
   version->version_major = 3;
   version->version_minor = 49;
   put_text(version->name, &version->name_len, "amdgpu");
   put_text(version->date, &version->date_len, "0");
   put_text(version->desc, &version->desc_len, "fake");
   return 0;
}

int
kernel_ioctl(unsigned long request, void *argument)
{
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
      ((union drm_amdgpu_wait_cs *)argument)->out.status = 0;
      return 0;
   case DRM_IOCTL_AMDGPU_GEM_METADATA:
      return 0;
   case DRM_IOCTL_AMDGPU_GEM_USERPTR:
      return -ENODEV;
   default:
      return sync_ioctl(request, argument);
   }
}
