/* SPDX-License-Identifier: MIT */
#include "formats/isa/walk.h"

/* A wait with nothing to wait for takes about three cycles. */
#define MIN_BLAMED_STALL 8
#define MAX_BLAMES 8 /* on one access */

#define LOOKAHEAD_STEPS 32

#define IMMEDIATE ISA_SIGN(TT_CLASS_IMMEDIATE)
#define NOT_READY INT64_MAX

/* One call of isa_walk(). Sums are unsigned, so a weight of all ones takes away. */
struct walk {
   const struct isa_walker *walker;
   const struct tt_run *run;
   struct isa_cursor *cursor;
   uint64_t weight;
   uint32_t targets; /* how many are used up */
};

static inline unsigned
sign_of(const struct walk *walk, tt_step step)
{
   return walk->walker->operations.table[tt_step_operation(step)].sign;
}

/* Arithmetic or an access, rather than control of the wave. */
static inline bool
does_work(const struct isa_line *line)
{
   return line->instruction.kind >= ISA_VALU && line->instruction.kind <= ISA_LDS;
}

/* The first instruction after this step, or NULL. */
static tt_step *
next_instruction(const struct walk *walk, tt_step *step)
{
   while (++step < walk->run->steps + walk->run->count) {
      if (sign_of(walk, *step))
         return step;
   }
   return NULL;
}

/* Time */

static GT_INLINE void
book(struct isa_line *line, struct isa_clock *clock, int64_t issue, int64_t busy, uint64_t weight)
{
   int64_t begin = issue;

   if (unlikely(clock->ready != NOT_READY)) {
      begin = MIN2(clock->ready, issue);
      line->stall += weight * (issue - begin);
      clock->ready = NOT_READY;
   }
   if (begin > clock->end)
      line->idle += weight * (begin - clock->end);
   line->hits += weight;
   line->busy += weight * busy;
   clock->end = MAX2(clock->end, issue + busy);
}

/* Returns the stall. */
static GT_INLINE int64_t
book_immediate(struct isa_line *line, struct isa_clock *clock, int64_t issue, int64_t busy,
               uint64_t weight)
{
   const int64_t stall = MAX2(issue - clock->end, 0);

   line->hits += weight;
   line->stall += weight * stall;
   line->busy += weight * busy;
   clock->end = clock->floor = MAX2(clock->end, issue + busy);
   clock->ready = NOT_READY;
   return stall;
}

/* For a line with no token, which gets all the time until `end`. */
static void
book_gap(struct walk *walk, int64_t end)
{
   struct isa_cursor *cursor = walk->cursor;

   cursor->line->hits += walk->weight;
   cursor->line->busy += walk->weight * MAX2(end - cursor->clock.end, 0);
   cursor->clock.end = MAX2(cursor->clock.end, end);
}

/* Waits */

static GT_INLINE void
raise_counters(struct isa_cursor *cursor, struct isa_line *access)
{
   for (unsigned rest = access->instruction.counters; rest; rest &= rest - 1) {
      const size_t counter = (unsigned)__builtin_ctz(rest);
      cursor->pending[counter][cursor->issued[counter]++ % ISA_PENDING] = access;
   }
}

static GT_COLD void
blame_further(struct isa_line *access, const struct isa_line *wait, uint64_t stall)
{
   struct isa_blame **link = &access->blames;
   unsigned count = 0;

   for (; *link && (*link)->wait != wait; link = &(*link)->next)
      count++;
   if (count == MAX_BLAMES)
      return;
   if (!*link) {
      *link = tt_allocate(1, sizeof(**link));
      (*link)->wait = wait;
   }
   (*link)->stall += stall;
}

/* Most accesses only ever have one wait. */
static GT_INLINE void
blame(struct isa_line *access, const struct isa_line *wait, uint64_t stall)
{
   if (likely(access->blames && access->blames->wait == wait))
      access->blames->stall += stall;
   else
      blame_further(access, wait, stall);
}

