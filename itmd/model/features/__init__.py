"""From a message's term counts to weighted vectors, and how alike two vectors are."""
