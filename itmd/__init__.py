"""itmd sorts one person's mail and news into their own folders."""
