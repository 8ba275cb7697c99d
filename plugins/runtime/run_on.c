#include "plugins/runtime/run_on.h"

#include "plugins/runtime/request.h"

/* A result from 2 up to this is taken for a count, of which 0 is one too. No object lies so low. */
#define COUNT_MAX 0x10000

/* A rewind restores it. */
static uint32_t calls_at_site;
/* Of the last call that was under way when the execution began. */
static uint64_t serial_at_start;

static bool is_at_last_site(const Activation *activation)
{
    return activation->armed & ARMED_LAST_CALL && activation->site == runtime_request->use.site;
}

void run_on_prepare(void)
{
    bool frame_found = false;
    for (size_t i = 0; i < activations_depth(); i++) {
        Activation *activation = activations_at(i);
        serial_at_start = activation->serial;
        if (activation->armed & ARMED_LAST_FRAME && !activation->is_fuzzed && !frame_found) {
            activation->is_last_use = true;
            frame_found = true;
        }
        if (is_at_last_site(activation) && runtime_request->use.count == 0)
            activation->is_last_use = true;
    }
}

void run_on_enter(Activation *activation)
{
    if (is_at_last_site(activation) && ++calls_at_site == runtime_request->use.count)
        activation->is_last_use = true;
}

static int sign_of(uint64_t result)
{
    return ((int64_t)result > 0) - ((int64_t)result < 0);
}

bool run_on_is_other_result(uint64_t result)
{
    const CallUse *use = &runtime_request->use;
    bool is_count = use->result > 1 && use->result <= COUNT_MAX;
    bool is_object_for_null = use->result == 0 && (int64_t)result > COUNT_MAX;
    if ((is_count && result == 0) || is_object_for_null)
        return false;
    return use->has_result && sign_of(result) != sign_of(use->result);
}

void run_on_describe_host(HostState *host)
{
    const Activation *library = activations_library_call();
    /* The host made an earlier call with its own values. What that does after the point has failed
     * is the library's affair. */
    if (library && !library->is_fuzzed && library->serial > serial_at_start) {
        host->function = library->id;
        host->null_parameters = library->null_parameters;
        host->passed_freed = library->has_freed_parameter;
    }
}
