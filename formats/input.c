/* SPDX-License-Identifier: MIT */
#include "formats/input.h"

#include <assert.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/need.h"
#include "formats/progress.h"
#include "formats/temporary.h"
#include "formats/trace/recognise.h"
#include "util/array.h"

#define HUGE_PAGE ((size_t)2 << 20)
#define HEAD_SIZE (256 << 10)
#define MAX_UNPACKED_GIB 16

/* Traces pack to a tenth. Only a run of one pattern, such as an unused buffer, packs like this. */
#define MAX_RATIO 250
#define ANY_RATIO_MIB 256

static bool
is_within_limits(gzFile stream, uint64_t total, const char *path)
{
   const int64_t packed = gzoffset(stream); /* -1 in a pipe */

   if (total >> 30 >= MAX_UNPACKED_GIB)
      gt_message("%s unpacks to more than %d GiB", path, MAX_UNPACKED_GIB);
   else if (total >> 20 >= ANY_RATIO_MIB && packed > 0 && total / packed > MAX_RATIO)
      gt_message("%s unpacks to more than %d times its size; gunzip it first if that is right",
                 path, MAX_RATIO);
   else
      return true;
   return false;
}

/* An unnamed temporary file with the stream's bytes. Takes the stream. -1 after a message. */
static int
unpack(struct input *input, gzFile stream)
{
   static uint8_t buffer[1 << 18];
   FILE *copy = temporary_file();
   uint64_t total = 0, counted = 0;
   int got = 0, error, fd = -1;

   while (copy && (got = gzread(stream, buffer, sizeof(buffer))) > 0 &&
          is_within_limits(stream, total += got, input->path) && fwrite(buffer, got, 1, copy)) {
      const int64_t packed = gzoffset(stream);
      const uint64_t done = packed < 0 ? total : (uint64_t)packed;

      progress_advance(done - counted);
      counted = done;
   }

   gzerror(stream, &error);
   if (!copy || fflush(copy) != 0 || ferror(copy))
      gt_message("cannot unpack %s into a temporary file, in TMPDIR: %m", input->path);
   else if (error == Z_ERRNO)
      gt_message("cannot read %s: %m", input->path);
   else if (got <= 0)
      fd = dup(fileno(copy));

   input->is_cut = fd >= 0 && error != Z_OK;
   if (input->is_cut)
      gt_message("%s is damaged or cut short; reading its first %ju bytes", input->path,
                 (uintmax_t)total);
   if (copy)
      fclose(copy);
   gzclose(stream);
   return fd;
}

static GT_ARRAY(struct input) mapped_inputs;

/* Reading a mapped page beyond the file's end. It is our own code that is interrupted. */
static void
leave_at_fault(int number, siginfo_t *info, void *context)
{
   static atomic_bool is_leaving;
   const char *path = NULL;

   gt_array_foreach(input, &mapped_inputs) {
      if ((uintptr_t)info->si_addr - (uintptr_t)input->data < input->size)
         path = input->path;
   }
   if (!path) {
      signal(number, SIG_DFL);
      raise(number);
      return;
   }

   while (atomic_exchange(&is_leaving, true))
      pause();
   gt_message("cannot read %s: it has shrunk meanwhile, or its disk has failed", path);
   exit(EXIT_UNUSABLE);
}

/* A trace is read from front to back, so it need not fit into the address space. */
static bool
is_better_streamed(int fd, off_t size)
{
   static uint8_t head[HEAD_SIZE];
   struct rlimit space;

   return size > HEAD_SIZE && getrlimit(RLIMIT_AS, &space) == 0 &&
          (space.rlim_cur != RLIM_INFINITY || sizeof(void *) < sizeof(size)) &&
          pread(fd, head, HEAD_SIZE, 0) == HEAD_SIZE &&
          gt_packets_recognise((struct pb_message){head, head + HEAD_SIZE});
}

static bool
map(struct input *input, int fd)
{
   off_t size = lseek(fd, 0, SEEK_END);

   input->is_only_head = is_better_streamed(fd, size);
   if (input->is_only_head)
      size = HEAD_SIZE;

   const void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : "";

   if (data == MAP_FAILED || (input->is_only_head && (input->fd = dup(fd)) < 0)) {
      gt_message("cannot read %s: %m", input->path);
      return false;
   }
   input->data = data;
   input->size = size;
   input->is_mapped = size;
   need_memory(gt_array_push(&mapped_inputs, *input));
   sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = leave_at_fault, .sa_flags = SA_SIGINFO},
             NULL);
   progress_expect("reading", size);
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
   if (S_ISREG(status.st_mode) && status.st_blocks && strcmp(path, "-") != 0 && gzdirect(stream)) {
      const bool mapped = map(input, fd);
      gzclose(stream);
      return mapped;
   }

   progress_end();
   progress_expect(status.st_size ? "unpacking" : "receiving", status.st_size);
   fd = unpack(input, stream);
   progress_end();

   const bool mapped = fd >= 0 && map(input, fd);
   if (fd >= 0)
      close(fd);
   return mapped;
}

void
input_close(struct input *input)
{
   for (uint32_t i = mapped_inputs.count; i-- > 0;) {
      if (mapped_inputs.items[i].data == input->data)
         mapped_inputs.items[i] = mapped_inputs.items[--mapped_inputs.count];
   }
   if (input->is_mapped)
      munmap((void *)input->data, input->size);
   if (input->is_only_head)
      close(input->fd);
   progress_end();
}

void
input_release(const struct input *input, const void *from, size_t size)
{
   if (!input->is_mapped || !size)
      return;
   assert((const uint8_t *)from >= input->data);
   assert((const uint8_t *)from + size <= input->data + input->size);

   /* A fault also maps the pages around it, some of which had already been released. */
   const size_t offset = (const uint8_t *)from - input->data;
   const size_t first = (offset - MIN2(offset, HUGE_PAGE)) / HUGE_PAGE * HUGE_PAGE;

   madvise((uint8_t *)input->data + first, offset + size - first, MADV_DONTNEED);
   progress_advance(size);
}

void
input_expect_another_pass(const struct input *input)
{
   progress_expect("reading", input->size);
}
