/* The recall of percpu/hits.h, percpu/loan.h and percpu/front.cc.
 *
 * The owner of a Cache allocates and frees, directly and in bursts, and may fall idle for good
 * between any two calls. Its stores wait in a first-in, first-out buffer, which only a fence or a
 * miss is sure to flush. A drainer recalls the cache, fences, and takes items any number of times,
 * for ever. Items have names, so one that is handed out twice fails an assertion. So does one that
 * is missing at the owner's next miss, or after a take from an idle owner.
 *
 * CPU_FRONT models a CPU's front instead: there is no mutex, and calls outside a burst are
 * sequences, which stop_and_drain.pml justifies treating as atomic. Each of the other macros takes
 * a safeguard out. */
#define EMPTY 0
#define CLOSED 1
#define ALL 12 /* items 2 and 3, as a set */

/* The words that the owner writes. A top or a bottom is the index of a word. */
#define TOP 0
#define SLOT 1
#define LENT_TOP 2
#define LENT_SLOT 3
#define BASE 4
#define END 6
#define LENT 16 /* the mark in TOP */

mtype = { open, shut, slot_taken };
byte own[END];    /* as the owner sees them */
byte memory[END]; /* as the drainer does */
chan buffer = [2] of { byte, byte };
hidden byte word, value;

mtype gate = open;
byte bottom = BASE;
bit bottom_recalled;
byte limit;
bit is_open;
bit stopped; /* the zone is short, and the doors are shut */
bit mutex;
bit idle;
byte depot = ALL;
byte live;

inline retire() { buffer ? word, value; memory[word] = value }

inline flush() {
  do
  :: nempty(buffer) -> retire()
  :: empty(buffer) -> break
  od;
  skip
}

inline store(to, what) {
  d_step {
    if
    :: full(buffer) -> retire()
    :: nfull(buffer)
    fi;
    own[to] = what;
    buffer ! to, what
  }
}

inline store_now(to, what) { own[to] = what; memory[to] = what }

inline give(set, which) {
  assert(which > CLOSED && ((live | depot) & (1 << which)) == 0);
  set = set | (1 << which)
}

inline pick(set, which) {
  if
  :: set & 4 -> which = 2
  :: set & 8 -> which = 3
  fi;
  set = set & ~(1 << which)
}

/* Front::read_from, and Miss::close. */
inline close() {
  if
  :: memory[SLOT] > CLOSED && gate != slot_taken -> give(depot, memory[SLOT])
  :: else
  fi;
  assert(bottom <= memory[TOP]);
  do
  :: bottom < memory[TOP] -> give(depot, memory[bottom]); bottom++
  :: else -> break
  od;
  assert((live | depot) == ALL);
  store_now(TOP, BASE);
  store_now(SLOT, CLOSED);
  store_now(BASE, 0);
  store_now(BASE + 1, 0);
  gate = open; bottom = BASE; bottom_recalled = 0; limit = 0; is_open = 0
}

#define ABOVE_BOTTOM(lower) (!bottom_recalled && (lower) >= bottom)
#define SHOWN_TOP (in_burst -> LENT_TOP : TOP)
#define SHOWN_SLOT (in_burst -> LENT_SLOT : SLOT)

/* uzone_internal_pop_slot and uzone_internal_lower. */
inline claim(shown, before, after, test) {
#ifdef TEST_FIRST
  if
  :: test -> store(shown, after)
  :: else -> goto miss
  fi
#else
  store(shown, after);
  if
  :: test
  :: else ->
#ifndef NO_UNDO
     store(shown, before);
#endif
     goto miss
  fi
#endif
}

inline repay() {
  store(SLOT, slot);
  store(TOP, top);
  in_burst = false
}

