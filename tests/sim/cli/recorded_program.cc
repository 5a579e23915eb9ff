// A program for `zonesim record` to record: 100 single calls each way, one bulk each way, and one
// failure. With an argument it then says "ready" and waits to be killed.
#include <unistd.h>
#include <uzone/zone/zone.h>

#include <array>
#include <cstdio>

int main(int argc, char** /*argv*/) {
  uzone::Zone zone({.name = "=parcel", .size = 96, .limit = 1000});
  for (int i = 0; i < 100; ++i) zone.free(zone.alloc());
  std::array<void*, 1001> items;
  const std::span some = std::span(items).first(32);
  if (!zone.alloc_bulk(some)) return 1;
  zone.free_bulk(some);
  if (zone.alloc_bulk(items)) return 1;
  std::puts("ready");
  std::fflush(stdout);
  if (argc > 1) pause();
}
