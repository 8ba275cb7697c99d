#include "core/project/tools.h"

#include "core/base/hash.h"
#include "core/base/install.h"
#include "core/project/manifest.h"

uint64_t tools_hash(void)
{
    char *paths[] = {install_bin_path("vivo-cc"), install_lib_path("vivo-runtime.o"),
                     install_lib_path("vivo-malloc.o"), g_strdup(VIVO_LLVM_BINDIR "/clang")};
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
