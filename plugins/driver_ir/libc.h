/* What functions of the C library do with their arguments. */
#pragma once

#include "plugins/cc/ir.h"

/* A letter for each argument, of which the last stands for all further ones; NULL if unknown.
 *   r, w  reads or writes as many bytes as argument `n` says     z  likewise, with one value
 *   s  reads a string      t  the same, up to `n` bytes           o  writes a string
 *   %  a format            F  a stream                            f  frees      a  sizes a block
 *   p  opens the file of this name */
const char *libc_roles(LLVMValueRef callee);

char libc_role(const char *roles, unsigned argument);
