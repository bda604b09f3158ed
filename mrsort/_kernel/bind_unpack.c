/* Makes Python's values of msgpack, which may be anything. It leaves extensions to Python, but for
 * the two that bind_pairs.c writes. msgpack's own reader takes twice as long over a job's pairs: it
 * interns each key of a dict, and calls Python for each list. */
#include "binding.h"
#include "pack.h"

enum { MAX_NESTING = 1100 }; /* msgpack packs no deeper than 1024 */

typedef struct {
    Slice rest;
    PyObject *restore;
} Unpacker;

static _Thread_local int depth; /* since `restore` may call this module again */

static PyObject *malformed(void) { return value_error("malformed msgpack"); }

static bool take(Unpacker *in, size_t size, Slice *taken) {
    if (size > in->rest.size) return false;
    *taken = (Slice){in->rest.data, size};
    slice_skip(&in->rest, size);
    return true;
}

static PyObject *unpack_value(Unpacker *in, bool lists);

static PyObject *unpack_array(Unpacker *in, size_t count, bool lists) {
    if (count > in->rest.size) return malformed();
    PyObject *array = lists ? PyList_New(COUNT(count)) : PyTuple_New(COUNT(count));
    for (Py_ssize_t at = 0; array && at < COUNT(count); at++) {
        PyObject *item = unpack_value(in, lists);
        if (!item || (lists ? PyList_SetItem : PyTuple_SetItem)(array, at, item)) Py_CLEAR(array);
    }
    return array;
}

static PyObject *unpack_map(Unpacker *in, size_t count, bool lists) {
    PyObject *map = PyDict_New();
    while (map && count--) {
        PyObject *key = unpack_value(in, lists), *value = key ? unpack_value(in, lists) : NULL;
        if (!value || PyDict_SetItem(map, key, value)) Py_CLEAR(map);
        Py_XDECREF(key);
        Py_XDECREF(value);
    }
    return map;
}

static PyObject *unpack_extension(Unpacker *in, size_t size) {
    Slice type, data;
    if (!take(in, 1, &type) || !take(in, size, &data)) return malformed();
    if (*type.data > EXT_TUPLE)
        return PyObject_CallFunction(in->restore, "iy#", *type.data, data.data, COUNT(size));
    Unpacker inner = {data, in->restore};
    PyObject *content = unpack_value(&inner, true);
    if (!content || (*type.data == EXT_OBJECT && !inner.rest.size)) return content;
    const bool is_tuple = !inner.rest.size && PyList_Check(content);
    PyObject *tuple = is_tuple ? PyList_AsTuple(content) : malformed();
    Py_DECREF(content);
    return tuple;
}

static PyObject *unpack_bytes(Unpacker *in, size_t size, bool is_text) {
    Slice data;
    if (!take(in, size, &data)) return malformed();
    if (!is_text) return to_bytes(data);
    return PyUnicode_DecodeUTF8((const char *)data.data, COUNT(size), "surrogatepass");
}

/* From 0xc0 on, how many bytes of a number or a size follow each code. */
static const uint8_t WIDTHS[32] = {0, 0, 0, 0, 1, 2, 4, 1, 2, 4, 4, 8, 1, 2, 4, 8,
                                   1, 2, 4, 8, 0, 0, 0, 0, 0, 1, 2, 4, 2, 4, 2, 4};

static PyObject *unpack_coded(Unpacker *in, uint8_t code, bool lists) {
    if (code < 0x80 || code >= 0xe0) return PyLong_FromLong((int8_t)code);
    if (code < 0x90) return unpack_map(in, code & 0xf, lists);
    if (code < 0xa0) return unpack_array(in, code & 0xf, lists);
    if (code < 0xc0) return unpack_bytes(in, code & 0x1f, true);
    Slice head;
    if (code == PACK_NIL + 1 || !take(in, WIDTHS[code - PACK_NIL], &head)) return malformed();
    const union { uint64_t bits; double real; } number = {get_big_endian(head.data, head.size)};
    const union { uint32_t bits; float real; } narrow = {(uint32_t)number.bits};
    if (code == PACK_NIL) return Py_NewRef(Py_None);
    if (code < PACK_BIN8) return PyBool_FromLong(code != PACK_FALSE);
    if (code < PACK_EXT8) return unpack_bytes(in, number.bits, false);
    if (code <= PACK_EXT32) return unpack_extension(in, number.bits);
    if (code <= PACK_FLOAT64) return PyFloat_FromDouble(head.size == 8 ? number.real : narrow.real);
    if (code < PACK_INT8) return PyLong_FromUnsignedLongLong(number.bits);
    if (code <= PACK_INT64) return PyLong_FromLongLong(sign_extended(number.bits, head.size));
    if (code < PACK_STR8) return unpack_extension(in, (size_t)1 << (code - PACK_INT64 - 1));
    if (code < PACK_ARRAY16) return unpack_bytes(in, number.bits, true);
    return (code < PACK_MAP16 ? unpack_array : unpack_map)(in, number.bits, lists);
}

static PyObject *unpack_value(Unpacker *in, bool lists) {
    Slice code;
    if (depth >= MAX_NESTING || !take(in, 1, &code)) return malformed();
    depth++;
    PyObject *value = unpack_coded(in, *code.data, lists);
    depth--;
    return value;
}

FUNCTION(unpack) {
    Unpacker in = {0};
    size_t count;
    int lists;
    PARSE("O&O&pO", SLICE(in.rest), SIZE(count), &lists, &in.restore);
    PyObject *values = unpack_array(&in, count, lists);
    if (!values || !in.rest.size) return values;
    Py_DECREF(values);
    return malformed();
}

PyMethodDef unpack_functions[] = {ENTRY(unpack), {0}};
