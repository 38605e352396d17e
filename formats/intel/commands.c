/* SPDX-License-Identifier: MIT */
#include "formats/intel/commands.h"

#include "formats/intel/video_names.h"
#include "util/macros.h"

#define ON UINT16_MAX /* and all later generations */
#define WORK .is_work = true
#define MI INTEL_MI
#define BLT(opcode) (0x4000 | (opcode) << 6)

#define MFX_WAIT 0x6800

struct name {
   uint16_t opcode, first_gen, last_gen;
   const char *name;
   bool is_work;
};

/* In the order of their opcodes. The video engines' pipeline commands are not here. */
/* clang-format off */
static const struct name names[] = {
   {MI(0x00),  40,  ON, "MI_NOOP"},
   {MI(0x01),  75,  ON, "MI_SET_PREDICATE"},
   {MI(0x02),  40,  ON, "MI_USER_INTERRUPT"},
   {MI(0x03),  40,  ON, "MI_WAIT_FOR_EVENT"},
   {MI(0x04),  40,  75, "MI_FLUSH"},
   {MI(0x04), 110,  ON, "MI_WAIT_FOR_EVENT_2"},
   {MI(0x05),  40,  ON, "MI_ARB_CHECK"},
   {MI(0x06),  75,  ON, "MI_RS_CONTROL"},
   {MI(0x07),  40,  ON, "MI_REPORT_HEAD"},
   {MI(0x08),  40,  ON, "MI_ARB_ON_OFF"},
   {MI(0x09),  75,  90, "MI_URB_ATOMIC_ALLOC"},
   {MI(0x09), 125,  ON, "MI_MEM_FENCE"},
   {MI(0x0a),  40,  ON, "MI_BATCH_BUFFER_END"},
   {MI(0x0b),  50,  ON, "MI_SUSPEND_FLUSH"},
   {MI(0x0c),  70,  ON, "MI_PREDICATE"},
   {MI(0x0d),  70,  ON, "MI_TOPOLOGY_FILTER"},
   {MI(0x0e), 120,  ON, "MI_SET_APPID"},
   {MI(0x0f),  75,  ON, "MI_RS_CONTEXT"},
   {MI(0x12),  40,  ON, "MI_LOAD_SCAN_LINES_INCL"},
   {MI(0x13),  40,  ON, "MI_LOAD_SCAN_LINES_EXCL"},
   {MI(0x14),  40,  ON, "MI_DISPLAY_FLIP"},
   {MI(0x16),  60,  75, "MI_SEMAPHORE_MBOX"},
   {MI(0x18),  40,  ON, "MI_SET_CONTEXT"},
   {MI(0x19),  60,  80, "MI_URB_CLEAR"},
   {MI(0x1a),  75,  ON, "MI_MATH"},
   {MI(0x1b),  80,  ON, "MI_SEMAPHORE_SIGNAL"},
   {MI(0x1c),  80,  ON, "MI_SEMAPHORE_WAIT"},
   {MI(0x1d),  90,  ON, "MI_FORCE_WAKEUP"},
   {MI(0x20),  40,  ON, "MI_STORE_DATA_IMM"},
   {MI(0x21),  40,  ON, "MI_STORE_DATA_INDEX"},
   {MI(0x22),  40,  ON, "MI_LOAD_REGISTER_IMM"},
   {MI(0x23),  40,  ON, "MI_UPDATE_GTT"},
   {MI(0x24),  40,  ON, "MI_STORE_REGISTER_MEM"},
   {MI(0x26),  60,  ON, "MI_FLUSH_DW"},
   {MI(0x27),  60,  ON, "MI_CLFLUSH"},
   {MI(0x28),  60,  ON, "MI_REPORT_PERF_COUNT"},
   {MI(0x29),  70,  ON, "MI_LOAD_REGISTER_MEM"},
   {MI(0x2a),  75,  ON, "MI_LOAD_REGISTER_REG"},
   {MI(0x2b),  75,  ON, "MI_RS_STORE_DATA_IMM"},
   {MI(0x2c),  75,  90, "MI_LOAD_URB_MEM"},
   {MI(0x2d),  75,  90, "MI_STORE_URB_MEM"},
   {MI(0x2e),  80,  ON, "MI_COPY_MEM_MEM"},
   {MI(0x2f),  80,  ON, "MI_ATOMIC"},
   {MI(0x31),  40,  ON, "MI_BATCH_BUFFER_START"},
   {MI(0x36),  60,  ON, "MI_CONDITIONAL_BATCH_BUFFER_END"},

   {BLT(0x01),  40,  ON, "XY_SETUP_BLT"},
   {BLT(0x31),  40,  ON, "XY_TEXT_IMMEDIATE_BLT"},
   {BLT(0x41), 120,  ON, "XY_BLOCK_COPY_BLT"},
   {BLT(0x42),  90,  ON, "XY_FAST_COPY_BLT"},
   {BLT(0x44), 120,  ON, "XY_FAST_COLOR_BLT"},
   {BLT(0x48), 125,  ON, "XY_CTRL_SURF_COPY_BLT"},
   {BLT(0x50),  40,  ON, "XY_COLOR_BLT"},
   {BLT(0x53),  40,  ON, "XY_SRC_COPY_BLT"},
   {BLT(0x5a), 125,  ON, "MEM_COPY"},
   {BLT(0x5b), 125,  ON, "MEM_SET"},

   {0x6000,  40,  50, "URB_FENCE"},
   {0x6001,  40,  50, "CS_URB_STATE"},
   {0x6002,  40,  50, "CONSTANT_BUFFER"},
   {0x6003,  60,  90, "STATE_PREFETCH"},
   {0x6005, 200,  ON, "STATE_BYTE_STRIDE"},
   {0x6101,  40,  ON, "STATE_BASE_ADDRESS"},
   {0x6102,  40,  ON, "STATE_SIP"},
   {0x6104,  40,  40, "PIPELINE_SELECT"},
   {0x6104,  75, 120, "GPGPU_CSR_BASE_ADDRESS"},
   {0x6105, 120,  ON, "STATE_COMPUTE_MODE"},
   {0x6106, 125,  ON, "3DSTATE_BTD"},
   {0x6109, 125,  ON, "STATE_SYSTEM_MEM_FENCE_ADDRESS"},
   {0x680b,  45,  ON, "3DSTATE_VF_STATISTICS"},
   {0x6904,  45,  ON, "PIPELINE_SELECT"},

   {0x7000,  40,  50, "MEDIA_STATE_POINTERS"},
   {0x7000,  60, 120, "MEDIA_VFE_STATE"},
   {0x7001,  60, 120, "MEDIA_CURBE_LOAD"},
   {0x7002,  60, 120, "MEDIA_INTERFACE_DESCRIPTOR_LOAD"},
   {0x7003,  60,  60, "MEDIA_GATEWAY_STATE"},
   {0x7004,  60, 120, "MEDIA_STATE_FLUSH"},
   {0x7100,  40, 120, "MEDIA_OBJECT", WORK},
   {0x7101,  40,  50, "MEDIA_OBJECT_EX", WORK},
   {0x7102,  60, 120, "MEDIA_OBJECT_PRT", WORK},
   {0x7103,  60, 120, "MEDIA_OBJECT_WALKER", WORK},
   {0x7104,  70,  75, "GPGPU_OBJECT", WORK},
   {0x7105,  70, 120, "GPGPU_WALKER", WORK},
   {0x7106,  80, 120, "MEDIA_OBJECT_GRPID", WORK},
   {0x7200, 125,  ON, "CFE_STATE"},
   {0x7208, 125,  ON, "COMPUTE_WALKER", WORK},

   {0x7800,  40,  50, "3DSTATE_PIPELINED_POINTERS"},
   {0x7800, 200,  ON, "3DSTATE_DRAWING_RECTANGLE_FAST"},
   {0x7801,  40,  60, "3DSTATE_BINDING_TABLE_POINTERS"},
   {0x7802,  60,  60, "3DSTATE_SAMPLER_STATE_POINTERS"},
   {0x7804,  70, 125, "3DSTATE_CLEAR_PARAMS"},
   {0x7805,  60,  60, "3DSTATE_URB"},
   {0x7805,  70,  ON, "3DSTATE_DEPTH_BUFFER"},
   {0x7806,  70,  ON, "3DSTATE_STENCIL_BUFFER"},
   {0x7807,  70,  ON, "3DSTATE_HIER_DEPTH_BUFFER"},
   {0x7808,  40,  ON, "3DSTATE_VERTEX_BUFFERS"},
   {0x7809,  40,  ON, "3DSTATE_VERTEX_ELEMENTS"},
   {0x780a,  40,  ON, "3DSTATE_INDEX_BUFFER"},
   {0x780b,  40,  40, "3DSTATE_VF_STATISTICS"},
   {0x780c,  75,  ON, "3DSTATE_VF"},
   {0x780d,  60,  60, "3DSTATE_VIEWPORT_STATE_POINTERS"},
   {0x780d,  80,  ON, "3DSTATE_MULTISAMPLE"},
   {0x780e,  60,  ON, "3DSTATE_CC_STATE_POINTERS"},
   {0x780f,  60,  ON, "3DSTATE_SCISSOR_STATE_POINTERS"},
   {0x7810,  60,  ON, "3DSTATE_VS"},
   {0x7811,  60,  ON, "3DSTATE_GS"},
   {0x7812,  60,  ON, "3DSTATE_CLIP"},
   {0x7813,  60,  ON, "3DSTATE_SF"},
   {0x7814,  60,  ON, "3DSTATE_WM"},
   {0x7815,  60,  ON, "3DSTATE_CONSTANT_VS"},
   {0x7816,  60,  ON, "3DSTATE_CONSTANT_GS"},
   {0x7817,  60,  ON, "3DSTATE_CONSTANT_PS"},
   {0x7818,  60,  ON, "3DSTATE_SAMPLE_MASK"},
   {0x7819,  70,  ON, "3DSTATE_CONSTANT_HS"},
   {0x781a,  70,  ON, "3DSTATE_CONSTANT_DS"},
   {0x781b,  70,  ON, "3DSTATE_HS"},
   {0x781c,  70,  ON, "3DSTATE_TE"},
   {0x781d,  70,  ON, "3DSTATE_DS"},
   {0x781e,  70,  ON, "3DSTATE_STREAMOUT"},
   {0x781f,  70,  ON, "3DSTATE_SBE"},
   {0x7820,  70,  ON, "3DSTATE_PS"},
   {0x7821,  70,  ON, "3DSTATE_VIEWPORT_STATE_POINTERS_SF_CLIP"},
   {0x7822, 110, 110, "3DSTATE_CPS"},
   {0x7822, 120,  ON, "3DSTATE_CPS_POINTERS"},
   {0x7823,  70,  ON, "3DSTATE_VIEWPORT_STATE_POINTERS_CC"},
   {0x7824,  70,  ON, "3DSTATE_BLEND_STATE_POINTERS"},
   {0x7825,  70,  75, "3DSTATE_DEPTH_STENCIL_STATE_POINTERS"},
   {0x7826,  70,  ON, "3DSTATE_BINDING_TABLE_POINTERS_VS"},
   {0x7827,  70,  ON, "3DSTATE_BINDING_TABLE_POINTERS_HS"},
   {0x7828,  70,  ON, "3DSTATE_BINDING_TABLE_POINTERS_DS"},
   {0x7829,  70,  ON, "3DSTATE_BINDING_TABLE_POINTERS_GS"},
   {0x782a,  70,  ON, "3DSTATE_BINDING_TABLE_POINTERS_PS"},
   {0x782b,  70,  ON, "3DSTATE_SAMPLER_STATE_POINTERS_VS"},
   {0x782c,  70,  ON, "3DSTATE_SAMPLER_STATE_POINTERS_HS"},
   {0x782d,  70,  ON, "3DSTATE_SAMPLER_STATE_POINTERS_DS"},
   {0x782e,  70,  ON, "3DSTATE_SAMPLER_STATE_POINTERS_GS"},
   {0x782f,  70,  ON, "3DSTATE_SAMPLER_STATE_POINTERS_PS"},
   {0x7830,  70,  ON, "3DSTATE_URB_VS"},
   {0x7831,  70,  ON, "3DSTATE_URB_HS"},
   {0x7832,  70,  ON, "3DSTATE_URB_DS"},
   {0x7833,  70,  ON, "3DSTATE_URB_GS"},
   {0x7849,  80,  ON, "3DSTATE_VF_INSTANCING"},
   {0x784a,  80,  ON, "3DSTATE_VF_SGVS"},
   {0x784b,  80,  ON, "3DSTATE_VF_TOPOLOGY"},
   {0x784c,  80,  ON, "3DSTATE_WM_CHROMAKEY"},
   {0x784d,  80,  ON, "3DSTATE_PS_BLEND"},
   {0x784e,  80,  ON, "3DSTATE_WM_DEPTH_STENCIL"},
   {0x784f,  80,  ON, "3DSTATE_PS_EXTRA"},
   {0x7850,  80,  ON, "3DSTATE_RASTER"},
   {0x7851,  80,  ON, "3DSTATE_SBE_SWIZ"},
   {0x7852,  80,  ON, "3DSTATE_WM_HZ_OP"},
   {0x7855,  90,  ON, "3DSTATE_VF_COMPONENT_PACKING"},
   {0x7856, 110,  ON, "3DSTATE_VF_SGVS_2"},
   {0x7857, 125,  ON, "3DSTATE_VFG"},
   {0x7858, 125,  ON, "3DSTATE_URB_ALLOC_VS"},
   {0x7859, 125,  ON, "3DSTATE_URB_ALLOC_HS"},
   {0x785a, 125,  ON, "3DSTATE_URB_ALLOC_DS"},
   {0x785b, 125,  ON, "3DSTATE_URB_ALLOC_GS"},
   {0x7860, 120,  ON, "3DSTATE_SO_BUFFER_INDEX_0"},
   {0x7861, 120,  ON, "3DSTATE_SO_BUFFER_INDEX_1"},
   {0x7862, 120,  ON, "3DSTATE_SO_BUFFER_INDEX_2"},
   {0x7863, 120,  ON, "3DSTATE_SO_BUFFER_INDEX_3"},
   {0x786c, 120,  ON, "3DSTATE_PRIMITIVE_REPLICATION"},
   {0x786d, 120,  ON, "3DSTATE_CONSTANT_ALL"},
   {0x7871, 120,  ON, "3DSTATE_DEPTH_BOUNDS"},
   {0x7877, 125,  ON, "3DSTATE_MESH_CONTROL"},
   {0x787a, 125,  ON, "3DSTATE_MESH_SHADER"},
   {0x787b, 125,  ON, "3DSTATE_MESH_SHADER_DATA"},
   {0x787c, 125,  ON, "3DSTATE_TASK_CONTROL"},
   {0x787d, 125,  ON, "3DSTATE_TASK_SHADER"},
   {0x787e, 125,  ON, "3DSTATE_TASK_SHADER_DATA"},
   {0x787f, 125,  ON, "3DSTATE_URB_ALLOC_MESH"},
   {0x7880, 125,  ON, "3DSTATE_URB_ALLOC_TASK"},
   {0x7881, 125,  ON, "3DSTATE_CLIP_MESH"},
   {0x7882, 125,  ON, "3DSTATE_SBE_MESH"},
   {0x7883, 125,  ON, "3DSTATE_CPSIZE_CONTROL_BUFFER"},
   {0x7900,  40,  ON, "3DSTATE_DRAWING_RECTANGLE"},
   {0x7901,  40,  50, "3DSTATE_CONSTANT_COLOR"},
   {0x7905,  40,  60, "3DSTATE_DEPTH_BUFFER"},
   {0x7906,  40,  ON, "3DSTATE_POLY_STIPPLE_OFFSET"},
   {0x7907,  40,  ON, "3DSTATE_POLY_STIPPLE_PATTERN"},
   {0x7908,  40,  ON, "3DSTATE_LINE_STIPPLE"},
   {0x7909,  40,  50, "3DSTATE_GLOBAL_DEPTH_OFFSET_CLAMP"},
   {0x790a,  45,  ON, "3DSTATE_AA_LINE_PARAMETERS"},
   {0x790b,  60,  60, "3DSTATE_GS_SVB_INDEX"},
   {0x790d,  60,  75, "3DSTATE_MULTISAMPLE"},
   {0x790e,  50,  60, "3DSTATE_STENCIL_BUFFER"},
   {0x790f,  50,  60, "3DSTATE_HIER_DEPTH_BUFFER"},
   {0x7910,  50,  60, "3DSTATE_CLEAR_PARAMS"},
   {0x7912,  70,  ON, "3DSTATE_PUSH_CONSTANT_ALLOC_VS"},
   {0x7913,  70,  ON, "3DSTATE_PUSH_CONSTANT_ALLOC_HS"},
   {0x7914,  70,  ON, "3DSTATE_PUSH_CONSTANT_ALLOC_DS"},
   {0x7915,  70,  ON, "3DSTATE_PUSH_CONSTANT_ALLOC_GS"},
   {0x7916,  70,  ON, "3DSTATE_PUSH_CONSTANT_ALLOC_PS"},
   {0x7917,  70,  ON, "3DSTATE_SO_DECL_LIST"},
   {0x7918,  70,  ON, "3DSTATE_SO_BUFFER"},
   {0x7919,  75,  ON, "3DSTATE_BINDING_TABLE_POOL_ALLOC"},
   {0x791c,  80,  ON, "3DSTATE_SAMPLE_PATTERN"},
   {0x791e, 110,  ON, "3DSTATE_3D_MODE"},
   {0x791f, 120,  ON, "3DSTATE_SUBSLICE_HASH_TABLE"},
   {0x7920, 110,  ON, "3DSTATE_SLICE_TABLE_STATE_POINTERS"},
   {0x7a00,  40,  ON, "PIPE_CONTROL"},
   {0x7b00,  40,  ON, "3DPRIMITIVE", WORK},
   {0x7b01, 125,  ON, "3DMESH_1D", WORK},
   {0x7b02, 125,  ON, "3DMESH_3D", WORK},
   {0x7c00, 125,  ON, "EXECUTE_INDIRECT_DRAW", WORK},
   {0x7c01, 125,  ON, "EXECUTE_INDIRECT_DISPATCH", WORK},

   {0xac00, 200,  ON, "RESOURCE_BARRIER"},
};

