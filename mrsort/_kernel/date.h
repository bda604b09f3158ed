/* Dates and times: in the shapes that need no format, and by the steps of a format. */
#pragma once

#include "cell.h"

enum { ORDER_DMY, ORDER_MDY, ORDER_YMD, ORDER_COUNT };
enum { LEAP_YEAR = 1904 }; /* for a date that has none */

typedef struct {
    int32_t days[ORDER_COUNT]; /* under each order, or 0 where it is no date */
    int64_t seconds;           /* from midnight, on the cell's own clock */
    uint32_t nanoseconds;
    int32_t offset; /* of that clock from UTC, in seconds */
    uint64_t rest;  /* what a format read that does not bear on the instant */
    unsigned fits;  /* a bit for each order that it reads under, or 0 if all give one day */
    bool zoned, year_first, yearless;
    bool unambiguous; /* no code or title is spelled so */
} Moment;

/* Counted from the day before 0000-03-01, so above 0; or 0 if there is no such day. */
int32_t day_number(int year, int month, int day);

typedef struct {
    unsigned year, month, day;
} CalendarDate;

/* The inverse of `day_number`. */
CalendarDate calendar_date(int32_t day);

static inline void set_day(Moment *moment, int32_t day) {
    for (int order = 0; order < ORDER_COUNT; order++) moment->days[order] = day;
}

static inline int full_year(int two_digits) { return two_digits + (two_digits < 69 ? 2000 : 1900); }

ALWAYS_INLINE bool take_two_digits(Slice *text, int *value) {
    if (text->size < 2 || !is_digit(text->data[0]) || !is_digit(text->data[1])) return false;
    *value = (text->data[0] - '0') * 10 + text->data[1] - '0';
    slice_skip(text, 2);
    return true;
}

/* Digits past the ninth are dropped. */
static inline uint32_t as_nanoseconds(Slice digits) {
    digits.size = MIN(digits.size, 9);
    uint32_t nanoseconds = (uint32_t)append_digits(0, digits);
    for (size_t size = digits.size; size < 9; size++) nanoseconds *= 10;
    return nanoseconds;
}

/* `declared` admits 20240302 and 2024-03, which might as well be numbers or codes. */
bool parse_date(Slice text, bool declared, Moment *moment);

/* A clock time or a duration. Its days are 0. */
bool parse_time(Slice text, Moment *moment);

/* A format is a list of steps, which keys/date_formats.py makes. */
typedef enum {
    STEP_BYTE,       /* `low`, in either case */
    STEP_SPACES,
    STEP_NUMBER,     /* from `low` to `high` */
    STEP_SHORT_YEAR,
    STEP_NAME,       /* one of those from `low` to `high` in the format's names */
    STEP_FRACTION,
    STEP_OFFSET,
    STEP_DEFAULT,    /* reads nothing, and sets the part to `low` */
} StepKind;

typedef enum {
    DATE_YEAR, DATE_MONTH, DATE_DAY, DATE_YEAR_DAY,
    DATE_MONDAY_WEEK, DATE_SUNDAY_WEEK, DATE_ISO_WEEK, DATE_WEEKDAY, /* Monday is 0 */
    DATE_HOUR, DATE_AFTERNOON, DATE_MINUTE, DATE_SECOND,
    DATE_REST, /* only breaks ties, and has `count` values */
} DatePart;

typedef struct {
    uint16_t kind, part, min_digits, max_digits, low, high, count;
} Step;

typedef struct {
    const Step *steps;
    size_t step_count;
    Slice names; /* for each: its value, its size, and its bytes in lower case */
} DateFormat;

bool parse_formatted(Slice text, const DateFormat *format, Moment *moment);
