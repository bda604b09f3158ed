/* Takes the pairs that a job yields, and makes a line or msgpack of each. It knows only the usual
 * types, and leaves other pairs to Python. The tests compare the two. */
#include <math.h>

#include "binding.h"
#include "pack.h"

enum { MAX_DEPTH = 16 };

typedef struct {
    int kind, separator, before_value;
    Py_ssize_t width; /* that a line must have, unless it is 0 */
} PairForm;

/* False for text with a surrogate. */
static bool as_utf8(PyObject *text, Slice *bytes) {
    Py_ssize_t size = 0;
    const char *data = PyUnicode_AsUTF8AndSize(text, &size);
    if (!data) PyErr_Clear();
    *bytes = (Slice){(const uint8_t *)data, (size_t)size};
    return data && size <= INT32_MAX;
}

static bool as_integer(PyObject *object, int64_t *value) {
    int overflow;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow;
}

static bool pack_value(Buffer *out, PyObject *object, bool in_list, int depth);

/* An array is a list within an extension, and a tuple outside of any. */
static bool pack_sequence(Buffer *out, PyObject *object, bool in_list, int depth) {
    const bool is_list = PyList_CheckExact(object), is_wrapped = is_list != in_list;
    const Py_ssize_t count = is_list ? PyList_Size(object) : PyTuple_Size(object);
    const size_t start = is_wrapped ? begin_extension(out, is_list ? EXT_OBJECT : EXT_TUPLE) : 0;
    pack_array_head(out, (size_t)count);
    for (Py_ssize_t at = 0; at < count; at++) {
        PyObject *item = is_list ? PyList_GetItem(object, at) : PyTuple_GetItem(object, at);
        if (!pack_value(out, item, in_list || is_wrapped, depth + 1)) return false;
    }
    if (is_wrapped) end_extension(out, start);
    return out->size <= INT32_MAX;
}

static bool pack_value(Buffer *out, PyObject *object, bool in_list, int depth) {
    Slice text;
    int64_t integer;
    if (PyUnicode_CheckExact(object)) {
        if (!as_utf8(object, &text)) return false;
        pack_text(out, text);
    } else if (PyLong_CheckExact(object)) {
        if (!as_integer(object, &integer)) return false;
        pack_integer(out, integer);
    } else if (PyFloat_CheckExact(object)) {
        pack_real(out, PyFloat_AsDouble(object));
    } else if (object == Py_None || PyBool_Check(object)) {
        buffer_add_byte(out, object == Py_None ? PACK_NIL : PACK_FALSE + (object == Py_True));
    } else if (depth > MAX_DEPTH) {
        return false;
    } else if (PyTuple_CheckExact(object) || PyList_CheckExact(object)) {
        return pack_sequence(out, object, in_list, depth);
    } else if (PyDict_CheckExact(object)) {
        PyObject *key, *value;
        pack_map_head(out, (size_t)PyDict_Size(object));
        for (Py_ssize_t at = 0; PyDict_Next(object, &at, &key, &value);)
            if (!pack_value(out, key, in_list, depth + 1) ||
                !pack_value(out, value, in_list, depth + 1))
                return false;
    } else {
        return false;
    }
    return true;
}

/* False if it might need quotes. */
static bool add_cell(Buffer *out, PyObject *object, const PairForm *form) {
    Slice text;
    int64_t integer;
    if (PyUnicode_CheckExact(object)) {
        if (!as_utf8(object, &text)) return false;
        for (size_t at = 0; form->kind == AS_QUOTED_LINE && at < text.size; at++)
            if (text.data[at] <= '\r' || text.data[at] == '"' || text.data[at] == form->separator)
                return false;
        buffer_add_slice(out, text);
    } else if (PyLong_CheckExact(object)) {
        if (!as_integer(object, &integer)) return false;
        buffer_add_signed(out, integer);
    } else if (PyFloat_CheckExact(object)) {
        add_float_repr(out, PyFloat_AsDouble(object), '.');
    } else {
        return object == Py_None;
    }
    return true;
}

