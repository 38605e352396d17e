/* SPDX-License-Identifier: MIT */
#include <sched.h>

#include "unit.h"
#include "util/fifo.h"
#include "util/map.h"

#define KEYS 500
#define ITEMS 200000

static struct gt_map map;
static struct gt_fifo fifo;
static atomic_bool done;
static char values[KEYS];

TEST(map_agrees_with_an_array)
{
   void *expected[KEYS] = {0};

   for (unsigned i = 0; i < ITEMS; i++) {
      const unsigned key = 1 + random_below(KEYS - 1), probe = random_below(KEYS);

      if (random_below(2)) {
         expected[key] = &values[random_below(KEYS)];
         assert_true(gt_map_put(&map, key * 64ull, expected[key]));
      } else {
         assert_ptr_equal(gt_map_remove(&map, key * 64ull), expected[key]);
         expected[key] = NULL;
      }
      assert_ptr_equal(gt_map_get(&map, probe * 64ull), expected[probe]);
   }
   gt_map_finish(&map, NULL);
}

static void *
churn(void *unused)
{
   for (uint64_t key = KEYS; key < ITEMS; key++) {
      gt_map_put(&map, key, values);
      gt_map_remove(&map, key >= 3ull * KEYS ? key - 2ull * KEYS : 0);
   }
   done = true;
   return NULL;
}

TEST(map_finds_keys_while_others_come_and_go)
{
   pthread_t writer;
   unsigned misses = 0;

   for (unsigned key = 1; key < KEYS; key++)
      assert_true(gt_map_put(&map, key, &values[key]));

   assert_int_equal(pthread_create(&writer, NULL, churn, NULL), 0);
   for (unsigned key = 1; !done; key = key % (KEYS - 1) + 1)
      misses += gt_map_get(&map, key) != &values[key];
   pthread_join(writer, NULL);

   assert_int_equal(misses, 0);
   gt_map_finish(&map, NULL);
}

static void *
produce(void *unused)
{
   for (uint64_t i = 0; i < ITEMS; i++) {
      uint64_t *room;
      while (!(room = gt_fifo_reserve(&fifo)))
         sched_yield();
      *room = i;
      gt_fifo_commit(&fifo);
   }
   return NULL;
}

TEST(fifo_keeps_order_between_threads)
{
   pthread_t producer;

   assert_true(gt_fifo_init(&fifo, sizeof(uint64_t), 1024));
   assert_int_equal(pthread_create(&producer, NULL, produce, NULL), 0);
   for (uint64_t expected = 0; expected < ITEMS;) {
      const void *items = NULL;
      const uint32_t count = gt_fifo_pop(&fifo, 7, &items);

      assert_in_range(count, 0, 7);
      for (uint32_t i = 0; i < count; i++)
         assert_int_equal(((const uint64_t *)items)[i], expected++);
      if (!count)
         sched_yield();
   }
   pthread_join(producer, NULL);
   gt_fifo_finish(&fifo);
}

TEST(fifo_stops_at_its_limit)
{
   unsigned count = 0;

   assert_true(gt_fifo_init(&fifo, 1, 1024));
   for (; gt_fifo_reserve(&fifo); count++)
      gt_fifo_commit(&fifo);
   assert_int_equal(count, 1024);
   gt_fifo_finish(&fifo);
}

int
main(void)
{
   const struct CMUnitTest tests[] = {
      cmocka_unit_test(map_agrees_with_an_array),
      cmocka_unit_test(map_finds_keys_while_others_come_and_go),
      cmocka_unit_test(fifo_keeps_order_between_threads),
      cmocka_unit_test(fifo_stops_at_its_limit),
   };
   return cmocka_run_group_tests(tests, NULL, NULL);
}
