// Makes every sequence that is inlined after this add its aborts to uzone_test_aborts.
#pragma once

#if defined(__x86_64__)
#define UZONE_RSEQ_ON_ABORT "lock incq uzone_test_aborts(%%rip)\n"
#elif defined(__aarch64__)
// The three operands are scratch registers of every sequence.
#define UZONE_RSEQ_ON_ABORT                       \
  "adrp %[cpu], uzone_test_aborts\n"              \
  "add %[cpu], %[cpu], :lo12:uzone_test_aborts\n" \
  ".Luzone_count%=: ldxr %[word], [%[cpu]]\n"     \
  "add %[word], %[word], #1\n"                    \
  "stxr %w[area], %[word], [%[cpu]]\n"            \
  "cbnz %w[area], .Luzone_count%=\n"
#endif
