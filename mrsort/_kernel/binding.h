/* Arguments and results, for the bind_ files. native.pyi has their signatures. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "reader.h"
#include "record.h"

enum { PART_GROUP, PART_KEY, PART_VALUE };
enum { CELLS_AS_TEXT, CELLS_AS_WRITTEN, CELLS_AS_BYTES, CELLS_AS_STR };
enum { KEY_FIRST, VALUE_FIRST, AS_LINE, AS_QUOTED_LINE };

extern PyMethodDef row_functions[], record_functions[], block_functions[], column_functions[],
    format_functions[], series_functions[], diff_functions[], pair_functions[], unpack_functions[];
extern PyType_Spec sorter_spec, merger_spec, reader_spec;
void use_fastest_scanner(void);
/* Writes a float as Python prints it, with that decimal mark. */
void add_float_repr(Buffer *out, double value, uint8_t mark);

/* Each `as_` function is a converter for "O&". Its result borrows from the object. */
int as_dialect(PyObject *object, void *dialect);
int as_rows(PyObject *object, void *rows);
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

/* Raises ValueError unless the condition holds. */
static inline bool require(bool condition, const char *reason) {
    return condition || value_error(reason);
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

static inline int as_flag(PyObject *object, void *flag) {
    const int truth = PyObject_IsTrue(object);
    *(bool *)flag = truth > 0;
    return truth >= 0;
}

/* A record that is carried over from the block before. With no bytes, its `whole` is empty. */
static inline int as_record(PyObject *object, void *record) {
    Slice bytes;
    if (!as_slice(object, &bytes)) return 0;
    *(Record *)record = (Record){.whole = {bytes.data, 0}};
    record_next(&bytes, record);
    return 1;
}

#define SLICE(slice) as_slice, &(slice)
#define SIZE(size) as_size, &(size)
#define FLAG(flag) as_flag, &(flag)
#define RECORD(record) as_record, &(record)

/* An array with an element for each item of the tuple, or NULL with an exception. */
static inline void *allocate_for(PyObject *tuple, size_t size, size_t *count) {
    *count = (size_t)PyTuple_Size(tuple);
    void *items = calloc(*count + 1, size);
    return items ? items : PyErr_NoMemory();
}

static inline bool has_mark(const Rows *rows, size_t mark) {
    return require(mark < rows->stride - ROW_MARKS, "no such mark");
}

static inline bool has_cell(const Rows *rows, size_t mark) {
    return has_mark(rows, mark) && has_mark(rows, mark + 1);
}

static inline PyObject *to_bytes(Slice text) {
    return PyBytes_FromStringAndSize((const char *)text.data, (Py_ssize_t)text.size);
}

/* A buffer that writes in the bytes object that will return it, which spares a copy. */
static inline Buffer new_block(size_t capacity) {
    PyObject *owner = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)capacity);
    if (!owner) return (Buffer){.failed = true};
    return (Buffer){(uint8_t *)PyBytes_AsString(owner), 0, capacity, false, true, owner};
}

/* Turns the buffer into bytes and frees it. Any pending exception, such as a callback's, gives
 * NULL. A block that is half empty is copied, to give up the rest. */
static inline PyObject *finish(Buffer *buffer) {
    PyObject *bytes;
    if (PyErr_Occurred() || buffer->failed) {
        bytes = PyErr_Occurred() ? NULL : PyErr_NoMemory();
    } else if (buffer->borrowed && buffer->size > buffer->capacity / 2) {
        bytes = Py_NewRef((PyObject *)buffer->owner);
        buffer->data[buffer->size] = 0;
        Py_SET_SIZE((PyVarObject *)bytes, (Py_ssize_t)buffer->size); /* nobody has seen it yet */
    } else {
        bytes = to_bytes(buffer_slice(buffer));
    }
    Py_XDECREF((PyObject *)buffer->owner);
    buffer_free(buffer);
    return bytes;
}

/* The room for a block that ends with the record that takes it to `size`. */
static inline size_t with_last_record(size_t size) { return size + size / 32; }

/* The room for a series of small numbers. */
static inline size_t numbers_size(size_t count) { return 16 * (count + 2); }

static inline Buffer zeros(size_t size) {
    uint8_t *data = calloc(size + 1, 1);
    return (Buffer){data, data ? size : 0, data ? size + 1 : 0, .failed = !data};
}

/* Takes over `item`. On failure the list is released and set to NULL. */
static inline void append(PyObject **list, PyObject *item) {
    if (!*list || !item || PyList_Append(*list, item) < 0) Py_CLEAR(*list);
    Py_XDECREF(item);
}

#define FUNCTION(name) static PyObject *py_##name(PyObject *Py_UNUSED(module), PyObject *args)
#define METHOD(name) static PyObject *py_##name(PyObject *object, PyObject *args)
#define ENTRY(name) {#name, py_##name, METH_VARARGS, NULL}
#define PARSE(...) if (!PyArg_ParseTuple(args, __VA_ARGS__)) return NULL
#define PARSE_ITEM(tuple, at, ...) PyArg_ParseTuple(PyTuple_GetItem(tuple, COUNT(at)), __VA_ARGS__)
/* Defines `prefix_spec`, from `prefix_new`, `prefix_dealloc` and the ENTRY of each method. */
#define TYPE(prefix, name, Object, ...)                                                    \
    static PyMethodDef methods[] = {__VA_ARGS__, {0}};                                     \
    static PyType_Slot slots[] = {{Py_tp_new, (void *)prefix##_new},                       \
                                  {Py_tp_dealloc, (void *)prefix##_dealloc},               \
                                  {Py_tp_methods, methods}, {0}};                          \
    PyType_Spec prefix##_spec = {"native." name, sizeof(Object), 0, Py_TPFLAGS_DEFAULT, slots}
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
