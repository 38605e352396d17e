/* SPDX-License-Identifier: MIT */

/* Plugs the device in, and keeps what the processes on it share. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fake.h"

#define STATE_SLOT_SIZE 4096l
#define STATE_SLOTS 3
#define MAX_DESCRIPTORS 1024

const struct chip *chip;
static struct stat memory_file;
static int state_fd;
static char *state;

bool
has_quirk(const char *name)
{
   const char *quirk = getenv("FAKE_AMDGPU_QUIRK");
   return quirk && strcmp(quirk, name) == 0;
}

void *
shared_state(unsigned slot)
{
   return state + slot * STATE_SLOT_SIZE;
}

static void
open_state(void)
{
   const char *path = getenv("FAKE_AMDGPU_STATE");

   state_fd =
      path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : memfd_create("state", MFD_CLOEXEC);
   if (ftruncate(state_fd, STATE_SLOTS * STATE_SLOT_SIZE) != 0)
      fail("no state");
   state =
      mmap(NULL, STATE_SLOTS * STATE_SLOT_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, state_fd, 0);
}

struct owner
this_owner(void)
{
   return (struct owner){getpid(), memory_file.st_ino};
}

bool
owner_is_alive(struct owner owner)
{
   return kill(owner.pid, 0) == 0;
}

bool
owner_is_kept(struct owner owner)
{
   struct stat file;

   for (int fd = 0; fd < MAX_DESCRIPTORS; fd++) {
      if (fstat(fd, &file) == 0 && file.st_dev == memory_file.st_dev && file.st_ino == owner.file)
         return true;
   }
   return false;
}

static void
check_at_exit(int status, void *data)
{
   jobs_finish();
   trace_check_exit();
}

static __attribute__((constructor)) void
plug_in(void)
{
   static struct card card;
   const char *name = getenv("FAKE_AMDGPU");
   if (!name)
      return;

   chip = chip_find(name);
   fstat(kernel_memory_fd(), &memory_file);
   card = (struct card){"amdgpu", 0x1002, chip->pci_id, chip->pci_revision};
   node_plug_in(&card);
   open_state();

   /* Registered this early, and not with atexit(), it runs after every library's destructor. */
   on_exit(check_at_exit, NULL);
}

/* Each process has a node of its own, and yet a lock on it must keep the others out. */
EXPORT int
flock(int fd, int operation)
{
   return (int)syscall(SYS_flock, node_is_open_as(fd) ? state_fd : fd, operation);
}
