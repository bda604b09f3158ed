/* Gives Python the rows and cells of CSV bytes. */
#include "binding.h"

static const Scanner *scanner;

void use_fastest_scanner(void) {
    size_t fastest = usable_scanners(&scanner) - 1;
    scanner += fastest;
}

int as_dialect(PyObject *object, void *result) {
    Dialect *dialect = result;
    Slice separator, line_end, quote, escape, other;
    if (!PyArg_ParseTuple(object, "O&O&O&O&O&O&O&O&O&IIO&O&", SLICE(separator), SLICE(line_end),
                          SLICE(quote), SLICE(escape), SLICE(dialect->comment), SLICE(other),
                          FLAG(dialect->multiline), FLAG(dialect->blanks), FLAG(dialect->is_lines),
                          &dialect->spaced_quotes, &dialect->max_cells, FLAG(dialect->has_nulls),
                          FLAG(dialect->is_json)))
        return 0;
    if (!line_end.size || !line_end.data[line_end.size - 1] || separator.size > MAX_SEPARATOR)
        return require(false, "no line end, or too long a separator");
    dialect->line_end = line_end.data[line_end.size - 1];
    dialect->crlf = line_end.size > 1;
    /* With no separator, the line end stands in: it never comes before the end of a line. */
    dialect->separator = separator.size ? separator.data[0] : dialect->line_end;
    dialect->other_separator = other.size ? other.data[0] : dialect->separator;
    if (dialect->blanks) dialect->other_separator = '\t';
    dialect->separator_rest = slice_from(separator, MIN(separator.size, 1));
    dialect->quote = peek(quote);
    dialect->escape = peek(escape);
    return 1;
}

int as_rows(PyObject *object, void *result) {
    Rows *rows = result;
    Slice words;
    size_t marks;
    if (!PyArg_ParseTuple(object, "O&O&O&O&", SLICE(rows->data), SLICE(words), SIZE(marks),
                          as_dialect, &rows->dialect) ||
        !require(marks && marks <= UINT32_MAX, "no marks"))
        return 0;
    rows->words = (const void *)words.data;
    rows->stride = ROW_MARKS + marks;
    rows->count = words.size / 4 / rows->stride;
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
    size_t start, stop;
    int state;
    PARSE("O&O&O&O&i", SLICE(data), SIZE(start), SIZE(stop), as_dialect, &dialect, &state);
    if (start > stop || stop > data.size) return value_error("out of range");
    data = (Slice){data.data + start, stop - start};
    BoundaryScan found = scanner->scan_boundaries(data, dialect, (LineState)state);
    return Py_BuildValue("nnni", COUNT(found.rows_end), COUNT(found.row_lines), COUNT(found.lines),
                         (int)found.state);
}

/* Estimated from the first lines, with a margin. */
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
    int drop_blank, drop_bare;
    PARSE("O&O&O&O&(O&O&O&ppO&O&O&)", SLICE(data), SIZE(start), as_dialect, &request.dialect,
          SLICE(marks), SIZE(request.min_cells), SIZE(request.max_rows),
          SIZE(request.max_row_bytes), &drop_blank, &drop_bare, SLICE(request.header),
          SIZE(request.header_cells), SIZE(request.doubted_width));
    request.drop = (drop_blank ? DROP_BLANK : 0u) | (drop_bare ? DROP_BARE : 0u);
    request.marks = (const void *)marks.data;
    request.mark_count = marks.size / 4;
    if (!request.mark_count || request.marks[0] || data.size >= INT32_MAX)
        return value_error("cannot scan this");
    for (size_t at = 1; at < request.mark_count; at++)
        if (request.marks[at] <= request.marks[at - 1]) return value_error("marks must rise");
    Scan scan = {0};
    size_t rows = expected_rows(slice_from(data, MIN(start, data.size)), request.dialect.line_end);
    size_t row_bytes = 4 * (ROW_MARKS + request.mark_count);
    scan.rows = new_block((MIN(rows, request.max_rows) + 2) * row_bytes);
    UNLOCKED(scanner->scan(data, start, &request, &scan));
    return Py_BuildValue("NNNnnnnnnnnnin", finish(&scan.rows), finish(&scan.wide),
                         finish(&scan.comments), COUNT(scan.end), COUNT(scan.lines),
                         COUNT(scan.dropped), COUNT(scan.short_rows), COUNT(scan.first_short),
                         COUNT(scan.headers), COUNT(scan.first_header), COUNT(scan.doubtful_rows),
                         COUNT(scan.first_doubtful), (int)scan.fault, COUNT(scan.fault_at));
}

FUNCTION(cells) {
    Rows rows;
    size_t mark;
    int form;
    PARSE("O&O&i", as_rows, &rows, SIZE(mark), &form);
    if (!has_cell(&rows, mark)) return NULL;
    Buffer spare = {0};
    PyObject *cells = PyList_New(0);
    for (size_t row = 0; cells && row < rows.count; row++) {
        const Slice span = cell_span(&rows, row, mark);
        const Slice cell = form == CELLS_AS_WRITTEN ? span : rows_text(&rows, span, &spare);
        PyObject *item;
        if (spare.failed) item = PyErr_NoMemory();
        else if (form >= CELLS_AS_BYTES && is_null(span, &rows.dialect)) item = Py_NewRef(Py_None);
        else if (form != CELLS_AS_STR) item = to_bytes(cell);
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
