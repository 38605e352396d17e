/* SPDX-License-Identifier: MIT */
ENTRY(on_reset)

MEMORY
{
   ITCM (rx) : ORIGIN = 0x10000000, LENGTH = 512K
   SRAM (rw) : ORIGIN = 0x31000000, LENGTH = 2M
}

SECTIONS
{
   .text : { KEEP(*(.vectors)) *(.text*) } > ITCM

   /* Constants too, because the NPU reads its command streams from here. */
   .rodata : { *(.rodata*) } > SRAM
   .data : { *(.data*) } > SRAM
   .bss (NOLOAD) : ALIGN(4) { bss_start = .; *(.bss*) . = ALIGN(4); bss_end = .; } > SRAM

   /DISCARD/ : { *(.ARM.exidx*) }
}

stack_top = ORIGIN(SRAM) + LENGTH(SRAM);
