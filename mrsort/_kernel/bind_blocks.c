/* Lets Python read, search, fold and join blocks of records. */
#include "binding.h"
#include "fold.h"
#include "join.h"

FUNCTION(measure) {
    Slice block;
    Record record;
    Measure measure = {0};
    PARSE("O&", SLICE(block));
    for (Slice rest = block; rest.size;) {
        if (!record_next(&rest, &record)) return value_error("malformed record");
        measure_record(&measure, (size_t)(record.whole.data - block.data), &record);
    }
    return from_measure(measure);
}

FUNCTION(parts) {
    Slice block, previous = {0};
    int part;
    size_t skip = 0, step = 1, max_count = SIZE_MAX;
    PARSE("O&i|O&O&O&", SLICE(block), &part, SIZE(skip), SIZE(step), SIZE(max_count));
    PyObject *parts = PyList_New(0), *item = NULL;
    for (Record record; parts && max_count && record_next(&block, &record);) {
        if (skip) {
            skip--;
            continue;
        }
        Slice text = part == PART_GROUP ? record_group(&record)
                     : part == PART_KEY ? record.key
                                        : record.value;
        item = item && slice_equal(text, previous) ? Py_NewRef(item) : to_bytes(text);
        append(&parts, item);
        previous = text;
        skip = step - 1;
        max_count--;
    }
    return parts;
}

FUNCTION(values) {
    Slice block;
    int with_keys = 0;
    PARSE("O&|p", SLICE(block), &with_keys);
    Buffer out = new_block(block.size);
    size_t count = 0;
    for (Record record; record_next(&block, &record); count++) {
        if (with_keys) buffer_add_slice(&out, record.key);
        buffer_add_slice(&out, record.value);
    }
    return Py_BuildValue("Nn", finish(&out), COUNT(count));
}

FUNCTION(seek) {
    Slice block, key;
    int past_equal;
    size_t max_count = SIZE_MAX, offset = 0;
    PARSE("O&O&p|O&", SLICE(block), SLICE(key), &past_equal, SIZE(max_count));
    for (Record record; max_count && record_next(&block, &record); max_count--) {
        int order = slice_compare(record.key, key);
        if (past_equal ? order > 0 : order >= 0) break;
        offset += record.whole.size;
    }
    return PyLong_FromSize_t(offset);
}

FUNCTION(first_disorder) {
    Slice block, above;
    int strict;
    size_t skip, number = 0;
    PARSE("O&O&O&p", SLICE(block), SLICE(above), SIZE(skip), &strict);
    for (Record record; record_next(&block, &record); above = record.key, number++) {
        const size_t shared = shared_size(above, record.key, 0);
        const int theirs = shared < above.size ? above.data[shared] : -1;
        const int own = shared < record.key.size ? record.key.data[shared] : -1;
        if (own - theirs < strict && number >= skip)
            return Py_BuildValue("nN", COUNT(number), to_bytes(above));
    }
    return Py_BuildValue("ON", Py_None, to_bytes(above));
}

FUNCTION(group_end) {
    Slice block, group = {0};
    size_t offset, max_count = SIZE_MAX;
    PARSE("O&O&|O&", SLICE(block), SIZE(offset), SIZE(max_count));
    slice_skip(&block, MIN(offset, block.size));
    for (Record record; max_count && record_next(&block, &record); max_count--) {
        if (group.data && !slice_equal(record_group(&record), group)) break;
        group = record_group(&record);
        offset += record.whole.size;
    }
    return PyLong_FromSize_t(offset);
}

FUNCTION(fold) {
    Slice carried, block;
    int kind;
    PARSE("O&O&i", SLICE(carried), SLICE(block), &kind);
    size_t last_at = 0;
    Buffer out = new_block(carried.size + block.size + MAX_FRAME);
    bool complete = fold_block(carried, block, (FoldKind)kind, &out, &last_at);
    PyObject *last = to_bytes(slice_from(buffer_slice(&out), last_at));
    out.size = last_at;
    return Py_BuildValue("NNN", finish(&out), last, PyBool_FromLong(complete));
}

FUNCTION(counted_rows) {
    Slice block, separator, line_end;
    PARSE("O&O&O&", SLICE(block), SLICE(separator), SLICE(line_end));
    Buffer out = {0};
    size_t rows = add_counted_rows(block, separator, line_end, &out);
    return Py_BuildValue("Nn", finish(&out), COUNT(rows));
}

FUNCTION(top) {
    Slice block, group;
    size_t limit, taken;
    PARSE("O&O&O&O&", SLICE(block), SIZE(limit), SLICE(group), SIZE(taken));
    Buffer out = {0};
    keep_top(block, limit, &group, &taken, &out);
    return Py_BuildValue("NNn", finish(&out), to_bytes(group), COUNT(taken));
}

FUNCTION(repeated) {
    Slice block;
    Record last;
    bool is_kept;
    PARSE("O&O&O&", SLICE(block), RECORD(last), FLAG(is_kept));
    Buffer out = {0};
    keep_repeated(block, &last, &is_kept, &out);
    return Py_BuildValue("NNN", finish(&out), to_bytes(last.whole), PyBool_FromLong(is_kept));
}

FUNCTION(by_number) {
    Slice block;
    Buffer out = {0};
    PARSE("O&", SLICE(block));
    key_by_number(block, &out);
    return finish(&out);
}

static int as_join_options(PyObject *object, void *result) {
    JoinOptions *options = result;
    return PyArg_ParseTuple(object, "O&O&O&O&O&", FLAG(options->write_pairs),
                            FLAG(options->write_matched), FLAG(options->write_unmatched),
                            SLICE(options->lone_end), SIZE(options->size));
}

FUNCTION(join) {
    Slice block;
    JoinOptions options;
    JoinCursor cursor;
    PARSE("O&O&(O&O&O&)", SLICE(block), as_join_options, &options, SIZE(cursor.group),
          SIZE(cursor.left), SIZE(cursor.right));
    Buffer out = {0};
    size_t lines = join_block(block, &options, &cursor, &out);
    return Py_BuildValue("Nn(nnn)", finish(&out), COUNT(lines), COUNT(cursor.group),
                         COUNT(cursor.left), COUNT(cursor.right));
}

FUNCTION(as_of) {
    Slice block;
    Record latest;
    JoinOptions options;
    size_t left;
    PARSE("O&O&O&O&", SLICE(block), as_join_options, &options, RECORD(latest), SIZE(left));
    slice_skip(&block, block.size - MIN(left, block.size));
    Buffer out = new_block(with_last_record(options.size));
    size_t lines = join_as_of(&block, &latest, &options, &out);
    if (block.size == left) value_error("malformed record");
    return Py_BuildValue("NnNn", finish(&out), COUNT(lines), to_bytes(latest.whole),
                         COUNT(block.size));
}

FUNCTION(respelled) {
    Slice block;
    Buffer out = {0};
    PARSE("O&", SLICE(block));
    keep_respelled(block, &out);
    return finish(&out);
}

PyMethodDef block_functions[] = {
    ENTRY(measure), ENTRY(parts), ENTRY(values), ENTRY(seek), ENTRY(group_end), ENTRY(fold),
    ENTRY(counted_rows), ENTRY(first_disorder), ENTRY(top), ENTRY(repeated), ENTRY(by_number),
    ENTRY(join), ENTRY(as_of), ENTRY(respelled), {0},
};
