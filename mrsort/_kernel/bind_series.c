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

/* One for each item of the tuple. NULL with an exception if there is no memory. */
static void *allocate_for(PyObject *tuple, size_t size) {
    void *items = calloc((size_t)PyTuple_Size(tuple) + 1, size);
    return items ? items : PyErr_NoMemory();
}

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
    Buffer out;
    PyObject *series = begin_block(&out, numbers_size(count));
    series_calculate((Operation)operation, a, b, count, &out);
    return finish_block(&out, series);
}

FUNCTION(where) {
    Series values, mask;
    size_t count;
    PARSE("O&O&O&", SERIES(values), SERIES(mask), SIZE(count));
    Buffer out;
    PyObject *series = begin_block(&out, values.all.size + 2 * MAX_FRAME);
    series_where(values, mask, count, &out);
    return finish_block(&out, series);
}

FUNCTION(running_sum) {
    Series values;
    Slice restarts, total;
    PARSE("O&O&O&", SERIES(values), SLICE(restarts), SLICE(total));
    Buffer out;
    DecimalRoom room;
    PyObject *series = begin_block(&out, numbers_size(restarts.size));
    total = series_running_sum(values, restarts, total, &room, &out);
    return Py_BuildValue("NN", finish_block(&out, series), to_bytes(total));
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
    Buffer out, text = {0}, spare = {0};
    DecimalRoom room;
    PyObject *series = begin_block(&out, numbers_size(count));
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
    out.failed |= text.failed || spare.failed;
    buffer_free(&text);
    buffer_free(&spare);
    return finish_block(&out, series);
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
    size_t count, width = 0, size = 1;
    PARSE("O!O&O&O&", &PyTuple_Type, &given, SLICE(end), SERIES(mask), SIZE(count));
    OutputColumn *columns = allocate_for(given, sizeof *columns);
    for (; !PyErr_Occurred() && COUNT(width) < PyTuple_Size(given); width++)
        if (PyArg_ParseTuple(PyTuple_GetItem(given, COUNT(width)), "O&O&",
                             SERIES(columns[width].cells), SLICE(columns[width].missing)))
            size += columns[width].cells.all.size;
    Buffer out = {0};
    PyObject *rows = PyErr_Occurred() ? NULL : begin_block(&out, size);
    count = rows ? write_columns(columns, width, end, mask, count, &out) : 0;
    free(columns);
    return Py_BuildValue("Nn", finish_block(&out, rows), COUNT(count));
}

int as_zip(PyObject *object, void *result) {
    Zip *zip = result;
    PyObject *given;
    if (!PyArg_ParseTuple(object, "O&O!", SLICE(zip->keyed), &PyTuple_Type, &given)) return 0;
    zip->sources = allocate_for(given, sizeof *zip->sources);
    for (zip->count = 0; !PyErr_Occurred() && COUNT(zip->count) < PyTuple_Size(given); zip->count++)
        PyArg_ParseTuple(PyTuple_GetItem(given, COUNT(zip->count)), "IO&",
                         &zip->sources[zip->count].kind, SERIES(zip->sources[zip->count].cells));
    if (PyErr_Occurred()) free(zip->sources);
    return !PyErr_Occurred();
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
    Buffer out;
    PyObject *block = begin_block(&out, keyed.size + cells.all.size + 2 * MAX_FRAME);
    extend_keys(keyed, cells, ordering, &out);
    return finish_block(&out, block);
}

/* Frees them all. The first may be in `block`. */
static PyObject *finish_all(Buffer *series, size_t count, PyObject *block) {
    PyObject *found = PyList_New(0);
    for (size_t at = 0; at < count; at++) {
        PyObject *each = finish_block(&series[at], at ? NULL : block);
        if (found) append(&found, each);
        else Py_XDECREF(each);
    }
    free(series);
    return found;
}

FUNCTION(unzip_slots) {
    Slice block, carried;
    size_t count;
    int only_groups;
    PARSE("O&O&pO&", SLICE(block), SIZE(count), &only_groups, SLICE(carried));
    Buffer starts = {0}, *series = count ? calloc(count, sizeof *series) : NULL;
    if (!series) return PyErr_NoMemory();
    Record last = {.whole = {carried.data, 0}};
    record_next(&carried, &last);
    PyObject *first = begin_block(&series[0], block.size + MAX_FRAME); /* often most of it */
    unzip_slots(block, only_groups, &last, &starts, series, count);
    PyObject *found = finish_all(series, count, first);
    return Py_BuildValue("NNN", found, finish(&starts), to_bytes(last.whole));
}

FUNCTION(follow_ranks) {
    Slice block, given;
    PARSE("O&O&", SLICE(block), SLICE(given));
    const size_t count = given.size / sizeof(OrderStatistic);
    Buffer ranks = {0}, *series = calloc(count + 1, sizeof *series);
    if (!series) return PyErr_NoMemory();
    buffer_add_slice(&ranks, given);
    if (!ranks.failed) follow_ranks(block, (void *)ranks.data, count, series);
    PyObject *found = finish_all(series, count, NULL);
    return Py_BuildValue("NN", found, finish(&ranks));
}

PyMethodDef series_functions[] = {
    ENTRY(small_decimal), ENTRY(calculate), ENTRY(where), ENTRY(running_sum), ENTRY(number_texts),
    ENTRY(series_rows), ENTRY(write_columns), ENTRY(zip_slots), ENTRY(extend_keys),
    ENTRY(unzip_slots), ENTRY(follow_ranks), {0},
};
