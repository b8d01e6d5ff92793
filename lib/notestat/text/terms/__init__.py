"""Lists of terms, and finding them in plain text. docs/reference/mentions.md gives the rules."""
