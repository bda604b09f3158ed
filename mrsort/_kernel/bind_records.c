/* Lets Python make keys and records, from scanned rows or from its own objects. */
#include "binding.h"
#include "record.h"
#include "rows.h"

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

PyMethodDef record_functions[] = {
    ENTRY(encode_rows), ENTRY(encode_field), ENTRY(frame), {0},
};
