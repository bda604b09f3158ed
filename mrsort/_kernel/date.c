/* The shapes of dates that are read with no format. docs/input.md lists them.
 *
 * Each `take_` function moves past what it reads. On failure the text is of no further use, so a
 * caller that has another shape to try works on a copy. */
#include "date.h"

enum { MAX_DATE_SIZE = 80 };

static const char MONTHS[][4] = {"jan", "feb", "mar", "apr", "may", "jun",
                                 "jul", "aug", "sep", "oct", "nov", "dec"};
static const char MONTH_ENDS[][8] = {"uary", "ruary", "ch",     "il",   "",      "e",
                                     "y",    "ust",   "tember", "ober", "ember", "ember"};
static const char WEEKDAYS[][4] = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"};

/* Inlined behind a parser's many tests, it looks cold to GCC, which then divides the slow way.
 * Only a leap day takes a branch: 25/03 is tried in both orders, so failing is not predictable. */
__attribute__((noinline)) int32_t day_number(int year, int month, int day) {
    static const uint8_t max_days[16] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    /* Counting from March puts the leap day at the end of the year. */
    static const uint16_t days_before[16] = {0,   306, 337, 0,   31,  61, 92,
                                             122, 153, 184, 214, 245, 275};
    bool exists = (year > 0) & ((unsigned)month <= 12) & ((unsigned)day - 1 < max_days[month & 15]);
    if (__builtin_expect((month == 2) & (day == 29), 0))
        exists = year > 0 && year % 4 == 0 && (year % 100 || year % 400 == 0);
    unsigned years = (unsigned)(year - (month < 3)), centuries = years / 100;
    unsigned days = 365 * years + years / 4 - centuries + centuries / 4 + days_before[month & 15];
    return (int32_t)(days + (unsigned)day) & -(int32_t)exists;
}

CalendarDate calendar_date(int32_t day) {
    /* In quarters of a day, a century and a year each have a whole length. */
    unsigned quarters = 4 * (unsigned)day - 1, in_century = quarters % 146097 | 3;
    unsigned years = quarters / 146097 * 100 + in_century / 1461, in_year = in_century % 1461 / 4;
    unsigned months = (5 * in_year + 2) / 153; /* from March, when every five have 153 days */
    return (CalendarDate){months >= 10 ? years + 1 : years, (months + 2) % 12 + 1,
                          in_year - (153 * months + 2) / 5 + 1};
}

typedef struct {
    int value;
    size_t size; /* in digits */
} Digits;

ALWAYS_INLINE Digits take_integer(Slice *text) {
    Digits digits = {0, 0};
#pragma GCC unroll 9
    for (; digits.size < 9; digits.size++) { /* which is more than any part may have */
        if (digits.size == text->size || !is_digit(text->data[digits.size])) break;
        digits.value = digits.value * 10 + text->data[digits.size] - '0';
    }
    slice_skip(text, digits.size);
    return digits;
}

static inline bool is_short(Digits digits) { return digits.size == 1 || digits.size == 2; }

ALWAYS_INLINE bool is_dash(uint8_t byte) { return byte == '-' || byte == '/'; }

static inline bool take_dash(Slice *text) { return take_byte(text, '-') || take_byte(text, '/'); }

ALWAYS_INLINE bool take_gap(Slice *text) { return take_dash(text) || take_space(text); }

ALWAYS_INLINE bool take_spaces(Slice *text) {
    if (!take_space(text)) return false;
    while (take_space(text)) continue;
    return true;
}

/* Two-digit years are as strptime takes them. 0 if this is no year. */
static inline int year_of(Digits year) {
    return year.size == 4 ? year.value : year.size == 2 ? full_year(year.value) : 0;
}

/* Where its first three letters are among `names`, from 1, or 0. */
ALWAYS_INLINE int name_number(Slice text, const char names[][4], int count) {
    if (text.size < 3 || !is_letter(text.data[0]) || !is_letter(text.data[1]) ||
        !is_letter(text.data[2]))
        return 0;
    return find_name(names, count, ((uint32_t)first_word(text) & 0xffffff) | 0x202020);
}

