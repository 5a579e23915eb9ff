// A program for `zonesim record` to record: 100 single calls each way, one bulk each way, and one
// failure. With "daemon" it then makes 2,000 calls as one. Otherwise it says "ready". With "wait"
// it then waits to be killed, and with "long" it makes a million calls more.
#include <unistd.h>
#include <uzone/zone/zone.h>

#include <array>
#include <cstdio>
#include <string_view>

int main(int argc, char** argv) {
  uzone::Zone zone({.name = "=parcel", .size = 96, .limit = 1000});
  for (int i = 0; i < 100; ++i) zone.free(zone.alloc());
  std::array<void*, 1001> items;
  const std::span some = std::span(items).first(32);
  if (!zone.alloc_bulk(some)) return 1;
  zone.free_bulk(some);
  if (zone.alloc_bulk(items)) return 1;
  if (argc > 1 && std::string_view(argv[1]) == "daemon") {
    if (daemon(0, 0) != 0) return 1;
    usleep(200'000);
    for (int i = 0; i < 1000; ++i) zone.free(zone.alloc());
    return 0;
  }
  std::puts("ready");
  std::fflush(stdout);
  const std::string_view then = argc > 1 ? argv[1] : "";
  if (then == "wait") pause();
  for (int i = 0; then == "long" && i < 500'000; ++i) zone.free(zone.alloc());
}
