/* Reads a date by the steps of a format, as strptime would, but every part read affects the key. */
#include "date.h"

enum { UNSET = -1 };

typedef struct {
    const DateFormat *format;
    int parts[DATE_REST];
    Moment *moment;
} Match;

static inline bool take_blank(Slice *text) { return take_space(text) || take_byte(text, '\n'); }

/* The value of the first name that the text begins with, or UNSET. */
static int take_name(Slice *text, Slice names) {
    uint8_t initial = lower_case(peek(*text));
    while (names.size > 2 && names.data[1] <= names.size - 2) {
        size_t size = names.data[1], at = 0;
        if (names.data[2] == initial && size <= text->size) {
            while (at < size && lower_case(text->data[at]) == names.data[2 + at]) at++;
            if (at == size) {
                slice_skip(text, size);
                return names.data[0];
            }
        }
        slice_skip(&names, 2 + size);
    }
    return UNSET;
}

/* Two digits below `limit`, or UNSET. */
static inline int take_pair(Slice *text, int limit) {
    int value;
    return take_two_digits(text, &value) && value < limit ? value : UNSET;
}

/* Z, +hhmm or +hh:mm, and perhaps seconds. */
static bool take_offset(Slice *text, Moment *moment) {
    moment->zoned = true;
    moment->offset = 0;
    if (take_byte(text, 'Z')) return true;
    bool west = take_byte(text, '-');
    int hours = west || take_byte(text, '+') ? take_pair(text, 24) : UNSET;
    bool colons = take_byte(text, ':');
    int minutes = take_pair(text, 60);
    Slice rest = *text;
    int seconds = !colons || take_byte(&rest, ':') ? take_pair(&rest, 60) : UNSET;
    if (seconds == UNSET) seconds = 0;
    else *text = rest;
    moment->offset = (hours * 3600 + minutes * 60 + seconds) * (west ? -1 : 1);
    return hours != UNSET && minutes != UNSET;
}

static inline uint64_t set_part(Match *match, const Step *step, int value, uint64_t rest) {
    if (step->part >= DATE_REST) return rest * step->count + (uint64_t)value;
    match->parts[step->part] = value;
    return rest;
}

static bool match_steps(Match *match, size_t next, Slice text, uint64_t rest);

/* As many digits as the step admits. A day may be padded with a space. */
static inline Slice peek_digits(Slice *text, const Step *step, int *value) {
    bool padded = step->part == DATE_DAY && take_byte(text, ' ');
    size_t max_digits = MIN(padded ? 1u : MIN(step->max_digits, 9u), text->size);
    Slice digits = {text->data, 0};
    for (*value = 0; digits.size < max_digits && is_digit(text->data[digits.size]); digits.size++)
        *value = *value * 10 + text->data[digits.size] - '0';
    return digits;
}

static inline bool use_digits(Match *match, const Step *step, Slice digits, int value,
                              uint64_t *rest) {
    if (!digits.size || digits.size < step->min_digits) return false;
    if (step->kind == STEP_FRACTION) {
        match->moment->nanoseconds = as_nanoseconds(digits);
        return true;
    }
    *rest = set_part(match, step, step->kind == STEP_NUMBER ? value : full_year(value), *rest);
    return value >= step->low && value <= step->high;
}

/* A number with digits right after it may have to give some of its own back, as in 1122024 under
 * %m%d%Y. That is the only choice, and the only recursion. */
static bool match_backtracking(Match *match, size_t at, Slice text, uint64_t rest) {
    const Step *step = &match->format->steps[at];
    int value;
    for (Slice digits = peek_digits(&text, step, &value); digits.size; digits.size--, value /= 10) {
        uint64_t new_rest = rest;
        if (use_digits(match, step, digits, value, &new_rest) &&
            match_steps(match, at + 1, slice_from(text, digits.size), new_rest))
            return true;
    }
    return false;
}

