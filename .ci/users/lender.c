/* Lends its zone to a plug-in, and closes that. */
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>
#include <uzone/uzone.h>

int main(int argc, char** argv) {
  void* plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (plugin == NULL) {
    fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: lender PLUGIN");
    return 1;
  }
  uzone_zone* zone = uzone_create(&(struct uzone_options){.size = 64});
  void (*hit)(uzone_zone*);
  *(void**)&hit = dlsym(plugin, "plugin_hit");
  if (zone == NULL || hit == NULL) return 1;
  for (int i = 0; i < 100; ++i) hit(zone);
  dlclose(plugin);
  /* The kernel may now read the thread's last rseq descriptor, which lies in the plug-in. */
  nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  return uzone_uses_rseq() && dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) == NULL;
}