proctype owner() {
  byte top, slot, item;
  bool in_burst;
again:
  atomic {
    item = 0;
    if
    :: !in_burst -> top = own[TOP]; slot = own[SLOT]
    :: else
    fi
  }
  if
#ifdef CPU_FRONT
  :: in_burst -> goto hit
  :: atomic {
       !in_burst && !stopped && empty(buffer) && own[TOP] == top && own[SLOT] == slot ->
       if
#ifdef SEQUENCE_SKIPS_GATE
       :: slot > CLOSED -> give(live, slot); store_now(SLOT, EMPTY)
#else
       :: slot > CLOSED && gate == open -> give(live, slot); store_now(SLOT, EMPTY)
#endif
       :: slot == EMPTY && live != 0 -> pick(live, item); store_now(SLOT, item)
       :: store_now(LENT_TOP, top); store_now(LENT_SLOT, slot); store_now(TOP, top | LENT);
          in_burst = true
       fi
     }
#else
  :: goto hit
  :: !in_burst ->
     store(LENT_TOP, top);
     store(LENT_SLOT, slot);
     store(TOP, top | LENT);
     store(SLOT, CLOSED);
     in_burst = true
#endif
  :: in_burst -> repay()
  :: goto miss
  :: d_step { flush(); idle = 1; top = 0; slot = 0 } goto end_idle
  fi;
  goto again;

hit:
  if
  :: slot > CLOSED ->
     claim(SHOWN_SLOT, slot, EMPTY, gate == open);
     d_step { give(live, slot); slot = EMPTY }
  :: slot <= CLOSED ->
     claim(SHOWN_TOP, top, top - 1, ABOVE_BOTTOM(top - 1));
     d_step { top--; give(live, own[top]) }
  :: atomic { live != 0 && slot == EMPTY && gate == open -> pick(live, slot) }
     store(SHOWN_SLOT, slot)
  /* Also with an empty slot, as a bulk does. */
  :: atomic { live != 0 && top < limit -> pick(live, item) }
#ifdef PUBLISH_FIRST
     store(SHOWN_TOP, top + 1);
     store(top, item);
#else
     store(top, item);
     store(SHOWN_TOP, top + 1);
#endif
     top++
  fi;
  goto again;

miss:
  if
  :: in_burst -> repay()
  :: else
  fi;
  atomic {
#if defined(CPU_FRONT)
    if
    :: stopped -> goto again /* it goes to the depot */
    :: else
    fi;
#elif !defined(NO_MUTEX)
    !mutex;
#endif
    d_step { flush(); close() }
    if
    :: !stopped ->
       is_open = 1; limit = END; store_now(SLOT, EMPTY);
       do
       :: depot != 0 -> pick(depot, item); top = own[TOP]; store_now(top, item);
          store_now(TOP, top + 1)
       :: break
       od
    :: else
    fi
  }
  goto again;

end_idle:
  false
}

/* take_recalled. */
inline take() {
  seen_top = memory[TOP];
  if
  :: seen_top & LENT -> seen_top = memory[LENT_TOP]; seen_slot = memory[LENT_SLOT]
  :: else -> seen_slot = memory[SLOT]
  fi;
  d_step {
#ifndef NO_CLAMP
    seen_top = (seen_top < bottom -> bottom : seen_top);
#endif
    i = bottom;
    do
    :: i < seen_top -> give(depot, memory[i]); i++
    :: else -> break
    od;
#ifndef NO_RAISE
    bottom = seen_top;
#endif
    if
    :: seen_slot > CLOSED && gate == shut ->
       give(depot, seen_slot);
#ifndef NO_SLOT_TAKEN
       gate = slot_taken
#endif
    :: else
    fi;
    i = 0; seen_top = 0; seen_slot = 0
  }
}

/* Takes the cache's mutex, or seizes a front that is not lent. */
inline enter() {
  d_step {
    mutex = 1;
#ifdef CPU_FRONT
    if
    :: !(memory[TOP] & LENT) -> close()
    :: else
    fi
#endif
  }
}

proctype drainer() {
  byte seen_top, seen_slot, i;
  bool was_idle, has_taken;
  do
  :: stopped = 1;
     enter();
     if
     :: is_open && gate == open -> gate = shut; limit = 0; bottom_recalled = 1
     :: else
     fi;
     mutex = 0;
#ifndef NO_FENCE
     d_step { flush() }
#endif
     do
     :: was_idle = idle;
        enter();
        if
        :: gate != open && !has_taken ->
           take();
#ifdef TAKE_ONCE
           has_taken = true
#endif
        :: else
        fi;
        d_step { assert(!was_idle || (live | depot) == ALL); was_idle = false; mutex = 0 }
     :: break
     od;
     atomic { stopped = 0; has_taken = false }
  od
}

proctype processor() {
end:
  do
  :: d_step { nempty(buffer) -> retire() }
  od
}

init {
  atomic {
    store_now(TOP, BASE);
    store_now(SLOT, CLOSED);
    run owner();
    run drainer();
    run processor()
  }
}
