/* SPDX-License-Identifier: MIT */
#include "top/transcript.h"

#include <fcntl.h>
#include <pty.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "formats/temporary.h"
#include "output/content.h"
#include "tool.h"

#define CHUNK_SIZE 4096

bool
transcript_init(struct transcript *transcript)
{
   struct winsize size = {0};
   struct termios modes;

   ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
   tcgetattr(STDOUT_FILENO, &modes);
   modes.c_oflag &= ~OPOST; /* the real terminal does that later */

   transcript->held = temporary_file();
   if (!transcript->held ||
       openpty(&transcript->master, &transcript->slave, NULL, &modes, &size) != 0) {
      gt_message("cannot hold the program's output, in TMPDIR and a pseudo-terminal: %m; --batch "
                 "needs neither");
      if (transcript->held)
         fclose(transcript->held);
      return false;
   }

   fcntl(transcript->master, F_SETFL, O_NONBLOCK);
   fcntl(transcript->master, F_SETFD, FD_CLOEXEC);
   fcntl(transcript->slave, F_SETFD, FD_CLOEXEC);
   return true;
}

bool
transcript_take(struct transcript *transcript)
{
   FILE *out = transcript->held ? transcript->held : stdout;
   char chunk[CHUNK_SIZE];
   const ssize_t size = read(transcript->master, chunk, sizeof(chunk));

   if (size > 0) {
      fwrite(chunk, 1, size, out);
      fflush(out);
   }
   return size > 0;
}

void
transcript_release(struct transcript *transcript)
{
   char chunk[CHUNK_SIZE];

   if (!transcript->held)
      return;

   const bool is_whole = !ferror(transcript->held);
   rewind(transcript->held);
   for (size_t size; (size = fread(chunk, 1, sizeof(chunk), transcript->held));)
      fwrite(chunk, 1, size, stdout);
   fflush(stdout);

   if (!is_whole)
      gt_message("some of the program's output is missing, because TMPDIR had no room for it");
   fclose(transcript->held);
   transcript->held = NULL;
}

void
transcript_finish(struct transcript *transcript)
{
   /* More than the kernel buffers. A daemon that the program left behind may write for ever. */
   for (unsigned i = 0; i < 256 && transcript_take(transcript); i++)
      continue;

   transcript_release(transcript);
   close(transcript->master);
   close(transcript->slave);
}

/* In place. Drops colours and cursor movements, and what a carriage return has overwritten. */
static void
flatten(char *line)
{
   char *out = line;

   for (const char *at = line; *at; at++) {
      if (at[0] == '\033' && at[1] == '[') {
         at += 1 + strspn(at + 2, "0123456789;:?");
         at += at[1] != '\0';
      } else if (*at == '\r') {
         out = at[1] ? line : out;
      } else {
         *out++ = (char)(*at == '\t' ? ' ' : *at);
      }
   }
   *out = '\0';
}

char *
transcript_last_lines(const struct transcript *transcript, unsigned count)
{
   char chunk[CHUNK_SIZE + 1], *lines = format("%s", "");
   const off_t end = ftello(transcript->held);
   const ssize_t got =
      pread(fileno(transcript->held), chunk, CHUNK_SIZE, MAX2(end - CHUNK_SIZE, 0));
   const ssize_t size = got > 0 ? got - (chunk[got - 1] == '\n') : 0;
   char *rest = chunk + size;

   *rest = '\0';
   while (rest > chunk && (rest[-1] != '\n' || --count))
      rest--;

   for (char *line; size && (line = strsep(&rest, "\n"));) {
      flatten(line);
      char *text = text_for_terminal(line);
      append(&lines, "", "%s\n", text);
      free(text);
   }
   return lines;
}
