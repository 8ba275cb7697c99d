/* Programs made in memory from a few lines of text, for tests and benchmarks of graphs.
 *
 *     function main file=tool.c
 *       entry calls parse puts *
 *     function parse file=lib.c static derefs=3 memcalls=1
 *       entry -> bad good
 *       bad unreachable calls abort
 *       good
 *
 * A line that is not a function's is a block: its label, then in any order `-> LABEL...`,
 * `calls NAME...` and `unreachable`. Two successors are true and false; more are the cases 0, 1...
 * and last the default; a block with none returns. A callee that is not described is external, and
 * `*` is an indirect call. The file is lib.c unless given, and a function or block lies on the line
 * that describes it. Functions in the file of `main` are host code, the others library code. */
#pragma once

#include "core/program/program.h"
#include "plugins/wire/unit.h"

/* Aborts on a faulty description. Functions are indexed by file, then in the order given. */
Program *sketch_program(const char *description);

/* The model section that sketch_program() parses. */
GBytes *sketch_section(const char *description);

/* A hit that covers `block` and no other: in a sketch each block has a counter of its own. */
VivoHit sketch_hit(const Program *program, uint32_t block, uint32_t count);
