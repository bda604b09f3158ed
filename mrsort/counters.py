"""What tasks count, summed over a run. The framework's counters have Hadoop's names."""

FRAMEWORK = "Map-Reduce Framework"
INPUT = "Input"

MAP_INPUT_RECORDS = "Map input records"
MAP_OUTPUT_RECORDS = "Map output records"
MAP_OUTPUT_BYTES = "Map output bytes"
MAP_OUTPUT_MATERIALIZED_BYTES = "Map output materialized bytes"
COMBINE_INPUT_RECORDS = "Combine input records"
COMBINE_OUTPUT_RECORDS = "Combine output records"
SPILLED_RECORDS = "Spilled Records"
REDUCE_SHUFFLE_BYTES = "Reduce shuffle bytes"
REDUCE_INPUT_GROUPS = "Reduce input groups"
REDUCE_INPUT_RECORDS = "Reduce input records"
REDUCE_OUTPUT_RECORDS = "Reduce output records"

FRAMEWORK_COUNTERS = (
    MAP_INPUT_RECORDS,
    MAP_OUTPUT_RECORDS,
    MAP_OUTPUT_BYTES,
    MAP_OUTPUT_MATERIALIZED_BYTES,
    COMBINE_INPUT_RECORDS,
    COMBINE_OUTPUT_RECORDS,
    SPILLED_RECORDS,
    REDUCE_SHUFFLE_BYTES,
    REDUCE_INPUT_GROUPS,
    REDUCE_INPUT_RECORDS,
    REDUCE_OUTPUT_RECORDS,
)


class Counters:
    """Counts, by group and by name. Indexing reads one of the framework's."""

    def __init__(self) -> None:
        self.groups: dict[str, dict[str, int]] = {FRAMEWORK: dict.fromkeys(FRAMEWORK_COUNTERS, 0)}

    def add(self, name: str, amount: int, group: str = FRAMEWORK) -> None:
        counts = self.groups.setdefault(group, {})
        counts[name] = counts.get(name, 0) + amount

    def merge(self, other: "Counters") -> None:
        self.add_all(other.groups)

    def add_all(self, groups: dict[str, dict[str, int]]) -> None:
        for group, counts in groups.items():
            for name, amount in counts.items():
                self.add(name, amount, group)

    def __getitem__(self, name: str) -> int:
        return self.groups[FRAMEWORK][name]
