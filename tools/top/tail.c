/* SPDX-License-Identifier: MIT */
#include "top/tail.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clock/host.h"
#include "formats/trace/boot.h"
#include "record/gaps.h"
#include "tool.h"

#define STALE_SECONDS 5

/* How long a process that cannot be seen from here may be idle before it is taken to have ended. */
#define UNSEEN_PATIENCE (10 * GT_SECOND)

/* A packet's place in its process's output, which is the same in every file that holds it. */
struct packet_place {
   uint64_t segment; /* the time of its snapshot */
   uint64_t index;
};

struct tail {
   struct meter_feed feed;
   struct gt_trace_visitor visitor;
   char *path;

   /* Of the file that has the path now. */
   int fd;
   struct stat status;
   uint64_t offset;
   struct trace_reader *reader;
   struct packet_place place;
   struct gt_boot boot;
   const char *fault;              /* why it will yield nothing more, or NULL */
   struct gt_read_process process; /* the first in it; its pid is 0 until there is one */
   char process_name[GT_READ_MAX_TEXT];

   struct packet_place furthest;
   uint64_t grew_at; /* 0: not since it was opened */
   bool is_on_this_boot, was_seen_alive;
};

static void
follow_clock(struct tail *tail)
{
   const struct gt_boot here = gt_boot_here();

   tail->is_on_this_boot = gt_boot_is_same(&tail->boot, &here);
   tail->feed.shift = gt_boot_shift(&tail->boot, &here);
}

static void
take_process(void *feed, const struct gt_read_process *process)
{
   struct tail *tail = container_of(feed, struct tail, feed);

   if (!tail->process.pid) {
      snprintf(tail->process_name, sizeof(tail->process_name), "%s", process->name);
      tail->process = (struct gt_read_process){process->sequence, process->pid, tail->process_name};
   }
}

static void
take_instant(void *feed, const struct gt_read_instant *instant)
{
   struct tail *tail = container_of(feed, struct tail, feed);

   if (strcmp(instant->name, GT_EVENT_MACHINE) == 0) {
      gt_boot_read_id(&tail->boot, instant);
      follow_clock(tail);
   }
   meter_visitor.instant(feed, instant);
}

static void
take_loss(void *feed, const struct gt_read_loss *loss)
{
   if (strcmp(loss->reason, GAP_UNWRITABLE) == 0)
      container_of(feed, struct tail, feed)->fault = "could not be written";
}

static bool
is_after(struct packet_place a, struct packet_place b)
{
   return a.segment != b.segment ? a.segment > b.segment : a.index > b.index;
}

static bool
take_packet(void *data, const struct gt_packet *packet)
{
   struct tail *tail = data;
   const struct pb_field snapshot = pb_find(packet->bytes, PB_PACKET_CLOCK_SNAPSHOT);

   if (snapshot.id) {
      gt_boot_read_clocks(&tail->boot, snapshot.bytes);
      follow_clock(tail);
      tail->place = (struct packet_place){tail->boot.monotonic};
   }
   tail->place.index++;

   tail->feed.is_repeat = !is_after(tail->place, tail->furthest);
   if (!tail->feed.is_repeat)
      tail->furthest = tail->place;
   return gt_trace_reader_visit(tail->reader, packet);
}

static void
let_go(struct tail *tail)
{
   if (tail->reader) {
      gt_trace_reader_destroy(tail->reader);
      close(tail->fd);
   }
}

/* Starts on the file that has the path now. False and errno, with the old one kept. */
static bool
take_hold(struct tail *tail)
{
   const int fd = open(tail->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
   if (fd < 0)
      return false;

   let_go(tail);
   tail->fd = fd;
   fstat(fd, &tail->status);
   tail->offset = tail->process.pid = 0;
   tail->reader = gt_trace_reader_create(tail->path, &tail->visitor, &tail->feed);
   tail->place = (struct packet_place){0};
   tail->fault = NULL;
   return true;
}

struct tail *
tail_open(const char *path, struct meter *meter)
{
   struct tail *tail = allocate(sizeof(*tail));

   tail->feed.meter = meter;
   tail->visitor = meter_visitor;
   tail->visitor.process = take_process;
   tail->visitor.instant = take_instant;
   tail->visitor.loss = take_loss;
   tail->path = format("%s", path);
   if (take_hold(tail))
      return tail;

   tail_close(tail);
   return NULL;
}

void
tail_close(struct tail *tail)
{
   let_go(tail);
   free(tail->path);
   free(tail);
}

/* Returns whether it got any further. */
static bool
read_on(struct tail *tail)
{
   const uint64_t offset = tail->offset;
   const off_t size = tail->status.st_size;

   fstat(tail->fd, &tail->status);
   if (tail->status.st_size != size)
      tail->grew_at = gt_now();
   if (!tail->fault && (uint64_t)tail->status.st_size > offset &&
       !gt_packets_walk_further(tail->fd, &tail->offset, take_packet, tail))
      tail->fault = "is damaged or cannot be read";
   return tail->offset > offset;
}

bool
tail_read(struct tail *tail)
{
   /* Asked first, so that the old file is then read to its very end. */
   struct stat named;
   const bool is_replaced =
      stat(tail->path, &named) == 0 &&
      (named.st_ino != tail->status.st_ino || (uint64_t)named.st_size < tail->offset);

   if (read_on(tail))
      return is_replaced || (uint64_t)tail->status.st_size > tail->offset;
   if (!is_replaced || !take_hold(tail))
      return false;

   tail->grew_at = gt_now();
   read_on(tail);
   return true;
}

/* A process that started after the file did has merely got the same pid. */
static bool
process_lives(uint32_t pid, uint64_t boottime)
{
   char *path = format("/proc/%u/stat", pid), line[1024] = "";
   FILE *file = fopen(path, "re");

   free(path);
   if (!file)
      return false;
   line[fread(line, 1, sizeof(line) - 1, file)] = '\0';
   fclose(file);

   /* The name may hold anything. The fields that follow it are numbered as in proc(5). */
   char *rest = strrchr(line, ')');
   const char *fields[23] = {0};
   for (unsigned i = 2; i < ARRAY_SIZE(fields); i++)
      fields[i] = strsep(&rest, " ");
   if (!fields[22])
      return false;

   const bool has_threads = *fields[3] != 'Z' || strtoul(fields[20], NULL, 10) > 1;
   return has_threads &&
          strtoull(fields[22], NULL, 10) <= boottime / (GT_SECOND / sysconf(_SC_CLK_TCK));
}

bool
tail_is_active(struct tail *tail)
{
   if (tail->is_on_this_boot && tail->process.pid &&
       process_lives(tail->process.pid, tail->boot.boottime))
      return tail->was_seen_alive = true;
   return !tail->was_seen_alive && tail->grew_at && gt_now() - tail->grew_at < UNSEEN_PATIENCE;
}

void
tail_report(const struct tail *tail, bool is_active)
{
   if (is_active && tail->process.pid)
      meter_add_living(tail->feed.meter, &tail->process);

   /* In every second, or the process would look idle. */
   if (tail->fault) {
      char *text = format("the rest of %s, which %s", tail->path, tail->fault);
      meter_add_loss(tail->feed.meter, text);
      free(text);
   }
}

bool
file_time_is_stale(struct timespec modified)
{
   return llabs((long long)time(NULL) - modified.tv_sec) > STALE_SECONDS;
}

bool
tail_is_stale(const struct tail *tail)
{
   return file_time_is_stale(tail->status.st_mtim);
}
