"""Lists of terms, and finding them in plain text. docs/mentions.md gives the rules."""
