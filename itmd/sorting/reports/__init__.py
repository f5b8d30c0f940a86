"""What the terminal, the page and the digest show."""
