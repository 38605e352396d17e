/* SPDX-License-Identifier: MIT */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <strings.h>

#include "decode/formats.h"
#include "decode/view.h"
#include "formats/input.h"
#include "formats/pm4/formats.h"
#include "tool.h"
#include "util/options.h"

/* A buffer can run many times over. Far past this, it is a file made to keep us busy. */
#define LEAST_DWORD_LIMIT (1u << 24)
#define DWORD_LIMIT_PER_BYTE 64

static const char help[] =
   "usage: gputap decode [OPTION...] FILE\n"
   "       gputap decode [OPTION...] --sqtt-streams CHIP\n\n"
   "Lists a command stream in the order in which it runs: address, header, name, detail.\n"
   "FILE is an AUB file, an i915 error state, an xe coredump, or a bare Intel batch or\n"
   "AMD PM4 stream, as bytes or hex text. It may be gzipped, and - is standard input.\n\n"
   "  --json                 write JSON\n"
   "  --stats                count the commands by name\n"
   "  --keep-going           step over a missing target or an undecidable branch\n"
   "  --limit DWORDS         give up after walking this many\n\n"
   "A bare stream:\n"
   "  --address HEX          where it was loaded (default 0)\n"
   "  --buffer HEX=FILE      the bytes of another buffer that it jumps to; may be repeated\n\n"
   "Intel:\n"
   "  --gen GEN              4 to 12.5, xe2, a name such as tgl, or a PCI id such as 0x9a49\n"
   "  --engine NAME          of a bare batch: render (default), compute, copy, video or vebox\n"
   "  --nested on|off        whether a second-level batch can call a third\n"
   "  --genxml DIR           take all names and fields from Mesa's src/intel/genxml\n\n"
   "AMD:\n"
   "  --gfx LEVEL            8 to 12: the file is PM4, with this generation's registers\n"
   "  --sqtt-streams CHIP    list what a thread trace injects on a chip, such as navi31\n"
   "  --shader-engines HEX   a bit for each of its engines that is not fused off\n\n"
   "The exit status is 1 after a finding, such as a loop.";

struct decode_request {
   struct stream_options options;
   GT_ARRAY(struct input) buffers; /* behind options.extras */
   bool wants_json, wants_stats;
   uint64_t dword_limit;
   const char *chip;
   uint64_t live_engines;
};

/* The number must be followed by `last`. */
static bool
parse_number(const char *text, int base, char last, uint64_t *value)
{
   char *end;

   errno = 0;
   *value = strtoull(text, &end, base);
   return isxdigit((unsigned char)*text) && end > text && *end == last && !errno;
}

static bool
parse_address(const char *text, char last, uint64_t *address)
{
   const bool is_number = parse_number(text, 16, last, address);

   *address &= STREAM_ADDRESS_MASK;
   return is_number && *address % 4 == 0;
}

static bool
open_file(struct input *input, const char *path)
{
   if (!input_open(input, path))
      return false;
   if (input->is_folder) {
      gt_message("%s is a folder", path);
      input_close(input);
      return false;
   }
   return true;
}

static bool
add_buffer(struct decode_request *request, uint64_t address, const char *path)
{
   struct input input;

   if (!open_file(&input, path))
      return false;
   need_memory(gt_array_push(&request->buffers, input) &&
               gt_array_push(&request->options.extras,
                             (struct stream_extra){address, {input.data, input.size}}));
   return true;
}

static bool
expect(bool is_valid, const char *flag, const char *expected)
{
   if (!is_valid)
      gt_message("--%s %s: expected %s", flag, optarg, expected);
   return is_valid;
}

/* False after a message. */
static bool
take_option(struct decode_request *request, int code, const char *flag)
{
   struct stream_options *options = &request->options;
   uint64_t address;

   switch (code) {
   case 'j':
      request->wants_json = true;
      return true;
   case 's':
      request->wants_stats = true;
      return true;
   case 'k':
      options->keeps_going = true;
      return true;
   case 'l':
      return expect(parse_number(optarg, 10, '\0', &request->dword_limit) && request->dword_limit,
                    flag, "a number above 0");
   case 'a':
      return expect(parse_address(optarg, '\0', &options->address), flag,
                    "an address in hex, a multiple of 4");
   case 'b':
      return expect(parse_address(optarg, '=', &address), flag,
                    "ADDRESS=FILE, with the address in hex and a multiple of 4") &&
             add_buffer(request, address, strchr(optarg, '=') + 1);
   case 'n':
      options->nesting = strcasecmp(optarg, "on") ? STREAM_NESTING_OFF : STREAM_NESTING_ON;
      return expect(!strcasecmp(optarg, "on") || !strcasecmp(optarg, "off"), flag, "on or off");
   case 'E':
      return expect(parse_number(optarg, 16, '\0', &request->live_engines) && request->live_engines,
                    flag, "a mask in hex, such as 0xd");
   case 'g':
      options->gen = optarg;
      return true;
   case 'e':
      options->engine = optarg;
      return true;
   case 'x':
      options->genxml = optarg;
      return true;
   case 'G':
      options->gfx = optarg;
      return true;
   default:
      request->chip = optarg;
      return true;
   }
}

