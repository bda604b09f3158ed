/* Binds the kernel to Python. native.pyi says what each function does. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "fold.h"
#include "merge.h"
#include "rows.h"
#include "sort.h"

enum { PART_GROUP, PART_KEY, PART_VALUE };

static const Scanner *scanner;

/* ---- Arguments and results ---- */

static PyObject *refuse(const char *reason) { return PyErr_Format(PyExc_ValueError, "%s", reason); }

static int as_slice(PyObject *object, void *slice) {
    char *data;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(object, &data, &size) < 0) return 0;
    *(Slice *)slice = (Slice){(const uint8_t *)data, (size_t)size};
    return 1;
}

static int as_size(PyObject *object, void *size) {
    return (*(size_t *)size = PyLong_AsSize_t(object)) != (size_t)-1 || !PyErr_Occurred();
}

#define SLICE(slice) as_slice, &(slice)
#define SIZE(size) as_size, &(size)

static int as_dialect(PyObject *object, void *result) {
    Dialect *dialect = result;
    Slice separators, line_end;
    int quoting;
    if (!PyArg_ParseTuple(object, "O&O&p", SLICE(separators), SLICE(line_end), &quoting)) return 0;
    if (!line_end.size || !line_end.data[line_end.size - 1]) return refuse("no line end"), 0;
    dialect->line_end = line_end.data[line_end.size - 1];
    /* With no separator, the line end stands in: it never comes before the end of a line. */
    dialect->separator = separators.size ? separators.data[0] : dialect->line_end;
    dialect->other_separator = separators.size > 1 ? separators.data[1] : dialect->separator;
    dialect->quoting = quoting;
    return 1;
}

static int as_table(PyObject *object, void *result) {
    Table *table = result;
    Slice words;
    size_t marks;
    int quoting;
    if (!PyArg_ParseTuple(object, "O&O&O&p", SLICE(table->data), SLICE(words), SIZE(marks), &quoting))
        return 0;
    if (!marks || marks > UINT32_MAX) return refuse("no marks"), 0;
    table->words = (const void *)words.data;
    table->stride = ROW_MARKS + marks;
    table->rows = words.size / 4 / table->stride;
    table->quoting = quoting;
    return 1;
}

static bool has_mark(const Table *table, size_t mark) {
    return mark < table->stride - ROW_MARKS || refuse("no such mark");
}

static PyObject *to_bytes(Slice text) {
    return PyBytes_FromStringAndSize((const char *)text.data, (Py_ssize_t)text.size);
}

/* Frees the buffer. */
static PyObject *finish(Buffer *buffer) {
    PyObject *bytes = buffer->failed ? PyErr_NoMemory() : to_bytes(buffer_slice(buffer));
    buffer_free(buffer);
    return bytes;
}

static Buffer buffer_for(size_t size) {
    Buffer buffer = {0};
    buffer_room(&buffer, size);
    return buffer;
}

/* Takes over `item`. On failure the list is released and set to NULL. */
static void append(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) < 0) Py_CLEAR(*list);
    Py_XDECREF(item);
}

#define FUNCTION(name) static PyObject *py_##name(PyObject *Py_UNUSED(module), PyObject *args)
#define PARSE(...) if (!PyArg_ParseTuple(args, __VA_ARGS__)) return NULL
#define COUNT(value) ((Py_ssize_t)(value))

/* ---- Rows ---- */

FUNCTION(use_scanner) {
    const char *name;
    const Scanner *all;
    PARSE("s", &name);
    for (size_t index = usable_scanners(&all); index--;)
        if (!strcmp(all[index].name, name)) return scanner = &all[index], Py_NewRef(Py_True);
    Py_RETURN_FALSE;
}

FUNCTION(survey) {
    Slice data;
    Dialect dialect;
    int state;
    PARSE("O&O&i", SLICE(data), as_dialect, &dialect, &state);
    Survey found = scanner->survey(data, dialect, (QuoteState)state);
    return Py_BuildValue("nnni", COUNT(found.rows_end), COUNT(found.row_lines), COUNT(found.lines),
                         (int)found.state);
}

