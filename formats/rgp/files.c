/* SPDX-License-Identifier: MIT */
#include "formats/rgp/files.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "formats/rgp/container.h"

#define STREAM_MARK "_shader_engine_"
#define CODE_MARK "_code_object_id_"

typedef GT_ARRAY(char *) path_list;

struct stream_name {
   uint64_t engine, dispatch;
   size_t run_length, agent_length; /* of the path up to their ends */
};

static const char *
base_name(const char *path)
{
   return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* The length of the path up to the '_' before the word that ends at `end`. */
static size_t
length_before_word(const char *path, const char *end)
{
   const char *name = base_name(path), *before = memrchr(name, '_', end - name);
   return (before ? before : name) - path;
}

/* Reads a number that `ending` follows, and returns what is after both; or NULL. */
static const char *
read_number(const char *text, const char *ending, uint64_t *number)
{
   const size_t digits = text ? strspn(text, "0123456789") : 0;

   if (!digits || strncmp(text + digits, ending, strlen(ending)) != 0)
      return NULL;
   *number = strtoull(text, NULL, 10);
   return text + digits + strlen(ending);
}

static bool
parse_stream_name(const char *path, struct stream_name *name)
{
   const char *mark = strstr(base_name(path), STREAM_MARK);
   if (!mark)
      return false;

   name->agent_length = mark - path;
   name->run_length = length_before_word(path, mark);
   return read_number(read_number(mark + strlen(STREAM_MARK), "_", &name->engine), ".att",
                      &name->dispatch);
}

/* 0 for any other name. */
static uint64_t
parse_code_id(const char *path)
{
   const char *mark = strstr(base_name(path), CODE_MARK);
   uint64_t id;

   return mark && read_number(mark + strlen(CODE_MARK), ".out", &id) ? id : 0;
}

/* Folders */

/* Adds the paths of its regular files, and of those `depth` folders further down. */
static void
list_files(const char *folder, unsigned depth, path_list *paths)
{
   struct dirent **entries = NULL;
   const int count = scandir(*folder ? folder : ".", &entries, NULL, versionsort);
   const char *slash = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";

   for (int i = 0; i < count; i++) {
      struct stat status;
      char *path;

      need_memory(asprintf(&path, "%s%s%s", folder, slash, entries[i]->d_name) >= 0);
      const bool exists = *entries[i]->d_name != '.' && stat(path, &status) == 0;
      if (exists && S_ISDIR(status.st_mode) && depth)
         list_files(path, depth - 1, paths);
      if (exists && S_ISREG(status.st_mode))
         tt_push(paths, path);
      else
         free(path);
      free(entries[i]);
   }
   free(entries);
}

static void
finish_paths(path_list *paths)
{
   gt_array_foreach(path, paths)
      free(*path);
   gt_array_finish(paths);
}

/* rocprofv3 makes a folder for the host in the one that it is given. */
bool
tt_is_rocprof_folder(const char *path)
{
   path_list paths = {0};
   bool has_stream = false;

   list_files(path, 1, &paths);
   gt_array_foreach(file, &paths)
      has_stream |= parse_stream_name(*file, &(struct stream_name){0});
   finish_paths(&paths);
   return has_stream;
}

/* Code objects */

/* Returns what is wrong with it, or NULL. */
static const char *
read_code(struct tt_code_file *file, const struct input *input)
{
   struct tt_code_object *object = &file->object;

   if (input->is_folder)
      return "is a folder";

   const char *damage =
      tt_read_code_object(object, (struct tt_bytes){input->data, input->size}, false);
   if (object->is_elf && !object->is_for_gpu) {
      object->text.size = object->extent = 0;
      return "is an ELF file for another machine than an AMD GPU";
   }

   /* Code without symbols is one function. */
   if (object->text.size && !object->functions.count) {
      tt_push(&object->functions, (struct tt_symbol){object->text_address, object->text.size});
      object->functions.items->name = strdup(base_name(input->path));
      need_memory(object->functions.items->name);
      object->extent = object->text_address + object->text.size;
   }
   return damage || object->text.size || !file->is_given ? damage : "has no code";
}

static bool
add_code(struct tt_capture *capture, const char *path, struct tt_code_file known)
{
   struct input input;

   if (!input_open(&input, path))
      return false;

   tt_push(&capture->code_files, known);
   struct tt_code_file *file = gt_array_last(&capture->code_files);
   file->id = parse_code_id(path);
   file->path = strdup(path);
   need_memory(file->path);

   const char *damage = read_code(file, &input);
   if (damage)
      tt_capture_note(capture, TT_RULE_STRUCTURE, (struct tt_site){0}, "the code object %s %s",
                      path, damage);
   input_close(&input);
   return true;
}

bool
tt_add_code_file(struct tt_capture *capture, const char *path, const uint64_t *base)
{
   const struct tt_code_file file = {
      .is_given = true,
      .has_base = base,
      .base = base ? *base & TT_ADDRESS_MASK : 0,
   };
   return add_code(capture, path, file);
}

/* Another process has the same ids for other code. */
static void
add_code_of_run(struct tt_capture *capture, const path_list *paths, const char *run, size_t length)
{
   gt_array_foreach(path, paths) {
      if (parse_code_id(*path) && strncmp(*path, run, length) == 0 &&
          length_before_word(*path, strstr(base_name(*path), CODE_MARK)) == length &&
          !add_code(capture, *path, (struct tt_code_file){0}))
         tt_capture_note(capture, TT_RULE_STRUCTURE, (struct tt_site){0},
                         "the code object %s cannot be read", *path);
   }
}

/* Streams */

static int
compare_streams(const void *a, const void *b)
{
   const char *first = *(char *const *)a, *second = *(char *const *)b;
   struct stream_name one = {0}, other = {0};

   parse_stream_name(first, &one);
   parse_stream_name(second, &other);
   if (one.dispatch != other.dispatch)
      return one.dispatch < other.dispatch ? -1 : 1;
   return strverscmp(first, second);
}

static void
add_stream(struct tt_capture *capture, const char *path, uint32_t engine, uint32_t session)
{
   if (!tt_has_room(capture, capture->payloads.count, TT_MAX_STREAMS, "streams",
                    (struct tt_site){0}))
      return;

   /* An input does not copy its path, so that is kept behind it. */
   struct input *file = tt_allocate(1, sizeof(*file) + strlen(path) + 1);
   const char *name = memcpy(file + 1, path, strlen(path) + 1);

   if (!input_open(file, name)) {
      tt_capture_note(capture, TT_RULE_STRUCTURE, (struct tt_site){0}, "%s cannot be read", path);
      free(file);
      return;
   }
   tt_add_payload(capture, (struct tt_payload){
                              .file = file,
                              .bytes = {file->data, file->size},
                              .engine = engine,
                              .session = session,
                              .traced_unit = -1,
                           });
}

static void
add_streams(struct tt_capture *capture, path_list *streams, const char *run, size_t run_length)
{
   struct stream_name last = {0};
   const char *last_path = NULL;
   uint32_t session = 0, foreign = 0;

   qsort(streams->items, streams->count, sizeof(char *), compare_streams);
   gt_array_foreach(path, streams) {
      struct stream_name name = {0};

      parse_stream_name(*path, &name);
      if (name.run_length != run_length || strncmp(*path, run, run_length) != 0) {
         foreign++;
         continue;
      }
      session += last_path && (name.dispatch != last.dispatch ||
                               strncmp(*path, last_path, name.agent_length + 1) != 0);
      add_stream(capture, *path, name.engine, session);
      last = name;
      last_path = *path;
   }

   if (foreign)
      tt_capture_note(capture, TT_RULE_LIMIT, (struct tt_site){0},
                      "%u x a stream of another process than %.*s; name its files to read them",
                      foreign, (int)run_length, run);
}

static void
read_folder(struct tt_capture *capture)
{
   path_list paths = {0}, streams = {0};
   struct stream_name name;

   list_files(capture->input->path, 1, &paths);
   gt_array_foreach(path, &paths) {
      if (parse_stream_name(*path, &name))
         tt_push(&streams, *path);
   }
   if (streams.count && parse_stream_name(streams.items[0], &name)) {
      const char *run = streams.items[0];

      add_code_of_run(capture, &paths, run, name.run_length);
      add_streams(capture, &streams, run, name.run_length);
   }
   gt_array_finish(&streams);
   finish_paths(&paths);
}

void
tt_read_rocprof_files(struct tt_capture *capture)
{
   const char *path = capture->input->path;
   struct stream_name name;

   if (capture->input->is_folder) {
      read_folder(capture);
   } else if (path && parse_stream_name(path, &name)) {
      char *folder = strndup(path, base_name(path) - path);
      path_list paths = {0};

      need_memory(folder);
      list_files(folder, 0, &paths);
      add_code_of_run(capture, &paths, path, name.run_length);
      finish_paths(&paths);
      free(folder);
   }
}

void
tt_close_files(struct tt_capture *capture)
{
   gt_array_foreach(file, &capture->code_files) {
      tt_code_object_finish(&file->object);
      free(file->path);
   }
   gt_array_finish(&capture->code_files);

   gt_array_foreach(payload, &capture->payloads) {
      if (payload->file) {
         input_close(payload->file);
         free(payload->file);
      }
   }
}
