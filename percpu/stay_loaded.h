// Keeps a shared object that inlines a restartable sequence from ever being unloaded.
//
// After a hit, the thread's rseq area still points at the sequence's descriptor, and the kernel
// reads that when it next preempts the thread. Clearing the pointer would cost every hit a store,
// so the descriptor must stay mapped instead.
#pragma once

#if defined(__PIC__) && !defined(__PIE__)

#include <dlfcn.h>
#include <sys/auxv.h>

// dladdr and its result, which <dlfcn.h> hides from strict C.
struct uzone_internal_object {
  const char* file;
  unsigned long base;
  void* unused[2];
};
#ifdef __cplusplus
extern "C"
#endif
    int
    uzone_internal_dladdr(const void* address,
                          struct uzone_internal_object* object) __asm__("dladdr");

// It calls nothing of the library's, which the object may not have.
__attribute__((constructor)) static void uzone_internal_stay_loaded(void) {
  static const char here = 0;
  struct uzone_internal_object object;
  if (uzone_internal_dladdr(&here, &object) == 0) return;
  // The program itself has its headers in its first page, and is never unloaded.
  if (getauxval(AT_PHDR) - object.base < 4096) return;
  (void)dlopen(object.file, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

#endif
