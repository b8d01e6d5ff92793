"""What the commands that prepare data show: `inspect`, `cohort`, `simulate` and `tokenize`."""
