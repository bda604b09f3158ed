/* The Python type CellReader, and the functions that read a column with one. */
#include "binding.h"
#include "column.h"

typedef struct {
    PyObject_HEAD
    CellReader reader;
    PyObject *arguments; /* which the reader borrows from, and which cannot change */
} ReaderObject;

#define SELF ((ReaderObject *)object)

static void reader_dealloc(PyObject *object) {
    free(SELF->reader.nulls.slots);
    free(SELF->reader.listed.slots);
    Py_XDECREF(SELF->arguments);
    free_instance(object);
}

int as_reader(PyObject *object, void *reader) {
    if (PyType_GetSlot(Py_TYPE(object), Py_tp_dealloc) != (void *)reader_dealloc)
        return require(false, "not a CellReader");
    *(const CellReader **)reader = &SELF->reader;
    return 1;
}

/* After an exception, every result is empty, and the exception ends the kernel's call. */
static void call_python(void *functions, CallbackKind kind, Slice text, Buffer *out) {
    const PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *function = PyErr_Occurred() ? NULL : PyTuple_GetItem(functions, kind);
    PyObject *string = function ? PyUnicode_DecodeUTF8((const char *)text.data, COUNT(text.size),
                                                       "surrogateescape")
                                : NULL;
    PyObject *result = string ? PyObject_CallFunctionObjArgs(function, string, NULL) : NULL;
    Slice bytes;
    if (result && as_slice(result, &bytes)) buffer_add_slice(out, bytes);
    Py_XDECREF(string);
    Py_XDECREF(result);
    PyGILState_Release(lock);
}

int as_text_set(PyObject *object, void *set) {
    Py_ssize_t count = PyTuple_Size(object);
    if (count < 0) return 0;
    if (!text_set_reserve(set, (size_t)count)) {
        PyErr_NoMemory();
        return 0;
    }
    for (Py_ssize_t at = 0; at < count; at++) {
        Slice text;
        if (!as_slice(PyTuple_GetItem(object, at), &text)) return 0;
        text_set_add(set, text, (size_t)at + 1);
    }
    return 1;
}

static PyObject *reader_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *object = PyType_GenericAlloc(type, 0);
    if (!object) return NULL;
    CellReader *reader = &SELF->reader;
    Slice actions, steps;
    SELF->arguments = Py_NewRef(args);
    reader->callbacks.call = call_python;
    if (!PyArg_ParseTuple(args, "IIO&O&O&O&O&O!", &reader->type, &reader->flags, SLICE(actions),
                          SLICE(steps), SLICE(reader->format.names), as_text_set, &reader->nulls,
                          as_text_set, &reader->listed, &PyTuple_Type,
                          &reader->callbacks.context) ||
        !require(actions.size == sizeof reader->actions, "not an action for each class")) {
        Py_DECREF(object);
        return NULL;
    }
    memcpy(reader->actions, actions.data, actions.size);
    reader->format.steps = (const void *)steps.data;
    reader->format.step_count = steps.size / sizeof(Step);
    return object;
}

METHOD(classify) {
    Slice cell;
    Value value;
    Scratch scratch = {0};
    PARSE("O&", SLICE(cell));
    read_value(&SELF->reader, cell, false, &value, &scratch);
    return scratch_free(&scratch) ? PyErr_NoMemory() : PyLong_FromLong(value.cell_class);
}

TYPE(reader, "CellReader", ReaderObject, ENTRY(classify));

static int as_column(PyObject *object, void *result) {
    Column *column = result;
    return PyArg_ParseTuple(object, "O&O&O&", as_rows, &column->rows, SIZE(column->mark),
                            as_reader, &column->reader) &&
           has_cell(&column->rows, column->mark);
}

FUNCTION(classes) {
    Column column;
    PARSE("O&", as_column, &column);
    Buffer classes = zeros(column.rows.count), sketch = zeros(SKETCH_SIZE);
    if (!classes.failed && !sketch.failed)
        classes.failed = !classify_column(&column, classes.data, sketch.data);
    return Py_BuildValue("NN", finish(&classes), finish(&sketch));
}

FUNCTION(histogram) {
    Slice classes;
    size_t counts[4][256] = {{0}}; /* several, so that a run of one class does not wait on itself */
    PARSE("O&", SLICE(classes));
    size_t at = 0, alike = 0; /* cells in words that have only the class of the first cell */
    for (uint64_t usual = EACH_BYTE(peek(classes)); at + 8 <= classes.size; at += 8) {
        if (get_le64(classes.data + at) == usual) alike += 8;
        else for (size_t byte = 0; byte < 8; byte++) counts[byte % 4][classes.data[at + byte]]++;
    }
    for (; at < classes.size; at++) counts[0][classes.data[at]]++;
    counts[0][peek(classes)] += alike;
    PyObject *pairs = PyList_New(0);
    for (int each = 0; pairs && each < 256; each++) {
        size_t count = counts[0][each] + counts[1][each] + counts[2][each] + counts[3][each];
        if (count) append(&pairs, Py_BuildValue("in", each, COUNT(count)));
    }
    return pairs;
}

FUNCTION(convert) {
    Column column;
    int conversion;
    PARSE("O&i", as_column, &column, &conversion);
    const Py_ssize_t count = COUNT(column.rows.count);
    const Py_ssize_t sizes[] = {1, 1, 8, conversion == TO_MICROSECONDS ? 4 : 0};
    PyObject *arrays[4];
    void *data[4] = {0};
    bool ok = true;
    for (size_t at = 0; at < 4; at++) {
        arrays[at] = ok ? PyByteArray_FromStringAndSize(NULL, sizes[at] * count) : NULL;
        ok = arrays[at] != NULL;
        if (ok) data[at] = PyByteArray_AsString(arrays[at]);
    }
    const Converted out = {data[0], data[1], data[2], data[3]};
    if (ok && !convert_column(&column, (Conversion)conversion, &out)) {
        Py_CLEAR(arrays[0]);
        PyErr_NoMemory();
    }
    return Py_BuildValue("NNNN", arrays[0], arrays[1], arrays[2], arrays[3]);
}

FUNCTION(decimals) {
    Column column;
    PARSE("O&", as_column, &column);
    Buffer classes = zeros(column.rows.count), sketch = zeros(SKETCH_SIZE);
    Buffer out = new_block(numbers_size(column.rows.count));
    size_t too_long = 0;
    if (!out.failed && !classes.failed && !sketch.failed)
        too_long = read_decimals(&column, classes.data, sketch.data, &out);
    return Py_BuildValue("NNNn", finish(&out), finish(&classes), finish(&sketch), COUNT(too_long));
}

FUNCTION(spellings) {
    Column column;
    Buffer out = {0};
    PARSE("O&", as_column, &column);
    if (!format_numbers(&column, &out)) out.failed = true;
    return finish(&out);
}

FUNCTION(timestamps) {
    Slice values, offsets;
    Buffer out = {0};
    PARSE("O&O&", SLICE(values), SLICE(offsets));
    if (offsets.size && 2 * offsets.size != values.size) return value_error("one offset for each");
    format_timestamps((const void *)values.data, offsets.size ? (const void *)offsets.data : NULL,
                      values.size / 8, &out);
    return finish(&out);
}

PyMethodDef column_functions[] = {
    ENTRY(classes), ENTRY(histogram), ENTRY(convert), ENTRY(decimals), ENTRY(spellings),
    ENTRY(timestamps), {0},
};