FUNCTION(scan) {
    Slice data, marks;
    size_t start;
    ScanRequest request;
    PARSE("O&O&O&O&O&O&O&I", SLICE(data), SIZE(start), as_dialect, &request.dialect, SLICE(marks),
          SIZE(request.least_cells), SIZE(request.most_rows), SIZE(request.most_row_bytes),
          &request.drop);
    request.marks = (const void *)marks.data;
    request.mark_count = marks.size / 4;
    if (!request.mark_count || data.size >= INT32_MAX) return refuse("cannot scan this");
    for (size_t at = 1; at < request.mark_count; at++)
        if (request.marks[at] <= request.marks[at - 1]) return refuse("marks must rise");
    Scan scan = {0};
    scanner->scan(data, start, &request, &scan);
    return Py_BuildValue("NNnnnnnin", finish(&scan.rows), finish(&scan.wide), COUNT(scan.end),
                         COUNT(scan.lines), COUNT(scan.dropped), COUNT(scan.short_rows),
                         COUNT(scan.first_short), (int)scan.fault, COUNT(scan.fault_at));
}

FUNCTION(cells) {
    Table table;
    size_t mark;
    int decode;
    PARSE("O&O&p", as_table, &table, SIZE(mark), &decode);
    if (!has_mark(&table, mark) || !has_mark(&table, mark + 1)) return NULL;
    Buffer spare = {0};
    PyObject *cells = PyList_New(0);
    for (size_t row = 0; cells && row < table.rows; row++) {
        Slice cell = table_cell(&table, table_row(&table, row), mark, &spare);
        append(&cells, spare.failed ? PyErr_NoMemory()
                       : decode ? PyUnicode_DecodeUTF8((const char *)cell.data, COUNT(cell.size), NULL)
                                : to_bytes(cell));
    }
    buffer_free(&spare);
    return cells;
}

