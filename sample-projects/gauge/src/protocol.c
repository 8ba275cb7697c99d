#include "gauge.h"

#include <stdlib.h>
#include <string.h>

static char sensor_name[16];

static int rename_sensor(const uint8_t *payload, size_t size)
{
    if (size == 0 || size > sizeof sensor_name)
        return -1;
    memcpy(sensor_name, payload, size);
    sensor_name[size] = '\0';
    return 0;
}

int gauge_control(uint32_t request, const uint8_t *payload, size_t size)
{
    if (request == GAUGE_PING)
        return size == 0 && sensor_name[0] ? 0 : -1;
    if (request == GAUGE_RENAME)
        return rename_sensor(payload, size);
    return -1;
}

int gauge_each_setting(const char *line, GaugeVisitor visit, void *user)
{
    for (const char *equals; (equals = strchr(line, '='));) {
        char *key = strndup(line, (size_t)(equals - line));
        char *end;
        if (!key)
            return -1;
        int verdict = visit(key, strtol(equals + 1, &end, 10), user);
        free(key);
        if (verdict != 0)
            return key[0] == '#' ? 0 : verdict;
        line = end + strspn(end, " ");
    }
    return 0;
}

int gauge_format(const GaugeScale *scale, int16_t reading, char *out, size_t out_size)
{
    if (reading < scale->range.low || reading > scale->range.high)
        return snprintf(out, out_size, "out of range");
    size_t step = (size_t)(reading - scale->range.low);
    int correction = step < scale->n_corrections ? scale->corrections[step] : 0;
    return snprintf(out, out_size, "%d %s", reading + correction, scale->unit);
}
