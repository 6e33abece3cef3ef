#include "render/json/census.h"

json_t *census_json(const struct process *process, size_t index) {
    const struct census *census = &process->censuses.items[index];
    json_t *object = json_object();
    json_set_seconds(object, "seconds", process->offset_ns + census->time_ns);
    json_set_seconds(object, "pause_seconds", census->pause_ns);
    json_set_int(object, "bytes", census->held.value);
    json_set_int(object, "count", census->held.count);
    json_object_set_new(object, "lost_bytes",
                        census->flags & CENSUS_TELLS_LOST ? json_integer(census->lost_bytes)
                                                          : json_null());
    json_set_bool(object, "at_exit", census->flags & CENSUS_AT_EXIT);
    json_set_bool(object, "python", census->flags & CENSUS_HAS_PYTHON);
    return object;
}
