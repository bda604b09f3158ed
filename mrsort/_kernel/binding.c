/* The Python module: its constants, and the functions and types of the bind_ files. */
#include "binding.h"

#include "arrow.h"
#include "column.h"
#include "convert.h"
#include "diff.h"
#include "fold.h"
#include "join.h"
#include "json.h"
#include "json_scan.h"
#include "merge.h"
#include "ranks.h"
#include "rows.h"

/* `names` is the source text of the list of `values`. */
static bool add_listed(PyObject *module, char *names, const long *values) {
    char *rest;
    for (char *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
        if (PyModule_AddIntConstant(module, name, *values++) < 0) return false;
    return true;
}

#define ADD_LISTED(module, ...) add_listed(module, (char[]){#__VA_ARGS__}, (long[]){__VA_ARGS__})

/* Those of each header begin a line. */
static bool add_constants(PyObject *module) {
    return PyModule_AddStringConstant(module, "SPACES", SPACES) == 0 && ADD_LISTED(module,
        LAYOUT_WORD, LAYOUT_BYTES, LAYOUT_FIXED_BYTES, LAYOUT_BYTES_VIEW, LAYOUT_LIST,
        LAYOUT_FIXED_LIST, LAYOUT_LIST_VIEW, LAYOUT_STRUCT, LAYOUT_BOOLEAN, LAYOUT_NULL,
        SPELL_PLAINLY, SPELL_UNSIGNED, SPELL_DECIMAL, SPELL_FLOAT, SPELL_UUID, SPELL_JSON,
        SPELL_SECONDS, SPELL_DATE, SPELL_TIME, SPELL_TIMESTAMP, SPELL_UTC_TIMESTAMP,
        PART_GROUP, PART_KEY, PART_VALUE, CELLS_AS_TEXT, CELLS_AS_WRITTEN, CELLS_AS_BYTES,
        CELLS_AS_STR, KEY_FIRST, VALUE_FIRST, AS_LINE, AS_QUOTED_LINE,
        TO_INTEGER, TO_FLOAT, TO_MICROSECONDS, CELL_READ, CELL_MISSING, CELL_BAD, CELL_TOO_LARGE,
        NO_OFFSET,
        CELL_INTEGER, CELL_WIDE_INTEGER, CELL_FLOAT, CELL_THOUSANDS, CELL_BOOLEAN, CELL_DATE,
        CELL_TIMESTAMP, CELL_UTC_TIMESTAMP, CELL_OBJECT, CELL_ARRAY, CELL_LONG_NUMBER, CELL_MARKER,
        CELL_TEXT, TAKE_NULL, TAKE_TEXT, TAKE_LITERAL, TAKE_WRITTEN, TAKE_FINITE, TAKE_OBJECT,
        TAKE_ITEMS,
        LEAP_YEAR, STEP_BYTE, STEP_SPACES, STEP_NUMBER, STEP_SHORT_YEAR, STEP_NAME, STEP_FRACTION,
        STEP_OFFSET, STEP_DEFAULT, DATE_YEAR, DATE_MONTH, DATE_DAY, DATE_YEAR_DAY,
        DATE_MONDAY_WEEK, DATE_SUNDAY_WEEK, DATE_ISO_WEEK, DATE_WEEKDAY, DATE_HOUR, DATE_AFTERNOON,
        DATE_MINUTE, DATE_SECOND, DATE_REST,
        MAX_PLACES, ADD, WITHDRAW, SUBTRACT, MULTIPLY, EXCEEDS,
        MAX_SEPARATOR, SPACED_NEVER, SPACED_IF_CLOSED, SPACED_ALWAYS,
        SIDE_OLD, SIDE_NEW, UNCHANGED, REMOVED, ADDED, BEFORE, AFTER,
        KEEP_FIRST, KEEP_LAST, FOLD_SUM, FOLD_MIN, FOLD_MAX, FOLD_SLOTS,
        SIDE_RIGHT, SIDE_LEFT, SIDE_RIGHT_ALONE,
        MAX_JSON_DEPTH,
        JSON_NOT_OBJECT, JSON_CUT_SHORT, JSON_MALFORMED, JSON_TOO_DEEP,
        TAG_BARE_ROW,
        WHOLE_RECORDS, VALUES, KEYS_AND_VALUES,
        LOWER_SHARE, UPPER_SHARE, DISTINCT_VALUES,
        KIND_MISSING, KIND_MARKER, KIND_WORD, KIND_INFINITY, KIND_NUMBER, KIND_AMOUNT,
        KIND_LEADING, KIND_TIME, KIND_DATE, KIND_YEAR_FIRST, KIND_YEARLESS, KIND_FORMATTED,
        KIND_MASK, WEAK, CONTINENTAL, ACTION_VALUE, ACTION_TEXT, ACTION_MISSING, ACTION_BAD,
        ACTION_UNFORMATTED, AS_VALUE, AS_TEXT, AS_NATURAL, AS_LISTED, AS_COLLATED, AS_BYTES,
        AS_WHOLE_KEY, DESCENDING, MISSING_FIRST, FOLD_CASE, TAILORED_CASE, READ_NUMBERS,
        READ_SIZES, READ_DATES, READ_TIMES, READ_LEADING, DATES_FIRST, TIMES_FIRST, WORDS_FIRST,
        SKETCH_SIZE,
        WHOLE_ROW, REQUOTE, BARE_LAST, SKIP_MISSING, BAD_DISTINCT, MEASURE_SPELLINGS, QUOTE_STRAYS,
        SHUFFLED, NUMBERED, BAD_APART,
        AT_ROW_START, IN_PLAIN_CELL, IN_QUOTES, ROW_END, ROW_CELLS, ROW_MARKS, FAULT_OPEN_QUOTE,
        FAULT_AFTER_QUOTE, FAULT_QUOTED_ROWS,
        SLOT_VERBATIM, SLOT_FIRST, SLOT_LAST, SLOT_SUM, SLOT_COUNT, SLOT_MIN, SLOT_MAX,
        NEW_GROUP,
        UNSTABLE);
}

static bool add_type(PyObject *module, PyType_Spec *spec) {
    PyObject *type = PyType_FromSpec(spec);
    bool added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return added;
}

PyMODINIT_FUNC PyInit_native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "native"};
    PyMethodDef *const tables[] = {
        row_functions, record_functions, block_functions, column_functions, format_functions,
        series_functions, diff_functions, pair_functions, unpack_functions,
    };
    use_fastest_scanner();
    PyObject *module = PyModule_Create(&definition);
    bool ok = module && add_constants(module) && add_type(module, &sorter_spec) &&
              add_type(module, &merger_spec) && add_type(module, &reader_spec);
    for (size_t at = 0; ok && at < sizeof tables / sizeof *tables; at++)
        ok = PyModule_AddFunctions(module, tables[at]) == 0;
    if (!ok) Py_CLEAR(module);
    return module;
}
