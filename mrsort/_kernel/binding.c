/* The Python module: its constants, and the functions and types of the bind_ files. */
#include "binding.h"
#include "column.h"
#include "fold.h"
#include "join.h"
#include "merge.h"
#include "rows.h"

#define CONSTANT(name) {#name, name}

static const struct {
    const char *name;
    long value;
} constants[] = {
    CONSTANT(AT_ROW_START), CONSTANT(IN_PLAIN_CELL), CONSTANT(IN_QUOTES),
    CONSTANT(ROW_END), CONSTANT(ROW_CELLS), CONSTANT(ROW_MARKS),
    CONSTANT(SPACED_NEVER), CONSTANT(SPACED_IF_CLOSED), CONSTANT(SPACED_ALWAYS),
    CONSTANT(MAX_SEPARATOR),
    CONSTANT(FAULT_OPEN_QUOTE), CONSTANT(FAULT_AFTER_QUOTE), CONSTANT(FAULT_QUOTED_ROWS),
    CONSTANT(KIND_MISSING), CONSTANT(KIND_MARKER), CONSTANT(KIND_WORD), CONSTANT(KIND_INFINITY),
    CONSTANT(KIND_NUMBER), CONSTANT(KIND_AMOUNT), CONSTANT(KIND_LEADING), CONSTANT(KIND_TIME),
    CONSTANT(KIND_DATE), CONSTANT(KIND_YEAR_FIRST), CONSTANT(KIND_YEARLESS),
    CONSTANT(KIND_FORMATTED),
    CONSTANT(KIND_MASK), CONSTANT(WEAK), CONSTANT(CONTINENTAL), CONSTANT(SKETCH_SIZE),
    CONSTANT(ACTION_VALUE), CONSTANT(ACTION_TEXT), CONSTANT(ACTION_MISSING), CONSTANT(ACTION_BAD),
    CONSTANT(ACTION_UNFORMATTED),
    CONSTANT(AS_VALUE), CONSTANT(AS_TEXT), CONSTANT(AS_NATURAL), CONSTANT(AS_LISTED),
    CONSTANT(AS_COLLATED), CONSTANT(AS_BYTES), CONSTANT(AS_WHOLE_KEY),
    CONSTANT(DESCENDING), CONSTANT(MISSING_FIRST), CONSTANT(FOLD_CASE), CONSTANT(TAILORED_CASE),
    CONSTANT(READ_NUMBERS), CONSTANT(READ_SIZES), CONSTANT(READ_DATES), CONSTANT(READ_TIMES),
    CONSTANT(READ_LEADING), CONSTANT(DATES_FIRST), CONSTANT(TIMES_FIRST),
    CONSTANT(WORDS_FIRST), CONSTANT(UNSTABLE), CONSTANT(LEAP_YEAR),
    CONSTANT(STEP_BYTE), CONSTANT(STEP_SPACES), CONSTANT(STEP_NUMBER), CONSTANT(STEP_SHORT_YEAR),
    CONSTANT(STEP_NAME), CONSTANT(STEP_FRACTION), CONSTANT(STEP_OFFSET), CONSTANT(STEP_DEFAULT),
    CONSTANT(DATE_YEAR), CONSTANT(DATE_MONTH), CONSTANT(DATE_DAY), CONSTANT(DATE_YEAR_DAY),
    CONSTANT(DATE_MONDAY_WEEK), CONSTANT(DATE_SUNDAY_WEEK), CONSTANT(DATE_ISO_WEEK),
    CONSTANT(DATE_WEEKDAY), CONSTANT(DATE_HOUR), CONSTANT(DATE_AFTERNOON), CONSTANT(DATE_MINUTE),
    CONSTANT(DATE_SECOND), CONSTANT(DATE_REST),
    CONSTANT(TO_INTEGER), CONSTANT(TO_FLOAT), CONSTANT(TO_MICROSECONDS), CONSTANT(NO_OFFSET),
    CONSTANT(CELL_READ), CONSTANT(CELL_MISSING), CONSTANT(CELL_BAD), CONSTANT(CELL_TOO_LARGE),
    CONSTANT(WHOLE_ROW), CONSTANT(REQUOTE), CONSTANT(BARE_LAST), CONSTANT(SKIP_MISSING),
    CONSTANT(BAD_DISTINCT), CONSTANT(MEASURE_SPELLINGS), CONSTANT(TAG_BARE_ROW),
    CONSTANT(PART_GROUP), CONSTANT(PART_KEY), CONSTANT(PART_VALUE),
    CONSTANT(WHOLE_RECORDS), CONSTANT(VALUES), CONSTANT(KEYS_AND_VALUES),
    CONSTANT(KEEP_FIRST), CONSTANT(KEEP_LAST), CONSTANT(FOLD_SUM), CONSTANT(FOLD_MIN),
    CONSTANT(FOLD_MAX), CONSTANT(SIDE_RIGHT), CONSTANT(SIDE_LEFT), CONSTANT(SIDE_RIGHT_ALONE),
};

static bool add_type(PyObject *module, PyType_Spec *spec) {
    PyObject *type = PyType_FromSpec(spec);
    bool added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return added;
}

PyMODINIT_FUNC PyInit_native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "native"};
    use_fastest_scanner();
    PyObject *module = PyModule_Create(&definition);
    bool ok = module && PyModule_AddFunctions(module, row_functions) == 0 &&
                PyModule_AddFunctions(module, record_functions) == 0 &&
                PyModule_AddFunctions(module, block_functions) == 0 &&
                PyModule_AddFunctions(module, column_functions) == 0 &&
                PyModule_AddStringConstant(module, "SPACES", SPACES) == 0 &&
                add_type(module, &sorter_spec) && add_type(module, &merger_spec) &&
                add_type(module, &reader_spec);
    for (size_t at = 0; ok && at < sizeof constants / sizeof *constants; at++)
        ok = PyModule_AddIntConstant(module, constants[at].name, constants[at].value) == 0;
    if (!ok) Py_CLEAR(module);
    return module;
}
