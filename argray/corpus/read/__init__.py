"""Files to records: containers, formats, tables and dates."""
