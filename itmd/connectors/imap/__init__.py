"""Any IMAP account as a `Mailbox`. Sections are those of RFC 3501 unless another is named."""
