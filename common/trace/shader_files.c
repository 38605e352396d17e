/* SPDX-License-Identifier: MIT */
#include "trace/shader_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/copy.h"
#include "trace/loss.h"
#include "util/stack.h"

struct unsaved_shader {
   struct gt_link link;
   const struct gt_name *name;
};

static struct gt_stack unsaved;

void
gt_shader_files_add(const struct gt_name *name)
{
   struct unsaved_shader *item = name->shader->file_count ? malloc(sizeof(*item)) : NULL;

   if (item) {
      item->name = name;
      gt_stack_push(&unsaved, &item->link);
   }
}

static bool
holds_already(const char *path, const struct gt_code *code)
{
   const int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
   char *bytes = fd >= 0 ? malloc(code->size + 1) : NULL;
   const bool is_same = bytes && read(fd, bytes, code->size + 1) == (ssize_t)code->size &&
                        memcmp(bytes, code->bytes, code->size) == 0;

   free(bytes);
   if (fd >= 0)
      close(fd);
   errno = EEXIST;
   return is_same;
}

/* Never replaces a file. False and errno. */
static bool
save_as(const char *path, const struct gt_code *code)
{
   struct gt_copy file;

   if (!gt_copy_init(&file, path, gt_copy_create(path)))
      return errno == EEXIST && holds_already(path, code);

   const bool is_written = gt_copy_write(&file, code->bytes, code->size, 0);
   const int error = errno;
   gt_copy_finish(&file);
   if (!is_written)
      unlink(path);
   errno = error;
   return is_written;
}

static void
save(const char *folder, const struct gt_name *name, const struct gt_shader_file *file)
{
   char stem[200], path[PATH_MAX];

   gt_text_fit(stem, sizeof(stem), name->text);
   for (char *at = stem; *at; at++) {
      if (*at == '/' || (unsigned char)*at < ' ' || (at == stem && *at == '.'))
         *at = '_';
   }

   snprintf(path, sizeof(path), "%.3800s/%s.%s", folder, stem, file->extension);
   if (save_as(path, file->code))
      return;

   if (errno == EEXIST)
      snprintf(path, sizeof(path), "%.3800s/%s.%08x.%s", folder, stem, gt_shader_id(name->shader),
               file->extension);
   if (errno != EEXIST || !save_as(path, file->code)) {
      GT_ONCE(gt_message("cannot write %s: %m", path));
      gt_record_loss(GT_LOSS_SHADER_FILE, 1);
   }
}

void
gt_shader_files_save(const char *folder)
{
   struct gt_link *link = gt_stack_take(&unsaved);

   if (link)
      mkdir(folder, 0777);
   for (struct gt_link *next; link; link = next) {
      struct unsaved_shader *item = container_of(link, struct unsaved_shader, link);

      for (uint32_t i = 0; i < item->name->shader->file_count; i++)
         save(folder, item->name, &item->name->shader->files[i]);
      next = link->next;
      free(item);
   }
}
