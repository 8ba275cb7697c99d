/* Programs and executions for tests of core/reach: named blocks in a sketch, and random ones. */
#pragma once

#include "core/program/program.h"

/* The block of sketch_program(description) that has this label, which must be unique. */
uint32_t maze_block(const Program *program, const char *description, const char *label);

/* The same for labels separated by spaces: sorted uint32_t. */
GArray *maze_blocks(const Program *program, const char *description, const char *labels);

/* A program with branches, switches, loops, calls and some recursion. Function 0 leads to most of
 * the others. */
Program *maze_random(GRand *random, unsigned n_functions, unsigned mean_blocks);

/* The sorted blocks of a random execution of a function, cut off after `most`. Some sides of
 * branches, the same for all executions, are never taken. */
GArray *maze_walk(GRand *random, const Program *program, uint32_t function, unsigned most);
