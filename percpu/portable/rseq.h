// Where there are no sequences, every one misses.
#pragma once

#define UZONE_HAS_RSEQ 0

#define uzone_internal_rseq_cpu() (-1)
#define uzone_internal_rseq_pop(door, out) ((void)(door), (void)(out), false)
#define uzone_internal_rseq_push(door, item) ((void)(door), (void)(item), false)
#define uzone_internal_rseq_pop_slot uzone_internal_rseq_pop
#define uzone_internal_rseq_push_slot uzone_internal_rseq_push
#define uzone_internal_rseq_pop_bulk(door, out, count) \
  ((void)(door), (void)(out), (void)(count), false)
#define uzone_internal_rseq_push_bulk uzone_internal_rseq_pop_bulk
#define uzone_internal_rseq_check_out(door, holder, taken, was) \
  ((void)(door), (void)(holder), (void)(taken), (void)(was), false)
#define uzone_internal_rseq_borrow uzone_internal_rseq_check_out
