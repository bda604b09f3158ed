#include "series.h"

void series_calculate(Operation operation, Series a, Series b, size_t count, Buffer *out) {
    for (DecimalRoom room; count--;) {
        const Slice left = series_next(&a).value, right = series_next(&b).value;
        series_add(out, calculate(operation, left, right, &room));
    }
}

void series_where(Series values, Series mask, size_t count, Buffer *out) {
    while (count--) {
        Slice value = series_next(&values).value;
        if (!decimal_count(series_next(&mask).value)) value.size = 0;
        series_add(out, value);
    }
}

Slice series_running_sum(Series values, Slice restarts, Slice total, DecimalRoom *room,
                         Buffer *out) {
    for (size_t row = 0; row < restarts.size; row++) {
        if (restarts.data[row]) total.size = 0;
        total = calculate(ADD, total, series_next(&values).value, room);
        series_add(out, total);
    }
    return total;
}

void series_as_rows(Slice series, Buffer *words) {
    const uint8_t *base = series.data;
    for (Record record; record_next(&series, &record);) {
        const uint32_t start = (uint32_t)(record.value.data - base);
        const uint32_t end = start + (uint32_t)record.value.size;
        const uint32_t row[] = {[ROW_END] = end, [ROW_CELLS] = 1, [ROW_MARKS] = start, end + 1};
        buffer_add(words, row, sizeof row);
    }
}

size_t write_columns(OutputColumn *columns, size_t width, Slice end, Series mask, size_t count,
                     Buffer *out) {
    size_t rows = 0;
    while (count--) {
        const size_t start = out->size;
        for (OutputColumn *column = columns; column < columns + width; column++) {
            const Slice cell = series_next(&column->cells).value;
            buffer_add_slice(out, cell.size ? cell : column->missing);
        }
        buffer_add_slice(out, end);
        if (decimal_count(series_next(&mask).value)) rows++;
        else out->size = start;
    }
    return rows;
}
