/* SPDX-License-Identifier: MIT */
#include "formats/pm4/names.h"

#include "amd/registers.h"
#include "formats/pm4/dialect.h"

#define TT(name) "SQ_THREAD_TRACE_" name

/* clang-format off */
static const char *const packets[256] = {
   [0x10] = "NOP",                       [0x11] = "SET_BASE",
   [0x12] = "CLEAR_STATE",               [0x13] = "INDEX_BUFFER_SIZE",
   [0x15] = "DISPATCH_DIRECT",           [0x16] = "DISPATCH_INDIRECT",
   [0x1e] = "ATOMIC_MEM",                [0x1f] = "OCCLUSION_QUERY",
   [0x20] = "SET_PREDICATION",           [0x22] = "COND_EXEC",
   [0x23] = "PRED_EXEC",                 [0x24] = "DRAW_INDIRECT",
   [0x25] = "DRAW_INDEX_INDIRECT",       [0x26] = "INDEX_BASE",
   [0x27] = "DRAW_INDEX_2",              [0x28] = "CONTEXT_CONTROL",
   [0x2a] = "INDEX_TYPE",                [0x2c] = "DRAW_INDIRECT_MULTI",
   [0x2d] = "DRAW_INDEX_AUTO",           [0x2f] = "NUM_INSTANCES",
   [0x30] = "DRAW_INDEX_MULTI_AUTO",     [0x33] = "INDIRECT_BUFFER_CONST",
   [0x34] = "STRMOUT_BUFFER_UPDATE",     [0x35] = "DRAW_INDEX_OFFSET_2",
   [0x37] = "WRITE_DATA",                [0x38] = "DRAW_INDEX_INDIRECT_MULTI",
   [0x39] = "MEM_SEMAPHORE",             [0x3c] = "WAIT_REG_MEM",
   [0x3f] = "INDIRECT_BUFFER",           [0x40] = "COPY_DATA",
   [0x41] = "CP_DMA",                    [0x42] = "PFP_SYNC_ME",
   [0x43] = "SURFACE_SYNC",              [0x44] = "ME_INITIALIZE",
   [0x45] = "COND_WRITE",                [0x46] = "EVENT_WRITE",
   [0x47] = "EVENT_WRITE_EOP",           [0x48] = "EVENT_WRITE_EOS",
   [0x49] = "RELEASE_MEM",               [0x4a] = "PREAMBLE_CNTL",
   [0x4c] = "DISPATCH_MESH_INDIRECT_MULTI",
   [0x4d] = "DISPATCH_TASKMESH_GFX",     [0x4e] = "DISPATCH_MESH_DIRECT",
   [0x50] = "DMA_DATA",                  [0x51] = "CONTEXT_REG_RMW",
   [0x58] = "ACQUIRE_MEM",               [0x59] = "REWIND",
   [0x5d] = "PRIME_UTCL2",               [0x5e] = "LOAD_UCONFIG_REG",
   [0x5f] = "LOAD_SH_REG",               [0x61] = "LOAD_CONTEXT_REG",
   [0x63] = "LOAD_SH_REG_INDEX",         [0x68] = "SET_CONFIG_REG",
   [0x69] = "SET_CONTEXT_REG",           [0x76] = "SET_SH_REG",
   [0x77] = "SET_SH_REG_OFFSET",         [0x79] = "SET_UCONFIG_REG",
   [0x7a] = "SET_UCONFIG_REG_INDEX",     [0x80] = "LOAD_CONST_RAM",
   [0x81] = "WRITE_CONST_RAM",           [0x83] = "DUMP_CONST_RAM",
   [0x84] = "INCREMENT_CE_COUNTER",      [0x85] = "INCREMENT_DE_COUNTER",
   [0x86] = "WAIT_ON_CE_COUNTER",        [0x8b] = "SWITCH_BUFFER",
   [0x90] = "FRAME_CONTROL",             [0x93] = "WAIT_REG_MEM64",
   [0x98] = "INVALIDATE_TLBS",           [0x9b] = "SET_SH_REG_INDEX",
   [0x9f] = "LOAD_CONTEXT_REG_INDEX",    [0xa9] = "DISPATCH_TASK_STATE_INIT",
   [0xaa] = "DISPATCH_TASKMESH_DIRECT_ACE",
   [0xad] = "DISPATCH_TASKMESH_INDIRECT_MULTI_ACE",
   [0xb1] = "EVENT_WRITE_ZPASS",         [0xb8] = "SET_CONTEXT_REG_PAIRS",
   [0xb9] = "SET_CONTEXT_REG_PAIRS_PACKED",
   [0xba] = "SET_SH_REG_PAIRS",          [0xbb] = "SET_SH_REG_PAIRS_PACKED",
   [0xbd] = "SET_SH_REG_PAIRS_PACKED_N", [0xbe] = "SET_UCONFIG_REG_PAIRS",
};

