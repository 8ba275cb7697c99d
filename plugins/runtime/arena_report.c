#include "plugins/runtime/arena_report.h"

#include <stdio.h>
#include <string.h>

#include "plugins/runtime/faults.h"
#include "plugins/runtime/sandbox/descriptors.h"
#include "plugins/runtime/stack.h"
#include "plugins/runtime/sys.h"

#define EVENT_FRAMES 22
#define EVENTS_MAX ((size_t)1 << 18) /* the oldest are then forgotten */

typedef struct {
    uintptr_t start;
    bool freed;
    uint32_t n_frames;
    uintptr_t frames[EVENT_FRAMES];
} Event;

static struct {
    Event *ring;
    size_t count;
} events;

void arena_report_note(uintptr_t start, bool freed)
{
    if (!events.ring)
        events.ring = sys_reserve(EVENTS_MAX * sizeof *events.ring);
    Event *event = &events.ring[events.count++ % EVENTS_MAX];
    event->start = start;
    event->freed = freed;
    event->n_frames = stack_capture_quickly(event->frames, EVENT_FRAMES);
}

static void write_event(uintptr_t start, bool freed, const char *heading)
{
    for (size_t age = 0; age < events.count && age < EVENTS_MAX; age++) {
        const Event *event = &events.ring[(events.count - 1 - age) % EVENTS_MAX];
        if (event->start == start && event->freed == freed) {
            descriptors_report(heading, strlen(heading));
            faults_write_stack(event->frames, event->n_frames);
            return;
        }
    }
}

void arena_report_write(uintptr_t address)
{
    ArenaBlock block;
    if (!arena_find(address, &block))
        return;
    uintptr_t end = block.start + block.size;
    const char *relation = "inside of";
    size_t distance = address - block.start;
    if (address < block.start) {
        relation = "before";
        distance = block.start - address;
    } else if (address >= end) {
        relation = "after";
        distance = address - end;
    }
    char line[160];
    snprintf(line, sizeof line, "0x%zx is located %zu bytes %s %zu-byte region [0x%zx,0x%zx)\n",
             (size_t)address, distance, relation, block.size, (size_t)block.start, (size_t)end);
    descriptors_report(line, strlen(line));
    if (block.freed) {
        write_event(block.start, true, "freed by thread T0 here:\n");
        write_event(block.start, false, "previously allocated by thread T0 here:\n");
    } else {
        write_event(block.start, false, "allocated by thread T0 here:\n");
    }
}
