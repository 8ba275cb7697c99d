/* Turns DWARF's types into those of core/args/type.h. */
#pragma once

#include "core/program/die.h"

typedef struct TypeConverter TypeConverter;

/* Finds the definition of a struct or union that `declaration` only names. */
typedef Dwarf_Die *(*TypeCompleter)(Dwarf_Die *declaration, void *data);

TypeConverter *types_new(TypeCompleter complete, void *data);
void types_free(TypeConverter *types);

/* The signature of a subprogram, with all offsets 0. It lives as long as `types`. */
Signature *types_signature(TypeConverter *types, Dwarf_Die *subprogram);
