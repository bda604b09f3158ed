/* Arguments and results, for the bind_ files. native.pyi says what each of their functions does. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "reader.h"
#include "record.h"

enum { PART_GROUP, PART_KEY, PART_VALUE };
enum { CELLS_AS_TEXT, CELLS_AS_WRITTEN, CELLS_AS_BYTES, CELLS_AS_STR };
enum { KEY_FIRST, VALUE_FIRST, AS_LINE, AS_QUOTED_LINE };

extern PyMethodDef row_functions[], record_functions[], block_functions[], column_functions[];
extern PyMethodDef format_functions[], series_functions[], diff_functions[];
extern PyMethodDef pair_functions[], unpack_functions[];
extern PyType_Spec sorter_spec, merger_spec, reader_spec;
void use_fastest_scanner(void);
/* As Python prints it, with that decimal mark. */
void add_float_repr(Buffer *out, double value, uint8_t mark);
/* It borrows from the object. */
int as_dialect(PyObject *object, void *dialect);
int as_reader(PyObject *object, void *reader);
/* From a tuple of bytes. The caller frees its slots. */
int as_text_set(PyObject *object, void *set);
/* From a block, and a tuple of kinds and series. The caller frees its sources. */
int as_zip(PyObject *object, void *zip);
/* For a Sorter, its records, less any that were not kept. For None, NULL. */
int as_staging(PyObject *object, void *buffer);

static inline PyObject *value_error(const char *reason) {
    return PyErr_Format(PyExc_ValueError, "%s", reason);
}

static inline int as_slice(PyObject *object, void *slice) {
    char *data;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(object, &data, &size) < 0) return 0;
    *(Slice *)slice = (Slice){(const uint8_t *)data, (size_t)size};
    return 1;
}

static inline int as_size(PyObject *object, void *size) {
    size_t value = PyLong_AsSize_t(object);
    *(size_t *)size = value;
    return value != (size_t)-1 || !PyErr_Occurred();
}

#define SLICE(slice) as_slice, &(slice)
#define SIZE(size) as_size, &(size)

static inline int as_rows(PyObject *object, void *result) {
    Rows *rows = result;
    Slice words;
    size_t marks;
    if (!PyArg_ParseTuple(object, "O&O&O&O&", SLICE(rows->data), SLICE(words), SIZE(marks),
                          as_dialect, &rows->dialect))
        return 0;
    if (!marks || marks > UINT32_MAX) {
        value_error("no marks");
        return 0;
    }
    rows->words = (const void *)words.data;
    rows->stride = ROW_MARKS + marks;
    rows->count = words.size / 4 / rows->stride;
    return 1;
}

static inline bool has_mark(const Rows *rows, size_t mark) {
    if (mark < rows->stride - ROW_MARKS) return true;
    value_error("no such mark");
    return false;
}

static inline bool has_cell(const Rows *rows, size_t mark) {
    return has_mark(rows, mark) && has_mark(rows, mark + 1);
}

static inline PyObject *to_bytes(Slice text) {
    return PyBytes_FromStringAndSize((const char *)text.data, (Py_ssize_t)text.size);
}

/* Frees the buffer. An exception from a callback comes out here. */
static inline PyObject *finish(Buffer *buffer) {
    PyObject *bytes = PyErr_Occurred() ? NULL
                      : buffer->failed ? PyErr_NoMemory()
                                       : to_bytes(buffer_slice(buffer));
    buffer_free(buffer);
    return bytes;
}

/* A block is written in the bytes object that will return it, which spares a copy. */
static inline PyObject *begin_block(Buffer *buffer, size_t capacity) {
    PyObject *block = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)capacity);
    uint8_t *data = block ? (uint8_t *)PyBytes_AsString(block) : NULL;
    *buffer = (Buffer){data, 0, data ? capacity : 0, .failed = !data, .borrowed = data};
    return block;
}

/* Like `finish`, and takes over `block`. One that is half empty is copied, to give up the rest. */
static inline PyObject *finish_block(Buffer *buffer, PyObject *block) {
    bool fits = buffer->borrowed && buffer->size > buffer->capacity / 2;
    if (!fits || buffer->failed || PyErr_Occurred()) {
        PyObject *copy = finish(buffer);
        Py_XDECREF(block);
        return copy;
    }
    buffer->data[buffer->size] = 0;
    Py_SET_SIZE((PyVarObject *)block, (Py_ssize_t)buffer->size); /* nobody has seen it yet */
    buffer_free(buffer);
    return block;
}

/* For a block that ends with the record that takes it to `size`. */
static inline size_t with_last_record(size_t size) { return size + size / 32; }

/* For a series of small numbers. */
static inline size_t numbers_size(size_t count) { return 16 * (count + 2); }

static inline Buffer zeros(size_t size) {
    uint8_t *data = calloc(size + 1, 1);
    return (Buffer){data, data ? size : 0, data ? size + 1 : 0, .failed = !data};
}

/* Takes over `item`. On failure the list is released and set to NULL. */
static inline void append(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) < 0) Py_CLEAR(*list);
    Py_XDECREF(item);
}

#define FUNCTION(name) static PyObject *py_##name(PyObject *Py_UNUSED(module), PyObject *args)
#define METHOD(name) static PyObject *py_##name(PyObject *object, PyObject *args)
#define ENTRY(name) {#name, py_##name, METH_VARARGS, NULL}
#define PARSE(...) if (!PyArg_ParseTuple(args, __VA_ARGS__)) return NULL
/* For loops that touch no Python object. Threads then merge inputs side by side. */
#define UNLOCKED(statement)                     \
    do {                                        \
        PyThreadState *_ = PyEval_SaveThread(); \
        statement;                              \
        PyEval_RestoreThread(_);                \
    } while (0)
#define COUNT(value) ((Py_ssize_t)(value))

static inline PyObject *from_measure(Measure measure) {
    return Py_BuildValue("nnnn", COUNT(measure.records), COUNT(measure.last_offset),
                         COUNT(measure.key_bytes), COUNT(measure.value_bytes));
}

/* The last step in freeing an instance of one of the types. */
static inline void free_instance(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}
