/* The Python module: its constants, and the functions and types of the bind_ files. */
#include "binding.h"
#include "fold.h"
#include "rows.h"

#define CONSTANT(name) {#name, name}

static const struct {
    const char *name;
    long value;
} constants[] = {
    CONSTANT(AT_CELL_START), CONSTANT(IN_PLAIN_CELL), CONSTANT(IN_QUOTES),
    CONSTANT(ROW_END), CONSTANT(ROW_CELLS), CONSTANT(ROW_MARKS),
    CONSTANT(DROP_BLANK), CONSTANT(DROP_BARE),
    CONSTANT(FAULT_OPEN_QUOTE), CONSTANT(FAULT_AFTER_QUOTE), CONSTANT(FAULT_LONG_ROW),
    CONSTANT(CELL_READ), CONSTANT(CELL_MISSING), CONSTANT(CELL_HARD),
    CONSTANT(AS_NUMBER), CONSTANT(AS_DATE), CONSTANT(AS_TEXT), CONSTANT(AS_BYTES),
    CONSTANT(AS_WHOLE_KEY), CONSTANT(AS_OTHER),
    CONSTANT(DESCENDING), CONSTANT(MISSING_FIRST), CONSTANT(FOLD_CASE), CONSTANT(UNTYPED),
    CONSTANT(ANY_TEXT), CONSTANT(SPELLED),
    CONSTANT(WHOLE_ROW), CONSTANT(REQUOTE), CONSTANT(BARE_LAST), CONSTANT(SKIP_MISSING),
    CONSTANT(BAD_DISTINCT), CONSTANT(TAG_BARE_ROW),
    CONSTANT(PART_GROUP), CONSTANT(PART_KEY), CONSTANT(PART_VALUE),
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
    bool good = module && PyModule_AddFunctions(module, row_functions) == 0 &&
                PyModule_AddFunctions(module, record_functions) == 0 &&
                PyModule_AddFunctions(module, block_functions) == 0 &&
                add_type(module, &sorter_spec) && add_type(module, &merger_spec);
    for (size_t at = 0; good && at < sizeof constants / sizeof *constants; at++)
        good = PyModule_AddIntConstant(module, constants[at].name, constants[at].value) == 0;
    if (!good) Py_CLEAR(module);
    return module;
}
