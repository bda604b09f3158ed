"""The C module. A function with no docstring is described by its wrapper or its header."""

from collections.abc import Callable, Sequence
from typing import Any, Final, TypeAlias, final

# The members of Dialect in dialect.py.
_Dialect: TypeAlias = tuple[
    bytes, bytes, bytes, bytes, bytes, bytes, bool, bool, bool, int, int, bool, bool
]
# The members of ScanRequest in scan.h from `min_cells` on, with a bool for each DROP_ flag.
_Rules: TypeAlias = tuple[int, int, int, bool, bool, bytes, int, int]
# Data, the words that `scan` gave, the number of marks, and how the cells are written.
_Rows: TypeAlias = tuple[bytes, bytes, int, _Dialect]
# Rows, the mark of one of their columns, and how to read that.
_Column: TypeAlias = tuple[_Rows, int, CellReader]
_Fields: TypeAlias = tuple[tuple[int, CellReader], ...]
# The members of RecordShape in rows.h.
_Shape: TypeAlias = tuple[_Fields, int, int, bytes, bytes, bytes, bytes, bytes, _Dialect, int, int]
# The members of Taken in convert.h.
_Taken: TypeAlias = tuple[bytes, bytes, bytes, int]
_Measure: TypeAlias = tuple[int, int, int, int]
_Zip: TypeAlias = tuple[bytes, tuple[tuple[int, bytes], ...]]
_JoinOptions: TypeAlias = tuple[bool, bool, bool, bytes, int]
_JoinCursor: TypeAlias = tuple[int, int, int]

def use_scanner(name: str, /) -> bool:
    """Scan with `portable`, `sse2`, `avx2` or `neon` from now on, if this processor can."""

def scan_boundaries(
    data: bytes, start: int, stop: int, dialect: _Dialect, state: int, /
) -> tuple[int, int, int, int]:
    """The members of BoundaryScan in scan.h."""

def scan(
    data: bytes, start: int, dialect: _Dialect, marks: bytes, rules: _Rules, /
) -> tuple[bytes, bytes, bytes, int, int, int, int, int, int, int, int, int, int, int]:
    """The members of Scan in scan.h."""

def cells(rows: _Rows, mark: int, form: int, /) -> list[Any]:
    """Bytes, but under CELLS_AS_STR. Under that and CELLS_AS_BYTES, a null is None."""

def scan_json(
    data: bytes,
    start: int,
    stop: int,
    names: tuple[bytes, ...],
    parents: int,
    max_rows: int,
    max_row_size: int,
    finds_unmatched: bool,
    /,
) -> tuple[bytes, bytes, bytes, int, int]:
    """The members of JsonScan in json_scan.h."""

def cell_types(rows: _Rows, nulls: tuple[bytes, ...], mark: int, /) -> int: ...
def take_column(rows: _Rows, nulls: tuple[bytes, ...], mark: int, taking: int, /) -> _Taken: ...
def take_members(
    rows: _Rows,
    nulls: tuple[bytes, ...],
    members: tuple[tuple[int, int, bytes], ...],
    open: bool,
    /,
) -> _Taken: ...
def take_open_objects(rows: _Rows, filler: bytes, /) -> _Taken: ...
def pack_rows(nodes: bytes, table: object, /) -> tuple[bytes, bytes]:
    """The rows, and their bounds. The table is the capsule of an Arrow array that has that type."""

def unpack_rows(
    nodes: bytes, rows: bytes, max_filling: int, /
) -> tuple[list[tuple[int, bytes, bytes, bytes]], int]:
    """Each node's length, validity, offsets and values; and how many bytes of rows are left."""

def json_lines(nodes: bytes, names: bytes, table: object, /) -> bytes: ...
def classes(column: _Column, /) -> tuple[bytes, bytes]: ...
def histogram(classes: bytes, /) -> list[tuple[int, int]]:
    """Each class that occurs, and how often."""

def convert(
    column: _Column, conversion: int, /
) -> tuple[bytearray, bytearray, bytearray, bytearray]: ...
def spellings(column: _Column, /) -> bytes: ...
def timestamps(microseconds: bytes, offsets: bytes, /) -> bytes: ...
def dicts(
    names: list[str], columns: list[list[object]], rows: int, /
) -> list[dict[str, object]]: ...
def encode_rows(
    rows: _Rows,
    shape: _Shape,
    numbering: tuple[int, bool],
    into: Sorter | None = None,
    given: tuple[bytes, bytes] = ...,
    /,
) -> tuple[bytes, bytes, bytes, int, bool, int]:
    """The members of EncodedRows in rows.h, from `records` on. With `into`, those go there."""

