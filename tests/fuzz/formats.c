/* A date by any format. The first byte says how many steps it has, and the next ones pick them. */
#include "readers.h"

enum { MAX_STEPS = 8 };

static const uint8_t NAMES[] = "\1\3jan\3\5march\3\3mar" "\0\2am\1\2pm" "\0\3mon\6\0017";
static const Step STEPS[] = {
    {STEP_NUMBER, DATE_YEAR, 4, 4, 1, 9999, 10000},
    {STEP_SHORT_YEAR, DATE_YEAR, 2, 2, 0, 99, 10000},
    {STEP_NUMBER, DATE_MONTH, 1, 2, 1, 12, 13},
    {STEP_NUMBER, DATE_DAY, 1, 2, 1, 31, 32},
    {STEP_NUMBER, DATE_YEAR_DAY, 1, 3, 1, 366, 367},
    {STEP_NUMBER, DATE_MONDAY_WEEK, 1, 2, 0, 53, 54},
    {STEP_NUMBER, DATE_SUNDAY_WEEK, 1, 2, 0, 53, 54},
    {STEP_NUMBER, DATE_ISO_WEEK, 1, 2, 0, 53, 54},
    {STEP_NUMBER, DATE_HOUR, 1, 2, 0, 23, 24},
    {STEP_NUMBER, DATE_REST, 1, 2, 0, 59, 60},
    {STEP_NAME, DATE_MONTH, 0, 0, 0, 17, 13},
    {STEP_NAME, DATE_AFTERNOON, 0, 0, 17, 25, 2},
    {STEP_NAME, DATE_WEEKDAY, 1, 1, 25, 33, 7},
    {STEP_FRACTION, DATE_REST, 1, 6, 0, 0, 0},
    {STEP_OFFSET, DATE_REST, 0, 0, 0, 0, 0},
    {STEP_SPACES, DATE_REST, 0, 0, 0, 0, 0},
    {STEP_BYTE, DATE_REST, 0, 0, '-', 0, 0},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    Step steps[1 + MAX_STEPS] = {{STEP_DEFAULT, DATE_YEAR, 0, 0, LEAP_YEAR, 0, 0}};
    const size_t count = MIN((size_t)data[0] % MAX_STEPS + 1, size);
    for (size_t at = 1; at < count; at++)
        steps[at] = STEPS[data[at] % (sizeof STEPS / sizeof *STEPS)];
    CellReader reader = reader_of(AS_VALUE, UNTYPED, 0);
    reader.format = (DateFormat){steps, count, {NAMES, sizeof NAMES - 1}};
    /* Seeded input seldom fits its format as a whole, so each start of it is tried. */
    for (Slice text = {data + count, 0}; text.size <= MIN(size - count, 40u); text.size++) {
        Moment moment;
        if (!parse_formatted(text, &reader.format, &moment)) continue;
        assert(moment.days[0] > day_number(1, 1, 1) - 14);
        assert(moment.days[0] < day_number(9999, 12, 31) + 21);
        assert(moment.seconds >= 0 && moment.seconds < 86400 && moment.nanoseconds < 1000000000);
        assert(abs(moment.offset) < 86400);
    }
    Buffer key = {0};
    Scratch scratch = {0};
    encode_cell(&key, (Slice){data + count, size - count}, false, &reader, &scratch);
    assert(key.size && !scratch_free(&scratch));
    buffer_free(&key);
    return 0;
}
