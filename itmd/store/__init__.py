"""One SQLite file for each account: schema, migrations and queries."""
