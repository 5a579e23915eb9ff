/* A plug-in with the levels 25% and 75%, and with whichever fault the build defines. */
#ifdef FAULT_function
int uzone_plugin(void) { return 1; }
#elif defined(FAULT_small)
const int uzone_plugin = 1;
#else
#include <uzone/policy.h>

#ifdef FAULT_symbol
#define uzone_plugin another_name
#endif

size_t not_defined_anywhere(void);

static size_t refill(const struct uzone_miss* miss) {
#if defined(FAULT_level)
  return miss->capacity + 1;
#elif defined(FAULT_overrun)
  ((char*)miss->state)[8] = 1;
#elif defined(FAULT_crash)
  **(volatile int**)miss->state = 1;
#elif defined(FAULT_unresolved)
  not_defined_anywhere();
#endif
  return miss->capacity / 4;
}

static size_t flush(const struct uzone_miss* miss) { return miss->capacity * 3 / 4; }

const struct uzone_policy uzone_plugin = {
#ifdef FAULT_version
    .version = UZONE_POLICY_VERSION + 1,
#else
    .version = UZONE_POLICY_VERSION,
#endif
    .name = "quarters",
    .state_size = 8,
    .refill = refill,
    .flush = flush};
#endif