/* Those that mean the same from GFX8 on. */
static const char *const events[64] = {
   [0x04] = "CACHE_FLUSH_TS",            [0x07] = "CS_PARTIAL_FLUSH",
   [0x08] = "VGT_STREAMOUT_SYNC",        [0x0f] = "VS_PARTIAL_FLUSH",
   [0x10] = "PS_PARTIAL_FLUSH",          [0x14] = "CACHE_FLUSH_AND_INV_TS_EVENT",
   [0x16] = "CACHE_FLUSH_AND_INV_EVENT", [0x17] = "PERFCOUNTER_START",
   [0x18] = "PERFCOUNTER_STOP",          [0x19] = "PIPELINESTAT_START",
   [0x1a] = "PIPELINESTAT_STOP",         [0x1b] = "PERFCOUNTER_SAMPLE",
   [0x1e] = "SAMPLE_PIPELINESTAT",       [0x1f] = "SO_VGTSTREAMOUT_FLUSH",
   [0x20] = "SAMPLE_STREAMOUTSTATS",     [0x24] = "VGT_FLUSH",
   [0x26] = "SQ_NON_EVENT",              [0x28] = "BOTTOM_OF_PIPE_TS",
   [0x2b] = "FLUSH_AND_INV_DB_DATA_TS",  [0x2c] = "FLUSH_AND_INV_DB_META",
   [0x2d] = "FLUSH_AND_INV_CB_DATA_TS",  [0x2e] = "FLUSH_AND_INV_CB_META",
   [0x2f] = "CS_DONE",                   [0x30] = "PS_DONE",
   [0x33] = "THREAD_TRACE_START",        [0x34] = "THREAD_TRACE_STOP",
   [0x35] = "THREAD_TRACE_MARKER",       [0x37] = "THREAD_TRACE_FINISH",
   [0x38] = "PIXEL_PIPE_STAT_CONTROL",   [0x39] = "PIXEL_PIPE_STAT_DUMP",
};

