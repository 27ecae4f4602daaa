"""The figures for matching columns and values: `python -m benchmarks.matching`."""

from benchmarks import matching_columns, matching_values


def main() -> None:
    matching_columns.report()
    print()
    matching_values.report()


if __name__ == "__main__":
    main()
