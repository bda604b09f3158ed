/* The Python type Sorter. */
#include "binding.h"
#include "combine.h"

typedef struct {
    PyObject_HEAD
    Sorter sorter;
} SorterObject;

#define SELF ((SorterObject *)object)

static void sorter_dealloc(PyObject *object) {
    sorter_free(&SELF->sorter);
    free_instance(object);
}

int as_staging(PyObject *object, void *buffer) {
    *(Buffer **)buffer = NULL;
    if (object == Py_None) return 1;
    if (PyType_GetSlot(Py_TYPE(object), Py_tp_dealloc) != (void *)sorter_dealloc)
        return require(false, "not a Sorter");
    SELF->sorter.records.size = SELF->sorter.kept;
    *(Buffer **)buffer = &SELF->sorter.records;
    return 1;
}

static PyObject *sorter_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    size_t partitions;
    PARSE("O&", SIZE(partitions));
    if (!partitions) return value_error("no partitions");
    PyObject *object = PyType_GenericAlloc(type, 0);
    if (!object) return NULL;
    SELF->sorter.partitions = partitions;
    SELF->sorter.partition_sizes = calloc(partitions, sizeof(size_t));
    if (SELF->sorter.partition_sizes) return object;
    Py_DECREF(object);
    return PyErr_NoMemory();
}

METHOD(add) {
    Slice block, assigned;
    Sorter *sorter = &SELF->sorter;
    PARSE("O&O&", SLICE(block), SLICE(assigned));
    const size_t kept = sorter->kept;
    if (!sorter_add(sorter, block, assigned)) return value_error("malformed record or partition");
    if (sorter->records.failed || sorter->entries.failed) return PyErr_NoMemory();
    return Py_BuildValue("nn", COUNT(sorter->kept - kept),
                         COUNT(sorter->kept + 2 * sorter->entries.size));
}

METHOD(combine) {
    Zip zip;
    size_t skip, max_size;
    Sorter *sorter = &SELF->sorter;
    PARSE("O&O&O&", SIZE(skip), SIZE(max_size), as_zip, &zip);
    for (Record record; skip-- && record_next(&zip.keyed, &record);)
        for (size_t at = 0; at < zip.count; at++) series_next(&zip.sources[at].cells);
    const size_t before = sorter->combined, kept = sorter->kept;
    const size_t taken = sorter_combine(sorter, &zip, max_size);
    free(zip.sources);
    if (sorter->records.failed) return PyErr_NoMemory();
    const size_t indexed = sorter->combined * (2 * sizeof(Entry) + 4 * sizeof(Bucket));
    return Py_BuildValue("nnnn", COUNT(taken), COUNT(sorter->combined - before),
                         COUNT(sorter->kept - kept), COUNT(sorter->kept + indexed));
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
    Buffer out = new_block(with_last_record(size));
    if (out.failed) return NULL;
    Measure measure = sorter_take(&SELF->sorter, stop, size, &out);
    return Py_BuildValue("NN", finish(&out), from_measure(measure));
}

METHOD(clear) {
    PARSE("");
    sorter_clear(&SELF->sorter);
    Py_RETURN_NONE;
}

TYPE(sorter, "Sorter", SorterObject, ENTRY(add), ENTRY(combine), ENTRY(sort), ENTRY(take),
     ENTRY(clear));
