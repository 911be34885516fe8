"""What the library subscribes to and pays, set beside its use; COUNTER reports."""
