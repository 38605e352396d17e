/* SPDX-License-Identifier: MIT */
#include "amd/code_object.h"

#include <elf.h>
#include <string.h>

#include "amd/registers.h"
#include "util/hash.h"
#include "util/macros.h"

#define OSABI_AMDGPU_PAL 65
#define NOTE_AMDGPU_METADATA 32
#define TEXT_ALIGNMENT 256

/* Beyond this, Mesa warns. */
#define MAX_GAP (64u << 10)

static const struct elf_generation {
   uint8_t machine; /* the first chip of the generation, as RADV has it */
   uint16_t registers[AMD_STAGE_COUNT];
} generations[AMD_LEVEL_COUNT] = {
/* From GFX9 a merged shader starts at the address of the earlier of its two stages. */
#define STAGES(ls, hs, es, gs, vs)                                                                 \
   {                                                                                               \
      ls, hs, es, gs, vs, SPI_SHADER_PGM_LO_PS, COMPUTE_PGM_LO                                     \
   }
#define MERGED_STAGES(hs, gs, vs) STAGES(0, hs, 0, gs, vs)
   [AMD_GFX8] = {0x28, STAGES(SPI_SHADER_PGM_LO_LS, SPI_SHADER_PGM_LO_HS, SPI_SHADER_PGM_LO_ES,
                              SPI_SHADER_PGM_LO_GS, SPI_SHADER_PGM_LO_VS)},
   [AMD_GFX9] = {0x2c, MERGED_STAGES(GFX9_SPI_SHADER_PGM_LO_LS, GFX9_SPI_SHADER_PGM_LO_ES,
                                     SPI_SHADER_PGM_LO_VS)},
   [AMD_GFX10] = {0x33,
                  MERGED_STAGES(SPI_SHADER_PGM_LO_LS, SPI_SHADER_PGM_LO_ES, SPI_SHADER_PGM_LO_VS)},
   [AMD_GFX10_3] = {0x36, MERGED_STAGES(SPI_SHADER_PGM_LO_LS, SPI_SHADER_PGM_LO_ES,
                                        SPI_SHADER_PGM_LO_VS)},
   [AMD_GFX11] = {0x41, MERGED_STAGES(SPI_SHADER_PGM_LO_LS, SPI_SHADER_PGM_LO_ES, 0)},
   [AMD_GFX11_5] = {0x41, MERGED_STAGES(SPI_SHADER_PGM_LO_LS, SPI_SHADER_PGM_LO_ES, 0)},
   [AMD_GFX12] = {0x4e, MERGED_STAGES(GFX12_SPI_SHADER_PGM_LO_LS, GFX12_SPI_SHADER_PGM_LO_ES, 0)},
};

#define STAGE_NAMES(name)                                                                          \
   {                                                                                               \
      "." name, "_amdgpu_" name "_main"                                                            \
   }

static const struct {
   char key[4], symbol[16];
} stage_names[AMD_STAGE_COUNT] = {
   [AMD_STAGE_LS] = STAGE_NAMES("ls"), [AMD_STAGE_HS] = STAGE_NAMES("hs"),
   [AMD_STAGE_ES] = STAGE_NAMES("es"), [AMD_STAGE_GS] = STAGE_NAMES("gs"),
   [AMD_STAGE_VS] = STAGE_NAMES("vs"), [AMD_STAGE_PS] = STAGE_NAMES("ps"),
   [AMD_STAGE_CS] = STAGE_NAMES("cs"),
};

/* By bit. */
static const char *const api_stage_keys[] = {
   ".vertex", ".hull", ".domain", ".geometry", ".pixel", ".compute", ".task", ".mesh",
};

uint32_t
amd_stage_register(enum amd_level level, enum amd_stage stage)
{
   return generations[level].registers[stage];
}

bool
amd_shaders_are_adjacent(const struct amd_shader *shaders, uint32_t count)
{
   /* An overlap wraps round to a very large gap. */
   for (uint32_t i = 1; i < count; i++) {
      if (shaders[i].address - (shaders[i - 1].address + shaders[i - 1].size) > MAX_GAP)
         return false;
   }
   return true;
}

/* MessagePack, as far as the metadata needs it: short text, and at most 15 members. */

/* Every stage of both kinds together takes under 2 KiB. */
struct metadata {
   uint32_t size;
   uint8_t bytes[4096];
};

static void
pack_map(struct metadata *out, unsigned members)
{
   out->bytes[out->size++] = 0x80 | members;
}

static void
pack_array(struct metadata *out, unsigned items)
{
   out->bytes[out->size++] = 0x90 | items;
}