static const struct {
   uint32_t offset;
   enum amd_level first, last;
   const char *name;
} registers[] = {
   {GFX10_TT_BUF0_BASE,          AMD_GFX10,   AMD_GFX10_3, TT("BUF0_BASE")},
   {GFX10_TT_BUF0_SIZE,          AMD_GFX10,   AMD_GFX10_3, TT("BUF0_SIZE")},
   {GFX10_TT_WPTR,               AMD_GFX10,   AMD_GFX10_3, TT("WPTR")},
   {GFX10_TT_MASK,               AMD_GFX10,   AMD_GFX10_3, TT("MASK")},
   {GFX10_TT_TOKEN_MASK,         AMD_GFX10,   AMD_GFX10_3, TT("TOKEN_MASK")},
   {GFX10_TT_CTRL,               AMD_GFX10,   AMD_GFX10_3, TT("CTRL")},
   {GFX10_TT_STATUS,             AMD_GFX10,   AMD_GFX10_3, TT("STATUS")},
   {GFX10_TT_DROPPED_CNTR,       AMD_GFX10,   AMD_GFX10_3, TT("DROPPED_CNTR")},
   {0x8d3c,                      AMD_GFX10_3, AMD_GFX10_3, TT("STATUS2")},
   {GFX8_TT_CNTR,                AMD_GFX8,    AMD_GFX8,    TT("CNTR")},
   {GFX8_SPI_CONFIG_CNTL,        AMD_GFX8,    AMD_GFX8,    "SPI_CONFIG_CNTL"},
   {0xb81c,                      AMD_GFX8,    AMD_GFX12,   "COMPUTE_NUM_THREAD_X"},
   {0xb820,                      AMD_GFX8,    AMD_GFX12,   "COMPUTE_NUM_THREAD_Y"},
   {0xb824,                      AMD_GFX8,    AMD_GFX12,   "COMPUTE_NUM_THREAD_Z"},
   {0xb830,                      AMD_GFX8,    AMD_GFX12,   "COMPUTE_PGM_LO"},
   {0xb834,                      AMD_GFX8,    AMD_GFX12,   "COMPUTE_PGM_HI"},
   {0xb848,                      AMD_GFX8,    AMD_GFX12,   "COMPUTE_PGM_RSRC1"},
   {0xb84c,                      AMD_GFX8,    AMD_GFX12,   "COMPUTE_PGM_RSRC2"},
   {COMPUTE_THREAD_TRACE_ENABLE, AMD_GFX8,    AMD_GFX12,   "COMPUTE_THREAD_TRACE_ENABLE"},
   {GRBM_GFX_INDEX,              AMD_GFX8,    AMD_GFX12,   "GRBM_GFX_INDEX"},
   {GFX8_TT_BASE,                AMD_GFX8,    AMD_GFX9,    TT("BASE")},
   {GFX8_TT_SIZE,                AMD_GFX8,    AMD_GFX9,    TT("SIZE")},
   {GFX8_TT_MASK,                AMD_GFX8,    AMD_GFX9,    TT("MASK")},
   {GFX8_TT_TOKEN_MASK,          AMD_GFX8,    AMD_GFX9,    TT("TOKEN_MASK")},
   {GFX8_TT_PERF_MASK,           AMD_GFX8,    AMD_GFX9,    TT("PERF_MASK")},
   {GFX8_TT_CTRL,                AMD_GFX8,    AMD_GFX9,    TT("CTRL")},
   {GFX8_TT_MODE,                AMD_GFX8,    AMD_GFX9,    TT("MODE")},
   {GFX8_TT_BASE2,               AMD_GFX8,    AMD_GFX9,    TT("BASE2")},
   {GFX8_TT_TOKEN_MASK2,         AMD_GFX8,    AMD_GFX9,    TT("TOKEN_MASK2")},
   {GFX8_TT_WPTR,                AMD_GFX8,    AMD_GFX9,    TT("WPTR")},
   {GFX8_TT_STATUS,              AMD_GFX8,    AMD_GFX9,    TT("STATUS")},
   {GFX8_TT_HIWATER,             AMD_GFX8,    AMD_GFX9,    TT("HIWATER")},
   {GFX9_TT_CNTR,                AMD_GFX9,    AMD_GFX9,    TT("CNTR")},
   {0x30d00,                     AMD_GFX8,    AMD_GFX12,   TT("USERDATA_0")},
   {0x30d04,                     AMD_GFX8,    AMD_GFX12,   TT("USERDATA_1")},
   {0x30d08,                     AMD_GFX8,    AMD_GFX12,   TT("USERDATA_2")},
   {0x30d0c,                     AMD_GFX8,    AMD_GFX12,   TT("USERDATA_3")},
   {GFX9_SPI_CONFIG_CNTL,        AMD_GFX9,    AMD_GFX11_5, "SPI_CONFIG_CNTL"},
   {GFX12_SPI_SQG_EVENT_CTL,     AMD_GFX12,   AMD_GFX12,   "SPI_SQG_EVENT_CTL"},
   {CP_PERFMON_CNTL,             AMD_GFX8,    AMD_GFX12,   "CP_PERFMON_CNTL"},
   {GFX12_TT_BUF0_SIZE,          AMD_GFX12,   AMD_GFX12,   TT("BUF0_SIZE")},
   {GFX12_TT_BUF0_BASE_LO,       AMD_GFX12,   AMD_GFX12,   TT("BUF0_BASE_LO")},
   {GFX11_TT_BUF0_BASE,          AMD_GFX11,   AMD_GFX11_5, TT("BUF0_BASE")},
   {GFX12_TT_BUF0_BASE_HI,       AMD_GFX12,   AMD_GFX12,   TT("BUF0_BASE_HI")},
   {GFX11_TT_BUF0_SIZE,          AMD_GFX11,   AMD_GFX11_5, TT("BUF0_SIZE")},
   {GFX11_TT_CTRL,               AMD_GFX11,   AMD_GFX12,   TT("CTRL")},
   {GFX11_TT_MASK,               AMD_GFX11,   AMD_GFX12,   TT("MASK")},
   {GFX11_TT_TOKEN_MASK,         AMD_GFX11,   AMD_GFX12,   TT("TOKEN_MASK")},
   {GFX11_TT_WPTR,               AMD_GFX11,   AMD_GFX12,   TT("WPTR")},
   {GFX11_TT_STATUS,             AMD_GFX11,   AMD_GFX12,   TT("STATUS")},
   {0x367d4,                     AMD_GFX11,   AMD_GFX12,   TT("STATUS2")},
   {GFX11_TT_DROPPED_CNTR,       AMD_GFX11,   AMD_GFX12,   TT("DROPPED_CNTR")},
   {GFX8_RLC_PERFMON_CLK_CNTL,   AMD_GFX8,    AMD_GFX9,    "RLC_PERFMON_CLK_CNTL"},
   {GFX10_RLC_PERFMON_CLK_CNTL,  AMD_GFX10,   AMD_GFX10_3, "RLC_PERFMON_CLK_CNTL"},
};
/* clang-format on */

const char *
pm4_packet_name(uint8_t opcode)
{
   return packets[opcode];
}

const char *
pm4_event_name(uint32_t event_dword)
{
   return events[event_dword % ARRAY_SIZE(events)];
}

const char *
amd_level_name(enum amd_level level)
{
   static const char *const names[AMD_LEVEL_COUNT] = {
      [AMD_GFX8] = "GFX8",       [AMD_GFX9] = "GFX9",   [AMD_GFX10] = "GFX10",
      [AMD_GFX10_3] = "GFX10.3", [AMD_GFX11] = "GFX11", [AMD_GFX11_5] = "GFX11.5",
      [AMD_GFX12] = "GFX12",
   };
   return names[level];
}

void
pm4_add_register(struct stream_detail *detail, enum amd_level level, uint32_t offset)
{
   bool is_named = false;

   for (unsigned i = 0; i < ARRAY_SIZE(registers); i++) {
      if (registers[i].offset == offset &&
          (level == AMD_ANY_LEVEL || (level >= registers[i].first && level <= registers[i].last))) {
         detail_add(detail, is_named ? "|" : " ");
         detail_add(detail, registers[i].name);
         is_named = true;
      }
   }
   if (!is_named)
      detail_add_hex(detail, " ", offset);
}
