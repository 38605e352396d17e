/* SPDX-License-Identifier: MIT */
#include "tool.h"

#include <getopt.h>
#include <stdarg.h>
#include <string.h>

char *
format_list(const char *format, va_list arguments)
{
   char *text;

   need_memory(vasprintf(&text, format, arguments) >= 0);
   return text;
}

char *
format(const char *format, ...)
{
   va_list arguments;

   va_start(arguments, format);
   char *text = format_list(format, arguments);
   va_end(arguments);
   return text;
}

void *
allocate(size_t size)
{
   void *memory = calloc(1, MAX2(size, 1));
   need_memory(memory);
   return memory;
}

int
bad_option(char **argv, int getopt_result)
{
   const char *word = argv[optind - 1];
   const char letter[] = {'-', (char)optopt, '\0'};

   gt_message(getopt_result == ':' ? "%s needs a value; see 'gputap %s --help'"
                                   : "unknown option %s; see 'gputap %s --help'",
              optopt && strncmp(word, "--", 2) != 0 ? letter : word, argv[0]);
   return EXIT_UNUSABLE;
}

void
append(char **list, const char *separator, const char *item_format, ...)
{
   va_list arguments;

   va_start(arguments, item_format);
   char *item = format_list(item_format, arguments);
   va_end(arguments);

   char *longer = format("%s%s%s", *list, **list ? separator : "", item);
   free(*list);
   free(item);
   *list = longer;
}