/* Returns an exit status, or -1 to go on. */
static int
parse_arguments(struct decode_request *request, int argc, char **argv)
{
   static const struct option flags[] = {
      {"json", no_argument, NULL, 'j'},
      {"stats", no_argument, NULL, 's'},
      {"keep-going", no_argument, NULL, 'k'},
      {"limit", required_argument, NULL, 'l'},
      {"address", required_argument, NULL, 'a'},
      {"buffer", required_argument, NULL, 'b'},
      {"gen", required_argument, NULL, 'g'},
      {"engine", required_argument, NULL, 'e'},
      {"nested", required_argument, NULL, 'n'},
      {"genxml", required_argument, NULL, 'x'},
      {"gfx", required_argument, NULL, 'G'},
      {"sqtt-streams", required_argument, NULL, 'S'},
      {"shader-engines", required_argument, NULL, 'E'},
      {"help", no_argument, NULL, 'h'},
      {0},
   };

   for (int code, index = 0; (code = getopt_long(argc, argv, ":h", flags, &index)) != -1;) {
      if (code == 'h') {
         puts(help);
         return EXIT_SUCCESS;
      }
      if (code == '?' || code == ':')
         return bad_option(argv, code);
      if (!take_option(request, code, flags[index].name))
         return EXIT_UNUSABLE;
   }

   if (argc - optind != !request->chip)
      gt_message("expected one FILE, or --sqtt-streams CHIP; see 'gputap decode --help'");
   else if (request->options.gen && request->options.gfx)
      gt_message("--gen is for Intel and --gfx for AMD; give one of them");
   else if (request->live_engines && !request->chip)
      gt_message("--shader-engines goes with --sqtt-streams");
   else
      return -1;
   return EXIT_UNUSABLE;
}

static void
set_limit(struct stream_listing *listing, const struct decode_request *request, uint64_t bytes)
{
   gt_array_foreach(buffer, &request->buffers)
      bytes += buffer->size;
   listing->dwords_left = request->dword_limit ? request->dword_limit
                                               : LEAST_DWORD_LIMIT + DWORD_LIMIT_PER_BYTE * bytes;
}

static bool
list_file(const struct decode_request *request, const char *path, struct stream_listing *listing)
{
   struct input input;

   if (!open_file(&input, path))
      return false;

   set_limit(listing, request, input.size);
   const bool usable = decode_input(&input, &request->options, listing);
   if (usable && input.is_cut)
      stream_list_damage(listing, "the gzipped file is damaged or cut short");
   input_close(&input);
   return usable;
}

static bool
list_sqtt_streams(const struct decode_request *request, struct stream_listing *listing)
{
   struct gt_options recording;

   set_limit(listing, request, 0);
   return gt_options_init(&recording) && amd_list_sqtt_streams(request->chip, request->live_engines,
                                                               recording.sqtt_buffer_size, listing);
}

static int
decode(const struct decode_request *request, const char *path)
{
   struct decode_view *view =
      request->wants_json ? json_view_create(stdout) : text_view_create(stdout);
   if (request->wants_stats)
      view = stats_view_create(view);

   const bool usable = request->chip ? list_sqtt_streams(request, &view->listing)
                                     : list_file(request, path, &view->listing);
   const uint64_t findings = view->finding_count;
   const struct stream_finding first = view->first_finding;
   const struct stream_listing ended = view->listing;
   view->destroy(view);
   fflush(stdout);
   if (*ended.last_word)
      gt_message("%s", ended.last_word);
   if (!usable || !findings)
      return usable ? EXIT_SUCCESS : EXIT_UNUSABLE;

   /* The listing has them all, but it may be on its way to grep. */
   char place[32] = "", more[48] = "";
   if (first.has_address)
      snprintf(place, sizeof(place), "at 0x%012" PRIx64 ", ", first.address);
   if (findings > 1)
      snprintf(more, sizeof(more), " (and %" PRIu64 " more in the listing)", findings - 1);
   gt_message("%s%s%s", place, first.text, more);
   return EXIT_FINDING;
}

int
run_decode(int argc, char **argv)
{
   struct decode_request request = {0};
   int status = parse_arguments(&request, argc, argv);

   if (status < 0)
      status = decode(&request, argv[optind]);

   gt_array_foreach(buffer, &request.buffers)
      input_close(buffer);
   gt_array_finish(&request.buffers);
   gt_array_finish(&request.options.extras);
   return status;
}