def encode_field(text: bytes | None, kind: int, flags: int, /) -> bytes:
    """One field of a key: a plain number, an ISO date, any bytes as a word, or missing."""

def frame(
    columns: Sequence[Sequence[object]], values: list[bytes], group_fields: int, /
) -> bytes: ...
def take_pairs(
    pairs: object,
    form: tuple[int, int, int, int],
    records: list[Any],
    keys: list[Any] | None,
    room: int,
    overhead: int,
    /,
) -> tuple[int, int, tuple[Any, ...]]: ...
def unpack(
    data: bytes, count: int, lists: bool, restore: Callable[[int, bytes], object], /
) -> Sequence[Any]: ...
def measure(block: bytes, /) -> _Measure: ...
def parts(
    block: bytes, part: int, skip: int = 0, step: int = 1, limit: int = ..., /
) -> list[bytes]:
    """The group, key or value of each record, or of every `step`th."""

def values(block: bytes, with_keys: bool = False, /) -> tuple[bytes, int]: ...
def seek(block: bytes, key: bytes, past_equal: bool, limit: int = ..., /) -> int: ...
def first_disorder(
    block: bytes, above: bytes, skip: int, strict: bool, /
) -> tuple[int | None, bytes]: ...
def group_end(block: bytes, start: int, limit: int = ..., /) -> int:
    """The offset after the group whose record is at `start`, or after `limit` of its records."""

def fold(carried: bytes, block: bytes, kind: int, /) -> tuple[bytes, bytes, bool]:
    """One record a key: all but the last, and the last. And whether every key could be folded."""

def counted_rows(block: bytes, separator: bytes, line_end: bytes, /) -> tuple[bytes, int]: ...
def top(block: bytes, limit: int, group: bytes, taken: int, /) -> tuple[bytes, bytes, int]:
    """The first records of each group, then `group` and `taken` for the next block."""

def repeated(block: bytes, last: bytes, is_kept: bool, /) -> tuple[bytes, bytes, bool]:
    """The records whose key repeats, then `last` and `is_kept` for the next block."""

def by_number(block: bytes, /) -> bytes: ...
def join(
    block: bytes, options: _JoinOptions, cursor: _JoinCursor, /
) -> tuple[bytes, int, _JoinCursor]:
    """Some joined lines, their count, and where to go on."""

def as_of(
    block: bytes, options: _JoinOptions, latest: bytes, left: int, /
) -> tuple[bytes, int, bytes, int]:
    """As `join`, for the last `left` bytes of the block; then `latest` and `left` to go on with."""

def decimals(column: _Column, /) -> tuple[bytes, bytes, bytes, int]: ...
def small_decimal(digits: int, scale: int, /) -> bytes: ...
def calculate(operation: int, a: bytes, b: bytes, count: int, /) -> bytes: ...
def where(values: bytes, mask: bytes, count: int, /) -> bytes: ...
def running_sum(values: bytes, restarts: bytes, total: bytes, /) -> tuple[bytes, bytes]:
    """A series, and the total to go on from."""

def number_texts(
    numbers: bytes,
    divisors: bytes,
    wants_root: bool,
    count: int,
    spellings: tuple[bytes, bytes, bytes, bytes],
    /,
) -> bytes:
    """Exact, unless there are divisors."""

def series_rows(series: bytes, /) -> bytes: ...
def write_columns(
    columns: tuple[tuple[bytes, bytes], ...], end: bytes, mask: bytes, count: int, /
) -> tuple[bytes, int]: ...
def zip_slots(into: Sorter | None, zip: _Zip, /) -> bytes: ...
def extend_keys(keyed: bytes, cells: bytes, ordering: int, /) -> bytes: ...
def unzip_slots(
    block: bytes, count: int, only_groups: bool, last: bytes, /
) -> tuple[list[bytes], bytes, bytes]:
    """The series, the starts, and `last` for the next block."""

def follow_ranks(block: bytes, ranks: bytes, /) -> tuple[list[bytes], bytes]:
    """A series for each, and the ranks to go on with."""

def unmatched(block: bytes, have_keys: bool, have_slots: bool, /) -> tuple[bytes, int, bytes]:
    """The records that are kept, and the members of Matching in diff.h."""

def changes(
    block: bytes, rows: _Rows, columns: tuple[tuple[int, bytes], ...], /
) -> tuple[bytes, bytes]: ...
def respelled(block: bytes, /) -> bytes: ...