/* Three letters, four, or all, and perhaps a dot. Returns its number, or 0. */
ALWAYS_INLINE int take_month(Slice *text) {
    int month = name_number(*text, MONTHS, 12);
    if (!month) return 0;
    const char *end = MONTH_ENDS[month - 1];
    size_t more = 0;
    for (slice_skip(text, 3); is_letter(peek(*text)); slice_skip(text, 1))
        if (lower_case(text->data[0]) != (uint8_t)end[more++]) return 0;
    if (more > 1 && end[more]) return 0;
    take_byte(text, '.');
    return month;
}

static inline bool take_weekday(Slice *text) {
    if (!name_number(*text, WEEKDAYS, 7)) return false;
    while (is_letter(peek(*text))) slice_skip(text, 1);
    take_byte(text, '.');
    take_byte(text, ',');
    return take_spaces(text);
}

static inline void skip_ordinal(Slice *text) {
    if (!is_letter(peek(*text))) return;
    if (take_word(text, "st") || take_word(text, "nd") || take_word(text, "rd")) return;
    take_word(text, "th");
}

/* Minutes, and perhaps seconds and their fraction, after the hours. */
ALWAYS_INLINE bool take_minutes(Slice *text, Moment *moment) {
    int minute, second = 0;
    if (!take_two_digits(text, &minute) || minute > 59) return false;
    if (take_byte(text, ':')) {
        if (!take_two_digits(text, &second) || second > 59) return false;
        if (text->size > 1 && (text->data[0] == '.' || text->data[0] == ',') &&
            is_digit(text->data[1])) {
            slice_skip(text, 1);
            moment->nanoseconds = as_nanoseconds(take_digits(text));
        }
    }
    moment->seconds = minute * 60 + second;
    return true;
}

/* Takes AM or PM, if it is there, and gives the hour from midnight. */
ALWAYS_INLINE bool take_am_pm(Slice *text, int *hour) {
    Slice rest = *text;
    take_space(&rest);
    uint8_t letter = peek(rest) | 0x20;
    if (*hour > 12 || !((letter == 'a') | (letter == 'p'))) return false;
    slice_skip(&rest, 1);
    take_byte(&rest, '.');
    if (!take_word(&rest, "m")) return false;
    take_byte(&rest, '.');
    *hour = *hour % 12 + (letter == 'p' ? 12 : 0);
    *text = rest;
    return true;
}

ALWAYS_INLINE bool take_clock(Slice *text, Moment *moment) {
    Digits hour = take_integer(text);
    bool has_minutes = take_byte(text, ':');
    if (!is_short(hour) || hour.value > 23 || (has_minutes && !take_minutes(text, moment)))
        return false;
    if (!take_am_pm(text, &hour.value) && !has_minutes) return false;
    moment->seconds += hour.value * 3600;
    return true;
}

static bool end_with_zone(Slice text, Moment *moment) {
    take_spaces(&text);
    moment->zoned = take_word(&text, "z") || take_word(&text, "utc") || take_word(&text, "gmt");
    bool west = take_byte(&text, '-');
    if (!west && !take_byte(&text, '+')) return !text.size;
    Digits hours = take_integer(&text);
    int minutes = 0;
    if (hours.size == 3 || hours.size == 4) {
        minutes = hours.value % 100;
        hours.value /= 100;
    } else if (!is_short(hours)) {
        return false;
    } else if (take_byte(&text, ':')) {
        take_two_digits(&text, &minutes);
    }
    minutes += 60 * hours.value;
    moment->offset = 60 * (west ? -minutes : minutes);
    moment->zoned = true;
    return minutes < 24 * 60 && !text.size;
}

ALWAYS_INLINE bool take_time_gap(Slice *text) {
    take_byte(text, ',');
    if (!take_spaces(text)) return false;
    return !take_word(text, "at") || take_space(text);
}

/* What may follow a date, to the end of the cell. */
static bool take_end(Slice text, Moment *moment) {
    if (!text.size) return true;
    if (!take_word(&text, "t") && !take_byte(&text, ':') && !take_time_gap(&text)) return false;
    return take_clock(&text, moment) && (!text.size || end_with_zone(text, moment));
}

static bool end_with_day(Slice text, int year, int month, int day, Moment *moment) {
    set_day(moment, day_number(year, month, day));
    return moment->days[0] && take_end(text, moment);
}

