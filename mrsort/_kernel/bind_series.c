/* Lets Python compute with series, and put them into the slots of records and take them out. */
#include "binding.h"
#include "ranks.h"

#include <math.h>

static int as_series(PyObject *object, void *result) {
    Series *series = result;
    if (!as_slice(object, &series->all)) return 0;
    series->rest = series->all;
    return 1;
}

#define SERIES(series) as_series, &(series)

FUNCTION(small_decimal) {
    long long digits;
    unsigned char scale;
    DecimalRoom room;
    PARSE("Lb", &digits, &scale);
    return to_bytes(small_decimal(digits, scale, &room));
}

FUNCTION(calculate) {
    int operation;
    Series a, b;
    size_t count;
    PARSE("iO&O&O&", &operation, SERIES(a), SERIES(b), SIZE(count));
    Buffer out = new_block(numbers_size(count));
    series_calculate((Operation)operation, a, b, count, &out);
    return finish(&out);
}

FUNCTION(where) {
    Series values, mask;
    size_t count;
    PARSE("O&O&O&", SERIES(values), SERIES(mask), SIZE(count));
    Buffer out = new_block(values.all.size + 2 * MAX_FRAME);
    series_where(values, mask, count, &out);
    return finish(&out);
}

FUNCTION(running_sum) {
    Series values;
    Slice restarts, total;
    PARSE("O&O&O&", SERIES(values), SLICE(restarts), SLICE(total));
    DecimalRoom room;
    Buffer out = new_block(numbers_size(restarts.size));
    total = series_running_sum(values, restarts, total, &room, &out);
    return Py_BuildValue("NN", finish(&out), to_bytes(total));
}

typedef struct {
    Slice mark, infinity, nan;
    Slice prefix; /* of every cell */
} Spellings;

static int as_spellings(PyObject *object, void *result) {
    Spellings *spellings = result;
    return PyArg_ParseTuple(object, "O&O&O&O&", SLICE(spellings->mark), SLICE(spellings->infinity),
                            SLICE(spellings->nan), SLICE(spellings->prefix));
}

static void add_float_text(Buffer *out, double value, const Spellings *spellings) {
    if (!isfinite(value)) {
        if (value < 0) buffer_add_byte(out, '-');
        buffer_add_slice(out, isnan(value) ? spellings->nan : spellings->infinity);
        return;
    }
    add_float_repr(out, value, (uint8_t)peek(spellings->mark));
}

FUNCTION(number_texts) {
    Series numbers, divisors;
    Spellings spellings;
    size_t count;
    int wants_root;
    PARSE("O&O&pO&O&", SERIES(numbers), SERIES(divisors), &wants_root, SIZE(count), as_spellings,
          &spellings);
    Buffer out = new_block(numbers_size(count)), text = {0}, spare = {0};
    DecimalRoom room;
    const bool is_exact = !divisors.all.size;
    for (double value; count-- && !(out.failed |= text.failed || spare.failed); text.size = 0) {
        const Slice number = series_next(&numbers).value;
        if (spellings.prefix.size) buffer_add_slice(&text, spellings.prefix);
        if (!(is_exact && add_decimal_text(&text, number, peek(spellings.mark)))) {
            const Slice divisor =
                is_exact ? small_decimal(1, 0, &room) : series_next(&divisors).value;
            if (divide(number, divisor, wants_root, &value, &spare))
                add_float_text(&text, value, &spellings);
        }
        series_add(&out, buffer_slice(&text));
    }
    free_spare(&text, &out);
    free_spare(&spare, &out);
    return finish(&out);
}

FUNCTION(series_rows) {
    Slice series;
    Buffer words = {0};
    PARSE("O&", SLICE(series));
    series_as_rows(series, &words);
    return finish(&words);
}

FUNCTION(write_columns) {
    PyObject *given;
    Slice end;
    Series mask;
    size_t count, width, size = 1;
    PARSE("O!O&O&O&", &PyTuple_Type, &given, SLICE(end), SERIES(mask), SIZE(count));
    OutputColumn *columns = allocate_for(given, sizeof *columns, &width);
    bool ok = columns;
    for (size_t at = 0; ok && at < width; at++) {
        ok = PARSE_ITEM(given, at, "O&O&", SERIES(columns[at].cells), SLICE(columns[at].missing));
        size += columns[at].cells.all.size;
    }
    Buffer out = ok ? new_block(size) : (Buffer){0};
    if (out.owner) count = write_columns(columns, width, end, mask, count, &out);
    free(columns);
    return Py_BuildValue("Nn", finish(&out), COUNT(count));
}

int as_zip(PyObject *object, void *result) {
    Zip *zip = result;
    PyObject *given;
    if (!PyArg_ParseTuple(object, "O&O!", SLICE(zip->keyed), &PyTuple_Type, &given)) return 0;
    SlotSource *sources = zip->sources = allocate_for(given, sizeof *sources, &zip->count);
    bool ok = sources;
    for (size_t at = 0; ok && at < zip->count; at++)
        ok = PARSE_ITEM(given, at, "IO&", &sources[at].kind, SERIES(sources[at].cells));
    if (!ok) free(sources);
    return ok;
}

FUNCTION(zip_slots) {
    Zip zip;
    Buffer *staging;
    PARSE("O&O&", as_staging, &staging, as_zip, &zip);
    Buffer out = {0};
    zip_slots(zip, staging ? staging : &out);
    free(zip.sources);
    return finish(&out);
}

FUNCTION(extend_keys) {
    Slice keyed;
    Series cells;
    unsigned short ordering;
    PARSE("O&O&H", SLICE(keyed), SERIES(cells), &ordering);
    Buffer out = new_block(keyed.size + cells.all.size + 2 * MAX_FRAME);
    extend_keys(keyed, cells, ordering, &out);
    return finish(&out);
}

/* A list of their bytes. It frees the array too. */
static PyObject *finish_all(Buffer *series, size_t count) {
    PyObject *found = PyList_New(0);
    for (size_t at = 0; at < count; at++) append(&found, finish(&series[at]));
    free(series);
    return found;
}

FUNCTION(unzip_slots) {
    Slice block;
    Record last;
    size_t count;
    int only_groups;
    PARSE("O&O&pO&", SLICE(block), SIZE(count), &only_groups, RECORD(last));
    Buffer starts = {0}, *series = count ? calloc(count, sizeof *series) : NULL;
    if (!series) return PyErr_NoMemory();
    series[0] = new_block(block.size + MAX_FRAME); /* often most of it */
    unzip_slots(block, only_groups, &last, &starts, series, count);
    return Py_BuildValue("NNN", finish_all(series, count), finish(&starts), to_bytes(last.whole));
}

FUNCTION(follow_ranks) {
    Slice block, given;
    PARSE("O&O&", SLICE(block), SLICE(given));
    const size_t count = given.size / sizeof(OrderStatistic);
    Buffer ranks = {0}, *series = calloc(count + 1, sizeof *series);
    if (!series) return PyErr_NoMemory();
    buffer_add_slice(&ranks, given);
    if (!ranks.failed) follow_ranks(block, (void *)ranks.data, count, series);
    return Py_BuildValue("NN", finish_all(series, count), finish(&ranks));
}

PyMethodDef series_functions[] = {
    ENTRY(small_decimal), ENTRY(calculate), ENTRY(where), ENTRY(running_sum), ENTRY(number_texts),
    ENTRY(series_rows), ENTRY(write_columns), ENTRY(zip_slots), ENTRY(extend_keys),
    ENTRY(unzip_slots), ENTRY(follow_ranks), {0},
};
