// Comes before each of Oniguruma's files, and leads its memory and its steps to the meter. The functions are in
// text/regex/oniguruma_runner.cpp. At a limit they do not return.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
void *vshvmOnigurumaResize(void *memory, size_t bytes); // As realloc.
void *vshvmOnigurumaZeroed(size_t count, size_t size);
void vshvmOnigurumaFree(void *memory);
void vshvmOnigurumaCompileStep(void);
void vshvmOnigurumaLookAtClock(void);
// A search counts its work down in the user data of its callouts. Below zero, this charges it and counts anew.
void vshvmOnigurumaStepsSpent(void);
#ifdef __cplusplus
}
#else

// Its headers are read once, here, so that their macros can be replaced.
#define NEED_TO_INCLUDE_STDIO
#include "regparse.h"

#define malloc(bytes) vshvmOnigurumaResize(NULL, bytes)
#define realloc vshvmOnigurumaResize
#define calloc vshvmOnigurumaZeroed
#define free vshvmOnigurumaFree

// Each search ends by copying its whole first stack to the heap, so that is kept small.
#undef INIT_MATCH_STACK_SIZE
#define INIT_MATCH_STACK_SIZE 24

// Both of our encodings extend ASCII, which spares `.*` two calls at each character. A `.*` is one instruction however
// long the line, so the clock is looked at from here: some character starts in the first four bytes of each 64 KiB.
static inline int lengthOfCharacter(OnigEncoding encoding, const UChar *at) {
  if (__builtin_expect(((size_t)at & 0xFFFC) == 0, 0))
    vshvmOnigurumaLookAtClock();
  return *at < 0x80 ? 1 : encoding->mbc_enc_len(at);
}
static inline int isNewline(const UChar *at, const UChar *end) { return at < end && *at == '\n'; }
#undef ONIGENC_MBC_ENC_LEN
#define ONIGENC_MBC_ENC_LEN lengthOfCharacter
#undef ONIGENC_IS_MBC_NEWLINE
#define ONIGENC_IS_MBC_NEWLINE(encoding, at, end) isNewline(at, end)

// Every loop and recursion of the parser reads a character, and every one of the compiler asks for a node's type.
#ifdef ONIGURUMA_PARSER
#undef ONIGENC_MBC_TO_CODE
#define ONIGENC_MBC_TO_CODE(encoding, at, end) (vshvmOnigurumaCompileStep(), (encoding)->mbc_to_code(at, end))
#endif
#undef ND_TYPE
#define ND_TYPE(node) (*(vshvmOnigurumaCompileStep(), &(node)->u.base.node_type))

// The work of one of the matcher's instructions. Most take a step. Some may read the whole text or stack, though they
// seldom do, so they cost just enough that the clock is looked at in time. Those for recursion often do.
static inline ptrdiff_t workOf(enum OpCode op, ptrdiff_t textSize, ptrdiff_t stackDepth, int groupCount) {
  const int readsText = op == OP_STR_N || (op >= OP_STR_MB2N && op <= OP_STR_MBN) ||
                        (op >= OP_ANYCHAR_STAR && op <= OP_ANYCHAR_ML_STAR_PEEK_NEXT) ||
                        (op >= OP_BACKREF1 && op <= OP_BACKREF_WITH_LEVEL_IC) || op == OP_TEXT_SEGMENT_BOUNDARY ||
                        op == OP_STEP_BACK_START;
  const int readsStack = op == OP_POP_TO_MARK || op >= OP_REPEAT_INC;
  const int isForRecursion = (op >= OP_BACKREF_WITH_LEVEL && op <= OP_BACKREF_WITH_LEVEL_IC) ||
                             op == OP_BACKREF_CHECK_WITH_LEVEL || op == OP_MEM_END_PUSH_REC || op == OP_MEM_END_REC ||
                             op == OP_RETURN;
  return 1 + (readsText ? textSize >> 13 : 0) + (readsStack ? stackDepth >> 12 : 0) +
         (isForRecursion ? stackDepth >> 6 : 0) + (op <= OP_END ? groupCount >> 4 : 0);
}

// SOP_IN starts each instruction. CHECK_INTERRUPT_IN_MATCH would not do: it is only on jumps, and `.*` reads a whole
// text without one. regexec.c defines both as nothing, whatever came before, so our definition is saved here and comes
// back where the matcher's function is first named.
#define SOP_IN(op)                                                                                                     \
  if (__builtin_expect(                                                                                                \
          (*(ptrdiff_t *)msa->mp->callout_user_data -= workOf(op, end - str, stk - stk_base, num_mem)) < 0, 0))        \
    vshvmOnigurumaStepsSpent();
#pragma push_macro("SOP_IN")
#undef SOP_IN
#define match_at _Pragma("pop_macro(\"SOP_IN\")") match_at
#endif
