"""Running a spec on Spark. Its tasks run the local engine's batch code, and Spark brings together rows by their key."""
