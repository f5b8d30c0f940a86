"""Starting with itmd, living with it and leaving it: the first config, check-ups, the service, export and removal."""
