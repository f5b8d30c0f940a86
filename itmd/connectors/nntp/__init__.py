"""Newsgroups as a `Feed`. Sections are those of RFC 3977 unless another is named."""
