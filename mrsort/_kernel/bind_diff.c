/* Lets Python find the differences between two tables' records. */
#include "binding.h"
#include "diff.h"

FUNCTION(unmatched) {
    Slice block;
    int have_keys, have_slots;
    PARSE("O&pp", SLICE(block), &have_keys, &have_slots);
    Buffer out = {0};
    const Matching matching = keep_unmatched(block, have_keys, have_slots, &out);
    return Py_BuildValue("NnN", finish(&out), COUNT(matching.same), to_bytes(matching.repeated));
}

FUNCTION(changes) {
    Slice block;
    Rows rows;
    PyObject *given;
    PARSE("O&O&O!", SLICE(block), as_rows, &rows, &PyTuple_Type, &given);
    size_t count;
    ComparedColumn *columns = allocate_for(given, sizeof *columns, &count);
    bool ok = columns;
    for (size_t at = 0; ok && at < count; at++)
        ok = PARSE_ITEM(given, at, "O&O&", SIZE(columns[at].mark), SLICE(columns[at].name)) &&
             has_cell(&rows, columns[at].mark);
    Buffer changes = {0}, names = {0};
    if (ok) find_changes(block, &rows, columns, count, &changes, &names);
    free(columns);
    return Py_BuildValue("NN", finish(&changes), finish(&names));
}

PyMethodDef diff_functions[] = {ENTRY(unmatched), ENTRY(changes), {0}};
