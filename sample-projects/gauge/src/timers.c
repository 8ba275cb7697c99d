#include "gauge.h"

#include <string.h>

#define LEVELS 4

typedef struct {
    int armed;
    uint8_t level;
    const char *label;
} Alarm;

typedef struct Sensor {
    Alarm *alarm;
    const int16_t *history;
    unsigned n_history;
    struct Sensor *next;
} Sensor;

typedef struct {
    unsigned ticks;
    Sensor *sensor;
    void (*notify)(int peak);
} Timer;

static unsigned alarms_raised[LEVELS];

int gauge_on_alarm(void *context)
{
    const Timer *timer = context;
    const Alarm *alarm = timer->sensor->alarm;
    if (!alarm->armed || alarm->level > LEVELS || strcmp(alarm->label, "test") == 0)
        return 0;
    return (int)++alarms_raised[alarm->level];
}

int gauge_on_tick(void *context)
{
    Timer *timer = context;
    int peak = 0;
    for (const Sensor *sensor = timer->sensor; sensor; sensor = sensor->next) {
        for (unsigned i = 0; i < sensor->n_history; i++)
            peak = sensor->history[i] > peak ? sensor->history[i] : peak;
    }
    if (++timer->ticks % 10 == 0)
        timer->notify(peak);
    return peak;
}
