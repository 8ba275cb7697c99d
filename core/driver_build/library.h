/* The library that drivers are linked with, as the build left it: its units, their flags and their
 * bitcode. What is made of them lies among the workspace's records, and goes with the next build.
 */
#pragma once

#include "core/driver_build/code.h"
#include "core/project/workspace.h"

typedef struct Library Library;

/* What vivo-cc kept of one source. Paths are absolute. */
typedef struct {
    const char *file; /* named as a Function's is */
    char *bitcode;
    char *object; /* or NULL */
    char *folder; /* in which it was compiled */
    GStrv flags;
    bool is_cxx;
    bool is_library;
} LibraryUnit;

/* It borrows all three. Drivers that `program` may hold are no part of it. */
Library *library_new(const Workspace *workspace, const Program *program, Task *task);
void library_free(Library *library);

/* Of LibraryUnit: one for each source file. */
const GPtrArray *library_units(const Library *library);

/* NULL if vivo-cc kept nothing of that source. */
const LibraryUnit *library_find_unit(const Library *library, const char *file);

/* Its -I, -D and their kin, each as one word, with absolute paths. */
GStrv library_unit_flags(const LibraryUnit *unit);

/* How a driver is to be compiled. Paths in both are absolute. */
typedef struct {
    GStrv includes;     /* for driver_code_host() */
    GStrv flags;        /* the library's -I and -D, each as one word */
    const char *folder; /* to compile in */
} LibraryView;

LibraryView library_view(const Library *library, const DriverCode *code);
void library_view_clear(LibraryView *view);

/* The options that link what the library needs from outside the project. */
GStrv library_link_flags(const Library *library);

/* Adds the words that link a program with `archive` (see library_archive) and all that it needs. */
void library_add_link_words(const Library *library, const char *archive, GStrvBuilder *words);

/* Appends each word for the shell, after a space. Paths in the workspace become relative to the
 * checkout's root. */
void library_append_words(const Library *library, GString *text, char *const *words);

/* The path of an archive of the library's objects, with lazy store or as they were built. */
char *library_archive(const Library *library, bool lazy, GError **error);

/* Runs a compiler or one of vivo's tools in the build's environment. Bitcode is kept in `keep`,
 * unless that is NULL. A failure is a usage error that quotes the first complaint. */
bool library_run(const Library *library, const char *folder, const char *keep, GStrv argv,
                 GError **error);

/* Writes the bitcode at `from` to `to`, with lazy store. */
bool library_make_lazy(const Library *library, const char *from, const char *to, GError **error);

/* Compiles a driver's source to bitcode with lazy store, at `to`. */
bool library_compile_lazy(const Library *library, const LibraryView *view, const char *source,
                          const char *to, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Library, library_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LibraryView, library_view_clear)
