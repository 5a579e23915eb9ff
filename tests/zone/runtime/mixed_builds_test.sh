#!/bin/bash
# A caller's references resolve in the library of its own build, and not in the other.
set -euo pipefail
fast_caller=$1 checked_caller=$2 fast=$3 checked=$4

# Prints how many of Zone's functions are left undefined when CALLER is linked with LIBRARY.
unresolved() {
  ld -r -o "$TEST_TMPDIR/linked.o" --whole-archive "$1" "$2" || return
  nm -uC "$TEST_TMPDIR/linked.o" | grep -Ec 'uzone::(\w+::)?Zone::' || true
}

set -x
test "$(unresolved "$fast_caller" "$fast")" -eq 0
test "$(unresolved "$checked_caller" "$checked")" -eq 0
test "$(unresolved "$fast_caller" "$checked")" -gt 0
test "$(unresolved "$checked_caller" "$fast")" -gt 0