FUNCTION(numbers) {
    Table table;
    size_t mark;
    uint8_t point;
    int as_float;
    PARSE("O&O&bp", as_table, &table, SIZE(mark), &point, &as_float);
    if (!has_mark(&table, mark) || !has_mark(&table, mark + 1)) return NULL;
    PyObject *values = PyByteArray_FromStringAndSize(NULL, COUNT(8 * table.rows));
    PyObject *outcomes = PyByteArray_FromStringAndSize(NULL, COUNT(table.rows));
    if (values && outcomes)
        read_numbers(&table, mark, point, as_float, PyByteArray_AsString(values),
                     (uint8_t *)PyByteArray_AsString(outcomes));
    return Py_BuildValue("NN", values, outcomes);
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

/* ---- Making records ---- */

static bool read_shape(PyObject *object, const Table *table, RecordShape *shape) {
    Slice fields, stretches;
    if (!PyArg_ParseTuple(object, "O&O&O&O&O&O&bI", SLICE(fields), SIZE(shape->group_fields),
                          SLICE(shape->key_suffix), SLICE(stretches), SLICE(shape->value_prefix),
                          SLICE(shape->value_suffix), &shape->separator, &shape->flags))
        return false;
    shape->fields = (const void *)fields.data;
    shape->field_count = fields.size / sizeof(KeyField);
    shape->stretches = (const void *)stretches.data;
    shape->stretch_count = stretches.size / sizeof(Stretch);
    for (size_t at = 0; at < shape->field_count; at++)
        if (!has_mark(table, (size_t)shape->fields[at].mark + 1)) return false;
    for (size_t at = 0; at < shape->stretch_count; at++)
        if (!has_mark(table, shape->stretches[at].from) || !has_mark(table, shape->stretches[at].to))
            return false;
    return true;
}

static PyObject *list_hard_cells(const Table *table, const RecordShape *shape, const Buffer *hard) {
    const uint32_t *places = (const void *)hard->data;
    Buffer spare = {0};
    PyObject *cells = PyList_New(0);
    for (size_t at = 0; cells && at + 1 < hard->size / 4; at += 2) {
        const uint32_t *row = table_row(table, places[at]);
        Slice cell = table_cell(table, row, shape->fields[places[at + 1]].mark, &spare);
        append(&cells, spare.failed ? PyErr_NoMemory()
                                    : Py_BuildValue("IN", places[at + 1], to_bytes(cell)));
    }
    buffer_free(&spare);
    return cells;
}

FUNCTION(encode_rows) {
    Table table;
    RecordShape shape;
    PyObject *shape_object, *answer_list, *result = NULL;
    unsigned long long first_row;
    PARSE("O&OO!K", as_table, &table, &shape_object, &PyList_Type, &answer_list, &first_row);
    if (!read_shape(shape_object, &table, &shape)) return NULL;
    size_t count = (size_t)PyList_Size(answer_list);
    Slice *answers = malloc((count + 1) * sizeof *answers);
    KindsSeen *seen = calloc(shape.field_count + 1, sizeof *seen);
    bool ready = (answers && seen) || PyErr_NoMemory();
    for (size_t at = 0; ready && at < count; at++)
        ready = as_slice(PyList_GetItem(answer_list, COUNT(at)), &answers[at]);
    if (ready) {
        Buffer records = buffer_for(table.data.size);
        Encoding encoding = {answers, count, first_row, &records, {0}, seen};
        encode_rows(&table, &shape, &encoding);
        PyObject *cells = list_hard_cells(&table, &shape, &encoding.hard);
        Slice kinds = {(const uint8_t *)seen, shape.field_count * sizeof *seen};
        result = Py_BuildValue("NNNN", finish(&records), cells, finish(&encoding.hard), to_bytes(kinds));
    }
    free(answers);
    free(seen);
    return result;
}

FUNCTION(encode_field) {
    PyObject *object;
    unsigned type, flags;
    Slice text;
    Buffer key = {0};
    PARSE("OII", &object, &type, &flags);
    if (object == Py_None) encode_missing(&key, flags);
    else if (!as_slice(object, &text)) return NULL;
    else if (!encode_value(&key, text, (FieldType)type, flags)) return refuse("not of that type");
    return finish(&key);
}

static bool encode_object(Buffer *key, PyObject *object) {
    if (PyUnicode_CheckExact(object)) {
        Py_ssize_t size;
        const char *text = PyUnicode_AsUTF8AndSize(object, &size);
        if (!text) return false;
        encode_text(key, (Slice){(const uint8_t *)text, (size_t)size}, 0);
    } else if (PyLong_CheckExact(object)) {
        long long value = PyLong_AsLongLong(object);
        if (value == -1 && PyErr_Occurred()) return false;
        encode_integer(key, value);
    } else if (PyByteArray_CheckExact(object)) {
        buffer_add(key, PyByteArray_AsString(object), (size_t)PyByteArray_Size(object));
    } else if (object == Py_None) {
        encode_missing(key, 0);
    } else {
        Slice text;
        if (!as_slice(object, &text)) return false;
        encode_text(key, text, 0);
    }
    return true;
}

FUNCTION(frame) {
    PyObject *columns, *values;
    Py_ssize_t group_fields;
    PARSE("O!O!n", &PyList_Type, &columns, &PyList_Type, &values, &group_fields);
    Buffer key = {0}, records = {0};
    bool good = true;
    for (Py_ssize_t row = 0; good && row < PyList_Size(values); row++) {
        Slice value;
        size_t group_size = key.size = 0;
        for (Py_ssize_t field = 0; good && field < PyList_Size(columns); field++) {
            PyObject *object = PyList_GetItem(PyList_GetItem(columns, field), row);
            good = object && encode_object(&key, object);
            if (field < group_fields) group_size = key.size;
        }
        if ((good = good && as_slice(PyList_GetItem(values, row), &value)))
            record_add(&records, group_size, buffer_slice(&key), value);
    }
    records.failed |= key.failed;
    buffer_free(&key);
    return good ? finish(&records) : (buffer_free(&records), NULL);
}

/* ---- Blocks of records ---- */

FUNCTION(measure) {
    Slice block;
    Record record;
    size_t count = 0, last = 0, payload = 0;
    PARSE("O&", SLICE(block));
    for (Slice rest = block; rest.size; count++) {
        if (!record_next(&rest, &record)) return refuse("malformed record");
        last = (size_t)(record.whole.data - block.data);
        payload += record.value.size;
    }
    return Py_BuildValue("nnn", COUNT(count), COUNT(last), COUNT(payload));
}

FUNCTION(parts) {
    Slice block, previous = {0};
    int part;
    size_t skip = 0, step = 1, most = SIZE_MAX;
    PARSE("O&i|O&O&O&", SLICE(block), &part, SIZE(skip), SIZE(step), SIZE(most));
    PyObject *parts = PyList_New(0), *item = NULL;
    for (Record record; parts && most && record_next(&block, &record);) {
        if (skip--) continue;
        Slice text = part == PART_GROUP ? record_group(&record)
                     : part == PART_KEY ? record.key
                                        : record.value;
        item = item && slice_equal(text, previous) ? Py_NewRef(item) : to_bytes(text);
        append(&parts, item);
        previous = text, skip = step - 1, most--;
    }
    return parts;
}

FUNCTION(values) {
    Slice block;
    int with_keys = 0;
    PARSE("O&|p", SLICE(block), &with_keys);
    Buffer out = buffer_for(block.size);
    size_t count = 0;
    for (Record record; record_next(&block, &record); count++) {
        if (with_keys) buffer_add_slice(&out, record.key);
        buffer_add_slice(&out, record.value);
    }
    return Py_BuildValue("Nn", finish(&out), COUNT(count));
}

FUNCTION(seek) {
    Slice block, key;
    int past_equal;
    size_t most = SIZE_MAX, offset = 0;
    PARSE("O&O&p|O&", SLICE(block), SLICE(key), &past_equal, SIZE(most));
    for (Record record; most-- && record_next(&block, &record); offset += record.whole.size)
        if (slice_compare(record.key, key) >= past_equal) break;
    return PyLong_FromSize_t(offset);
}

FUNCTION(group_end) {
    Slice block, group = {0};
    size_t offset, most = SIZE_MAX;
    PARSE("O&O&|O&", SLICE(block), SIZE(offset), SIZE(most));
    block = slice_from(block, LESSER(offset, block.size));
    for (Record record; most-- && record_next(&block, &record); offset += record.whole.size) {
        if (group.data && !slice_equal(record_group(&record), group)) break;
        group = record_group(&record);
    }
    return PyLong_FromSize_t(offset);
}

FUNCTION(fold) {
    Slice block;
    int kind;
    size_t last = 0;
    PARSE("O&i", SLICE(block), &kind);
    Buffer out = buffer_for(block.size);
    bool complete = fold_block(block, (FoldKind)kind, &out, &last);
    return Py_BuildValue("NnN", finish(&out), COUNT(last), PyBool_FromLong(complete));
}

FUNCTION(top) {
    Slice block, group;
    size_t limit, taken;
    PARSE("O&O&O&O&", SLICE(block), SIZE(limit), SLICE(group), SIZE(taken));
    Buffer out = {0};
    keep_top(block, limit, &group, &taken, &out);
    return Py_BuildValue("NNn", finish(&out), to_bytes(group), COUNT(taken));
}

FUNCTION(join) {
    Slice block;
    JoinRules rules;
    JoinPlace place;
    int write_matches;
    PARSE("O&pO&O&(O&O&O&)", SLICE(block), &write_matches, SLICE(rules.unmatched_end),
          SIZE(rules.size), SIZE(place.group), SIZE(place.left), SIZE(place.right));
    rules.write_matches = write_matches;
    Buffer out = {0};
    size_t lines = join_block(block, &rules, &place, &out);
    return Py_BuildValue("Nn(nnn)", finish(&out), COUNT(lines), COUNT(place.group),
                         COUNT(place.left), COUNT(place.right));
}

/* ---- Sorter and Merger ---- */

typedef struct {
    PyObject_HEAD
    Sorter sorter;
    Merger merger;
    PyObject *blocks; /* keeps each run's block alive */
} Holder;

#define METHOD(name) static PyObject *py_##name(PyObject *object, PyObject *args)
#define SELF ((Holder *)object)

static void holder_free(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    sorter_free(&SELF->sorter);
    merger_free(&SELF->merger);
    Py_XDECREF(SELF->blocks);
    PyObject_Free(object);
    Py_DECREF(type);
}

static PyObject *sorter_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    size_t partitions;
    PARSE("O&", SIZE(partitions));
    if (!partitions) return refuse("no partitions");
    PyObject *object = PyType_GenericAlloc(type, 0);
    if (!object) return NULL;
    SELF->sorter.partitions = partitions;
    if ((SELF->sorter.partition_sizes = calloc(partitions, sizeof(size_t)))) return object;
    Py_DECREF(object);
    return PyErr_NoMemory();
}

