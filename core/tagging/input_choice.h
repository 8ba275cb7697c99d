/* Which programs get an input point. */
#pragma once

#include "core/host/survey.h"

/* The main functions of the programs that read an input, as Function pointers. Each runs most
 * library code, after its input, that those before it do not. `n_distinct` gets the number of those
 * that add any to speak of. */
GPtrArray *input_choice_programs(const Program *program, const Survey *survey, guint *n_distinct);

/* Whether the program of this main function, or some process of this host, reads an input. */
bool input_choice_program_reads(const Survey *survey, const Function *entry);
bool input_choice_host_reads(const Survey *survey, const char *host);