/* Accesses of a counter finish in order, so a limit of n requires all but the last n. */
static GT_INLINE void
lower_counters(struct isa_cursor *cursor, const struct isa_line *wait, int64_t stall,
               uint64_t weight)
{
   for (unsigned rest = wait->instruction.counters; rest; rest &= rest - 1) {
      const unsigned counter = __builtin_ctz(rest), limit = wait->instruction.limits[counter];
      const uint32_t issued = cursor->issued[counter], open = issued - cursor->required[counter];
      if (open <= limit)
         continue;

      cursor->required[counter] = issued - limit;
      if (stall < MIN_BLAMED_STALL || !weight)
         continue;
      for (uint32_t age = MIN2(open, ISA_PENDING); age > limit; age--)
         blame(cursor->pending[counter][(issued - age) % ISA_PENDING], wait, weight * stall);
   }
}

/* Jumps */

static bool
enter(struct walk *walk, const struct tt_code_object *object, uint64_t address)
{
   struct isa_cursor *cursor = walk->cursor;
   struct isa_shader *shader = isa_find_shader(walk->walker->program, object, address);
   if (!shader)
      return false;

   const uint64_t offset = address - shader->function->offset;
   struct isa_line *line = isa_find_line(shader, offset);
   if (!line)
      return false;

   shader->entries += offset ? 0 : walk->weight;
   cursor->shader = shader;
   cursor->line = isa_skip_hints(line);
   return true;
}

static bool
take_distance(struct walk *walk)
{
   const struct isa_shader *shader = walk->cursor->shader;
   return enter(walk, shader->object,
                shader->function->offset + isa_target_offset(walk->cursor->line));
}

static bool
take_target(struct walk *walk)
{
   struct isa_cursor *cursor = walk->cursor;

   if (walk->targets == walk->run->target_count) {
      /* A wave that is cut short can lack the target of its last jump. */
      cursor->line = NULL;
      return walk->run->state == TT_RUN_CUT;
   }

   const uint64_t address = walk->run->targets[walk->targets++];
   if (enter(walk, cursor->shader->object, address - cursor->base))
      return true;

   const struct tt_loaded loaded = tt_find_loaded(walk->walker->capture, address);
   cursor->base = loaded.base;
   return loaded.object && enter(walk, loaded.object, address - loaded.base);
}

/* Lines that may or may not leave a token */

static bool
is_optional(const struct walk *walk, const struct isa_line *line)
{
   assert(line);
   return line->instruction.kind == ISA_UNSURE_HINT ||
          (line->instruction.kind == ISA_BARRIER_WAIT &&
           walk->walker->operations.hides_barrier_waits);
}

/* How many instructions from `step` on fit the code from `line` on, up to LOOKAHEAD_STEPS. */
static unsigned
count_fitting(const struct walk *walk, const struct isa_line *line, tt_step *step,
              bool optional_lines_show)
{
   bool is_in_doubt = false; /* an immediate has stood for a line that usually leaves more */

   for (unsigned count = 0; step && count < LOOKAHEAD_STEPS; count++) {
      const unsigned sign = sign_of(walk, *step);

      while (is_optional(walk, line) && !(optional_lines_show && sign == IMMEDIATE))
         line = line->next;
      if (!(sign & line->signs))
         return count;
      if (sign != IMMEDIATE && !is_in_doubt)
         break;

      is_in_doubt |= sign == IMMEDIATE && does_work(line);
      line = sign == ISA_SIGN(TT_CLASS_JUMP) ? line->target : line->next;
      step = line && sign != ISA_SIGN_NEW_PC ? next_instruction(walk, step) : NULL;
   }
   return LOOKAHEAD_STEPS;
}

static unsigned
best_fit(const struct walk *walk, const struct isa_line *line, tt_step *step)
{
   const unsigned count = count_fitting(walk, line, step, false);
   if (count == LOOKAHEAD_STEPS)
      return count;

   const unsigned other = count_fitting(walk, line, step, true);
   return MAX2(count, other);
}

/* The step is an optional line's own only if more of what follows fits that way. */
static bool
is_own_step(const struct walk *walk, const struct isa_line *line, tt_step *step)
{
   if (sign_of(walk, *step) != IMMEDIATE)
      return sign_of(walk, *step) & line->signs;

   const unsigned without = best_fit(walk, line->next, step);
   return without < LOOKAHEAD_STEPS &&
          best_fit(walk, line->next, next_instruction(walk, step)) >= without;
}