METHOD(add) {
    Slice block, chosen;
    Sorter *sorter = &SELF->sorter;
    PARSE("O&O&", SLICE(block), SLICE(chosen));
    if (!sorter_add(sorter, block, chosen)) return refuse("malformed record or partition");
    if (sorter->records.failed || sorter->entries.failed) return PyErr_NoMemory();
    return PyLong_FromSize_t(sorter->records.size + 2 * sorter->entries.size);
}

METHOD(sort) {
    PARSE("");
    sorter_sort(&SELF->sorter);
    PyObject *sizes = SELF->sorter.spare.failed ? PyErr_NoMemory() : PyList_New(0);
    for (size_t at = 0; sizes && at < SELF->sorter.partitions; at++)
        append(&sizes, PyLong_FromSize_t(SELF->sorter.partition_sizes[at]));
    return sizes;
}

METHOD(take) {
    size_t stop, size;
    PARSE("O&O&", SIZE(stop), SIZE(size));
    Buffer out = buffer_for(size);
    sorter_take(&SELF->sorter, stop, size, &out);
    return finish(&out);
}

METHOD(clear) {
    PARSE("");
    sorter_clear(&SELF->sorter);
    Py_RETURN_NONE;
}

static PyObject *merger_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    size_t count;
    PARSE("O&", SIZE(count));
    PyObject *object = PyType_GenericAlloc(type, 0);
    if (!object) return NULL;
    if ((SELF->blocks = PyDict_New()) && count < INT32_MAX && merger_open(&SELF->merger, count))
        return object;
    Py_DECREF(object);
    return PyErr_NoMemory();
}