static void
pack_text(struct metadata *out, const char *text)
{
   out->bytes[out->size++] = 0xa0 | strlen(text);
   while (*text)
      out->bytes[out->size++] = *text++;
}

static void
pack_number(struct metadata *out, uint64_t number)
{
   const unsigned size_log2 = number >> 32 ? 3 : number >> 16 ? 2 : number >> 8 ? 1 : 0;

   if (number >= 0x80)
      out->bytes[out->size++] = 0xcc + size_log2;
   for (unsigned byte = 1u << size_log2; byte-- > 0;)
      out->bytes[out->size++] = number >> 8 * byte;
}

static void
pack_member(struct metadata *out, const char *key, uint64_t number)
{
   pack_text(out, key);
   pack_number(out, number);
}

static void
pack_pair(struct metadata *out, const char *key, uint64_t first, uint64_t second)
{
   pack_text(out, key);
   pack_array(out, 2);
   pack_number(out, first);
   pack_number(out, second);
}

#define foreach_shader(shader, pipeline)                                                           \
   for (const struct amd_shader *shader = (pipeline)->shaders;                                     \
        (shader) < (pipeline)->shaders + (pipeline)->shader_count; (shader)++)

static void
pack_api_stages(struct metadata *out, const struct amd_pipeline *pipeline)
{
   const struct amd_shader *by_bit[ARRAY_SIZE(api_stage_keys)] = {0};
   unsigned count = 0;

   for (unsigned bit = 0; bit < ARRAY_SIZE(by_bit); bit++) {
      foreach_shader(shader, pipeline)
         by_bit[bit] = shader->api_stages >> bit & 1 ? shader : by_bit[bit];
      count += by_bit[bit] != NULL;
   }

   pack_text(out, ".shaders");
   pack_map(out, count);
   for (unsigned bit = 0; bit < ARRAY_SIZE(by_bit); bit++) {
      const struct amd_shader *shader = by_bit[bit];
      if (!shader)
         continue;

      pack_text(out, api_stage_keys[bit]);
      pack_map(out, 2);
      pack_pair(out, ".api_shader_hash", gt_hash(GT_HASH_START + bit, shader->code, shader->size),
                0);
      pack_text(out, ".hardware_mapping");
      pack_array(out, 1);
      pack_text(out, stage_names[shader->stage].key);
   }
}

static void
pack_hardware_stages(struct metadata *out, const struct amd_pipeline *pipeline)
{
   pack_text(out, ".hardware_stages");
   pack_map(out, pipeline->shader_count);
   foreach_shader(shader, pipeline) {
      pack_text(out, stage_names[shader->stage].key);
      pack_map(out, 6);
      pack_text(out, ".entry_point");
      pack_text(out, stage_names[shader->stage].symbol);
      pack_member(out, ".sgpr_count", shader->sgprs);
      pack_member(out, ".vgpr_count", shader->vgprs);
      pack_member(out, ".scratch_memory_size", shader->scratch_bytes);
      pack_member(out, ".wavefront_size", shader->wave_size);
      pack_member(out, ".lds_size", shader->lds_bytes);
   }
}

static void
pack_metadata(struct metadata *out, const struct amd_pipeline *pipeline)
{
   pack_map(out, 2);
   pack_pair(out, "amdpal.version", 2, 1);
   pack_text(out, "amdpal.pipelines");
   pack_array(out, 1);
   pack_map(out, 6);

   /* RGP requires these two, and uses neither. */
   pack_member(out, ".spill_threshold", 0xffff);
   pack_member(out, ".user_data_limit", 32);

   pack_api_stages(out, pipeline);
   pack_hardware_stages(out, pipeline);
   pack_pair(out, ".internal_pipeline_hash", pipeline->hash, pipeline->hash);
   pack_text(out, ".api");
   pack_text(out, "Vulkan");
}

/* ELF. Everything of a fixed size comes first, then the note, then the code. */

enum section {
   SECTION_STRINGS = 1,
   SECTION_TEXT,
   SECTION_SYMBOLS,
   SECTION_NOTE,
   SECTION_COUNT,
};

struct strings {
   char empty[4], sections[SECTION_COUNT][8], symbols[AMD_STAGE_COUNT][16];
};

struct front {
   Elf64_Ehdr header;
   Elf64_Shdr sections[SECTION_COUNT];
   Elf64_Sym symbols[1 + AMD_STAGE_COUNT];
   struct strings strings;
   Elf64_Nhdr note;
   char note_owner[8];
};

