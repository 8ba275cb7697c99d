/* Coverage in figures. Its history is corpus_progress(). */
#pragma once

#include "core/coverage/reach.h"

typedef struct {
    uint32_t host;      /* by the hosts' whole runs; for a point, by the host's calls of it */
    uint32_t gained;    /* by seeds, and not by the host */
    uint32_t covered;   /* the sum of those two */
    uint32_t bypassed;  /* only while a check is forced: not covered, but within reach */
    uint32_t reachable; /* covered, or within reach */
    uint32_t unique;    /* by this point and no other; 0 for all points together */
    uint32_t total;     /* in the program */
} CoverageCount;

typedef struct {
    CoverageCount blocks, lines, functions;
} CoverageCounts;

typedef struct {
    CoverageCounts library;
    CoverageCounts other; /* host, test and example code */
    CoverageCounts all;
} Coverage;

/* `point` NULL means all points together. */
Coverage coverage_measure(Reach *reach, const char *point);
