"""Running a spec on this machine: on tables in memory, or on files a batch at a time."""
