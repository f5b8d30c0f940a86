"""Runs passes: once, or whenever a watcher or the schedule calls for one."""