/* Returns the number of cells, or -1. */
static Py_ssize_t add_cells(Buffer *out, PyObject *item, const PairForm *form) {
    if (!PyTuple_CheckExact(item)) return add_cell(out, item, form) ? 1 : -1;
    const Py_ssize_t count = PyTuple_Size(item);
    for (Py_ssize_t at = 0; at < count; at++) {
        if (at) buffer_add_byte(out, (uint8_t)form->separator);
        if (!add_cell(out, PyTuple_GetItem(item, at), form)) return -1;
    }
    return count ? count : -1;
}

static bool add_line(Buffer *out, PyObject *key, PyObject *value, const PairForm *form) {
    Py_ssize_t cells = add_cells(out, key, form), more = 0;
    if (value != Py_None) {
        buffer_add_byte(out, (uint8_t)form->before_value);
        more = add_cells(out, value, form);
    }
    buffer_add_byte(out, '\n');
    if (cells < 0 || more < 0) return false;
    return !form->width || (cells + more == form->width && out->size > 1);
}

static bool add_pair(Buffer *out, PyObject *pair, const PairForm *form) {
    if (!PyTuple_CheckExact(pair) || PyTuple_Size(pair) != 2) return false;
    PyObject *key = PyTuple_GetItem(pair, 0), *value = PyTuple_GetItem(pair, 1);
    if (form->kind >= AS_LINE) return add_line(out, key, value, form);
    buffer_add_byte(out, PACK_PAIR);
    return pack_value(out, form->kind == KEY_FIRST ? key : value, false, 0) &&
           pack_value(out, form->kind == KEY_FIRST ? value : key, false, 0);
}

/* The job's code runs at each step of the iterator, and may use both lists. */
FUNCTION(take_pairs) {
    PyObject *pairs, *records, *keys, *pair;
    PairForm form;
    Py_ssize_t room, overhead, used = 0, count = 0;
    PARSE("O(iiin)O!Onn", &pairs, &form.kind, &form.separator, &form.before_value, &form.width,
          &PyList_Type, &records, &keys, &room, &overhead);
    if (!PyIter_Check(pairs)) return value_error("not an iterator");
    Buffer out = {0};
    for (; (pair = PyIter_Next(pairs)); out.size = 0, count++) {
        if (used > room || !add_pair(&out, pair, &form) || out.failed) break;
        const char *data = (const char *)out.data;
        PyObject *record = form.kind >= AS_LINE ? PyUnicode_DecodeUTF8(data, COUNT(out.size), NULL)
                                                : to_bytes(buffer_slice(&out));
        const bool is_kept = record && !PyList_Append(records, record) &&
                             (keys == Py_None || !PyList_Append(keys, PyTuple_GetItem(pair, 0)));
        used += COUNT(out.size) + overhead;
        Py_XDECREF(record);
        Py_CLEAR(pair);
        if (!is_kept) break;
    }
    buffer_free(&out);
    if (pair) return Py_BuildValue("nn(N)", count, used, pair);
    return PyErr_Occurred() ? NULL : Py_BuildValue("nn()", count, used);
}

void add_float_repr(Buffer *out, double value, uint8_t mark) {
    /* A decimal of up to 15 digits is the shortest that gives its double. */
    const double size = fabs(value), millionths = round(size * 1e6);
    if (size >= 1e-4 && size < 1e9 && millionths / 1e6 == size) {
        uint64_t fraction = (uint64_t)millionths % 1000000;
        int places = 6;
        for (; places > 1 && fraction % 10 == 0; places--) fraction /= 10;
        if (value < 0) buffer_add_byte(out, '-');
        buffer_add_number(out, (uint64_t)millionths / 1000000, 1);
        buffer_add_byte(out, mark);
        buffer_add_number(out, fraction, places);
        return;
    }
    char *text = PyOS_double_to_string(value, 'r', 0, Py_DTSF_ADD_DOT_0, NULL);
    char *point = text ? strchr(text, '.') : NULL;
    if (point) *point = (char)mark;
    if (text) buffer_add_text(out, text);
    out->failed |= !text;
    PyMem_Free(text);
}

PyMethodDef pair_functions[] = {ENTRY(take_pairs), {0}};