@final
class CellReader:
    def __new__(
        cls,
        type: int,
        flags: int,
        actions: bytes,
        steps: bytes,
        names: bytes,
        nulls: tuple[bytes, ...],
        listed: tuple[bytes, ...],
        callbacks: tuple[Callable[[str], bytes], ...],
        /,
    ) -> CellReader:
        """The members of CellReader in reader.h, with a function for each CallbackKind."""
    def classify(self, cell: bytes, /) -> int: ...

@final
class Sorter:
    def __new__(cls, partitions: int, /) -> Sorter: ...
    def add(self, block: bytes, partitions: bytes, /) -> tuple[int, int]:
        """Returns the bytes that were added, and the memory in use."""
    def combine(self, skip: int, max_size: int, zip: _Zip, /) -> tuple[int, int, int, int]:
        """The records that it took, those with new keys, the bytes added, and its memory."""

    def sort(self) -> list[int]:
        """Returns the number of records in each partition."""
    def take(self, stop: int, size: int, /) -> tuple[bytes, _Measure]:
        """The next block, which is empty once `stop` records have been taken."""
    def clear(self) -> None: ...

@final
class Merger:
    def __new__(cls, runs: int, output: int, /) -> Merger: ...
    def advance(self, size: int, /) -> tuple[bytes, int, int] | int:
        """A block, its records and their bytes, all empty at the end; or the run to feed first."""
    def feed(self, block: bytes, /) -> None: ...

