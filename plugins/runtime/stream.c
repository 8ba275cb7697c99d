#include "plugins/runtime/stream.h"

#include "plugins/runtime/memory.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/run_on.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/stack.h"
#include "plugins/runtime/sys.h"
#include "plugins/wire/unit.h"

#define INPUT_MAX ((size_t)1 << 20)
#define SPARE_CALLS 16

typedef uint64_t Word;
typedef void Entry(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

static KEPT_STRUCT
{
    Entry *entry; /* or NULL */
    uint8_t *input;
    ArgValues *host;
    ArgValues *piece;
    uint64_t object;
    const uint8_t *next;
    const uint8_t *end;
    size_t pieces_left;
    uint64_t host_calls;
    uint64_t result;
}
stream KEPT;

uint64_t stream_object(const void *frame)
{
    uint32_t offset = runtime_request->object_offset;
    return offset == REQUEST_NO_OBJECT ? 0 : *(const uint64_t *)((const uint8_t *)frame + offset);
}

void stream_prepare(uintptr_t caller)
{
    stream.input = sys_reserve(INPUT_MAX);
    stream.host = sys_reserve(ARG_VALUES_MAX);
    stream.piece = sys_reserve(ARG_VALUES_MAX);
    uintptr_t offset;
    stack_locate(caller, &offset);
    if (runtime_request->entry.address)
        stream.entry = (Entry *)(caller - offset + runtime_request->entry.address);
}

static size_t count_pieces(void)
{
    size_t most = stream.entry ? STREAM_PIECES_MAX : runtime_request->use.stream_calls;
    size_t count = 1;
    for (const uint8_t *at = stream.next; count < most; count++) {
        at = args_find_separator(at, stream.end);
        if (at == stream.end)
            break;
        at += ARG_STREAM_SEPARATOR_SIZE;
    }
    return count;
}

static void pass_piece(void *frame, const ArgValues *host)
{
    const uint8_t *piece = stream.next;
    const uint8_t *end = stream.end;
    stream.next = stream.end;
    if (stream.pieces_left > 1) {
        end = args_find_separator(piece, stream.end);
        stream.next = end + ARG_STREAM_SEPARATOR_SIZE;
    }
    if (stream.pieces_left > 0)
        stream.pieces_left--;
    if (!args_decode(request_spec(), host, piece, (size_t)(end - piece), stream.piece))
        shadow_end(OUTCOME_FINISHED, 0);
    shadow_pass(frame, host, stream.piece);
}

static Word parameter(const uint8_t *frame, unsigned index)
{
    if (index >= runtime_request->entry.n_params)
        return 0;
    const uint8_t *slot = frame + (size_t)index * VIVO_FRAME_ALIGN;
    switch (runtime_request->entry.widths[index]) {
    case -1:
        return (Word)(int64_t)(*(const int8_t *)slot);
    case -2:
        return (Word)(int64_t)(*(const int16_t *)slot);
    default:
        return *(const Word *)slot; /* the rest of a slot is zero, and callees ignore it */
    }
}

/* Reports know this frame by its name: the point's frame below it has not begun to run. */
__attribute__((noinline)) static void __vivo_added_call(const uint8_t *frame)
{
    Word words[STREAM_PARAMS_MAX];
    for (unsigned i = 0; i < STREAM_PARAMS_MAX; i++)
        words[i] = parameter(frame, i);
    stream.entry(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7],
                 words[8], words[9], words[10], words[11]);
}

/* A caller stops feeding an object that has failed. */
static void add_call(const void *frame, const ArgValues *host)
{
    _Alignas(VIVO_FRAME_ALIGN) uint8_t copy[STREAM_PARAMS_MAX * VIVO_FRAME_ALIGN];
    sys_copy(copy, frame, (size_t)runtime_request->entry.n_params * VIVO_FRAME_ALIGN);
    pass_piece(copy, host);
    __vivo_added_call(copy);
    if (run_on_is_other_result(stream.result))
        shadow_end(OUTCOME_FINISHED, 0);
}

void stream_begin(void *frame, const ArgValues *host, const ArgValues *values)
{
    size_t size = args_encode(request_spec(), values, stream.input, INPUT_MAX);
    stream.next = stream.input;
    stream.end = stream.input + size;
    stream.object = stream_object(frame);
    stream.host_calls = 1;
    stream.pieces_left = count_pieces();
    while (stream.pieces_left > runtime_request->use.stream_calls)
        add_call(frame, host);
    pass_piece(frame, host);
}

bool stream_continue(void *frame)
{
    if (stream_object(frame) != stream.object ||
        !args_read(request_spec(), frame, &host_memory, stream.host))
        return false;
    /* A host that waits for its own data to be taken would go on for ever. */
    if (++stream.host_calls > 2 * (uint64_t)runtime_request->use.stream_calls + SPARE_CALLS)
        shadow_end(OUTCOME_FINISHED, 0);
    pass_piece(frame, stream.host);
    return true;
}

void stream_note_result(uint64_t result)
{
    stream.result = result;
}
