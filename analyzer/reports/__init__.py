"""What a report is, which reports exist, and how their rows are written."""
