/* The plug-in of the manual of 1.1.0. */
#include <uzone/policy.h>

/* Go to the far end if the miss before was on the same side, and otherwise to the middle. */
enum side { NEITHER, EMPTY, FULL };

static size_t distance(const struct uzone_miss* miss, enum side side) {
  enum side* last = miss->state;
  const int repeats = *last == side;
  *last = side;
  return repeats ? miss->capacity : miss->capacity / 2;
}

static size_t refill(const struct uzone_miss* miss) { return distance(miss, EMPTY); }
static size_t flush(const struct uzone_miss* miss) { return miss->capacity - distance(miss, FULL); }

const struct uzone_policy uzone_plugin = {.version = UZONE_POLICY_VERSION,
                                          .name = "streak",
                                          .state_size = sizeof(enum side),
                                          .refill = refill,
                                          .flush = flush};
