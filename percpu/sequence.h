// What the sequences of every architecture are made with.
#pragma once

#include <sys/rseq.h>
#include <uzone/percpu/hits.h>
#include <uzone/percpu/inline.h>
#include <uzone/percpu/stay_loaded.h>

#define UZONE_HAS_RSEQ 1

// clang-format off
// cpu_fronts.cc asserts these, and the offsets in the kernel's struct.
#define UZONE_TOP "0"
#define UZONE_SLOT "8"
#define UZONE_BOTTOM "16"
#define UZONE_LIMIT "24"
#define UZONE_GATE "32"
#define UZONE_LENT_TOP "40"
#define UZONE_HOLDER "40"
#define UZONE_LENT_SLOT "48"
#define UZONE_CPU_SHIFT "7"

// Tells the kernel that a named stretch of code is left by the abort handler. The "?" keeps
// it in the section group of the inline function that holds it.
#define UZONE_RSEQ_DESCRIPTOR(name)                                                       \
  ".pushsection __rseq_cs, \"aw?\"\n"                                                     \
  ".balign 32\n"                                                                          \
  ".Luzone_" name "%=: .long 0, 0\n"                                                      \
  ".quad .Luzone_" name "_start%=, .Luzone_" name "_end%= - .Luzone_" name "_start%=\n"   \
  ".quad .Luzone_abort%=\n"                                                               \
  ".popsection\n"

// A test may define this as instructions that count aborts.
#ifndef UZONE_RSEQ_ON_ABORT
#define UZONE_RSEQ_ON_ABORT ""
#endif

// Both ways out of a sequence start with an empty asm. If either leads straight to a join, GCC 12.2
// lets an output of asm goto overwrite the value chosen for that way (GCC bug 113921).
#define UZONE_RSEQ_END(on_hit) \
  __asm__("");                 \
  on_hit;                      \
  return true;                 \
  miss:                        \
  __asm__("");                 \
  return false
// clang-format on

// The CPU that the thread was on a moment ago. Negative if the thread has no rseq.
UZONE_INLINED int32_t uzone_internal_rseq_cpu(void) {
  const char* const area = (const char*)__builtin_thread_pointer() + __rseq_offset;
  return (int32_t)((const volatile struct rseq*)area)->cpu_id;
}
