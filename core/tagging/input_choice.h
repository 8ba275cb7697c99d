/* Which programs get an input point. */
#pragma once

#include "core/host/survey.h"

/* The main functions of the programs that read an input, as Function pointers. Each runs most
 * library code, after its input, that those before it do not. Programs that add none are left out.
 */
GPtrArray *input_choice_programs(const Program *program, const Survey *survey);

/* Whether the program of this main function reads an input in the host of that name, or with NULL
 * in any host. */
bool input_choice_is_reader(const Survey *survey, const Function *entry, const char *host);
