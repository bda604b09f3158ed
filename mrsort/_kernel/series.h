/* A series is one column of some rows, as a block with a record for each. A value is a packed
 * decimal, or a cell as the output has it. An empty one is missing. */
#pragma once

#include "decimal.h"
#include "record.h"

typedef struct {
    Slice all, rest;
} Series;

/* A series starts again at its end, so one record is a constant. */
ALWAYS_INLINE Record series_next(Series *series) {
    Record record;
    if (__builtin_expect(record_next(&series->rest, &record), 1)) return record;
    series->rest = series->all;
    const Slice none = {series->all.data, 0};
    return record_next(&series->rest, &record) ? record : (Record){none, none, none, 0};
}

ALWAYS_INLINE void series_add(Buffer *series, Slice value) {
    uint8_t *out = buffer_room(series, MAX_FRAME + value.size);
    if (out) series->size = (size_t)(write_bin(write_head(out, 0, 0), value) - series->data);
}

/* Each takes `count` rows. */

void series_calculate(Operation operation, Series a, Series b, size_t count, Buffer *out);
/* The values for which `mask` is not 0. The others are missing. */
void series_where(Series values, Series mask, size_t count, Buffer *out);
/* The sum so far, which goes on from `total`, and starts again where `restarts` is not 0. */
Slice series_running_sum(Series values, Slice restarts, Slice total, DecimalRoom *room,
                         Buffer *out);

/* Scanned rows of one cell each, whose data is the series. */
void series_as_rows(Slice series, Buffer *words);

typedef struct {
    Series cells;
    Slice missing; /* stands for an empty value */
} OutputColumn;

/* Puts each row's values end to end, and then `end`. Returns how many `mask` has let through. */
size_t write_columns(OutputColumn *columns, size_t width, Slice end, Series mask, size_t count,
                     Buffer *out);
