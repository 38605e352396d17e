/* SPDX-License-Identifier: MIT */
#include "record/roster.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "record/parts.h"
#include "record/strays.h"
#include "tool.h"
#include "util/channel.h"
#include "util/patience.h"
#include "util/roll.h"

/* Most programs are short, so the first rounds come quickly. */
#define FIRST_PERIOD (2 * GT_MS)
#define LAST_PERIOD (100 * GT_MS)

/* For a process that the same signal is ending as the program. */
#define GRACE (100 * GT_MS)

struct member {
   int connection; /* -1 once the process has mapped its mailbox */
   int mailbox;    /* -1 until it has asked for one */
   uint32_t part;
   char name[sizeof(((struct gt_roll_request *)0)->name)];
};

enum {
   LISTENER_ABSTRACT,
   LISTENER_IN_FOLDER,
   ENDING,
   OWN_FDS
};

struct roster {
   pthread_t thread;
   const char *folder;
   struct gt_roll_key key;
   int fds[OWN_FDS], gpus;
   uint32_t next_part;
   bool is_incomplete;
   GT_ARRAY(struct member) members;
   struct strays strays;
   struct gaps gaps;
};

/* Of `size` bytes if the file-size limit allows, or else of `least`; or -1. */
static int
create_memory(size_t size, size_t least)
{
   const int fd = memfd_create("gputap", MFD_CLOEXEC | MFD_ALLOW_SEALING);

   if (fd < 0 || ((ftruncate(fd, (off_t)size) == 0 || ftruncate(fd, (off_t)least) == 0) &&
                  fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0))
      return fd;
   close(fd);
   return -1;
}