/* Commands whose length field is not as wide as their type's. With no bits, one dword is all. */
static const struct {
   uint16_t first_opcode, last_opcode, first_gen, last_gen;
   uint8_t bits;
} odd_lengths[] = {
   {MI(0x12), MI(0x13),  40,  ON,  6},
   {MI(0x1a), MI(0x1a),  75,  80,  6},
   {MI(0x20), MI(0x20),  40,  75,  6},
   {MI(0x20), MI(0x20),  80,  ON, 10},
   {MI(0x26), MI(0x26),  40,  ON,  6},
   {MI(0x27), MI(0x27),  60,  60,  6},
   {MI(0x27), MI(0x27),  70,  ON, 10},
   {MI(0x28), MI(0x28),  40,  ON,  6},
   {0x6104,   0x6104,    40,  40,  0},
   {0x7000,   0x77ff,   125,  ON,  8},
   {0x7100,   0x7103,   110, 120, 15},
   {0x7104,   0x7105,    70, 120,  8},
   {0x780b,   0x780b,    40,  40,  0},
   {0x7822,   0x7822,   120,  ON, 16},
   {0x7843,   0x7847,    75,  ON,  9},
   {0x7889,   0x7889,   300,  ON, 16},
   {0x7917,   0x7917,    70,  ON,  9},
};
/* clang-format on */

