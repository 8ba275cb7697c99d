#include "core/project/tools.h"

#include <stdlib.h>

#include "core/base/hash.h"
#include "core/base/install.h"
#include "core/project/manifest.h"

char *tools_afl_runtime(void)
{
    /* In AFL++'s build folder, and in an installation. */
    static const char *const places[] = {".", "../lib/afl", "../lib64/afl"};
    g_autofree char *found = g_find_program_in_path("afl-fuzz");
    g_autofree char *fuzzer = found ? realpath(found, NULL) : NULL;
    g_autofree char *folder = fuzzer ? g_path_get_dirname(fuzzer) : NULL;
    for (size_t i = 0; folder && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(folder, places[i], "afl-compiler-rt.o", NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_canonicalize_filename(path, NULL);
    }
    return g_strdup(VIVO_AFL_RUNTIME);
}

uint64_t tools_hash(void)
{
    char *paths[] = {install_bin_path("vivo-cc"), install_lib_path("vivo-runtime.o"),
                     install_lib_path("vivo-malloc.o"), tools_afl_runtime(),
                     g_strdup(VIVO_LLVM_BINDIR "/clang")};
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        struct stat status = {0};
        stat(paths[i], &status);
        const int64_t facts[] = {status.st_size, manifest_nanoseconds(status.st_mtim),
                                 (int64_t)hash_text(paths[i])};
        hash = hash_bytes(hash, facts, sizeof facts);
        g_free(paths[i]);
    }
    return hash;
}
