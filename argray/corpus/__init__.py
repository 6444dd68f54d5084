"""Forum files to clean messages, threads and mined labels."""
