#include "tracklog.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "sums.h"

enum {
    HEAD_SIZE = 3,
    CRC_SIZE = 4,
    STEP_SIZE = 3,
    FLETCHER_SIZE = 2
};

static uint32_t read_number(const uint8_t *data, size_t size)
{
    uint32_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | data[i];
    return number;
}

static bool read_waypoints(track *walk, const uint8_t *body, size_t size)
{
    if (size != 1 || body[0] == 0 || walk->visits)
        return false;
    walk->waypoint_count = body[0];
    walk->visits = calloc(walk->waypoint_count, sizeof *walk->visits);
    return walk->visits != NULL;
}

static bool mark_waypoint(track *walk, unsigned number)
{
    /* BUG: the last waypoint is number waypoint_count - 1. */
    if (!walk->visits || number > walk->waypoint_count)
        return false;
    walk->visits[number]++;
    return true;
}

static bool take_step(track *walk, const uint8_t *step)
{
    walk->steps++;
    switch (step[0]) {
    case 'm':
        walk->north += (int8_t)step[1];
        walk->east += (int8_t)step[2];
        return true;
    case 'p':
        walk->pauses++;
        return true;
    case 'w':
        return mark_waypoint(walk, step[1]);
    default:
        return false;
    }
}

static bool read_steps(track *walk, const uint8_t *body, size_t size)
{
    if (size < FLETCHER_SIZE)
        return false;
    size -= FLETCHER_SIZE;
    if (sum_fletcher(body, size) != read_number(body + size, FLETCHER_SIZE))
        return false;
    for (size_t at = 0; at + STEP_SIZE <= size; at += STEP_SIZE) {
        if (!take_step(walk, body + at))
            return false;
    }
    return true;
}

static bool is_intact(const uint8_t *record, size_t size)
{
    return sum_crc32(record, size) == read_number(record + size, CRC_SIZE);
}

static bool read_records(track *walk, const uint8_t *data, size_t size)
{
    while (size >= HEAD_SIZE + CRC_SIZE) {
        size_t body_size = read_number(data + 1, 2);
        if (body_size > size - HEAD_SIZE - CRC_SIZE || !is_intact(data, HEAD_SIZE + body_size))
            return false;
        if (data[0] == 'W' && !read_waypoints(walk, data + HEAD_SIZE, body_size))
            return false;
        if (data[0] == 'S' && !read_steps(walk, data + HEAD_SIZE, body_size))
            return false;
        data += HEAD_SIZE + body_size + CRC_SIZE;
        size -= HEAD_SIZE + body_size + CRC_SIZE;
    }
    return size == 0;
}

track *track_read(const uint8_t *data, size_t size)
{
    if (size < 4 || memcmp(data, "TRK1", 4) != 0)
        return NULL;
    track *walk = calloc(1, sizeof *walk);
    if (!walk || read_records(walk, data + 4, size - 4))
        return walk;
    track_free(walk);
    return NULL;
}

void track_free(track *walk)
{
    free(walk->visits);
    free(walk);
}
