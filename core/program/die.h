/* Small steps with libdw that signatures and the symbolizer share. */
#pragma once

#include "core/program/program.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#define DIE_EACH_CHILD(child, parent)                                                        \
    for (Dwarf_Die child##_room, *(child) = die_first_child(parent, &child##_room); (child); \
         (child) = die_next_sibling(child))

/* Opens an ELF file or an archive, and looks for debug information in no other file. NULL if it
 * cannot be read; else it is closed with dwfl_end(). */
Dwfl *debug_open(const char *path);

Dwarf_Die *die_first_child(Dwarf_Die *parent, Dwarf_Die *room);

/* Overwrites `die`. */
Dwarf_Die *die_next_sibling(Dwarf_Die *die);

/* These also look in the DIE's abstract origin and specification. */
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);
const char *die_string(Dwarf_Die *die, unsigned attribute);

/* The DIE's type in `room`, or NULL for void. `room` may be `die`. */
Dwarf_Die *die_type(Dwarf_Die *die, Dwarf_Die *room);

/* The file that DW_AT_decl_file or DW_AT_call_file names, as the line table spells it; or NULL. */
const char *die_file(Dwarf_Die *die, unsigned attribute);

/* The model's name for a path in the debug information of the unit that holds `die`. */
char *die_name_path(const Program *program, Dwarf_Die *die, const char *path);
