/* Lets Python make keys and records, from scanned rows or from its own objects. */
#include "binding.h"
#include "rows.h"

/* The caller frees the fields. */
static bool read_shape(PyObject *object, const Rows *rows, RecordShape *shape) {
    PyObject *pairs;
    Slice ranges;
    unsigned long long seed;
    if (!PyArg_ParseTuple(object, "O!O&O&O&O&O&O&O&O&IK", &PyTuple_Type, &pairs,
                          SIZE(shape->group_fields), SIZE(shape->spelled_fields),
                          SLICE(shape->key_suffix), SLICE(ranges), SLICE(shape->value_prefix),
                          SLICE(shape->value_suffix), SLICE(shape->separator), as_dialect,
                          &shape->dialect, &shape->flags, &seed))
        return false;
    shape->seed = seed;
    shape->ranges = (const void *)ranges.data;
    shape->range_count = ranges.size / sizeof(CellRange);
    for (size_t at = 0; at < shape->range_count; at++)
        if (!has_mark(rows, shape->ranges[at].from) || !has_mark(rows, shape->ranges[at].to))
            return false;
    KeyField *fields = shape->fields = allocate_for(pairs, sizeof *fields, &shape->field_count);
    bool ok = fields;
    for (size_t at = 0; ok && at < shape->field_count; at++)
        ok = PARSE_ITEM(pairs, at, "O&O&", SIZE(fields[at].mark), as_reader, &fields[at].reader) &&
             has_cell(rows, fields[at].mark);
    return ok;
}

FUNCTION(encode_rows) {
    enum { USUAL_KEY = 32 }; /* with the framing of its record */
    Rows rows;
    RecordShape shape = {0};
    PyObject *shape_object, *result = NULL;
    Buffer *staging = NULL;
    unsigned long long first_row;
    int skips_lines;
    Slice bounds = {0};
    PARSE("O&O(Kp)|O&(O&O&)", as_rows, &rows, &shape_object, &first_row, &skips_lines, as_staging,
          &staging, SLICE(shape.given), SLICE(bounds));
    if (bounds.size && bounds.size != 4 * (rows.count + 1)) return value_error("not one a row");
    shape.given_bounds = bounds.size ? (const void *)bounds.data : NULL;
    if (read_shape(shape_object, &rows, &shape)) {
        size_t expected = staging ? 0 : rows.data.size + shape.given.size + USUAL_KEY * rows.count;
        Buffer records = new_block(expected);
        Buffer classes = zeros(shape.field_count * rows.count);
        Buffer sketches = zeros(shape.field_count * SKETCH_SIZE);
        EncodedRows encoded = {
            first_row, staging ? staging : &records, classes.data, sketches.data,
            .skips_lines = skips_lines,
        };
        if (!records.failed && !classes.failed && !sketches.failed)
            UNLOCKED(encode_rows(&rows, &shape, &encoded));
        records.failed |= encoded.records->failed;
        result = Py_BuildValue("NNNnNn", finish(&records), finish(&classes), finish(&sketches),
                               COUNT(encoded.skipped), PyBool_FromLong(encoded.has_bad),
                               COUNT(encoded.unwritable));
    }
    free(shape.fields);
    return result;
}

FUNCTION(encode_field) {
    PyObject *object;
    unsigned kind, flags;
    Slice text = {0};
    Buffer key = {0};
    PARSE("OII", &object, &kind, &flags);
    if (object != Py_None && !as_slice(object, &text)) return NULL;
    bool ok = true;
    if (object == Py_None) encode_missing(&key, flags);
    else if (kind == KIND_WORD) encode_text(&key, text, flags);
    else if (kind == KIND_NUMBER) ok = encode_plain_number(&key, text, flags);
    else ok = encode_plain_date(&key, text, flags);
    require(ok, "not of that kind");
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
        encode_integer(key, value, 0);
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
    bool ok = true;
    for (Py_ssize_t row = 0; ok && row < PyList_Size(values); row++) {
        Slice value;
        size_t group_size = 0;
        key.size = 0;
        for (Py_ssize_t field = 0; ok && field < PyList_Size(columns); field++) {
            PyObject *object = PyList_GetItem(PyList_GetItem(columns, field), row);
            ok = object && encode_object(&key, object);
            if (field < group_fields) group_size = key.size;
        }
        ok = ok && as_slice(PyList_GetItem(values, row), &value);
        if (ok) record_add(&records, group_size, buffer_slice(&key), value);
    }
    free_spare(&key, &records);
    return finish(&records);
}

PyMethodDef record_functions[] = {
    ENTRY(encode_rows), ENTRY(encode_field), ENTRY(frame), {0},
};
