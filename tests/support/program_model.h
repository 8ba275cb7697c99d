/* What tests need of a program model beyond what vivo itself does. */
#pragma once

#include "core/program/cover.h"

/* The program that one model section (plugins/wire/model.h) describes. It has no signatures. */
Program *program_parse(GBytes *section, GError **error);

/* The true, false, case and default edges that the hits count, as an array of BlockCount:
 * ascending, each once. */
GArray *program_cover_edges(const Program *program, const VivoHit *hits, size_t n_hits);