static bool match_steps(Match *match, size_t next, Slice text, uint64_t rest) {
    const DateFormat format = *match->format;
    for (; next < format.step_count; next++) {
        const Step *step = &format.steps[next];
        int value;
        /* The commonest come first. The jump of a switch would often be mispredicted. */
        if (step->kind == STEP_NUMBER || step->kind == STEP_SHORT_YEAR ||
            step->kind == STEP_FRACTION) {
            if (next + 1 < format.step_count && step[1].max_digits)
                return match_backtracking(match, next, text, rest);
            Slice digits = peek_digits(&text, step, &value);
            if (!use_digits(match, step, digits, value, &rest)) return false;
            slice_skip(&text, digits.size);
        } else if (step->kind == STEP_BYTE) {
            if (!text.size || lower_case(text.data[0]) != step->low) return false;
            slice_skip(&text, 1);
        } else if (step->kind == STEP_SPACES) {
            if (!take_blank(&text)) return false;
            while (take_blank(&text)) continue;
        } else if (step->kind == STEP_NAME) {
            if (step->low > step->high || step->high > format.names.size) return false;
            value = take_name(&text, slice_from((Slice){format.names.data, step->high}, step->low));
            if (value == UNSET) return false;
            rest = set_part(match, step, value, rest);
        } else if (step->kind == STEP_DEFAULT) {
            rest = set_part(match, step, step->low, rest);
        } else if (!take_offset(&text, match->moment)) {
            return false;
        }
    }
    match->moment->rest = rest;
    return !text.size;
}

static inline int weekday_of(int32_t day) { return (day + 1) % 7; }

/* The first `weekday` on or after `day`. */
static inline int32_t next_weekday(int32_t day, int weekday) {
    return day + (weekday + 7 - weekday_of(day)) % 7;
}

static inline int or_else(int part, int otherwise) { return part == UNSET ? otherwise : part; }

/* Returns 0 for no such day. A week that lies in another year is a `stray`. */
static int32_t resolve_day(const int *parts, bool *stray) {
    int year = parts[DATE_YEAR], weekday = parts[DATE_WEEKDAY];
    if (parts[DATE_YEAR_DAY] == UNSET && parts[DATE_MONDAY_WEEK] == UNSET &&
        parts[DATE_SUNDAY_WEEK] == UNSET && parts[DATE_ISO_WEEK] == UNSET) {
        int32_t day = day_number(year, or_else(parts[DATE_MONTH], 1), or_else(parts[DATE_DAY], 1));
        return day && parts[DATE_DAY] == UNSET && weekday != UNSET ? next_weekday(day, 0) + weekday
                                                                   : day;
    }
    int32_t first = day_number(year, 1, 1), last = day_number(year, 12, 31), day, anchor;
    if (!first) return 0;
    if (parts[DATE_YEAR_DAY] != UNSET) {
        day = first + parts[DATE_YEAR_DAY] - 1;
        return day > last ? 0 : day;
    }
    if (parts[DATE_ISO_WEEK] != UNSET) { /* which belongs to the year of its Thursday */
        anchor = next_weekday(first, 3) + 7 * (parts[DATE_ISO_WEEK] - 1);
        day = anchor - 3 + or_else(weekday, 0);
    } else if (parts[DATE_MONDAY_WEEK] != UNSET) {
        anchor = next_weekday(first, 0) + 7 * (parts[DATE_MONDAY_WEEK] - 1) + or_else(weekday, 0);
        day = anchor;
    } else {
        anchor = next_weekday(first, 6) + 7 * (parts[DATE_SUNDAY_WEEK] - 1) +
                 (or_else(weekday, 6) + 1) % 7;
        day = anchor;
    }
    *stray = anchor < first || anchor > last;
    return anchor > last && weekday == UNSET ? day - 1 : day; /* before the next year's first */
}

bool parse_formatted(Slice text, const DateFormat *format, Moment *moment) {
    Match match = {.format = format, .moment = moment};
    int *parts = match.parts;
    for (int part = 0; part < DATE_REST; part++) parts[part] = UNSET;
    *moment = (Moment){0};
    if (!match_steps(&match, 0, text, 0)) return false;
    bool stray = false;
    int32_t day = resolve_day(parts, &stray);
    int hour = or_else(parts[DATE_HOUR], 0);
    int afternoon = parts[DATE_AFTERNOON], weekday = parts[DATE_WEEKDAY];
    /* Parts that contradict the instant go in `rest`, so that such cells tie with no other. */
    bool wrong_am_pm = hour > 12 && afternoon == 0;
    bool wrong_weekday = weekday != UNSET && weekday != weekday_of(day);
    int contradictions =
        (wrong_weekday ? 4 * (weekday + 1) : 0) + (wrong_am_pm ? 2 : 0) + (stray ? 1 : 0);
    moment->rest = moment->rest * 32 + (uint64_t)contradictions;
    if (afternoon != UNSET && hour <= 12) hour = hour % 12 + 12 * afternoon;
    moment->seconds =
        hour * 3600 + or_else(parts[DATE_MINUTE], 0) * 60 + or_else(parts[DATE_SECOND], 0);
    set_day(moment, day);
    return day > 0;
}
