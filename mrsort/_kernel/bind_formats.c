/* Gives Python the rows of JSON Lines and of Arrow, and takes cells from one format to another. */
#include "binding.h"

#include "arrow.h"
#include "convert.h"
#include "json_scan.h"

FUNCTION(scan_json) {
    Slice data;
    size_t start, stop;
    PyObject *names;
    JsonRequest request = {0};
    PARSE("O&O&O&O!O&O&O&O&", SLICE(data), SIZE(start), SIZE(stop), &PyTuple_Type, &names,
          SIZE(request.parents), SIZE(request.max_rows), SIZE(request.max_row_bytes),
          FLAG(request.finds_unmatched));
    request.count = (size_t)PyTuple_Size(names);
    if (stop > data.size || stop >= INT32_MAX || (start < stop && data.data[stop - 1] != '\n') ||
        request.parents > request.count)
        return value_error("cannot scan this");
    JsonScan scan = {0};
    if (as_text_set(names, &request.names))
        UNLOCKED(scan_json((Slice){data.data, stop}, start, &request, &scan));
    free(request.names.slots);
    return Py_BuildValue("NNNnn", finish(&scan.rows), finish(&scan.faults), finish(&scan.unmatched),
                         COUNT(scan.end), COUNT(scan.lines));
}

FUNCTION(cell_types) {
    Cells cells = {0};
    size_t mark;
    PyObject *nulls;
    Buffer spare = {0};
    PARSE("O&OO&", as_rows, &cells.rows, &nulls, SIZE(mark));
    const bool ok = has_cell(&cells.rows, mark) && as_text_set(nulls, &cells.nulls);
    const unsigned types = ok ? cell_types(&cells, mark, &spare) : 0;
    if (spare.failed) PyErr_NoMemory();
    buffer_free(&spare);
    free(cells.nulls.slots);
    return PyErr_Occurred() ? NULL : PyLong_FromLong(types);
}

static PyObject *from_taken(Taken *taken, Cells *cells) {
    free(cells->nulls.slots);
    return Py_BuildValue("NNNn", finish(&taken->bytes), finish(&taken->bounds),
                         finish(&taken->validity), COUNT(taken->not_utf8));
}

FUNCTION(take_column) {
    Cells cells = {0};
    size_t mark;
    PyObject *nulls;
    Taking taking;
    Taken taken = {0};
    PARSE("O&OO&I", as_rows, &cells.rows, &nulls, SIZE(mark), &taking);
    if (has_cell(&cells.rows, mark) && as_text_set(nulls, &cells.nulls))
        take_column(&cells, mark, taking, &taken);
    return from_taken(&taken, &cells);
}

FUNCTION(take_open_objects) {
    Cells cells = {0};
    Slice filler;
    Taken taken = {0};
    PARSE("O&O&", as_rows, &cells.rows, SLICE(filler));
    take_open_objects(&cells.rows, filler, &taken);
    return from_taken(&taken, &cells);
}

FUNCTION(take_members) {
    Cells cells = {0};
    PyObject *nulls, *given;
    int open;
    Taken taken = {0};
    PARSE("O&OO!p", as_rows, &cells.rows, &nulls, &PyTuple_Type, &given, &open);
    size_t count;
    Member *members = allocate_for(given, sizeof *members, &count);
    bool ok = members && as_text_set(nulls, &cells.nulls);
    for (size_t at = 0; ok && at < count; at++) {
        Member *each = &members[at];
        ok = PARSE_ITEM(given, at, "O&IO&", SIZE(each->mark), &each->taking, SLICE(each->name)) &&
             has_cell(&cells.rows, each->mark) && require(each->name.size, "no name");
    }
    if (ok) take_members(&cells, members, count, open, &taken);
    free(members);
    return from_taken(&taken, &cells);
}

/* They are trusted to describe the array that comes with them. */
static int as_nodes(PyObject *object, void *result) {
    Slice bytes;
    if (!as_slice(object, &bytes)) return 0;
    const Node *nodes = *(const Node **)result = (const void *)bytes.data;
    return require(bytes.size >= sizeof *nodes && bytes.size == nodes->size * sizeof *nodes,
                   "not a type");
}

static int as_array(PyObject *capsule, void *array) {
    return (*(ArrowArray **)array = PyCapsule_GetPointer(capsule, "arrow_array")) != NULL;
}

FUNCTION(pack_rows) {
    const Node *nodes;
    ArrowArray *table;
    Buffer out = {0}, bounds = {0};
    PARSE("O&O&", as_nodes, &nodes, as_array, &table);
    UNLOCKED(pack_rows(nodes, table, &out, &bounds));
    out.failed |= out.size >= INT32_MAX;
    return Py_BuildValue("NN", finish(&out), finish(&bounds));
}

FUNCTION(unpack_rows) {
    const Node *nodes;
    Slice rows;
    size_t max_filling;
    PARSE("O&O&O&", as_nodes, &nodes, SLICE(rows), SIZE(max_filling));
    Unpacked *arrays = calloc(nodes->size, sizeof *arrays);
    if (!arrays) return PyErr_NoMemory();
    PyObject *found = unpack_rows(nodes, &rows, max_filling, arrays)
                          ? PyList_New(0)
                          : value_error("a row is malformed");
    for (Unpacked *each = arrays; each < arrays + nodes->size; each++)
        append(&found, Py_BuildValue("nNNN", COUNT(each->length), finish(&each->validity),
                                     finish(&each->offsets), finish(&each->values)));
    free(arrays);
    return Py_BuildValue("Nn", found, COUNT(rows.size));
}

FUNCTION(json_lines) {
    const Node *nodes;
    Slice names;
    ArrowArray *table;
    Buffer out = {0};
    PARSE("O&O&O&", as_nodes, &nodes, SLICE(names), as_array, &table);
    UNLOCKED(write_json_lines(nodes, names, table, &out));
    return finish(&out);
}

PyMethodDef format_functions[] = {
    ENTRY(scan_json), ENTRY(cell_types), ENTRY(take_column), ENTRY(take_members),
    ENTRY(take_open_objects), ENTRY(pack_rows), ENTRY(unpack_rows), ENTRY(json_lines), {0},
};
