"""What `rates` records, prints and draws."""