SPACES: Final[str]
AT_ROW_START: Final[int]
IN_PLAIN_CELL: Final[int]
IN_QUOTES: Final[int]
ROW_END: Final[int]
ROW_CELLS: Final[int]
ROW_MARKS: Final[int]
SPACED_NEVER: Final[int]
SPACED_IF_CLOSED: Final[int]
SPACED_ALWAYS: Final[int]
MAX_SEPARATOR: Final[int]
FAULT_OPEN_QUOTE: Final[int]
FAULT_AFTER_QUOTE: Final[int]
FAULT_QUOTED_ROWS: Final[int]
KIND_MISSING: Final[int]
KIND_MARKER: Final[int]
KIND_WORD: Final[int]
KIND_INFINITY: Final[int]
KIND_NUMBER: Final[int]
KIND_AMOUNT: Final[int]
KIND_LEADING: Final[int]
KIND_TIME: Final[int]
KIND_DATE: Final[int]
KIND_YEAR_FIRST: Final[int]
KIND_YEARLESS: Final[int]
KIND_FORMATTED: Final[int]
KIND_MASK: Final[int]
WEAK: Final[int]
CONTINENTAL: Final[int]
SKETCH_SIZE: Final[int]
ACTION_VALUE: Final[int]
ACTION_TEXT: Final[int]
ACTION_MISSING: Final[int]
ACTION_BAD: Final[int]
ACTION_UNFORMATTED: Final[int]
AS_VALUE: Final[int]
AS_TEXT: Final[int]
AS_NATURAL: Final[int]
AS_LISTED: Final[int]
AS_COLLATED: Final[int]
AS_BYTES: Final[int]
AS_WHOLE_KEY: Final[int]
DESCENDING: Final[int]
MISSING_FIRST: Final[int]
FOLD_CASE: Final[int]
TAILORED_CASE: Final[int]
READ_NUMBERS: Final[int]
READ_SIZES: Final[int]
READ_DATES: Final[int]
READ_TIMES: Final[int]
READ_LEADING: Final[int]
DATES_FIRST: Final[int]
TIMES_FIRST: Final[int]
WORDS_FIRST: Final[int]
UNSTABLE: Final[int]
LEAP_YEAR: Final[int]
STEP_BYTE: Final[int]
STEP_SPACES: Final[int]
STEP_NUMBER: Final[int]
STEP_SHORT_YEAR: Final[int]
STEP_NAME: Final[int]
STEP_FRACTION: Final[int]
STEP_OFFSET: Final[int]
STEP_DEFAULT: Final[int]
DATE_YEAR: Final[int]
DATE_MONTH: Final[int]
DATE_DAY: Final[int]
DATE_YEAR_DAY: Final[int]
DATE_MONDAY_WEEK: Final[int]
DATE_SUNDAY_WEEK: Final[int]
DATE_ISO_WEEK: Final[int]
DATE_WEEKDAY: Final[int]
DATE_HOUR: Final[int]
DATE_AFTERNOON: Final[int]
DATE_MINUTE: Final[int]
DATE_SECOND: Final[int]
DATE_REST: Final[int]
TO_INTEGER: Final[int]
TO_FLOAT: Final[int]
TO_MICROSECONDS: Final[int]
NO_OFFSET: Final[int]
CELL_READ: Final[int]
CELL_MISSING: Final[int]
CELL_BAD: Final[int]
CELL_TOO_LARGE: Final[int]
WHOLE_ROW: Final[int]
REQUOTE: Final[int]
QUOTE_STRAYS: Final[int]
BARE_LAST: Final[int]
SKIP_MISSING: Final[int]
SHUFFLED: Final[int]
NUMBERED: Final[int]
BAD_DISTINCT: Final[int]
BAD_APART: Final[int]
MEASURE_SPELLINGS: Final[int]
TAG_BARE_ROW: Final[int]
PART_GROUP: Final[int]
PART_KEY: Final[int]
PART_VALUE: Final[int]
WHOLE_RECORDS: Final[int]
VALUES: Final[int]
KEYS_AND_VALUES: Final[int]
KEEP_FIRST: Final[int]
KEEP_LAST: Final[int]
FOLD_SUM: Final[int]
FOLD_MIN: Final[int]
FOLD_MAX: Final[int]
SIDE_RIGHT: Final[int]
SIDE_LEFT: Final[int]
SIDE_RIGHT_ALONE: Final[int]
CELLS_AS_TEXT: Final[int]
CELLS_AS_WRITTEN: Final[int]
CELLS_AS_BYTES: Final[int]
CELLS_AS_STR: Final[int]
MAX_JSON_DEPTH: Final[int]
JSON_NOT_OBJECT: Final[int]
JSON_CUT_SHORT: Final[int]
JSON_MALFORMED: Final[int]
JSON_TOO_DEEP: Final[int]
CELL_INTEGER: Final[int]
CELL_WIDE_INTEGER: Final[int]
CELL_FLOAT: Final[int]
CELL_THOUSANDS: Final[int]
CELL_BOOLEAN: Final[int]
CELL_DATE: Final[int]
CELL_TIMESTAMP: Final[int]
CELL_UTC_TIMESTAMP: Final[int]
CELL_OBJECT: Final[int]
CELL_ARRAY: Final[int]
CELL_LONG_NUMBER: Final[int]
CELL_MARKER: Final[int]
CELL_TEXT: Final[int]
TAKE_NULL: Final[int]
TAKE_TEXT: Final[int]
TAKE_LITERAL: Final[int]
TAKE_WRITTEN: Final[int]
TAKE_FINITE: Final[int]
TAKE_OBJECT: Final[int]
TAKE_ITEMS: Final[int]
LAYOUT_WORD: Final[int]
LAYOUT_BYTES: Final[int]
LAYOUT_FIXED_BYTES: Final[int]
LAYOUT_BYTES_VIEW: Final[int]
LAYOUT_LIST: Final[int]
LAYOUT_FIXED_LIST: Final[int]
LAYOUT_LIST_VIEW: Final[int]
LAYOUT_STRUCT: Final[int]
LAYOUT_BOOLEAN: Final[int]
LAYOUT_NULL: Final[int]
SPELL_PLAINLY: Final[int]
SPELL_UNSIGNED: Final[int]
SPELL_DECIMAL: Final[int]
SPELL_FLOAT: Final[int]
SPELL_UUID: Final[int]
SPELL_JSON: Final[int]
SPELL_SECONDS: Final[int]
SPELL_DATE: Final[int]
SPELL_TIME: Final[int]
SPELL_TIMESTAMP: Final[int]
SPELL_UTC_TIMESTAMP: Final[int]
FOLD_SLOTS: Final[int]
ADD: Final[int]
WITHDRAW: Final[int]
SUBTRACT: Final[int]
MULTIPLY: Final[int]
EXCEEDS: Final[int]
MAX_PLACES: Final[int]
SLOT_VERBATIM: Final[int]
SLOT_FIRST: Final[int]
SLOT_LAST: Final[int]
SLOT_SUM: Final[int]
SLOT_COUNT: Final[int]
SLOT_MIN: Final[int]
SLOT_MAX: Final[int]
NEW_GROUP: Final[int]
LOWER_SHARE: Final[int]
UPPER_SHARE: Final[int]
DISTINCT_VALUES: Final[int]
SIDE_OLD: Final[int]
SIDE_NEW: Final[int]
UNCHANGED: Final[int]
REMOVED: Final[int]
ADDED: Final[int]
BEFORE: Final[int]
AFTER: Final[int]
KEY_FIRST: Final[int]
VALUE_FIRST: Final[int]
AS_LINE: Final[int]
AS_QUOTED_LINE: Final[int]