/* `step` is NULL at the wave's end. */
static void
pass_optional_lines(struct walk *walk, tt_step *step)
{
   struct isa_cursor *cursor = walk->cursor;

   while (is_optional(walk, cursor->line) && !(step && is_own_step(walk, cursor->line, step))) {
      const int64_t next = step ? tt_step_time(*step) : cursor->clock.end;

      if (cursor->line->instruction.kind == ISA_BARRIER_WAIT)
         book_gap(walk, MIN2(cursor->clock.ready, next));
      cursor->line = cursor->line->next;
   }
}

/* Steps that are not plain */

/* GFX9 names the instructions of different units after different delays. */
static bool
swap_names(const struct walk *walk, const struct isa_line *line, tt_step *step)
{
   tt_step *other = walk->walker->operations.is_rdna ? NULL : next_instruction(walk, step);

   if (!other || !(sign_of(walk, *other) & line->signs & ~IMMEDIATE) ||
       !(sign_of(walk, *step) & line->next->signs & ~IMMEDIATE))
      return false;

   const unsigned own = tt_step_operation(*step);
   *step = tt_make_step(tt_step_time(*step), tt_step_operation(*other));
   *other = tt_make_step(tt_step_time(*other), own);
   return true;
}

/* Returns the barrier's last step. */
static tt_step *
pass_barrier(struct walk *walk, tt_step *step)
{
   const struct isa_operations *operations = &walk->walker->operations;
   struct isa_cursor *cursor = walk->cursor;
   int64_t busy = operations->table[tt_step_operation(*step)].cycles;

   if (operations->barriers_linger && step + 1 < walk->run->steps + walk->run->count) {
      const bool is_ready = tt_step_operation(step[1]) == TT_OPERATION_READY;
      busy = MAX2(tt_step_time(step[1]) - is_ready - tt_step_time(*step), 0);
   } else if (!operations->is_rdna && sign_of(walk, *step) != IMMEDIATE) {
      /* A message as the wave arrives, and an immediate as it is released. */
      tt_step *release = next_instruction(walk, step);
      step = release && sign_of(walk, *release) == IMMEDIATE ? release : step;
   }

   book_immediate(cursor->line, &cursor->clock, tt_step_time(*step), busy, walk->weight);
   cursor->line = cursor->line->next;
   return step;
}

/* The handler's time is on no line. */
static bool
return_from_trap(struct walk *walk, int64_t time)
{
   struct isa_cursor *cursor = walk->cursor;
   const struct isa_line *line = cursor->line;

   cursor->line->hits += line->instruction.kind == ISA_TRAP ? walk->weight : 0;
   cursor->clock = (struct isa_clock){time, NOT_READY, time};

   /* Coming back to a shader's first line is no call. */
   const uint64_t weight = walk->weight;
   walk->weight = 0;
   const bool fits = take_target(walk);
   walk->weight = weight;
   return fits;
}

static bool
pass_instruction(struct walk *walk, tt_step step)
{
   const struct isa_operation operation = walk->walker->operations.table[tt_step_operation(step)];
   const int64_t time = tt_step_time(step);
   struct isa_cursor *cursor = walk->cursor;
   struct isa_line *line = cursor->line;

   if (operation.sign == IMMEDIATE)
      book_immediate(line, &cursor->clock, time, operation.cycles, walk->weight);
   else
      book(line, &cursor->clock, time, operation.cycles, walk->weight);

   if (operation.sign == ISA_SIGN_NEW_PC)
      return take_target(walk);
   if (operation.sign == ISA_SIGN(TT_CLASS_JUMP))
      return take_distance(walk);

   cursor->has_ended = line->instruction.kind == ISA_END;
   cursor->line = cursor->has_ended ? &cursor->shader->lines[cursor->shader->count] : line->next;
   return true;
}

/* Returns the step to go on with, which may be the same; or NULL if this one does not fit. */
static GT_COLD tt_step *
take_rare_step(struct walk *walk, tt_step *step)
{
   struct isa_cursor *cursor = walk->cursor;
   struct isa_line *line = cursor->line;

   if (tt_step_operation(*step) == TT_OPERATION_RETURN)
      return return_from_trap(walk, tt_step_time(*step)) ? step + 1 : NULL;
   if (!sign_of(walk, *step))
      return step + 1;

   pass_optional_lines(walk, step);
   if (cursor->line != line)
      return step;
   if (!(sign_of(walk, *step) & line->signs))
      return line->next && swap_names(walk, line, step) ? step : NULL;

   if (line->instruction.kind == ISA_BARRIER || line->instruction.kind == ISA_BARRIER_WAIT)
      return pass_barrier(walk, step) + 1;
   return pass_instruction(walk, *step) ? step + 1 : NULL;
}