static void
add_section(struct front *front, enum section index, const char *name, Elf64_Shdr section)
{
   snprintf(front->strings.sections[index], sizeof(front->strings.sections[index]), "%s", name);
   section.sh_name = offsetof(struct strings, sections) + index * sizeof(*front->strings.sections);
   front->sections[index] = section;
}

static void
add_symbols(struct front *front, const struct amd_pipeline *pipeline)
{
   for (uint32_t i = 0; i < pipeline->shader_count; i++) {
      const struct amd_shader *shader = &pipeline->shaders[i];

      memcpy(front->strings.symbols[i], stage_names[shader->stage].symbol,
             sizeof(*front->strings.symbols));
      front->symbols[1 + i] = (Elf64_Sym){
         .st_name = offsetof(struct strings, symbols) + i * sizeof(*front->strings.symbols),
         .st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC),
         .st_shndx = SECTION_TEXT,
         .st_value = shader->address - amd_pipeline_base(pipeline),
         .st_size = shader->size,
      };
   }

   add_section(front, SECTION_SYMBOLS, ".symtab",
               (Elf64_Shdr){
                  .sh_type = SHT_SYMTAB,
                  .sh_offset = offsetof(struct front, symbols),
                  .sh_size = (1 + pipeline->shader_count) * sizeof(Elf64_Sym),
                  .sh_link = SECTION_STRINGS,
                  .sh_info = 1 + pipeline->shader_count,
                  .sh_addralign = 8,
                  .sh_entsize = sizeof(Elf64_Sym),
               });
}

static void
put_zeroes(FILE *file, uint64_t count)
{
   while (count--)
      putc_unlocked(0, file);
}

void
amd_code_object_write(FILE *file, enum amd_level level, const struct amd_pipeline *pipeline)
{
   struct metadata metadata = {0};
   pack_metadata(&metadata, pipeline);

   const struct amd_shader *last = &pipeline->shaders[pipeline->shader_count - 1];
   const uint64_t base = amd_pipeline_base(pipeline);
   const uint32_t text_offset = ALIGN_UP(sizeof(struct front) + metadata.size, TEXT_ALIGNMENT);
   const uint32_t text_size = ALIGN_UP(last->address + last->size - base, TEXT_ALIGNMENT);
   const uint32_t size = text_offset + text_size;

   struct front front = {
      .header =
         {
            .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT,
                        OSABI_AMDGPU_PAL},
            .e_type = ET_REL,
            .e_machine = EM_AMDGPU,
            .e_version = EV_CURRENT,
            .e_shoff = offsetof(struct front, sections),
            .e_flags = generations[level].machine,
            .e_ehsize = sizeof(Elf64_Ehdr),
            .e_shentsize = sizeof(Elf64_Shdr),
            .e_shnum = SECTION_COUNT,
            .e_shstrndx = SECTION_STRINGS,
         },
      .note = {sizeof("AMDGPU"), metadata.size, NOTE_AMDGPU_METADATA},
      .note_owner = "AMDGPU",
   };

   add_section(&front, SECTION_STRINGS, ".strtab",
               (Elf64_Shdr){
                  .sh_type = SHT_STRTAB,
                  .sh_offset = offsetof(struct front, strings),
                  .sh_size = sizeof(struct strings),
               });
   add_section(&front, SECTION_TEXT, ".text",
               (Elf64_Shdr){
                  .sh_type = SHT_PROGBITS,
                  .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                  .sh_offset = text_offset,
                  .sh_size = text_size,
                  .sh_addralign = TEXT_ALIGNMENT,
               });
   add_section(
      &front, SECTION_NOTE, ".note",
      (Elf64_Shdr){
         .sh_type = SHT_NOTE,
         .sh_offset = offsetof(struct front, note),
         .sh_size = sizeof(front) - offsetof(struct front, note) + ALIGN_UP(metadata.size, 4ull),
         .sh_addralign = 4,
      });
   add_symbols(&front, pipeline);

   fwrite(&size, sizeof(size), 1, file);
   fwrite(&front, sizeof(front), 1, file);
   fwrite(metadata.bytes, 1, text_offset - sizeof(front), file);

   uint64_t address = base;
   foreach_shader(shader, pipeline) {
      put_zeroes(file, shader->address - address);
      fwrite(shader->code, 1, shader->size, file);
      address = shader->address + shader->size;
   }
   put_zeroes(file, base + text_size - address);
}

_Static_assert(offsetof(struct front, note_owner) + 8 == sizeof(struct front),
               "the metadata follows its owner's name at once");
