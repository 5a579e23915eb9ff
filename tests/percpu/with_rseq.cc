// Expects rseq wherever the system offers it, as told by glibc and the kernel.
#include "tests/percpu/storm.h"

#if (defined(__x86_64__) || defined(__aarch64__)) && __has_include(<sys/rseq.h>)

#include <linux/membarrier.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <unistd.h>

bool uzone::test::rseq_expected() {
  const long commands = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
  return __rseq_size != 0 && commands > 0 &&
         (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ) != 0;
}

#else

bool uzone::test::rseq_expected() { return false; }

#endif
