/* A plug-in with none of the library in it: it only inlines hits, on its host's zone. */
#include <uzone/uzone.h>

void plugin_hit(uzone_zone* zone) { uzone_free(zone, uzone_alloc(zone)); }
