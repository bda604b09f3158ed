/* Gives Python the rows and cells of CSV bytes. */
#include "binding.h"

static const Scanner *scanner;

void use_fastest_scanner(void) {
    size_t fastest = usable_scanners(&scanner) - 1;
    scanner += fastest;
}

static int as_dialect(PyObject *object, void *result) {
    Dialect *dialect = result;
    Slice separators, line_end;
    int quoting, multiline;
    if (!PyArg_ParseTuple(object, "O&O&pp", SLICE(separators), SLICE(line_end), &quoting,
                          &multiline))
        return 0;
    if (!line_end.size || !line_end.data[line_end.size - 1]) {
        value_error("no line end");
        return 0;
    }
    dialect->line_end = line_end.data[line_end.size - 1];
    /* With no separator, the line end stands in: it never comes before the end of a line. */
    dialect->separator = separators.size ? separators.data[0] : dialect->line_end;
    dialect->other_separator = separators.size > 1 ? separators.data[1] : dialect->separator;
    dialect->quoting = quoting;
    dialect->multiline = multiline;
    return 1;
}

FUNCTION(use_scanner) {
    const char *name;
    const Scanner *all;
    PARSE("s", &name);
    for (size_t index = usable_scanners(&all); index--;) {
        if (strcmp(all[index].name, name) != 0) continue;
        scanner = &all[index];
        Py_RETURN_TRUE;
    }
    Py_RETURN_FALSE;
}

FUNCTION(scan_boundaries) {
    Slice data;
    Dialect dialect;
    int state;
    PARSE("O&O&i", SLICE(data), as_dialect, &dialect, &state);
    BoundaryScan found = scanner->scan_boundaries(data, dialect, (QuoteState)state);
    return Py_BuildValue("nnni", COUNT(found.rows_end), COUNT(found.row_lines), COUNT(found.lines),
                         (int)found.state);
}

/* A little more than its first lines suggest. */
static size_t expected_rows(Slice text, uint8_t line_end) {
    const size_t sampled = MIN(text.size, 2048);
    size_t lines = 0;
    for (size_t at = 0; at < sampled; at++) lines += text.data[at] == line_end;
    return lines ? lines * text.size / sampled * 11 / 8 : 0;
}

FUNCTION(scan) {
    Slice data, marks;
    size_t start;
    ScanRequest request;
    PARSE("O&O&O&O&O&O&O&I", SLICE(data), SIZE(start), as_dialect, &request.dialect, SLICE(marks),
          SIZE(request.min_cells), SIZE(request.max_rows), SIZE(request.max_row_bytes),
          &request.drop);
    request.marks = (const void *)marks.data;
    request.mark_count = marks.size / 4;
    if (!request.mark_count || data.size >= INT32_MAX) return value_error("cannot scan this");
    for (size_t at = 1; at < request.mark_count; at++)
        if (request.marks[at] <= request.marks[at - 1]) return value_error("marks must rise");
    Scan scan = {0};
    size_t rows = expected_rows(slice_from(data, MIN(start, data.size)), request.dialect.line_end);
    size_t row_bytes = 4 * (ROW_MARKS + request.mark_count);
    PyObject *words = begin_block(&scan.rows, (MIN(rows, request.max_rows) + 2) * row_bytes);
    UNLOCKED(scanner->scan(data, start, &request, &scan));
    words = finish_block(&scan.rows, words);
    return Py_BuildValue("NNnnnnnin", words, finish(&scan.wide), COUNT(scan.end),
                         COUNT(scan.lines), COUNT(scan.dropped), COUNT(scan.short_rows),
                         COUNT(scan.first_short), (int)scan.fault, COUNT(scan.fault_at));
}

FUNCTION(cells) {
    Rows rows;
    size_t mark;
    int decode;
    PARSE("O&O&p", as_rows, &rows, SIZE(mark), &decode);
    if (!has_cell(&rows, mark)) return NULL;
    Buffer spare = {0};
    PyObject *cells = PyList_New(0);
    for (size_t row = 0; cells && row < rows.count; row++) {
        Slice cell = rows_cell(&rows, rows_at(&rows, row), mark, &spare);
        PyObject *item;
        if (spare.failed) item = PyErr_NoMemory();
        else if (!decode) item = to_bytes(cell);
        else item = PyUnicode_DecodeUTF8((const char *)cell.data, COUNT(cell.size), NULL);
        append(&cells, item);
    }
    buffer_free(&spare);
    return cells;
}

FUNCTION(dicts) {
    PyObject *names, *columns;
    Py_ssize_t count;
    PARSE("O!O!n", &PyList_Type, &names, &PyList_Type, &columns, &count);
    PyObject *rows = PyList_New(0);
    for (Py_ssize_t at = 0; rows && at < count; at++) {
        PyObject *row = PyDict_New();
        for (Py_ssize_t column = 0; row && column < PyList_Size(columns); column++) {
            PyObject *name = PyList_GetItem(names, column);
            PyObject *cell = PyList_GetItem(PyList_GetItem(columns, column), at);
            if (!name || !cell || PyDict_SetItem(row, name, cell) < 0) Py_CLEAR(row);
        }
        append(&rows, row);
    }
    return rows;
}

PyMethodDef row_functions[] = {
    ENTRY(use_scanner), ENTRY(scan_boundaries), ENTRY(scan), ENTRY(cells), ENTRY(dicts), {0},
};
