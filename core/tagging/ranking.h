/* All functions of a program, best point first. See docs/choosing-points.md.
 *
 * A Ranking never changes, so any thread may make or read one. It borrows its program and survey.
 */
#pragma once

#include "core/host/survey.h"
#include "core/program/program.h"

typedef struct Ranking Ranking;

typedef struct {
    const Function *function;
    uint32_t position; /* from 0 */
    double score;      /* what the order follows */
    uint64_t priority; /* dereferences, memory calls and callees' priorities; it saturates */
    uint32_t blocks;   /* its own, and those of all that it can call */
    uint64_t calls;    /* by all hosts */
    bool takes_bytes;  /* a parameter is a pointer to bytes, or leads to one */
    bool is_parser;    /* it also has the name of a parser */
} Rank;

/* `survey` may be NULL. */
Ranking *ranking_new(const Program *program, const Survey *survey);
void ranking_free(Ranking *ranking);

uint32_t ranking_length(const Ranking *ranking);
const Rank *ranking_at(const Ranking *ranking, uint32_t position);
const Rank *ranking_of(const Ranking *ranking, uint32_t function);

/* Why a function ranks where it does: short lines, for g_strfreev. */
char **ranking_explain(const Ranking *ranking, uint32_t function);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranking, ranking_free)