METHOD(feed) {
    PyObject *bytes;
    Slice block;
    PARSE("S", &bytes);
    long run = merger_hungry_run(&SELF->merger);
    if (run < 0) return refuse("no run is waiting");
    PyObject *number = PyLong_FromLong(run);
    bool held = number && PyDict_SetItem(SELF->blocks, number, bytes) == 0;
    Py_XDECREF(number);
    if (!held || !as_slice(bytes, &block)) return NULL;
    return merger_feed(&SELF->merger, block) ? Py_NewRef(Py_None) : refuse("malformed record");
}

METHOD(advance) {
    size_t size;
    Buffer *out = &SELF->merger.out;
    PARSE("O&", SIZE(size));
    long state = merger_advance(&SELF->merger, size);
    if (out->failed) return PyErr_NoMemory();
    if (state == MERGE_MALFORMED) return refuse("malformed record");
    if (state >= 0) return PyLong_FromLong(state);
    Slice merged = buffer_slice(out);
    out->size = 0;
    return to_bytes(merged);
}

/* ---- The module ---- */

#define ENTRY(name) {#name, py_##name, METH_VARARGS, NULL}
#define CONSTANT(name) {#name, name}

static PyMethodDef functions[] = {
    ENTRY(use_scanner), ENTRY(survey), ENTRY(scan), ENTRY(cells), ENTRY(numbers), ENTRY(dicts),
    ENTRY(encode_rows), ENTRY(encode_field), ENTRY(frame), ENTRY(measure), ENTRY(parts),
    ENTRY(values), ENTRY(seek), ENTRY(group_end), ENTRY(fold), ENTRY(top), ENTRY(join), {0},
};
static PyMethodDef sorter_methods[] = {ENTRY(add), ENTRY(sort), ENTRY(take), ENTRY(clear), {0}};
static PyMethodDef merger_methods[] = {ENTRY(feed), ENTRY(advance), {0}};

