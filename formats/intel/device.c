/* SPDX-License-Identifier: MIT */
#include "formats/intel/device.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

/* clang-format off */
static const struct intel_generation {
   uint16_t gen;
   const char *name;
} generations[] = {
   {20, "Gen2"}, {30, "Gen3"}, {40, "Gen4"}, {45, "Gen4.5"}, {50, "Gen5"}, {60, "Gen6"},
   {70, "Gen7"}, {75, "Gen7.5"}, {80, "Gen8"}, {90, "Gen9"}, {100, "Gen10"}, {110, "Gen11"},
   {120, "Gen12"}, {125, "Gen12.5"}, {200, "Xe2"}, {300, "Xe3"}, {350, "Xe3P"},
};

/* The first row that fits wins: a few platforms sit inside another's range of ids. */
static const struct platform {
   const char *name;
   uint16_t gen;
   uint8_t simulator_id;
   struct {
      uint16_t first, last;
   } pci_ids[4];
} platforms[] = {
   {"i830",  20,  0, {{0x2562, 0x2572}, {0x3577, 0x358e}}},
   {"i945",  30,  0, {{0x2582, 0x2592}, {0x2772, 0x27ae}, {0x29b2, 0x29d2}, {0xa001, 0xa011}}},
   {"i965",  40,  0, {{0x2972, 0x29a2}, {0x2a02, 0x2a12}}},
   {"g4x",   45,  0, {{0x2a42, 0x2a42}, {0x2e02, 0x2e92}}},
   {"ilk",   50,  0, {{0x0042, 0x0046}}},
   {"snb",   60,  0, {{0x0102, 0x0126}}},
   {"ivb",   70,  7, {{0x0152, 0x016a}}},
   {"byt",   70, 10, {{0x0f30, 0x0f33}}},
   {"bxt",   90, 14, {{0x0a84, 0x0a84}, {0x1a84, 0x1a85}, {0x5a84, 0x5a85}}},
   {"hsw",   75,  9, {{0x0402, 0x042e}, {0x0a02, 0x0a2e}, {0x0c02, 0x0d2e}}},
   {"bdw",   80, 11, {{0x1602, 0x163e}}},
   {"chv",   80, 13, {{0x22b0, 0x22b3}}},
   {"skl",   90, 12, {{0x1902, 0x193d}}},
   {"kbl",   90, 16, {{0x5902, 0x593b}, {0x87c0, 0x87c0}}},
   {"glk",   90, 17, {{0x3184, 0x3185}}},
   {"cfl",   90, 24, {{0x3e90, 0x3ea9}, {0x87ca, 0x87ca}, {0x9b21, 0x9bf6}}},
   {"cnl",  100,  0, {{0x5a40, 0x5a5c}}},
   {"icl",  110, 19, {{0x8a50, 0x8a71}}},
   {"ehl",  110, 28, {{0x4541, 0x4571}, {0x4e51, 0x4e71}}},
   {"tgl",  120, 22, {{0x9a40, 0x9af8}}},
   {"rkl",  120,  0, {{0x4c80, 0x4c9a}}},
   {"dg1",  120, 30, {{0x4905, 0x4909}}},
   {"adl",  120,  0, {{0x4626, 0x46d4}}},
   {"rpl",  120,  0, {{0xa720, 0xa7ad}}},
   {"dg2",  125, 36, {{0x5690, 0x56bf}}},
   {"atsm", 125, 29, {{0x56c0, 0x56c2}}},
   {"pvc",  125,  0, {{0x0b69, 0x0bdb}}},
   {"arl",  125,  0, {{0x7d41, 0x7d41}, {0x7d51, 0x7d51}, {0xb640, 0xb640}}},
   {"mtl",  125,  0, {{0x7d40, 0x7dd5}}},
   {"lnl",  200,  0, {{0x6420, 0x64b0}}},
   {"bmg",  200,  0, {{0xe202, 0xe223}}},
   {"ptl",  300,  0, {{0xb080, 0xb0b0}}},
   {"wcl",  300,  0, {{0xfd80, 0xfd81}}},
};