/* After a month's name and a day: a time with no year, a time and then a year, or a year. */
static bool end_after_named_day(Slice text, int month, int day, bool gap_needed, Moment *moment) {
    Slice rest = text;
    Moment timed = {.unambiguous = true};
    if (take_time_gap(&rest) && take_clock(&rest, &timed)) {
        Slice after_clock = rest;
        take_spaces(&rest);
        timed.zoned = take_word(&rest, "utc") || take_word(&rest, "gmt");
        take_spaces(&rest);
        Digits year = take_integer(&rest);
        timed.yearless = year.size != 4 || rest.size;
        set_day(&timed, day_number(timed.yearless ? LEAP_YEAR : year.value, month, day));
        *moment = timed;
        return moment->days[0] && (!timed.yearless || end_with_zone(after_clock, moment));
    }
    bool comma = take_byte(&text, ',');
    bool dashed = is_dash(peek(text));
    bool gap = comma && gap_needed ? take_spaces(&text) : take_gap(&text);
    if (gap_needed && !comma && !gap) return false;
    Digits year = take_integer(&text);
    /* In `Jan 31 23:70:00`, 23 is an hour, though the time is no time. */
    if (year.size == 2 && peek(text) == ':' && gap && !dashed) return false;
    moment->unambiguous = year.size == 4;
    return end_with_day(text, year_of(year), month, day, moment);
}

/* 2 Mar 2024, 2nd of March, 02-Mar-24 */
static bool end_day_first(Slice text, Digits day, Moment *moment) {
    skip_ordinal(&text);
    take_byte(&text, '.');
    take_gap(&text);
    if (take_word(&text, "of") && !take_space(&text)) return false;
    int month = is_short(day) ? take_month(&text) : 0;
    return month && end_after_named_day(text, month, day.value, false, moment);
}

/* March 2, 2024; or, with no weekday, March 2024 and Excel's Mar-24 */
static bool parse_month_first(Slice text, bool weekday, Moment *moment) {
    const uint8_t *start = text.data;
    int month = take_month(&text);
    if (!month) return false;
    bool excel = text.data == start + 3 && peek(text) == '-';
    bool comma = take_byte(&text, ',');
    size_t gaps = 0;
    while (take_gap(&text)) gaps++;
    Digits number = take_integer(&text);
    /* Mar-24 10:00 is a day with no year. */
    bool short_year = excel && number.size == 2 && (!text.size || number.value > 31);
    if (gaps == 1 && !weekday && (number.size == 4 || short_year))
        return end_with_day(text, year_of(number), month, 1, moment);
    skip_ordinal(&text);
    return gaps && !comma && is_short(number) &&
           end_after_named_day(text, month, number.value, true, moment);
}

ALWAYS_INLINE bool take_year_first_gap(Slice *text, const char *korean, const char *chinese) {
    if (take_dash(text)) return true;
    if (!take_byte(text, '.') && !take_word(text, korean) && !take_word(text, chinese))
        return false;
    take_space(text);
    return true;
}

/* 2024-03-02, 2024. 3. 2., 2024년 3월 2일, 2024-Mar-02 */
static bool end_year_first(Slice text, int year, bool declared, Moment *moment) {
    Slice named = text;
    bool dashed = is_dash(peek(text));
    moment->year_first = true;
    if (take_year_first_gap(&text, "년", "年") && is_digit(peek(text))) {
        Digits month = take_integer(&text);
        if (!is_short(month)) return false;
        if (!take_year_first_gap(&text, "월", "月"))
            return declared && dashed && end_with_day(text, year, month.value, 1, moment);
        Digits day = take_integer(&text);
        if (!take_byte(&text, '.') && !take_word(&text, "일")) take_word(&text, "日");
        return is_short(day) && end_with_day(text, year, month.value, day.value, moment);
    }
    int month = take_gap(&named) ? take_month(&named) : 0;
    if (!month || !take_gap(&named)) return false;
    Digits day = take_integer(&named);
    return is_short(day) && end_with_day(named, year, month, day.value, moment);
}

