#include "plugins/runtime/arena_small.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "plugins/runtime/sanitizer.h"

/* Slots grow in steps of 16 bytes up to 256, and then in four steps to each doubling. */
#define FINE_STEP 16
#define FINE_CLASSES 16
#define FINE_LOG 8
#define CLASSES 57
#define SLOT_MAX ((size_t)320 << 10)

#define LANES 2
#define LANE_CAPACITY ((size_t)1 << 30)
/* No round number, so that no wrapped 32-bit index leads into another lane's blocks, and the lanes
 * do not compete for the same lines of the processor's caches. */
#define LANE_SPACING (((size_t)1600 << 20) + 5 * PAGE_BYTES)

/* So much is poisoned before a lane's first slot and after its last. */
#define MARGIN PAGE_BYTES
/* A lane is made accessible in steps of at least this size. */
#define GROWTH_MIN ((size_t)32 << 10)
/* With more accessible bytes than this, a reset gives all memory back. */
#define RETAINED_MAX ((size_t)256 << 20)

_Static_assert(ARENA_SMALL_BYTES / LANE_SPACING / LANES >= CLASSES, "the lanes must fit");

/* The sanitizer takes neither for the header of a block of its own. */
#define LIVE 0x6576696cU
#define FREED 0x65657266U

/* At the start of each slot, in the block's redzone. */
typedef struct {
    uint32_t state;
    uint32_t size;
    uint32_t offset; /* of the block in the slot */
    uint32_t next;   /* in the quarantine, or among the slots to use again */
} Header;

/* A class and an index in one word, which is never 0. */
typedef uint32_t SlotId;
#define INDEX_BITS 25

typedef struct {
    uint32_t slot_bytes;
    uint32_t count; /* of the slots that this execution has taken */
    SlotId reusable;
    uint32_t accessible[LANES]; /* bytes from the start of each lane */
} SizeClass;

static KEPT_STRUCT
{
    Span area;
    SizeClass classes[CLASSES];
    uint64_t used_classes; /* a bit for each that this execution has taken slots of */
    size_t accessible;

    SlotId oldest; /* the quarantine: freed slots, in that order */
    Header *newest;
    size_t quarantined;
    size_t quarantine_max;
}
small KEPT;

static size_t redzone_for(size_t size)
{
    if (size <= 64 - 16)
        return 16;
    if (size <= 128 - 32)
        return 32;
    if (size <= 512 - 64)
        return 64;
    if (size <= 4096 - 128)
        return 128;
    if (size <= 16384 - 256)
        return 256;
    if (size <= 32768 - 512)
        return 512;
    return size <= 65536 - 1024 ? 1024 : 2048;
}

static unsigned class_for(size_t bytes)
{
    size_t last = bytes - 1;
    if (last < FINE_CLASSES * FINE_STEP)
        return last / FINE_STEP;
    unsigned log = 63 - __builtin_clzl(last);
    unsigned quarter = (last >> (log - 2)) % 4;
    return FINE_CLASSES + (log - FINE_LOG) * 4 + quarter;
}

static uint32_t slot_bytes_of(unsigned class_id)
{
    if (class_id < FINE_CLASSES)
        return (class_id + 1) * FINE_STEP;
    unsigned log = FINE_LOG + (class_id - FINE_CLASSES) / 4;
    unsigned quarter = (class_id - FINE_CLASSES) % 4;
    return (5 + quarter) << (log - 2);
}

void arena_small_prepare(Span area, size_t quarantine_bytes)
{
    small.area = area;
    small.quarantine_max = quarantine_bytes;
    for (unsigned class_id = 0; class_id < CLASSES; class_id++)
        small.classes[class_id].slot_bytes = slot_bytes_of(class_id);
}

static uintptr_t lane_start(unsigned class_id, unsigned lane)
{
    return small.area.start + (class_id * LANES + lane) * LANE_SPACING;
}

static Header *slot_at(unsigned class_id, uint32_t index)
{
    size_t offset = MARGIN + (size_t)index * small.classes[class_id].slot_bytes;
    return (Header *)(lane_start(class_id, index % LANES) + offset);
}

static SlotId slot_id(unsigned class_id, uint32_t index)
{
    return (class_id + 1) << INDEX_BITS | index;
}

static unsigned class_of_id(SlotId id)
{
    return (id >> INDEX_BITS) - 1;
}

static Header *slot_of_id(SlotId id)
{
    return slot_at(class_of_id(id), id % (1U << INDEX_BITS));
}

/* Where an address lies. `index` is that of the slot at its offset, in whichever lane that is. */
typedef struct {
    unsigned class_id;
    unsigned lane;
    uint32_t offset;
    uint32_t index;
} Place;

static inline bool locate(uintptr_t address, Place *place)
{
    size_t number = (address - small.area.start) / LANE_SPACING;
    if (number >= (size_t)CLASSES * LANES)
        return false;
    place->class_id = number / LANES;
    place->lane = number % LANES;
    place->offset = (address - small.area.start) % LANE_SPACING;
    uint32_t from_first = place->offset < MARGIN ? 0 : place->offset - MARGIN;
    place->index = from_first / small.classes[place->class_id].slot_bytes;
    return true;
}

/* The watchdog may end the execution anywhere, so no byte is accessible before it is poisoned. */
static __attribute__((noinline)) bool grow_lane(unsigned class_id, unsigned lane, size_t needed)
{
    uint32_t *accessible = &small.classes[class_id].accessible[lane];
    size_t wanted = PAGE_UP(needed + needed / 4 + GROWTH_MIN);
    uintptr_t start = lane_start(class_id, lane) + *accessible;
    size_t added = wanted - *accessible;
    if (needed > LANE_CAPACITY)
        return false;
    asan_poison(start, added, ASAN_HEAP_REDZONE);
    if (SYS(mprotect, start, added, PROT_READ | PROT_WRITE) < 0)
        return false;
    small.accessible += added;
    *accessible = wanted;
    return true;
}

