#include "plugins/runtime/allocations.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "plugins/runtime/faults.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/stack.h"

#define MODULES_MAX 64

/* The runtime's own few, and enough to see past a library's wrappers of malloc. */
#define SITE_FRAMES 9

bool __vivo_counts_allocations;

/* A rewind restores these, so a module that an execution has loaded is forgotten. */
static Span modules[MODULES_MAX];
static size_t n_modules;

static KEPT_STRUCT
{
    bool counting;
    bool paused;
    bool notes_sites;
    unsigned failing;
    atomic_uint count;
    atomic_ullong count_before; /* from the start of the process to that of the execution */
    uintptr_t failed_caller;
    size_t failed_size;
    Stack failed_stack;
    uint32_t sites[ARG_FAILING_MAX];
}
allocations KEPT;

static bool is_in_instrumented_module(uintptr_t address)
{
    for (size_t i = 0; i < n_modules; i++) {
        if (span_holds(modules[i], address))
            return true;
    }
    return false;
}

void allocations_add_unit(const VivoUnit *unit)
{
    if (runtime_request->mode == REQUEST_SURVEY || runtime_request->mode == REQUEST_RECORD ||
        !arg_spec_fails_allocations(request_spec()))
        return;
    __vivo_counts_allocations = true;
    if (n_modules < MODULES_MAX && !is_in_instrumented_module((uintptr_t)unit))
        modules[n_modules++] = stack_module_span((uintptr_t)unit);
}

void allocations_begin(const ArgValues *values, bool notes_sites)
{
    if (!__vivo_counts_allocations)
        return;
    allocations.failing = args_failing_allocation(values);
    allocations.notes_sites = notes_sites;
    allocations.count = 0;
    allocations.failed_caller = 0;
    allocations.paused = false;
    allocations.counting = true;
}

void allocations_set_paused(bool paused)
{
    allocations.paused = paused;
}

/* Code is loaded by the page, so the last bits of an address are the same in every run. */
static uint32_t hash_site(void)
{
    uintptr_t frames[SITE_FRAMES];
    size_t count = stack_capture_quickly(frames, SITE_FRAMES);
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = sys_mix(hash, frames[i] % PAGE_BYTES);
    return (uint32_t)hash;
}

bool __vivo_allocation_fails(size_t size, uintptr_t caller)
{
    if (allocations.paused || !is_in_instrumented_module(caller))
        return false;
    if (!allocations.counting) {
        allocations.count_before++;
        return false;
    }
    unsigned number = ++allocations.count;
    if (allocations.notes_sites && number <= ARG_FAILING_MAX)
        allocations.sites[number - 1] = hash_site();
    if (number != allocations.failing)
        return false;
    allocations.failed_caller = caller;
    allocations.failed_size = size;
    if (runtime_request->mode == REQUEST_ONCE)
        stack_capture(&allocations.failed_stack, caller, STACK_FRAMES_MAX);
    errno = ENOMEM;
    return true;
}

uintptr_t allocations_end(void)
{
    bool was_counting = allocations.counting;
    allocations.counting = false;
    return was_counting ? allocations.failed_caller : 0;
}

static uint32_t count_sites(void)
{
    return allocations.count < ARG_FAILING_MAX ? allocations.count : ARG_FAILING_MAX;
}

void allocations_hand_over(Channel *channel)
{
    channel->n_allocations = count_sites();
    sys_copy(channel->allocations, allocations.sites, count_sites() * sizeof *allocations.sites);
}

void allocations_report(void)
{
    if (allocations.count)
        request_log_one(LOG_ALLOCATIONS, allocations.sites,
                        count_sites() * sizeof *allocations.sites);
    if (!allocations.failed_caller)
        return;
    char line[160];
    snprintf(line, sizeof line, "\n" REQUEST_FAILED_ALLOCATION_FORMAT, allocations.failing,
             allocations.failed_size, allocations.count_before + allocations.failing);
    descriptors_report(line, strlen(line));
    faults_write_stack(allocations.failed_stack.frames, allocations.failed_stack.count);
}
