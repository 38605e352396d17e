/* SPDX-License-Identifier: MIT */
#include "trace/callstack.h"

#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "util/map.h"
#include "util/patience.h"

#define MAX_DEPTH 32
#define MAX_CALLSTACKS (1u << 16)

static struct {
   pthread_mutex_t lock;
   struct gt_map by_hash;
   struct gt_module *modules;
   bool takes_all;
} callstacks = {PTHREAD_MUTEX_INITIALIZER};

/* Modules */

struct module_search {
   uintptr_t address;
   struct gt_module found; /* its path is the dynamic linker's */
};

static void
read_build_id(const struct dl_phdr_info *file, const ElfW(Phdr) * notes, char out[41])
{
   const size_t alignment = notes->p_align == 8 ? 8 : 4;
   const uint8_t *start = (const uint8_t *)(file->dlpi_addr + notes->p_vaddr);

   for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes->p_memsz;) {
      const ElfW(Nhdr) *note = (const void *)(start + at);
      const size_t body = ALIGN_UP(at + sizeof(*note) + note->n_namesz, alignment);

      at = ALIGN_UP(body + note->n_descsz, alignment);
      if (at > notes->p_memsz || note->n_type != NT_GNU_BUILD_ID || note->n_namesz != 4 ||
          memcmp(note + 1, "GNU", 4) != 0)
         continue;
      for (size_t i = 0; i < MIN2(note->n_descsz, 20); i++)
         snprintf(out + 2 * i, 3, "%02x", start[body + i]);
   }
}

static int
look_in_file(struct dl_phdr_info *file, size_t size, void *data)
{
   struct module_search *search = data;
   const ElfW(Phdr) *end = file->dlpi_phdr + file->dlpi_phnum;
   bool is_inside = false;

   for (const ElfW(Phdr) *part = file->dlpi_phdr; part < end; part++)
      is_inside |= part->p_type == PT_LOAD &&
                   search->address - file->dlpi_addr - part->p_vaddr < part->p_filesz;

   for (const ElfW(Phdr) *part = file->dlpi_phdr; is_inside && part < end; part++) {
      if (part->p_type == PT_NOTE)
         read_build_id(file, part, search->found.build_id);
   }
   if (is_inside) {
      search->found.path = *file->dlpi_name ? file->dlpi_name : "/proc/self/exe";
      search->found.base = file->dlpi_addr;
   }
   return is_inside;
}

/* Needs the lock. */
static struct gt_module *
keep_module(const struct gt_module *found)
{
   struct gt_module *module = callstacks.modules;

   while (module && (module->base != found->base || strcmp(module->build_id, found->build_id) != 0))
      module = module->next;
   if (module || !(module = malloc(sizeof(*module))))
      return module;

   *module = *found;
   module->path = realpath(found->path, NULL);
   module->path = module->path ? module->path : "";
   module->next = callstacks.modules;
   module->id = module->next ? module->next->id + 1 : 1;
   return callstacks.modules = module;
}

/* Callstacks */

static GT_COLD struct gt_callstack *
add(uint64_t hash, void *const *addresses, unsigned depth)
{
   struct module_search searches[MAX_DEPTH];

   /* Before our lock: a constructor that calls us holds the dynamic linker's. */
   for (unsigned i = 0; i < depth; i++) {
      searches[i] = (struct module_search){(uintptr_t)addresses[i] - 1};
      dl_iterate_phdr(look_in_file, &searches[i]);
   }
   if (!gt_lock_within(&callstacks.lock, GT_LOCK_PATIENCE))
      return NULL;

   struct gt_callstack *stack = gt_map_get(&callstacks.by_hash, hash);
   if (!stack && callstacks.by_hash.count < MAX_CALLSTACKS &&
       (stack = calloc(1, sizeof(*stack) + depth * sizeof(*stack->places)))) {
      stack->id = callstacks.by_hash.count + 1;
      stack->depth = depth;
      for (unsigned i = 0; i < depth; i++)
         stack->places[i] = (struct gt_place){
            searches[i].found.path ? keep_module(&searches[i].found) : NULL,
            (uintptr_t)addresses[i] - searches[i].found.base,
         };

      if (!gt_map_put(&callstacks.by_hash, hash, stack)) {
         free(stack);
         stack = NULL;
      }
   }
   pthread_mutex_unlock(&callstacks.lock);

   if (!stack)
      GT_NOTE_ONCE("there was no room for more call stacks, so some later work has none");
   return stack;
}

static struct gt_callstack *
find(void *const *addresses, unsigned depth)
{
   uint64_t hash = depth;

   for (unsigned i = 0; i < depth; i++) {
      hash = (hash ^ (uintptr_t)addresses[i]) * 0x9e3779b97f4a7c15ull;
      hash ^= hash >> 32;
   }

   struct gt_callstack *stack = gt_map_get(&callstacks.by_hash, hash | 1);
   if (likely(stack))
      return stack;

   const int program_errno = errno;
   stack = add(hash | 1, addresses, depth);
   errno = program_errno;
   return stack;
}

struct gt_callstack *
gt_callstack_take(void)
{
   void *addresses[1 + MAX_DEPTH];
   const int depth = backtrace(addresses, ARRAY_SIZE(addresses));

   return depth > 1 ? find(addresses + 1, depth - 1) : NULL;
}

struct gt_callstack *
gt_callstack_of_caller(const void *return_address)
{
   return callstacks.takes_all ? gt_callstack_take() : find((void *[]){(void *)return_address}, 1);
}

void
gt_callstacks_init(const struct gt_options *options)
{
   /* The first call loads the unwinder, which a hook should not. */
   callstacks.takes_all = options->stacks;
   if (options->stacks && backtrace((void *[2]){0}, 2) < 2)
      GT_REMARK("there are no call stacks: the C library cannot load its unwinder, libgcc_s");
}
