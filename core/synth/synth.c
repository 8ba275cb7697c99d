#include "core/synth/synth.h"

#include "core/base/error.h"

GPtrArray *synth_run(G_GNUC_UNUSED const Project *project,
                     G_GNUC_UNUSED const SynthOptions *options, G_GNUC_UNUSED Task *task,
                     GError **error)
{
    error_set(error, VIVO_ERROR_USAGE, "this build cannot synthesise drivers; add a host instead");
    return NULL;
}
