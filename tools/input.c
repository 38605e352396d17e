/* SPDX-License-Identifier: MIT */
#include "input.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "tool.h"

#define MAX_UNPACKED_GIB 16

/* An unnamed temporary file with the stream's bytes. Takes the stream. -1 after a message. */
static int
unpack(gzFile stream, const char *path)
{
   static uint8_t buffer[1 << 16];
   FILE *copy = tmpfile();
   uint64_t total = 0;
   int got = 0, error, fd = -1;

   while (copy && total >> 30 < MAX_UNPACKED_GIB &&
          (got = gzread(stream, buffer, sizeof(buffer))) > 0 && fwrite(buffer, got, 1, copy))
      total += got;

   gzerror(stream, &error);
   if (!copy || fflush(copy) != 0 || ferror(copy))
      gt_message("cannot unpack %s into a temporary file: %m", path);
   else if (got > 0)
      gt_message("%s unpacks to more than %d GiB", path, MAX_UNPACKED_GIB);
   else if (error == Z_ERRNO)
      gt_message("cannot read %s: %m", path);
   else
      fd = dup(fileno(copy));

   if (fd >= 0 && error != Z_OK)
      gt_message("%s is damaged or cut short; reading its first %ju bytes", path, (uintmax_t)total);
   if (copy)
      fclose(copy);
   gzclose(stream);
   return fd;
}

static bool
map(struct input *input, int fd)
{
   const off_t size = lseek(fd, 0, SEEK_END);
   const void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : "";

   if (data == MAP_FAILED) {
      gt_message("cannot read %s: %m", input->path);
      return false;
   }
   *input = (struct input){.path = input->path, .data = data, .size = size, .is_mapped = size};
   return true;
}

bool
input_open(struct input *input, const char *path)
{
   int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
   struct stat status;

   if (fd < 0 || fstat(fd, &status) != 0) {
      gt_message("cannot read %s: %m", path);
      return false;
   }

   *input = (struct input){.path = path, .data = (const uint8_t *)""};
   if (S_ISDIR(status.st_mode)) {
      input->is_folder = true;
      close(fd);
      return true;
   }

   gzFile stream = gzdopen(fd, "rb");
   need_memory(stream);

   /* The kernel's own files, such as an error state in sysfs, have no size and cannot be mapped. */
   if (S_ISREG(status.st_mode) && status.st_blocks && gzdirect(stream)) {
      const bool mapped = map(input, fd);
      gzclose(stream);
      return mapped;
   }

   fd = unpack(stream, path);
   const bool mapped = fd >= 0 && map(input, fd);
   if (fd >= 0)
      close(fd);
   return mapped;
}

void
input_close(struct input *input)
{
   if (input->is_mapped)
      munmap((void *)input->data, input->size);
}

void
input_release(const struct input *input, const void *from, size_t size)
{
   const size_t into_page = (uintptr_t)from % sysconf(_SC_PAGESIZE);

   if (input->is_mapped)
      madvise((uint8_t *)from - into_page, into_page + size, MADV_DONTNEED);
}
