"""Runs passes: once, or whenever a watcher or the schedule calls for one.

Each account and each feed has one `worker`, a thread that owns its connections and does its `jobs`. Watchers, the
schedule, the page and the listener for replies only wake workers. `running` starts all of these for a config, and
`reloading` starts them anew when the config is reloaded. Models are built in child processes (`training`).
"""
