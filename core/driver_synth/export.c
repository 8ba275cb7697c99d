#include "core/driver_synth/export.h"

#include <glib/gstdio.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/install.h"
#include "core/base/syntax.h"

#define LAZY_FOLDER "lazy"
#define SCRIPT "build.sh"
#define SCRIPT_OPENING "#!/bin/sh\n# Builds the fuzz drivers that vivo wrote beside this script."

bool export_prepare(const char *folder, GError **error)
{
    g_autofree char *script = g_build_filename(folder, SCRIPT, NULL);
    g_autofree char *old = files_read(script, NULL, NULL);
    if (old && !g_str_has_prefix(old, SCRIPT_OPENING))
        return error_set(error, VIVO_ERROR_USAGE,
                         "%s is not vivo's and would be replaced; give --out another folder",
                         script);
    return files_make_folder(folder, error);
}

static bool copy_support(const char *folder, const char *name, GError **error)
{
    g_autofree char *relative = g_build_filename("driver", name, NULL);
    g_autofree char *from = install_lib_path(relative);
    g_autofree char *to = g_build_filename(folder, name, NULL);
    return files_copy(from, to, error);
}

static bool copy_headers(const char *folder, GError **error)
{
    return copy_support(folder, "vivo_fuzz.h", error) &&
           copy_support(folder, "vivo_release.h", error);
}

char *export_driver(const Library *library, const DriverCode *code, const ConfigPoint *point,
                    const char *folder, GError **error)
{
    bool lazy = driver_code_is_lazy(code);
    g_autofree char *home = g_build_filename(folder, lazy ? LAZY_FOLDER : NULL, NULL);
    g_autofree char *source = g_strdup_printf("%s/%s.c", home, point->name);
    g_autofree char *bitcode = g_strdup_printf("%s/%s.bc", home, point->name);
    g_auto(LibraryView) view = library_view(library, code);
    g_autofree char *text =
        driver_code_fuzzer(code, (const char *const *)view.includes, &point->require);
    if (!files_make_folder(home, error) || !copy_headers(home, error) ||
        !files_write(source, text, -1, error) ||
        (lazy && driver_code_unit(code) &&
         !library_compile_lazy(library, &view, source, bitcode, error)))
        return NULL;
    return g_steal_pointer(&source);
}

static bool write_lazy_library(const Library *library, const char *folder, GError **error)
{
    g_autofree char *home = g_build_filename(folder, LAZY_FOLDER, NULL);
    g_autofree char *units_folder = g_build_filename(home, "library", NULL);
    if (!files_remove(units_folder, error) || !files_make_folder(units_folder, error) ||
        !copy_support(home, "vivo_lazy.h", error) || !copy_support(home, "vivo_lazy.c", error))
        return false;
    const GPtrArray *units = library_units(library);
    for (guint i = 0; i < units->len; i++) {
        const LibraryUnit *unit = units->pdata[i];
        g_autofree char *stem = syntax_identifier("", unit->file);
        g_autofree char *bitcode = g_strdup_printf("%s/%u-%s.bc", units_folder, i, stem);
        if (unit->is_library && !library_make_lazy(library, unit->bitcode, bitcode, error))
            return false;
    }
    return true;
}

static void append_library(GString *text, const Library *library)
{
    const GPtrArray *units = library_units(library);
    g_string_append(text,
                    "\nset -- ${LIBRARY:-}\nif [ $# = 0 ]; then\n    set -- \"$work/library.a\"\n");
    for (guint i = 0; i < units->len; i++) {
        const LibraryUnit *unit = units->pdata[i];
        if (!unit->is_library)
            continue;
        g_auto(GStrv) flags = library_unit_flags(unit);
        g_autofree char *source =
            g_build_filename(g_path_is_absolute(unit->file) ? "/" : ".", unit->file, NULL);
        g_string_append(text, "    $CC $CFLAGS -w -c");
        library_append_words(library, text, flags);
        library_append_words(library, text, (char *[]){source, NULL});
        g_string_append_printf(text, " -o \"$work/%u.o\"\n", i);
    }
    g_string_append(text, "    ar qcs \"$1\" \"$work\"/*.o\nfi\n");
}

static void append_lazy_library(GString *text)
{
    g_string_append(
        text, "\n# Lazy store needs the library as it is in " LAZY_FOLDER
              "/library: bitcode for this version of\n"
              "# clang or a later one, made from the sources of the day it was written.\n"
              "mkdir \"$work/lazy\"\n"
              "for unit in \"$here\"/" LAZY_FOLDER "/library/*.bc; do\n"
              "    $CC $CFLAGS -w -c \"$unit\" -o \"$work/lazy/$(basename \"$unit\").o\"\n"
              "done\n"
              "$CC -O2 -g -c \"$here/" LAZY_FOLDER "/vivo_lazy.c\" -o \"$work/lazy/runtime.o\"\n"
              "ar qcs \"$work/lazy.a\" \"$work\"/lazy/*.o\n");
}

static void append_driver(GString *text, const Library *library, const DriverCode *code)
{
    g_auto(LibraryView) view = library_view(library, code);
    g_auto(GStrv) link = library_link_flags(library);
    const char *name = driver_code_name(code);
    bool lazy = driver_code_is_lazy(code);
    g_string_append(text, "\n$CC $CFLAGS -w -c");
    library_append_words(library, text, view.flags);
    g_string_append_printf(text, " \"$here/%s%s.%s\" -o \"$work/driver\"\n",
                           lazy ? LAZY_FOLDER "/" : "", name,
                           lazy && driver_code_unit(code) ? "bc" : "c");
    g_string_append_printf(text, "$CXX $CXXFLAGS \"$work/driver\" %s $LIB_FUZZING_ENGINE",
                           lazy ? "\"$work/lazy.a\"" : "\"$@\"");
    library_append_words(library, text, link);
    g_string_append_printf(text, " -o \"$OUT/%s\"\n", name);
}

bool export_finish(const Library *library, const GPtrArray *codes, const char *folder,
                   GError **error)
{
    g_autoptr(GString) text = g_string_new(
        SCRIPT_OPENING " Run it in the root of the\n"
                       "# checkout, once that has the headers that its own build generates. It "
                       "takes the variables\n"
                       "# of OSS-Fuzz, and LIBRARY may name a library that is built already.\n"
                       "# shellcheck disable=SC2086\n"
                       "set -eu\n"
                       "here=$(cd \"$(dirname \"$0\")\" && pwd)\n"
                       ": \"${CC:=clang}\" \"${CFLAGS=-g -O1 -fsanitize=address,fuzzer-no-link}\"\n"
                       ": \"${CXX:=$CC}\" \"${CXXFLAGS=$CFLAGS}\" "
                       "\"${LIB_FUZZING_ENGINE=-fsanitize=fuzzer}\" \"${OUT:=$here}\"\n"
                       "work=$(mktemp -d)\n"
                       "trap 'rm -rf \"$work\"' EXIT\n");
    guint lazy = 0;
    for (guint i = 0; i < codes->len; i++)
        lazy += driver_code_is_lazy(codes->pdata[i]);
    if (lazy < codes->len)
        append_library(text, library);
    if (lazy)
        append_lazy_library(text);
    for (guint i = 0; i < codes->len; i++)
        append_driver(text, library, codes->pdata[i]);
    g_autofree char *script = g_build_filename(folder, SCRIPT, NULL);
    if (lazy && !write_lazy_library(library, folder, error))
        return false;
    if (!files_write(script, text->str, -1, error))
        return false;
    if (g_chmod(script, 0755) != 0)
        return error_set_errno(error, "%s: cannot make it executable", script);
    return true;
}