static Header *take_new_slot(unsigned class_id)
{
    SizeClass *slots = &small.classes[class_id];
    uint32_t index = slots->count;
    size_t needed = MARGIN + (size_t)(index + 1) * slots->slot_bytes + MARGIN;
    if (needed > slots->accessible[index % LANES] && !grow_lane(class_id, index % LANES, needed))
        return NULL;
    /* First, so that a reset covers the slot wherever the watchdog ends the execution. */
    small.used_classes |= (uint64_t)1 << class_id;
    atomic_signal_fence(memory_order_seq_cst);
    slots->count++;
    atomic_signal_fence(memory_order_seq_cst);
    return slot_at(class_id, index);
}

static Header *take_reusable_slot(SizeClass *slots)
{
    Header *header = slot_of_id(slots->reusable);
    slots->reusable = header->next;
    asan_poison((uintptr_t)header, slots->slot_bytes, ASAN_HEAP_REDZONE);
    return header;
}

uintptr_t arena_small_allocate(size_t size, size_t alignment)
{
    size_t redzone = redzone_for(size);
    size_t needed = redzone + ((size + alignment - 1) & -alignment);
    if (alignment > ARENA_ANY_ALIGNMENT)
        needed += alignment;
    if (needed > SLOT_MAX)
        return 0;
    unsigned class_id = class_for(needed);
    SizeClass *slots = &small.classes[class_id];
    Header *header = slots->reusable ? take_reusable_slot(slots) : take_new_slot(class_id);
    if (!header)
        return 0;
    uintptr_t start = ((uintptr_t)header + redzone + alignment - 1) & -alignment;
    *header = (Header){.state = LIVE, .size = size, .offset = start - (uintptr_t)header};
    asan_unpoison(start, size);
    return start;
}

static void release_oldest(void)
{
    SlotId id = small.oldest;
    Header *header = slot_of_id(id);
    SizeClass *slots = &small.classes[class_of_id(id)];
    small.oldest = header->next;
    small.quarantined -= slots->slot_bytes;
    header->next = slots->reusable;
    slots->reusable = id;
}

static void quarantine(Header *header, SlotId id)
{
    if (small.oldest)
        small.newest->next = id;
    else
        small.oldest = id;
    small.newest = header;
    small.quarantined += small.classes[class_of_id(id)].slot_bytes;
    while (small.quarantined > small.quarantine_max)
        release_oldest();
}

size_t arena_small_free(uintptr_t start, bool reusable)
{
    Place place;
    if (!locate(start, &place) || place.index >= small.classes[place.class_id].count)
        return 0;
    Header *header = slot_at(place.class_id, place.index);
    if (header->state != LIVE || (uintptr_t)header + header->offset != start)
        return 0;
    size_t size = header->size;
    header->state = FREED;
    asan_poison(start, size, ASAN_HEAP_FREED);
    if (reusable)
        quarantine(header, slot_id(place.class_id, place.index));
    return size;
}

bool arena_small_find(uintptr_t address, ArenaBlock *block)
{
    Place place;
    if (!locate(address, &place))
        return false;
    const SizeClass *slots = &small.classes[place.class_id];
    if (slots->count <= place.lane)
        return false;
    uint32_t index = place.index;
    if (index % LANES != place.lane) {
        /* The address is in a gap. Overflows are more common than underflows. */
        uint32_t in_gap = (place.offset - MARGIN) % slots->slot_bytes;
        bool near_next = in_gap >= slots->slot_bytes - slots->slot_bytes / 8;
        index = near_next || index == 0 ? index + 1 : index - 1;
    }
    if (index >= slots->count)
        index = (slots->count - 1 - place.lane) / LANES * LANES + place.lane;
    const Header *header = slot_at(place.class_id, index);
    *block = (ArenaBlock){(uintptr_t)header + header->offset, header->size, header->state == FREED};
    /* Code that no sanitizer watches can overwrite a header. */
    return header->state == LIVE || header->state == FREED;
}

bool arena_small_holds(uintptr_t address)
{
    Place place;
    return locate(address, &place) &&
           place.offset < small.classes[place.class_id].accessible[place.lane];
}

static void reset_class(unsigned class_id)
{
    SizeClass *slots = &small.classes[class_id];
    for (uint32_t lane = 0; lane < LANES && lane < slots->count; lane++) {
        uint32_t last = (slots->count - 1 - lane) / LANES * LANES + lane;
        asan_poison((uintptr_t)slot_at(class_id, lane),
                    (size_t)(last - lane + 1) * slots->slot_bytes, ASAN_HEAP_REDZONE);
    }
    slots->count = 0;
    slots->reusable = 0;
}

static void give_back_memory(void)
{
    SYS(mmap, small.area.start, ARENA_SMALL_BYTES, PROT_NONE,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    SYS(madvise, asan_shadow(small.area.start), ARENA_SMALL_BYTES / ASAN_GRANULE, MADV_DONTNEED);
    for (unsigned class_id = 0; class_id < CLASSES; class_id++)
        small.classes[class_id] = (SizeClass){.slot_bytes = slot_bytes_of(class_id)};
    small.accessible = 0;
}

void arena_small_reset(void)
{
    if (small.accessible > RETAINED_MAX)
        give_back_memory();
    for (; small.used_classes; small.used_classes &= small.used_classes - 1)
        reset_class(__builtin_ctzl(small.used_classes));
    small.oldest = 0;
    small.quarantined = 0;
}
