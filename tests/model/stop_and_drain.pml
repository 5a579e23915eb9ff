/* The protocol of percpu/cpu_fronts.cc, percpu/rseq.h and percpu/loan.h, with sequentially
 * consistent memory.
 *
 * Workers allocate and free, by hits, misses and bursts, on any CPU. A drainer stops the fronts,
 * empties them and restarts them, for ever. A front is a count that its user reads and later writes,
 * so two users at once lose an item or make one. A burst may never end, and the drainer must not
 * wait for it: that would be an invalid end state. It recalls that front instead, and recall.pml
 * has what follows.
 *
 * NO_RSEQ models the fallback. Each of the other macros takes a safeguard out. */
#define CPUS 2
#define WORKERS 2
#define ITEMS 2
#define NOWHERE 255

mtype = { unmarked, checked_out, lent };
mtype mark[CPUS] = unmarked;
bit shut;   /* the doors, or without rseq the flag */
bit recalled[CPUS];
byte front[CPUS];
byte depot = ITEMS;
byte live;
byte sequence_on[WORKERS] = NOWHERE; /* the kernel clears this to restart a sequence */
bool drained;

#define RUNNING (sequence_on[_pid] == cpu)

inline pick_cpu() {
  if
  :: cpu = 0
  :: cpu = 1
  fi
}

/* To run on a CPU is to preempt whoever was in a sequence there. */
inline begin_sequence() {
  atomic {
    pick_cpu();
    if
    :: sequence_on[1 - _pid] == cpu -> sequence_on[1 - _pid] = NOWHERE
    :: else
    fi;
    sequence_on[_pid] = cpu
  }
}

/* CpuFronts::seize, and the drain. */
inline drain(which) {
  atomic {
    if
    :: mark[which] == unmarked -> mark[which] = checked_out; got = true
#ifndef WAIT_FOR_LOANS
    :: mark[which] == lent -> recalled[which] = 1
#endif
#ifdef NO_WAIT
    :: mark[which] == checked_out -> got = true
#endif
    fi
  }
  if
  :: got ->
     seen = front[which];
     atomic { front[which] = 0; depot = depot + seen; seen = 0; got = false }
     mark[which] = unmarked
  :: else
  fi
}

active [WORKERS] proctype worker() {
  byte cpu, seen;
again:
  atomic { sequence_on[_pid] = NOWHERE; cpu = 0; seen = 0 }
  if
  :: true
  :: true -> goto end_idle
  fi;
#ifdef NO_RSEQ
  pick_cpu();
  if
  :: shut -> goto again
  :: else
  fi;
  atomic {
    if
    :: mark[cpu] != unmarked -> goto again
    :: else -> mark[cpu] = checked_out
    fi
  }
#ifndef NO_RECHECK
  if
  :: shut -> mark[cpu] = unmarked; goto again
  :: else
  fi;
#endif
#else
  begin_sequence();
  if
  :: shut -> goto again
  :: else
  fi;
  if
  :: mark[cpu] != unmarked -> goto again
  :: else
  fi;
  seen = front[cpu];
  /* The committing store: of a pop, a push, a check-out or a loan. */
  atomic {
    if
    :: RUNNING && seen > 0 -> front[cpu] = seen - 1; live++; goto again
    :: RUNNING && live > 0 -> front[cpu] = seen + 1; live--; goto again
    :: RUNNING -> mark[cpu] = checked_out; sequence_on[_pid] = NOWHERE
    :: RUNNING -> mark[cpu] = lent; sequence_on[_pid] = NOWHERE; goto burst
    :: true -> goto again /* restarted, or a miss */
    fi
  }
#endif
  /* Plain code, which no fence restarts. */
  seen = front[cpu];
  atomic {
    if
    :: seen > 0 -> front[cpu] = seen - 1; live++
    :: live > 0 -> front[cpu] = seen + 1; live--
    :: depot > 0 -> front[cpu] = seen + 1; depot--
    :: seen > 0 -> front[cpu] = seen - 1; depot++
    :: true -> mark[cpu] = lent; goto burst /* CpuFronts::lend */
    fi
  }
  mark[cpu] = unmarked;
  goto again;

burst:
  atomic {
    if
    :: seen > 0 -> front[cpu] = seen - 1; live++
    :: live > 0 -> front[cpu] = seen + 1; live--
    :: true -> goto end_idle /* it sleeps for good */
    fi;
    seen = 0
  }
  mark[cpu] = unmarked;
  goto again;

end_idle:
  false
}

active proctype drainer() {
  byte i, seen;
  bool got;
end:
  do
  :: shut = 1;
#if !defined(NO_RSEQ) && !defined(NO_FENCE)
     /* membarrier reaches one CPU after another. */
     for (i : 0 .. CPUS - 1) {
       atomic {
         sequence_on[0] = (sequence_on[0] == i -> NOWHERE : sequence_on[0]);
         sequence_on[1] = (sequence_on[1] == i -> NOWHERE : sequence_on[1])
       }
     }
#endif
     for (i : 0 .. CPUS - 1) { drain(i) }
     atomic { drained = true; i = 0 }
     atomic { drained = false; recalled[0] = 0; recalled[1] = 0 }
     shut = 0
  od
}

#define STRANDED(cpu) (front[cpu] != 0 && !recalled[cpu])

/* No item is lost or made. Between a drain and the restart, only a recalled front has any. */
active proctype monitor() {
end:
  atomic {
    live + depot + front[0] + front[1] != ITEMS || (drained && (STRANDED(0) || STRANDED(1))) ->
    assert(false)
  }
}
