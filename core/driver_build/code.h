/* A driver as C: its plan, bound to the signatures of one build. The entry function has the point's
 * name, and its parameters are what is fuzzed. */
#pragma once

#include "core/program/program.h"
#include "core/project/config.h"
#include "core/project/project.h"

/* In the project and in the workspace's tree alike, so that one short name in a stack is true of
 * both. A driver's own folder keeps the source of each plan. */
#define DRIVER_SOURCES PROJECT_STATE_NAME "/drivers"

/* The size of a room, and the most elements that a buffer gets beside one unless its plan says
 * otherwise. */
#define DRIVER_BUFFER 4096
/* The most elements in a driver without a room. A length of 16 bits holds it. */
#define DRIVER_LARGE_BUFFER 32767
/* For output of which only the function knows the size. */
#define DRIVER_UNSIZED_ROOM 65536

/* The greatest of `limit` and below that an integer type holds. */
uint64_t type_clamp(const Type *type, uint64_t limit);

typedef struct DriverCode DriverCode;

/* Errors name the line of vivo.conf. It borrows `program`. */
DriverCode *driver_code_new(const Program *program, const char *name, const ConfigList *plan,
                            GError **error);
void driver_code_free(DriverCode *code);

const char *driver_code_name(const DriverCode *code);

/* Whether it needs lazy store. */
bool driver_code_is_lazy(const DriverCode *code);

/* The Functions that it calls, each once; never none. */
const GPtrArray *driver_code_calls(const DriverCode *code);

/* The source file that it includes to see a function without a declaration, or NULL. */
const char *driver_code_unit(const DriverCode *code);

/* The files that it includes, named as a Function's are. */
const GPtrArray *driver_code_includes(const DriverCode *code);

/* The point's `fuzz` list, which is empty if it takes no input, and its `require` lines. */
char *driver_code_fuzz(const DriverCode *code);
GStrv driver_code_require(const DriverCode *code);

/* The whole source, with a main() that calls the entry function once. `includes` has a spelling
 * for each of driver_code_includes(). */
char *driver_code_host(const DriverCode *code, const char *const *includes);

/* The same with LLVMFuzzerTestOneInput. It passes over inputs that break those of the constraints
 * that compare numbers. */
char *driver_code_fuzzer(const DriverCode *code, const char *const *includes,
                         const ConfigList *require);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DriverCode, driver_code_free)
