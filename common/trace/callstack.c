/* SPDX-License-Identifier: MIT */
#include "trace/callstack.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#include "util/hash.h"
#include "util/map.h"
#include "util/patience.h"

#define MAX_DEPTH 32
#define MAX_CALLSTACKS (1u << 16)
#define MAX_TRAIL_STEPS (1u << 16)

static struct {
   pthread_mutex_t lock;
   struct gt_map by_hash, trails;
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

   for (unsigned i = 0; i < depth; i++)
      hash = gt_hash_word(hash, (uintptr_t)addresses[i]);

   struct gt_callstack *stack = gt_map_get(&callstacks.by_hash, hash | 1);
   if (likely(stack))
      return stack;

   const int program_errno = errno;
   stack = add(hash | 1, addresses, depth);
   errno = program_errno;
   return stack;
}

/*
 * Trails
 *
 * Unwinding costs a thousand instructions a frame, but programs come the same few ways again and
 * again. Where the stack pointer and the return addresses so far are the same as before, the next
 * return address lies in the same word of the stack. So a hash of those leads to that word, and at
 * the end to the callstack, which is marked by its lowest bit.
 */

#define OWN_FRAMES 2

struct unwinding {
   int depth; /* negative in our own frames */
   void *addresses[MAX_DEPTH];
   void *const *words[MAX_DEPTH];
   bool has_all_words;
};

/* The word belongs to no variable. */
static __attribute__((no_sanitize("address"))) void *
read_stack(void *const *word)
{
   return *word;
}

static _Unwind_Reason_Code
note_frame(struct _Unwind_Context *context, void *data)
{
   struct unwinding *unwinding = data;
   void *address = (void *)_Unwind_GetIP(context);

   if (!address || unwinding->depth == MAX_DEPTH)
      return _URC_END_OF_STACK;

   if (unwinding->depth >= 0) {
      /* There on x86, except for a signal. Where it is not, every stack is unwound. */
      void *const *word = (void *const *)_Unwind_GetCFA(context) - 1;

      unwinding->has_all_words = unwinding->has_all_words && read_stack(word) == address;
      unwinding->addresses[unwinding->depth] = address;
      unwinding->words[unwinding->depth] = word;
   }
   unwinding->depth++;
   return _URC_NO_REASON;
}

static void
lay_trail(uint64_t hash, const struct unwinding *unwinding, struct gt_callstack *stack)
{
   if (pthread_mutex_trylock(&callstacks.lock) != 0)
      return;

   if (callstacks.trails.count + MAX_DEPTH < MAX_TRAIL_STEPS) {
      for (int i = 0; i < unwinding->depth; i++) {
         gt_map_put(&callstacks.trails, hash | 1, (void *)unwinding->words[i]);
         hash = gt_hash_word(hash, (uintptr_t)unwinding->addresses[i]);
      }
      gt_map_put(&callstacks.trails, hash | 1, (char *)stack + 1);
   }
   pthread_mutex_unlock(&callstacks.lock);
}

static __attribute__((noinline)) struct gt_callstack *
unwind(uint64_t hash)
{
   struct unwinding unwinding = {.depth = -OWN_FRAMES, .has_all_words = true};
   const int program_errno = errno;

   _Unwind_Backtrace(note_frame, &unwinding);

   struct gt_callstack *stack =
      unwinding.depth > 0 ? find(unwinding.addresses, unwinding.depth) : NULL;
   if (stack && unwinding.has_all_words)
      lay_trail(hash, &unwinding, stack);
   errno = program_errno;
   return stack;
}

__attribute__((noinline)) struct gt_callstack *
gt_callstack_take(void)
{
   const uint64_t start = gt_hash_word(GT_HASH_START, (uintptr_t)__builtin_frame_address(0));
   uint64_t hash = start;

   for (char *next; (next = gt_map_peek(&callstacks.trails, hash | 1));) {
      if ((uintptr_t)next & 1)
         return (struct gt_callstack *)(next - 1);
      hash = gt_hash_word(hash, (uintptr_t)read_stack((void *const *)next));
   }

   struct gt_callstack *stack = unwind(start);

   /* No tail call, so that there are always OWN_FRAMES. */
   __asm__ volatile("");
   return stack;
}

struct gt_callstack *
gt_callstack_of_caller(const void *return_address)
{
   return callstacks.takes_all ? gt_callstack_take() : find((void *[]){(void *)return_address}, 1);
}

void
gt_callstacks_init(const struct gt_options *options)
{
   callstacks.takes_all = options->stacks;
}
