// x86-64 instructions as text in both of the compiler's dialects, so that -masm=intel works too.
// The source comes before the destination. A memory operand is an offset, a base and maybe an
// index.
#pragma once

// clang-format off
#define UZONE_ASM(att, intel) "{" att "|" intel "}\n"
#define UZONE_OP(op, from, to) UZONE_ASM(op " " from ", " to, op " " to ", " from)
#define UZONE_OP_NUMBER(op, number, to) UZONE_ASM(op " $" number ", " to, op " " to ", " number)
#define UZONE_LOAD(op, offset, base, to) \
  UZONE_ASM(op " " offset "(" base "), " to, op " " to ", [" base " + " offset "]")
#define UZONE_STORE(op, from, offset, base) \
  UZONE_ASM(op " " from ", " offset "(" base ")", op " [" base " + " offset "], " from)
#define UZONE_LOAD_INDEXED(op, offset, base, index, to) \
  UZONE_ASM(op " " offset "(" base ", " index "), " to, \
            op " " to ", [" base " + " index " + " offset "]")
#define UZONE_STORE_INDEXED(op, from, offset, base, index) \
  UZONE_ASM(op " " from ", " offset "(" base ", " index ")", \
            op " [" base " + " index " + " offset "], " from)
// clang-format on
