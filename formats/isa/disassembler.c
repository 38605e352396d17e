/* SPDX-License-Identifier: MIT */
#include "formats/isa/disassembler.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEWEST_LLVM 40
#define OLDEST_LLVM 11

/* After so many instructions on which LLVM has crashed, the rest stay without text. */
#define MAX_CRASHES 8

/* The machines are those of LLVM's AMDGPU manual. Chips of one instruction set share a row. */
static const struct {
   uint8_t machines[8];
   struct isa_target target;
} targets[] = {
   {{0x28, 0x29, 0x2a, 0x2b, 0x3c}, {"gfx803", NULL, 8}},
   {{0x2c, 0x2d, 0x31, 0x32, 0x51}, {"gfx900", NULL, 9}},
   {{0x2e, 0x2f}, {"gfx906", NULL, 9}},
   {{0x30}, {"gfx908", NULL, 9}},
   {{0x3f}, {"gfx90a", NULL, 9}},
   {{0x40, 0x4b, 0x4c, 0x5f}, {"gfx942", "gfx940", 9}},
   {{0x4f}, {"gfx950", "gfx942", 9}},
   {{0x33, 0x34, 0x35, 0x42, 0x52}, {"gfx1012", NULL, 10}},
   {{0x36, 0x37, 0x38, 0x39, 0x3d, 0x3e, 0x45, 0x53}, {"gfx1030", NULL, 10}},
   {{0x41, 0x44, 0x46, 0x47, 0x54}, {"gfx1100", NULL, 11}},
   {{0x43, 0x4a, 0x55, 0x58}, {"gfx1150", "gfx1100", 11}},
   {{0x48, 0x4e, 0x59}, {"gfx1200", NULL, 12}},
};

const struct isa_target *
isa_target_of_machine(unsigned machine)
{
   for (unsigned i = 0; machine && i < ARRAY_SIZE(targets); i++) {
      if (memchr(targets[i].machines, (int)machine, sizeof(targets[i].machines)))
         return &targets[i].target;
   }
   return NULL;
}

const struct isa_target *
isa_target_of_generation(unsigned major, unsigned minor)
{
   static const uint8_t machines[][2] = {
      {0x28, 0x28}, {0x2c, 0x2c}, {0x33, 0x36}, {0x41, 0x43}, {0x48, 0x48},
   };

   assert(major >= 8 && major - 8 < ARRAY_SIZE(machines));
   return isa_target_of_machine(machines[major - 8][minor >= 3]);
}

/* The child. It writes a line as it finds LLVM, as that accepts the chip, and for each text. */

struct llvm_request {
   const char *chip;
   bool is_rdna, is_wave64;
   struct isa_text *texts;
   size_t count;
};

/* NULL unless the library is an LLVM with the AMDGPU target. */
static void *
try_library(const char *name)
{
   void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);

   if (library && !dlsym(library, "LLVMInitializeAMDGPUDisassembler")) {
      dlclose(library);
      return NULL;
   }
   return library;
}

/* The newest knows the most chips. Its name changed with release 18, and differs by distribution.
 */
static void *
open_llvm(void)
{
   const char *wanted = getenv(ISA_LLVM_VARIABLE);
   void *library = NULL;

   if (wanted && *wanted)
      return try_library(wanted);

   for (int version = NEWEST_LLVM; version >= OLDEST_LLVM && !library; version--) {
      char names[3][32];

      snprintf(names[0], sizeof(*names), "libLLVM.so.%d.1", version);
      snprintf(names[1], sizeof(*names), "libLLVM-%d.so.1", version);
      snprintf(names[2], sizeof(*names), "libLLVM-%d.so", version);
      for (unsigned i = 0; i < ARRAY_SIZE(names) && !library; i++)
         library = try_library(names[i]);
   }
   return library;
}

static void *
need_symbol(void *library, const char *name)
{
   void *symbol = dlsym(library, name);
   if (!symbol)
      _exit(EXIT_FAILURE);
   return symbol;
}

static void *
create_context(void *library, const struct llvm_request *request)
{
   void *(*create)(const char *triple, const char *chip, const char *features, void *info, int tag,
                   void *get_operand, void *get_symbol) =
      need_symbol(library, "LLVMCreateDisasmCPUFeatures");
   const char *features = !request->is_rdna    ? ""
                          : request->is_wave64 ? "-wavefrontsize32,+wavefrontsize64"
                                               : "+wavefrontsize32,-wavefrontsize64";

   ((void (*)(void))need_symbol(library, "LLVMInitializeAMDGPUTargetInfo"))();
   ((void (*)(void))need_symbol(library, "LLVMInitializeAMDGPUTargetMC"))();
   ((void (*)(void))need_symbol(library, "LLVMInitializeAMDGPUDisassembler"))();
   return create("amdgcn-amd-amdhsa", request->chip, features, NULL, 0, NULL, NULL);
}