static const struct {
    const char *name;
    long value;
} constants[] = {
    CONSTANT(AT_CELL_START), CONSTANT(IN_PLAIN_CELL), CONSTANT(IN_QUOTES),
    CONSTANT(ROW_END), CONSTANT(ROW_CELLS), CONSTANT(ROW_MARKS),
    CONSTANT(DROP_BLANK), CONSTANT(DROP_BARE),
    CONSTANT(FAULT_OPEN_QUOTE), CONSTANT(FAULT_AFTER_QUOTE), CONSTANT(FAULT_LONG_ROW),
    CONSTANT(CELL_READ), CONSTANT(CELL_MISSING), CONSTANT(CELL_HARD),
    CONSTANT(AS_NUMBER), CONSTANT(AS_DATE), CONSTANT(AS_TEXT), CONSTANT(AS_BYTES),
    CONSTANT(AS_WHOLE_KEY), CONSTANT(AS_OTHER),
    CONSTANT(DESCENDING), CONSTANT(MISSING_FIRST), CONSTANT(FOLD_CASE), CONSTANT(UNTYPED),
    CONSTANT(ANY_TEXT), CONSTANT(SPELLED),
    CONSTANT(WHOLE_ROW), CONSTANT(REQUOTE), CONSTANT(BARE_LAST), CONSTANT(SKIP_MISSING),
    CONSTANT(BAD_DISTINCT), CONSTANT(TAG_BARE_ROW),
    CONSTANT(PART_GROUP), CONSTANT(PART_KEY), CONSTANT(PART_VALUE),
    CONSTANT(KEEP_FIRST), CONSTANT(KEEP_LAST), CONSTANT(FOLD_SUM), CONSTANT(FOLD_MIN),
    CONSTANT(FOLD_MAX), CONSTANT(SIDE_RIGHT), CONSTANT(SIDE_LEFT), CONSTANT(SIDE_RIGHT_ALONE),
};

static bool add_type(PyObject *module, const char *name, newfunc create, PyMethodDef *methods) {
    PyType_Slot slots[] = {
        {Py_tp_new, (void *)create}, {Py_tp_dealloc, (void *)holder_free}, {Py_tp_methods, methods}, {0},
    };
    PyObject *type = PyType_FromSpec(&(PyType_Spec){name, sizeof(Holder), 0, Py_TPFLAGS_DEFAULT, slots});
    bool added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return added;
}

PyMODINIT_FUNC PyInit_native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "native", .m_methods = functions};
    size_t fastest = usable_scanners(&scanner) - 1;
    scanner += fastest;
    PyObject *module = PyModule_Create(&definition);
    bool good = module && add_type(module, "native.Sorter", sorter_new, sorter_methods) &&
                add_type(module, "native.Merger", merger_new, merger_methods);
    for (size_t at = 0; good && at < sizeof constants / sizeof *constants; at++)
        good = PyModule_AddIntConstant(module, constants[at].name, constants[at].value) == 0;
    if (!good) Py_CLEAR(module);
    return module;
}
