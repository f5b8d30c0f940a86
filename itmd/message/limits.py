"""How much of a message is read. Together these bound the time and memory that any input can take."""

# What lies past these is left unread.
MAX_MESSAGE_BYTES = 512 * 1024
MAX_TEXT_CHARACTERS = 256 * 1024
MAX_FIELD_BYTES = 16 * 1024  # of one header field
MAX_LINE_CHARACTERS = 1000  # of a subject, a name or an address
MAX_RECIPIENTS = 100
MAX_REFERENCES = 20
MAX_TESTED_FIELDS = 20  # of a header that repeats, and that a rule tests
MAX_ATTACHMENTS = 100
MAX_WORD_CHARACTERS = 40
MAX_BODY_TERMS = 2000  # different words of the text
MAX_FIELD_TERMS = 200  # different words of any other field

# A message past one of these is unreadable.
MAX_HEADER_BYTES = 256 * 1024
MAX_DEPTH = 100
MAX_PARTS = 1000
