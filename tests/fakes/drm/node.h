/* SPDX-License-Identifier: MIT */

/* What the fake kernel drivers share: a DRM node that libdrm finds, and sync objects. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define RENDER_MINOR 128

struct card {
   const char *driver;
   uint16_t vendor, id;
   uint8_t revision;
};

/* node.c. Until a card is plugged in there is no device. */
void node_plug_in(const struct card *card);
bool node_is_open_as(int fd);
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* sync.c. The lock is held, and waits let go of it. */
void sync_lock(void);
void sync_unlock(void);
bool sync_wait(int64_t deadline); /* false once that has passed */
void sync_wake(void);
int sync_ioctl(unsigned long request, void *argument);
void sync_attach(uint32_t handle, uint64_t point, uint64_t job);

/* The job that the point waits for. Fails if it has no fence yet. */
uint64_t sync_fence(uint32_t handle, uint64_t point);

/* Each driver's own. */
int kernel_memory_fd(void);                              /* the file that holds all buffers */
int kernel_ioctl(unsigned long request, void *argument); /* with the lock; returns -errno */
bool job_is_done(uint64_t number);
