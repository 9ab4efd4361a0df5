"""What `roomtone language` checks. Each part yields its problems, one to a line."""