static void
answer(struct roster *roster, struct member *member)
{
   struct gt_roll_request request;
   struct gt_roll_reply reply = {0};
   struct ucred peer = {0};

   if (!gt_channel_receive(member->connection, &request, sizeof(request), NULL, 0) ||
       memcmp(request.password, roster->key.request, GT_ROLL_WORD) != 0)
      return;

   getsockopt(member->connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
   strays_exclude(&roster->strays, peer.pid);
   snprintf(member->name, sizeof(member->name), "%.*s", (int)sizeof(request.name) - 1,
            request.name);
   if (request.is_recorder) {
      gaps_add(&roster->gaps, GAP_UNTRACED, 1,
               "program that an inner 'gputap record' took for its own trace");
      return;
   }

   const int part = parts_add(roster->folder, &roster->next_part);
   if (part < 0) {
      gaps_add(&roster->gaps, GAP_UNWRITABLE, 1, "process %s, whose part could not be created: %m",
               member->name);
      roster->is_incomplete = true;
      return;
   }

   member->part = reply.part = roster->next_part++;
   member->mailbox = create_memory(GT_MAILBOX_SIZE + 2 * GT_BUFFER_SIZE, GT_MAILBOX_SIZE);
   reply.pid = peer.pid;
   memcpy(reply.password, roster->key.reply, GT_ROLL_WORD);

   const int fds[GT_ROLL_FDS] = {part, member->mailbox, roster->gpus};
   gt_channel_send(member->connection, &reply, sizeof(reply), fds,
                   member->mailbox < 0 ? GT_ROLL_MAILBOX
                   : roster->gpus < 0  ? GT_ROLL_GPUS
                                       : GT_ROLL_FDS);
   close(part);
}

/* The kernel refuses this seal while anyone has the memory mapped. So it shows exec() too. */
static bool
is_over(const struct member *member)
{
   return member->connection < 0 &&
          (member->mailbox < 0 || fcntl(member->mailbox, F_ADD_SEALS, F_SEAL_WRITE) == 0);
}

/* Appends what the part lacks of a buffer. False and errno if it cannot. */
static bool
salvage(const struct member *member, int part, const struct gt_mailbox *mailbox, unsigned index)
{
   static char bytes[GT_BUFFER_SIZE];
   const uint64_t offset = mailbox->blocks[index].offset, size = mailbox->blocks[index].size;
   const uint64_t length = lseek(part, 0, SEEK_END);

   /* Without room for the buffers, the mailbox is on its own. */
   if (lseek(member->mailbox, 0, SEEK_END) == GT_MAILBOX_SIZE || size > GT_BUFFER_SIZE ||
       length < offset || length >= offset + size)
      return true;

   const size_t rest = offset + size - length;
   const off_t from = GT_MAILBOX_SIZE + (off_t)index * GT_BUFFER_SIZE + (off_t)(length - offset);
   errno = ENOSPC;
   return pread(member->mailbox, bytes, rest, from) == (ssize_t)rest &&
          pwrite(part, bytes, rest, (off_t)length) == (ssize_t)rest;
}

static bool
complete_part(const struct roster *roster, const struct member *member,
              const struct gt_mailbox *mailbox)
{
   char *path = parts_path(roster->folder, member->part);
   const int part = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
   const unsigned older = mailbox->blocks[1].offset < mailbox->blocks[0].offset;
   const bool is_complete =
      part >= 0 && salvage(member, part, mailbox, older) && salvage(member, part, mailbox, !older);

   if (part >= 0)
      close(part);
   free(path);
   return is_complete;
}

static void
dismiss(struct roster *roster, const struct member *member, bool is_running)
{
   struct gt_mailbox mailbox;

   if (member->connection >= 0)
      close(member->connection);
   if (member->mailbox < 0)
      return;

   if (pread(member->mailbox, &mailbox, sizeof(mailbox), 0) != sizeof(mailbox) ||
       (!mailbox.is_incomplete && !complete_part(roster, member, &mailbox)))
      mailbox.is_incomplete = true;
   close(member->mailbox);

   roster->is_incomplete |= mailbox.is_incomplete;
   if (mailbox.is_incomplete && !mailbox.has_last_word)
      gaps_add(&roster->gaps, GAP_UNWRITABLE, 1,
               "process %s, from where its part could take no more", member->name);

   if (is_running)
      gaps_add(&roster->gaps, GAP_CUT, 1,
               "process %s, which outlived the program and was cut off there; --wait waits for it",
               member->name);
   else if (mailbox.begun > mailbox.written && mailbox.is_exiting)
      gaps_add(&roster->gaps, GAP_UNFINISHED, mailbox.begun - mailbox.written,
               "batches, commands or events that %s had not written by the end of its exit",
               member->name);
   else if (mailbox.begun > mailbox.written)
      gaps_add(
         &roster->gaps, GAP_SUDDEN_END, mailbox.begun - mailbox.written,
         "batches or commands that %s had in flight when it was killed, or called _exit or exec",
         member->name);
}

/* Returns whether any are left. */
static bool
dismiss_those_over(struct roster *roster)
{
   for (uint32_t i = roster->members.count; i-- > 0;) {
      if (is_over(&roster->members.items[i])) {
         dismiss(roster, &roster->members.items[i], false);
         roster->members.items[i] = roster->members.items[--roster->members.count];
      }
   }
   return roster->members.count;
}

/* Deals with what comes within the time. False once the run is over. */
static bool
serve(struct roster *roster, uint64_t time)
{
   const uint32_t count = roster->members.count;
   struct pollfd *fds = allocate((OWN_FDS + count) * sizeof(*fds));

   for (uint32_t i = 0; i < OWN_FDS + count; i++)
      fds[i] = (struct pollfd){
         i < OWN_FDS ? roster->fds[i] : roster->members.items[i - OWN_FDS].connection, POLLIN};

   const struct timespec timeout = gt_timespec(time);
   ppoll(fds, OWN_FDS + count, &timeout, NULL);

   for (uint32_t i = 0; i < count; i++) {
      struct member *member = &roster->members.items[i];
      const bool had_asked = member->mailbox >= 0;

      if (fds[OWN_FDS + i].revents && !had_asked)
         answer(roster, member);
      if (fds[OWN_FDS + i].revents && (had_asked || member->mailbox < 0)) {
         close(member->connection);
         member->connection = -1;
      }
   }

   for (unsigned i = 0; i < ENDING; i++) {
      for (int fd; fds[i].revents && (fd = accept4(fds[i].fd, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
         need_memory(gt_array_push(&roster->members, (struct member){fd, -1}));
   }

   const bool goes_on = !fds[ENDING].revents;
   free(fds);
   return goes_on;
}

static void *
run(void *data)
{
   struct roster *roster = data;
   uint64_t period = FIRST_PERIOD, now = gt_now(), due = now + period;

   while (serve(roster, due - now)) {
      if ((now = gt_now()) < due)
         continue;

      dismiss_those_over(roster);
      strays_look(&roster->strays);
      period = MIN2(period + period / 8, LAST_PERIOD);
      now = gt_now();
      due = now + period;
   }
   return NULL;
}

static bool
listen_under_new_key(struct roster *roster)
{
   uint64_t words[3];
   char text[sizeof(roster->key)] = "";

   if (getrandom(words, sizeof(words), 0) != sizeof(words))
      return false;

   snprintf(text, sizeof(text), "%016jx%016jxgputap-%016jx", (uintmax_t)words[0],
            (uintmax_t)words[1], (uintmax_t)words[2]);
   memcpy(&roster->key, text, sizeof(text));
   roster->fds[LISTENER_ABSTRACT] = gt_channel_open(NULL, roster->key.socket, true);

   /* Not every file system can hold a socket. */
   roster->fds[LISTENER_IN_FOLDER] = gt_channel_open(roster->folder, GT_ROLL_SOCKET, true);
   return MAX2(roster->fds[LISTENER_ABSTRACT], roster->fds[LISTENER_IN_FOLDER]) >= 0 &&
          setenv(GT_ROLL_VARIABLE, text, true) == 0;
}

static void
free_roster(struct roster *roster)
{
   close(roster->gpus);
   gt_array_finish(&roster->members);
   strays_finish(&roster->strays);
   free(roster);
}

static void
stop_listening(struct roster *roster)
{
   for (unsigned i = 0; i < OWN_FDS; i++) {
      close(roster->fds[i]);
      roster->fds[i] = -1;
   }
}

struct roster *
roster_create(const char *folder)
{
   struct roster *roster = allocate(sizeof(*roster));
   *roster = (struct roster){.folder = folder, .fds = {-1, -1, eventfd(0, EFD_CLOEXEC)}};

   /* The main thread waits for the signals. */
   sigset_t all, before;
   sigfillset(&all);
   pthread_sigmask(SIG_SETMASK, &all, &before);

   struct rlimit limit;
   getrlimit(RLIMIT_FSIZE, &limit);
   roster->gpus = limit.rlim_cur >= sizeof(struct gt_gpu_table)
                     ? create_memory(sizeof(struct gt_gpu_table), 0)
                     : -1;

   int error = roster->fds[ENDING] >= 0 && listen_under_new_key(roster) ? 0 : errno;
   if (!error) {
      strays_init(&roster->strays, folder);
      error = pthread_create(&roster->thread, NULL, run, roster);
   }
   pthread_sigmask(SIG_SETMASK, &before, NULL);
   if (!error)
      return roster;

   gt_message("cannot listen for the program's processes: %s; one that ends suddenly may lose its "
              "last work unnoticed",
              strerror(error));
   unsetenv(GT_ROLL_VARIABLE);
   stop_listening(roster);
   free_roster(roster);
   return NULL;
}

static bool
all_have_ended(struct roster *roster)
{
   serve(roster, 0);
   return !dismiss_those_over(roster);
}

bool
roster_destroy(struct roster *roster, struct gaps *gaps)
{
   if (!roster)
      return false;

   eventfd_write(roster->fds[ENDING], 1);
   pthread_join(roster->thread, NULL);
   stop_listening(roster);

   if (!GT_AWAIT(all_have_ended(roster), GRACE)) {
      gt_array_foreach(member, &roster->members) {
         if (member->mailbox >= 0 && pwrite(member->mailbox, &(unsigned){true}, sizeof(unsigned),
                                            offsetof(struct gt_mailbox, is_cut)) < 0)
            gt_message("cannot stop the tracing of %s: %m", member->name);
      }

      /* A process that has just missed the news changes its buffers once more. */
      usleep(GRACE / GT_US / 4);
      gt_array_foreach(member, &roster->members)
         dismiss(roster, member, true);
   }

   const bool is_incomplete = roster->is_incomplete;
   *gaps = roster->gaps;
   strays_report(&roster->strays, gaps);
   free_roster(roster);
   return is_incomplete;
}
