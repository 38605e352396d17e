/* SPDX-License-Identifier: MIT */
#include "record/roster.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "record/child.h"
#include "record/parts.h"
#include "record/salvage.h"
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
   unsigned snapshots; /* that it has asked for */
   char name[sizeof(((struct gt_roll_request *)0)->name)];
};

struct former_member {
   uint32_t part;
   uint64_t ended;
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
   const struct gt_options *options;
   struct snapshots *snapshots;
   struct gt_roll_key key;
   int fds[OWN_FDS], gpus;
   uint32_t next_part;
   struct roster_outcome outcome;
   GT_ARRAY(struct member) members;
   GT_ARRAY(struct former_member) former; /* whose parts --keep-last will drop, oldest first */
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

/* There is no reply if it fails. */
static void
look_after_copy(const struct roster *roster, const struct member *member,
                const struct gt_roll_request *request, const struct gt_roll_reply *reply)
{
   const unsigned slot = request->slot % GT_COPIES;
   const bool creates = request->wish == GT_ROLL_CREATE_COPY;
   const int copy = creates ? parts_create_copy(roster->folder, request->part, slot) : -1;

   if (creates ? copy >= 0 : parts_promote_copy(roster->folder, request->part, slot))
      gt_channel_send(member->connection, reply, sizeof(*reply), &copy, creates);
   if (copy >= 0)
      close(copy);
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

   memcpy(reply.password, roster->key.reply, GT_ROLL_WORD);
   if (request.wish == GT_ROLL_CREATE_COPY || request.wish == GT_ROLL_PROMOTE_COPY) {
      look_after_copy(roster, member, &request, &reply);
      return;
   }

   getsockopt(member->connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
   strays_exclude(&roster->strays, peer.pid);
   snprintf(member->name, sizeof(member->name), "%.*s", (int)sizeof(request.name) - 1,
            request.name);
   if (request.wish == GT_ROLL_RECORD) {
      gaps_add(&roster->gaps, GAP_UNTRACED, 1,
               "program that an inner 'gputap record' took for its own trace");
      return;
   }

   const int part = parts_add(roster->folder, &roster->next_part);
   if (part < 0) {
      gaps_add(&roster->gaps, GAP_UNWRITABLE, 1, "process %s, whose part could not be created: %m",
               member->name);
      roster->outcome.is_incomplete = true;
      return;
   }

   member->part = reply.part = roster->next_part++;
   member->mailbox = create_memory(GT_MAILBOX_SIZE + 2 * GT_BUFFER_SIZE, GT_MAILBOX_SIZE);
   reply.pid = peer.pid;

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

/* Acts on what the process asks for. False if it has no mailbox. */
static bool
read_mail(struct roster *roster, struct member *member, struct gt_mailbox *mailbox)
{
   if (pread(member->mailbox, mailbox, sizeof(*mailbox), 0) != sizeof(*mailbox))
      return false;

   if (mailbox->snapshots != member->snapshots) {
      member->snapshots = mailbox->snapshots;
      mailbox->snapshot_cause[GT_CAUSE_SIZE - 1] = '\0';
      snapshots_ask(roster->snapshots, mailbox->snapshot_cause);
   }
   if (mailbox->has_hung && !roster->outcome.has_hung) {
      roster->outcome.has_hung = true;
      child_doom();
   }
   return true;
}

/* The end of the run is when a process was last traced, even if a script goes on after it. */
static void
drop_old_parts(struct roster *roster, uint64_t end)
{
   const uint64_t kept = GT_COPIES * gt_segment_length(roster->options);
   uint32_t count = 0;

   roster->outcome.kept_from = MAX2(roster->outcome.kept_from, end - MIN2(kept, end));
   while (count < roster->former.count &&
          roster->former.items[count].ended < roster->outcome.kept_from)
      parts_drop(roster->folder, roster->former.items[count++].part, false);

   roster->former.count -= count;
   if (count)
      memmove(roster->former.items, roster->former.items + count,
              roster->former.count * sizeof(*roster->former.items));
}

static void
dismiss(struct roster *roster, struct member *member, bool is_running)
{
   struct gt_mailbox mailbox = {0};

   if (member->connection >= 0)
      close(member->connection);
   if (member->mailbox < 0)
      return;

   char *path = parts_path(roster->folder, member->part);
   if (!read_mail(roster, member, &mailbox) ||
       (!mailbox.is_incomplete && !salvage_part(path, member->mailbox, &mailbox)))
      mailbox.is_incomplete = true;
   close(member->mailbox);
   free(path);

   if (roster->options->keep_last_ns) {
      parts_drop(roster->folder, member->part, true);
      need_memory(gt_array_push(&roster->former, (struct former_member){member->part, gt_now()}));
      drop_old_parts(roster, mailbox.alive_at);
   }

   roster->outcome.is_incomplete |= mailbox.is_incomplete;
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
      if (roster->snapshots || roster->options->kills_on_hang) {
         gt_array_foreach(member, &roster->members)
            read_mail(roster, member, &(struct gt_mailbox){0});
      }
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
   gt_array_finish(&roster->former);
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
roster_create(const char *folder, const struct gt_options *options, struct snapshots *snapshots)
{
   struct roster *roster = allocate(sizeof(*roster));
   *roster = (struct roster){
      .folder = folder,
      .options = options,
      .snapshots = snapshots,
      .fds = {-1, -1, eventfd(0, EFD_CLOEXEC)},
   };

   struct rlimit limit;
   getrlimit(RLIMIT_FSIZE, &limit);
   roster->gpus = limit.rlim_cur >= sizeof(struct gt_gpu_table)
                     ? create_memory(sizeof(struct gt_gpu_table), 0)
                     : -1;

   int error = roster->fds[ENDING] >= 0 && listen_under_new_key(roster) ? 0 : errno;
   if (!error) {
      strays_init(&roster->strays, folder);
      error = start_deaf_thread(&roster->thread, run, roster);
   }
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

struct roster_outcome
roster_destroy(struct roster *roster, struct gaps *gaps)
{
   if (!roster)
      return (struct roster_outcome){0};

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

   const struct roster_outcome outcome = roster->outcome;
   *gaps = roster->gaps;
   strays_report(&roster->strays, gaps);
   free_roster(roster);
   return outcome;
}