/* The walk */

/* Takes steps until one is rare, and returns that. `weight` is the walk's, as a constant. */
static GT_INLINE tt_step *
take_common_steps(struct walk *walk, tt_step *step, const tt_step *end, uint64_t weight)
{
   const struct isa_operations *operations = &walk->walker->operations;
   struct isa_cursor *cursor = walk->cursor;
   struct isa_clock clock = cursor->clock;
   struct isa_line *line = cursor->line;

   for (; step < end; step++) {
      const struct isa_operation *operation = &operations->table[tt_step_operation(*step)];
      const int64_t time = tt_step_time(*step);
      const unsigned sign = operation->sign;

      if (likely(sign & line->plain_signs)) {
         book(line, &clock, time, operation->cycles, weight);
      } else if (tt_step_operation(*step) == TT_OPERATION_READY) {
         clock.ready = MAX2(time, operations->is_rdna ? clock.floor : clock.end);
         continue;
      } else if (sign == IMMEDIATE &&
                 (line->instruction.kind == ISA_WAIT || line->instruction.kind == ISA_CONTROL)) {
         lower_counters(cursor, line, book_immediate(line, &clock, time, operation->cycles, weight),
                        weight);
      } else if (sign & line->signs && does_work(line)) {
         if (sign == IMMEDIATE)
            book_immediate(line, &clock, time, operation->cycles, weight);
         else
            book(line, &clock, time, operation->cycles, weight);
         raise_counters(cursor, line);
      } else if (sign & line->signs && line->target) {
         book(line, &clock, time, operation->cycles, weight);
         line = line->target;
         continue;
      } else {
         break;
      }
      line = line->next;
   }

   cursor->clock = clock;
   cursor->line = line;
   return step;
}

/* RDNA has no token for the instruction that ends a program. The wave's end stands for it. */
static bool
end_wave(struct walk *walk)
{
   struct isa_cursor *cursor = walk->cursor;

   if (cursor->has_ended)
      return true;

   pass_optional_lines(walk, NULL);
   if (cursor->line->instruction.kind != ISA_END)
      return false;
   book_gap(walk, walk->run->end);
   return true;
}

static bool
start_wave(struct walk *walk, const struct tt_code_object *object)
{
   struct isa_cursor *cursor = walk->cursor;

   cursor->clock = (struct isa_clock){.end = walk->run->start, .ready = NOT_READY};
   cursor->has_ended = false;
   memset(cursor->issued, 0, sizeof(cursor->issued));
   memset(cursor->required, 0, sizeof(cursor->required));

   /* The wait for the first instruction is idle time, even if that is an immediate. */
   if (!enter(walk, object, walk->run->entry - cursor->base))
      return false;
   if (sign_of(walk, walk->run->steps[0]) == IMMEDIATE) {
      const int64_t first = MAX2(tt_step_time(walk->run->steps[0]), cursor->clock.end);

      cursor->line->idle += walk->weight * (first - cursor->clock.end);
      cursor->clock.end = first;
   }
   return true;
}

bool
isa_walk(const struct isa_walker *walker, struct isa_cursor *cursor,
         const struct tt_code_object *object, const struct tt_run *run, enum isa_weight weight,
         struct tt_taken *taken)
{
   struct walk walk = {walker, run, cursor, (uint64_t)weight};
   const tt_step *end = run->steps + run->due;
   tt_step *step = run->steps;

   if (run->is_first && !start_wave(&walk, object))
      return false;

   while (step < end && cursor->line) {
      step = weight == ISA_ADD ? take_common_steps(&walk, step, end, ISA_ADD)
                               : take_common_steps(&walk, step, end, walk.weight);
      if (step < end && !(step = take_rare_step(&walk, step)))
         return false;
   }

   *taken = (struct tt_taken){step - run->steps, walk.targets};
   return run->state != TT_RUN_ENDED || end_wave(&walk);
}