static void
print_texts(const struct llvm_request *request, FILE *out)
{
   void *library = open_llvm();
   if (!library)
      return;
   fputs("found\n", out);

   size_t (*disassemble)(void *context, const uint8_t *code, uint64_t size, uint64_t address,
                         char *text, size_t room) = need_symbol(library, "LLVMDisasmInstruction");
   void *context = create_context(library, request);
   if (!context)
      return;
   fputs("accepted\n", out);

   for (size_t i = 0; i < request->count; i++) {
      const struct tt_bytes code = request->texts[i].code;
      char text[512] = "";

      if (disassemble(context, code.data, code.size, 0, text, sizeof(text)) != code.size)
         *text = '\0';

      const char *start = text + strspn(text, " \t");
      int length = (int)strcspn(start, "\n");
      while (length && start[length - 1] == ' ')
         length--;
      fprintf(out, "%.*s\n", length, start);
   }
}

static void
leave(int signal_number)
{
   _exit(EXIT_FAILURE);
}

/* A crash must print nothing, dump no core, and flush none of the parent's output. */
static _Noreturn void
run_child(const struct llvm_request *request, int pipe_end)
{
   static const int crashes[] = {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
   FILE *out = fdopen(fcntl(pipe_end, F_DUPFD, STDERR_FILENO + 1), "w");
   const int nowhere = open("/dev/null", O_WRONLY);

   if (!out || nowhere < 0 || dup2(nowhere, STDOUT_FILENO) < 0 || dup2(nowhere, STDERR_FILENO) < 0)
      _exit(EXIT_FAILURE);
   for (unsigned i = 0; i < ARRAY_SIZE(crashes); i++)
      signal(crashes[i], leave);

   setlinebuf(out);
   print_texts(request, out);
   _exit(EXIT_SUCCESS);
}

/* The parent */

/* Allocated and without its end; NULL after the last whole line. */
static char *
read_line(FILE *in)
{
   char *line = NULL;
   size_t room = 0;
   const ssize_t length = getline(&line, &room, in);
   char *copy = length > 0 && line[length - 1] == '\n' ? strndup(line, length - 1) : NULL;

   free(line);
   return copy;
}

static bool
skip_line(FILE *in)
{
   char *line = read_line(in);
   const bool is_there = line;

   free(line);
   return is_there;
}

/* Takes what the child has answered out of the request. */
static enum isa_llvm
read_texts(struct llvm_request *request, FILE *in)
{
   if (!skip_line(in))
      return ISA_LLVM_MISSING;
   if (!skip_line(in))
      return ISA_LLVM_TOO_OLD;

   for (char *line; request->count && (line = read_line(in)); request->texts++, request->count--) {
      if (*line)
         request->texts->text = line;
      else
         free(line);
   }
   return ISA_LLVM_USED;
}

static enum isa_llvm
ask_child(struct llvm_request *request)
{
   int ends[2];

   if (pipe2(ends, O_CLOEXEC) != 0)
      return ISA_LLVM_MISSING;

   const pid_t child = fork();
   if (child == 0) {
      close(ends[0]);
      run_child(request, ends[1]);
   }
   close(ends[1]);

   FILE *in = fdopen(ends[0], "r");
   need_memory(in);
   const enum isa_llvm result = read_texts(request, in);
   fclose(in);
   while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
      continue;
   return result;
}

enum isa_llvm
isa_disassemble(const struct isa_target *target, bool is_wave64, struct isa_text *texts,
                size_t count)
{
   struct llvm_request request = {target->chip, target->generation >= 10, is_wave64, texts, count};
   const char *wanted = getenv(ISA_LLVM_VARIABLE);

   if (wanted && strcasecmp(wanted, "none") == 0)
      return ISA_LLVM_MISSING;

   enum isa_llvm result = ask_child(&request);
   if (result == ISA_LLVM_TOO_OLD && target->older) {
      request.chip = target->older;
      result = ask_child(&request);
   }

   for (unsigned i = 0; result == ISA_LLVM_USED && request.count > 1 && i < MAX_CRASHES; i++) {
      request.texts++;
      request.count--;
      ask_child(&request);
   }
   return result;
}