/* A name stands before any that it starts with. "bds2" is how some kernels spelt it. */
static const struct {
   const char *spelling, *class;
   enum intel_engine_kind kind;
   uint8_t instance;
} engines[] = {
   {"rcs", "rcs"},                     {"render", "rcs"},
   {"ccs", "ccs"},                     {"compute", "ccs"},
   {"bcs", "bcs"},                     {"blitter", "bcs"},
   {"blt", "bcs"},                     {"copy", "bcs"},
   {"vecs", "vecs", INTEL_VEBOX},      {"video enhancement", "vecs", INTEL_VEBOX},
   {"vebox", "vecs", INTEL_VEBOX},     {"vcs", "vcs", INTEL_CODEC},
   {"bsd2", "vcs", INTEL_CODEC, 1},    {"bsd", "vcs", INTEL_CODEC},
   {"video", "vcs", INTEL_CODEC},      {"gsccs", "gsccs", INTEL_CODEC},
   {"other", "other", INTEL_CODEC},    {"gen6 bsd", "vcs", INTEL_CODEC},
   {"bds2", "vcs", INTEL_CODEC, 1},
};
/* clang-format on */

unsigned
intel_gen_of_pci_id(uint32_t pci_id)
{
   for (const struct platform *row = platforms; row < platforms + ARRAY_SIZE(platforms); row++) {
      for (unsigned i = 0; i < ARRAY_SIZE(row->pci_ids) && row->pci_ids[i].first; i++) {
         if (pci_id >= row->pci_ids[i].first && pci_id <= row->pci_ids[i].last)
            return row->gen;
      }
   }
   return 0;
}

unsigned
intel_gen_of_simulator_id(uint32_t simulator_id)
{
   for (unsigned i = 0; simulator_id && i < ARRAY_SIZE(platforms); i++) {
      if (platforms[i].simulator_id == simulator_id)
         return platforms[i].gen;
   }
   return 0;
}

unsigned
intel_gen_of_version(unsigned major, unsigned minor)
{
   for (unsigned i = 0; i < ARRAY_SIZE(generations); i++) {
      if (generations[i].gen == 10ull * major)
         return major == 12 && minor >= 50 ? 125 : generations[i].gen;
   }
   return 0;
}

unsigned
intel_gen_of_name(const char *name)
{
   for (unsigned i = 0; i < ARRAY_SIZE(platforms); i++) {
      if (!strcasecmp(name, platforms[i].name))
         return platforms[i].gen;
   }

   char *end;
   if (!strncasecmp(name, "0x", 2)) {
      const unsigned long pci_id = strtoul(name, &end, 16);
      return *end || pci_id > UINT16_MAX ? 0 : intel_gen_of_pci_id(pci_id);
   }

   const bool has_prefix = !strncasecmp(name, "gen", 3) || !strncasecmp(name, "gfx", 3);
   const double number = strtod(has_prefix ? name + 3 : name, &end);
   for (unsigned i = 0; i < ARRAY_SIZE(generations); i++) {
      if (!strcasecmp(name, generations[i].name) || (!*end && number * 10 == generations[i].gen))
         return generations[i].gen;
   }
   return 0;
}

const char *
intel_gen_name(unsigned gen)
{
   const struct intel_generation *row = generations;

   while (row < generations + ARRAY_SIZE(generations) - 1 && row->gen < gen)
      row++;
   return row->name;
}

bool
intel_engine_take(struct text_span *text, struct intel_engine *engine)
{
   for (unsigned i = 0; i < ARRAY_SIZE(engines); i++) {
      struct text_span rest = *text;
      unsigned instance = engines[i].instance;

      if (!span_take(&rest, engines[i].spelling))
         continue;
      if (!span_is_empty(rest) && isdigit((unsigned char)*rest.at))
         instance = *rest.at++ - '0';
      if (!span_is_empty(rest) && isalnum((unsigned char)*rest.at))
         continue;

      snprintf(engine->name, sizeof(engine->name), "%s%c", engines[i].class, '0' + instance);
      engine->kind = engines[i].kind;
      *text = rest;
      return true;
   }
   return false;
}