/* Bits 28:27 of a pipeline command. */
enum pipeline {
   PIPELINE_SINGLE_DWORD = 1,
   PIPELINE_MEDIA = 2,
};

static uint32_t
length_of(uint32_t header, unsigned gen, bool is_video)
{
   const unsigned opcode = intel_opcode(header), type = header >> 29, pipeline = header >> 27 & 3;
   unsigned bits = 8;

   if (type == INTEL_TYPE_PIPELINE) {
      if (is_video && opcode == MFX_WAIT)
         return (header & 0x3f) + 1;
      if (is_video && pipeline == PIPELINE_MEDIA)
         return (header & 0xfff) + 2;
      bits = pipeline == PIPELINE_SINGLE_DWORD ? 0 : pipeline == PIPELINE_MEDIA ? 16 : 8;
   } else if (type == INTEL_TYPE_MI) {
      bits = opcode < MI(0x10) ? 0 : gen < 60 ? 6 : 8;
   } else if (type != INTEL_TYPE_BLITTER && (type != INTEL_TYPE_BARRIER || gen < 200)) {
      return 0;
   }

   for (unsigned i = 0; i < ARRAY_SIZE(odd_lengths) && odd_lengths[i].first_opcode <= opcode; i++) {
      if (opcode <= odd_lengths[i].last_opcode && gen >= odd_lengths[i].first_gen &&
          gen <= odd_lengths[i].last_gen)
         bits = odd_lengths[i].bits;
   }
   return bits ? (header & ((1u << bits) - 1)) + 2 : 1;
}

struct intel_identity
intel_identify(uint32_t header, unsigned gen, enum intel_engine_kind engine)
{
   const unsigned opcode = intel_opcode(header);
   const bool is_video = engine != INTEL_NOT_VIDEO && header >> 29 == INTEL_TYPE_PIPELINE;
   struct intel_identity identity = {length_of(header, gen, is_video)};
   const struct name *row = names;

   if (is_video) {
      identity.name = intel_video_name(opcode, gen, engine == INTEL_VEBOX);
      return identity;
   }

   for (size_t count = ARRAY_SIZE(names); count > 1; count -= count / 2)
      row += row[count / 2 - 1].opcode < opcode ? count / 2 : 0;

   for (; row < names + ARRAY_SIZE(names) && row->opcode == opcode; row++) {
      if (gen >= row->first_gen && gen <= row->last_gen) {
         identity.name = row->name;
         identity.is_work = row->is_work;
      }
   }
   return identity;
}
