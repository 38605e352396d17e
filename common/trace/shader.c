/* SPDX-License-Identifier: MIT */
#include "trace/shader.h"

#include <stdlib.h>
#include <string.h>

#include "util/hash.h"
#include "util/map.h"
#include "util/patience.h"

#define MAX_SHADER_MIB 32
#define MAX_CODE_MIB 512

static struct {
   pthread_mutex_t lock; /* for additions */
   struct gt_map by_key, names, code;
   size_t room, code_room;
   bool keeps_code;
} shaders = {PTHREAD_MUTEX_INITIALIZER, .room = MAX_SHADER_MIB << 20,
             .code_room = MAX_CODE_MIB << 20};

void
gt_shaders_init(const struct gt_options *options)
{
   shaders.keeps_code = *options->shader_folder;
}

/* Takes `item`, which may be NULL. Returns what the key has afterwards. */
static void *
add(struct gt_map *map, uint64_t key, void *item, size_t size, size_t *room)
{
   void *kept = NULL;

   if (item && gt_lock_within(&shaders.lock, GT_LOCK_PATIENCE)) {
      kept = gt_map_get(map, key | 1);
      if (!kept && size <= *room && gt_map_put(map, key | 1, item)) {
         *room -= size;
         kept = item;
      }
      pthread_mutex_unlock(&shaders.lock);
   }

   if (kept != item)
      free(item);
   if (!kept)
      GT_NOTE_ONCE("there was no room for more shaders, so some later ones are not described");
   return kept;
}

const struct gt_shader *
gt_shader_find(uint64_t key)
{
   return gt_map_get(&shaders.by_key, key | 1);
}

const struct gt_shader *
gt_shader_add(const struct gt_shader *shader)
{
   struct gt_shader own = *shader;
   const char **const texts[] = {&own.stage, &own.entry_point, &own.source, &own.variant,
                                 &own.statistics};
   const size_t files_size = own.file_count * sizeof(*own.files);
   size_t size = sizeof(own) + files_size;

   for (unsigned i = 0; i < ARRAY_SIZE(texts); i++)
      size += *texts[i] ? strlen(*texts[i]) + 1 : 0;

   struct gt_shader *copy = malloc(size);
   if (copy) {
      char *at = (char *)(copy + 1) + files_size;

      own.files = files_size ? memcpy(copy + 1, own.files, files_size) : NULL;
      for (unsigned i = 0; i < ARRAY_SIZE(texts); i++) {
         const char *text = *texts[i];

         *texts[i] = text ? at : "";
         at = text ? stpcpy(at, text) + 1 : at;
      }
      *copy = own;
   }
   return add(&shaders.by_key, own.key, copy, size, &shaders.room);
}

struct gt_name *
gt_name_for_shader(struct gt_name *name, const struct gt_shader *shader)
{
   if (!name || !shader || name->shader == shader)
      return name;

   const uint64_t key = gt_hash(shader->key, name->text, strlen(name->text));
   struct gt_name *own = gt_map_get(&shaders.names, key | 1);
   if (own)
      return own;

   own = malloc(sizeof(*own));
   if (own)
      *own = (struct gt_name){name->text, shader};
   own = add(&shaders.names, key, own, sizeof(*own), &shaders.room);
   return own ? own : name;
}

const struct gt_code *
gt_code_keep(const void *bytes, size_t size)
{
   if (!shaders.keeps_code || !size)
      return NULL;

   const uint64_t hash = gt_hash(GT_HASH_START, bytes, size);
   struct gt_code *code = gt_map_get(&shaders.code, hash | 1);
   if (code)
      return code;

   code = malloc(sizeof(*code) + size);
   if (code) {
      *code = (struct gt_code){hash, size};
      memcpy(code->bytes, bytes, size);
   }
   return add(&shaders.code, hash, code, size, &shaders.code_room);
}
