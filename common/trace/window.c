/* SPDX-License-Identifier: MIT */
#include "trace/window.h"

#include <stdlib.h>
#include <unistd.h>

#include "clock/host.h"
#include "trace/recorder.h"
#include "trace/trace.h"

/* How far ahead of its submit a program records a command buffer. */
#define LEAD_FRAMES 4
#define LEAD_NS (250 * GT_MS)

static struct {
   const struct gt_options *options;
   uint64_t opens, closes;
   atomic_bool is_always_open, switched_on;
   _Atomic uint64_t frame;
   uint64_t started;
} window;

void
gt_window_init(const struct gt_options *options)
{
   const uint64_t now = gt_now();

   window.options = options;
   window.opens = options->delay_ns ? now + options->delay_ns : 0;
   window.closes =
      options->duration_ns ? now + options->delay_ns + options->duration_ns : UINT64_MAX;
   window.is_always_open = !options->delay_ns && !options->duration_ns && !*options->while_file &&
                           options->frames.first == 1 && options->frames.last == UINT64_MAX;
   window.frame = 1;
   window.started = now;
   gt_window_poll();
}

void
gt_window_poll(void)
{
   const char *path = window.options->while_file;
   const bool is_cut = gt_recorder.mailbox->is_cut;
   const bool is_on = !is_cut && (!*path || access(path, F_OK) == 0);

   if (atomic_exchange(&window.switched_on, is_on) != is_on && (*path || is_cut))
      gt_debug("recording is switched %s by %s", is_on ? "on" : "off", is_cut ? "record" : path);
   if (is_cut)
      window.is_always_open = false;
}

static bool
is_open_within(uint64_t now, uint64_t lead_ns, uint64_t frame, uint64_t lead_frames)
{
   const struct gt_range *frames = &window.options->frames;
   return window.switched_on && now + lead_ns >= window.opens && now < window.closes &&
          frame + lead_frames >= frames->first && frame <= frames->last;
}

bool
gt_window_is_open(uint64_t now)
{
   return likely(window.is_always_open) || is_open_within(now, 0, window.frame, 0);
}

bool
gt_window_is_always_open(void)
{
   return window.is_always_open;
}

bool
gt_window_is_near(void)
{
   if (likely(window.is_always_open))
      return true;

   const bool timed = window.opens || window.closes != UINT64_MAX;
   return is_open_within(timed ? gt_now() : 0, LEAD_NS, window.frame, LEAD_FRAMES);
}

uint64_t
gt_frame_current(void)
{
   return window.frame;
}

struct gt_display *
gt_display_create(void)
{
   static atomic_uint created;
   struct gt_display *display = calloc(1, sizeof(*display));

   if (display) {
      display->track.text = GT_TRACK_FRAMES;
      display->number = ++created;
      display->frame = window.frame;
      display->frame_began = display->frame == 1 ? window.started : gt_now();
   }
   return display;
}

/* Returns the value before. */
static uint64_t
raise_to(_Atomic uint64_t *value, uint64_t least)
{
   uint64_t before = *value;

   while (before < least && !atomic_compare_exchange_weak(value, &before, least))
      continue;
   return before;
}

bool
gt_window_end_frame(struct gt_display *display, uint64_t now, uint64_t *number, uint64_t *begin)
{
   /* Two threads may present at once. Frames still must not overlap. */
   const uint64_t began = raise_to(&display->frame_began, now);

   *begin = MIN2(began, now);
   *number = display->frame++;
   raise_to(&window.frame, *number + 1);
   return is_open_within(now, 0, *number, 0);
}
