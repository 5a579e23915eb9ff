// A user's object file, compiled once for each build.
#include <uzone/zone/zone.h>

void* allocate_from(uzone::Zone& zone) { return zone.alloc(); }
