/* The checks that are forced while fuzzing: those that vivo.conf names, and the checksums that
 * campaigns have recognised. Lists of them are arrays of Bypass, by check, and never change. */
#pragma once

#include "core/program/check_line.h"
#include "core/project/config.h"

typedef struct {
    uint32_t check;
    CheckAction action; /* CHECK_WATCH for a checksum that vivo.conf enforces */
    StoredSide stored;
    bool is_checksum;
    bool is_configured; /* by a `bypass` line */
} Bypass;

GArray *bypasses_new(void);

/* `checksums` has Checksum. Lines of vivo.conf that fit nothing in the program are left out. */
GArray *bypasses_list(const Program *program, const Config *config, const GArray *checksums);

/* Warns of each such line. */
void bypasses_report_problems(const Program *program, const Config *config, Task *task);

/* A new string for a project that honours FUZZING_MODE_MACRO; else NULL. It reads the sources. */
char *bypasses_remark_on_fuzzing_mode(const Program *program, const Config *config);

/* NULL if the check is not in the list, which may be NULL. */
const Bypass *bypasses_find(const GArray *bypasses, uint32_t check);

/* Whether the list, which may be NULL, forces that check; and whether it forces any. */
bool bypasses_force(const GArray *bypasses, uint32_t check);
bool bypasses_force_any(const GArray *bypasses);

/* New lists: with one more, and without one. */
GArray *bypasses_with(const GArray *bypasses, Bypass bypass);
GArray *bypasses_without(const GArray *bypasses, uint32_t check);

/* "a.c:12, b.c:40", as a new string. */
char *bypasses_format_places(const Program *program, const GArray *bypasses);

/* Of CheckOrder, for a list that may be NULL. So many comparisons of each check are logged. */
GArray *bypasses_orders(const Program *program, const GArray *bypasses, uint32_t log_limit);

/* False if there is no room for all copies of the check. */
bool check_orders_add(GArray *orders, const Check *check, CheckAction action, uint32_t log_limit);

/* Puts an array of CheckOrder, which may be NULL, where a host reads it. */
void check_orders_publish(CheckOrders *published, const GArray *orders);

/* For storing: a form that holds while lines move, and in other revisions. Loading is an error if a
 * function has gone, or has too few checks. */
GBytes *bypasses_save(const Program *program, const GArray *bypasses);
GArray *bypasses_load(const Program *program, GBytes *saved, GError **error);
