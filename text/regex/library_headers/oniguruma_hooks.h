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
// A search counts its instructions down in the user data of its callouts. At zero, this charges them and counts anew.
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

// Every loop and recursion of the parser reads a character, and every one of the compiler asks for a node's type.
#ifdef ONIGURUMA_PARSER
#undef ONIGENC_MBC_TO_CODE
#define ONIGENC_MBC_TO_CODE(encoding, at, end) (vshvmOnigurumaCompileStep(), (encoding)->mbc_to_code(at, end))
#endif
#undef ND_TYPE
#define ND_TYPE(node) (*(vshvmOnigurumaCompileStep(), &(node)->u.base.node_type))

// SOP_IN starts each instruction of the matcher. CHECK_INTERRUPT_IN_MATCH would not do: it is only on jumps, and `.*`
// reads a whole text without one. regexec.c defines both as nothing, whatever came before, so our definition is saved
// here and comes back where the matcher's function is first named.
#define SOP_IN(opcode)                                                                                                 \
  if (__builtin_expect(--*(int *)msa->mp->callout_user_data == 0, 0))                                                  \
    vshvmOnigurumaStepsSpent();
#pragma push_macro("SOP_IN")
#undef SOP_IN
#define match_at _Pragma("pop_macro(\"SOP_IN\")") match_at
#endif
