/* The Python type Merger. */
#include "binding.h"
#include "merge.h"

typedef struct {
    PyObject_HEAD
    Merger merger;
    PyObject *blocks; /* keeps each run's block alive */
} MergerObject;

#define SELF ((MergerObject *)object)

static void merger_dealloc(PyObject *object) {
    Py_XDECREF((PyObject *)SELF->merger.out.owner);
    merger_free(&SELF->merger);
    Py_XDECREF(SELF->blocks);
    free_instance(object);
}

static PyObject *merger_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    size_t count;
    int output;
    PARSE("O&i", SIZE(count), &output);
    PyObject *object = PyType_GenericAlloc(type, 0);
    if (!object) return NULL;
    SELF->blocks = PyDict_New();
    if (SELF->blocks && count < INT32_MAX && merger_open(&SELF->merger, count)) {
        SELF->merger.output = (MergeOutput)output;
        return object;
    }
    Py_DECREF(object);
    return PyErr_NoMemory();
}

METHOD(feed) {
    PyObject *bytes;
    Slice block;
    PARSE("S", &bytes);
    long run = merger_waiting_run(&SELF->merger);
    if (run < 0) return value_error("no run is waiting");
    PyObject *number = PyLong_FromLong(run);
    bool held = number && PyDict_SetItem(SELF->blocks, number, bytes) == 0;
    Py_XDECREF(number);
    if (!held || !as_slice(bytes, &block)) return NULL;
    return merger_feed(&SELF->merger, block) ? Py_NewRef(Py_None) : value_error("malformed record");
}

METHOD(advance) {
    size_t size;
    Merger *merger = &SELF->merger;
    PARSE("O&", SIZE(size));
    if (!merger->out.owner) merger->out = new_block(with_last_record(size));
    if (!merger->out.owner) return NULL;
    long state;
    UNLOCKED(state = merger_advance(merger, size));
    if (merger->out.failed) return PyErr_NoMemory();
    if (state == MERGE_MALFORMED) return value_error("malformed record");
    if (state >= 0) return PyLong_FromLong(state);
    PyObject *result = Py_BuildValue("Nnn", finish(&merger->out), COUNT(merger->records),
                                     COUNT(merger->record_bytes));
    merger->records = merger->record_bytes = 0;
    return result;
}

TYPE(merger, "Merger", MergerObject, ENTRY(feed), ENTRY(advance));