/* 2.3.2024 and 02.03.24, in which the day is always first */
static bool end_dotted(Slice text, Digits day, Moment *moment) {
    bool spaced = take_space(&text);
    Digits month = take_integer(&text);
    if (!is_short(month) || !take_byte(&text, '.')) return false;
    spaced |= take_space(&text);
    Digits year = take_integer(&text);
    moment->unambiguous = year.size == 4;
    if (year.size != 4 && (spaced || day.size != 2 || month.size != 2)) return false;
    return end_with_day(text, year_of(year), month.value, day.value, moment);
}

/* 25/03/2024, 3-25-24 and 24-03-25, whose order depends on the column; and 03/2024 */
static bool end_dashed(Slice text, Digits first, uint8_t dash, Moment *moment) {
    Digits second = take_integer(&text);
    if (second.size == 4)
        return dash == '/' && first.size == 2 && second.value >= 1900 && second.value < 2100 &&
               end_with_day(text, second.value, first.value, 1, moment);
    bool hyphens = dash == '-' && peek(text) == '-';
    if (!is_short(second) || !take_dash(&text)) return false;
    Digits third = take_integer(&text);
    int32_t *days = moment->days;
    days[ORDER_DMY] = day_number(year_of(third), second.value, first.value);
    days[ORDER_MDY] = day_number(year_of(third), first.value, second.value);
    if (hyphens && first.size == 2 && second.size == 2 && third.size == 2)
        days[ORDER_YMD] = day_number(year_of(first), second.value, third.value);
    /* Which orders fit changes from cell to cell, so they are counted with no branch. */
    int32_t latest = 0, sum = 0, count = 0;
#pragma GCC unroll 3
    for (int order = 0; order < ORDER_COUNT; order++) {
        moment->fits |= (unsigned)(days[order] != 0) << order;
        latest = days[order] > latest ? days[order] : latest;
        sum += days[order];
        count += days[order] != 0;
    }
    if ((count > 1) & (sum == count * latest)) { /* such as 1/1/2024 */
        moment->fits = 0;
        set_day(moment, latest);
    }
    moment->unambiguous = third.size == 4;
    return count && take_end(text, moment);
}

bool parse_date(Slice text, bool declared, Moment *moment) {
    if (text.size > MAX_DATE_SIZE) return false;
    *moment = (Moment){0};
    /* A log that is cut at its spaces leaves the closing bracket in the next cell. */
    if (take_byte(&text, '[') && text.size && text.data[text.size - 1] == ']') text.size--;
    Digits first = take_integer(&text);
    if (first.size == 4) return end_year_first(text, first.value, declared, moment);
    if (first.size == 8 && declared)
        return end_with_day(text, first.value / 10000, first.value / 100 % 100, first.value % 100,
                            moment);
    if (!first.size) {
        Slice rest = text;
        if (!take_weekday(&rest)) return parse_month_first(text, false, moment);
        if (!is_digit(peek(rest))) return parse_month_first(rest, true, moment);
        first = take_integer(&rest);
        return end_day_first(rest, first, moment);
    }
    if (!is_short(first) || text.size < 3) return false;
    Slice rest = slice_from(text, 1), past_space = rest;
    if (is_dash(text.data[0]) && is_digit(rest.data[0]))
        return end_dashed(rest, first, text.data[0], moment);
    take_space(&past_space);
    if (text.data[0] == '.' && is_digit(peek(past_space))) return end_dotted(rest, first, moment);
    return end_day_first(text, first, moment);
}

bool parse_time(Slice text, Moment *moment) {
    *moment = (Moment){0};
    bool negative = take_byte(&text, '-');
    bool is_signed = negative || take_byte(&text, '+');
    Digits hours = take_integer(&text);
    bool has_minutes = take_byte(&text, ':');
    if (!hours.size || hours.size > 8 || (has_minutes && !take_minutes(&text, moment)))
        return false;
    moment->unambiguous =
        text.size && !is_signed && is_short(hours) && take_am_pm(&text, &hours.value);
    moment->seconds += (int64_t)hours.value * 3600;
    if (negative) {
        moment->seconds = -moment->seconds - (moment->nanoseconds != 0);
        moment->nanoseconds = (1000000000 - moment->nanoseconds) % 1000000000;
    }
    return !text.size && (has_minutes || moment->unambiguous);
}
