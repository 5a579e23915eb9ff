/* A cache policy of your own, for zonesim and for a running zone. It says how full a cache should
 * be after a miss, and never sees an item. A plug-in needs this header and no library:
 *
 *     cc -shared -fPIC -O2 -I PREFIX/include mine.c -o mine.so
 *     zonesim compare --plugin mine.so --policy mine --policy adaptive
 */
#ifndef UZONE_POLICY_H
#define UZONE_POLICY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every later library takes a policy of this version. */
#define UZONE_POLICY_VERSION 1
#define UZONE_POLICY_MAX_STATE 256

/* A call that a cache could not serve. Fields are added only at the end. */
struct uzone_miss {
  size_t capacity; /* the most items that the cache can hold */
  size_t cached;   /* what it held before the call */
  size_t count;    /* the items that the call allocates or frees */
  void* state;     /* this cache's own: zero at first, and aligned for any standard type */
};

/* Each function returns how many items the cache should hold once the call has been served, from 0
 * to `capacity`. One cache's calls come one at a time, but different caches' come at once, from any
 * thread. The functions must not block, throw or call a zone. */
struct uzone_policy {
  uint32_t version;  /* UZONE_POLICY_VERSION */
  const char* name;  /* a letter, then up to 31 letters, digits, '-', '_' or '.' */
  size_t state_size; /* bytes for each cache, up to UZONE_POLICY_MAX_STATE */
  size_t (*refill)(const struct uzone_miss* miss); /* an allocation found too few items */
  size_t (*flush)(const struct uzone_miss* miss);  /* a free found too little room */
};

/* What a plug-in's file defines. */
__attribute__((visibility("default"))) extern const struct uzone_policy uzone_plugin;

#ifdef __cplusplus
}
#endif

#endif
